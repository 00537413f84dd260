from playwright.sync_api import expect

from tests.browser.canvas import Canvas

SET_UP = '''\
%load_ext designer
from designer.chat import ScriptedModel, tool_call

def refund(amount: int):
    """Pay the customer back."""
    return f"Paid {amount}."

def script(said):
    if said[-1]["content"].startswith("Which team"):
        return "billing"
    return said[-1]["content"] if said[-1]["role"] == "tool" else tool_call("refund", amount=9)

model = ScriptedModel(script)'''


def test_an_agent_is_built_from_an_empty_cell_and_run(open_notebook):
    notebook = open_notebook(SET_UP, "%designer input='I was charged twice.'")
    canvas, keyboard = Canvas(notebook), notebook.page.keyboard

    def pick(title):
        notebook.widget.get_by_role("option").filter(has_text=title).first.click()

    expect(notebook.button("Router")).to_be_visible()
    notebook.screenshot("empty")
    notebook.button("Router").click()
    canvas.expect("triage")
    notebook.screenshot("starter")
    notebook.press("Run", "finished")
    notebook.button("Undo").click()
    notebook.expect_cell(1, "triage", present=False)

    canvas.select("Start")
    canvas.press("n")
    expect(notebook.widget.get_by_role("option").nth(1)).to_contain_text("Agent")
    notebook.screenshot("add-node")
    keyboard.type("model call")
    keyboard.press("Enter")
    expect(canvas.field("Message 1")).to_be_focused()
    keyboard.type("Which team? ")
    canvas.fill("Choices", "billing, other")
    notebook.expect_cell(1, 'Chat(model=model, messages="Which team? {{input}}", choices=["billing", "other"])')

    canvas.drag(canvas.point("chat", "grip"), canvas.spot(0.75, 0.75))
    pick("Agent")
    expect(notebook.widget.get_by_role("dialog", name="New branch")).to_be_visible()
    notebook.screenshot("choice")
    pick("billing")
    expect(canvas.field("System prompt")).to_be_focused()
    keyboard.type("Be kind.")
    canvas.field("Add a tool").evaluate("box => box.scrollIntoView({block: 'end'})")
    canvas.field("Add a tool").fill("track_parcel")
    expect(notebook.widget.get_by_role("option", name="Write a new function")).to_be_in_viewport(ratio=1)
    notebook.screenshot("new-tool")
    keyboard.press("Enter")
    notebook.expect_cell(1, "def track_parcel(query):")
    notebook.button("Remove tool track_parcel").click()
    notebook.expect_cell(1, "tools=", present=False)
    canvas.field("Add a tool").click()
    pick("refund")
    canvas.field("Ask before refund").check()
    notebook.expect_cell(1, 'Agent(model=model, system_prompt="Be kind.", tools=[refund], approve=[refund])')
    notebook.expect_cell(1, 'E("chat->agent(0=content)", cond=lambda reply: reply["content"] == "billing")')
    notebook.screenshot("agent")

    canvas.select("chat")
    notebook.button("Add a branch for each choice").dblclick()
    expect(canvas.field("Branch for other")).to_have_value("other")
    notebook.button("Tidy").click()
    notebook.screenshot("branches")
    canvas.connect("agent", "End")
    canvas.connect("other", "End")
    notebook.expect_cell(1, 'E("other->End")')
    assert notebook.cell_text(1).count("cond=") == 2
    expect(notebook.widget.get_by_role("tab", name="Problems")).to_have_text("Problems 0")

    notebook.restart_and_run_all()
    notebook.press("Run", "waiting")
    notebook.enter("Answer", "yes")
    notebook.expect_run("finished")
    expect(notebook.tab("State").locator("[data-label=output]")).to_contain_text("Paid 9.")
