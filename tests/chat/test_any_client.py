import asyncio
import json
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest
from pydantic import BaseModel

from designer import Context, Debugger, Define, Designer, V
from designer.chat import Chat, Recording, Replay, ReplayMiss
from designer.engine import current_call
from designer.runs.trace import is_cost_unknown
from tests.chat.clients import TOOL, WAYS, Answers, asking
from tests.chat.server import KEY, Fails
from tests.editor.running import at_rest, until


def graph_of(func, **options):
    with Define("one") as One:
        V("ask", func, inputs=["Start"], outputs=["End"], **options)
    return One


def debugged(func, value="Hi", **options):
    debugger = Debugger(graph_of(func), value, **options)
    debugger.run()
    return debugger


def step_of(func, value="Hi"):
    return debugged(func, value).timeline[1]


@pytest.mark.parametrize("way", WAYS)
def test_a_call_is_seen_recorded_and_replayed(apis, way, tmp_path):
    ask, path = getattr(apis, way), tmp_path / "calls.jsonl"
    apis.script = [Answers("Hei på deg", calls_tool=True)]
    with Recording(path):
        live = step_of(ask)
    with Recording(path):
        replayed = step_of(ask)
        with pytest.raises(ReplayMiss, match=r"was 'Hi', now 'Bye'"):
            raise debugged(ask, "Bye").error.__cause__

    assert len(apis.requests) == 1
    for step, source, cost in ((live, "live", pytest.approx(0.04)), (replayed, "replayed", None)):
        [call] = step.model_calls
        assert step.output == call["content"] == "Hei på deg"
        assert (call["model"], call["messages"]) == ("m", [{"role": "user", "content": "Hi"}])
        assert (list(call["tool_calls"]), call["input_tokens"], call["output_tokens"]) == ([TOOL], 10, 3)
        assert (call["source"], call["cost"], call["error"]) == (source, cost, None)
        assert "".join(step.chunks) == ("Hei på deg" if "streamed" in way else "")
    assert KEY not in path.read_text() + repr(live.notes) and "127.0.0.1" not in path.read_text()


@pytest.mark.parametrize("way", ["completions", "completions_async_streamed", "messages", "messages_streamed"])
def test_a_compressed_reply_is_read(apis, way):
    apis.compresses = True
    step = step_of(getattr(apis, way))
    assert [(call["content"], call["error"]) for call in step.model_calls] == [(step.output, None)]


def test_chunks_are_in_the_pane_while_the_reply_is_still_coming(apis, page_of):
    apis.script = [Answers("One two", midway=(go_on := threading.Event()))]
    page = page_of(Designer(graph_of(apis.completions_streamed), "Hi"))
    page.Control(action="run")
    until(page, lambda _: [call["text"] for call in page.ReadTrace(offset=0, limit=9)["live"]] == ["One"])
    go_on.set()
    at_rest(page)
    [call] = page.ReadStep(step=1)["model_calls"]
    assert call["reply"][0]["text"] == "One two" and "10 tokens in, 3 out" in call["facts"]


def test_the_pane_shows_an_sdks_failed_try_on_a_line_of_its_own(apis, page_of):
    apis.script = [Fails(429), Answers("One two", midway=(go_on := threading.Event()))]
    page = page_of(Designer(graph_of(apis.messages_streamed), "Hi"))
    page.Control(action="run")
    shown = "The server answered 429\nTrying again.\nOne"
    until(page, lambda _: [call["text"] for call in page.ReadTrace(offset=0, limit=9)["live"]] == [shown])
    go_on.set()
    at_rest(page)


def test_a_failed_try_is_noted_before_the_sdk_waits(apis, monkeypatch):
    apis.script, while_waiting = [Fails(429)], []
    monkeypatch.setattr(apis.openai, "_sleep_for_retry", lambda **_: while_waiting.extend(current_call().notes))
    step_of(apis.completions)
    assert while_waiting == [("log", "The server answered 429: No luck with [key].")]


def test_a_request_that_could_not_be_written_is_not_taken_for_charged(apis, monkeypatch):
    monkeypatch.setattr(apis.openai, "api_key", "two\nlines")
    monkeypatch.setattr(apis.openai, "max_retries", 0)
    [call] = step_of(apis.completions).model_calls
    assert "LocalProtocolError" in call["error"] and not call["is_cut_off"] and not apis.requests


def test_a_miss_names_the_words_that_differ_and_no_digest(apis, tmp_path):
    with Recording(tmp_path / "calls.jsonl"):
        apis.responses("Hi")
    with Recording(tmp_path / "calls.jsonl"), pytest.raises(ReplayMiss, match=r"differs in: messages\[0\][^;]*$"):
        apis.responses("Bye")


@pytest.mark.parametrize("mode", ["replay", "extend"])
def test_equal_rows_of_a_data_set_replay_their_own_replies(apis, tmp_path, mode):
    def run_rows(first):
        has_asked = threading.Event()

        def ask(row):
            assert row == first or has_asked.wait(60)
            reply = apis.completions("Same")
            has_asked.set()
            return reply

        return graph_of(ask).run_many([0, 1], progress=False).outputs

    with Recording(tmp_path / "calls.jsonl"):
        assert run_rows(first=1) == ["Reply 2", "Reply 1"]
    with Recording(tmp_path / "calls.jsonl", mode):
        assert run_rows(first=0) == ["Reply 2", "Reply 1"]


def test_a_node_that_emits_its_own_chunks_has_each_once(apis, tmp_path):
    def ask(prompt, ctx: Context):
        for chunk in apis.openai.chat.completions.create(**asking(prompt), stream=True):
            if chunk.choices and chunk.choices[0].delta.content:
                ctx.emit(chunk.choices[0].delta.content.upper())

    diagram = graph_of(ask).create(tmp_path / "runs.db")
    diagram.start("Hi")
    events = list(diagram.stream())
    assert [event.chunk for event in events if event.kind == "chunk"] == ["REPLY ", "1"]
    assert step_of(ask).chunks == ["REPLY ", "2"]


def test_structured_output_replays_as_its_class(apis, tmp_path):
    class Town(BaseModel):
        name: str

    def ask(prompt):
        parsed = apis.openai.chat.completions.parse(**asking(prompt), response_format=Town)
        return [parsed.choices[0].message.parsed, apis.langchain.with_structured_output(Town).invoke(prompt)]

    apis.script = ['{"name": "Bodø"}', '{"name": "Alta"}']
    for _ in range(2):
        with Recording(tmp_path / "calls.jsonl"):
            assert graph_of(ask)().run_all("Hi") == [Town(name="Bodø"), Town(name="Alta")]
    assert len(apis.requests) == 2


def test_anthropic_conversations_read_as_any_other(apis):
    use = {"type": "tool_use", "id": "t1", "name": "lookup", "input": {"order": 7}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "Sent."}
    messages = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    step = step_of(lambda _: apis.anthropic.messages.create(model="m", max_tokens=9, system="S", messages=messages))
    system, assistant, tool = step.model_calls[0]["messages"]
    assert system == {"role": "system", "content": "S"}
    assert assistant["tool_calls"][0]["function"] == {"name": "lookup", "arguments": '{"order": 7}'}
    assert tool == {"role": "tool", "tool_call_id": "t1", "content": "Sent."}


def test_chat_is_seen_once(apis):
    assert len(step_of(Chat("m", base_url=apis.url)).model_calls) == 1


def test_calls_are_seen_in_a_stored_run_and_a_recording_but_not_in_a_plain_run(apis, tmp_path):
    def count(diagram):
        return sum(len(trace.model_calls) for trace in diagram.run("Hi"))

    for ask in (apis.completions, apis.completions_async, lambda prompt: apis.completions_async(prompt)):
        assert count(graph_of(ask).create(tmp_path / "runs.db")) == 1
        with Recording(tmp_path / "calls.jsonl", "record"):
            assert count(graph_of(ask)()) == 1
        assert count(graph_of(ask)()) == 0


def test_calls_are_seen_in_a_data_set(apis):
    requests = []

    def ask(prompt):
        apis.completions(prompt)
        requests.extend(call["messages"][0]["content"] for call in current_call().model_calls)

    graph_of(ask).run_many(["a", "b"], progress=False)
    assert sorted(requests) == ["a", "b"]


def test_the_calls_of_a_graph_that_a_node_runs_are_that_nodes(apis):
    def ask(prompt):
        return [graph_of(inner)().run_all(prompt) for inner in (apis.completions, Chat("m", base_url=apis.url))]

    assert [call["content"] for call in step_of(ask).model_calls] == ["Reply 1", "Reply 2"]


def test_one_switch_turns_it_off(apis, monkeypatch):
    monkeypatch.setenv("DESIGNER_WATCH_MODELS", "0")
    step = step_of(apis.completions)
    assert (step.output, step.model_calls) == ("Reply 1", [])


def test_other_traffic_goes_through_a_replay(apis):
    import httpx

    def post(_):
        urls = [f"{apis.root}/orders", f"{apis.url}/messages"]
        return [httpx.post(url, json={"to": "Ann"}, verify=False).status_code for url in urls]

    with Replay():
        step = step_of(post)
    assert (step.output, step.notes) == ([200, 200], [])


@pytest.mark.parametrize("way", ["completions", "messages"])
def test_a_miss_outside_any_run_is_raised_at_the_call(apis, way):
    with Replay(), pytest.raises(ReplayMiss):
        getattr(apis, way)("Hi")
    assert not apis.requests


@pytest.mark.parametrize("way", ["completions", "completions_async_streamed", "messages"])
def test_an_sdks_own_retries_are_one_call(apis, way):
    apis.script = [Fails(429), Fails(500), "At last"]
    step = step_of(getattr(apis, way))
    assert [(call["content"], call["error"]) for call in step.model_calls] == [("At last", None)]
    assert step.notes.count(("log", "Trying again.")) == 2


def test_a_refused_request_is_noted_without_its_key_and_costs_nothing(apis):
    def ask(prompt):
        try:
            return apis.completions(prompt)
        except Exception:
            return apis.messages(prompt)

    apis.script = [Fails(401), "Spare"]
    refused, spare = step_of(ask).model_calls
    assert (refused["error"], spare["content"]) == ("The server answered 401: No luck with [key].", "Spare")
    assert not is_cost_unknown(refused)


def test_credentials_inside_a_request_are_not_kept(apis):
    tool = {"type": "mcp", "server_label": "shop", "authorization": "hush-1", "headers": {"X-Key": "hush-2"}}
    step = step_of(lambda prompt: apis.openai.responses.create(model="m", input=prompt, tools=[tool]).id)
    assert apis.requests[0]["tools"] == [tool]
    assert "shop" in repr(step.notes) and "hush" not in repr(step.notes)


@pytest.mark.parametrize("way", ["completions_streamed", "messages_async_streamed"])
def test_a_stream_that_breaks_has_an_unknown_cost(apis, way):
    apis.script = [Answers("One two", breaks=True)]
    [call] = step_of(getattr(apis, way)).model_calls
    assert call["content"] == "One " and call["error"] and is_cost_unknown(call)


@pytest.mark.parametrize("closes", [True, False])
def test_a_stream_that_is_left_replays_as_far_as_it_was_read(apis, tmp_path, closes):
    def first_word(prompt):
        chunks = apis.openai.chat.completions.create(**asking(prompt), stream=True)
        word = next(chunks).choices[0].delta.content
        if closes:
            chunks.close()
        return word

    apis.script = [Answers("One two", midway=(go_on := threading.Event()))]
    with Recording(tmp_path / "calls.jsonl"):
        [call] = step_of(first_word).model_calls
    go_on.set()
    assert call["content"] == "One " and is_cost_unknown(call)
    with Recording(tmp_path / "calls.jsonl"):
        assert step_of(first_word).output == "One "
        with pytest.raises(ReplayMiss, match="only the beginning"):
            apis.completions_streamed("Hi")


def test_a_stream_that_is_read_after_its_node_returned_is_recorded_whole(apis, tmp_path):
    ask = graph_of(lambda prompt: apis.openai.chat.completions.create(**asking(prompt), stream=True))
    for _ in range(2):
        with Recording(tmp_path / "calls.jsonl"):
            assert next(iter(list(ask().run_all("Hi")))).choices[0].delta.content == "Reply "
    assert len(apis.requests) == 1


def test_a_cancelled_call_has_an_unknown_cost(apis):
    apis.script = [Answers("One two", midway=(go_on := threading.Event()))]

    async def ask(prompt):
        call = asyncio.ensure_future(apis.completions_async_streamed(prompt))
        while not apis.requests:
            await asyncio.sleep(0.001)
        call.cancel()
        await asyncio.wait([call])

    [call] = step_of(ask).model_calls
    go_on.set()
    assert is_cost_unknown(call)


def test_a_call_that_is_abandoned_has_an_unknown_cost(apis):
    apis.script = [Answers("One two", midway=(go_on := threading.Event()))]
    debugger, has_begun = Debugger(graph_of(apis.completions_streamed), "Hi"), threading.Event()
    debugger.driver.listen(lambda: any(trace.chunks for trace in debugger.driver.position.running) and has_begun.set())
    (running := threading.Thread(target=debugger.run)).start()
    has_begun.wait()
    debugger.abandon()
    go_on.set()
    running.join()
    [call] = debugger.timeline[-1].model_calls
    assert call["content"] == "One " and is_cost_unknown(call)


def test_a_request_that_outlives_its_node_has_an_unknown_cost(apis):
    is_sent = threading.Event()
    apis.openai._client.event_hooks["request"].append(lambda request: is_sent.set())

    def ask(prompt):
        pool.submit(apis.completions, prompt)
        is_sent.wait()

    with ThreadPoolExecutor(1) as pool, apis.lock:  # The server answers once the lock is free.
        [call] = step_of(ask).model_calls
    assert is_cost_unknown(call)


def test_calls_in_a_nodes_own_thread_pool_are_seen(apis):
    def ask(prompt):
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(apis.completions, prompt))

    step = step_of(ask, "abc")
    assert (len(step.model_calls), step.unseen) == (3, [])
    assert sorted(call["content"] for call in step.model_calls) == sorted(step.output)


def test_calls_that_cannot_be_seen_are_said_to_be(apis):
    def ask(prompt):
        thread = threading.Thread(target=apis.completions, args=[prompt])
        thread.start()
        thread.join()
        apis.openai.audio.speech.create(model="m", input=prompt, voice="ada")

    step = step_of(ask)
    assert step.model_calls == []
    assert "thread" in step.unseen[0] and "/audio/speech" in step.unseen[1]


def test_a_call_in_another_process_is_seen_and_reused_and_never_live_in_a_replay(apis):
    url = f"{apis.url}/chat/completions"

    def ask(prompt):
        import httpx

        body = {"model": "m", "messages": [{"role": "user", "content": prompt}]}
        return httpx.post(url, json=body, verify=False).status_code

    batch = graph_of(ask, for_each=[0])
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        debugger = Debugger(batch, ["Hi"], executor=pool)
        debugger.run()
        assert [call["content"] for call in debugger.traces[1].model_calls] == ["Reply 1"]
        debugger.rewind(debugger.traces[0], reuse=True)
        debugger.run()
        assert [call["source"] for call in debugger.traces[1].model_calls] == ["reused"]
        with Replay(), pytest.raises(Exception, match="another process"):
            batch.create(executor=pool).run_all(["Hi"])
    assert len(apis.requests) == 1


def test_a_client_that_a_node_is_first_to_import_is_seen(apis):
    program = f"""
import sys
from designer import Debugger, Define, V

def ask(body):
    assert "httpx" not in sys.modules and "httpx2" not in sys.modules
    import httpx
    httpx.post("{apis.url}/chat/completions", json=body, verify=False)

with Define("one") as One:
    V("ask", ask, inputs=["Start(body=body)"], outputs=["End"])
debugger = Debugger(One, {{"body": {json.dumps(asking("Hi"))}}})
debugger.run()
print(debugger.error or debugger.traces[1].model_calls[0]["content"])
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "Reply 1\n"
