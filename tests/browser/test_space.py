"""How the editor uses its room: what is in sight, what folds away, and what holds still."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.canvas import Canvas

LONG = """\
from designer import Define, Designer, E, V

names = [f"check_the_answer_{n}" for n in range(60)]
with Define("long", type="decision") as Long:
    for name in names:
        V(name, str)
    for source, target in zip(["Start", *names], [*names, "End"]):
        E(f"{source}->{target}")"""

SHORT = """\
from designer import Define, Designer, E, V

with Define("short", type="decision") as Short:
    V("shout", str.upper, inputs=["Start"], outputs=["confirm"])
    V("confirm", is_break=True, outputs=["End"])

editor = Designer(Short, "hi")
editor"""


def open_long(open_notebook):
    notebook = open_notebook(LONG, "Designer(Long, 'x')")
    canvas = Canvas(notebook)
    canvas.expect("End")
    return notebook, canvas


def expect_in_sight(canvas, name):
    canvas.wait_until(
        """(cy, id) => {
            const { x1, x2, y1, y2 } = cy.getElementById(id).renderedBoundingBox();
            return x1 >= 0 && y1 >= 0 && x2 <= cy.width() && y2 <= cy.height();
        }""",
        f"node:{name}",
    )


def contrast_at(canvas, name):
    """How far a node's middle is from the background's brightness, out of 255."""
    x, y = canvas.point(name)
    patch = canvas.page.screenshot(clip={"x": x - 100, "y": y - 100, "width": 201, "height": 201})
    grey = Image.open(io.BytesIO(patch)).convert("L")
    _, background = max(grey.getcolors())
    return abs(grey.getpixel((100, 100)) - background)


def test_a_long_graph_opens_readable_at_its_start_and_fit_shows_all_of_it(open_notebook):
    notebook, canvas = open_long(open_notebook)
    minimap = notebook.widget.get_by_role("img", name="Minimap")
    expect_in_sight(canvas, "Start")
    assert canvas.ask("cy => cy.zoom()") > 0.75
    expect(minimap).to_be_visible()

    notebook.button("Fit").click()
    expect(minimap).to_be_hidden()
    expect_in_sight(canvas, "Start")
    expect_in_sight(canvas, "End")
    notebook.screenshot("fitted")
    assert contrast_at(canvas, "check_the_answer_20") > 80
    notebook.button("Zoom in").click()
    expect(minimap).to_be_visible()
    notebook.button("Zoom out").click()
    expect(minimap).to_be_hidden()


def test_fit_works_after_the_page_was_hidden_between_two_frames(open_notebook):
    """JupyterLab does that as it changes its theme, and cytoscape may be measuring just then."""
    notebook, canvas = open_long(open_notebook)
    expect_in_sight(canvas, "Start")
    canvas.ask("cy => { document.body.hidden = true; cy.resize().width(); document.body.hidden = false }")
    notebook.button("Fit").click()
    assert canvas.ask("cy => cy.width()") == round(canvas.surface.bounding_box()["width"])
    expect_in_sight(canvas, "End")


def test_the_minimap_moves_the_view_and_a_run_brings_it_back(open_notebook):
    notebook, canvas = open_long(open_notebook)
    minimap = notebook.widget.get_by_role("img", name="Minimap")
    minimap.hover()
    box = minimap.bounding_box()
    right, bottom = box["x"] + box["width"], box["y"] + box["height"]
    canvas.drag((box["x"] + 5, box["y"] + 5), (right + 5, bottom + 5))
    expect_in_sight(canvas, "End")

    notebook.press("Step", "paused", "check_the_answer_0")
    expect_in_sight(canvas, "check_the_answer_0")
    notebook.press("Continue", "finished")
    name = notebook.step("check_the_answer_59").locator("strong")
    assert name.evaluate("name => name.scrollWidth <= name.clientWidth")


def test_panes_fold_away_until_they_are_needed_and_a_given_height_is_kept(open_notebook):
    notebook = open_notebook(SHORT)
    notebook.page.set_viewport_size({"width": 700, "height": 1100})
    canvas, panels = Canvas(notebook), notebook.widget.get_by_role("tabpanel")
    expect(panels).to_have_count(0)
    canvas.select("confirm")
    expect(canvas.field("Name")).to_have_value("confirm")
    expect_in_sight(canvas, "confirm")
    canvas.press("Escape")
    expect(panels).to_have_count(0)
    expect(notebook.tab("State")).to_be_visible()
    notebook.button("Fold the side pane").click()

    notebook.press("Step", "paused", "shout")
    notebook.button("Fold the lower pane").click()
    expect(panels).to_have_count(0)
    notebook.press("Continue", "waiting")
    expect(notebook.button("Send")).to_be_visible()

    notebook.evaluate("editor.layout.height = '800px'")
    expect(notebook.widget).to_have_css("height", "800px")


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_an_edit_that_lengthens_the_cell_leaves_the_canvas_under_the_pointer(open_notebook, app):
    notebook = open_notebook(SHORT, app=app)
    canvas = Canvas(notebook)
    canvas.select("shout")
    expect(canvas.field("Name")).to_have_value("shout")
    cell = notebook.cell_editor(0)
    lines, place = cell.locator(".cm-line").count(), canvas.point("shout")
    top = notebook.widget.bounding_box()["y"]

    canvas.add_node("review")
    expect(cell.locator(".cm-line")).not_to_have_count(lines)
    assert canvas.point("shout") == pytest.approx(place, abs=1)
    assert notebook.widget.bounding_box()["y"] == pytest.approx(top, abs=1)
    notebook.button("Undo").click()
    expect(cell.locator(".cm-line")).to_have_count(lines)
    assert canvas.point("shout") == pytest.approx(place, abs=1)
