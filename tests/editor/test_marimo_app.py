"""`marimo run` gives its cells the name of the notebook's file, which a visitor's gestures must not change."""

import runpy

import pytest

from designer import Designer
from designer.host import current_host
from designer.source import RenameNode

APP = """\
from designer import Define, V

with Define("voice") as Voice:
    V("shout", str.upper, inputs=["Start"], outputs=["End"])
"""


def test_a_graph_in_the_notebooks_own_file_is_read_only(kernel, page_of, tmp_path, monkeypatch):
    app = tmp_path / "app.py"
    app.write_text(APP)
    monkeypatch.setattr(current_host(), "is_notebook_file", app.samefile)
    page = page_of(Designer(runpy.run_path(str(app))["Voice"]))
    with pytest.raises(page.Refused, match="cannot be edited"):
        page.edit(RenameNode(name="shout", to="say"))
    assert app.read_text() == APP
