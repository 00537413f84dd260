"""Keep up the slot that says which objects of a run are reached by several paths.

Searching a large state at every step would cost more than saving the step. So a step searches only the ends of long
containers, and keeps what was found before. All is searched when a turn begins or ends, and while the state is small.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from designer.engine.cursor import Cursor
from designer.engine.instance import Instance
from designer.engine.recording.capture import Capture
from designer.engine.recording.slots import instances, is_transient, task_record
from designer.engine.tasks import Task
from designer.runs.address import ROOT, Address
from designer.runs.stored import Slot
from designer.state.context import Usage
from designer.state.model import stored_values
from designer.values.sharing import Place, find_shared, follow
from designer.values.walking import PLAIN

SHARED = Slot.of("shared", ROOT)
_SMALL_STATE = 1000
_SHORT = 16


def shared_within(slots: Mapping[Slot, Any]) -> list[list[Place]]:
    """What the slot would hold for these values."""
    roots = {
        tuple(slot): _carried(value) if slot.kind == "task" else value
        for slot, value in slots.items()
        if slot.kind in ("state", "task")
    }
    return [places for _, places in find_shared(roots)[0]]


def _carried(record: Mapping[str, object]) -> dict[str, object]:
    """Restoring finds a batch's items in its input, and what a task has read may be a secret."""
    return {part: value for part, value in record.items() if part not in ("items", "reads")}


class _Group(NamedTuple):
    value: object
    places: list[Place]
    stored: list[Place]
    """With -1 for a last index. The places of a list's newest item are then the same at every step."""
    slots: set[Any]


class SharedObjects:
    def __init__(self, capture: Capture, cursor: Cursor | None, saved: Iterable[Sequence[Any]] = ()) -> None:
        self._capture = capture
        self._roots = _Roots(capture)
        self._roots.take_in_all(cursor)
        self._size = 0
        self._stored = [list(group) for group in saved]
        self._groups: list[_Group] = []
        for group in self._stored:
            found = [follow(self._roots, (Slot(slot), *steps), from_end=False) for slot, *steps in group]
            self._groups.append(self._group(found[0][0], [place for _, place in found]))

    @property
    def are_in_state(self) -> bool:
        return any(sum(place[0][0] == "state" for place in group.places) > 1 for group in self._groups)

    def update(self, touched: Collection[Task], cursor: Cursor | None, *, is_thorough: bool) -> None:
        """Called before a version is saved, once the capture has looked at what the step could reach."""
        capture, roots = self._capture, self._roots
        may_share = roots.take_in(touched)
        is_rearranged = False
        for slot, new in capture.changes.items():
            if slot[0] == "state" and new is not None and new.shape != "scalar" and new.shape != "text":
                # More has happened to a container than an append.
                old = capture.committed[slot]
                is_rearranged = is_rearranged or old is None or new.base is None or new.count <= old.count
        if not (may_share or is_rearranged or self._groups or is_thorough):
            return
        roots.clear()
        groups = self._still_shared(cursor)
        if is_thorough or (self._size <= _SMALL_STATE and is_rearranged):
            roots.take_in_all(cursor)
            found, self._size = find_shared(roots.of(roots.instances, None))
        else:
            found, _ = find_shared(roots.of({ROOT, *[task.frame.scope for task in touched]}, _SHORT), _SHORT)
        for value, places in found:
            earlier = groups[id(value)].places if id(value) in groups else ()
            groups[id(value)] = self._group(value, list(dict.fromkeys([*earlier, *places])))
        self._groups = list(groups.values())
        if (stored := [group.stored for group in self._groups]) != self._stored:
            self._stored = stored
            if stored:
                capture.keep(SHARED, stored)
            else:
                capture.drop([SHARED])

    def _still_shared(self, cursor: Cursor | None) -> dict[int, _Group]:
        """Also look again at each slot that may have changed through another path than its own."""
        changes, groups, stale = self._capture.changes, {}, set()
        for group in self._groups:
            has_changed = not changes.keys().isdisjoint(group.slots)
            if not has_changed and len(self._groups) > _SHORT:
                groups[id(group.value)] = group
                continue
            places = [place for place in group.places if follow(self._roots, place)[0] is group.value]
            if len(places) > 1:
                groups[id(group.value)] = self._group(group.value, places)
            if has_changed:
                stale |= group.slots if len(places) > 1 else group.slots.difference(changes)
        for slot in stale & self._capture.slots.keys() if stale else ():
            if slot in self._roots.tasks:
                self._capture.tasks([self._roots.tasks[slot]], cursor)
            elif slot.kind == "state":
                self._capture.keys(slot.address, self._roots.instances[slot.address], Usage(reads={slot.name}))
        return groups

    def _group(self, value: object, places: list[Any]) -> _Group:
        stored = [(tuple(place[0]), *follow(self._roots, place)[1][1:]) for place in places]
        return _Group(value, places, stored, {place[0] for place in places})


class _Roots(dict[Any, object]):
    """The live values of state and task slots, each fetched when it is first asked for."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self.instances: dict[Address, Instance] = {}
        self.tasks: dict[Slot, Task] = {}
        """Those that hold something changeable. A batch's calls get their items from the batch."""

    def __missing__(self, slot: Slot) -> object:
        if slot not in self._capture.slots:
            raise KeyError(slot)
        if slot[0] == "state":
            value = stored_values(self.instances[slot.address].state)[slot[-1]]
        else:
            value = _carried(task_record(self.tasks[slot]) or {})
        self[slot] = value
        return value

    def of(self, scopes: Iterable[Address], most_tasks: int | None) -> dict[Slot, object]:
        chosen: dict[Slot, object] = {}
        for scope in scopes:
            instance = self.instances.get(scope)
            for key, value in stored_values(instance.state).items() if instance and instance.state is not None else ():
                if type(value) not in PLAIN and not is_transient(slot := Slot.of("state", scope, key), instance):
                    chosen[slot] = self[slot] = value
        for slot in list(islice(reversed(self.tasks), most_tasks)):
            if slot in self._capture.slots:
                chosen[slot] = self[slot]
            else:
                del self.tasks[slot]
        return chosen

    def take_in_all(self, cursor: Cursor | None) -> None:
        self.instances, self.tasks = dict(instances(self._capture.root, cursor)), {}
        self.take_in(cursor.walk() if cursor else ())

    def take_in(self, tasks: Iterable[Task]) -> bool:
        """Whether any of them has had something changeable in its hands that may now be in two places."""
        may_share = False
        for task in tasks:
            if task.frame.parent is not None:
                self.instances[task.frame.scope] = task.frame.instance
            if task.stage == "gone":
                continue
            if task.batch is None and _passes_on(task):
                self.tasks[Slot.of("task", task.address)] = task
                may_share = True
            may_share = may_share or _reaches_widely(task)
        return may_share


def _passes_on(task: Task) -> bool:
    """Whether a node may yet get anything changeable from its slot."""
    if task.stage not in ("finished", "done"):
        return bool(task.given) or type(task.value) not in PLAIN
    output, keys = task.output, task.node.keys_passed_on
    if type(output) is dict and keys is not None:
        return not PLAIN.issuperset(map(type, map(output.get, keys)))
    return type(output) not in PLAIN


def _reaches_widely(task: Task) -> bool:
    """Whether its call may have taken an object from one place and put it in another."""
    node = task.node
    if type(task.output) not in PLAIN and (node.reads or node.joins or len(node.writes) > 1):
        return True
    return task.trace is not None and task.trace.context is not None
