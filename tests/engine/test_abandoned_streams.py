import asyncio
from itertools import islice

import pytest

from designer import Context, Define, V
from designer.agents import Agent
from designer.chat import ScriptedModel, tool_call
from designer.engine import NodeError
from designer.errors import UsageError
from designer.store import MemoryStore, SQLiteStore
from tests.graphs import Log, around, chain, fan_out, interview, single


async def talk(text, ctx: Context):
    ctx.set("log", text)
    ctx.emit(text)
    if text == "first":
        await asyncio.Event().wait()
    return text


def closed(run, count):
    events = run.stream()
    assert len(list(islice(events, count))) == count
    events.close()
    return events


def dropped(run, count):
    assert len(list(islice(run.stream(), count))) == count


async def read(events, count):
    for _ in range(count):
        await anext(events)
    return events


async def closed_async(run, count):
    await (events := await read(run.astream(), count)).aclose()
    return events


async def dropped_async(run, count):
    await read(run.astream(), count)


async def cancelled(run, count):
    events = await read(run.astream(), 4)
    reader = asyncio.ensure_future(anext(events))
    await asyncio.sleep(0)
    reader.cancel()
    await asyncio.wait([reader])
    return events


@pytest.mark.parametrize("count", [0, 2, 3, 4], ids=["unread", "between nodes", "started", "after a chunk"])
@pytest.mark.parametrize("leave", [closed, dropped, closed_async, dropped_async, cancelled])
@pytest.mark.parametrize("where", ["no store", "same instance", "another instance"])
def test_the_next_message_is_taken_at_once(where, leave, count, tmp_path):
    Talk, store = single(talk), None if where == "no store" else SQLiteStore(tmp_path / "runs.db")

    async def main():
        run = Talk.create(store, "r")
        run.start("first")
        kept = leave(run, count)
        kept = await kept if asyncio.iscoroutine(kept) else kept
        if where == "another instance":
            assert store.run("r").status == "paused" and not store.is_running(store.run("r"))
            run = Talk.resume(store, "r")
        assert await run.arun_all("second") == "second"
        assert (Talk.resume(store, "r") if store else run).state.log == ["second"]

    asyncio.run(main())


@pytest.fixture(params=["no store", "store"])
def store(request):
    return MemoryStore() if request.param == "store" else None


def reopened(run):
    return run.schema.resume(run.recorder.store, run.run_id) if run.recorder else run


def leave_at(run, node, kind="started"):
    next(event for event in run.stream() if (event.node, event.kind) == (node, kind))


def test_a_stream_that_is_still_held_gives_way_to_its_own_instance(store):
    run = single(talk).create(store)
    run.start("first")
    events = run.stream()
    list(islice(events, 4))
    assert run.run_all("second") == "second"
    del events
    assert reopened(run).finished


def test_closing_a_stream_that_has_ended_or_is_closed_does_nothing(store, calls):
    async def main():
        run.start("")
        events = run.astream()
        assert [event async for event in events][-1].node == "End"
        await events.aclose()
        await events.aclose()

    run = chain(calls, "a").create(store)
    asyncio.run(main())
    run.start("")
    events = run.stream()
    assert list(events)[-1].node == "End"
    events.close()
    events.close()
    assert reopened(run).finished and calls == {"a": 2}


def test_the_abandoned_turn_can_go_on_and_repeats_no_finished_call(store, calls):
    run = chain(calls, "a", "b").create(store)
    run.start("")
    leave_at(run, "b")
    assert [*reopened(run).iterate()][-1].output == "ab" and calls == {"a": 1, "b": 1}


@pytest.mark.parametrize("count", range(4, 18, 3))
def test_nothing_of_a_nested_batch_is_left_in_the_next_turn(store, calls, count):
    run = around(fan_out(calls), calls).create(store)
    run.start([1, 2, 3])
    dropped(run, count)
    (run := reopened(run)).start([4])
    assert [*reopened(run).iterate()][-1].output == {"total": 4, "squares": [16]}


def test_the_next_message_goes_to_the_break_that_the_turn_began_at(store, calls):
    run = interview(calls).create(store)
    run.run_all("")
    run.start("Ada")
    leave_at(run, "name")
    run = reopened(run)
    run.update_state({"tries": 1})
    assert run.run_all("Grace") == "Age, Grace?"
    assert reopened(run).run_all("36") == ["Grace", "36"]


def test_the_questions_of_an_abandoned_turn_take_no_late_answer(store):
    async def ask(text, ctx: Context):
        return ctx.ask(f"{text}?")

    with Define("both", state=Log) as Both:
        V("ask", ask, inputs=["Start"], outputs=["End(answer)"])
        V("talk", talk, inputs=["Start"], outputs=["End(text)"])
    run = Both.create(store)
    run.start("first")
    leave_at(run, "talk", "chunk")
    (old,) = run.questions
    run = reopened(run)
    assert run.run_all("second") == "second?"
    with pytest.raises(UsageError, match="No question"):
        run.answer("late", old.id)


@pytest.mark.parametrize("kind", ["started", "finished"])
def test_an_agent_takes_the_next_message_as_no_approval(store, kind, calls):
    run = clerk(calls).create(store)
    run.run_all("Refund")
    run.start("yes")
    leave_at(run, "approve" if kind == "started" else "tool", kind)
    run = reopened(run)
    assert run.run_all("ok") == "Noted." and run.state.messages[-2]["content"] == "ok"
    assert calls["refund"] == (kind == "finished")


def clerk(calls):
    model = ScriptedModel(lambda said: tool_call("refund") if said[-1]["content"] == "Refund" else "Noted.")
    return Agent(model, {"refund": calls.of("refund", lambda: "done")}, approve=["refund"])


def left_at_its_last_event(schema, store, input):
    whole, run = schema.create(), schema.create(store)
    whole.start(input)
    run.start(input)
    closed(run, len(list(whole.stream())))
    return run


@pytest.mark.parametrize("looks_first", [False, True])
def test_an_approval_that_a_stream_had_only_just_reached_takes_no_message(store, calls, looks_first):
    run = left_at_its_last_event(clerk(calls), store, "Refund")
    assert not looks_first or reopened(run).questions
    assert reopened(run).run_all("ok") == "Noted." and not calls["refund"]


@pytest.mark.parametrize("how", ["by its id", "after going on"])
def test_that_approval_can_still_be_given(store, calls, how):
    run = reopened(left_at_its_last_event(clerk(calls), store, "Refund"))
    if how == "by its id":
        run.answer("ok", run.questions[0].id)
    else:
        list(run.stream())
        (run := reopened(run)).start("ok")
    list(run.iterate())
    assert calls["refund"] == 1


def test_a_question_that_no_event_told_of_takes_no_message(store):
    async def ask(text, ctx: Context):
        return ctx.ask(f"{text}?")

    async def shout(text):
        return text.upper()

    with Define("both") as Both:
        V("ask", ask, inputs=["Start"], outputs=["End(answer)"])
        V("shout", shout, inputs=["Start"], outputs=["End(text)"])
    run = reopened(left_at_its_last_event(Both, store, "first"))
    assert [each.value for each in run.questions] == ["first?"]
    assert run.run_all("second") == "second?"


def test_a_reader_that_was_handed_the_question_of_a_break_may_stop_there_and_answer(store, calls):
    assert reopened(left_at_its_last_event(interview(calls), store, "")).run_all("Ada") == "Age, Ada?"


def test_a_stored_turn_that_halted_or_failed_is_still_protected(calls):
    run = chain(calls, "a", "b", "c").create(MemoryStore())
    run.start("")
    unread = run.stream()
    leave_at(run, "a")
    list(run.stream(halt_before=["c"]))
    del unread
    for each in run, reopened(run):
        with pytest.raises(UsageError, match="middle of a turn"):
            each.start("next")
    calls.broken.add("c")
    with pytest.raises(NodeError):
        list(run.stream())
    with pytest.raises(UsageError, match="middle of a turn"):
        reopened(run).start("next")


def test_a_stream_that_is_left_late_does_not_disturb_whoever_went_on(calls):
    run = chain(calls, "a", "b").create(MemoryStore())
    run.start("")
    events = run.stream()
    list(islice(events, 2))
    other = reopened(run)
    list(other.iterate(halt_before=["b"]))
    events.close()
    assert [*other.iterate()][-1].output == "ab"
