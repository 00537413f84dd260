"""The editor and its cells, in real Jupyter. Edits are made from Python here; the canvas has its own tests."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.canvas import Canvas

SETUP = """\
from designer import Define, E, V
from designer.source import AddNode, RenameNode

def shout(text): return text.upper()
def whisper(text): return text.lower()"""
EDITOR = "from designer import Designer\n(w := Designer(Voice, input='Hi'))"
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
    notebook = open_notebook(SETUP, GRAPH, EDITOR, app=app)
    keys = notebook.page.keyboard
    expect(sync(notebook)).to_have_text("✓ In sync with cell 2")

    code(notebook).get_by_text('"say"').click()
    keys.press("Home")
    for _ in range(len('V("say", ')):
        keys.press("ArrowRight")
    keys.press("Control+Shift+ArrowRight")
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

    notebook.evaluate("w.edit(RenameNode(name='say', to='speak'))")
    notebook.expect_cell(1, '"speak", whisper)  # 😀 loud\n    E("Start->speak")')
    notebook.cell_editor(1).click()
    keys.press("Control+z")
    expect(code(notebook)).to_contain_text("Start->say")


def test_no_key_pressed_in_the_editor_acts_on_the_notebook(open_notebook):
    notebook = open_notebook(SETUP, GRAPH, EDITOR)
    expect(sync(notebook)).to_contain_text("In sync")
    before = notebook.page.locator(".jp-InputPrompt").all_inner_texts()

    for target in (notebook.widget.get_by_role("tab", name="Input"), notebook.widget.get_by_role("navigation")):
        target.click()
        for key in ["a", "b", "d", "d", "x", "m", "0", "0", "Escape", "d", "d", "Shift+Enter", "Control+Enter"]:
            notebook.page.keyboard.press(key)

    assert notebook.evaluate("print(w.comm is not None)") == "True"
    assert notebook.page.locator(".jp-InputPrompt").all_inner_texts() == before
    expect(notebook.page.get_by_role("dialog")).to_have_count(0)


def test_a_moved_cell_is_still_written_and_edits_to_a_deleted_one_are_kept(open_notebook):
    notebook = open_notebook(f"%load_ext designer\n{SETUP}", GRAPH, EDITOR, "")
    expect(sync(notebook)).to_contain_text("In sync")
    notebook.select_cell(1)
    notebook.command("notebook:move-cell-up")
    notebook.evaluate("w.edit(RenameNode(name='say', to='moved'))")
    notebook.expect_cell(0, "Start->moved")

    notebook.select_cell(0)
    notebook.command("notebook:delete-cell")
    expect(sync(notebook)).to_have_text("⚠ Cannot find cell 2")
    notebook.evaluate("w.edit(RenameNode(name='moved', to='kept'))")
    expect(sync(notebook)).to_have_text("⚠ Not written to cell 2")
    notebook.screenshot("deleted")
    notebook.button("Copy").click()
    expect(notebook.button("Copied")).to_be_visible()
    assert "Start->kept" in notebook.page.evaluate("navigator.clipboard.readText()")

    magic = re.search(r"%designer_write \d+", notebook.widget.get_by_role("note").inner_text())[0]
    notebook.set_cell_text(2, magic)
    notebook.run_cell(2)
    notebook.expect_cell(2, "Start->kept")
    expect(sync(notebook)).to_contain_text("In sync")


def test_views_and_editors_agree_across_a_reload_and_a_rerun_saves_little(open_notebook):
    notebook = open_notebook(SETUP, GRAPH, EDITOR, "w", "Designer(Voice)")
    notebook.page.set_viewport_size({"width": 1400, "height": 2600})
    expect(notebook.widgets).to_have_count(3)
    notebook.reload()

    notebook.set_cell_text(1, GRAPH.replace('"voice"', '"<b>choir</b>"'))
    expect(notebook.widgets.get_by_role("navigation")).to_have_text(["<b>choir</b>decision"] * 3)

    notebook.command("@jupyter-widgets/jupyterlab-manager:saveWidgetState")
    try:
        notebook.page.wait_for_function(
            "window.jupyterapp.commands.isToggled('@jupyter-widgets/jupyterlab-manager:saveWidgetState')"
        )
        notebook.save()
        size = notebook.path.stat().st_size
        notebook.run_cell(4)
        expect(notebook.widgets.last.locator("[data-sync]")).to_contain_text("In sync")
        notebook.save()
    finally:
        notebook.command("@jupyter-widgets/jupyterlab-manager:saveWidgetState")
    assert "designerBundles" in json.dumps(json.loads(notebook.path.read_text())["metadata"]["widgets"])
    assert notebook.path.stat().st_size - size < 50_000


LOSE_THE_NEXT_CHANGE = """\
def lossy(frame):
    if "CanvasView" in frame["changes"]:
        del w.send
    else:
        type(w).send(w, frame)
w.send = lossy"""
IS_AT_REST = """() => new Promise(done => {
    const ask = window.requestAnimationFrame;
    let asked = 0;
    window.requestAnimationFrame = callback => (asked++, ask(callback));
    ask(() => ask(() => ask(() => { window.requestAnimationFrame = ask; done(asked === 0) })));
})"""


def test_the_picture_is_whole_again_after_a_lost_frame_and_then_asks_for_no_more_drawing(open_notebook):
    notebook = open_notebook(SETUP, GRAPH, EDITOR)
    canvas = Canvas(notebook)
    canvas.expect("say")
    notebook.evaluate(LOSE_THE_NEXT_CHANGE)
    for name in ("lost", "found"):
        notebook.evaluate(f"w.edit(AddNode(name='{name}'))")
        notebook.expect_cell(1, name)
    assert notebook.evaluate("print('send' in vars(w))") == "False"
    for name in ("say", "lost", "found"):
        canvas.expect(name)
    assert any(notebook.page.evaluate(IS_AT_REST) for _ in range(200))


def test_the_editor_loads_and_edits_while_another_cell_is_running(open_notebook):
    busy = "import time\nwhile 'during' not in w.source.text:\n    time.sleep(0.05)"
    notebook = open_notebook(SETUP, GRAPH, EDITOR, busy, run=False)
    notebook.page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")

    expect(sync(notebook)).to_contain_text("In sync")
    expect(notebook.page.locator(".jp-InputPrompt").last).to_have_text("[*]:")
    code(notebook).click()
    notebook.page.keyboard.press("Control+End")
    notebook.page.keyboard.type("  # during")
    expect(notebook.page.locator(".jp-InputPrompt").last).to_have_text("[4]:")

    notebook.page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(sync(notebook)).to_have_text("⚠ No kernel: run the cell again")
