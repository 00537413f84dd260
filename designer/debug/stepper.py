"""Where one action of the debugger stops."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from designer.debug.breakpoints import Breakpoint, Breakpoints, Stop
from designer.engine.diagram import Diagram
from designer.engine.slots import scope_of
from designer.engine.tasks import Task
from designer.engine.trace import NodePath, Trace
from designer.errors import DesignerError
from designer.graph.ports import Ports
from designer.store import Version

MODEL_CALL_LIMIT = 200
"""A loop of paid calls must pause long before a loop of free steps does."""


class Stepper:
    """The machine's gate for one action. `wanted` says which tasks the action itself covers."""

    def __init__(
        self,
        diagram: Diagram,
        wanted: Callable[[Task], bool],
        breakpoints: Breakpoints,
        *,
        visits: Mapping[NodePath, int],
        reported: set[Task],
        names: Mapping[str, Any],
        step_limit: int | None,
    ) -> None:
        self.stop: Stop | None = None
        self.wanted = wanted
        self._diagram = diagram
        self._breakpoints = breakpoints
        self._visits = Counter(visits)
        self._visit_of: dict[Any, int] = {}
        self._reported = reported
        """Tasks that the user has already been shown, so that going on does not stop at them again."""
        self._names = names
        self._steps_left = self._step_limit = step_limit
        self._model_calls = 0
        self._changed: set[tuple[NodePath, str]] = set()

    def request(self, stop: Stop) -> None:
        self.stop = self.stop or stop

    def admits(self, task: Task) -> bool:
        if self._changed:
            self._check_changes({})
        if self.stop is None and task not in self._reported:
            self.stop = self._stop_before(task)
        if self.stop is None and not self.wanted(task):
            self.stop = Stop("step", f"Paused before {task.name}")
        if self.stop is None and self._steps_left == 0:
            self.stop = Stop("limit", f"Paused after {self._step_limit:,} steps without a stop. Is this loop endless?")
        if self.stop is None and self._step_limit is not None and self._model_calls >= MODEL_CALL_LIMIT:
            calls = f"{self._model_calls:,} model calls"
            self.stop = Stop("limit", f"Paused after {calls} without a stop. Is this loop endless?")
        if self.stop is not None:
            return False
        self._reported.discard(task)
        if not _is_batch(task):
            path = task.path
            self._visits[path] += 1
            self._visit_of[task.address] = self._visits[path]
            if self._steps_left is not None:
                self._steps_left -= 1
        return True

    def stops_for(self, task: Task) -> bool:
        hit = self.stop and self.stop.breakpoint
        return hit is not None and hit.key is None and not hit.after

    def saw(self, trace: Trace) -> None:
        if trace.notes:
            self._model_calls += len(trace.model_calls)
        address = (*trace.scope, (trace.node, trace.index))
        visit = self._visit_of.pop(address, None)
        if visit is None:  # A nested graph that an earlier action entered.
            self._visits[trace.path] += 1
            visit = self._visits[trace.path]
        if not self._breakpoints:
            self._changed.clear()
            return
        names = _port_names(trace.input_) | {"output": trace.output, "visit": visit}
        for each in self._at(trace.path, visit, after=True):
            self.stop = self.stop or each.check({**self._names, **names, "state": self._state_of(trace.path[:-1])})
        self._check_changes(names)

    def note(self, version: Version) -> None:
        if self._breakpoints:
            for slot in version.entries:
                if slot[0] == "state" and version.cause in ("step", "change") and self._is_real_change(version, slot):
                    self._changed.add((tuple(name for name, _ in scope_of(slot)), str(slot[-1])))

    def _is_real_change(self, version: Version, slot: Any) -> bool:
        """Not the birth or the end of a graph that is made afresh for each call."""
        return ("class", *slot[1:-1]) not in version.entries

    def _check_changes(self, names: dict[str, Any]) -> None:
        changed, self._changed = self._changed, set()
        for each in self._breakpoints:
            if each.enabled and (each.path, each.key) in changed:
                self.stop = self.stop or each.check({**self._names, **names, "state": self._state_of(each.path)})

    def _stop_before(self, task: Task) -> Stop | None:
        # A batch's breakpoint is for each of its calls, where the item is known.
        if not self._breakpoints or _is_batch(task):
            return None
        visit = self._visits[task.path] + 1
        for each in self._at(task.path, visit, after=False):
            ports: Ports = {}
            if each.when:
                with suppress(DesignerError):  # The call itself will report it.
                    ports = task.ports()
                assert self._diagram.machine is not None
                self._diagram.machine.cursor.touch(task)
            names = {**self._names, **_port_names(ports), "state": task.frame.instance.state, "visit": visit}
            if stop := each.check(names):
                return stop
        return None

    def _at(self, path: NodePath, visit: int, *, after: bool) -> list[Breakpoint]:
        return [
            each
            for each in self._breakpoints
            if each.enabled and each.key is None and (each.path, each.after) == (path, after)
            if each.visit in (None, visit)
        ]

    def _state_of(self, path: NodePath) -> Any:
        machine = self._diagram.machine
        for task in machine.cursor.walk() if machine and path else ():
            if task.inner is not None and task.path == path:
                return task.inner.instance.state
        instance = self._diagram
        for name in path:
            instance = instance[name]
        return instance.state


def _is_batch(task: Task) -> bool:
    return bool(task.node.for_each) and task.batch is None


def _port_names(ports: Ports) -> dict[str, Any]:
    return {**{port: value for port, value in ports.items() if isinstance(port, str)}, "input": ports}
