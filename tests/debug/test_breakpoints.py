import asyncio
from functools import partial

import pytest

from designer import Debugger, Define, DesignerError, V
from designer.engine import NodeError
from tests.graphs import around, chain, counter, fan_out


def stops(debugger, look):
    seen = []
    while debugger.run() or debugger.status == "paused":
        seen.append(look(debugger))
    return seen


@pytest.mark.parametrize(
    ("options", "tries"),
    [
        ({}, [0, 1, 2, 3]),
        ({"after": True}, [1, 2, 3, 4]),
        ({"visit": 3}, [2]),
        ({"when": "state.tries > 1"}, [2, 3]),
        ({"when": "input[0] == 1"}, [1]),
        ({"after": True, "when": "output % 2 == 0 and visit > 2"}, [4]),
    ],
)
def test_a_breakpoint_stops_where_it_says(options, tries):
    debugger = Debugger(counter(4), 0)
    debugger.break_at("add", **options)
    assert stops(debugger, lambda each: each.state.tries) == tries


def test_breakpoints_work_in_nested_graphs_flows_and_batches(calls):
    debugger = Debugger(around(chain(calls, "a", "b"), calls), ">")
    debugger.break_at("inner.b", when="state.log == ['>a']")
    debugger.break_at(("inner",), after=True)
    assert stops(debugger, lambda each: each.node) == ["inner.b", "after"]

    debugger = Debugger(fan_out(calls), [1, 2, 3])
    debugger.break_at("total")
    debugger.break_at("square", when="input[0] != 2")
    assert stops(debugger, lambda each: each.next_input[0]) == [[1, 2, 3], 1, 3]


def test_a_watched_key_stops_after_each_step_that_changes_it(calls):
    debugger = Debugger(around(chain(calls, "a", "b"), calls), ">")
    debugger.break_on_change("log")
    debugger.break_on_change("log", "inner", when="len(state.log) == 2")
    assert stops(debugger, lambda each: each.stop.message) == ["Paused: inner.log changed", "Paused: log changed"]


def test_breakpoints_are_listed_disabled_and_removed():
    debugger = Debugger(counter(4), 0)
    each_time, third = debugger.break_at("add"), debugger.break_at("add", visit=3)
    assert [*map(str, debugger.breakpoints)] == ["before add", "before add on visit 3"]
    each_time.enabled = False
    debugger.run()
    assert debugger.stop.breakpoint is third
    each_time.enabled = True
    debugger.breakpoints.remove(each_time)
    assert stops(debugger, repr) == []


def test_a_condition_that_raises_pauses_and_says_so():
    debugger = Debugger(counter(2), 0)
    debugger.break_at("add", when="state.treis > 1")
    debugger.run()
    assert (debugger.node, debugger.stop.reason) == ("add", "bad-condition")
    assert "AttributeError" in debugger.stop.message


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda debugger: debugger.break_at("ad"), "Did you mean 'add'"),
        (lambda debugger: debugger.break_at("add", when="x >"), "not a Python expression"),
        (lambda debugger: debugger.break_at("add", visit=0), "counted from 1"),
        (lambda debugger: debugger.break_on_change("treis"), "Did you mean 'tries'"),
    ],
)
def test_a_mistaken_breakpoint_is_refused(make, cause):
    with pytest.raises(DesignerError, match=cause):
        make(Debugger(counter(2), 0))


def test_an_exception_is_a_stop_unless_that_is_turned_off(calls):
    calls.broken.add("a")
    debugger = Debugger(chain(calls, "a"), ">")
    debugger.run()
    assert (debugger.status, debugger.node) == ("failed", "a")
    assert 'raise RuntimeError(f"{name} is broken")' in debugger.timeline[-1].error.traceback
    assert "designer/engine" not in debugger.timeline[-1].error.traceback
    debugger.breakpoints.on_exception = False
    with pytest.raises(NodeError):
        debugger.retry()


def test_a_breakpoint_or_halt_in_a_flow_stays_at_its_node_while_a_slower_branch_catches_up():
    with Define("branches") as Branches:
        V("slow", partial(asyncio.sleep, 0), inputs=["Start"], outputs=["early"])
        V("early", str, outputs=["End(a=.)"])
        V("late", str, inputs=["Start"], outputs=["End(b=.)"])
    dbg = Debugger(Branches, 1)
    dbg.break_at("late")
    dbg.run()
    assert (dbg.node, dbg.stop.message) == ("late", "Paused before late")

    diagram = Branches()
    diagram.start(1)

    async def halt():
        return [trace.name async for trace in diagram.aiterate(halt_before=["late"])]

    assert asyncio.run(halt()) == ["Start", "slow"] and diagram.next_node == "late"
