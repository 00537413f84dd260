"""The machines of ``blocking="thread"``: a call that would block the caller's event loop is made on a thread.

Only the loop is set free. The run itself waits for that call as it would have, so its results and their order stay.
"""

from collections.abc import Awaitable, Generator
from functools import partial
from typing import Any

from designer.engine.around import discard, is_awaitable, wrapped
from designer.engine.calling import Submit, needs_own_thread, on_thread
from designer.engine.drive import Drive
from designer.engine.instance import Callee
from designer.engine.machine import Machine
from designer.engine.parallel.machine import OrderedMachine
from designer.engine.parallel.pools import Outcome, Pool
from designer.engine.tasks import Task
from designer.runs.trace import Event, Trace


class _BlockingCall:
    def __init__(self, task: Task, callee: Callee, pool: Pool, pending: Awaitable[object]) -> None:
        self.task, self.callee, self._pool, self._pending = task, callee, pool, pending
        self.gave_awaitable = False

    def __await__(self) -> Generator[object, None, object]:
        output = yield from self._pending.__await__()
        if is_awaitable(output):  # The rest of the call blocks nothing, so the run can go on beside it.
            self.gave_awaitable = True
            self._pool.post(None)
        return output

    def close(self) -> None:
        discard(self._pending)


class ThreadedMachine(Machine):
    def __init__(self, *options: Any) -> None:
        super().__init__(*options)
        self._has_executor = True
        self._blocking: _BlockingCall | None = None

    def _submitter(self, task: Task, callee: Callee) -> Submit | None:
        submit, drive = super()._submitter(task, callee), self._drive
        if submit or drive is None or drive.pool.is_blocking or callee.is_async:
            return submit
        if needs_own_thread(task, callee, streams=drive.stream):
            return None
        return partial(self._call_on_thread, task, callee, drive.pool)

    def _call_on_thread(
        self, task: Task, callee: Callee, pool: Pool, trace: Trace, work: partial[object]
    ) -> Awaitable[object]:
        self._blocking = _BlockingCall(task, callee, pool, on_thread(wrapped(trace, work), trace))
        return self._blocking

    def _call_went_on(self, task: Task, callee: Callee) -> None:
        if self._blocking is None:
            super()._call_went_on(task, callee)

    def _advance(self, drive: Drive) -> Trace | Event | bool:
        if (call := self._blocking) is None:
            return super()._advance(drive)
        self.collect(drive.pool, block=False)
        # No other call's result is written to the state while this one may be reading it.
        for at, item in enumerate(self.arrived):
            if isinstance(item, Event):
                del self.arrived[at]
                return item
            if isinstance(item, Outcome) and item.task is call.task and not call.gave_awaitable:
                del self.arrived[at]
                self.arrived.appendleft(item)
                self._blocking = None
                return True
        if call.gave_awaitable:
            self._blocking = None
            self._call_went_on(call.task, call.callee)
        return call.gave_awaitable

    def _wind_down(self, drive: Drive, error: BaseException | None, *, ends_run: bool) -> None:
        self._blocking = None
        super()._wind_down(drive, error, ends_run=ends_run)


class ThreadedOrderedMachine(ThreadedMachine, OrderedMachine):
    """The executor takes its calls, and each of the others gets a thread."""
