import asyncio
import json

import pytest

from designer import Debugger, DesignerError
from designer.chat import Chat, ModelError, Recording, Replay, ReplayMiss, ScriptedModel
from tests.chat.server import Says
from tests.graphs import single


def answer(question, template="Answer briefly: {{q}}", **options):
    debugger = Debugger(single(Chat("m", template, **options)), question)
    debugger.run()
    if debugger.error:
        raise debugger.error.__cause__
    return debugger.output["content"], debugger.traces[1].model_calls[0]["source"]


def sign(x: int):
    return (x > 0) - (x < 0)


@pytest.fixture
def recorded(openai_server, tmp_path):
    openai_server.will("Tromsø", "Bergen", Says(calls=[("sign", {"x": -1})]))
    with Recording(tmp_path / "calls.jsonl"):
        assert [answer("A town?"), answer("A town?")] == [("Tromsø", "live"), ("Bergen", "live")]
        answer("Sign?", tools=[sign])
    openai_server.requests.clear()
    return tmp_path / "calls.jsonl"


def test_a_recording_replays_in_order_with_no_key_and_no_request(recorded, openai_server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with Recording(recorded):
        assert [answer("A town?"), answer("A town?")] == [("Tromsø", "replayed"), ("Bergen", "replayed")]
        assert answer("Sign?", tools=[sign])[0] == {"name": "sign", "input": {"x": -1}}
    assert not openai_server.requests


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        (
            {"template": "Answer at length: {{q}}"},
            r"messages\[0\].content \(was 'Answer briefly: A town\?', now 'Answer at",
        ),
        ({"temperature": 1}, r"temperature \(was None, now 1\)"),
    ],
)
def test_a_changed_request_is_a_miss_that_says_what_differed(recorded, change, difference):
    with Recording(recorded), pytest.raises(ReplayMiss, match=difference):
        answer("A town?", **change)


def test_a_whole_number_is_the_same_request_with_or_without_a_point(recorded):
    recorded.write_text(recorded.read_text().replace('"model": "m"', '"model": "m", "temperature": 1.0'))
    with Recording(recorded):
        assert answer("A town?", temperature=1) == ("Tromsø", "replayed")


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\r"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_recording_that_an_editor_saved_is_extended(recorded, openai_server, encoding, line_end):
    recorded.write_bytes(recorded.read_text().strip().replace("\n", line_end).encode(encoding))
    openai_server.will("Glomma")
    for source in ("live", "replayed"):
        with Recording(recorded, "extend"):
            assert [answer("A town?"), answer("A river?")] == [("Tromsø", "replayed"), ("Glomma", source)]


def test_extending_asks_again_where_the_file_has_a_failure(recorded, openai_server):
    header, first, *_ = recorded.read_text().splitlines()
    failed = {"request": json.loads(first)["request"], "error": "No luck.", "failure": {"status": 500}}
    recorded.write_text(f"{header}\n{json.dumps(failed)}\n")
    openai_server.will("Bodø")
    for source in ("live", "replayed"):
        with Recording(recorded, "extend"):
            assert answer("A town?") == ("Bodø", source)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-20], "line 4, is not valid JSON"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "format version 2"),
        (lambda text: text.replace('"reply"', '"answer"'), "line 2, is not a request with its reply"),
        (lambda text: "", "not a recording"),
    ],
)
def test_a_damaged_recording_is_explained_and_left_alone(recorded, damage, cause):
    recorded.write_text(text := damage(recorded.read_text()))
    with pytest.raises(DesignerError, match=cause):
        Recording(recorded, "extend")
    assert recorded.read_text() == text


def test_a_scripted_model_stands_in_for_any_and_says_that_it_did():
    with ScriptedModel(["one", TimeoutError("scripted fault")]) as model:
        assert answer("?") == ("one", "scripted")
        with pytest.raises(TimeoutError):
            answer("?")
        with pytest.raises(ModelError, match="2 replies, and this is request 3"):
            answer("?")
    assert model.requests[0]["messages"] == [{"role": "user", "content": "Answer briefly: ?"}]


def test_a_script_can_be_a_function_of_the_messages():
    chat = Chat(ScriptedModel(lambda messages: messages[-1]["content"].upper()))
    assert asyncio.run(chat("hello"))["content"] == "HELLO"


def test_an_equal_request_beyond_those_on_file_extends_the_recording(recorded, openai_server):
    openai_server.will("Alta")
    for source in ("live", "replayed"):
        with Recording(recorded, "extend"):
            assert [answer("A town?") for _ in range(3)][1:] == [("Bergen", "replayed"), ("Alta", source)]


def test_calls_that_the_first_release_exported_still_replay():
    request = {"model": "m", "messages": [{"role": "user", "content": "Answer briefly: ?"}]}
    with Replay([{"request": request | {"seed": 42, "max_completion_tokens": 9}, "reply": {"content": "Yes"}}]):
        assert answer("?", max_tokens=9) == ("Yes", "replayed")
        with pytest.raises(ReplayMiss, match="seed"):
            answer("?", max_tokens=9, seed=7)
