import json
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from opentelemetry.trace import SpanKind, StatusCode

from designer import Context, Define, V
from designer.agents import Agent
from designer.chat import Chat, ScriptedModel, tool_call
from designer.engine import NodeError
from designer.tracing import OpenTelemetry
from tests.chat.server import KEY, Fails, Says
from tests.graphs import single

STANDARD = {value for name, value in vars(gen_ai_attributes).items() if name.startswith("GEN_AI_")}


@pytest.mark.parametrize("way", ["completions", "completions_async_streamed", "responses", "messages", "plain_httpx"])
def test_any_clients_call_has_a_span_with_no_store_and_no_prompt(spans, apis, way):
    single(getattr(apis, way)).create(hooks=spans.hooks).run_all("private")
    call, node = spans.named("chat m"), spans.named("work")
    assert (call.parent.span_id, call.kind) == (node.context.span_id, SpanKind.CLIENT)
    assert node.start_time <= call.start_time < call.end_time <= node.end_time
    expected = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic" if way == "messages" else "openai",
        "gen_ai.request.model": "m",
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 3,
        "gen_ai.response.finish_reasons": ("stop",),
        "server.address": "127.0.0.1",
        "server.port": apis.server_port,
        "designer.model.cost": 0.04,
    }
    assert {name: call.attributes.get(name) for name in expected} == expected
    assert not any(text in span.to_json() for span in spans.ended for text in ("private", "Reply", KEY))


def test_a_call_nests_under_the_nodes_own_span_and_is_seen_on_its_own_threads(spans, apis):
    def work(prompt):
        with spans.own("own"):
            apis.completions(prompt)
        with ThreadPoolExecutor(1) as threads:
            threads.submit(apis.completions, prompt).result()
        single(apis.completions).create(hooks=spans.hooks).run_all(prompt)

    single(work).create(hooks=spans.hooks).run_all("Hi")
    assert [path for path in spans.paths() if "chat" in path] == [
        "single > work > chat m",
        "single > work > own > chat m",
        "single > work > single > work > chat m",
    ]


def test_a_refused_call_has_its_status_as_the_type_of_error(spans, apis):
    apis.script = [Fails(400)]
    with pytest.raises(NodeError):
        single(apis.completions).create(hooks=[OpenTelemetry(spans.provider, content=True)]).run_all("Hi")
    call = spans.named("chat m")
    assert (call.status.status_code, call.attributes["error.type"]) == (StatusCode.ERROR, "400")
    assert "gen_ai.response.finish_reasons" not in call.attributes
    assert not any(KEY in span.to_json() for span in spans.ended)


def test_a_reply_that_is_reused_after_a_question_is_counted_once(spans, apis):
    def work(prompt, ctx: Context):
        return ctx.ask(apis.completions(prompt))

    run = single(work).create(hooks=spans.hooks)
    run.run_all("Hi")
    run.run_all("Yes")
    assert [path for path in spans.paths() if "chat" in path] == ["single (waiting) > work (waiting) > chat m"]


def test_the_calls_and_tools_of_a_node_in_another_process_have_spans(spans):
    chat = Chat(
        ScriptedModel(lambda _: tool_call("double", n=2)), tools={"double": lambda n: 2 * n}, call_function=True
    )
    with Define("far") as Far:
        V("ask", lambda text: chat(messages=[{"role": "user", "content": text}]), inputs=["Start"], outputs=["End"])
    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        Far.create(hooks=spans.hooks, executor=processes).run_all("Hi")
    assert spans.paths()[2:] == ["far > ask > chat scripted", "far > ask > execute_tool double"]


@pytest.mark.parametrize("parallel_tools", [False, True])
def test_an_agents_tools_have_spans_that_their_own_nest_under(spans, openai_server, parallel_tools):
    def lookup(order: str):
        with spans.own("query"):
            return "private result"

    async def cancel(order: str):
        with spans.own("request"):
            raise KeyError(order)

    calls = [(name, {"order": "private order"}) for name in ("lookup", "cancel", "unknown")]
    openai_server.will(Says(calls=calls), "private reply")
    agent = Agent("m", [lookup, cancel], name="helper", parallel_tools=parallel_tools, temperature=0, max_tokens=9)
    agent.create(hooks=spans.hooks).run_all("private question")
    assert sorted(path.partition("execute_tool ")[2] for path in spans.paths() if "execute_tool" in path) == [
        "cancel (failed)",
        "cancel (failed) > request",
        "lookup",
        "lookup > query",
        "unknown (failed)",
    ]
    assert spans.paths().count("invoke_agent helper > think > chat m") == 2
    assert spans.named("execute_tool cancel").attributes["error.type"] == "KeyError"
    assert spans.named("execute_tool lookup").attributes["gen_ai.tool.call.id"]
    ours = [span for span in spans.ended if span.instrumentation_scope.name == "designer"]
    assert not any("private" in span.to_json() for span in ours)
    names = {name for span in ours for name in span.attributes if name.startswith("gen_ai.")}
    assert {"gen_ai.request.temperature", "gen_ai.request.max_tokens", "gen_ai.agent.name"} < names <= STANDARD


def test_content_that_is_asked_for_has_the_conventional_form(spans):
    model = ScriptedModel([tool_call("double", n=2), "It is 4."])
    agent = Agent(model, {"double": lambda n: 2 * n}, show_state=False)
    agent.create(hooks=[OpenTelemetry(spans.provider, content=True)]).run_all("Twice 2?")
    last = [span.attributes for span in spans.ended if span.name == "chat scripted"][-1]
    tool = spans.named("execute_tool double").attributes
    id = tool["gen_ai.tool.call.id"]
    assert json.loads(last["gen_ai.input.messages"]) == [
        {"role": "user", "parts": [{"type": "text", "content": "Twice 2?"}]},
        {"role": "assistant", "parts": [{"type": "tool_call", "id": id, "name": "double", "arguments": {"n": 2}}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": id, "response": "4"}]},
    ]
    assert json.loads(last["gen_ai.output.messages"]) == [
        {"role": "assistant", "parts": [{"type": "text", "content": "It is 4."}], "finish_reason": "stop"}
    ]
    assert (tool["gen_ai.tool.call.arguments"], tool["gen_ai.tool.call.result"]) == ('{"n":2}', "4")
    assert last["designer.model.source"] == "scripted" and "gen_ai.usage.input_tokens" not in last


def test_a_tool_that_asks_ends_its_span_as_waiting(spans):
    def confirm(ctx: Context):
        return ctx.ask("Sure?")

    Agent(ScriptedModel([tool_call("confirm")]), [confirm]).create(hooks=spans.hooks).run_all("Go")
    assert spans.named("execute_tool confirm").attributes["designer.status"] == "waiting"
