"""Undo and redo, over all the texts of a kernel. A step may span several cells, and is undone in all or none."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from designer.source import EditError
from designer.widget.document.buffers import Buffer

MOST_STEPS = 200
_TYPING_PAUSE_SECONDS = 2.0


@dataclass(eq=False)
class Step:
    before: dict[Buffer, str]
    after: dict[Buffer, str]
    typed: bool = False
    at: float = field(default_factory=time.monotonic)


class History:
    def __init__(self) -> None:
        self._done: list[Step] = []
        self._undone: list[Step] = []

    def record(self, step: Step) -> None:
        self._undone = [each for each in self._undone if each.after.keys().isdisjoint(step.after)]
        last = self._done[-1] if self._done else None
        if (
            last
            and last.typed
            and step.typed
            and last.after == step.before
            and step.at - last.at < _TYPING_PAUSE_SECONDS
        ):
            step.before = self._done.pop().before
        if step.before != step.after:
            self._done = [*self._done[1 - MOST_STEPS :], step]

    def latest(self, buffers: Collection[Buffer], *, undone: bool) -> Step | None:
        """The step that Undo, or Redo, means in an editor of these texts."""
        steps = reversed(self._undone if undone else self._done)
        return next((step for step in steps if not step.after.keys().isdisjoint(buffers)), None)

    def texts_across(self, step: Step) -> dict[Buffer, str]:
        """The texts on the other side of a step."""
        here, there = (step.before, step.after) if step in self._undone else (step.after, step.before)
        for buffer, text in here.items():
            if buffer.text != text:
                raise EditError(
                    f"That step also changed {buffer.label}, which has been edited since. Undo there first."
                )
        return there

    def cross(self, step: Step) -> None:
        source, target = (self._undone, self._done) if step in self._undone else (self._done, self._undone)
        source.remove(step)
        target.append(step)
        step.typed = False
