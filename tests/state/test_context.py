from typing import Optional

import pytest

from designer import Condition, Context, Debugger, Define, V
from designer.engine import NodeError
from designer.store import MemoryStore
from tests.graphs import Log, single


def first(ctx: Context, n):
    return n + ctx.get("tries")


def last(n, ctx: Context):
    return n + ctx.get("tries")


async def by_keyword(n, *, ctx: "Context"):
    return n + ctx.state.tries


def optional(n, ctx: Optional[Context] = None):  # noqa: UP045
    return n + ctx.get("absent", 2)


@pytest.mark.parametrize("func", [first, last, by_keyword, optional])
def test_context_is_found_by_annotation_and_is_never_a_port(func):
    traces = list(single(func)().run(1, state={"tries": 2}))
    assert (traces[1].input_, traces[1].output) == ({0: 1}, 3)


def test_set_goes_through_the_setter_and_update_replaces():
    def work(n, ctx: Context):
        ctx.set("log", n)
        seen = list(ctx.get("log"))
        ctx.update({"log": ["anew"], "tries": "4"})
        return seen

    d = single(work)()
    trace = list(d.run(1, state={"log": [0]}))[1]
    assert (d.output, d.state.log, d.state.tries) == ([0, 1], ["anew"], 4)
    assert (trace.context_reads, trace.context_writes) == ({"log"}, {"log", "tries"})


def test_a_misspelt_key_is_named():
    def work(_, ctx: Context):
        ctx.get("treis")

    with pytest.raises(NodeError, match="Did you mean 'tries'"):
        single(work)().run_all(1)


@pytest.mark.parametrize("wrap", [lambda test: test, Condition, lambda test: Condition(lambda _: True) & test])
def test_a_condition_takes_context(wrap):
    def enough(_, ctx: Context):
        return len(ctx.get("log")) >= 3

    with Define("loop", type="decision", state=Log) as Loop:
        V("add", lambda n: n + 1, inputs=["Start"], outputs=["State/log", ("End", wrap(enough)), "add"])
    assert Loop().run_all(0) == 3


def test_nested_agents_have_a_state_each_and_share_the_outer_one():
    def count(by, ctx: Context):
        ctx.update({"tries": ctx.get("tries") + by})
        ctx.shared.set("log", ctx.get("tries"))
        return by * 10

    agent = single(count)
    with Define("team", type="decision", state=Log) as Team:
        V("one", agent, inputs=["Start"])
        V("two", agent, inputs=["one"], outputs=["End"])
    store = MemoryStore()
    Team.create(store, "team").run_all(1)
    d = Team.resume(store, "team")
    d.run_all(2)
    assert (d["one"].state.tries, d["two"].state.tries, d.state.tries) == (3, 30, 0)
    assert d.state.log == [1, 10, 3, 30]

    debugger = Debugger(Team, 1)
    debugger.run()
    step = next(trace for trace in debugger.traces if trace.name == "one.work")
    assert step.context_writes == set(step.changes) == {"tries", "shared.log"}
