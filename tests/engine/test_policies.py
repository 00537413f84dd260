import asyncio
import threading

import pytest

from designer import Context, Debugger, Define, V
from designer.engine import NodeError, NodeTimeout
from designer.graph.policy import Policy
from designer.store import MemoryStore
from tests.graphs import names, single


def batch(func, **options):
    with Define("batch") as Batch:
        V("work", func, inputs=["Start"], outputs=["End"], for_each=[0], **options)
    return Batch


class Gauge:
    now = most = 0

    async def __call__(self, n):
        self.now += 1
        self.most = max(self.most, self.now)
        for _ in range(3 + n % 3):
            await asyncio.sleep(0)
        self.now -= 1
        return n


@pytest.mark.parametrize(("limit", "most"), [(3, 3), (1, 1), (None, 20)])
def test_a_batch_runs_as_many_calls_at_once_as_its_limit(limit, most):
    gauge = Gauge()
    assert asyncio.run(batch(gauge, concurrency=limit)().arun_all(list(range(20)))) == list(range(20))
    assert gauge.most == most


@pytest.mark.parametrize("limited", ["the nested graph", "its node"])
def test_a_limit_holds_across_the_calls_of_a_nested_graph(limited):
    gauge = Gauge()
    inner = single(gauge, concurrency=2 if limited == "its node" else None)
    outer = batch(inner, concurrency=None if limited == "its node" else 2)
    assert asyncio.run(outer().arun_all(list(range(9)))) == list(range(9))
    assert gauge.most == 2


def test_calls_that_were_held_back_run_after_a_failure_is_mended(calls):
    async def work(n):
        return calls.of(n)(n)

    calls.broken.add(2)
    d = batch(work, concurrency=1)()
    with pytest.raises(NodeError):
        d.run_all([0, 1, 2, 3, 4])
    calls.broken.clear()
    list(d.iterate())
    assert d.output == [0, 1, 2, 3, 4] and calls == {0: 1, 1: 1, 2: 2, 3: 1, 4: 1}


def failing(times, is_async=False):
    left = iter(range(times))

    def work(value, ctx: Context):
        ctx.set("log", value)
        if (failure := next(left, None)) is not None:
            raise ConnectionError(f"try {failure}")
        return value

    async def async_work(value, ctx: Context):
        return work(value, ctx)

    return async_work if is_async else work


@pytest.mark.parametrize("is_async", [False, True])
def test_a_retried_node_is_one_step_that_lists_its_attempts_and_leaves_one_mark(is_async):
    d = single(failing(2, is_async), retries=2, backoff=0).create(store=MemoryStore())
    traces = list(d.run("x"))
    assert names(traces) == ["Start", "work", "End"]
    assert traces[1].failed_attempts == ["ConnectionError: try 0", "ConnectionError: try 1"]
    assert d.state.log == ["x"]


def test_the_last_attempts_error_is_the_nodes_error():
    debugger = Debugger(single(failing(5), retries=1, backoff=0), "x")
    debugger.run()
    assert "try 1 (attempt 2 of 2)" in str(debugger.error)
    assert debugger.timeline[-1].failed_attempts == ["ConnectionError: try 0"]
    assert debugger.state.log == []


def test_the_back_off_doubles_up_to_a_minute():
    assert [Policy(backoff=10).delay(failures) for failures in (1, 2, 3, 4, 5000)] == [10, 20, 40, 60, 60]
    assert [Policy().delay(1), Policy(backoff=90).delay(3)] == [1, 90]


def test_an_async_call_is_cancelled_at_its_timeout():
    ended = threading.Event()

    async def hang(_):
        try:
            await asyncio.Event().wait()
        finally:
            ended.set()

    with pytest.raises(NodeError, match="'work' failed: .* timeout of 0.01 s") as caught:
        single(hang, timeout=0.01)().run_all(1)
    assert isinstance(caught.value.__cause__, NodeTimeout) and ended.is_set()


def test_a_blocking_call_that_timed_out_cannot_write_to_the_state_later():
    release, refused = threading.Event(), threading.Event()

    def hang(_, ctx: Context):
        release.wait()
        try:
            ctx.set("log", "late")
        except ValueError:
            refused.set()

    d = single(hang, timeout=0.01)()
    with pytest.raises(NodeError, match="timeout"):
        d.run_all(1)
    release.set()
    assert refused.wait(30) and d.state.log == []


def test_a_nodes_own_timeout_error_is_not_taken_for_ours():
    def work(_):
        raise TimeoutError("upstream")

    with pytest.raises(NodeError, match="raised TimeoutError: upstream"):
        single(work, timeout=60)().run_all(1)


@pytest.mark.parametrize(
    "option",
    [{"concurrency": 0}, {"retries": -1}, {"retries": 1.5}, {"timeout": 0}, {"backoff": "1"}, {"retries": True}],
)
def test_a_senseless_option_is_refused_by_name(option):
    with pytest.raises(ValueError, match=f"The {next(iter(option))} of 'work' must be"):
        single(print, **option)


def test_a_nested_graph_takes_no_retries():
    with pytest.raises(ValueError, match="Set it on the nodes inside"):
        single(single(print), retries=1)
