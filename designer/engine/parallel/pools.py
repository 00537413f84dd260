"""Where the calls that a run does not wait for are in flight. All that differs between sync and async runs is here.

asyncio is imported on first use, because a graph of plain functions needs no event loop.
"""

import os
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context, copy_context
from functools import partial
from queue import SimpleQueue
from time import time
from typing import TYPE_CHECKING, NamedTuple

from designer.engine.around import CURRENT_CALL, NEVER_AWAITABLE, resolved
from designer.engine.tasks import Task
from designer.interrupts import interruptibly
from designer.runs.pauses import PAUSED_THREADS
from designer.runs.trace import Event, Trace

if TYPE_CHECKING:
    import asyncio

# How long a blocking run waits for cancelled nodes to run their `finally` clauses.
_CLEAN_UP_SECONDS = 1.0


class Outcome(NamedTuple):
    task: Task
    trace: Trace
    output: object
    error: BaseException | None = None


class GiveUp(NamedTuple):
    """Tells the machine to wait no longer for the calls under way."""


class HeldFailure(NamedTuple):
    """The failure of a task's input, call, writes or conditions, which has waited for its turn."""

    task: Task
    error: Exception


Delivery = Outcome | Event | HeldFailure | GiveUp


class Pool:
    """Serves one drive of the machine. Outcomes and chunks reach `inbox` from any thread."""

    is_blocking = True

    def __init__(self) -> None:
        self.inbox: SimpleQueue[Delivery | None] = SimpleQueue()
        self._bell: SimpleQueue[None] = SimpleQueue()
        self.is_cancelled = False
        self._loop: asyncio.AbstractEventLoop | None = None
        self._jobs: dict[Task, tuple[asyncio.Task[None], Awaitable[object]]] = {}
        self._unstarted: deque[tuple[Task, Trace, Awaitable[object], Context]] = deque()
        self._is_start_scheduled = False

    def post(self, item: Delivery | None) -> None:
        self.inbox.put(item)
        self._bell.put(None)

    def block(self) -> None:
        """Wait until the inbox has something. Nothing is taken from it here, so Ctrl-C can lose nothing."""
        while self.inbox.empty():
            interruptibly(self._bell.get)

    def start(self, task: Task, trace: Trace, awaitable: Awaitable[object]) -> None:
        self._unstarted.append((task, trace, awaitable, copy_context()))
        # Waking the loop costs a system call, so one wake-up starts all that has gathered by then.
        if not self._is_start_scheduled:
            self._is_start_scheduled = True
            self._loop = self._loop or background_loop()
            self._loop.call_soon_threadsafe(self._start_all)

    def cancel(self, *, wait: bool = False) -> None:
        """Safe from any thread. Outcomes that had already arrived stay in the inbox."""
        self.is_cancelled = True
        if self._loop is not None and (self._jobs or self._unstarted or self._is_start_scheduled):
            cleaned_up = threading.Event()
            with suppress(RuntimeError):  # The loop has closed, and its tasks with it.
                self._loop.call_soon_threadsafe(self._cancel_jobs, cleaned_up.set)
                if wait and self.is_blocking and threading.get_ident() not in _LOOP_THREADS:
                    cleaned_up.wait(_CLEAN_UP_SECONDS)
        self.post(None)

    def cancel_calls(self, tasks: set[Task]) -> None:
        """The others go on. These may still post an outcome."""

        def cancel() -> None:
            for task in [task for task in self._jobs if task in tasks]:
                self._cancel_job(task)

        if self._loop is not None:
            self._loop.call_soon_threadsafe(cancel)

    def leave_loop_if_blocked(self) -> None:
        """An async node that blocks holds up the shared loop, so later calls get a new one."""
        if self._loop is not None and self.is_blocking:
            answered = threading.Event()
            self._loop.call_soon_threadsafe(answered.set)
            if not answered.wait(_CLEAN_UP_SECONDS):
                with _LOOPS_LOCK:
                    for depth in [depth for depth, loop in _LOOPS.items() if loop is self._loop]:
                        del _LOOPS[depth]

    def _start_all(self) -> None:
        self._is_start_scheduled = False
        while self._unstarted:
            self._start_job(*self._unstarted[0])
            self._unstarted.popleft()

    def _start_job(self, task: Task, trace: Trace, awaitable: Awaitable[object], context: Context) -> None:
        assert self._loop is not None
        self._jobs[task] = self._loop.create_task(self._await(task, trace, awaitable), context=context), awaitable

    def _cancel_job(self, task: Task) -> "asyncio.Task[None]":
        job, awaitable = self._jobs[task]

        def forget(_: object) -> None:
            self._jobs.pop(task, None)
            if job.cancelled():  # Before it began: close the coroutine, or Python warns that it was never awaited.
                getattr(awaitable, "close", bool)()

        job.cancel()
        job.add_done_callback(forget)
        return job

    def _cancel_jobs(self, then: Callable[[], object]) -> None:
        import asyncio

        if jobs := [self._cancel_job(task) for task in self._jobs]:
            asyncio.gather(*jobs, return_exceptions=True).add_done_callback(lambda _: then())
        else:
            then()

    async def _await(self, task: Task, trace: Trace, awaitable: Awaitable[object]) -> None:
        CURRENT_CALL.set(trace)
        error = None
        try:
            output = await awaitable
            if type(output) not in NEVER_AWAITABLE:
                output = await resolved(output)
        except BaseException as caught:  # Even SystemExit belongs to the caller's thread, not to the loop's.
            output, error = None, caught
        trace.ended = time()
        # A call that finished before the cancellation reached it is kept.
        if not (self.is_cancelled and _is_being_cancelled()):
            self.post(Outcome(task, trace, output, error))
        self._jobs.pop(task, None)  # Here, since a callback would take a turn of the loop for each call.


def _is_being_cancelled() -> bool:
    from asyncio import current_task

    return bool((job := current_task()) and job.cancelling())


class AsyncPool(Pool):
    """Runs async nodes on the caller's loop. The machine yields None, and its driver awaits `wait`."""

    is_blocking = False

    def __init__(self) -> None:
        import asyncio

        super().__init__()
        self._loop = asyncio.get_running_loop()
        self._thread = threading.get_ident()
        self._news = asyncio.Event()

    def post(self, item: Delivery | None) -> None:
        assert self._loop is not None
        self.inbox.put(item)
        if threading.get_ident() == self._thread:
            self._news.set()
        else:
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._news.set)

    def start(self, task: Task, trace: Trace, awaitable: Awaitable[object]) -> None:
        self._start_job(task, trace, awaitable, copy_context())

    def cancel(self, *, wait: bool = False) -> None:
        if threading.get_ident() == self._thread:  # Or a call that has not begun would be made, and its result lost.
            self.is_cancelled = True
            self._cancel_jobs(partial(self.post, None))
        else:
            super().cancel()

    async def wait(self) -> None:
        while self.inbox.empty():
            self._news.clear()
            await self._news.wait()

    async def cleaned_up(self) -> None:
        import asyncio

        if self._jobs:
            await asyncio.wait([job for job, _ in self._jobs.values()], timeout=_CLEAN_UP_SECONDS)


_LOOPS: dict[int, "asyncio.AbstractEventLoop"] = {}
_LOOP_THREADS: dict[int | None, int] = {}
_LOOPS_LOCK = threading.Lock()


def background_loop() -> "asyncio.AbstractEventLoop":
    """The long-lived loop of blocking runs. A run made by an async node blocks that loop, so it gets the next one.

    So does any run while the debugger has stopped an async node, and the loop with it.
    """
    import asyncio

    with _LOOPS_LOCK:
        depth = _LOOP_THREADS.get(threading.get_ident(), -1) + 1
        paused = {_LOOP_THREADS.get(thread) for thread in PAUSED_THREADS.copy()}
        while depth in paused:
            depth += 1
        if depth not in _LOOPS:
            _LOOPS[depth] = asyncio.new_event_loop()
            thread = threading.Thread(target=_LOOPS[depth].run_forever, name="designer loop", daemon=True)
            thread.start()
            _LOOP_THREADS[thread.ident] = depth
        return _LOOPS[depth]


def _forget_loops() -> None:
    """Threads do not survive a fork."""
    global _LOOPS_LOCK
    _LOOPS.clear()
    _LOOP_THREADS.clear()
    _LOOPS_LOCK = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_loops)
