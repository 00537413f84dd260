import json
import sys
from importlib.resources import files

import pytest
from typer.testing import CliRunner

from designer.cli.commands import app


@pytest.fixture
def designer(tmp_path, monkeypatch):
    """Call the command in an empty folder. An exception that would have been a traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    return lambda *words, stdin="": CliRunner().invoke(app, list(map(str, words)), stdin, catch_exceptions=False)


@pytest.fixture
def example(tmp_path):
    path = tmp_path / "my notebooks" / "support triage.ipynb"
    path.parent.mkdir()
    path.write_bytes((files("designer.cli") / "support_triage.ipynb").read_bytes())
    return path


@pytest.fixture
def notebook(tmp_path):
    """Write an old-style notebook, without cell ids. A cell is code, or a pair of a type and a text."""

    def write(*cells):
        pairs = [("code", cell) if isinstance(cell, str) else cell for cell in cells]
        content = [{"cell_type": kind, "source": text, "metadata": {}} for kind, text in pairs]
        (tmp_path / "n.ipynb").write_text(json.dumps({"cells": content, "nbformat": 4, "nbformat_minor": 2}))
        return "n.ipynb"

    return write
