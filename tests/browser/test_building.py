"""Graphs made and changed on the canvas, with the mouse and with the keyboard alone."""

import pytest
from playwright.sync_api import expect

from tests.browser.canvas import Canvas

REACT_PARTS = '''\
%load_ext designer

def think(question: str, notes: list):
    """Decide what to do next."""
    return {"done": bool(notes), "text": f"It is {notes[-1]}." if notes else question}

def look_up(query: str):
    return {"6*7": 42}[query]'''


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_a_react_agent_is_built_from_a_blank_canvas_and_runs(open_notebook, app):
    notebook = open_notebook(REACT_PARTS, "%designer", "print(Agent().run_all('6*7'))", app=app, run=False)
    notebook.run_cell(0)
    notebook.run_cell(1)
    canvas = Canvas(notebook)
    canvas.connect("Start", "End")
    canvas.press("n")
    expect(notebook.widget.get_by_role("option", name="think")).to_contain_text("Decide what to do next.")
    notebook.screenshot("palette")
    canvas.type("think")
    canvas.expect_selected("think")
    canvas.press("n")
    canvas.type("look_up")
    canvas.expect_selected("look_up")
    notebook.button("Fit").click()
    canvas.connect("look_up", "think")
    canvas.expect("think", "faulty")
    canvas.fill("Mapping as text", "question=.")

    notebook.button("Add state key").click()
    form = notebook.widget.get_by_role("dialog", name="New state key")
    form.get_by_label("Name").fill("notes")
    form.get_by_label("Type").fill("list")
    form.get_by_role("button", name="Add key").click()
    canvas.expect_selected("State/notes")
    notebook.button("Fit").click()
    canvas.connect("look_up", "State/notes")
    canvas.connect("State/notes", "think")
    canvas.field("Port 1").click()
    notebook.widget.get_by_role("option", name="notes: list").click()
    notebook.expect_cell(1, "State/notes->think(notes)")

    canvas.select(("think", "End"))
    canvas.fill("Condition", 'output["done"]')
    notebook.expect_cell(1, 'output["done"]')
    canvas.fill("Path 1", "text")
    notebook.expect_cell(1, "think->End(0=text)")
    canvas.select(("think", "look_up"))
    canvas.field("Path 1").click()
    notebook.widget.get_by_role("option", name="text").click()
    expect(notebook.widget.get_by_role("tab", name="Problems")).to_have_text("Problems 0")

    notebook.tab("Input").get_by_role("textbox", name="Run input").fill("6*7")
    notebook.press("Run", "finished")
    expect(notebook.value("output")).to_contain_text("It is 42.")
    notebook.screenshot("ran", whole_page=True)
    notebook.restart_and_run_all()
    expect(notebook.page.locator(".jp-OutputArea-output").last).to_have_text("It is 42.")


PIPELINE = """\
from designer import Define, Designer, E, V

def words(text): return text.split()
def size(word): return len(word)

with Define('count') as Count:  # one row
    V('words', words)
    V('size', size)
    E('Start->words')
    E('words->size')
    E('size->End')

Designer(Count, 'a bc')"""


def test_every_action_works_from_the_keyboard(open_notebook):
    notebook = open_notebook(PIPELINE)
    canvas, keys = Canvas(notebook), notebook.page.keyboard
    canvas.expect("size")
    canvas.surface.focus()
    before = canvas.positions()

    canvas.press("Control+f")
    canvas.type("size")
    canvas.expect_selected("size")
    canvas.press("F2")
    canvas.type("length")
    notebook.expect_cell(0, "E('words->length')")
    canvas.press("p")
    expect(canvas.field("Name")).to_be_focused()
    for label, text in [("For each", "0"), ("At once", "2"), ("Retries", "3"), ("Time-out", "1.5")]:
        canvas.field(label).focus()
        keys.type(text)
        keys.press("Enter")
    notebook.expect_cell(0, "V('length', size, for_each=[0], concurrency=2, retries=3, timeout=1.5)")
    canvas.press("Escape")
    expect(canvas.surface).to_be_focused()

    canvas.press("Shift+ArrowLeft")
    canvas.expect_selected("words", "length")
    canvas.press("Control+c", "Control+v")
    canvas.expect(("words_2", "length_2"))
    notebook.expect_cell(0, "validate=False")
    canvas.press("Delete")
    notebook.expect_cell(0, "validate=False", present=False)
    assert canvas.positions() == {key.replace("size", "length"): place for key, place in before.items()}

    canvas.press("F8")
    notebook.expect_run("finished")
    expect(notebook.value("output")).to_contain_text("[1, 2]")
    for _ in range(7):
        text = notebook.cell_text(0)
        canvas.press("Control+z")
        notebook.page.wait_for_function(f"text => {notebook.CELLS}[0].getSource() !== text", arg=text)
    assert notebook.cell_text(0) == PIPELINE
    canvas.press("Control+Shift+z")
    canvas.expect("length")


def test_two_edges_are_drawn_from_one_node_in_a_row(open_notebook):
    notebook = open_notebook(
        PIPELINE.replace("    E('words->size')\n", "").replace("'count'", "'count', validate=False")
    )
    canvas = Canvas(notebook)
    canvas.connect("words", "size")
    canvas.connect("words", "End")
    notebook.expect_cell(0, "E('words->End')")
    assert "E('words->size')" in notebook.cell_text(0)


def test_an_unfinished_graph_and_dragged_positions_outlast_a_restart_and_a_reload(open_notebook):
    notebook = open_notebook(PIPELINE)
    canvas = Canvas(notebook)
    x, y = canvas.point("size")
    canvas.drag((x, y), (x, y - 90))
    canvas.add_node("polish")
    notebook.expect_cell(0, "def polish(")
    placed, text = canvas.positions(), notebook.cell_text(0)
    assert placed["node:size"][1] < placed["node:words"][1] - 40

    notebook.reload()
    notebook.restart_and_run_all()
    canvas.expect("polish", "faulty")
    assert canvas.positions() == placed and notebook.cell_text(0) == text
    notebook.press("Run")
    expect(notebook.widget.get_by_role("alert")).to_contain_text("'polish'")
    notebook.tab("Problems").get_by_role("button", name="line").first.click()
    expect(notebook.widget.locator(".dz-code-selected").first).to_contain_text("V('polish'")
    canvas.expect_selected("polish")
    canvas.select("words")
    expect(notebook.widget.locator(".dz-code-selected").first).to_contain_text("V('words'")
    notebook.screenshot("unfinished")


def test_a_nested_graph_and_a_state_class_are_edited_in_their_own_cells(open_notebook):
    notebook = open_notebook(
        "from pydantic import BaseModel\nfrom designer import Define, Designer, E, V",
        "class Memory(BaseModel):\n    seen: str = ''  # the last one",
        'with Define("inner") as Inner:\n    V("clean", str.strip, inputs=["Start"], outputs=["End"])',
        'with Define("outer", type="decision", state=Memory) as Outer:\n'
        '    V("prepare", Inner, inputs=["Start"], outputs=["End", "State/seen"])\nDesigner(Outer, " hi ")',
    )
    canvas = Canvas(notebook)
    canvas.select("State/seen")
    canvas.fill("Name", "history")
    notebook.expect_cell(3, '"State/history"')
    canvas.fill("Type", "list[str]")
    notebook.expect_cell(1, "list[str]")
    canvas.field("A write").select_option("append")
    notebook.expect_cell(1, "history: Annotated[list[str], list.append] = []  # the last one")

    canvas.double_click("prepare")
    canvas.select("clean")
    canvas.fill("Function", "str.upper")
    notebook.expect_cell(2, 'V("clean", str.upper, inputs')
    notebook.screenshot("nested")
    notebook.widget.get_by_role("navigation").get_by_role("button", name="outer").click()
    canvas.expect("prepare")
    notebook.press("Run", "finished")
    expect(notebook.value("history")).to_contain_text("[' HI ']")


def test_kinds_scopes_and_breaks_are_set_in_properties(open_notebook):
    notebook = open_notebook(PIPELINE)
    canvas = Canvas(notebook)
    canvas.expect("size")
    canvas.fill("Name", "tally")
    notebook.expect_cell(0, "Define('tally')")
    canvas.field("Type").select_option("decision")
    notebook.expect_cell(0, "type='decision'")
    canvas.select("words", "size")
    canvas.properties.get_by_role("button", name="Put in a flow scope").click()
    notebook.expect_cell(0, "with Scope('flow'):")
    notebook.screenshot("scope")
    canvas.properties.get_by_role("button", name="Remove the scope").click()
    notebook.expect_cell(0, "Scope('flow')", present=False)
    canvas.select("size")
    canvas.field("Wait for a person").check()
    notebook.expect_cell(0, "V('size', size, is_break=True)")
    canvas.select(("words", "size"))
    canvas.drag(canvas.point(("words", "size"), "target"), canvas.point("End"))
    notebook.expect_cell(0, "E('words->End')")


def test_markup_quotes_and_line_breaks_in_names_stay_text(open_notebook):
    name, label = """<img src=x onerror="window.broken=1">\n'a'""", """</div><b>"bold" \\ 'x'"""
    notebook = open_notebook(
        "from designer import Define, Designer, V\n"
        f"with Define('<i>g</i>', type='decision') as G:\n    V({name!r}, str, inputs=['Start'], outputs=['End'])\n"
        "Designer(G, '<script>window.broken=1</script>')"
    )
    canvas = Canvas(notebook)
    canvas.select(name)
    canvas.fill("Label", label)
    notebook.expect_cell(0, "func_name=")
    canvas.toggle_breakpoint(name)
    notebook.press("Run", "paused")
    notebook.press("Continue", "finished")
    expect(notebook.steps.nth(1)).to_contain_text("<img src=x")
    expect(notebook.tab("Breakpoints")).to_contain_text("<img src=x")
    notebook.screenshot("markup")
    expect(notebook.widget.locator("img[src=x], b, script")).to_have_count(0)
    assert notebook.page.evaluate("window.broken") is None
    notebook.run_cell(0)
    assert notebook.evaluate(f"print(G.graph.nodes[{name!r}].label)") == label
