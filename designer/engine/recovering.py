"""What follows a call that gave no output: a retry, a fallback, an error edge, or a wait for an answer."""

from time import time
from typing import TYPE_CHECKING

from designer.engine.asking import Asked, Inquiry
from designer.engine.calling import after, failure
from designer.engine.catching import carried_by, find_handler, is_of, is_recoverable, note_handled
from designer.engine.drive import Drive
from designer.engine.errors import Cancelled, NodeError
from designer.engine.parallel.pools import Outcome
from designer.engine.questions import close_questions, waiting_questions
from designer.engine.tasks import Task
from designer.errors import describe
from designer.runs.budget import CostLimitError
from designer.runs.trace import Trace

if TYPE_CHECKING:
    from designer.engine.machine import Machine

TRY_AGAIN = object()
"""As an outcome's output: call the node once more, or its fallback if its trace has a handled error."""


def try_again_or_raise(machine: "Machine", drive: Drive, task: Task, trace: Trace, cause: BaseException) -> None:
    """Raise, unless the call can wait, or the node has a retry or its fallback left: then that is called for."""
    if isinstance(cause, Asked):
        wait_for_answer(machine, task, trace, cause)
        return
    if isinstance(cause, CostLimitError):
        trace.error, drive.is_open = cause, False
        machine.cost_limit.stopped.append(task)
        return
    failures, node, was_fallback = len(trace.failed_attempts) + 1, task.node.declared, bool(trace.handled_errors)
    has_retry = failures <= (node.policy.retries or 0) and not was_fallback and is_recoverable(cause)
    if has_retry and isinstance(cause, Exception) and is_of(cause, node.retry_on or Exception):
        trace.note("attempt", describe(cause))
        _undo_to_go_on(machine, task, trace)
        drive.pool.start(task, trace, after(node.policy.delay(failures), TRY_AGAIN))
    elif node.fallback is not None and not was_fallback and is_recoverable(cause):
        note_handled(trace, cause, task, None)
        _undo_to_go_on(machine, task, trace)
        machine.arrived.appendleft(Outcome(task, trace, TRY_AGAIN))
    else:
        machine.failed, trace.error = task, failure(task, trace, cause)
        raise trace.error


def wait_for_answer(machine: "Machine", task: Task, trace: Trace, asked: Asked) -> None:
    _undo(machine, task, trace)
    del machine.running[task]
    task.reads, trace.error = None, Cancelled("The call waits for an answer.")
    machine.cursor.wait(task, Inquiry.after(asked, trace, task.inquiry))
    machine.throttle.finished(task)
    if machine.recorder is not None:
        machine.recorder.asked(task)
    for hook in machine.hooks:
        hook.after_step(trace)


def recover(machine: "Machine", drive: Drive, error: NodeError) -> Trace | bool:
    """Go on by an error edge, or by the fallback of a nested graph. False if nothing handles the failure."""
    failed = machine.failed
    if failed not in machine.running or (handler := find_handler(failed, error)) is None:
        return False
    task, edge = handler
    gone: list[Task] = []
    if task is failed:
        trace = machine.running[task]
        _undo_to_go_on(machine, task, trace)
    else:
        gone = _give_up_inside(machine, drive, task, failed, error)
        trace = _make_one_call_of(machine, task)
    machine.handled(failed, task, gone)
    machine.failed = trace.error = None
    note_handled(trace, error, failed, edge)
    if edge is not None:
        task.caught, task.output = edge, carried_by(edge, error, trace.input_)
        return machine.complete(task, trace, None)
    machine.arrived.appendleft(Outcome(task, trace, TRY_AGAIN))
    return True


def raise_cost_limit(machine: "Machine") -> None:
    machine.failed = machine.cost_limit.stopped[0]
    raise machine.running[machine.failed].error


def cut_off(trace: Trace) -> None:
    trace.error = trace.error or Cancelled("The call was cancelled.")
    if trace.context is not None:
        trace.context.revoke()


def _give_up_inside(machine: "Machine", drive: Drive, task: Task, failed: Task, error: NodeError) -> list[Task]:
    """Cancel the calls inside a batch or nested graph, and undo them and its finished steps. Returns its tasks."""
    if machine.cost_limit.stopped:
        raise_cost_limit(machine)
    machine.throttle.release()
    cursor, attempts, recorder = machine.cursor, machine.attempts, machine.recorder
    inside = cursor.inside(task)
    traces = [each.trace for each in reversed(inside) if each.trace and each.stage in ("running", "open")]
    calls = [(each, machine.running.pop(each)) for each in inside if each in machine.running]
    drive.pool.cancel_calls({each for each, _ in calls})
    for trace in traces:
        cut_off(trace)
    for each, trace in calls:
        cursor.note_used_up(each, trace.input_)
    if recorder is not None:
        recorder.stopped(calls, attempts.undo(each for each, _ in calls), failed, error)
    touched_beside = attempts.undo_inside(task)
    cursor.note_used_up(task, task.opened_with or {})
    root = cursor.frame.instance
    close_questions(root, [each for each in waiting_questions(root, cursor) if task.address.covers(each.address)])
    cursor.drop_inside(task)
    if recorder is not None:
        recorder.gave_up(task, inside, attempts.first_version, touched_beside)
    for trace in traces:
        for hook in machine.hooks:
            hook.after_step(trace)
    if drive.stopped_for in inside:
        drive.stopped_for = None
    return inside


def _make_one_call_of(machine: "Machine", task: Task) -> Trace:
    """A batch or nested graph that was given up goes on as a call that is still running."""
    is_new, trace = task.trace is None, machine.trace_of_whole(task)
    task.stage, task.trace, machine.running[task] = "running", trace, trace
    trace.input_, trace.ended, trace.listener = task.ports(), time(), machine.on_note
    for hook in machine.hooks if is_new else ():
        hook.before_step(trace)
    return trace


def _undo_to_go_on(machine: "Machine", task: Task, trace: Trace) -> None:
    _undo(machine, task, trace)
    if machine.recorder is not None:
        trace.input_ = task.ports()


def _undo(machine: "Machine", task: Task, trace: Trace) -> None:
    if trace.context is not None:
        trace.context.revoke()
    machine.cursor.note_used_up(task, trace.input_)
    contested = machine.attempts.undo([task])
    if machine.recorder is not None:
        machine.recorder.attempt_failed(task, trace, contested)
