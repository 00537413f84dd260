"""Leave nothing in flight when a drive ends: what has finished is committed, and the rest is ready to run again."""

from contextlib import suppress
from time import time
from typing import TYPE_CHECKING

from designer.engine.asking import Asked
from designer.engine.calling import failure
from designer.engine.parallel.pools import Outcome, Pool
from designer.engine.recovering import TRY_AGAIN, cut_off, wait_for_answer
from designer.engine.tasks import Task
from designer.runs.errors import CallAbandoned
from designer.runs.requests import EarlierCalls
from designer.runs.trace import Trace

if TYPE_CHECKING:
    from designer.engine.machine import Machine


def stop_calls(machine: "Machine", pool: Pool, error: BaseException | None) -> list[Trace]:
    """Returns the traces of those that were undone."""
    failed, was_abandoned = machine.failed, pool.is_cancelled
    recorder, limit = machine.recorder, machine.cost_limit
    if machine.running:
        pool.cancel(wait=True)
        machine.collect(pool, block=False)
        while machine.arrived:
            if isinstance(item := machine.arrived.popleft(), Outcome) and not was_abandoned:
                _keep(machine, item)
        machine.failed = failed
    machine.throttle.release()
    undone = _put_back_running(machine)
    if limit.stopped and recorder is None:
        limit.paid |= {trace.name: EarlierCalls.of(trace) for _, trace in undone}
    limit.stopped.clear()
    contested = machine.attempts.undo(list(machine.attempts.open))
    if recorder is not None and recorder.ownership.is_held and not was_abandoned:
        recorder.stopped(undone, contested, failed, error)
    return [trace for _, trace in undone]


def fail_as_abandoned(machine: "Machine", pool: Pool, task: Task) -> BaseException:
    pool.leave_loop_if_blocked()
    trace = machine.running[task]
    error = failure(task, trace, CallAbandoned("the call was abandoned."))
    machine.failed, trace.error, trace.ended = task, error, time()
    return error


def _keep(machine: "Machine", outcome: Outcome) -> None:
    task, trace, output, error = outcome
    if output is TRY_AGAIN or task.stage == "gone":
        return
    with suppress(Exception):  # It is run again, and fails in its own turn.
        if isinstance(error, Asked):
            wait_for_answer(machine, task, trace, error)
        elif error is None:
            machine.complete(task, trace, output)


def _put_back_running(machine: "Machine") -> list[tuple[Task, Trace]]:
    undone = list(machine.running.items())
    machine.running.clear()
    for task, trace in undone:
        cut_off(trace)
        task.reads = None
        machine.cursor.note_used_up(task, trace.input_)
        machine.cursor.put_back(task)
    return undone
