"""Hand calls to the user's executor."""

from collections.abc import Awaitable
from contextvars import copy_context
from functools import partial
from typing import Any

from designer.engine.around import wrapped
from designer.engine.calling import AwaitableFuture, for_a_future
from designer.engine.instance import Callee
from designer.engine.tasks import Task
from designer.errors import UsageError
from designer.runs.trace import Trace


class Workers:
    """An executor, and which calls it gets: those that can run side by side, or with `takes_all`, every one."""

    def __init__(self, executor: Any, *, takes_all: bool = False) -> None:
        from concurrent.futures import Executor, ThreadPoolExecutor

        if not isinstance(executor, Executor) and callable(getattr(executor, "get_executor", None)):
            executor = executor.get_executor(pure=False)
        if not isinstance(executor, Executor):
            raise UsageError(f"executor is a concurrent.futures.Executor or a Dask client, not {executor!r}.")
        self._executor: Executor = executor
        self.shares_memory = isinstance(executor, ThreadPoolExecutor)
        self._takes_all = takes_all

    def takes(self, task: Task, callee: Callee) -> bool:
        # A stateful node changes itself, and Context is the live state: neither can be left to a copy.
        if callee.is_stateful or (callee.is_async if self.shares_memory else callee.context is not None):
            return False
        is_side_by_side = self._takes_all or any(each.node.in_flow for each in (task, *task.ancestors()))
        return is_side_by_side and task.stand_in is None

    def sends_away(self, task: Task, callee: Callee) -> bool:
        return not self.shares_memory and self.takes(task, callee)

    def submit(self, trace: Trace, work: partial[object]) -> Awaitable[object]:
        if self.shares_memory:
            return AwaitableFuture(self._executor.submit(copy_context().run, for_a_future, wrapped(trace, work)))
        from designer.engine.parallel.shipping import Shipment, call_shipped

        shipment = Shipment(work)
        return AwaitableFuture(
            self._executor.submit(call_shipped, shipment.payload), partial(shipment.unpack, trace=trace)
        )
