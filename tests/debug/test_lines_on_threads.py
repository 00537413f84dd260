"""Stopping in the tasks and threads that a node hands work to."""

# ruff: noqa: RET504 (a line to stop at, with a local to read)

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from threading import Thread

import pytest

from designer import Debugger
from tests.debug.inside import break_at, chain, here


def halve(x):
    return x / 2


async def halve_later(x):
    return x / 2


@pytest.fixture
def used_pool():
    """Its only thread is older than any breakpoint."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        yield pool


@pytest.fixture(params=["task", "to_thread", "new thread", "used pool", "used pool, awaited"])
def node_and_helper(request, used_pool):
    async def in_a_task(x):
        (half,) = await asyncio.gather(halve_later(x))
        return half

    async def through_to_thread(x):
        half = await asyncio.to_thread(halve, x)
        return half

    def on_a_new_thread(x):
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(halve, x)
        half = future.result()
        return half

    def on_the_pool(x):
        half = used_pool.submit(halve, x).result()
        return half

    async def awaiting_the_pool(x):
        half = await asyncio.get_running_loop().run_in_executor(used_pool, halve, x)
        return half

    return {
        "task": (in_a_task, halve_later),
        "to_thread": (through_to_thread, halve),
        "new thread": (on_a_new_thread, halve),
        "used pool": (on_the_pool, halve),
        "used pool, awaited": (awaiting_the_pool, halve),
    }[request.param]


def test_every_run_stops_in_the_helper(node_and_helper):
    node, helper = node_and_helper
    for x in (2, 4, 6):
        dbg = Debugger(chain(node), x)
        break_at(dbg, helper, "return")
        dbg.run()
        assert [(each.code, each.locals) for each in dbg.frames] == [(helper.__code__, {"x": x})]
        dbg.run()
        assert dbg.output == x / 2


@pytest.mark.parametrize("leave", [Debugger.step_line, Debugger.step_out])
def test_stepping_off_the_helper_stops_in_the_node_that_waited_for_it(node_and_helper, leave):
    node, helper = node_and_helper
    dbg = Debugger(chain(node), 4)
    break_at(dbg, helper, "return")
    dbg.run()
    leave(dbg)
    assert dbg.frames[-1].code is node.__code__
    while here(dbg) != "return half":
        dbg.step_line()
    assert dbg.evaluate("half") == 2
    dbg.close()


def test_a_step_goes_into_the_helper_on_a_used_pool(used_pool):
    def hand_over(x):
        return used_pool.submit(halve, x).result()

    dbg = Debugger(chain(hand_over), 4)
    dbg.step()
    dbg.step_line()
    dbg.step_line(into=True)
    assert here(dbg) == "return x / 2"
    dbg.close()


def test_it_stops_on_a_plain_thread_that_the_node_starts():
    def hand_over(x):
        thread = Thread(target=copy_context().run, args=(halve, x))
        thread.start()
        thread.join()

    dbg = Debugger(chain(hand_over), 1)
    break_at(dbg, halve, "return")
    dbg.run()
    assert dbg.frames[-1].locals == {"x": 1}
    dbg.run()
    assert dbg.status == "finished"


def test_a_pool_is_untraced_again_after_the_run(used_pool):
    def hand_over(x):
        return used_pool.submit(halve, x).result()

    before = used_pool.submit(sys.gettrace).result()
    dbg = Debugger(chain(hand_over), 4)
    break_at(dbg, halve, "return")
    dbg.run()
    assert dbg.status == "paused"
    dbg.run()
    assert used_pool.submit(sys.gettrace).result() is before
