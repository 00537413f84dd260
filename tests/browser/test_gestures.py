"""Gestures that could break a working graph, made with the mouse."""

from playwright.sync_api import expect

from tests.browser.canvas import Canvas

GREET = """\
from designer import Define, Designer, E, V

def greet(text, tone="plain"):
    return f"{tone} {text}"

with Define("greeting") as Greeting:
    V("greet", greet)
    E("Start->greet(text)")
    E("greet->State/last")
    E("greet->End")
Designer(Greeting)"""
SHOUT = "def shout(text):\n    return text.upper()\n\nprint(Greeting().run_all('hi'))"


def test_a_key_is_added_once_and_read_and_a_function_from_below_is_warned_of(open_notebook):
    notebook = open_notebook(GREET, SHOUT)
    canvas = Canvas(notebook)
    notebook.button("Add state key").click()
    form = notebook.widget.get_by_role("dialog", name="New state key")
    form.get_by_label("Name").fill("tone")
    form.get_by_label("Default").fill("friendly")
    form.get_by_role("button", name="Add key").dblclick(delay=150)
    canvas.expect_selected("State/tone")
    notebook.expect_cell(0, 'class AgentState(BaseModelExtra):\n    last: Any = None\n    tone: str = "friendly"\n')
    notebook.button("Fit").click()
    canvas.connect("State/tone", "greet")
    notebook.expect_cell(0, "State/tone->greet(tone)")

    canvas.fill("Mapping as text", "tone, a, b")
    notebook.button("Remove port 2").dblclick(delay=150)
    notebook.expect_cell(0, "greet(tone, b)")
    notebook.button("Remove port 2").click()
    notebook.expect_cell(0, "State/tone->greet(tone)")
    expect(notebook.widget.get_by_role("alert")).to_have_count(0)

    canvas.select(("Start", "greet"))
    canvas.press("n")
    option = notebook.widget.get_by_role("option", name="shout")
    expect(option).to_contain_text("in a cell below")
    option.dblclick(delay=150)
    canvas.expect_selected("shout")
    warning = notebook.widget.get_by_role("note").filter(has_text="Run All")
    expect(warning).to_contain_text("NameError: shout is defined below")
    notebook.screenshot("warning")
    assert notebook.evaluate("print(Greeting().run_all('hi'))") == "friendly HI"
    notebook.select_cell(1)
    notebook.command("notebook:move-cell-up")
    expect(warning).to_have_count(0)


STATE = """\
from typing import Annotated
from pydantic import BaseModel
from designer import Define, Designer, E, V

class Scores(BaseModel):
    best: Annotated[float, max] = 0"""
GRAPH = 'with Define("{0}", state=Scores) as {0}:\n    V("Start", outputs=["State/best", "End"])\n'


def test_a_shared_key_is_renamed_in_every_cell_and_undone_as_one_step(open_notebook):
    cells = [STATE, GRAPH.format("Other"), GRAPH.format("Own") + "Designer(Own)", "Other().state.best"]
    notebook = open_notebook(*cells)
    canvas = Canvas(notebook)
    cells[1] += "# typed, and not yet run"
    notebook.set_cell_text(1, cells[1])
    canvas.select("State/best")
    expect(canvas.properties).to_contain_text("A write calls max with")
    canvas.properties.get_by_role("button", name="Delete").click()
    expect(notebook.widget.get_by_role("alert")).to_contain_text("because Other, in cell 2, also uses it")
    canvas.fill("Name", "top")
    notebook.expect_cell(1, "State/top")
    notebook.expect_cell(0, "top: Annotated")
    expect(notebook.widget.get_by_role("alert")).to_contain_text('"Other().state.best" still names the key best')
    notebook.screenshot("renamed", whole_page=True)
    assert notebook.evaluate("run = Other(); run.run_all(3); print(run.state)") == "top=3"
    notebook.button("Undo").click()
    for index, text in enumerate(cells):
        notebook.expect_cell(index, text)


LOOPED = """\
from designer import Define, Designer, V

with Define("looped") as Looped:
    for name in ["shout"]:
        V(name, str.upper, inputs=["Start"], outputs=["End"])
Designer(Looped)
"""


def test_what_a_loop_made_cannot_be_changed_in_properties(open_notebook):
    canvas = Canvas(open_notebook(LOOPED))
    canvas.select("shout")
    for label in ("Function", "For each", "Retries", "Fallback"):
        expect(canvas.field(label)).to_be_disabled()
    canvas.properties.get_by_role("button", name="shout → End").click()
    for label in ("Port 1", "Add port", "Mapping as text"):
        expect(canvas.field(label)).to_be_disabled()


def test_a_selected_node_is_described_anew_when_its_function_is_redefined(open_notebook):
    notebook = open_notebook("def loud(text):\n    'Shouts.'", GREET.replace('"greet", greet', '"greet", loud'))
    canvas = Canvas(notebook)
    canvas.select("greet")
    expect(canvas.properties).to_contain_text("Shouts.")
    notebook.set_cell_text(0, "def loud(text):\n    'Whispers.'")
    notebook.run_cell(0)
    expect(canvas.properties).to_contain_text("Whispers.")
