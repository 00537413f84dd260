"""Stop a run inside a call. The call's thread blocks until the user goes on, and the mover is told where it stands.

A line, `breakpoint()`, `input()` and a tool's breakpoint all stop a run in this one way.
"""

import os
import sys
import threading
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from types import FrameType

from designer.debug.breakpoints import Breakpoints, Stop
from designer.debug.frames import Frame, frames_at, frames_of, own_stack
from designer.runs.address import Address
from designer.runs.errors import Dropped
from designer.runs.handed_on import HANDED_ON
from designer.runs.pauses import Pauses

_PATIENCE_SECONDS = 0.5
"""How long a call that is being stepped keeps the others' stops waiting. It may itself be waiting for one of them."""


@dataclass(eq=False)
class Hold:
    """A call that stands still. `subject` is what it stopped about, if that is more than a line."""

    call: "DebuggedCall" = field(repr=False)
    stop: Stop
    frames: list[Frame]
    subject: object
    stack: list[FrameType] = field(repr=False)

    @property
    def address(self) -> Address:
        return self.call.address


class Holds:
    """The calls of one advance that stand still. They are shown one at a time, and meanwhile no call starts or ends."""

    def __init__(self, on_release: Callable[[], None]) -> None:
        self.pauses = Pauses()
        self.shown: Hold | None = None
        self.is_dropping = False
        self.is_over = False
        self.is_resting = False
        """The run is between calls, and its advance waits for the next move."""
        self._on_release = on_release
        self._waiting: list[Hold] = []
        self._followed: DebuggedCall | None = None
        self._changed = threading.Condition()

    # On the thread of a call

    def hold(self, hold: Hold) -> None:
        with self.pauses.pause(), self._changed:
            self._waiting.append(hold)
            self._changed.notify_all()
            self._changed.wait_for(lambda: self.is_dropping or hold not in self._waiting)
            if hold in self._waiting:
                self._waiting.remove(hold)
                hold.call.is_dropped = True
                raise Dropped
        self._on_release()

    def rest(self) -> bool:
        """False if it is dropped."""
        _drop_the_resting_at_exit()
        with self.pauses.pause(), self._changed:
            self.is_resting = not self.is_dropping
            _RESTING.add(self)
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self.is_resting)
            _RESTING.discard(self)
        self._on_release()
        return not self.is_dropping

    def wait_until_free(self, ended: "DebuggedCall | None" = None) -> None:
        if self._waiting:
            with self.pauses.pause(), self._changed:
                if ended is self._followed:
                    self._followed = None
                    self._changed.notify_all()
                self._changed.wait_for(lambda: self.is_dropping or not self._waiting)

    # On the thread of whoever moves the run

    def show_next(self, show: Callable[[Hold], None]) -> Hold | None:
        """Wait for a call to stand still. None if the advance is over, or rests, instead."""
        with self._changed:
            while True:
                self._changed.wait_for(
                    lambda: self.is_over or self.is_resting or (self._waiting and not self.is_dropping)
                )
                if self.is_resting:
                    return None
                self._changed.wait_for(lambda: self.is_over or self._is_followed_here(), _PATIENCE_SECONDS)
                if self.is_over:
                    return None
                if self.is_dropping:
                    continue
                hold = next((each for each in self._waiting if each.call is self._followed), self._waiting[0])
                if (met := hold.stop.breakpoint) is None or (met.enabled and met in hold.call.breakpoints):
                    self.shown = hold
                    show(hold)
                    return hold
                self._release(hold)  # Its breakpoint was removed while it waited for its turn.

    def release(self, *, follow: bool = False) -> None:
        """Let the call on show go on. With `follow`, its next stop is shown before those of the others."""
        with self._changed:
            if (hold := self.shown) is not None:
                self.shown, self._followed = None, hold.call if follow else None
                self._release(hold)

    def wake(self) -> None:
        with self._changed:
            self.is_resting = False
            self._changed.notify_all()

    def drop(self) -> None:
        """Raise `Dropped` in every call that stands still, or that would from now on."""
        with self._changed:
            self.shown, self.is_dropping = None, True
            self.wake()

    def end(self) -> None:
        with self._changed:
            self.is_over = True
            self.drop()

    def wait_until_over(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self.is_over, seconds)

    def _is_followed_here(self) -> bool:
        return self._followed is None or any(each.call is self._followed for each in self._waiting)

    def _release(self, hold: Hold) -> None:
        self._waiting.remove(hold)
        self._changed.notify_all()


_RESTING: set[Holds] = set()


def _drop_the_resting() -> None:
    for each in list(_RESTING):
        each.drop()


@cache
def _drop_the_resting_at_exit() -> None:
    """Python joins the threads of every pool before it runs `atexit`, and a run may rest on one of them."""
    threading._register_atexit(_drop_the_resting)  # type: ignore[attr-defined]


@dataclass(eq=False, slots=True)
class DebuggedCall:
    """One call of the user's code, such as a node or a condition, as the code inside it sees the debugger."""

    address: Address
    breakpoints: Breakpoints
    names: Mapping[str, object]
    holds: Holds | None
    note: Callable[[str, object], None] | None
    """Adds to the call's step."""
    is_dropped: bool = field(default=False, init=False)
    is_over: bool = field(default=False, init=False)

    @property
    def can_hold(self) -> bool:
        """False if the run is on the thread of whoever moves it, which a hold would block for good."""
        return self.holds is not None

    def hold(self, stop: Stop, subject: object = None, error: BaseException | None = None) -> None:
        """Block until the user goes on, or raise `Dropped` if they go back. With `error`, its frames are shown."""
        if self.holds is not None:
            stack = own_stack(sys._getframe())
            self.holds.hold(Hold(self, stop, frames_at(stack) if error is None else frames_of(error), subject, stack))


CALL: ContextVar[DebuggedCall | None] = ContextVar("designer_debugged_call", default=None)
HANDED_ON.append(CALL)
if hasattr(os, "register_at_fork"):  # Nobody could let a call in the child go on.
    os.register_at_fork(after_in_child=lambda: CALL.set(None))


def debugged_call() -> DebuggedCall | None:
    """The call that this code is part of, if a debugger made it. A task that outlives the call is part of none."""
    call = CALL.get()
    return None if call is None or call.is_over else call
