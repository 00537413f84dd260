"""The two halves of the main job, which are the same in every host."""

from pathlib import Path

from playwright.sync_api import expect

import designer.cli

DEMO = Path(designer.cli.__file__).with_name("support_triage.ipynb")


def sign_the_reply(canvas):
    canvas.add_node("add_signature")
    canvas.select(("confirm", "End"))
    canvas.press("Delete")
    canvas.expect(("confirm", "End"), present=False)
    canvas.connect("confirm", "add_signature")
    canvas.connect("add_signature", "End")


def debug_to_the_answer(notebook, canvas):
    canvas.toggle_breakpoint("review")
    expect(notebook.widget.get_by_role("tab", name="Breakpoints")).to_contain_text("1")
    notebook.button("Run").click()
    notebook.expect_run("paused", "review")
    canvas.expect("review", "paused")
    canvas.expect(("triage", "draft"), "taken")
    state = notebook.tab("State")
    expect(state.locator("[data-label=topic]")).to_contain_text("'refund'")
    expect(state.locator("[data-label=drafts]")).to_have_attribute("data-change", "changed")
    expect(state.locator("[data-label=drafts]")).to_contain_text("No refunds after 30 days.")

    notebook.button("Continue").click()
    expect(state.locator("[data-label=drafts]")).to_contain_text("2 items")
    notebook.screenshot("paused")
    notebook.button("Continue").click()
    notebook.expect_run("waiting", "confirm")
    notebook.screenshot("waiting")
    notebook.widget.get_by_role("textbox", name="Answer", exact=True).click()
    notebook.page.keyboard.type("yes")
    notebook.page.keyboard.press("Enter")

    notebook.expect_run("finished")
    result = state.get_by_role("region", name="Result")
    expect(result).to_contain_text("Sent: Sorry that it broke. We will refund you today. Kind regards, Support")
    notebook.screenshot("finished")
