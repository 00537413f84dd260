"""The editor and its cells, in real Jupyter. Edits are made from Python here; the canvas has its own tests."""

import pytest
from playwright.sync_api import expect

IMPORTS = "from designer import Define, Designer, E, V\nfrom designer.source import AddNode, RenameNode"
FUNCTIONS = "def shout(text):\n    return text.upper()\n\ndef whisper(text):\n    return text.lower()"
GRAPH = """\
with Define("voice", type="decision") as Voice:
    V("say", shout)  # 😀 loud
    E("Start->say")
    E("say->End")"""


def sync(notebook):
    return notebook.widget.locator("[data-sync]")


def code(notebook):
    return notebook.tab("Code").get_by_role("textbox", name="Python source")


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_the_cell_and_the_code_pane_follow_each_other(open_notebook, app):
    # The graph's cell runs before the widget's code is loaded, so the kernel never learns its id.
    notebook = open_notebook(
        f"{IMPORTS}\n{FUNCTIONS}".replace("Designer, ", ""),
        GRAPH,
        "from designer import Designer\n(w := Designer(Voice))",
        app=app,
    )
    keys = notebook.page.keyboard
    expect(sync(notebook)).to_have_text("✓ In sync with cell 2")

    code(notebook).get_by_text("shout").dblclick()
    keys.type("whis")
    expect(notebook.widget.get_by_role("option", name="whisper")).to_be_visible()
    notebook.screenshot("completion")
    notebook.widget.get_by_role("option", name="whisper").click()
    notebook.expect_cell(1, GRAPH.replace("shout", "whisper"))
    assert notebook.evaluate("print(Voice().run_all('Hi'))") == "hi"

    notebook.cell_editor(1).click()
    keys.press("Control+End")
    keys.type("\nV('extra')")
    expect(code(notebook)).to_contain_text("V('extra')")
    expect(notebook.tab("Problems")).to_contain_text("'extra'")
    notebook.button("line 5").first.click()
    keys.type(" +")
    expect(sync(notebook)).to_have_text("⚠ Error in cell 2")
    expect(notebook.widget.locator(".cm-lint-marker-error")).to_have_count(1)
    notebook.screenshot("syntax-error")
    keys.press("Control+z")
    expect(sync(notebook)).to_have_text("✓ In sync with cell 2")
