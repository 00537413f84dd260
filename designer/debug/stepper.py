"""Where one move of the debugger stops."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from designer.debug import commands as do
from designer.debug.breakpoints import Breakpoint, Breakpoints, Stop
from designer.debug.expressions import names_for
from designer.debug.hits import Hit, Reports
from designer.debug.target import NextCall, Target
from designer.graph.ports import Ports
from designer.runs.address import Address, NodePath
from designer.runs.stored import changed_slots
from designer.runs.trace import Trace
from designer.runs.view import RunView
from designer.store import Version

MODEL_CALL_LIMIT = 200
"""A loop of paid calls must pause long before a loop of free steps does."""


class Reach(NamedTuple):
    """The calls that a move covers: `first` once, and any that `takes` accepts."""

    first: Address | None
    takes: Callable[[Address], bool]


def reach_of(move: do.Move, call: NextCall) -> Reach:
    at = call.address
    first, around = at if call.stage == "ready" else None, at.scope if at.item is None else at.scope.inner(at.node)
    match move:
        case do.StepOver() | do.StepLine() | do.Retry():
            return Reach(first, lambda other: other != at and at.covers(other))
        case do.StepInto() | do.ReplaceOutput():
            return Reach(first, lambda other: False)
        case do.StepOut():
            return Reach(None, lambda other: other != around and around.covers(other))
        case do.RunUntil(path):
            return Reach(first, lambda other: other.path != path or other.item is not None)
    return Reach(None, lambda other: True)


def reach_from_inside(move: do.Move) -> Reach:
    """For a move that begins half-way through a call."""
    match move:
        case do.Continue():
            return Reach(None, lambda other: True)
        case do.RunUntil(path):
            return Reach(None, lambda other: other.path != path or other.item is not None)
    return Reach(None, lambda other: False)


class Stepper:
    """Where one move stops between calls."""

    def __init__(
        self,
        target: Target,
        run: RunView,
        reach: Reach,
        breakpoints: Breakpoints,
        reports: Reports,
        names: Mapping[str, object],
        step_limit: int | None,
        memory_stop: Callable[[], Stop | None],
    ) -> None:
        self.stop: Stop | None = None
        self._target, self._run, self._breakpoints, self._reports = target, run, breakpoints, reports
        self._first, self._takes = reach
        self._only_opened: set[NodePath] = set()
        """Batches beyond the move's reach, which it goes into so as to stop at an item."""
        self._visits = defaultdict(int, run.visits)
        self._names = names
        self._steps_left = self._step_limit = step_limit
        self._model_calls = 0
        self._memory_stop = memory_stop
        self._changed: list[tuple[Address, str]] = []
        self._born: list[tuple[Address, str]] = []
        """Keys that are first recorded together with their graph, whether or not a step has written them."""
        # Nested graphs that an earlier move entered are visits too, though they have no step yet.
        known, reports.open_visits = reports.open_visits, {}
        for address in target.position.open_graphs:
            self._visits[address.path] += 1
            reports.open_visits[address] = known.get(address, self._visits[address.path])

    def request(self, stop: Stop) -> None:
        self.stop = self.stop or stop

    def aim(self, reach: Reach) -> None:
        """Take up another move, which began inside a call. A breakpoint that was met meanwhile still stops it."""
        self._first, self._takes = reach
        self._only_opened.clear()
        self._steps_left, self._model_calls = self._step_limit, 0
        if self.stop is not None and self.stop.reason in ("step", "pause"):
            self.stop = None

    def reaches(self, address: Address) -> bool:
        return address == self._first or self._takes(address)

    def admits(self, call: NextCall) -> bool:
        path = (address := call.address).path
        if self._changed:
            self._report(self._change_hit(None, None))
        if self.stop is None and self._reports.waiting:
            self._report(self._waiting_hit(address))
        if self.stop is None and self._breakpoints.ids and address not in self._reports.shown:
            self._report(self._hit_before(call))
        if self.stop is None and not (self.reaches(address) and path not in self._only_opened):
            if call.is_plumbing:
                self._only_opened.add(path)
            else:
                self.stop = Stop("step", f"Paused before {address}")
        if self.stop is None and self._steps_left == 0:
            self.stop = Stop("limit", f"Paused after {self._step_limit:,} steps without a stop. Is this loop endless?")
        if self.stop is None and self._step_limit is not None and self._model_calls >= MODEL_CALL_LIMIT:
            calls = f"{self._model_calls:,} model calls"
            self.stop = Stop("limit", f"Paused after {calls} without a stop. Is this loop endless?")
        if self.stop is None and self._step_limit is not None and (full := self._memory_stop()):
            self.stop = full
        if self.stop is not None:
            return False
        if address == self._first:
            self._first = None
        self._reports.shown.discard(address)
        if not call.is_batch:
            self._reports.open_visits[address] = self._visits[path] = self._visits[path] + 1
            if self._steps_left is not None:
                self._steps_left -= 1
        return True

    def saw(self, trace: Trace) -> None:
        if trace.notes:
            self._model_calls += len(trace.model_calls)
        visit = self._reports.open_visits.pop(trace.address, None)
        if self._breakpoints.ids:
            visit = visit or self._visits[trace.path]
            self._report(self._hit_after(trace, visit) or self._change_hit(trace, visit))
        self._changed, self._born = [], []

    def note(self, version: Version) -> None:
        if self._breakpoints.ids and version.cause in ("step", "change"):
            born_or_ended = {slot.address for slot in changed_slots(version, "class")}
            for slot in changed_slots(version, "state"):
                (self._born if slot.address in born_or_ended else self._changed).append((slot.address, str(slot.name)))

    def _report(self, hit: Hit | None) -> None:
        if hit is None:
            return
        if self.stop is None or self.stop.reason in ("step", "pause"):
            self.stop, self._reports.latest = hit.stop, hit
        else:
            self._reports.waiting.append(hit)

    def _waiting_hit(self, call: Address) -> Hit | None:
        waiting, armed = self._reports.waiting, [each for each in self._breakpoints if each.enabled]
        waiting[:] = [hit for hit in waiting if hit.stop.breakpoint in armed]
        return next((waiting.pop(at) for at, hit in enumerate(waiting) if hit.holds_up(call)), None)

    def _hit_before(self, call: NextCall) -> Hit | None:
        if call.is_batch:  # Its breakpoint is for each of its calls, where the item is known.
            return None
        address = call.address
        visit = self._visits[address.path] + 1
        for each in self._at(address.path, visit, after=False):
            ports = call.read_ports() if each.when else {}
            if stop := each.check(address, partial(self._names_in, address.scope, ports, None, visit)):
                return Hit(stop, address.scope, address, visit)
        return None

    def _hit_after(self, trace: Trace, visit: int) -> Hit | None:
        for each in self._at(trace.path, visit, after=True):
            if stop := each.check(trace.address, partial(self._names_in, trace.scope, trace.input_, trace, visit)):
                return self._hit_by(trace, stop, visit)
        return None

    def _change_hit(self, trace: Trace | None, visit: int | None) -> Hit | None:
        changed, self._changed = self._changed, []
        ports = trace.input_ if trace else None
        changed += [(scope, key) for scope, key in self._born if trace and self._wrote(trace, scope, key)]
        for each in self._breakpoints:
            for scope, key in changed if each.enabled else ():
                if (each.key, each.path) != (key, scope.path):
                    continue
                if stop := each.check(scope, partial(self._names_in, scope, ports, trace, visit)):
                    if trace is None:
                        return Hit(stop, scope)
                    if stop.reason == "change" and any(index is not None for index in trace.input_idx[len(scope) :]):
                        stop = stop._replace(message=f"{stop.message} by {trace.name}")
                    return self._hit_by(trace, stop, visit)
        return None

    def _hit_by(self, trace: Trace, stop: Stop, visit: int | None) -> Hit:
        graph = self._target.graph_at(trace.scope.path)
        is_end = graph is not None and trace.node == graph.end
        return Hit(stop, trace.scope, trace.address, visit, self._run.version, is_end)

    def _wrote(self, trace: Trace, scope: Address, key: str) -> bool:
        graph = self._target.graph_at(scope.path)
        if scope != trace.scope or graph is None:
            return False
        written = [*(each.key for each in graph.writes[trace.node]), *trace.context_writes]
        return key in written and key in self._target.position.state(scope).model_fields_set

    def _names_in(
        self, scope: Address, ports: Ports | None, trace: Trace | None, visit: int | None, expression: str
    ) -> dict[str, object]:
        def output() -> object:
            last = trace or self._run.last_step(scope)
            return last and last.output

        state = self._target.position.state(scope)
        return names_for(expression, self._names, state, ports, output=output, visit=lambda: visit)

    def _at(self, path: NodePath, visit: int, *, after: bool) -> list[Breakpoint]:
        return [
            each
            for each in self._breakpoints
            if each.enabled and each.key is None and (each.path, each.after) == (path, after)
            if each.visit in (None, visit)
        ]
