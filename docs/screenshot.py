"""Make the README's picture from the example, in a real JupyterLab: `make screenshot`."""

from pathlib import Path

from playwright.sync_api import expect

from tests.browser.canvas import Canvas
from tests.browser.test_main_job import DEMO


def test_screenshot(open_notebook):
    notebook = open_notebook(DEMO)
    canvas = Canvas(notebook)
    canvas.toggle_breakpoint("review")
    notebook.press("Run", "paused", "review")
    notebook.press("Continue")
    expect(notebook.value("drafts")).to_contain_text("2 items")
    notebook.value("drafts").get_by_role("button", name="2 items").click()
    expect(notebook.value("drafts")).to_contain_text("Sorry")
    notebook.page.mouse.move(0, 0)
    notebook.widget.screenshot(path=Path(__file__).with_name("images") / "editor.png")
