"""Stopping at lines of the user's code, and stepping by them."""

# ruff: noqa: RET504 (a line to stop at, with a local to read)

import asyncio
import json
import sys
import threading
from collections import namedtuple
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from designer import Context, Debugger, Define, E, V
from designer.agents import Agent
from designer.chat import Chat, ScriptedModel, tool_call
from designer.debug import commands as do
from designer.errors import UsageError
from tests.debug.inside import batch_of, break_at, chain, here, line_of


def clean(word):
    stripped = word.strip()
    return stripped.lower()


def count(text):
    words = [str(each) for each in json.loads(text)]
    first = clean(words[0])
    return len(words), first


def show(pair):
    return f"{pair[0]} from {pair[1]}"


async def double(x):
    await asyncio.sleep(0)
    doubled = x * 2
    await asyncio.sleep(0)
    return doubled


def triple(x):
    tripled = x * 3
    return tripled


@pytest.fixture
def dbg():
    return Debugger(chain(count, show), '[" A ", "b"]')


def test_a_run_returns_at_a_line_in_a_helper_and_goes_on_from_there(dbg):
    line = break_at(dbg, clean, "return")
    dbg.run()
    assert (dbg.status, dbg.node, dbg.stop.breakpoint) == ("paused", "count", line)
    assert dbg.stop.message == f"Paused in count, at line {line.line} of clean"
    assert [(each.function, each.file) for each in dbg.frames] == [("count", __file__), ("clean", __file__)]
    assert dbg.frames[-1].locals == {"word": " A ", "stripped": "A"}
    assert (dbg.evaluate("words", frame=0), dbg.evaluate("stripped + input[0][0]")) == ([" A ", "b"], "A[")
    dbg.evaluate("words.clear()", frame=0)
    dbg.run()
    assert (dbg.status, dbg.output, dbg.frames) == ("finished", "2 from a", [])


def test_stepping_by_line_enters_the_node_skips_libraries_and_returns_to_the_graph(dbg):
    dbg.run_to("count")
    seen = []
    for into in (False, True, True, False, False):
        dbg.step_line(into)
        seen.append(here(dbg).split(" =")[0])
    assert seen == ["words", "first", "stripped", "return stripped.lower()", "return len(words), first"]
    dbg.step_line()
    assert (dbg.stop.message, dbg.frames, dbg.next_input) == ("Paused before show", [], {0: (2, "a")})


def test_over_passes_a_helper_out_leaves_it_and_step_finishes_the_node(dbg):
    break_at(dbg, count, "first =")
    dbg.run()
    dbg.step_line()
    assert here(dbg).startswith("return len")
    dbg.retry()
    dbg.step_line(into=True)
    dbg.step_out()
    assert here(dbg).startswith("return len")
    dbg.step()
    assert (dbg.node, dbg.frames) == ("show", [])


def test_a_line_with_a_comprehension_stops_once(dbg):
    break_at(dbg, count, "words =")
    dbg.run()
    dbg.run()
    assert dbg.status == "finished"


def test_a_file_can_stand_for_the_function_and_a_def_for_its_first_statement(dbg):
    dbg.break_at_line(__file__, line_of(clean, "def "))
    dbg.run()
    assert here(dbg) == "stripped = word.strip()"


@pytest.mark.parametrize(
    ("where", "line", "why"),
    [
        (clean, 1, "clean has code on lines"),
        (clean, "3", "A line is a number"),
        (len, 1, "not a function written in Python"),
        (json.loads, 300, "installed library"),
        ("no such file.py", 1, "no Python source"),
    ],
)
def test_a_line_that_cannot_stop_is_refused(dbg, where, line, why):
    with pytest.raises(UsageError, match=why):
        dbg.break_at_line(where, line)


@pytest.mark.parametrize(("function", "threads"), [(double, 0), (triple, 0), (triple, 3)])
def test_each_item_of_a_batch_that_meets_the_condition_gets_its_own_stop(function, threads):
    with ThreadPoolExecutor(3) as pool:
        dbg = Debugger(batch_of(function), [1, 2, 3, 4], executor=pool if threads else None)
        break_at(dbg, function, "return", when="x % 2 == 0")
        stops = []
        for _ in range(2):
            dbg.run()
            stops.append((str(dbg.driver.held.address), dbg.frames[0].locals["x"]))
        dbg.run()
    assert sorted(stops) == [("each[1]", 2), ("each[3]", 4)]
    assert dbg.status == "finished" and len(dbg.output) == 4


def test_a_step_in_an_async_item_stays_with_that_item_across_an_await():
    dbg = Debugger(batch_of(double, concurrency=2), [1, 2, 3, 4])
    break_at(dbg, double, "doubled =", when="x == 2")
    dbg.run()
    dbg.step_line()
    dbg.step_line()
    assert (here(dbg), dbg.frames[0].locals) == ("return doubled", {"x": 2, "doubled": 4})
    dbg.run()
    assert dbg.output == [2, 4, 6, 8]


def test_a_condition_that_raises_pauses_and_says_so(dbg):
    break_at(dbg, clean, "return", when="missing > 1")
    dbg.run()
    assert dbg.stop.reason == "bad-condition" and "NameError" in dbg.stop.message
    assert here(dbg) == "return stripped.lower()"


def test_it_stops_in_a_nested_graph_and_in_the_condition_of_an_edge():
    def is_big(number):
        verdict = number > 5
        return verdict

    with Define("Outer", type="decision") as Outer:
        V("inner", chain(triple))
        V("big", str)
        E("Start->inner")
        E("inner->big", cond=is_big)
        E("inner->End")
        E("big->End")
    dbg = Debugger(Outer, 2)
    break_at(dbg, triple, "return")
    break_at(dbg, is_big, "return")
    dbg.run()
    assert dbg.node == "inner.triple"
    dbg.run()
    assert (dbg.node, dbg.frames[0].locals) == ("inner", {"number": 6, "verdict": True})
    dbg.retry()
    assert here(dbg) == "return verdict"
    dbg.step_line()
    assert dbg.stop.message == "Paused before big"


@pytest.mark.parametrize("function", [double, triple])
def test_a_pause_does_not_use_up_the_timeout(function):
    dbg = Debugger(chain(function, timeout=0.3), 1)
    break_at(dbg, function, "= x *")
    dbg.run()
    assert not threading.Event().wait(0.4)
    dbg.run()
    assert (dbg.status, dbg.error) == ("finished", None)


def test_a_timeout_still_ends_a_call_that_hangs_after_a_pause():
    async def hang(x):
        await asyncio.Event().wait()

    dbg = Debugger(chain(hang, timeout=0.05), 1)
    break_at(dbg, hang, "await")
    dbg.run()
    dbg.run()
    assert "timeout of 0.05 s" in str(dbg.error)


def test_other_runs_go_on_while_an_async_node_stands_still():
    dbg = Debugger(chain(double), 1)
    break_at(dbg, double, "doubled =")
    dbg.run()
    assert chain(double).create().run_all(5) == 10
    assert dbg.frames[0].locals == {"x": 1}
    dbg.close()


class Notes(BaseModel):
    lines: list[str] = []


def jot(text, ctx: Context):
    ctx.state.lines.append("half")
    try:
        ctx.state.lines.append(text)
    except BaseException:
        ctx.state.lines.append("swallowed")
    return text


async def jot_later(text, ctx: Context):
    await asyncio.sleep(0)
    return jot(text, ctx)


@pytest.mark.parametrize("node", [jot, jot_later])
@pytest.mark.parametrize("way", ["step_back", "retry", "rewind", "abandon"])
def test_leaving_a_node_half_way_undoes_its_writes(node, way):
    dbg = Debugger(chain(clean, node, state=Notes), "A")
    line = break_at(dbg, jot, "append(text)")
    dbg.run()
    assert dbg.state.lines == ["half"]
    dbg.breakpoints.remove(line)
    getattr(dbg, way)(*[dbg.traces[-1]] * (way == "rewind"))
    assert (dbg.status, dbg.frames) == ("paused", [])
    assert dbg.node == {"retry": "End", "rewind": "clean"}.get(way, node.__name__)
    assert dbg.state.lines == (["half", "a"] if way == "retry" else [])
    dbg.run()
    assert dbg.state.lines == ["half", "a"]
    assert not any(step.has_failed for step in dbg.timeline)


@pytest.mark.parametrize("is_closed", [True, False])
def test_closing_or_forgetting_a_debugger_unwinds_the_node(is_closed):
    unwound = threading.Event()

    def careful(x):
        try:
            return x
        finally:
            unwound.set()

    dbg = Debugger(chain(careful), 1)
    break_at(dbg, careful, "return")
    dbg.run()
    assert not unwound.is_set()
    dbg = dbg.close() if is_closed else None
    assert unwound.wait(10)


def test_a_reply_that_a_dropped_call_paid_for_is_kept_and_can_be_reused():
    chat = Chat(ScriptedModel(["first", "second"]))

    async def reply(text):
        message = await chat(messages=[{"role": "user", "content": text}])
        return message["content"]

    dbg = Debugger(chain(reply), "Hi")
    break_at(dbg, reply, "return")
    dbg.run()
    dbg.retry(reuse=True)
    dbg.run()
    assert dbg.output == "first"
    calls = [(step.has_failed, call["source"] == "reused") for step in dbg.timeline for call in step.model_calls]
    assert calls == [(True, False), (False, True)]


def test_the_run_cannot_be_edited_from_inside_a_node():
    dbg = Debugger(chain(jot, state=Notes), "a")
    break_at(dbg, jot, "return")
    dbg.run()
    with pytest.raises(UsageError, match="stands inside jot"):
        dbg.edit_state("lines", [])
    dbg.run()
    assert dbg.state.lines == ["half", "a"]


def test_a_failure_beside_a_stopped_call_waits_until_the_user_goes_on():
    may_fail, has_failed = threading.Event(), threading.Event()

    def item(x):
        if x == 1:
            may_fail.wait()
            has_failed.set()
            raise KeyError(x)
        return x

    with ThreadPoolExecutor(2) as pool:
        dbg = Debugger(batch_of(item), [1, 2], executor=pool)
        break_at(dbg, item, "return")
        dbg.run()
        may_fail.set()
        assert has_failed.wait(10) and dbg.status == "paused"
        dbg.run()
    assert (dbg.status, here(dbg)) == ("failed", "raise KeyError(x)")


def test_nodes_stay_on_the_callers_thread_and_untraced_until_a_line_is_wanted():
    def where(x):
        return threading.get_ident(), sys.gettrace()

    dbg = Debugger(chain(where), 1)
    dbg.run()
    assert dbg.output == (threading.get_ident(), sys.gettrace())


def test_another_tracer_hears_every_line_and_is_left_in_place(dbg):
    heard, before = [], threading.gettrace()

    def tracer(frame, event, arg):
        if event == "line" and frame.f_code is clean.__code__:
            heard.append(frame.f_lineno)
        return tracer

    threading.settrace(tracer)
    try:
        break_at(dbg, clean, "stripped =")
        dbg.run()
        dbg.step_line()
        dbg.run()
        assert threading.gettrace() is tracer
    finally:
        threading.settrace(before)
    assert heard == [line_of(clean, "stripped ="), line_of(clean, "return")]


def test_it_stops_in_an_agents_tool():
    def lookup(city: str):
        """The weather."""
        return f"sunny in {city}"

    agent = Agent(ScriptedModel([tool_call("lookup", city="Oslo"), "Sunny."]), [lookup])
    dbg = Debugger(agent, "Weather?")
    break_at(dbg, lookup, "return")
    dbg.run()
    assert [(each.function, each.locals) for each in dbg.frames] == [("lookup", {"city": "Oslo"})]
    dbg.run()
    assert dbg.status == "finished"


def test_it_says_that_it_cannot_stop_in_another_process():
    with ProcessPoolExecutor(1) as pool:
        dbg = Debugger(batch_of(triple), [1, 2], executor=pool)
        line = break_at(dbg, triple, "return").line
        dbg.run()
        assert dbg.stop.message.endswith(f"cannot stop at line {line} of triple, because it runs in another process.")
        with pytest.raises(UsageError, match="another process"):
            dbg.step_line()
        dbg.run()
    assert dbg.output == [3, 6]


def test_it_says_that_it_cannot_stop_on_the_callers_loop(dbg):
    break_at(dbg, clean, "return")
    asyncio.run(dbg.driver.perform_async(do.Continue()))
    assert (dbg.node, dbg.stop.reason) == ("count", "unreachable")
    with pytest.raises(UsageError, match="event loop"):
        asyncio.run(dbg.driver.perform_async(do.StepLine()))


Point = namedtuple("Point", "x y")


def place(x):
    point = Point(x, x)
    return point.x


def test_stepping_into_passes_over_code_that_a_library_has_generated():
    dbg = Debugger(chain(place), 1)
    dbg.step()
    dbg.step_line()
    dbg.step_line(into=True)
    assert here(dbg) == "return point.x"
    dbg.close()


def halve(x):
    return x / 2


def test_from_before_a_tool_a_step_by_line_goes_to_its_first_line():
    dbg = Debugger(Agent(ScriptedModel([tool_call("halve", x=4), "Two."]), [halve]), "Half of four?")
    dbg.break_at_tool("halve")
    dbg.run()
    dbg.step_line()
    assert here(dbg) == "return x / 2"
    dbg.close()


def pick_sixth(x, ctx: Context):
    ctx.state.items = [1, 2]
    return ctx.state.items[5]


def test_an_expression_reads_the_state_through_ctx_as_the_frame_had_it_and_cannot_change_it():
    dbg = Debugger(chain(pick_sixth), 0)
    break_at(dbg, pick_sixth, "return")
    dbg.run()
    assert dbg.evaluate("ctx.state.items.pop()") == 2
    dbg.run()
    assert (dbg.status, dbg.evaluate("ctx.get('items')", frame=0)) == ("failed", [1, 2])
    assert not hasattr(dbg.state, "items")


def test_a_tools_seconds_leave_out_a_pause_inside_it(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("designer.runs.pauses.monotonic", lambda: now[0])
    dbg = Debugger(Agent(ScriptedModel([tool_call("halve", x=4), "Two."]), [halve]), "Half of four?")
    break_at(dbg, halve, "return")
    dbg.run()
    now[0] += 60
    dbg.run()
    assert [call.seconds for trace in dbg.traces for call in trace.tool_calls] == [0]
