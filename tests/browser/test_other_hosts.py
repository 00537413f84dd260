import pytest
from playwright.sync_api import expect

from tests.browser.canvas import Canvas
from tests.browser.other_hosts import open_host  # noqa: F401

pytestmark = pytest.mark.browser

SETUP = "from designer import Define, Designer, E, V"
FUNCTIONS = """\
def shout(text):
    print("shouting")
    return text.upper() + "!"

def sign(text):
    return text + " Bye\""""
GRAPH = """\
with Define("voice", type="decision") as Voice:
    V("say", shout)  # keep me
    E("Start->say")
    E("say->End")"""
EDITOR = 'Designer(Voice, "hi")'


def sync(host):
    return host.widget.locator("[data-sync]")


def draw_a_signature(host):
    canvas = Canvas(host)
    canvas.expect("say")
    canvas.add_node("sign")
    canvas.select(("say", "End"))
    canvas.press("Delete")
    canvas.expect(("say", "End"), present=False)
    canvas.connect("say", "sign")
    canvas.connect("sign", "End")
    return canvas


def expect_result(host, text):
    host.expect_run("finished")
    expect(host.tab("State").get_by_role("region", name="Result")).to_contain_text(text)


def test_with_only_anywidgets_api_a_graph_is_drawn_run_and_copied(open_host):  # noqa: F811
    host = open_host("bare", SETUP, FUNCTIONS, GRAPH, EDITOR)
    draw_a_signature(host)
    expect(sync(host)).to_have_text("⚠ Not written to cell 3")
    host.press("Run")
    expect_result(host, "HI! Bye")

    host.button("Copy").click()
    expect(host.button("Copied")).to_be_visible()
    host.cells[2] = host.page.evaluate("navigator.clipboard.readText()")
    assert 'E("sign->End")' in host.cells[2]
    host.run_cell(2)
    expect(sync(host)).to_have_text("✓ As cell 5 last ran")

    host.cells.append(f"exec({GRAPH.replace('oice', 'oid')!r})\nDesigner(Void)")
    host.run_cell(4)
    expect(host.widgets.last.locator("[data-sync]")).to_have_text("⚠ Source not found: read only")


def test_in_vs_code_edits_outlive_the_kernel_and_running_their_cell_writes_them(open_host):  # noqa: F811
    host = open_host("vscode", SETUP, FUNCTIONS, GRAPH, EDITOR)
    draw_a_signature(host)
    expect(host.widget.get_by_role("note")).to_contain_text("Run cell 3, and they are written into it.")
    host.screenshot("unwritten")
    host.page.evaluate("addEventListener('keydown', event => { window.heard = [event.key, event.defaultPrevented] })")
    host.page.keyboard.press("Control+s")
    assert host.page.evaluate("heard") == ["s", False]

    host.kill_and_restart_kernel()
    expect(host.widget.get_by_role("note")).to_contain_text("Your edits were not written to cell 3.")
    host.page.evaluate("document.body.replaceChildren()")
    host.run_all()
    expect(host.button("Put them back")).to_be_visible()
    host.screenshot("left-over")
    host.button("Put them back").click()
    Canvas(host).expect(("sign", "End"))

    host.cells[2] = f"# Typed meanwhile.\n{host.cells[2]}"
    host.run_cell(2)
    assert host.cells[2].startswith("# Typed meanwhile.\n") and 'E("sign->End")' in host.cells[2]
    expect(sync(host)).to_have_text("✓ As cell 5 last ran")
    expect(host.widget.get_by_role("note")).to_have_count(0)
    host.press("Run")
    expect_result(host, "HI! Bye")


def test_in_marimo_a_graph_is_drawn_into_its_cell_and_a_node_is_mended_during_a_run(open_host):  # noqa: F811
    host = open_host("marimo", SETUP, FUNCTIONS, GRAPH, EDITOR)
    expect(sync(host)).to_have_text("✓ In sync with its cell")
    expect(host.widget).to_have_css("border-radius", "8px")
    canvas, keyboard = draw_a_signature(host), host.page.keyboard
    expect(host.cell_editor(2)).to_contain_text('E("sign->End")')

    canvas.toggle_breakpoint("sign")
    expect(host.widget.get_by_role("tab", name="Breakpoints")).to_contain_text("1")
    host.press("Run", "paused", "sign")
    host.step("say").click()
    expect(host.detail("Printed")).to_contain_text("shouting")
    host.screenshot("paused", whole_page=True)

    host.cell_editor(1).fill(FUNCTIONS.replace('" Bye"', 'input("Ending?")'))
    expect(host.widget.get_by_role("note")).to_contain_text("sign was changed")
    keyboard.press("Control+Enter")
    expect(sync(host)).to_have_text("✓ In sync with its cell")
    Canvas(host).expect("sign", "paused")
    host.press("Continue", "waiting")
    expect(host.widget.locator("input:focus")).to_be_visible()
    keyboard.type(" Ciao\n")
    expect_result(host, "HI! Ciao")
