"""Look at all that a call or a condition could have changed, and at no more."""

from designer.engine.cursor import Cursor, Journal
from designer.engine.recording.capture import Capture
from designer.engine.tasks import Task
from designer.graph.mapping import Port
from designer.runs.address import ROOT, Address
from designer.runs.trace import Trace
from designer.state.context import Context
from designer.values.frozen import Frozen, same
from designer.values.walking import PLAIN


def look_at_call(capture: Capture, cursor: Cursor | None, task: Task, trace: Trace) -> None:
    """For one that has left its ports as they were."""
    frame, node = task.frame, task.node
    if node.reads or node.writes:
        capture.keys(frame.scope, frame.instance, node.state_usage)
    if trace.context is not None:
        _look_through(capture, frame.scope, trace.context)
    if frame.instance.own_nodes:
        capture.node(frame.scope, frame.instance, node.name)
        callee = frame.instance.callees[node.name]
        if callee.is_nested and not node.in_flow:
            capture.turn(task.address, callee.func, cursor)


def look_at_conditions(capture: Capture, journal: Journal) -> None:
    for frame, context in journal.contexts:
        if frame.parent is None or frame.parent.inner is frame:
            _look_through(capture, frame.scope, context)
    journal.contexts.clear()


def edited_ports(capture: Capture, task: Task, trace: Trace, before: Frozen) -> dict[Port, Frozen]:
    """The ports whose values the call changed in place, each as it was. State reads are looked at by key."""
    edited, earlier = {}, None
    for port, value in trace.input_.items():
        if type(value) not in PLAIN and (port not in task.node.facts.state_ports or port in task.node.for_each):
            earlier = earlier or before.by_key()
            old = earlier.get(port)
            if old and old.kind != "scalar" and not same(capture.tracker.freeze(value, old), old):
                edited[port] = old
    return edited


def _look_through(capture: Capture, scope: Address, context: Context) -> None:
    capture.keys(scope, context.owner, context.usage)
    if context.shared is not context:
        capture.keys(ROOT, capture.root, context.shared.usage)
