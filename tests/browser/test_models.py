import threading

from playwright.sync_api import expect

from tests.browser.canvas import Canvas
from tests.chat.server import KEY, Fails, Says

GRAPH = """\
with Define("reply", type="decision") as Reply:
    V("draft", draft, inputs=["Start(complaint)"], outputs=["End(0=content)"])

Designer(Reply, "My kettle broke.")"""


def connecting(server, tmp_path):
    (tmp_path / "key").write_text(KEY)
    return f"""\
import os, pathlib
from designer import Define, Designer, V
from designer.chat import PRICES, Chat

os.environ.update(OPENAI_BASE_URL={server.url!r}, OPENAI_API_KEY=pathlib.Path({str(tmp_path / "key")!r}).read_text())
PRICES["large"] = (100, 1000)"""


def test_a_prompt_is_edited_and_previewed_and_its_call_is_traced_as_it_streams(open_notebook, openai_server, tmp_path):
    chat = 'draft = Chat(model="small", messages=[{"role": "user", "content": "{{complaint}}"}])  # first try'
    notebook = open_notebook(connecting(openai_server, tmp_path), chat, GRAPH, run=False)
    frames = []
    notebook.page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    notebook.reload()
    notebook.run_all()
    canvas = Canvas(notebook)
    notebook.button("Full screen").click()
    canvas.select("draft")
    canvas.fill("Model", "large")
    canvas.fill("temperature", "0.2")
    canvas.field("Message 1").fill("Answer kindly:\n{{complaint}}")
    canvas.field("Message 1").press("Control+Enter")
    edited = chat.replace("small", "large").replace("{{", "Answer kindly:\\n{{").replace("])", "], temperature=0.2)")
    notebook.expect_cell(1, edited)
    expect(canvas.properties.locator(".dz-chat")).to_contain_text("Answer kindly:\n‹complaint›")

    midway = threading.Event()
    openai_server.will(Fails(401), Says("Sorry about the kettle.", midway=midway))
    notebook.press("Run", "failed", "draft")
    notebook.press("Retry", "running")
    expect(notebook.widget.get_by_role("log")).to_contain_text("Sorry")
    midway.set()
    notebook.expect_run("paused", "End")
    expect(notebook.step("draft").last).to_contain_text("13 tok")
    prompt = notebook.detail("Prompt")
    expect(prompt).to_contain_text("Answer kindly:\nMy kettle broke.")
    expect(prompt).to_contain_text("large · live · 10 tokens in, 3 out")
    expect(notebook.widget.locator(".dz-totals")).to_contain_text("13 tokens · $0.0040")
    assert openai_server.requests[-1]["temperature"] == 0.2
    expect(notebook.tab("Properties").locator(".dz-chat")).to_contain_text("My kettle broke.")
    notebook.screenshot("chat")

    notebook.save()
    sent = b"".join(each if isinstance(each, bytes) else each.encode() for each in frames)
    assert b"Sorry about" in sent and KEY.encode() not in sent and KEY not in notebook.path.read_text()


AGENT = """\
from designer import Designer
from designer.agents import Agent
from designer.chat import ScriptedModel, tool_call

def refund(amount: int):
    return f"Paid {amount}."

model = ScriptedModel(lambda said: said[-1]["content"] if said[-1]["role"] == "tool" else tool_call("refund", amount=9))
clerk = Agent(model, [refund], approve=[refund])
Designer(clerk, "Refund me")"""


def test_a_ready_made_agent_is_shown_and_stepped_but_not_edited(open_notebook):
    notebook = open_notebook(AGENT)
    canvas = Canvas(notebook)
    expect(notebook.widget.get_by_role("tab", name="Problems")).to_have_text("Problems 0")
    canvas.select("tool")
    canvas.press("Delete")
    expect(notebook.widget.get_by_role("alert")).to_contain_text("clerk is a ready-made graph")
    notebook.press("Run", "waiting", "approve")
    notebook.set_cell_text(0, AGENT.replace("Paid", "Refunded"))
    notebook.run_cell(0)
    notebook.enter("Answer", "yes")
    notebook.expect_run("finished")
    expect(notebook.tab("State").locator("[data-label=output]")).to_contain_text("Refunded 9.")
    notebook.step("think").first.click()
    expect(notebook.detail("Prompt")).to_contain_text('→ refund({"amount": 9})')
    expect(notebook.detail("Prompt")).to_contain_text("scripted")
    notebook.screenshot("agent")
