from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from designer.batch import read_data_set

GRAPH = """\
import pathlib, time
from designer import Define, V

def invert(n):
    while n == 299 and not pathlib.Path("go").exists():
        time.sleep(0.02)
    return f"<b>{600 // n}</b>"

with Define("invert", type="decision") as Invert:
    V("invert", invert, inputs=["Start"], outputs=["End"])"""


def test_the_table_fills_in_and_a_row_is_opened_and_kept(open_notebook):
    notebook = open_notebook(GRAPH, "Invert.run_many(range(300))", run=False)
    page, table = notebook.page, notebook.page.locator("[data-results]")
    rows, grid, title = table.get_by_role("row"), table.get_by_role("grid"), table.get_by_label("Open row")
    page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(table).to_contain_text("299 of 300 rows")
    table.get_by_role("button", name="1 row failed at invert").click()
    expect(rows).to_have_count(2)
    rows.last.click()
    notebook.expect_run("failed", "invert")

    (notebook.path.parent / "go").touch()
    notebook.wait_for_kernel()
    expect(table).to_have_attribute("data-results", "done")
    table.get_by_role("button", name="All rows").click()
    table.get_by_role("button", name="Clear the filter").click()
    table.get_by_role("button", name="input").press("Enter")
    table.get_by_role("button", name="input").press("Enter")
    expect(rows.nth(1)).to_contain_text("299<b>2</b>")
    assert rows.count() < 100 and not Axe().run(page, context="[data-results]").response["violations"]
    notebook.screenshot("table", whole_page=True)

    grid.press("End")
    grid.press("ArrowUp")
    expect(table.get_by_role("row", selected=True)).to_be_in_viewport()
    grid.press("Enter")
    expect(title).to_contain_text("Row 1 (299 of 300)")
    notebook.expect_run("finished")
    notebook.button("Export").click()
    page.get_by_role("menuitem", name="Add this run to a data set").click()
    page.get_by_role("textbox", name="Data set").fill("cases.jsonl")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("has the row")
    page.keyboard.press("Escape")
    assert read_data_set(notebook.path.parent / "cases.jsonl") == [{"input": 1, "expected": "<b>600</b>"}]

    table.get_by_role("button", name="Previous row").click()
    expect(title).to_contain_text("Row 2 ")
    page.keyboard.press("Escape")
    expect(grid).to_be_focused()
    expect(table.get_by_role("row", selected=True)).to_contain_text("<b>300</b>")
    expect(table.get_by_role("row", selected=True)).to_be_in_viewport()
    saved = page.evaluate(f"{notebook.CELLS}[1].getOutputs().at(-1).data['text/html']")
    assert "299 finished" in saved
