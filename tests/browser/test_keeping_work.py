"""Undo, saving, copied cells and other people's changes, in real Jupyter."""

import time
from contextlib import suppress

import nbformat
from nbformat.reader import NotJSONError
from playwright.sync_api import expect

from tests.browser.canvas import Canvas

SETUP = "%load_ext designer\nfrom designer import Define, Designer, E, V"
FUNCTIONS = "def shout(text):\n    return text.upper()"
GRAPH = """\
with Define("voice") as Voice:
    V("say", shout)  # 😀
    E("Start->say")
    E("say->End")"""


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def once_saved(notebook, text):
    """The notebook's file, when it has this text. Jupyter writes in place, so a reader can meet half a file."""

    def saved():
        with suppress(NotJSONError, UnicodeDecodeError):
            content = nbformat.read(notebook.path, 4)
            return text in nbformat.writes(content) and content

    return eventually(saved)


def rename(canvas, name, to):
    canvas.select(name)
    canvas.fill("Name", to)
    canvas.expect(to)


def expect_at(canvas, id, place):
    eventually(lambda: canvas.positions().get(id) == place)


def test_undo_saving_and_notices_follow_what_the_user_did(open_notebook):
    notebook = open_notebook(FUNCTIONS, SETUP, f"%%designer\n{GRAPH}")
    canvas, keys = Canvas(notebook), notebook.page.keyboard
    sync, alert = notebook.widget.locator("[data-sync]"), notebook.widget.get_by_role("alert")
    rename(canvas, "say", "speak")
    laid_out = canvas.positions()["node:speak"]
    x, y = canvas.point("speak")
    canvas.drag((x, y), (x, y - 80))
    dragged = canvas.positions()["node:speak"]
    assert dragged != laid_out
    notebook.button("Tidy").click()
    eventually(lambda: canvas.positions()["node:speak"] != dragged)
    notebook.set_cell_text(2, notebook.cell_text(2) + "\n# mine")
    for place in (dragged, laid_out):
        keys.press("Control+z")
        expect_at(canvas, "node:speak", place)
        assert "speak" in notebook.cell_text(2)
    keys.press("Control+z")
    notebook.expect_cell(2, f"{GRAPH}\n# mine")

    canvas.select("say")
    canvas.field("Name").fill("saved")
    keys.press("Control+s")
    assert '"node:saved"' in nbformat.writes(once_saved(notebook, "Start->saved"))

    def place_in_widget():
        surface, widget = canvas.surface.bounding_box(), notebook.widget.bounding_box()
        return surface | {"y": round(surface["y"] - widget["y"])}

    box, text = place_in_widget(), notebook.cell_text(2)
    notebook.set_cell_text(2, text.replace("shout)", "shout"))
    expect(sync).to_contain_text("Error in cell 3")
    canvas.select("saved")
    keys.press("Delete")
    expect(alert).to_contain_text("cannot edit")
    notebook.screenshot("refused")
    assert place_in_widget() == box and alert.bounding_box()["x"] >= box["x"] + box["width"]
    notebook.set_cell_text(2, text)
    expect(alert).to_have_count(0)

    notebook.set_cell_text(0, FUNCTIONS.replace("upper", "title"))
    expect(notebook.widget.get_by_role("note")).to_contain_text("shout was changed in cell 1 but not run")
    notebook.screenshot("not-run")
    notebook.run_cell(0)
    expect(sync).to_have_text("✓ In sync with cell 3")
    expect(notebook.widget.get_by_role("note")).to_have_count(0)


def test_the_editor_under_a_copied_cell_never_edits_the_original(open_notebook):
    notebook = open_notebook(f"{SETUP}\n{FUNCTIONS}", f"%%designer\n{GRAPH}", "Designer(Voice)")
    notebook.page.set_viewport_size({"width": 1400, "height": 3200})

    def under(index):
        return notebook.page.locator(f".jp-Cell[data-windowed-list-index='{index}'] [data-designer]")

    def expect_sync(index, text):
        expect(under(index).locator("[data-sync]")).to_contain_text(text)

    def act(index, *commands):
        notebook.select_cell(index)
        for command in commands:
            notebook.command(f"notebook:{command}")

    expect_sync(2, "In sync with cell 2")
    act(2, "duplicate-below")
    rename(Canvas(notebook, under(3)), "say", "plain")
    notebook.expect_cell(1, "Start->plain")
    expect_sync(3, "In sync with cell 2")

    act(1, "duplicate-below")
    expect_sync(2, "This is a copy")
    expect_sync(1, "In sync with cell 2")
    notebook.screenshot("copy", whole_page=True)
    copy = Canvas(notebook, under(2))
    notebook.page.mouse.click(*copy.point("plain"))
    notebook.page.keyboard.press("Delete")
    notebook.page.keyboard.press("Control+z")
    notebook.run_cell(2)
    expect_sync(2, "In sync with cell 4")
    rename(copy, "plain", "second")
    notebook.expect_cell(2, "Start->second")
    assert "Start->plain" in notebook.cell_text(1)

    act(1, "copy-cell", "paste-cell-above")
    expect_sync(1, "This is a copy")
    expect_sync(2, "In sync with cell 2")
    act(1, "delete-cell")
    act(1, "cut-cell")
    act(1, "paste-cell-below")
    expect_sync(2, "In sync with cell 2")
    rename(Canvas(notebook, under(2)), "plain", "moved")
    notebook.expect_cell(2, "Start->moved")
    assert "Start->second" in notebook.cell_text(1)


def test_saves_from_outside_while_typing_lose_no_keystroke_and_no_saved_line(open_notebook):
    notebook = open_notebook("from designer import Designer\nDesigner.open('agent.py')", run=False)
    path, keys = notebook.path.with_name("agent.py"), notebook.page.keyboard
    path.write_text(f"from designer import Define, E, V\n{FUNCTIONS}\n{GRAPH}\n", newline="\r\n")
    notebook.run_all()
    code = notebook.tab("Code").get_by_role("textbox", name="Python source")
    code.get_by_text("😀").click()
    keys.press("End")

    words = [f" word{number}" for number in range(6)]
    for number, word in enumerate(words):
        keys.type(word[:3])
        eventually(lambda: "😀" + "".join(words[:number]) + " wo" in path.read_text())  # noqa: B023
        path.write_text(f"# above {number} 😀\n{path.read_text()}# below {number}\n", newline="\r\n")
        keys.type(word[3:])
    eventually(lambda: "😀" + "".join(words) + "\n" in path.read_text())
    assert path.read_bytes().count(b"\r\n# below") == path.read_text().count("# above") == len(words)
    expect(notebook.widget.get_by_role("alert")).to_have_count(0)

    # The kernel is held up, so that it hears of the save and of the typing together.
    notebook.evaluate(
        "from designer.editor.workspace.workspace import workspace_of; from designer.host import current_host\n"
        "(lock := workspace_of(current_host()).lock).acquire()"
    )
    path.write_text(path.read_text().replace("word5", "theirs"), newline="\r\n")
    keys.type("mine")
    notebook.evaluate("lock.release()")
    expect(notebook.widget.get_by_role("note")).to_contain_text("changed elsewhere as you typed")
    eventually(lambda: "theirs" in path.read_text() and "mine" in path.read_text())
    notebook.screenshot("clash")


def test_typing_while_the_file_is_away_is_saved_when_it_comes_back(open_notebook):
    notebook = open_notebook("from designer import Designer\nDesigner.open('agent.py')", run=False)
    path, keys = notebook.path.with_name("agent.py"), notebook.page.keyboard
    path.write_text(f"from designer import Define, E, V\n{FUNCTIONS}\n{GRAPH}\n")
    notebook.run_all()
    code = notebook.tab("Code").get_by_role("textbox", name="Python source")
    code.get_by_text("😀").click()
    keys.press("End")
    moved = path.rename(path.with_name("moved.py"))
    keys.type(" while away")
    expect(notebook.widget.get_by_text("Your typing is kept here")).to_be_visible()
    moved.rename(path)
    eventually(lambda: "😀 while away\n" in path.read_text())


def test_a_saved_notebook_carries_the_picture_as_it_was_last_edited(open_notebook):
    notebook = open_notebook(f"from designer import Define, Designer, E, V\n{FUNCTIONS}", f"{GRAPH}\nDesigner(Voice)")
    canvas = Canvas(notebook)
    notebook.widget.evaluate("root => (root.isOriginal = true)")
    canvas.select("say")
    canvas.fill("Name", "renamed")
    notebook.page.keyboard.press("Control+s")
    assert ">renamed<" in once_saved(notebook, ">renamed<").cells[1].outputs[0].data["image/svg+xml"]
    assert notebook.widget.evaluate("root => root.isOriginal")
