"""The machine of a run on an executor: it sends calls to the workers, and holds back what `LocalOrder` says to."""

from typing import Any

from designer.engine.calling import Submit
from designer.engine.cost_limit import refusal_of
from designer.engine.drive import Drive
from designer.engine.instance import Callee
from designer.engine.machine import Machine
from designer.engine.parallel.ordering import LocalOrder
from designer.engine.parallel.pools import Delivery, HeldFailure, Outcome
from designer.engine.parallel.workers import Workers
from designer.engine.tasks import Task
from designer.runs.budget import CostLimitError
from designer.runs.errors import CallAbandoned
from designer.runs.trace import Event, Trace


class OrderedMachine(Machine):
    def __init__(self, workers: Workers, *options: Any) -> None:
        super().__init__(*options)
        self._has_executor, self._workers = True, workers
        self._notes_counted: dict[Task, int] = {}
        self._order: LocalOrder | None = None
        """None between drives, and in a drive of one step, which nothing can overtake."""

    def _begin(self, drive: Drive) -> None:
        self._order = None if drive.one_step else LocalOrder(self.cursor, self.arrived)
        super()._begin(drive)

    def _advance(self, drive: Drive) -> Trace | Event | bool:
        if (order := self._order) is None:
            return super()._advance(drive)
        try:
            if drive.announced is None:
                if self.cursor.unrouted:
                    self.settle()
                if not self.cursor.leaving and (due := order.advance(self.running, can_start=drive.is_open)):
                    return due
            item = super()._advance(drive)
        except Exception as error:
            # A failure waits for the tasks that a local run would take first.
            task, was_abandoned = self.failed, isinstance(error.__cause__, CallAbandoned)
            if (
                task is None
                or was_abandoned
                or isinstance(error, CostLimitError)
                or not order.holds_failure(HeldFailure(task, error))
            ):
                raise
            self.throttle.finished(task)
            self.failed = None
            return True
        return (order.in_turn(item) or True) if type(item) is Trace else item

    def _submitter(self, task: Task, callee: Callee) -> Submit | None:
        if not self._workers.takes(task, callee):
            return None
        if self.cost_limit.applies and not self._workers.shares_memory:
            # Another process cannot be stopped between its requests, and they are counted when it reports them.
            trace, budget = self.running[task], self.cost_limit.budget
            if budget.is_used_up:
                raise refusal_of(budget, trace)
            self._notes_counted[task] = len(trace.notes)
        return self._workers.submit

    def _receive(self, drive: Drive, item: Delivery) -> Trace | Event | None:
        if isinstance(item, Outcome) and item.task in self._notes_counted:
            self.cost_limit.budget.count(self.run_uid, item.trace.notes[self._notes_counted.pop(item.task) :])
        return super()._receive(drive, item)

    def _is_held(self, task: Task, callee: Callee) -> bool:
        is_live = callee.context is not None and not callee.is_async and not self._workers.takes(task, callee)
        if self._order and self._order.holds_start(task, has_live_context=is_live):
            return True
        return super()._is_held(task, callee)

    def _start(self, task: Task, callee: Callee) -> Trace | None:
        trace = super()._start(task, callee)
        if self._order and (trace is None or callee.is_nested):
            self._order.opened(task)
        return trace

    def _call_went_on(self, task: Task, callee: Callee) -> None:
        if self._order and not self._workers.takes(task, callee):
            self._order.step_aside(task)

    def _call_failed(self, drive: Drive, task: Task, trace: Trace, cause: BaseException) -> None:
        super()._call_failed(drive, task, trace, cause)
        if self._order and not trace.handled_errors:  # A fallback is called at once.
            self._order.step_aside(task)

    def handled(self, failed: Task, handler: Task, gone: list[Task]) -> None:
        if self._order:
            self._order.handled(failed, handler, gone)

    def _returned(self, task: Task, trace: Trace, output: object) -> Trace | None:
        if self._order and self._order.holds(Outcome(task, trace, output)):
            self.throttle.finished(task)
            return None
        return self.complete(task, trace, output)

    def _wind_down(self, drive: Drive, error: BaseException | None, *, ends_run: bool) -> None:
        if self._order:
            self._order.close()
            self._order = None
        super()._wind_down(drive, error, ends_run=ends_run)
