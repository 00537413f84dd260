import pytest

from designer import Debugger
from kernel_ext.capture import capture_output
from tests.debug.inside import break_at, here
from tests.targets.langgraph.apps import chain, either, finished, logging, nested, side_by_side


def total(state):
    count = len(state.get("seen", ()))
    doubled = count * 2
    return {"n": doubled}


async def total_async(state):
    count = len(state.get("seen", ()))
    doubled = count * 2
    return {"n": doubled}


@pytest.mark.parametrize("function", [total, total_async])
def test_stepping_by_line_in_a_subgraph(function):
    dbg = Debugger(nested([], c=function), {})
    dbg.run_to("sub.c")
    dbg.step_line()
    dbg.step_line()
    assert (dbg.node, here(dbg), dbg.frames[-1].locals["count"]) == ("sub.c", "doubled = count * 2", 2)
    assert dbg.evaluate("count + len(seen)", path="sub") == 4
    dbg.step_line()
    dbg.step_line()
    assert (dbg.node, dbg.frames) == ("sub.End", [])
    assert finished(dbg)["n"] == 4


@either
def test_a_line_breakpoint_stops_a_parallel_node_and_going_back_drops_only_that_call(wrap):
    ran = []
    dbg = Debugger(side_by_side({"x": logging("x", ran), "total": wrap(total), "z": logging("z", ran)}), {})
    break_at(dbg, total, "doubled =")
    dbg.run()
    assert (dbg.node, here(dbg)) == ("total", "doubled = count * 2")
    dbg.step_back()
    assert (dbg.status, dbg.frames) == ("paused", [])
    dbg.breakpoints.clear()
    assert (finished(dbg), sorted(ran)) == ({"log": ["x", "z"], "n": 0}, ["x", "z"])


@either
def test_input_waits_for_an_answer(wrap):
    def greet(state):
        return {"log": [input("Name? ")]}

    dbg = Debugger(chain({"greet": wrap(greet), "b": logging("b", [])}), {})
    dbg.driver.inside.always = True
    dbg.run()
    assert (dbg.status, dbg.node, dbg.question) == ("waiting", "greet", "Name? ")
    dbg.answer("Ada")
    assert dbg.output["log"] == ["Ada", "b"]


@either
def test_printed_text_belongs_to_its_own_step(wrap):
    def talking(name):
        return wrap(lambda state: print(name))

    dbg = Debugger(side_by_side({"x": talking("x"), "sub": chain({"y": talking("y")})}), {})
    with capture_output():
        dbg.run()
    printed = {step.name: "".join(text for _, text in step.notes) for step in dbg.traces if step.notes}
    assert printed == {"x": "x\n", "sub.y": "y\n"}


def test_a_function_that_calls_a_graph_twice_gets_both_results():
    ran = []
    inner = chain({"a": logging("a", ran), "b": lambda state: {"n": state["n"] * 2}})

    def call(state):
        return {"log": [inner.invoke({"n": n})["n"] for n in (1, 5)]}

    dbg = Debugger(chain({"call": call}), {})
    for _ in range(30):
        if dbg.status == "paused":
            dbg.step_into()
    assert (dbg.output["log"], ran) == ([2, 10], ["a", "a"])
