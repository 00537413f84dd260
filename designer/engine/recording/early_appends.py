"""What a call has appended to the state while it is still under way.

A step that is saved meanwhile takes those items with it, and at that version the call is still to be made. So they are
listed in a slot of the call's own, and going to the version takes them out again.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from designer.engine.cursor import Cursor
from designer.engine.recording.capture import Capture
from designer.engine.recording.slots import instances
from designer.engine.recording.taking_back import take_out
from designer.engine.tasks import Task
from designer.engine.undoing import Attempts
from designer.runs.address import ROOT
from designer.runs.stored import Slot
from designer.state.attempts import Append, Attempt
from designer.state.model import stored_values


class EarlyAppends:
    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._listed: dict[Task, tuple[Attempt, list[tuple[bool, str, object]]]] = {}

    def update(self, attempts: Attempts, moved: Iterable[Task]) -> None:
        """Before a version is made. `moved` are the tasks whose calls may have ended since the last."""
        appends = attempts.side_by_side.appends
        if not (appends or self._listed):
            return
        for task in moved:
            if task in self._listed and self._listed[task][0] is not task.attempt:
                del self._listed[task]
                self._capture.drop([Slot.of("appended", task.address)])
        longer = []
        for append in [appends.popleft() for _ in range(len(appends))]:
            task = append.attempt.task
            if task.attempt is not append.attempt:
                continue
            is_own = append.state is task.frame.instance.state
            if self._is_recorded(append, Slot.of("state", task.frame.scope if is_own else ROOT, append.key)):
                entry = is_own, append.key, self._capture.tracker.freeze(append.item)
                self._listed.setdefault(task, (append.attempt, []))[1].append(entry)
                longer.append(task)
            else:
                appends.append(append)
        for task in dict.fromkeys(longer):
            self._capture.keep(Slot.of("appended", task.address), list(self._listed[task][1]))

    def _is_recorded(self, append: Append, slot: Slot) -> bool:
        recorded, items = self._capture.slots.get(slot), stored_values(append.state).get(append.key)
        if recorded is None or not isinstance(items, list):
            return False
        return not any(each is append.item for each in items[recorded.count :])


def take_out_early(capture: Capture, cursor: Cursor | None, listed: Mapping[Slot, Any]) -> None:
    """`listed` has the values of a version's "appended" slots, and the run has just been restored to it."""
    live = dict(instances(capture.root, cursor))
    for slot, entries in listed.items():
        for is_own, key, item in entries:
            instance = live.get(slot.address.scope if is_own else ROOT)
            if instance is not None and isinstance(items := stored_values(instance.state).get(key), list):
                take_out(capture, items, [capture.tracker.freeze(item).piece])
