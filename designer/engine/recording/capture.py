"""Compare a live run with its last recorded slots, and put it back to them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from designer.engine.cursor import Cursor
from designer.engine.instance import Instance
from designer.engine.recording.slots import (
    detached_reads,
    instances,
    is_transient,
    layout_slots,
    model_record,
    node_slot,
    question_slots,
    state_slots,
    task_record,
    turn_record,
)
from designer.engine.tasks import Task
from designer.runs.address import Address
from designer.runs.stored import STATE_KINDS, Slot, TaskRecord
from designer.state.access import accessor
from designer.state.context import Usage
from designer.state.model import drop, put, stored_values
from designer.values.code import attributes
from designer.values.frozen import Frozen, same
from designer.values.shapes import hidden_names
from designer.values.thawing import thaw
from designer.values.tracker import Tracker

Changes = dict[Slot, Frozen | None]


class Capture:
    """`slots` is the run as last looked at, and `changes` how that differs from its last version."""

    def __init__(self, root: Instance, slots: dict[Slot, Frozen]) -> None:
        self.root = root
        self.slots = slots
        self.changes: Changes = {}
        self.transient: set[Slot] = set()
        self.tracker = Tracker()
        self.committed: Changes = {}
        """What each changed slot held before."""
        self.latest_output: tuple[Task, Frozen] | None = None
        """Saves freezing again, for its task's slot, an output that was frozen a moment ago."""
        self._owned: defaultdict[Address, set[Slot]] = defaultdict(set)
        self._fresh: dict[Address, list[Address]] = {}
        """For each nested graph made for one call, the scopes that go when the call ends."""
        self.readers: dict[Task, list[str]] = {}
        self._baselines: dict[object, dict[str, Frozen]] = {}
        for slot in slots:
            if slot.kind != "task":
                self._owned[slot.address].add(slot)

    def mark_committed(self) -> None:
        self.changes, self.committed, self.transient = {}, {}, set()

    def everything(self, cursor: Cursor | None) -> None:
        live = dict(instances(self.root, cursor))
        for scope, instance in live.items():
            self.instance(scope, instance, cursor)
        for scope in self._owned.keys() - live.keys():
            self._forget(scope)

    def instance(self, scope: Address, instance: Instance, cursor: Cursor | None) -> None:
        self.state(scope, instance)
        for slot, value in (*layout_slots(scope, instance), *question_slots(scope, instance)):
            self._look(scope, instance, slot, value)
        for name in instance.own_nodes:
            self.node(scope, instance, name)
        self.turn(scope, instance, cursor)

    def turn(self, scope: Address, instance: Instance, cursor: Cursor | None) -> None:
        self._look(scope, instance, Slot.of("turn", scope), turn_record(instance, cursor))

    def state(self, scope: Address, instance: Instance) -> None:
        present = set()
        for slot, value in state_slots(scope, instance):
            self._look(scope, instance, slot, value)
            present.add(slot)
        for slot in self._owned.get(scope, set()) - present:
            if slot.kind in STATE_KINDS:
                self._set(slot, None)

    def keys(self, scope: Address, instance: Instance, usage: Usage) -> None:
        """Look at what these reads and writes could have changed."""
        state = instance.state
        cls: Any = type(state)
        plans, model_slot = _plans(cls, scope, *usage.reads, *usage.writes)
        stored = stored_values(state) if state.__pydantic_extra__ else state.__dict__
        if usage.whole or plans is None or not plans.keys() <= stored.keys():
            self.state(scope, instance)
            return
        for key, (slot, appends, is_hidden) in plans.items():
            old, only_appended = self.slots.get(slot), appends and key not in usage.reads and key not in usage.replaced
            new = self.tracker.freeze_tail(stored[key], old) if only_appended else self.tracker.freeze(stored[key], old)
            if new is not old:
                self._changed(scope, slot, new, is_hidden)
        if usage.writes:
            model = self.slots.get(model_slot)
            if model is None or model.count != len(state.__pydantic_fields_set__) + 1:
                self._look(scope, instance, model_slot, model_record(state))

    def node(self, scope: Address, instance: Instance, name: str) -> None:
        if not instance.callees[name].is_stateful:
            return
        slot, value = node_slot(scope, instance, name)
        if slot.kind == "vars":
            # Only what calls have changed, so that a node reloaded with new settings keeps them.
            baseline = self._baseline(instance, name)
            now = {key: self.tracker.freeze(item, baseline.get(key)) for key, item in value.items()}
            value = {key: item for key, item in now.items() if not same(item, baseline.get(key))}
        self._look(scope, instance, slot, value)

    def tasks(self, touched: Iterable[Task], cursor: Cursor | None) -> None:
        for task in touched:
            record = None if task.stage == "gone" else task_record(task)
            if record is not None:
                slot = Slot.of("task", task.address)
                self._set(slot, self._frozen_task(task, record, slot))
            elif task.batch is not None or task.frame.tasks.get(task.node.name, task) is task:
                self._set(Slot.of("task", task.address), None)
            if record is not None and "reads" in record:
                self.readers[task] = list(record["reads"])
            elif self.readers:
                self.readers.pop(task, None)
            if task.node.in_flow:
                self._follow_fresh(task, cursor)

    def keep_replaced_reads(self) -> None:
        """After a write: keep the old value for each ready task that had read it."""
        self.tasks([task for task, keys in self.readers.items() if list(detached_reads(task)) != keys], None)

    def all_tasks(self, cursor: Cursor | None) -> None:
        live = list(cursor.walk()) if cursor else []
        wanted = {Slot.of("task", task.address) for task in live}
        self.drop([slot for slot in self.slots if slot.kind == "task" and slot not in wanted])
        self.tasks(live, cursor)

    def keep(self, slot: Slot, value: object) -> None:
        """Record a value that is no part of the live run."""
        self._set(slot, self.tracker.freeze(value, self.slots.get(slot)))

    def drop(self, slots: Iterable[Slot]) -> None:
        for slot in slots:
            self._set(slot, None)

    def undo(self, before: Changes, cursor: Cursor | None) -> None:
        """Give the live state and the stateful nodes these earlier values, in place."""
        live = dict(instances(self.root, cursor))
        for slot, frozen in before.items():
            instance = None if slot.kind == "task" else live.get(slot.address)
            if instance is not None:
                _put_back(instance, slot, frozen)
                self._set(slot, frozen)
                if cursor is not None and slot.kind == "state":
                    cursor.forget_reads(instance, [str(slot.name)])

    def _frozen_task(self, task: Task, record: TaskRecord, slot: Slot) -> Frozen:
        if (latest := self.latest_output) is not None and latest[0] is task and "output" in record:
            record["output"], self.latest_output = latest[1], None
            if len(record) == 2:  # As after nearly every step.
                return Frozen("dict", dict, ("stage", record["stage"], "output", latest[1].piece))
        new = self.tracker.freeze_once(record, old := self.slots.get(slot))
        return self._by_parts(record, old) if new.shape == "graph" else new

    def _follow_fresh(self, task: Task, cursor: Cursor | None) -> None:
        if task.inner is not None and task.stage == "open":
            if task.inner.scope not in self._fresh:
                made = dict(task.inner.instance.lasting(task.inner.scope))
                self._fresh[task.inner.scope] = list(made)
                for scope, instance in made.items():
                    self.instance(scope, instance, cursor)
        elif self._fresh:
            for scope in self._fresh.pop(task.address, ()):
                self._forget(scope)

    def _forget(self, scope: Address) -> None:
        self.drop(self._owned.pop(scope, ()))

    def _baseline(self, instance: Instance, name: str) -> dict[str, Frozen]:
        key = (instance.schema, name, id(instance.overrides.get(name)))
        if key not in self._baselines:
            pristine = attributes(instance.pristine(name))
            self._baselines[key] = {attribute: self.tracker.freeze(value) for attribute, value in pristine.items()}
        return self._baselines[key]

    def _look(self, scope: Address, instance: Instance, slot: Slot, value: object) -> None:
        old = self.slots.get(slot)
        new = self.tracker.freeze(value, old)
        if new.shape == "graph" and slot.kind == "turn":
            new = self._by_parts(value, old)
        if new is not old:
            self._changed(scope, slot, new, is_transient(slot, instance))

    def _changed(self, scope: Address, slot: Slot, new: Frozen, is_unstored: bool) -> None:
        self._set(slot, new)
        self._owned[scope].add(slot)
        if is_unstored:
            self.transient.add(slot)

    def _by_parts(self, record: Any, old: Frozen | None) -> Frozen:
        """A value that contains itself is stored whole or not at all, so it must not take the engine's record along."""
        freeze = self.tracker.freeze
        is_dict = isinstance(record, dict)
        new = freeze({key: freeze(part) for key, part in record.items()} if is_dict else tuple(map(freeze, record)))
        return old if old is not None and same(old, new) else new

    def _set(self, slot: Slot, frozen: Frozen | None) -> None:
        old = self.slots.get(slot)
        if frozen is old:
            return
        if frozen is self.committed.setdefault(slot, old):
            del self.committed[slot], self.changes[slot]
        else:
            self.changes[slot] = frozen
        if frozen is None:
            del self.slots[slot]
        else:
            self.slots[slot] = frozen


class _KeyPlan(NamedTuple):
    slot: Slot
    appends: bool
    is_hidden: bool


@lru_cache(maxsize=1024)
def _plans(cls: Any, scope: Address, *keys: str) -> tuple[Mapping[str, _KeyPlan] | None, Slot]:
    """How to look at these keys, or None if one of them runs code, and the slot of their model."""
    kinds, hidden = {key: accessor(cls, key).kind for key in keys}, hidden_names(cls)
    plans = {
        key: _KeyPlan(Slot.of("state", scope, key), kind == "append", key in hidden) for key, kind in kinds.items()
    }
    return None if "code" in kinds.values() else plans, Slot.of("model", scope)


def _put_back(instance: Instance, slot: Slot, frozen: Frozen | None) -> None:
    kind, key, state = slot.kind, str(slot.name), instance.state
    value: Any = None if frozen is None else thaw(frozen)
    if kind == "state" and frozen is None:
        drop(state, key)
    elif kind == "state":
        put(state, key, value)
    elif kind == "private" and frozen is None:
        state.__pydantic_private__.pop(key, None)
    elif kind == "private":
        state.__pydantic_private__[key] = value
    elif kind == "model" and frozen is not None:
        object.__setattr__(state, "__pydantic_fields_set__", set(value[1:]))
    elif kind == "node" and frozen is not None:
        instance.callees[key].func.load_state(value)
    elif kind == "vars":
        func, wanted = instance.callees[key].func, attributes(instance.pristine(key)) | (value or {})
        for attribute in attributes(func).keys() - wanted.keys():
            object.__delattr__(func, attribute)
        for attribute, item in wanted.items():
            object.__setattr__(func, attribute, item)
