"""A function that calls a graph itself waits where it is, while the run stands inside that graph."""

import asyncio
import gc
import subprocess
import sys
import time
from threading import Barrier, Event, Lock
from traceback import walk_stack

import pytest
from langgraph.graph import START, StateGraph
from langgraph.types import Send

from designer import Debugger
from designer.targets.langgraph import standstill
from tests.targets.langgraph.apps import State, chain, finished, line, logging, side_by_side


def calling(ran):
    inner = line("ab", ran)

    def call(state):
        ran.append("before")
        try:
            log = inner.invoke({})["log"]
        finally:
            ran.append("after")
        return {"log": log}

    return call


def stopped_inside(ran, **beside):
    dbg = Debugger(side_by_side({"call": calling(ran), **beside}), {})
    dbg.run_to("call.b")
    return dbg


def test_the_function_goes_on_from_where_it_was():
    dbg = stopped_inside(ran := [])
    assert (dbg.status, dbg.node, dbg.frames, ran) == ("paused", "call.b", [], ["before", "a"])
    assert (finished(dbg)["log"], ran) == (["a", "b"], ["before", "a", "b", "after"])


def test_a_line_breakpoint_that_is_set_meanwhile_stops_the_function():
    dbg = stopped_inside(ran := [])
    call = dbg.driver.position.function_at(("call",))
    dbg.break_at_line(call, call.__code__.co_firstlineno + 6)
    dbg.run()
    assert (dbg.evaluate("log"), ran.count("before")) == (["a", "b"], 1)
    assert finished(dbg)["log"] == ["a", "b"]


def test_an_edit_starts_the_function_again_but_none_of_its_finished_nodes():
    dbg = stopped_inside(ran := [])
    dbg.edit_state("log", ["edited"], path="call")
    assert (dbg.status, dbg.node) == ("paused", "call.b")
    assert (finished(dbg)["log"], ran) == (["edited", "b"], ["before", "a", "after", "before", "b", "after"])


def test_a_refused_command_leaves_the_function_waiting():
    dbg = stopped_inside(ran := [])
    with pytest.raises(Exception, match="Nothing has failed"):
        dbg.retry()
    assert ran == ["before", "a"]


def test_a_failure_beside_the_function_is_shown():
    dbg = stopped_inside([], other=lambda state: 1 / 0)
    assert (dbg.status, dbg.node) == ("failed", "other")


@pytest.mark.parametrize(("max_concurrency", "starts"), [(None, 10), (2, 20)])
def test_functions_wait_side_by_side_if_there_are_workers_enough(max_concurrency, starts):
    builder = StateGraph(State).add_node("call", calling(ran := []))
    app = builder.add_conditional_edges(START, lambda state: [Send("call", {})] * 10).compile()
    dbg = Debugger(app, {}, config={"max_concurrency": max_concurrency})
    dbg.run_to("call.b")
    assert (finished(dbg)["log"], ran.count("a"), ran.count("b")) == (["a", "b"] * 10, 10, 10)
    assert ran.count("before") == starts


def test_functions_that_share_a_lock_start_again_and_do_not_hang(monkeypatch):
    monkeypatch.setattr(standstill, "_PATIENCE_SECONDS", 0.02)
    monkeypatch.setattr(standstill, "_LONGEST_SILENCE_SECONDS", 0.05)
    inner, lock, both = line("ab", ran := []), Lock(), Barrier(2)

    def one_at_a_time(state):
        if not ran:
            both.wait()
        with lock:
            return inner.invoke({})

    dbg = Debugger(side_by_side({"x": one_at_a_time, "y": one_at_a_time}), {})
    dbg.break_at("x.b")
    dbg.break_at("y.b")
    dbg.run()
    assert dbg.status == "paused"
    dbg.breakpoints.clear()
    assert (finished(dbg)["log"], sorted(ran)) == (["a", "b"] * 2, ["a", "a", "b", "b"])


def test_a_function_that_gathers_two_calls_waits_through_every_step():
    inner = line("ab", ran := [])

    async def call(state):
        ran.append("before")
        one, other = await asyncio.gather(inner.ainvoke({}), inner.ainvoke({}))
        return {"log": one["log"] + other["log"]}

    dbg = Debugger(chain({"call": call}), {})
    dbg.run_to("call.b")
    while dbg.status == "paused":
        dbg.step()
    assert (dbg.output["log"], sorted(ran)) == (["a", "b"] * 2, ["a", "a", "b", "b", "before"])


def test_a_call_that_begins_while_the_run_stands_does_not_hold_up_other_runs():
    inner, may_call, is_calling = line("ab", ran := []), Event(), Event()

    async def later():
        await asyncio.to_thread(may_call.wait)
        is_calling.set()
        return await inner.ainvoke({})

    async def call(state):
        one, other = await asyncio.gather(inner.ainvoke({}), later())
        return {"log": one["log"] + other["log"]}

    dbg = Debugger(chain({"call": call}), {})
    dbg.run_to("call.b")
    may_call.set()
    is_calling.wait()
    assert finished(Debugger(line("xyz", []), {}, use_async=True))["log"] == ["x", "y", "z"]
    assert (finished(dbg)["log"], sorted(ran)) == (["a", "b"] * 2, ["a", "a", "b", "b"])


def test_an_async_function_that_blocks_its_loop_starts_again():
    inner = line("ab", ran := [])

    async def call(state):
        ran.append("before")
        return inner.invoke({})

    dbg = Debugger(chain({"call": call, "last": logging("last", ran)}), {})
    dbg.run_to("call.b")
    assert (finished(dbg)["log"], ran) == (["a", "b", "last"], ["before", "a", "before", "b", "last"])


@pytest.mark.parametrize("is_closed", [True, False], ids=["closed", "forgotten"])
def test_the_function_is_let_go_with_its_debugger(is_closed):
    dbg = stopped_inside(ran := [])
    if is_closed:
        dbg.close()
    else:
        del dbg
        gc.collect()
    assert ran == ["before", "a", "after"]


def test_python_can_exit_while_a_function_waits_on_a_pool():
    script = f"from {__name__} import *; d = stopped_inside([], other=lambda _: None); assert d.driver.is_resting"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_there_is_no_call_to_abandon_while_the_function_waits():
    dbg = stopped_inside(ran := [])
    dbg.abandon()
    assert (dbg.status, dbg.node) == ("paused", "call.b")
    assert (finished(dbg)["log"], ran) == (["a", "b"], ["before", "a", "b", "after"])


def test_the_debugger_closes_while_a_graph_waits_for_a_node_that_stands_at_a_line():
    inner, has_begun, may_call, has_ended = line("ab", ran := []), Event(), Event(), Event()

    def call(state):
        has_begun.set()
        may_call.wait()
        try:
            inner.invoke({})
        finally:
            has_ended.set()

    def stands(state):
        has_begun.wait()
        breakpoint()

    dbg = Debugger(side_by_side({"call": call, "stands": stands}), {})
    dbg.run()
    may_call.set()
    while not any(frame.f_code.co_name == "wait_until_free" for frame in all_frames()):
        time.sleep(0.002)
    dbg.close()
    assert has_ended.wait(60) and ran == []


def all_frames():
    return [frame for top in sys._current_frames().values() for frame, _ in walk_stack(top)]
