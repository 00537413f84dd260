import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from designer import Debugger, Define, E, V
from designer.agents import Agent
from designer.chat import Chat, ScriptedModel, tool_call
from designer.export import to_svg
from designer.tools import Tool
from tests.agents.scripts import calling, echoing, offered


def times(x: int, by: int = 2):
    return x * by


def graph(edge, start=None, func=times):
    with Define("sub") as Sub:
        V("Start", start)
        V("work", func, outputs=["End"])
        E(f"Start->work{edge}")
    return Sub


def both(a: int, b: int):
    return a + b


@pytest.mark.parametrize(
    ("sub", "arguments", "told"),
    [
        (graph(""), {"input": "4"}, "8"),
        (graph("(x=input, by=factor)"), {"input": "4", "factor": 3}, "12"),
        (graph("(**)"), {"x": 4, "by": 5}, "20"),
        (graph("", start=both), {"a": 1, "b": "2"}, "6"),
        (graph("", start=lambda word: len(word)), {"word": "abc"}, "6"),
        (graph("", start=lambda: 7), {}, "14"),
        (graph("")(work=lambda x: -x), {"input": 4}, "-4"),
    ],
)
def test_a_schema_is_offered_with_what_its_start_takes_and_gives_its_output(sub, arguments, told):
    model = calling(tool_call("sub", **arguments))
    assert Agent(model, [sub])().run_all("Go") == told
    assert offered(model.requests[0])["sub"]["parameters"]["properties"].keys() == arguments.keys()
    reply = asyncio.run(Chat(model, "Go", tools=[sub], call_function=True)())
    assert str(reply["content"]["output"]) == told


def test_a_tool_gives_a_graph_its_own_name_description_and_parameters():
    parameters = {"type": "object", "properties": {"topic": {"type": "string"}}}
    model = calling(tool_call("look-up", topic="tea"))
    tool = Tool("look-up", Agent(echoing("About ")), "Finds facts.", parameters)
    assert Agent(model, [tool])().run_all("Go") == "About tea"
    assert offered(model.requests[0])["look-up"]["description"] == "Finds facts."


@pytest.mark.parametrize("parallel_tools", [False, True])
def test_each_call_of_an_agent_is_a_new_conversation(parallel_tools):
    researcher = Agent(echoing("About "), name="researcher", description="Finds facts.")
    model = calling(tool_call("researcher", input="tea"), tool_call("times", x=2), tool_call("researcher", input="jam"))
    chat = Agent(model, [researcher, times], parallel_tools=parallel_tools)()
    assert [chat.run_all("Go"), chat.run_all("Again")] == ["About tea | 4 | About jam"] * 2
    described = offered(model.requests[0])["researcher"]
    assert (described["description"], described["parameters"]["properties"]["input"]["type"]) == (
        "Finds facts.",
        "string",
    )


@pytest.mark.parametrize("has_executor", [False, True])
def test_a_graphs_error_and_wrong_arguments_go_back_to_the_model(has_executor):
    model = calling(tool_call("sub", input=0), tool_call("sub", text=1), tool_call("sub", input=2))
    with ThreadPoolExecutor(2) as pool:
        run = Agent(model, [graph("", func=lambda x: int(8 / x))]).create(executor=pool if has_executor else None)
        traces = list(run.run("Go"))
    failed, refused, fine = run.output.split(" | ")
    assert failed == "Error: Node 'sub[0].work' raised ZeroDivisionError: division by zero"
    assert refused.startswith("Error: The arguments of sub are wrong") and fine == "4"
    assert [bool(use.error) for trace in traces for use in trace.tool_calls] == [True, True, False]


def test_it_is_stepped_into_rewound_and_drawn():
    agent = Agent(calling(tool_call("sub", input=4)), [graph("")])
    debugger = Debugger(agent, "Go")
    debugger.run_to("sub")
    debugger.step_into()
    debugger.step()
    assert debugger.node == "sub.work"
    debugger.run()
    debugger.rewind(next(each for each in debugger.traces if each.node == "work"))
    debugger.edit_input(0, 5)
    debugger.run()
    assert debugger.output == "10" and ">sub<" in to_svg(agent.graph)


def test_a_tool_breakpoint_stops_before_and_after_a_graph():
    debugger = Debugger(Agent(calling(tool_call("sub", input=4)), [graph("")]), "Go")
    debugger.break_at_tool("sub")
    debugger.break_at_tool("sub", after=True)
    debugger.run()
    debugger.edit_input("input", 6)
    debugger.run()
    assert debugger.tool_call.result == 12
    debugger.run()
    assert debugger.state.messages[1]["tool_calls"][0]["function"]["arguments"] == '{"input": 6}'


def test_approvals_at_both_levels_are_answered_from_a_store_and_nothing_is_repeated(tmp_path, calls):
    def pay(amount: int):
        return calls.of("pay", lambda: f"Paid {amount}.")()

    inner = ScriptedModel(lambda said: said[-1]["content"] if said[1:] else tool_call("pay", amount=said[0]["content"]))
    clerk = Agent(inner, [pay], approve={pay: lambda amount: amount > 100}, name="clerk")
    model, store = calling(tool_call("clerk", input="1"), tool_call("clerk", input="5")), tmp_path / "runs.db"
    boss = Agent(model, [clerk], approve={clerk: lambda input: input == "1"})
    assert boss.create(store, "run").run_all("Go") == {"name": "clerk", "input": {"input": "1"}}
    asked = boss.resume(store, "run").run_all({"name": "clerk", "input": {"input": "900"}})
    assert asked == {"name": "pay", "input": {"amount": "900"}}
    assert "error" in boss.resume(store, "run").run_all({"name": "pay", "input": {}})
    assert boss.resume(store, "run").run_all({"name": "pay", "input": {"amount": 90}}) == "Paid 90. | Paid 5."
    assert (calls["pay"], len(model.requests), len(inner.requests)) == (2, 2, 4)


def test_a_run_that_is_resumed_after_every_step_gives_the_same_answer(tmp_path):
    model = calling(tool_call("sub", input=0), tool_call("times", x=2), tool_call("sub", input=2))
    agent, store = Agent(model, [graph("", func=lambda x: 8 // x), times], parallel_tools=True), tmp_path / "runs.db"
    agent.create(store, "run").start("Go")
    while (run := agent.resume(store, "run")).has_next():
        run.step()
    assert run.output == agent().run_all("Go")


def test_stepping_stops_only_at_the_tools_that_have_a_call_due():
    tools = [times, Tool("idle", graph("")), graph(""), Tool("unused", graph(""))]
    debugger = Debugger(Agent(calling(tool_call("sub", input=4)), tools), "Go")
    debugger.run_to("dispatch")
    stops = []
    for _ in range(2):
        debugger.step()
        stops.append(debugger.stop.message)
    assert stops == ["Paused before sub[0]", "Paused before results"]
