"""How the widget looks, to the eye and to a screen reader, and what leaves it."""

import subprocess
import sys

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.canvas import Canvas
from tests.browser.main_job import DEMO

STICKING_OUT = """root => [...root.querySelectorAll("button:not(.dz-link), input, select")]
    .filter(each => each.getBoundingClientRect().right > root.getBoundingClientRect().right)
    .map(each => each.outerHTML)"""


def faults_of(notebook):
    found = Axe().run(notebook.page, context="[data-designer]").response["violations"]
    return [(each["id"], node["html"][:120], node["failureSummary"]) for each in found for node in each["nodes"]]


@pytest.mark.parametrize(("theme", "width"), [("light", 1400), ("dark", 860)])
def test_each_pane_fits_and_passes_axe(open_notebook, theme, width):
    notebook = open_notebook(DEMO)
    notebook.page.set_viewport_size({"width": width, "height": 1100})
    canvas = Canvas(notebook)
    try:
        notebook.command("apputils:change-theme", theme=f"JupyterLab {theme.title()}")
        expect(notebook.widget).to_have_attribute("data-theme", theme)
        expect(notebook.page.locator("#jupyterlab-splash")).to_have_count(0)
        assert width > 1000 or notebook.widget.bounding_box()["width"] <= 700
        notebook.button("Fit").click()
        canvas.select("draft")
        faults = faults_of(notebook)
        notebook.screenshot("properties")
        canvas.toggle_breakpoint("review")
        notebook.press("Run", "paused", "review")
        expect(notebook.value("drafts")).to_be_visible()
        notebook.screenshot("paused")
        for side, bottom in [
            ("State", "Trace"),
            ("Breakpoints", "Code"),
            ("Properties", "Problems"),
            ("State", "Input"),
        ]:
            notebook.tab(side)
            notebook.widget.get_by_role("tablist", name="Panes").get_by_role("tab", name=bottom).click()
            faults += faults_of(notebook)
            assert notebook.widget.evaluate(STICKING_OUT) == []
        notebook.button("Add node").click()
        expect(notebook.widget.get_by_role("option").first).to_be_visible()
        assert faults + faults_of(notebook) == []
    finally:
        notebook.command("apputils:change-theme", theme="JupyterLab Light")
        expect(notebook.widget).to_have_attribute("data-theme", "light")


def test_the_export_menu_gives_a_module_and_a_test_that_pass_outside_the_notebook(open_notebook, tmp_path):
    notebook = open_notebook(DEMO)
    notebook.press("Run", "waiting")
    notebook.enter("Answer", "yes")
    notebook.expect_run("finished")
    for title in ("Notebook", "JSON", "Picture", "Mermaid", "Graphviz", "Test of this run", "Page of", "Python module"):
        notebook.button("Export").click()
        notebook.widget.get_by_role("menuitem", name=title).click()
        with notebook.page.expect_download() as download:
            notebook.button("Download").click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
        notebook.button("Close").click()
    assert sorted(each.name for each in tmp_path.iterdir()) == [
        *(f"support.{suffix}" for suffix in ("dot", "ipynb", "json", "mmd", "py", "svg")),
        "support_run.html",
        "test_support.py",
    ]
    tested = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in tested.stdout
