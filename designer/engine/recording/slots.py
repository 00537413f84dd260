"""What each slot of a live run holds. `designer.runs.stored` lists their kinds."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from designer.engine.cursor import Cursor
from designer.engine.instance import Instance, Turn, saves_itself
from designer.engine.tasks import Task
from designer.runs.address import ROOT, Address
from designer.runs.stored import Slot, TaskRecord
from designer.state.access import is_computed
from designer.state.model import stored_values
from designer.values.classes import name_of
from designer.values.code import attributes
from designer.values.fitting import layout_text
from designer.values.shapes import hidden_names


def instances(root: Instance, cursor: Cursor | None) -> Iterator[tuple[Address, Instance]]:
    """All that has state now: the lasting instances, and those made for a call that is under way."""
    yield from root.lasting()
    for task in cursor.walk() if cursor else ():
        if task.inner is not None and task.node.in_flow:
            yield from task.inner.instance.lasting(task.inner.scope)


def state_slots(scope: Address, instance: Instance) -> Iterator[tuple[Slot, object]]:
    state = instance.state
    if state is None:
        return
    yield Slot.of("class", scope), type(state)
    yield Slot.of("model", scope), model_record(state)
    for key, value in stored_values(state).items():
        yield Slot.of("state", scope, key), value
    for name, value in (state.__pydantic_private__ or {}).items():
        yield Slot.of("private", scope, name), value


def layout_slots(scope: Address, instance: Instance) -> Iterator[tuple[Slot, object]]:
    """What resuming compares with the code as it then is."""
    cls = instance.state_class
    if scope == ROOT or cls.__pydantic_fields__:
        yield Slot.of("layout", scope), (instance.schema.name, layout_text(cls))


def question_slots(scope: Address, instance: Instance) -> Iterator[tuple[Slot, object]]:
    if instance.questions_closed:
        yield Slot.of("closed", scope), instance.questions_closed


def model_record(state: BaseModel) -> tuple[str, ...]:
    return (name_of(type(state)), *sorted(state.model_fields_set))


def is_transient(slot: Slot, instance: Instance | None) -> bool:
    """Whether a slot stays out of durable stores."""
    if slot.kind == "state" and instance is not None:
        return slot.name in hidden_names(instance.state_class)
    return slot.kind in ("private", "class", "vars")


def node_slot(scope: Address, instance: Instance, name: str) -> tuple[Slot, Any]:
    func = instance.callees[name].func
    if saves_itself(func):
        return Slot.of("node", scope, name), func.dump_state()
    return Slot.of("vars", scope, name), attributes(func)


def turn_record(instance: Instance, cursor: Cursor | None) -> tuple[object, ...]:
    turn: Turn = cursor.inner_turns.get(instance, instance.turn) if cursor else instance.turn
    return (*turn, instance.has_run)


def task_record(task: Task) -> TaskRecord | None:
    """None if the task needs no slot. A running task is recorded as ready: after a crash it runs again."""
    record = _place_of(task)
    if (visits := task.frame.visits) and record is not None and task.batch is None and any(visits.values()):
        record["visits"] = {name: count for name, count in visits.items() if count}
    return record


def _place_of(task: Task) -> TaskRecord | None:
    stage, node = task.stage, task.node
    if stage == "finished" or stage == "done":
        # A batch call is "done" as soon as it is counted, which restoring does again.
        record: TaskRecord = {"stage": "finished" if task.batch else stage, "output": task.output}
        if task.caught is not None:
            record["caught"] = task.caught.target.name
        return record if task.unwritten is None else {**record, "unwritten": task.unwritten}
    if stage == "gone" or (task.batch is not None and stage != "open" and not task.extra and task.inquiry is None):
        return None
    record = {"stage": stage if stage == "open" or stage == "waiting" else "ready"}
    if task.inquiry is not None:
        record["inquiry"] = task.inquiry.record()
    if task.via is not None:
        record |= {"via": task.via.source, "value": task.value}
        if task.via.on_error is not None:
            record["via_error"] = True
    if task.given is not None and (task.batch is None or (node.is_break and stage != "waiting")):
        record["given"] = task.given
    if task.reads is not None:
        record["reads"] = detached_reads(task)
    if task.extra:
        record["extra"] = task.extra
    if task.items is not None and task.opened_with is not None:
        record["items"] = {port: task.opened_with[port] for port in node.for_each}
    return record


def detached_reads(task: Task) -> dict[str, object]:
    """What a task has read that reading again would not give: a getter's result, or a value since replaced."""
    state = task.frame.instance.state
    stored = stored_values(state)
    return {
        key: value
        for key, value in (task.reads or {}).items()
        if is_computed(state, key) or key not in stored or stored[key] is not value
    }
