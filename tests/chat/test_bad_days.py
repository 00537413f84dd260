import asyncio
import pickle
import re
import socket
import threading
import traceback

import pytest

from designer import Debugger, Define, Designer, V
from designer.chat import Chat, ModelError, Recording
from designer.chat.calls import Exchange
from designer.chat.live import Endpoint
from designer.export import to_json, to_pytest
from designer.source import parse
from designer.store import SQLiteStore
from tests.chat.server import KEY, Drops, Fails, Hangs, Says
from tests.editor.running import at_rest, until
from tests.graphs import Log, single

BAD_DAYS = {
    "401": ([Fails(401)], "401.*Check the key"),
    "404": ([Fails(404)], "404.*model's name"),
    "429": ([Fails(429)] * 3, r"429 \(3 tries\)"),
    "503": ([Fails(503, "<html>Down</html>")] * 3, r"503 \(3 tries\).*Down"),
    "quota": ([Fails(429, {"error": {"message": "Pay.", "code": "insufficient_quota"}})], "429: Pay"),
    "long pause": ([Fails(429, wait_ms=600_000)], "asks for a pause of 600 s"),
    "error in a 200": ([Fails(200, {"error": {"message": "No such route"}})], "error in its reply: No such route"),
    "refusal": ([Says(refusal="I cannot help.")], "refused: I cannot help"),
    "filter": ([Says("So", finish="content_filter")], "content filter"),
    "truncated": ([Says("It was a", finish="length")], "truncated.*max_tokens"),
    "empty": ([Says()] * 4, "4 requests.*empty"),
    "stream ends": ([Says("It was a", cut_short="quietly")], "cut its reply short"),
    "stream breaks": ([Says("It was a", cut_short="broken")], "broke off its reply"),
    "not an API": ([Fails(200, "<html>Log in</html>")], "chat completion|cut its reply short"),
}


def remembering(**options):
    chat = Chat("m", "{{text}}", save_history=True, append_output=True, **options)
    with Define("talk", type="decision", state=Log) as Talk:
        V("ask", chat, inputs=["Start"], outputs=["State/log(0=content)", "again(0=content)"])
        V("again", chat, outputs=["State/log(0=content)", "End(0=content)"])
    return Talk


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("day", BAD_DAYS)
def test_a_bad_day_is_explained_and_leaves_the_run_retryable(openai_server, day, stream, tmp_path):
    script, cause = BAD_DAYS[day]
    openai_server.will("first", *script, "second")
    debugger = Debugger(remembering(stream=stream or "stream" in day), "hi", store=SQLiteStore(tmp_path / "runs.db"))
    debugger.run()
    assert (debugger.status, debugger.node, len(openai_server.script)) == ("failed", "again", 1)
    with pytest.raises(ModelError, match=cause):
        raise pickle.loads(pickle.dumps(debugger.error.__cause__))
    assert (debugger.state.log, debugger.driver.position.diagram["again"].history) == (["first"], [])
    assert debugger.timeline[-1].model_calls[-1]["messages"][0]["content"] == "first"
    assert KEY not in "".join(traceback.format_exception(debugger.error))

    debugger.run()
    assert (debugger.output, debugger.state.log) == ("second", ["first", "second"])
    assert openai_server.prompt() == [("user", "first")]
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.iterdir())


def ask(**options):
    return asyncio.run(Chat("m", "Hi", **options)())


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr("designer.chat.live._FIRST_WAIT", 0)


def test_a_retry_shows_in_the_trace_pane_while_the_call_goes_on(openai_server, page_of):
    goes_on = threading.Event()
    openai_server.will(Fails(429), Fails(500), Says("at last", midway=goes_on))
    page = page_of(Designer(single(Chat("m")), "Hi"))
    page.Control(action="run")

    def live_text():
        return "".join(call["text"] for call in page.ReadTrace(offset=0, limit=9)["live"])

    until(page, lambda _: "Try 3 of 3" in live_text())
    goes_on.set()
    assert at_rest(page)["status"] == "finished"
    [row] = [row for row in page.ReadTrace(offset=0, limit=9)["rows"] if row["name"] == "work"]
    [shown] = page.ReadStep(step=row["step"])["printed"]
    assert re.sub(r"127.0.0.1:\d+ ", "", shown["text"]).splitlines() == [
        *("answered 429: No luck with [key].", "Try 2 of 3 follows in 0.0 s."),
        *("answered 500: No luck with [key].", "Try 3 of 3 follows in 0.0 s."),
    ]


@pytest.mark.parametrize("stream", [False, True])
def test_a_dropped_connection_is_called_that(openai_server, no_backoff, stream):
    openai_server.will(Drops(), Drops(), Drops())
    with pytest.raises(ModelError, match=r"broke off its reply \(3 tries\)"):
        ask(stream=stream)


def test_a_try_that_may_have_been_billed_marks_its_call(openai_server, no_backoff):
    openai_server.will(Fails(503), "one", Drops(), "two")
    calls = [call for _ in range(2) for trace in single(Chat("m"))().run("Hi") for call in trace.model_calls]
    assert [(call["content"], call["is_cut_off"]) for call in calls] == [("one", False), ("two", True)]


def test_time_outs_give_the_time_that_they_took_in_all(openai_server, no_backoff, monkeypatch):
    monkeypatch.setattr("designer.chat.live.monotonic", iter([0, 360]).__next__)
    openai_server.will(Hangs(), Hangs(), Hangs())
    with pytest.raises(ModelError, match=r"timed out after 0.05 s \(3 tries, 360 s in all\)"):
        ask(timeout=0.05)


def test_a_request_that_cannot_be_made_is_not_blamed_on_the_server(openai_server):
    with pytest.raises(ModelError, match="was not asked.*not JSON serializable"):
        ask(extra_body={"odd": object()})
    assert not openai_server.requests


def test_an_error_in_what_listens_to_a_stream_is_not_blamed_on_the_server(openai_server):
    openai_server.will("Hello")
    exchange = Exchange({"model": "m", "messages": []}, openai_server.url)
    exchange.streams, exchange.on_text = True, int
    with pytest.raises(ValueError, match="invalid literal"):
        asyncio.run(Endpoint(None, None, 60, 2).ask(exchange, ours=frozenset(), avoid=frozenset()))


def test_a_server_that_answers_a_stream_in_one_piece_is_understood(openai_server):
    openai_server.will(Fails(200, {"choices": [{"message": {"content": "Whole."}}]}))
    assert ask(stream=True)["content"] == "Whole."


@pytest.mark.parametrize("stream", [False, True])
def test_a_time_out_names_the_option(openai_server, stream):
    openai_server.will(Hangs())
    with pytest.raises(ModelError, match="timed out after 0.05 s. Raise timeout="):
        ask(timeout=0.05, max_retries=0, stream=stream)


def test_a_server_that_is_not_there_is_named_without_its_password():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match=r"^127.0.0.1:\d+ could not be reached"):
            ask(base_url=f"http://me:hunter2@127.0.0.1:{unused.getsockname()[1]}/v1", max_retries=0)


def test_no_key_is_an_error_before_any_request_unless_the_server_is_your_own(openai_server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    openai_server.will("fine", Fails(401))
    assert ask()["content"] == "fine"
    with pytest.raises(ModelError, match="No key is set"):
        ask()
    monkeypatch.setattr("designer.chat.live.OPENAI", openai_server.url)
    with pytest.raises(ModelError, match="There is no API key"):
        ask()
    assert len(openai_server.requests) == 2


@pytest.mark.parametrize("stream", [False, True])
def test_no_usage_is_none_and_never_a_guess(openai_server, stream):
    openai_server.will(Says("fine", usage=False))
    assert ask(stream=stream)["meta"] == {"input_tokens": None, "output_tokens": None}


def test_a_truncated_reply_can_be_asked_for(openai_server):
    openai_server.will(Says("It was a", finish="length"))
    assert ask(max_tokens=3, allow_truncated=True)["content"] == "It was a"


def test_a_key_reaches_the_server_and_no_recording_snapshot_or_export(openai_server, tmp_path):
    secret = "an-unusual-secret-91"
    openai_server.will("one", "two")
    with Recording(tmp_path / "calls.jsonl"):
        debugger = Debugger(remembering(api_key=secret), "hi")
        debugger.run()
    written = parse(f'with Define("g") as G:\n    V("a", Chat("m", api_key="{secret}"))')
    texts = [
        (tmp_path / "calls.jsonl").read_text(),
        repr(debugger.driver.position.diagram.dump_state()),
        repr([(trace.notes, trace.node_func) for trace in debugger.traces]),
        to_pytest(debugger, "talk", "Talk").text,
        to_json(written.graph),
    ]
    assert openai_server.keys == [secret, secret] and not any(secret in text for text in texts)
