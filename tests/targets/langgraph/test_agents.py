import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt

from designer import Debugger
from designer.chat import PRICES
from designer.errors import UsageError
from designer.runs.budget import CostLimitError
from designer.store import MemoryStore
from tests.chat.server import KEY, Says
from tests.debug.inside import break_at, here
from tests.targets.langgraph.apps import chain, finished, step_named

QUESTION = {"messages": [("user", "Where is order 7?")]}
LOOKS_UP = Says(calls=(("lookup", {"order": 7}),))


@tool
def lookup(order: int) -> str:
    """Find an order."""
    place = {7: "Oslo", 8: "Lima"}[order]
    return f"In {place}"


@pytest.fixture
def model(openai_server, monkeypatch):
    monkeypatch.setitem(PRICES, "m", (1000, 1000))
    return ChatOpenAI(model="m", base_url=openai_server.url, api_key=KEY, max_retries=0)


def by_hand(model):
    bound = model.bind_tools([lookup])
    builder = StateGraph(MessagesState).add_node("model", lambda state: {"messages": bound.invoke(state["messages"])})
    builder.add_node("tools", ToolNode([lookup])).add_edge(START, "model").add_edge("tools", "model")
    return builder.add_conditional_edges("model", tools_condition).compile()


def ready_made(model):
    return create_agent(model, [lookup])


@pytest.mark.parametrize("use_async", [False, True])
@pytest.mark.parametrize("make", [by_hand, ready_made])
def test_an_agents_model_and_tool_calls_are_recorded_and_reused(make, use_async, model, openai_server):
    openai_server.will(LOOKS_UP, "It is in Oslo.")
    dbg = Debugger(make(model), QUESTION, use_async=use_async)
    said = [each.content for each in finished(dbg)["messages"]]
    assert said == ["Where is order 7?", "", "In Oslo", "It is in Oslo."]
    assert [len(step.model_calls) for step in dbg.traces] == [0, 1, 0, 1, 0]
    [use] = dbg.traces[2].tool_calls
    assert (use.name, use.arguments, use.result) == ("lookup", {"order": 7}, "In Oslo")
    dbg.rewind(dbg.traces[1], reuse=True)
    assert [each.content for each in finished(dbg)["messages"]] == said
    assert (len(openai_server.requests), dbg.traces[3].model_calls[0]["source"]) == (2, "reused")


@pytest.mark.parametrize("use_async", [False, True])
@pytest.mark.parametrize("make", [by_hand, ready_made])
def test_a_tool_stops_before_inside_and_after_and_its_result_can_be_edited(make, use_async, model, openai_server):
    openai_server.will(LOOKS_UP, "Done.")
    dbg = Debugger(make(model), QUESTION, use_async=use_async)
    with pytest.raises(UsageError, match="Did you mean 'lookup'"):
        dbg.break_at_tool("lokup")
    dbg.break_at_tool(lookup, when="order == 7")
    break_at(dbg, lookup.func, "return f")
    dbg.break_at_tool("lookup", after=True)
    dbg.run()
    assert (dbg.node, dbg.next_input) == ("tools", {"order": 7})
    with pytest.raises(UsageError, match="already read"):
        dbg.edit_input("order", 8)
    dbg.run()
    assert (here(dbg), dbg.frames[-1].locals["place"]) == ('return f"In {place}"', "Oslo")
    dbg.run()
    assert dbg.tool_call.result == "In Oslo"
    dbg.edit_tool_result("Lost")
    finished(dbg)
    assert openai_server.prompt()[-1] == ("tool", "Lost")


def test_a_tools_error_has_its_frames(model, openai_server):
    openai_server.will(Says(calls=(("lookup", {"order": 9}),)))
    dbg = Debugger(by_hand(model), QUESTION)
    dbg.break_on_tool_error()
    dbg.run()
    assert (type(dbg.tool_call.error), dbg.frames[-1].locals) == (KeyError, {"order": 9})
    dbg.run()
    assert (dbg.status, dbg.node) == ("failed", "tools")


def test_max_cost_stops_before_a_request_and_going_on_pays_for_nothing_twice(model, openai_server):
    openai_server.will("one", "two")
    app = chain({"twice": lambda state: {"log": [model.invoke(text).content for text in "ab"]}})
    dbg = Debugger(app, {}, max_cost=1e-9)
    dbg.run()
    assert (type(dbg.error), len(openai_server.requests)) == (CostLimitError, 1)
    dbg.max_cost = 1
    assert (finished(dbg)["log"], len(openai_server.requests)) == (["one", "two"], 2)


def test_a_request_before_an_interrupt_is_not_paid_for_again(model, openai_server):
    openai_server.will("draft")
    dbg = Debugger(chain({"review": lambda state: {"log": [interrupt(model.invoke("Write").content)]}}), {})
    dbg.run()
    assert dbg.question == "draft"
    dbg.answer("fine")
    assert (dbg.output["log"], len(openai_server.requests)) == (["fine"], 1)
    assert [each["source"] for each in step_named(dbg, "review").model_calls] == ["live"]


def test_a_request_before_an_interrupt_is_counted_once_though_the_node_then_fails(model, openai_server):
    openai_server.will("draft")
    divisors = [1, 0]
    dbg = Debugger(
        chain({"review": lambda state: {"n": interrupt(model.invoke("Write").content) / divisors.pop()}}), {}
    )
    dbg.run()
    dbg.answer(4)
    dbg.retry()
    assert finished(dbg)["n"] == 4
    assert [each["source"] for step in dbg.timeline for each in step.model_calls] == ["live", "reused"]


class OwnTransport(BaseChatModel):
    model: str = "m"
    _llm_type = "own"

    def _generate(self, messages, **options):
        usage = {"input_tokens": 2, "output_tokens": 1, "total_tokens": 3}
        return ChatResult(generations=[ChatGeneration(message=AIMessage("Hello", usage_metadata=usage))])


@pytest.mark.usefixtures("model")
def test_a_chat_model_that_does_not_use_httpx_is_recorded_and_limited():
    models = {"fake": FakeListChatModel(responses=["Hi"]), "own": OwnTransport(), "again": OwnTransport()}
    nodes = {name: lambda state, each=each: {"log": [each.invoke("Well?").content]} for name, each in models.items()}
    dbg = Debugger(chain(nodes), {}, max_cost=0.001)
    dbg.run()
    assert (dbg.node, type(dbg.error)) == ("again", CostLimitError)
    calls = [each for step in dbg.timeline for each in step.model_calls]
    assert [(each["source"], each["content"], each["cost"]) for each in calls] == [
        ("scripted", "Hi", None),
        ("live", "Hello", pytest.approx(0.003)),
    ]
    assert calls[1]["messages"] == [{"role": "user", "content": "Well?"}]


def test_editing_the_messages_replaces_them_and_a_further_turn_adds_to_them(model, openai_server):
    openai_server.will("Hello.", "Bye.")
    dbg = Debugger(ready_made(model), QUESTION)
    dbg.run()
    dbg.edit_state("messages", [HumanMessage("Hi"), AIMessage("Yes?")])
    dbg.next_turn({"messages": [("user", "Nothing")]})
    assert openai_server.prompt() == [("user", "Hi"), ("assistant", "Yes?"), ("user", "Nothing")]


def test_a_request_of_a_function_that_waits_in_its_graph_is_saved_at_the_stop(model, openai_server):
    openai_server.will("Hello")
    inner, store = chain({"a": lambda state: {"n": 1}}), MemoryStore()

    def call(state):
        return {"log": [model.invoke("Hi").content], "n": inner.invoke({})["n"]}

    dbg = Debugger(app := chain({"call": call}), {}, store=store)
    dbg.run_to("call.a")
    dbg.close()
    assert finished(Debugger.open(app, store, dbg.run_id))["n"] == 1
    assert len(openai_server.requests) == 1
