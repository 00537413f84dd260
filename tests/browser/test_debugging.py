import re

from playwright.sync_api import expect

from tests.browser.canvas import Canvas

SETUP = """\
import asyncio, logging, threading
from collections import Counter
from typing import Annotated, Any
from pydantic import BaseModel
from designer import Context, Define, Designer, E, V

calls = Counter()

def adds(letter):
    def add(text):
        calls[letter] += 1
        return text + letter
    return add

class Notes(BaseModel):
    log: Annotated[list, list.append] = []
    tries: int = 0"""
LOOP = """\
with Define("loop", type="decision", state=Notes) as Loop:
    V("add", lambda n: n + 1, inputs=["Start"], outputs=["State/tries", "State/log", "add"])
    E("add->End", cond=lambda n: n >= LAST)
"""
NESTED = """\
with Define("letters", type="decision") as Letters:
    V("a", adds("a"), inputs=["Start"], outputs=["b"])
    V("b", adds("b"), outputs=["c"])
    V("c", adds("c"), outputs=["End"])

with Define("outer", state=Notes) as Outer:
    V("inner", Letters, inputs=["Start"], outputs=["State/log"])
    V("each", str.upper, inputs=["inner"], for_each=[0], outputs=["End"])

Designer(Outer, ">")"""


def test_breakpoints_are_set_listed_and_kept_through_edits_a_rerun_and_a_reload(open_notebook):
    notebook = open_notebook(SETUP, f"LAST = 9\n{LOOP}Designer(Loop, 0)")
    canvas, pane = Canvas(notebook), notebook.tab("Breakpoints")

    def add(kind, **fields):
        notebook.button("Add breakpoint").click()
        pane.get_by_label("Stop", exact=True).select_option(kind)
        if kind != "change":
            pane.get_by_label("Node", exact=True).select_option(label="add")
        for label, text in fields.items():
            pane.get_by_label(label.replace("_", " "), exact=True).fill(text)
        pane.get_by_role("button", name="Save").click()

    add("before", Condition="state.tries > 1")
    add("after", Visit="5")
    notebook.press("Run", "paused", "add")
    expect(notebook.message).to_have_text("Paused before add: state.tries > 1")
    notebook.screenshot("breakpoints")
    pane.get_by_role("checkbox", name="Before add").uncheck()

    notebook.run_cell(1)
    notebook.reload()
    notebook.expect_run("paused", "add")
    expect(notebook.steps).to_have_count(3)
    notebook.press("Continue")
    expect(notebook.message).to_have_text("Paused after add on visit 5")

    canvas.select("add")
    canvas.press("F2")
    canvas.type("count")
    pane = notebook.tab("Breakpoints")
    expect(pane).to_contain_text("After count, visit 5")
    notebook.button("Remove all").click()
    add("change", State_key="treis")
    expect(pane.get_by_role("alert")).to_contain_text("Did you mean 'tries'?")
    notebook.enter("State key", "tries")
    notebook.press("Restart", "paused", "Start")
    notebook.press("Continue")
    expect(notebook.message).to_have_text("Paused: tries changed")


def test_stepping_follows_into_a_nested_graph_and_a_batch_and_a_rerun_repeats_only_its_step(open_notebook):
    notebook = open_notebook(SETUP, NESTED)
    canvas = Canvas(notebook)
    notebook.press("Step", "paused", "inner")
    notebook.press("Into", "paused", "inner.Start")
    canvas.select("c")
    canvas.press("r")
    notebook.expect_run("paused", "inner.c")
    canvas.expect("c", "paused")
    notebook.press("Back", "paused", "inner.b")
    notebook.press("Out", "paused", "each")
    canvas.expect("each", "paused")
    notebook.press("Into", "paused", "each")
    notebook.press("Step")
    expect(notebook.step("each[0]")).to_be_visible()
    notebook.screenshot("batch")
    notebook.press("Continue", "finished")

    notebook.widget.get_by_label("Filter steps").fill("inner.c")
    expect(notebook.steps).to_have_count(2)
    notebook.step("c").click()
    canvas.expect("c", "paused")
    notebook.evaluate("calls.clear()")
    notebook.button("Re-run from here").click()
    expect(notebook.widget.get_by_role("form", name="Rewind")).to_contain_text("will execute again")
    notebook.screenshot("rewind")
    notebook.button("Rewind and run").click()
    expect(notebook.widget.get_by_label("Branch", exact=True)).to_have_value("branch 3")
    notebook.expect_run("finished")
    assert notebook.evaluate("print(dict(calls))") == "{'c': 1}"


BLOCKING = """\
release, cancelled = threading.Event(), threading.Event()

def slow(text, ctx: Context):
    print("printed by slow")
    logging.getLogger("mine").warning("logged by slow")
    ctx.emit("half a ")
    release.wait()
    ctx.emit("thought")
    return text

async def endless(text):
    calls["endless"] += 1
    try:
        await asyncio.Event().wait()
    finally:
        cancelled.set()

with Define("slow", type="decision") as Slow:
    V("slow", slow, inputs=["Start"], outputs=["endless"])
    V("endless", endless, outputs=["End"])

Designer(Slow, "x")"""


def test_pause_and_restart_work_during_a_blocking_node_whose_output_goes_to_its_row(open_notebook):
    notebook = open_notebook(SETUP, BLOCKING)
    notebook.press("Run", "running", "slow")
    Canvas(notebook).expect("slow", "running")
    expect(notebook.widget.get_by_role("log")).to_contain_text("half a")
    notebook.press("Restart", "paused", "Start")
    notebook.press("Continue", "running", "slow")
    notebook.press("Pause")
    expect(notebook.message).to_have_text("Pausing after slow")
    notebook.screenshot("pausing")
    notebook.evaluate("release.set()")
    notebook.expect_run("paused", "endless")
    expect(notebook.steps).to_have_count(2)
    assert notebook.evaluate("print(calls['endless'])") == "0"

    expect(notebook.detail("Printed")).to_have_text("printed by slow\nWARNING mine: logged by slow")
    expect(notebook.detail("Streamed")).to_have_text("half a thought")
    expect(notebook.page.locator(".jp-RenderedText")).to_have_count(0)
    notebook.press("Continue", "running", "endless")
    notebook.press("Restart", "paused", "Start")
    assert notebook.evaluate("print(cancelled.wait(30))") == "True"


RICH = """\
import sqlite3, numpy, pandas
from PIL import Image

class Touchy:
    def __repr__(self): raise RuntimeError("no repr")

class Rich(Notes, extra="allow"): pass

loop = []
loop.append(loop)
state = dict(
    orders=pandas.DataFrame({"item": ["kettle", "mug"], "price": [30, 4]}), grid=numpy.eye(3),
    photo=Image.new("RGB", (60, 40), "teal"), chat=[{"role": "user", "content": "Hello there"}],
    huge="x" * 100_000_000, loop=loop, db=sqlite3.connect(":memory:"), touchy=Touchy(),
)

def double(n: int, ctx: Context):
    ctx.set("log", n)
    return 2 * n

with Define("rich", type="decision", state=Rich) as Graph:
    V("one", double, inputs=["Start"], outputs=["State/tries", "two"])
    V("two", double, outputs=["End"])

Designer(Graph, 1, state)"""


def test_the_state_is_previewed_edited_evaluated_and_sent_to_the_notebook(open_notebook):
    notebook = open_notebook(SETUP, RICH)
    notebook.button("Full screen").click()
    notebook.press("Step", "paused", "one")
    notebook.press("Step", "paused", "two")
    expect(notebook.value("tries")).to_contain_text("0 → 2")
    expect(notebook.value("db")).to_contain_text("live, not recorded")
    Canvas(notebook).wait_until("cy => cy.edges('.context').length === 1")

    def opened(label):
        notebook.value(label).locator(".dz-value-text").first.click()
        return notebook.value(label)

    expect(opened("orders").get_by_role("table")).to_contain_text("kettle")
    expect(opened("grid").get_by_role("table")).to_contain_text("3 rows × 3 columns")
    expect(opened("photo").get_by_role("img")).to_be_visible()
    expect(opened("chat")).to_contain_text("Hello there")
    expect(opened("loop")).to_contain_text("the same object again")
    notebook.screenshot("previews")
    expect(opened("huge")).to_contain_text("99,980,000")
    opened("huge")

    def act(label, action):
        notebook.value(label).locator(".dz-value").first.hover()
        notebook.value(label).get_by_role("button", name=action).first.click()

    act("tries", "Edit tries")
    notebook.enter("New value of tries", "'many'")
    expect(notebook.value("tries").get_by_role("alert")).to_contain_text("'tries'")
    notebook.enter("New value of tries", "state.tries + 5")
    expect(notebook.value("tries")).to_contain_text("→ 7")
    act("log", "Edit log")
    notebook.enter("New value of log", "['only']")
    inputs = notebook.widget.get_by_role("region", name="Next input")
    inputs.locator(".dz-value").hover()
    inputs.get_by_role("button", name="Edit 0").click()
    notebook.enter("New value of 0", "50")
    notebook.press("Continue", "finished")
    expect(notebook.value("log")).to_contain_text("['only', 50]")

    notebook.enter("Evaluate an expression", "int(orders.price.sum()) + output")
    expect(notebook.widget.get_by_role("list", name="Value of the expression")).to_contain_text("134")
    act("orders", "Send orders")
    notebook.enter("Variable name", "table")
    expect(notebook.widget.get_by_role("form", name="Send to the notebook")).to_have_count(0)
    assert notebook.evaluate("print(table.shape)") == "(2, 2)"
    act("log", "Last written by two")
    expect(notebook.step("two")).to_have_attribute("aria-selected", "true")


APPROVAL = """\
with Define("approval", type="decision", state=Notes) as Approval:
    V("draft", adds("!"), inputs=["Start"], outputs=["State/log", "confirm"])
    V("confirm", is_break=True, outputs=["State/log", ("send", lambda said: said == "yes"), "End"])
    V("send", adds(" and sent"), outputs=["End"])

Designer(Approval, "Hello")"""


def test_approve_rewind_and_reject_then_compare_and_edit_an_output(open_notebook):
    notebook = open_notebook(SETUP, APPROVAL)
    notebook.press("Run", "waiting", "confirm")
    expect(notebook.widget.get_by_role("region", name="Question", exact=True)).to_contain_text("Hello!")
    notebook.screenshot("question")
    notebook.enter("Answer", "yes")
    notebook.expect_run("finished")

    notebook.widget.get_by_label("Step on show").fill("2")
    expect(notebook.value("log")).to_contain_text("['Hello!']")
    Canvas(notebook).expect(("confirm", "send"), "taken", present=False)
    notebook.button("Re-run from here").click()
    form = notebook.widget.get_by_role("form", name="Rewind")
    expect(form).to_contain_text("just before step 2")
    notebook.step("confirm").click()
    expect(form).to_have_count(0)
    notebook.button("Re-run from here").click()
    notebook.enter("Branch name", "rejected")
    notebook.expect_run("waiting", "confirm")
    notebook.enter("Answer", "no")
    notebook.expect_run("finished")
    assert notebook.evaluate("print(dict(calls))") == "{'!': 1, ' and sent': 1}"

    notebook.button("Compare").click()
    expect(notebook.widget.get_by_role("region", name="Left branch")).to_contain_text("send")
    expect(notebook.widget.get_by_role("region", name="Right branch")).not_to_contain_text("send")
    expect(notebook.widget.get_by_role("region", name="Right state")).to_contain_text("'no'")
    notebook.screenshot("compared")
    notebook.button("Show steps").click()
    notebook.widget.get_by_label("Branch", exact=True).select_option("main")
    expect(notebook.value("output")).to_contain_text("yes and sent")

    notebook.step("draft").click()
    notebook.button("Edit output").click()
    notebook.widget.get_by_label("New value of the output of draft").focus()
    for _ in range(12):
        notebook.page.keyboard.press("Shift+Enter")
    notebook.page.keyboard.type("the last line")
    notebook.screenshot("long-output")
    expect(notebook.button("Save")).to_be_in_viewport(ratio=1)
    notebook.enter("New value of the output of draft", "Hi.")
    notebook.expect_run("waiting", "confirm")
    expect(notebook.value("log")).to_contain_text("['Hi.']")
    assert notebook.evaluate("print(calls['!'])") == "1"


FAULTY = """\
with Define("paid", type="decision") as Paid:
    V("model", adds(".5"), inputs=["Start"], outputs=["parse"])
    V("parse", parse, outputs=["report"])
    V("report", str, outputs=["End"])

Designer(Paid, "4")"""


def test_a_failed_node_is_fixed_in_its_cell_and_retried_with_nothing_upstream_run_again(open_notebook):
    notebook = open_notebook(SETUP, "def parse(text):\n    return int(text)", FAULTY)
    canvas = Canvas(notebook)
    notebook.press("Run", "failed", "parse")
    canvas.expect("parse", "failed")
    expect(notebook.detail("Error")).to_contain_text("Cell 2, line 2, in parse\n    return int(text)")
    expect(notebook.widget.get_by_role("alert")).to_contain_text("cell 3:3: Node 'parse' raised ValueError")
    notebook.set_cell_text(1, "def parse(text):\n    return float(text)")
    notebook.run_cell(1)
    canvas.expect("parse", "changed")
    notebook.screenshot("failed")
    notebook.press("Retry", "paused", "report")
    canvas.expect("parse", "changed", present=False)

    canvas.select("report")
    canvas.press("Delete")
    canvas.connect("parse", "End")
    expect(notebook.widget.get_by_role("alert")).to_contain_text("'report', which is no longer in the graph")
    notebook.screenshot("lost")
    notebook.button("Go on from step 4").click()
    notebook.button("Rewind and run").click()
    notebook.expect_run("finished")
    expect(notebook.value("output")).to_have_text(re.compile(r"output 4\.5"))
    assert notebook.evaluate("print(dict(calls))") == "{'.5': 1}"


def test_a_run_of_another_process_is_listed_followed_and_branched(open_notebook):
    graph = APPROVAL.rpartition("\n\n")[0]
    notebook = open_notebook(SETUP, f'{graph}\nDesigner(Approval, store="runs.db")')

    def elsewhere(answer):
        script = f"{SETUP}\n{graph}\nApproval.create('runs.db', 'ticket-7', if_exists='resume').run_all({answer!r})"
        notebook.evaluate(f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', {script!r}], check=True)")

    elsewhere("Hello")
    notebook.button("Stored runs").click()
    expect(notebook.widget.get_by_role("row", name="ticket-7")).to_contain_text("'Hello'waiting at confirm")
    notebook.screenshot("stored")
    notebook.button("Follow ticket-7").click()
    expect(notebook.widget.get_by_title("Stored run ticket-7")).to_have_text("ticket-7")
    notebook.expect_run("waiting", "confirm")
    elsewhere("yes")
    notebook.expect_run("finished")
    notebook.step("confirm").click()
    notebook.button("Re-run from here").click()
    notebook.button("Rewind and pause").click()
    notebook.enter("Answer", "no")
    expect(notebook.value("log")).to_contain_text("['Hello!', 'no']")
    assert notebook.evaluate("print(dict(calls))") == "{}"


def test_a_burst_of_100_000_steps_leaves_the_page_showing_the_true_final_state(open_notebook):
    notebook = open_notebook(SETUP, f"LAST = 100_000\n{LOOP}Designer(Loop, 0)")
    notebook.press("Run")
    expect(notebook.widget).to_have_attribute("data-status", "finished", timeout=170_000)
    expect(notebook.value("tries")).to_contain_text("100000")
    expect(notebook.steps.last).to_contain_text("100,002End")
    assert notebook.steps.count() < 200
    notebook.screenshot("burst")
    notebook.widget.get_by_label("Step on show").fill("50001")
    expect(notebook.value("tries")).to_contain_text("49999 → 50000")
    expect(notebook.widget.locator("[role=treeitem][aria-selected=true]")).to_contain_text("50,001add")


def test_an_object_tied_to_the_kernels_thread_fails_with_the_way_out_which_works(open_notebook):
    graph = """\
import sqlite3
db = sqlite3.connect(":memory:")
with Define("query") as Query:
    V("ask", lambda: db.execute("select 6 * 7").fetchone(), inputs=["Start(_)"], outputs=["End"])
Designer(Query)"""
    notebook = open_notebook(SETUP, graph)
    notebook.press("Run", "failed", "ask")
    expect(notebook.widget.get_by_role("alert")).to_contain_text('thread="kernel"')
    notebook.set_cell_text(1, graph.replace("(Query)", "(Query, thread='kernel')"))
    notebook.run_cell(1)
    notebook.press("Retry", "paused", "End")
    expect(notebook.step("ask").last).to_contain_text("(42,)")
