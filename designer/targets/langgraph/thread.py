"""The debugged run's own copy of a LangGraph thread. It lives in a history's slots, so any version can be restored."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from designer.runs import stored
from designer.runs.address import Address
from designer.runs.stored import Slot, StepFacts
from designer.runs.trace import Route
from designer.runs.view import RunView
from designer.store import History, Version
from designer.targets.langgraph.checkpoints import NAMESPACE_SEPARATOR, Level, Progress
from designer.values.frozen import Frozen, same
from designer.values.tracker import Tracker


class Thread:
    """Changes gather until `commit`. A `Level` or a state is replaced and never changed, so any thread may look."""

    def __init__(self, history: History) -> None:
        self.history, self.tracker = history, Tracker()
        self.head: int | None = None
        self.branch: int | str = 0
        """After a rewind, the name of the one that the next version will start."""
        self.levels: dict[str, Level] = {}
        self.states: dict[Address, dict[str, Frozen]] = {}
        """What the user sees: each graph's checkpoint, with the writes of the tasks that have finished since."""
        self._changes: dict[Slot, Frozen | None] = {}
        self._marks: set[Slot] = set()

    @property
    def has_changes(self) -> bool:
        return bool(self._changes)

    @property
    def has_marks(self) -> bool:
        return bool(self._marks)

    def go_to(self, version: int, branch: int | str) -> None:
        slots = stored.slots_at(self.history, version)
        progress: dict[str, dict[str, Progress]] = defaultdict(dict)
        for slot, frozen in slots.items():
            if slot.kind == "progress":
                namespace, _, task_id = str(slot.name).rpartition(NAMESPACE_SEPARATOR)
                progress[namespace][task_id] = Progress.read(frozen)
        saved = ((slot, frozen) for slot, frozen in slots.items() if slot.kind == "checkpoint")
        self.levels = {str(slot.name): Level.read(slot, frozen, progress[str(slot.name)]) for slot, frozen in saved}
        self.states = RunView(self.history).states(version)
        self.head, self.branch, self._changes = version, branch, {}
        self._marks = {slot for slot in slots if slot.kind == "task"}

    def put(self, level: Level) -> None:
        if (old := self.levels.get(level.namespace)) is not None and old.progress:
            self._changes |= {old.slot_of(task_id): None for task_id in old.progress.keys() - level.progress.keys()}
        self.levels[level.namespace] = level
        self._changes[level.slot] = level.frozen()

    def put_progress(self, namespace: str, progress: Progress) -> None:
        level = self.levels[namespace]
        self.levels[namespace] = level._replace(progress={**level.progress, progress.task_id: progress})
        self._changes[level.slot_of(progress.task_id)] = progress.frozen(self.tracker)

    def show(self, scope: Address, state: dict[str, Frozen]) -> None:
        old = self.states.get(scope, {})
        changes = {
            Slot.of("state", scope, key): new
            for key in old | state
            if (was := old.get(key)) is not (new := state.get(key)) and not same(was, new)
        }
        # They come first, so that a store which cannot hold a value names its key.
        self._changes = changes | self._changes | changes
        self.states[scope] = state

    def mark(self, address: Address, record: stored.TaskRecord | None) -> None:
        """Tell those who read the run without LangGraph about a call: a turn's input, or a question."""
        if record is not None:
            self._marks.add(slot := Slot.of("task", address))
            self._changes[slot] = self.tracker.freeze(record)
        elif self._marks and (slot := Slot.of("task", address)) in self._marks:
            self._marks.remove(slot)
            self._changes[slot] = None

    def keep(self, slot: Slot, value: object) -> None:
        """It is saved with the next version."""
        self._changes[slot] = self.tracker.freeze(value)

    def mark_class(self, scope: Address, cls: type | None) -> None:
        """A state that comes or goes together with its class has not been changed by anyone."""
        self._changes[Slot.of("class", scope)] = None if cls is None else self.tracker.freeze(cls)

    def forget_inside(self, task_namespace: str) -> list[str]:
        """Drop the graphs that a finished task has run, and return their namespaces."""
        if len(self.levels) == 1:
            return []
        inside = [namespace for namespace in self.levels if namespace.startswith(task_namespace)]
        for level in map(self.levels.pop, inside):
            self._changes |= dict.fromkeys([level.slot, *map(level.slot_of, level.progress)])
            if level.scope in self.states and not any(each.scope == level.scope for each in self.levels.values()):
                self.show(level.scope, {})
                self.mark_class(level.scope, None)
                del self.states[level.scope]
        return inside

    def commit(
        self,
        cause: str,
        status: str,
        step: StepFacts | None = None,
        values: Mapping[str, Frozen] | None = None,
        routes: Sequence[Route] = (),
    ) -> Version:
        history, branch, meta = self.history, self.branch, stored.details(step, routes)
        if isinstance(branch, str) or history.head_of(branch) not in (None, self.head):
            meta |= stored.opening(branch if isinstance(branch, str) else None)
            branch = max(history.branches) + 1
        classes = [slot for slot in self._changes if slot[0] == "class"]
        version = history.commit(self.head, branch, cause, self._changes, values, meta, classes, status)
        self.head, self.branch, self._changes = version.number, branch, {}
        return version
