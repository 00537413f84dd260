"""The attempts under way in one turn, from which a failed call's changes are undone.

A history can undo a call by itself, but cannot tell its writes from those of a call beside it. So in a recorded run,
an attempt follows only the writes, and copies nothing. With no history, only a node that asks, or whose failure the
run may outlive, pays for a whole copy. For any other, the user is told by name of what could not be put back.
"""

import warnings
from collections.abc import Hashable, Iterable
from functools import partial
from math import inf
from typing import TYPE_CHECKING

from designer.engine.instance import Callee, saves_itself
from designer.engine.tasks import Task
from designer.errors import listing
from designer.graph.mapping import SPREAD
from designer.graph.ports import Ports
from designer.state.access import accessor
from designer.state.attempts import Attempt, SideBySide, uncopied_by, uncopied_keys
from designer.values.copying import copy_value
from designer.values.shapes import hidden_names

if TYPE_CHECKING:
    from designer.engine.recording.recorder import Recorder

MOST_ITEMS_COPIED = 100
"""Before a call that has no retries, in a run with no history."""
_MOST_NAMES = 10


class Attempts:
    def __init__(self, recorder: "Recorder | None") -> None:
        self._recorder = recorder
        self.first_version = (recorder and recorder.head) or 0
        """The writes of later versions were followed here."""
        self.side_by_side = SideBySide(is_recorded=recorder is not None)
        self.open: dict[Task, Attempt] = {}
        self._finished: list[Attempt] = []
        """Those that may have run beside one that is still open."""
        self.wholes: dict[Task, list[Attempt]] = {}
        """For each open batch or nested graph that may be given up: a copy of its input, then its finished calls."""
        self._warnings: dict[Task, str] = {}
        """For when a call that could not be wholly undone is made again."""

    @property
    def _is_left_to_history(self) -> bool:
        """A history puts back copies, which would part an object that two paths reach."""
        return self._recorder is not None and not self._recorder.shared.are_in_state

    def begin(self, task: Task, callee: Callee, ports: Ports) -> None:
        if self._warnings and task in self._warnings:
            warnings.warn(self._warnings.pop(task), stacklevel=2)
        if self._recorder is not None and self._is_left_to_history:
            if callee.context is not None:
                self._open(task)
            return
        node, attempt = task.node, self._open(task)
        if callee.func is not None and (node.reads or node.may_fail or callee.seems_to_ask):
            state, keys = task.frame.instance.state, node.keys_by_port
            if hidden := hidden_names(state.__class__):
                # A read that spreads may have filled any port that no other read names.
                ports = {port: each for port, each in ports.items() if keys.get(port, keys.get(SPREAD)) not in hidden}
            attempt.keep(ports.values())
        if callee.is_stateful and not saves_itself(callee.func):
            attempt.keep_attributes(callee.func)
        elif callee.is_stateful and self._copies_all(task):
            saved = copy_value(callee.func.dump_state())
            attempt.on_undo(partial(callee.func.load_state, saved), id(callee.func))

    def begin_whole(self, task: Task) -> None:
        """For a batch or nested graph that has just opened. A history undoes its steps, but not its input."""
        node = task.node
        if (node.error_edges and task.batch is None) or (task.inner and node.declared.fallback is not None):
            attempt = Attempt(inf, self.side_by_side, is_data_only=True)
            attempt.keep(
                value for port, value in (task.opened_with or {}).items() if port not in node.facts.state_ports
            )
            self.wholes[task] = [attempt]

    def undo_inside(self, task: Task) -> set[Hashable]:
        """Returns what the calls beside it have touched meanwhile."""
        whole, *parts = self.wholes.pop(task)
        parts += [self.open.pop(each) for each in list(self.open) if task in each.ancestors()]
        inside = set(parts)
        others = [each for each in (*self.open.values(), *self._finished) if each not in inside]
        others = [each for each in others if each.ended > whole.began]
        with self.side_by_side.lock:
            spared = uncopied_by(others)
            if self._is_left_to_history:  # Only it knows who else has changed a container in place.
                spared |= {each for part in parts for each in part.touched if isinstance(each, int)} - whole.touched
            whole.take_over(parts)
            whole.undo(others, spared)
            for attempt in self.open.values():
                attempt.in_history |= attempt.touched
            return {each for other in others for each in other.touched}

    def _wholes_around(self, task: Task) -> list[list[Attempt]]:
        return [self.wholes[each] for each in task.ancestors() if each in self.wholes] if self.wholes else []

    def begin_writes(self, task: Task) -> None:
        if task not in self.open and (self.open or self.wholes or not self._is_left_to_history):
            self._open(task)

    def _copies_all(self, task: Task) -> bool:
        node = task.node
        if self._recorder is not None or node.may_fail or task.frame.instance.callees[node.name].seems_to_ask:
            return True
        return bool(self.wholes and self._wholes_around(task))

    def _open(self, task: Task) -> Attempt:
        if self._recorder is None:
            room = inf if self._copies_all(task) else MOST_ITEMS_COPIED
            attempt = Attempt(room, self.side_by_side, is_data_only=True)
        else:
            attempt = Attempt(0 if self._is_left_to_history else inf, self.side_by_side, is_data_only=False)
            if self._recorder.cursor is not None:
                attempt.used_up = self._recorder.cursor.used_up
        attempt.task, attempt.trace = task, task.trace
        task.attempt = self.open[task] = attempt
        return attempt

    def finished(self, task: Task) -> None:
        attempt, task.attempt = self.open.pop(task, None), None
        if attempt is not None and (self.open or self.wholes or self._recorder is not None):
            wholes = self._wholes_around(task)
            attempt.end(is_final=not wholes)
            for parts in wholes:
                parts.append(attempt)
            self._finished.append(attempt)
        elif task.trace is not None and task.trace.context is not None:
            task.trace.context.drop_attempt()
        if self.wholes:
            self.wholes = {each: parts for each, parts in self.wholes.items() if each.stage == "open"}
        if not self.open and not self.wholes:
            self._finished.clear()

    def undo(self, tasks: Iterable[Task]) -> set[Hashable]:
        """Returns what was left alone, because other calls have touched it too."""
        undone = {task: self.open.pop(task) for task in tasks if task in self.open}
        contested: set[Hashable] = set()
        others = [*self.open.values(), *self._finished]
        began = min((attempt.began for attempt in undone.values()), default=inf)
        with self.side_by_side.lock:
            uncopied = uncopied_by(each for each in others if each.ended > began)
            for task, attempt in reversed(undone.items()):
                task.attempt = None
                contested |= attempt.undo(others, uncopied) | attempt.in_history
                if self._recorder is None and (left := self._not_undone(task, attempt)):
                    self._tell_of(task, attempt, left)
        for attempt in self.open.values() if contested else ():
            attempt.in_history |= attempt.touched & contested
        return contested

    def _not_undone(self, task: Task, attempt: Attempt) -> list[str]:
        callee = task.frame.instance.callees[task.node.name]
        is_ours = str(getattr(callee.func, "__module__", "")).startswith("designer.")
        left = []
        for instance in dict.fromkeys(each.frame.instance for each in (task, *task.ancestors())):
            state = instance.state
            for key in uncopied_keys(attempt, state) if state is not None else ():
                # Our own nodes change neither their input nor, in place, a conversation. Their tools may do the rest.
                if not (is_ours and (key in task.node.read_keys or accessor(type(state), key).kind == "append")):
                    left.append(f"State/{key}")
        if callee.is_stateful and saves_itself(callee.func) and not is_ours and not self._copies_all(task):
            left.append(task.node.name)
        return left

    def _tell_of(self, task: Task, attempt: Attempt, left: list[str]) -> None:
        shown = listing(left[:_MOST_NAMES]) + (" and more" if len(left) > _MOST_NAMES else "")
        self._warnings[task] = (
            f"If the call of {task.name!r} that did not finish changed {shown} in place, that was not undone, since no "
            "copy had been made. To have it undone, give the node retries=, or the run a store such as MemoryStore()."
        )
        if (error := attempt.trace and attempt.trace.error) is not None:
            error.add_note(self._warnings[task])
