"""RunView: a run as it was at one version, with the steps that led there."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from copy import copy
from typing import NamedTuple, Self

from designer.graph.ports import Ports
from designer.runs import stored
from designer.runs.address import ROOT, Address, NodePath
from designer.runs.renames import NO_RENAMINGS, Renamings
from designer.runs.step import Change, FunctionAt, Step, Steps
from designer.runs.stored import Slot
from designer.runs.trace import Route
from designer.store import History, Store, Version
from designer.values.frozen import Frozen

MAIN = "main"
_MARK_EVERY = 256

EdgesTaken = dict[tuple[NodePath, str, str], str]
"""Why each edge was last taken, by the path of its graph, its source and its target. The latest comes last."""


class TurnStart(NamedTuple):
    version: int
    ports: Ports


class _Mark(NamedTuple):
    """A view as it was at one version. Its lists only grow, so their lengths are enough."""

    view: "RunView"
    steps: int
    attempts: int
    visits: dict[NodePath, int]
    edges: EdgesTaken


class RunView:
    """Views of one history leave marks for each other, so that going to a version reads only the versions near it."""

    def __init__(
        self, history: History, function_at: FunctionAt = lambda path: None, renamings: Renamings = NO_RENAMINGS
    ) -> None:
        """The view before the first version. `visits` and `edges` use the names that `renamings` lead to."""
        self.history, self.renamings = history, renamings
        self._function_at = function_at
        self._marks: dict[int, _Mark] = {}
        self._branch_names = {0: MAIN}
        self._since_mark = 0
        self._clear()

    @classmethod
    def open(cls, store: Store, run_id: str, partition: str | None = None) -> Self:
        """A stored run at its latest version. None of the user's classes is needed: objects are read as dicts."""
        view = cls(History.open(store, run_id, partition, hints=None))
        return view.at(len(view.history) - 1) if len(view.history) else view

    def at(self, number: int) -> Self:
        view, unmarked = copy(self), []
        view._clear()
        for version in self.history.ancestry(number):
            if mark := self._marks.get(version.number):
                view._steps, view._attempts = mark.view._steps[: mark.steps], mark.view._attempts[: mark.attempts]
                view.version, view.visits, view.edges = version.number, mark.visits.copy(), mark.edges.copy()
                break
            unmarked.append(version)
        for version in reversed(unmarked):
            view.follow(version)
        return view

    def follow(self, version: Version) -> None:
        """Move on to a child of this view's version."""
        number, renamings = version.number, self.renamings
        if renamings.made:
            take(self.edges, renamings.routes(stored.routes_of(version), number))
        else:
            for edge, why in stored.edges_of(version):
                self.edges.pop(edge, None)
                self.edges[edge] = why
        if version.cause == "step":
            path = renamings.path(stored.path_of(version), number) if renamings.made else stored.path_of(version)
            self.visits[path] = self.visits.get(path, 0) + 1
            self._steps.append(number)
        if version.cause in ("step", "error"):
            self._attempts.append(number)
        self.version = number
        self._since_mark += 1
        # The larger the graph, the rarer the marks, which keeps their memory linear in the run's length.
        if self._since_mark >= _MARK_EVERY and self._since_mark >= len(self.visits) + len(self.edges):
            mark = _Mark(self, len(self._steps), len(self._attempts), self.visits.copy(), self.edges.copy())
            self._marks[number], self._since_mark = mark, 0

    # Steps

    @property
    def steps(self) -> Steps:
        """Those that succeeded."""
        return Steps(self._steps, self.step)

    @property
    def timeline(self) -> Steps:
        """The steps, and between them the attempts that failed."""
        return Steps(self._attempts, self.step)

    def step(self, version: int) -> Step:
        return Step(self.history, self.history[version], self._function_at)

    def place_in_timeline(self, step: Step) -> int:
        return bisect_left(self._attempts, step.version)

    def last_step(self, scope: Address = ROOT, version: int | None = None, *, or_failure: bool = False) -> Step | None:
        """The latest as seen from one call of a graph, which leaves out the other items of its batches."""
        for each in self._back_from(version):
            is_step = each.cause == "step" or (or_failure and each.cause == "error")
            if is_step and not _is_other_item(stored.address_of(each), scope):
                return self.step(each.number)
        return None

    @property
    def turns(self) -> list[TurnStart]:
        begun = [each for each in self._back_from(None) if stored.begins_turn(each)]
        return [TurnStart(each.number, stored.turn_input(each)) for each in reversed(begun)]

    @property
    def is_edited(self) -> bool:
        """Whether a state, an input or an output was changed by hand after the run had its first input."""
        first = self.turns[0].version
        causes = (each.cause for each in self._back_from(None) if each.number > first)
        return any(each in ("update", "reset", "load") for each in causes) or any(s.is_edited for s in self.steps)

    # States

    def state_keys(self, scope: Address = ROOT) -> list[str]:
        """Found without reading any value."""
        slots = map(Slot, self.history.keys_at(self.version) if self.version >= 0 else ())
        return [slot.name for slot in slots if slot.kind == "state" and slot.name and slot.address == scope]

    def value(self, key: str, scope: Address = ROOT) -> Frozen:
        return self.history.value_at(self.version, Slot.of("state", scope, key))

    def states(self, version: int | None = None) -> dict[Address, dict[str, Frozen]]:
        """The state of each graph that has one."""
        states: dict[Address, dict[str, Frozen]] = {}
        for slot, frozen in stored.slots_at(self.history, self.version if version is None else version).items():
            if slot.kind == "model":
                states.setdefault(slot.address, {})
            elif slot.kind == "state":
                states.setdefault(slot.address, {})[str(slot.name)] = frozen
        return states

    def state(self, scope: Address = ROOT, version: int | None = None) -> dict[str, Frozen]:
        return self.states(version).get(scope, {})

    def state_changes(self, scope: Address, version: int) -> dict[str, Change]:
        """Every key, with its value before the latest step and at this version."""
        after, last = self.state(scope, version), self.last_step(scope, version, or_failure=True)
        parent = None if last is None else self.history[last.version].parent
        before = after if parent is None else self.states(parent).get(scope, after)
        return {key: (before.get(key), after.get(key)) for key in after | before}

    def last_write(self, key: str, scope: Address, version: int) -> Step | None:
        """The step that gave a key its value. None if it was supplied or edited."""
        writer = self.history.last_change(Slot.of("state", scope, key), version)
        return self.step(writer.number) if writer and writer.cause == "step" else None

    @property
    def branches(self) -> dict[str, int]:
        """The number of each branch of the whole run, by name, oldest first."""
        names = self._branch_names
        for number in self.history.branches.keys() - names.keys():
            names[number] = stored.branch_name(self.history, number) or f"branch {number + 1}"
        return {names[number]: number for number in sorted(names)}

    def _clear(self) -> None:
        self.version = -1
        self.visits: dict[NodePath, int] = {}
        self.edges: EdgesTaken = {}
        self._steps: list[int] = []
        self._attempts: list[int] = []
        self._since_mark = 0

    def _back_from(self, version: int | None) -> Iterator[Version]:
        version = self.version if version is None else version
        return self.history.ancestry(version) if version >= 0 else iter(())


def failure_at(history: History, version: int) -> Step | None:
    """The attempt that a run stands at, if it failed and nothing but edits has happened since."""
    last = next(each for each in history.ancestry(version) if each.cause not in ("update", "change"))
    return Step(history, last) if last.cause == "error" else None


def take(edges: EdgesTaken, routes: Iterable[Route]) -> EdgesTaken:
    for scope, source, target, why in routes:
        key = (scope.path if scope else (), source, target)
        edges.pop(key, None)
        edges[key] = why
    return edges


def _is_other_item(address: Address, scope: Address) -> bool:
    parting = next(((ours, theirs) for ours, theirs in zip(address, scope, strict=False) if ours != theirs), None)
    return parting is not None and parting[0][0] == parting[1][0]
