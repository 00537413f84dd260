"""Undo what has not been saved: the changes of calls that did not finish, or of an edit that was refused."""

from collections.abc import Collection, Hashable, Iterable, Mapping

from designer.engine.cursor import Cursor
from designer.engine.instance import Instance
from designer.engine.recording.capture import Capture, Changes
from designer.engine.recording.reach import edited_ports, look_at_call
from designer.engine.recording.slots import instances, is_transient
from designer.engine.tasks import Task
from designer.runs.address import ROOT
from designer.runs.stored import Slot
from designer.runs.trace import Trace
from designer.state.attempts import key_of, overwrite
from designer.state.model import stored_values
from designer.values.frozen import Frozen
from designer.values.thawing import thaw


def roll_back(
    capture: Capture,
    cursor: Cursor | None,
    calls: list[tuple[Task, Trace]],
    inputs: Mapping[Task, Frozen],
    contested: Collection[Hashable],
) -> None:
    """The `contested` keys, which calls beside these have written too, stay as they are. So do the hidden."""
    # The inputs come first and are put back in place, since they may be part of the state.
    was_edited = [task in inputs and _give_back_ports(capture, task, trace, inputs[task]) for task, trace in calls]
    for (task, trace), has_edited in zip(calls, was_edited, strict=True):
        spared = {
            Slot.of("state", scope, key)
            for scope, instance in ((ROOT, capture.root), (task.frame.scope, task.frame.instance))
            for key in (stored_values(instance.state) if contested else ())
            if key_of(instance.state, key) in contested
        }
        before = dict(capture.slots)
        if has_edited:
            capture.everything(cursor)
        else:
            look_at_call(capture, cursor, task, trace)
        if changed := changed_since(capture, before, spared):
            live = dict(instances(capture.root, cursor))
            shown = {slot: old for slot, old in changed.items() if not _is_hidden(slot, live.get(slot.address))}
            capture.undo(shown, cursor)
        _give_back_reads(capture, task)


def changed_since(capture: Capture, before: Mapping[Slot, Frozen], spared: Iterable[Slot] = ()) -> Changes:
    """What each slot that has changed held before."""
    slots = (before.keys() | capture.slots.keys()).difference(spared)
    return {slot: before.get(slot) for slot in slots if before.get(slot) is not capture.slots.get(slot)}


def _give_back_ports(capture: Capture, task: Task, trace: Trace, before: Frozen) -> bool:
    """Whether the call had changed any."""
    earlier = {port: thaw(old) for port, old in edited_ports(capture, task, trace, before).items()}
    if copies := {port: value for port, value in earlier.items() if not overwrite(trace.input_[port], value)}:
        task.extra = (task.extra or {}) | copies
    return bool(earlier)


def _give_back_reads(capture: Capture, task: Task) -> None:
    saved = capture.slots.get(Slot.of("task", task.address))
    if saved and (detached := saved.by_key().get("reads")) and detached.length == len(task.node.read_keys):
        task.reads = thaw(detached)


def _is_hidden(slot: Slot, instance: Instance | None) -> bool:
    return slot.kind in ("state", "private") and is_transient(slot, instance)
