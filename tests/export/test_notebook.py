from importlib.resources import files

import nbformat
from nbclient import NotebookClient

from designer.export import to_module, to_notebook


def test_a_module_becomes_a_valid_notebook_that_runs_and_exports_its_live_graph_again(tmp_path):
    module = to_module(files("designer.cli") / "support_triage.ipynb")
    notebook = nbformat.reads(to_notebook(module.save(tmp_path / "support.py")).text, as_version=4)
    nbformat.validate(notebook)
    assert notebook.cells[-1].source == "Designer(Support)"

    added = [
        "def is_spam(topic):\n    return topic == 'junk'",
        "from designer.export import to_module\nprint(to_module(Support), end='')",
    ]
    notebook.cells += map(nbformat.v4.new_code_cell, added)
    NotebookClient(notebook).execute()
    printed = "".join(output.text for output in notebook.cells[-1].outputs)
    assert sorted(printed.splitlines()) == sorted(module.text.replace('== "spam"', "== 'junk'").splitlines())


def test_a_function_that_was_fixed_after_the_graph_is_exported_with_no_warning(kernel):
    kernel.run("function", "def work(x): return 1")
    page = kernel.show("graph", 'with Define("g") as G:\n    V("work", work, ["Start"], ["End"])\nDesigner(G)')
    kernel.run("function", "def work(x): return 2\nwork(0)")
    exported = page.Export(format="py")
    assert "return 2" in exported["text"] and exported["warnings"] == []
    assert any(line.startswith("cell 4, line 2: work(0)") for line in exported["left_out"])
