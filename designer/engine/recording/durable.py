"""Attach an instance to a store, and take exact snapshots with a serializer."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from designer.engine.recording.recorder import Recorder
from designer.engine.recording.restore import Supplied, restore
from designer.engine.recording.secrets import Secrets
from designer.engine.recording.shared import SHARED, shared_within
from designer.engine.recording.slots import (
    instances,
    is_transient,
    layout_slots,
    node_slot,
    question_slots,
    state_slots,
    task_record,
    turn_record,
)
from designer.runs.errors import ResumeError
from designer.runs.stored import Slot
from designer.store import ConflictError, History, RunExistsError
from designer.store.opening import opened
from designer.values.collector import collector_paused
from designer.values.fitting import Fit, OnMisfit, is_empty
from designer.values.sharing import rejoin
from designer.values.thawing import thaw
from designer.values.tracker import Tracker

if TYPE_CHECKING:
    from designer.engine.diagram import Diagram

SNAPSHOT_FORMAT = 1


def create_run(diagram: "Diagram", store: Any, *, resume: bool) -> None:
    """With no store, the history is in memory only and takes any value."""
    store, schema = opened(store), diagram.schema
    schema.validate()
    try:
        history = History.create(store, diagram.run_id, diagram.partition, schema.name, schema.state_classes())
        _save_first_version(diagram, history)
    except (RunExistsError, ConflictError):
        if not resume:
            raise
        resume_run(diagram, store, None, None)


@collector_paused()
def resume_run(
    diagram: "Diagram", store: Any, version: int | None, state: Supplied, on_misfit: OnMisfit = "refuse"
) -> None:
    history = History.open(opened(store), diagram.run_id, diagram.partition, diagram.schema.state_classes())
    recorder = diagram.recorder = Recorder(diagram, history)
    if not len(history):  # Its process died before the first version, or is about to save it.
        try:
            with history.ownership.held():
                diagram.state = diagram.state if state is None else state
                recorder.sync("create")
            return
        except ConflictError:
            if not history.refresh():
                raise
    at = history[len(history) - 1 if version is None else version]
    recorder.supplied, recorder.on_misfit = state, on_misfit
    recorder.go_to(at.number, at.branch)


def _save_first_version(diagram: "Diagram", history: History) -> None:
    """If it cannot be saved, the run is removed again. Only its owner can know that nobody else has begun it."""
    with history.ownership.held():
        diagram.recorder = Recorder(diagram, history)
        try:
            diagram.recorder.sync("create")
        except ConflictError:
            raise
        except Exception:
            if history.store is not None and not len(history) and not history.refresh():
                history.store.delete(diagram.run_id, diagram.partition)
            raise


def dump_exact(diagram: "Diagram", serializer: Any) -> object:
    """All that a store would keep of this moment, the cursor included."""
    cursor = diagram.cursor
    slots: dict[Slot, object] = {}
    for scope, instance in instances(diagram, cursor):
        nodes = [node_slot(scope, instance, name) for name in instance.own_nodes if instance.callees[name].is_stateful]
        own = [*state_slots(scope, instance), *nodes, (Slot.of("turn", scope), turn_record(instance, cursor))]
        own += *layout_slots(scope, instance), *question_slots(scope, instance)
        slots |= {slot: value for slot, value in own if not is_transient(slot, instance)}
    for task in cursor.walk() if cursor else ():
        if (record := task_record(task)) is not None:
            slots[Slot.of("task", task.address)] = record
    secrets, tracker = Secrets(), Tracker()
    secrets.note_all(diagram, cursor)
    plain = {tuple(slot): secrets.slot(slot, tracker.freeze(value)) for slot, value in slots.items()}
    if shared := shared_within(slots):
        plain[tuple(SHARED)] = tracker.freeze(shared)
    return serializer.dump({"format": SNAPSHOT_FORMAT, "run_id": diagram.run_id, "slots": plain})


def load_exact(diagram: "Diagram", saved: object, serializer: Any, fit: Fit) -> str:
    """Returns the snapshot's run id."""
    snapshot = thaw(serializer.read(saved, diagram.schema.state_classes()), fit=fit)
    if not isinstance(snapshot, Mapping) or not {"format", "run_id", "slots"} <= snapshot.keys():
        raise ResumeError("This is no snapshot from dump_state(serializer).")
    if snapshot["format"] > SNAPSHOT_FORMAT:
        fault = f"The snapshot has format {snapshot['format']}, and this release reads up to {SNAPSHOT_FORMAT}."
        raise ResumeError(f"{fault} Upgrade the package to load it.")
    recorder, current = diagram.recorder, diagram.state
    excluded = [key for key, field in diagram.state_class.model_fields.items() if field.exclude]
    # A nested model has excluded fields too.
    excluded += [key for key in diagram.state_class.model_fields if isinstance(getattr(current, key, None), BaseModel)]
    handles = {key: getattr(current, key) for key in excluded if not is_empty(getattr(current, key, None))}
    slots = {Slot(key): value for key, value in snapshot["slots"].items()}
    rejoin(slots, slots.get(SHARED, ()))
    cursor = restore(diagram, slots, recorder.journal if recorder else None, handles or None, fit)
    diagram.machine = None
    if recorder is None:
        diagram.run_id = snapshot["run_id"]
    if cursor is not None:
        diagram.install(cursor)
    if recorder is not None:
        recorder.journal.tasks.clear()
        recorder.secrets.note_all(diagram, cursor)
        recorder.capture.all_tasks(cursor)
    return diagram.run_id
