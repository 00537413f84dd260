"""Do what each example tells its reader to do. What it promises must happen, and its other cells must still run."""

import re
import runpy

import pytest

from designer.source import AddNode, Connect, RenameNode, SetPrompt, UpdateEdge, UpdateField
from tests.chat.server import Says
from tests.examples.reader import EXAMPLES


def test_the_demo_is_answered_debugged_edited_and_exported(read, tmp_path, monkeypatch):
    reader = read("support_triage")
    page, graph = reader.page, reader.cell_with("with Define")
    assert reader.press("run") == ("waiting", "confirm") and len(reader.debugger.state.drafts) == 2
    assert reader.answer("yes") == ("finished", None)
    assert reader.debugger.output == "Sent: Sorry that it broke. We will refund you today."

    page.AddBreakpoint(rule={"kind": "before", "target": ["review"]})
    reader.press("restart")
    assert reader.press("run") == ("paused", "review")
    assert reader.debugger.state.drafts == ["No refunds after 30 days."]
    assert reader.press("step") == ("paused", "draft")
    assert reader.press("back") == ("paused", "review")

    page.edit(
        AddNode(name="add_signature", func="add_signature"),
        UpdateEdge(source="confirm", target="End", new_target="add_signature"),
        Connect(source="add_signature", target="End"),
    )
    assert 'E("add_signature->End")' in reader.text_of(graph)
    assert reader.press("run") == ("paused", "review")
    assert reader.press("run") == ("waiting", "confirm")
    reader.answer("yes")
    assert reader.debugger.output.endswith("today. Kind regards, Support")

    monkeypatch.syspath_prepend(tmp_path)
    for format in ("py", "test"):
        exported = page.Export(format=format)
        (tmp_path / exported["filename"]).write_text(exported["text"])
    (test,) = [each for name, each in runpy.run_path(exported["filename"]).items() if name.startswith("test_")]
    test()
    for printed in reader.run_all(after=graph), reader.run_all():
        assert printed.endswith("tomorrow. Kind regards, Support\n")


def test_the_tour_is_stepped_renamed_and_retyped(read):
    reader = read("1-tour")
    graph = reader.cell_with("with Define")
    assert [reader.press("step") for _ in range(3)][-1] == ("paused", "shorten")
    assert reader.debugger.state.latest.startswith("Local kettle boils over after")

    reader.page.edit(RenameNode(name="shorten", to="cut"))
    assert 'E("cut->cut")  # too long: again' in reader.text_of(graph)
    reader.page.type(graph, reader.text_of(graph).replace("State/latest", "State/shortest"))
    reader.press("restart")
    assert reader.press("run") == ("finished", None)
    assert reader.debugger.state.shortest == "Local kettle boils"
    for printed in reader.run_all(after=graph), reader.run_all():
        assert "cut      Local kettle boils\n" in printed


def test_the_average_is_drawn_in_and_undone(read):
    reader = read("2-designing")
    page, graph = reader.page, reader.cell_with("with Define")
    original = reader.text_of(graph)
    page.edit(AddNode(name="average", func="average"), Connect(source="count", target="average"))
    assert ["average"] in [problem["nodes"] for problem in page.state["problems"]]
    page.edit(Connect(source="average", target="End"))
    page.edit(UpdateEdge(source="average", target="End", mapping="average"))
    assert not page.state["problems"]
    assert reader.press("run") == ("finished", None)
    assert reader.debugger.output == {"longest": 6, "average": 4}
    reader.run_all(after=graph)
    assert reader.kernel.names["_"] == {"longest": 6, "average": 4}

    while page.state["can_undo"]:
        page.Undo()
        page.write_cells()
    assert reader.text_of(graph) == original
    reader.run_all(after=graph)
    assert reader.kernel.names["_"] == {"longest": 6}


def test_the_depot_is_stepped_through_and_a_field_is_edited(read):
    reader = read("3-custom-state")
    while reader.press("step")[0] == "paused":
        pass
    assert reader.debugger.output == 31.5

    reader.page.edit(UpdateField(cls="Depot", name="heaviest", default="50"))
    assert "heaviest: Annotated[float, max] = 50  # a write" in reader.text_of(reader.cell_with("class Depot"))
    reader.press("restart")
    reader.press("run")
    assert (reader.debugger.output, reader.debugger.state.heaviest) == (31.5, 50)
    reader.run_all()
    assert reader.kernel.names["depot"].state.heaviest == 50


def test_the_react_agent_still_answers_once_its_prompt_is_reworded(read):
    reader = read("4-react-agent")
    reader.page.edit(SetPrompt(variable="think", index=1, content="Asked: {{question}}\nYou know: {{notes}}"))
    assert reader.press("run") == ("finished", None)
    assert reader.debugger.output == "Twelve kettles cost 324."
    assert reader.debugger.traces[1].model_calls[0]["messages"][1]["content"].startswith("Asked: What do twelve")
    reader.run_all()
    assert reader.kernel.names["_"] == "A kettle costs 30."


def test_the_support_bot_takes_a_form_an_approval_and_a_colleagues_reply(read):
    reader = read("support-bot")

    def say(text):
        reader.page.Answer(value={"text": text}, next_turn=True)
        return reader.rest()

    assert reader.press("run")[0] == "waiting"
    assert [field["name"] for field in reader.run_state["questions"][0]["fields"]] == ["street", "town"]
    reader.page.Answer(fields={"street": "2 High Street", "town": "Bath"})
    assert reader.rest() == ("finished", None)
    assert reader.debugger.state.orders()[2].status == "on its way to 2 High Street, Bath"
    assert say("A refund, please.") == ("waiting", "clerk.approve")
    assert reader.answer("yes") == ("finished", None) and reader.debugger.output == "The kettle is refunded."
    assert say("Get me the manager.") == ("waiting", "person")
    assert reader.answer("Speaking.") == ("finished", None) and reader.debugger.output == "Speaking."


def test_each_researcher_in_doubt_has_its_own_buttons(read):
    reader = read("deep-research")
    assert reader.press("run") == ("waiting", "research.ask")
    for question in reversed(reader.run_state["questions"]):
        reader.page.Answer(value=question["choices"][0]["value"], question=question["id"])
        reader.rest()
    speeds = "Mercury orbits at 170,000 km/h. A jaguar sprints at 80 km/h. Concorde cruised at 2,150 km/h."
    assert (reader.debugger.status, reader.debugger.output) == ("finished", speeds)


def test_the_game_stops_at_its_breakpoint(read):
    reader = read("5-state-machine-game")
    reader.page.AddBreakpoint(rule={"kind": "before", "target": ["OPEN"]})
    assert reader.press("run") == ("paused", "OPEN")
    assert reader.press("run") == ("finished", None) and reader.debugger.output == "Daylight."


def test_each_stored_claim_opens_and_the_story_can_be_told_twice(read):
    reader = read("6-durable-runs")
    assert reader.press("run") == ("waiting", "approve")
    runs = reader.page.ListRuns()
    assert sorted(run["status"] for run in runs) == ["finished", "waiting", "waiting", "waiting"]
    for run in runs:
        reader.page.OpenRun(run_id=run["run_id"], partition=run["partition"])
        if reader.rest()[0] == "waiting":
            reader.answer("yes")
        assert reader.debugger.output.startswith("Paid")

    printed = reader.run_all(after=reader.cell_with("with Define"))
    assert "the bank is down" in printed and "['pay', 'End'] Paid Decimal('35.00') 29.90" in printed


def test_parse_is_mended_without_asking_the_model_again_and_the_rest_still_runs(read):
    reader = read("7-debugging")
    requests = reader.kernel.names["MODEL"].requests
    assert reader.press("run") == ("failed", "parse")
    asked = len(requests)

    reader.rewrite("return float(text)", 'return float(text.strip("$"))')
    assert reader.run_state["changed"] == [["parse"]]
    assert reader.press("retry") == ("paused", "End")
    assert reader.press("run") == ("finished", None) and reader.debugger.output == 30

    last_parse = max(step for step, trace in enumerate(reader.debugger.timeline) if trace.name == "parse")
    reader.page.EditOutput(step=last_parse, expression="500.0", branch=None)
    reader.rest()
    assert reader.press("run") == ("finished", None)
    sides = reader.debugger.compare(*reader.debugger.branches).traces
    assert [side[-1].output for side in sides] == [30, "Ask a manager about 500.0."]
    assert len(requests) == asked

    for printed in reader.run_all(after=reader.cell_with("Designer(Quote")), reader.run_all():
        assert "failed parse {0: '$30'}" in printed and "Ask a manager about 500.0." in printed


def test_the_post_room_is_exported_from_the_editor_too(read):
    reader = read("8-export")
    assert reader.page.Export(format="py")["text"] == reader.kernel.names["module"].text
    reader.press("run")
    assert reader.page.Export(format="test")["text"] == reader.kernel.names["test"].text
    assert "forward" in reader.page.Export(format="svg")["text"]


REPLIES = {
    "corrective-rag": [*['{"value": true}'] * 2, "Vinegar.", *['{"value": false}'] * 2, *["a search", "Yes."] * 2],
    "evaluator-loop": ["Hot.", '{"approved": true, "feedback": ""}'] * 2,
    "4-react-agent": [
        {"done": False, "text": "Look it up."},
        Says(calls=[("price_of", {"item": "Kettle"})]),
        {"done": True, "text": "324."},
        "It costs 30.",
    ],
    "5-state-machine-game": [
        {"thought": "", "move": {"action": action, "arguments": arguments}}
        for action, arguments in [("strike_match", {}), ("dial", {"code": 417}), ("climb_out", {})]
    ],
    "7-debugging": ["$24.99"],
    "8-export": [{"choice": "billing"}] * 2,
    "10-experiments": ["billing"] * 60,
    "find_the_bug": [{"value": False}, {"choice": "refunds"}, {"value": ["Espresso machine for $1,249.00"]}],
    "deep-research": [
        {"topics": ["Mercury", "Jaguar"]},
        *[{"note": "", "meanings": ["Mercury (planet)", "Jaguar (car)"]}] * 2,
        *[{"note": "Fast.", "meanings": []}] * 2,
        "All are fast.",
    ],
    "supervisor": [
        Says(calls=[("researcher", {"input": "A kettle?"})]),
        *("30", "360"),
        Says(calls=[("transfer_to_sales", {})]),
        *("Where to?", "Sent."),
    ],
    "support-bot": [
        reply
        for call in [("refund", {"number": 1}), ("redirect", {"number": 2}), ("list_orders", {})]
        for reply in ({"choice": "request"}, Says(calls=[call]), "Done.")
    ],
}


@pytest.mark.parametrize("name", [name for name, path in EXAMPLES.items() if "# MODEL = " in path.read_text()])
def test_uncommenting_the_model_line_asks_a_server(name, read, openai_server):
    openai_server.will(*REPLIES[name])
    reader = read(name, change=lambda text: re.sub(r"^# (?=MODEL = )", "", text, flags=re.MULTILINE))
    if name == "find_the_bug":  # Its cells leave the running to the reader.
        assert reader.press("run") == ("failed", "add_up")
    assert [request["model"] for request in openai_server.requests] == ["gpt-4o-mini"] * len(REPLIES[name])


def test_the_careful_prompt_mends_ten_tickets_and_spoils_one(read, kernel):
    read("10-experiments")
    short, careful = kernel.names["short"], kernel.names["careful"]
    change = short.compare(careful)
    assert len(short) == 30 and short.failure_counts == {("parse",): 5}
    assert (len(change.better), len(change.worse)) == (10, 1)
