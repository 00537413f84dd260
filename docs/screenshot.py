"""Make the manual's pictures, most of them in a real JupyterLab: `make screenshot`."""

from pathlib import Path

from playwright.sync_api import expect

from designer.export import to_svg
from tests.browser.canvas import Canvas
from tests.browser.rag import EDITOR, PARTS, RAG
from tests.examples.reader import EXAMPLES
from tests.test_docs import samples_of

DOCS = Path(__file__).parent
IMAGES = DOCS / "images"


def test_the_editor_at_a_breakpoint(open_notebook):
    notebook = open_notebook(PARTS, RAG, EDITOR)
    notebook.page.set_viewport_size({"width": 1400, "height": 1200})
    canvas = Canvas(notebook)
    canvas.toggle_breakpoint("check_grounded")
    notebook.press("Run", "paused", "check_grounded")
    notebook.press("Continue")
    expect(notebook.value("draft")).to_contain_text("two years")
    notebook.expect_run("paused", "check_grounded")
    notebook.page.mouse.move(0, 0)
    notebook.widget.screenshot(path=IMAGES / "editor.png")


def test_the_demo_at_its_failure(open_notebook):
    notebook = open_notebook(EXAMPLES["find_the_bug"])
    notebook.page.set_viewport_size({"width": 1400, "height": 1200})
    notebook.press("Run", "failed", "add_up")
    expect(notebook.value("price")).to_contain_text("1,249.00")
    notebook.tab("Source")
    expect(notebook.widget.get_by_label("Source of price_of")).to_contain_text("ValueError")
    notebook.page.mouse.move(0, 0)
    notebook.widget.screenshot(path=IMAGES / "failure.png")


def test_the_first_graph_of_the_language():
    names = {}
    exec(samples_of(DOCS / "language.md")[0], names)
    (IMAGES / "invoice.svg").write_text(to_svg(names["Invoice"].graph, direction="LR"))


def test_table(open_notebook):
    notebook = open_notebook(EXAMPLES["10-experiments"])
    notebook.page.set_viewport_size({"width": 1100, "height": 1100})
    table = notebook.page.locator("[data-results]").first
    table.get_by_role("searchbox").fill("kettle")
    expect(table.get_by_role("row")).to_have_count(6)
    table.focus()
    table.screenshot(path=IMAGES / "table.png")
