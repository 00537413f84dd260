from playwright.sync_api import expect

from tests.browser.test_models import connecting

NODES = """\
from openai import OpenAI

client = OpenAI()

def ask(text):
    stream = client.chat.completions.create(model="large", messages=[{"role": "user", "content": text}], stream=True)
    return "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)

def rate(text):
    return [parse(each) for each in [ask(text), ask(text)]]

def explain(marks):
    return ask(f"Why {marks}?")"""
PARSE = "def parse(reply):\n    return int(reply)"
GRAPH = """\
with Define("review") as Review:
    V("rate", rate, inputs=["Start"])
    V("explain", explain, inputs=["rate"], outputs=["End"])

Designer(Review, "A kettle", max_cost=0.008)"""


def test_a_parsing_bug_is_fixed_for_free_and_the_limit_is_raised(open_notebook, openai_server, tmp_path):
    openai_server.will("4.5", "3.5", "It boils water.")
    notebook = open_notebook(connecting(openai_server, tmp_path), NODES, PARSE, GRAPH)
    note, totals = notebook.widget.locator(".dz-retry-note"), notebook.widget.locator(".dz-totals")
    notebook.press("Run", "failed", "rate")
    expect(note).to_have_text("asks afresh")
    expect(notebook.button("Reuse 2 replies")).to_be_visible()
    notebook.set_cell_text(2, PARSE.replace("int", "float"))
    notebook.run_cell(2)
    expect(note).to_have_text("reuses 2 replies")
    notebook.screenshot("retry")
    notebook.press("Retry", "paused", "explain")
    expect(notebook.step("rate").last).to_contain_text("reused")
    expect(totals).to_contain_text("$0.0080 spent · $0.0080 saved")

    notebook.press("Continue", "failed", "explain")
    expect(notebook.message).to_have_text("Stopped by max_cost at explain")
    notebook.screenshot("limit")
    notebook.enter("New limit in dollars", "1")
    notebook.expect_run("finished")
    notebook.step("explain").filter(has_text="It boils water.").click()
    expect(notebook.detail("Streamed")).to_have_text("It boils water.")

    notebook.button("Re-run from here").click()
    notebook.widget.get_by_role("checkbox", name="reuse the reply").check()
    notebook.screenshot("rewind")
    notebook.button("Rewind and run").click()
    expect(totals).to_contain_text("$0.012 saved")
    assert len(openai_server.requests) == 3
