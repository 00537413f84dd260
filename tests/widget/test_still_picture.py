"""A saved notebook shows the graph to a viewer that has no kernel."""

import json
import re
from base64 import b64decode
from unittest.mock import Mock

import nbformat
from nbclient import NotebookClient
from nbconvert import HTMLExporter

from designer import Designer
from designer.editor.canvas.still import MOST_NODES
from designer.picture.layout import layered
from designer.source import RenameNode
from tests.graphs import chain
from tests.picture.shapes import Rag

GRAPH = """\
from designer import Define, Designer, E, V
with Define("a <b>", type="decision") as Graph:
    V("first", str, inputs=["Start"], outputs=["End"])
Designer(Graph)"""


def test_nbconvert_shows_the_graph_of_an_executed_notebook():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(GRAPH)])
    NotebookClient(notebook, store_widget_state=False).execute()
    page, _ = HTMLExporter().from_notebook_node(notebook)
    [image] = re.findall(r'<img alt="The graph a &lt;b&gt;" src="data:image/svg\+xml;base64,([^"]+)"', page)
    assert ">first<" in b64decode(image).decode()


def test_the_picture_follows_edits(kernel):
    page = kernel.show("graph", GRAPH)
    page.edit(RenameNode(name="first", to="second"))
    picture = page.ReadStillPicture()["image/svg+xml"]
    assert (">first<" in picture, ">second<" in picture) == (False, True)


def test_the_picture_of_a_real_sized_graph_costs_under_100_kb(page_of):
    data, _ = page_of(Designer(Rag)).widget._repr_mimebundle_()
    assert "image/svg+xml" in data
    assert len(json.dumps(data)) < 100_000


def test_a_graph_too_large_to_look_at_is_left_out(page_of, calls):
    data, _ = page_of(Designer(chain(calls, *(f"n{n}" for n in range(MOST_NODES))))).widget._repr_mimebundle_()
    assert "image/svg+xml" not in data


def test_one_search_for_a_layout_serves_the_picture_the_canvas_and_a_wide_page(page_of, calls, monkeypatch):
    searches = Mock(wraps=layered._drafts)
    monkeypatch.setattr(layered, "_drafts", searches)
    editor = Designer(chain(calls, *(f"n{n}" for n in range(12))))
    editor._repr_mimebundle_()
    page = page_of(editor)
    assert page.topics["CanvasView"]["direction"] == "TB"
    page.OfferSpace(width=9000, height=700)
    assert (page.topics["CanvasView"]["direction"], searches.call_count) == ("LR", 1)
