import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from contextvars import ContextVar

import pytest

from designer import Context, Define, V
from designer.engine import NodeError
from designer.errors import UsageError
from designer.store import MemoryStore
from tests.graphs import Log, around, fan_out, names, single

PATIENCE = 20
USER = ContextVar("user")


@pytest.fixture(params=["alone", "store", "executor"])
def options(request):
    with ThreadPoolExecutor(2) if request.param == "executor" else nullcontext() as executor:
        yield {"blocking": "thread", "executor": executor, "store": MemoryStore() if request.param == "store" else None}


def test_concurrent_runs_are_all_inside_their_plain_node_at_once(options):
    barrier = threading.Barrier(40, timeout=PATIENCE)
    Meet = single(lambda _: (barrier.wait(), USER.get())[1])

    async def serve(user):
        USER.set(user)
        return await Meet.create(**options).arun_all(0)

    async def main():
        return await asyncio.gather(*map(serve, range(40)))

    assert asyncio.run(main()) == list(range(40))


def test_the_traces_and_the_state_are_those_of_an_inline_run(options, calls):
    async def outcome(**options):
        run = around(fan_out(calls), calls).create(**options)
        return names([trace async for trace in run.arun([1, 2, 3])]), run.output, run.state

    assert asyncio.run(outcome(**options)) == asyncio.run(outcome())


def test_no_sibling_writes_the_state_while_a_plain_node_runs():
    has_returned = threading.Event()

    async def quick(_):
        asyncio.get_running_loop().call_later(0.02, has_returned.set)
        return "quick"

    def slow(log):
        assert has_returned.wait(PATIENCE)
        return f"saw {log}"

    with Define("both", state=Log) as Both:
        V("quick", quick, inputs=["Start"], outputs=["State/log", "End(_)"])
        V("slow", slow, inputs=["Start(_)", "State/log"], outputs=["State/log", "End(_)"])
    run = Both.create(blocking="thread")
    asyncio.run(run.arun_all(0))
    assert run.state.log == ["saw []", "quick"]


def test_the_awaitables_that_plain_functions_give_run_side_by_side(options):
    barrier = asyncio.Barrier(3)
    with Define("batch") as Batch:
        V("meet", lambda _: asyncio.wait_for(barrier.wait(), PATIENCE), inputs=["Start"], for_each=[0], outputs=["End"])
    assert sorted(asyncio.run(Batch.create(**options).arun_all([1, 2, 3]))) == [0, 1, 2]


def test_a_question_undoes_the_call_and_a_resumed_run_stays_off_the_loop():
    def ask(_, ctx: Context):
        ctx.set("log", "asked")
        return ctx.ask("Which?"), threading.current_thread() is threading.main_thread()

    Ask, store = single(ask), MemoryStore()
    run = Ask.create(store, "r", blocking="thread")
    assert asyncio.run(run.arun_all(0)) == "Which?" and run.state.log == []
    run = Ask.resume(store, "r", blocking="thread")
    assert asyncio.run(run.arun_all("this")) == ("this", False) and run.state.log == ["asked"]


def test_retries_and_a_time_out_work_as_ever(options):
    release, faults = threading.Event(), [KeyError()]

    def flaky(text):
        if faults:
            raise faults.pop()
        return text

    assert asyncio.run(single(flaky, retries=1, backoff=0).create(**options).arun_all("a")) == "a"
    with pytest.raises(NodeError, match="timeout"):
        asyncio.run(single(release.wait, timeout=0.01).create(**options).arun_all(PATIENCE))
    release.set()


@pytest.mark.parametrize("for_each", [[], [0]])
def test_a_stop_iteration_fails_the_node_and_does_not_hang_the_run(options, for_each):
    with Define("first") as First:
        V("first", lambda _: next(iter([])), inputs=["Start"], outputs=["End"], for_each=for_each)
    with pytest.raises(NodeError, match="StopIteration"):
        asyncio.run(asyncio.wait_for(First.create(**options).arun_all([1]), PATIENCE))


def test_a_cancelled_call_is_undone_and_cannot_write_to_the_next_turn(options):
    entered, release, refused = threading.Event(), threading.Event(), threading.Event()

    def work(text, ctx: Context):
        ctx.set("log", text)
        if text == "first":
            entered.set()
            release.wait(PATIENCE)
            with pytest.raises(UsageError, match="cancelled"):
                ctx.set("log", "late")
            refused.set()
        return text

    async def main():
        turn = asyncio.ensure_future(run.arun_all("first"))
        await asyncio.to_thread(entered.wait, PATIENCE)
        turn.cancel()
        await asyncio.wait([turn])
        run.reset_to_start()
        assert await run.arun_all("second") == "second"

    run = single(work).create(**options)
    asyncio.run(main())
    release.set()
    assert refused.wait(PATIENCE) and run.state.log == ["second"]


def test_only_an_async_run_that_asks_for_it_leaves_the_callers_thread():
    Where, here = single(lambda _: threading.get_ident()), threading.get_ident()
    assert Where.create(blocking="thread").run_all(0) == asyncio.run(Where().arun_all(0)) == here
    with pytest.raises(UsageError, match="blocking is 'inline' or 'thread', not True"):
        Where.create(blocking=True)
