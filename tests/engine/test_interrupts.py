"""Ctrl-C, as a real signal, at a sample of all the lines that a run goes through."""

import asyncio
import random
import signal
import sys
import threading
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from designer import Context, Debugger, Define, Hook, V
from designer.agents import Agent
from designer.chat import ScriptedModel, tool_call
from designer.store import MemoryStore, SQLiteStore
from tests.graphs import Log, single

MOMENTS = 25
LOG = ["note 1", 1, "note 2", 2, "note 3", 3, 9, 16]
CALLS = [("add", 0), ("add", 1), ("add", 2), ("square", 3), ("square", 4)]


@pytest.fixture(autouse=True)
def usual_handler():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def ctrl_c():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@contextmanager
def ctrl_c_at(moment):
    """Gives a counter of the lines that were run. A moment that comes must be heard."""
    lines, before, was_pressed = count(1), sys.gettrace(), False

    def on_line(frame, event, _):
        nonlocal was_pressed
        if not frame.f_globals.get("__name__", "").startswith("designer."):
            return None
        if event == "line" and next(lines) == moment:
            was_pressed = True
            signal.raise_signal(signal.SIGINT)
        return on_line

    with suppress(KeyboardInterrupt):
        sys.settrace(on_line)
        try:
            yield lines
        finally:
            sys.settrace(before)
        assert not was_pressed, f"Ctrl-C at line {moment} was swallowed"


def moments(stop):
    """`stop(moment)` makes a run and interrupts it, and returns how many lines it ran."""
    stop(0)  # The first run also imports and fills caches.
    lines = stop(0)
    for moment in random.Random(0).sample(range(1, lines), min(MOMENTS, lines - 1)):
        stop(moment)


def graph(finished, *, has_async_node):
    """A loop, then a batch of nested graphs. `finished` gets each call that comes to its end."""

    def add(n, ctx: Context):
        ctx.set("log", f"note {n + 1}")
        ctx.update({"tries": ctx.get("tries") + 1})
        finished.append(("add", n))
        return n + 1

    def square(n):
        finished.append(("square", n))
        return n * n

    async def square_later(n):
        return square(n)

    with Define("squares") as Squares:
        each = single(square_later if has_async_node else square)
        V("square", each, inputs=["Start"], for_each=[0], outputs=["End"])
    with Define("work", type="decision", state=Log) as Work:
        V("add", add, inputs=["Start"], outputs=["State/log", ("pair", lambda n: n >= 3), "add"])
        V("pair", lambda n: [n, n + 1], outputs=["squares"])
        V("squares", Squares, outputs=["State/log(0=0)", "State/log(0=1)", "End"])
    return Work


@pytest.mark.parametrize("has_async_node", [False, True])
@pytest.mark.parametrize("driven", ["iterate", "step", "asyncio"])
@pytest.mark.parametrize("kept", ["nowhere", "in a store", "and resumed"])
def test_a_run_goes_on_rightly_after_ctrl_c_at_any_line(tmp_path, kept, driven, has_async_node):
    finished, ids = [], map(str, count())
    Work = graph(finished, has_async_node=has_async_node)
    store = {"nowhere": None, "in a store": MemoryStore(), "and resumed": SQLiteStore(tmp_path / "runs.db")}[kept]

    def stop(moment):
        finished.clear()
        run = Work.create(store, next(ids))
        with ctrl_c_at(moment) as lines:
            if driven == "asyncio":
                asyncio.run(run.arun_all(0))
            else:
                run.start(0)
                list(run.iterate() if driven == "iterate" else iter(run.step, None))
        if kept == "and resumed":
            run = Work.resume(store, run.run_id)
        if not run.finished:
            list(run.iterate() if run.has_next() else run.run(0))
        assert (run.output, run.state, sorted(finished)) == ([9, 16], Log(log=LOG, tries=3), CALLS), moment
        return next(lines)

    moments(stop)


@pytest.mark.parametrize("has_async_node", [False, True])
def test_a_debugger_goes_on_rightly_after_ctrl_c_at_any_line(has_async_node):
    finished = []
    Work = graph(finished, has_async_node=has_async_node)

    def stop(moment):
        finished.clear()
        debugger = Debugger(Work, 0)
        with ctrl_c_at(moment) as lines:
            debugger.step()
            debugger.edit_state("tries", 0)
            debugger.run()
        assert debugger.status in ("paused", "finished")
        debugger.run()
        assert (debugger.output, debugger.state.log, sorted(finished)) == ([9, 16], LOG, CALLS), moment
        assert len(debugger.timeline) == len(debugger.traces) == 17
        return next(lines)

    moments(stop)


@pytest.mark.parametrize("has_async_node", [False, True])
def test_run_many_goes_on_rightly_after_ctrl_c_at_any_line(has_async_node):
    finished = []
    Work = graph(finished, has_async_node=has_async_node)

    def stop(moment):
        finished.clear()
        store = MemoryStore()
        with ctrl_c_at(moment) as lines:
            Work.run_many([0, 0], store=store, progress=False)
        rows = Work.run_many([0, 0], store=store, progress=False)
        assert [(row.error, row.output, row.state.log) for row in rows] == [(None, [9, 16], LOG)] * 2
        assert sorted(finished) == sorted(CALLS * 2), moment
        return next(lines)

    moments(stop)


def test_run_many_returns_at_once_and_the_next_call_waits_for_the_row_under_way(calls):
    may_end, store = threading.Event(), MemoryStore()

    def work(value):
        if value == "slow":
            ctrl_c()
            assert may_end.wait(30)
        else:
            may_end.set()
        return value

    Slow = single(calls.of("work", work))
    with pytest.raises(KeyboardInterrupt):
        Slow.run_many(["slow"], store=store, progress=False)
    assert Slow.run_many(["slow", "quick"], store=store, progress=False).outputs == ["slow", "quick"]
    assert calls["work"] == 2


def test_a_tool_that_has_returned_is_not_called_again(calls):
    class Receipt:
        def __str__(self):
            ctrl_c()
            return "paid"

    model = ScriptedModel([tool_call("pay"), "Done."])
    chat = Agent(model, {"pay": lambda: calls.of("pay")(Receipt())})()
    with pytest.raises(KeyboardInterrupt):
        chat.run_all("Pay")
    list(chat.iterate())
    assert (chat.output, calls["pay"]) == ("Done.", 1)


@pytest.mark.parametrize("store", [None, MemoryStore])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_node_is_broken_into_at_once_and_leaves_no_mark(store, is_async):
    hangs = [True]

    def work(value, ctx: Context):
        ctx.set("log", value)
        if hangs:
            ctrl_c()
            pytest.fail("The node went on.")

    async def wait(value, ctx: Context):
        ctx.set("log", value)
        if hangs:
            ctrl_c()
            await asyncio.Event().wait()

    store = store and store()
    run = single(wait if is_async else work).create(store)
    with pytest.raises(KeyboardInterrupt):
        run.run_all("once")
    assert run.state.log == [] and (store is None or store.run(run.run_id).status == "paused")
    hangs.clear()
    list(run.iterate())
    assert run.state.log == ["once"]


@pytest.mark.parametrize("first_is_in", ["the same hook", "the node"])
def test_a_second_ctrl_c_always_gets_out(first_is_in):
    reached = []

    class Stuck(Hook):
        def after_step(self, step):
            if step.name == "work":
                for press in range(2 if first_is_in == "the same hook" else 1):
                    reached.append(press)
                    ctrl_c()
                reached.append("the end")

    with pytest.raises(KeyboardInterrupt):
        single(lambda _: first_is_in == "the node" and ctrl_c()).create(hooks=[Stuck()]).run_all(1)
    assert reached == ([0, 1] if first_is_in == "the same hook" else [0])


def test_the_programs_own_handler_hears_ctrl_c_between_steps_and_is_put_back():
    heard = []

    class Presses(Hook):
        def after_step(self, step):
            ctrl_c()
            heard.append(f"{step.name} is over")

    def handler(*_):
        heard.append("Ctrl-C")

    run = single(abs).create(hooks=[Presses()]).run(1)
    signal.signal(signal.SIGINT, handler)
    list(run)
    assert signal.signal(signal.SIGINT, signal.default_int_handler) is handler
    assert heard == ["Start is over", "Ctrl-C", "work is over", "Ctrl-C", "End is over", "Ctrl-C"]


def test_a_call_that_has_returned_is_not_made_again_wherever_ctrl_c_then_comes():
    calls = []

    def note(n, ctx: Context):
        calls.append(n)

    Once = single(note)

    def stop(moment):
        calls.clear()
        run = Once()
        run.start(0)
        run.step()
        with ctrl_c_at(moment) as lines:
            run.step()
        list(run.iterate())
        assert calls == [0], moment
        return next(lines)

    stop(0)
    for moment in range(1, stop(0)):
        stop(moment)
