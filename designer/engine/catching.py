"""Which failures a graph may handle, and which of its nodes handles one."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from designer.engine.errors import NodeError
from designer.engine.instance import Callee
from designer.engine.plan import EdgePlan
from designer.engine.tasks import Task, without_our_frames
from designer.errors import Unrecoverable, describe
from designer.graph.failures import ERROR, INPUT, ErrorTypes
from designer.graph.ports import Ports, unwrap
from designer.runs.trace import Trace
from designer.values.copying import copy_value


class Handler(NamedTuple):
    """`edge` is None if the task's fallback is to be called."""

    task: Task
    edge: EdgePlan | None


def own_exception(error: BaseException) -> BaseException:
    """What the user's code raised, also where a node runs a graph of its own."""
    while isinstance(error, NodeError) and error.__cause__ is not None:
        error = error.__cause__
    return error


def is_of(error: BaseException, types: ErrorTypes) -> bool:
    return isinstance(own_exception(error), types)


def is_recoverable(error: BaseException) -> bool:
    """A client may have wrapped one of our own signals in an error of its own, as the OpenAI SDK does."""
    return isinstance(own_exception(error), Exception) and not any(
        isinstance(each, Unrecoverable) for each in _with_causes(error)
    )


def find_handler(failed: Task, error: BaseException) -> Handler | None:
    """The innermost. The failed call's own fallback has had its turn by now."""
    for task in (failed, *failed.ancestors()) if is_recoverable(error) else ():
        if task.inner is not None and task.node.declared.fallback is not None:
            return Handler(task, None)
        for edge in task.node.error_edges if task.batch is None else ():
            if edge.on_error is not None and is_of(error, edge.on_error):
                return Handler(task, edge)
    return None


def fallback_of(task: Task) -> Callee:
    """One with a state of its own, such as a Chat, starts afresh each time."""
    callee = Callee.of(task.node.declared.fallback)
    if not callee.is_stateful:
        return callee
    func = copy_value(callee.func)
    func.reset()
    return replace(callee, func=func, is_stateful=False)


def carried_by(edge: EdgePlan, error: BaseException, ports: Ports) -> dict[str, object]:
    """A break shows it to a person, so there it is plain data."""
    if edge.target.is_break and not edge.target.for_each:
        return {ERROR: describe(own_exception(error)), INPUT: unwrap(ports)}
    return {ERROR: own_exception(error), INPUT: ports}


def note_handled(trace: Trace, error: BaseException, where: Task, edge: EdgePlan | None) -> None:
    """`where` is the call that raised, which for a batch or a nested graph is one inside it."""
    from traceback import format_exception

    cause = without_our_frames(own_exception(error))
    outcome = f"the fallback of {trace.name!r} was called" if edge is None else f"went on to {edge.target.name!r}"
    message = f"Node {where.name!r} raised {describe(cause)} ({outcome})"
    trace.note("handled", (type(cause).__name__, message, "".join(format_exception(cause))))


def _with_causes(error: BaseException) -> Iterator[BaseException]:
    found = [error]
    for each in found:
        yield each
        linked = (each.__cause__, *(each.exceptions if isinstance(each, BaseExceptionGroup) else ()))
        found += [link for link in linked if link is not None and not any(link is seen for seen in found)]
