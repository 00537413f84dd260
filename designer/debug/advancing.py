"""One advance of a target, from a move that begins between calls until the run is between calls again.

If it can stop inside a call, or rest between calls, it spans several moves.
"""

from collections import deque
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from contextvars import Token
from dataclasses import dataclass, field
from types import TracebackType

from designer.debug import commands as do
from designer.debug import line_events, prompts
from designer.debug.breakpoints import Breakpoints, Stop
from designer.debug.frames import Frame, frames_of
from designer.debug.holds import CALL, DebuggedCall, Holds
from designer.debug.line_stops import LineStep, LineStops
from designer.debug.stepper import Stepper, reach_from_inside
from designer.debug.target import NextCall, Note, Target
from designer.runs.address import Address
from designer.runs.errors import Dropped
from designer.runs.pauses import PAUSES

_MOST_FAILURES_KEPT = 16
"""The one that fails the run is among the latest. The others were retried or handled."""


class Advance:
    """The `StopRule` that a target gets: a `Stepper` between calls, and `holds` inside them."""

    def __init__(
        self,
        stepper: Stepper,
        breakpoints: Breakpoints,
        names: Mapping[str, object],
        missed_stop: Callable[[NextCall], Stop | None],
        *,
        can_hold: bool,
        step: LineStep | None,
    ) -> None:
        self.stepper, self.saw, self.request = stepper, stepper.saw, stepper.request
        self.lines = LineStops(breakpoints, step)
        self.holds = Holds(on_release=self.lines.refresh) if can_hold else None
        self.can_rest = can_hold
        self.reusing: AbstractContextManager[None] = nullcontext()
        self.raised: BaseException | None = None
        """For whoever waits for the advance to end."""
        self.failures: deque[tuple[BaseException, list[Frame]]] = deque(maxlen=_MOST_FAILURES_KEPT)
        self._breakpoints, self._names, self._missed_stop = breakpoints, names, missed_stop
        self._has_refused = False

    def run(self, target: Target) -> None:
        if self.holds is None:
            target.advance(self)
            return
        PAUSES.set(self.holds.pauses)
        try:
            target.advance(self)
            # A step by line starts no other call, and a refusal is final; but a later move may have asked to go on.
            while self._has_refused and self.stepper.stop is None and target.position.next_call is not None:
                self._has_refused = False
                target.advance(self)
        finally:
            self.close()

    def close(self) -> None:
        """Nothing stops any more. A call that the advance has left behind is dropped where it would have."""
        self.lines.close()
        if self.holds is not None:
            self.holds.drop()

    def go_on(self, move: do.Move) -> None:
        """Let the call on show go on, under another move. Only Continue and RunUntil start other calls."""
        assert self.holds is not None and self.holds.shown is not None
        hold = self.holds.shown
        if isinstance(move, do.Respond) and isinstance(hold.subject, prompts.Prompt):
            # An answer is no move of its own: the step or the run that came to the question goes on.
            hold.subject.answer = str(move.value)
            self.holds.release(follow=self.lines.step is not None and self.lines.step.is_in(hold.call))
            return
        step = None
        match move:
            case do.StepLine(into):
                step = LineStep.within(hold, None if into or not hold.stack else hold.stack)
            case do.StepOut():
                step = LineStep.within(hold, hold.stack[:-1])
        self.stepper.aim(reach_from_inside(move))
        self.lines.step = step
        self.holds.release(follow=step is not None)

    def rest(self) -> bool:
        return self.holds is not None and self.holds.rest()

    def take_up(self, stepper: Stepper, step: LineStep | None) -> None:
        """After a rest, the next move begins as it would with a new advance."""
        self.stepper, self.saw, self.request = stepper, stepper.saw, stepper.request
        self.lines.step, self._has_refused = step, False

    def frames_of(self, error: BaseException) -> list[Frame]:
        """Of an error that failed the run, as they were when it left the user's code."""
        known = (frames for raised, frames in self.failures if raised is error or raised is error.__cause__)
        return next(known, None) or frames_of(error)

    def admits(self, call: NextCall) -> bool:
        if self.holds is not None:
            self.holds.wait_until_free()
        if self.stepper.stop is None and (missed := self._missed_stop(call)):
            self.stepper.request(missed)
        is_admitted = self.stepper.admits(call)
        self._has_refused |= not is_admitted
        return is_admitted

    def reaches(self, address: Address) -> bool:
        if self.holds is not None:
            self.holds.wait_until_free()
        is_reached = self.stepper.reaches(address)
        self._has_refused |= not is_reached
        return is_reached

    def around_code(self, address: Address, note: Note | None = None) -> "_Around":
        return _Around(address, self._breakpoints, self._names, self.holds, note, self)


@dataclass(eq=False, slots=True)
class _Around(DebuggedCall):
    _advance: Advance
    _token: Token[DebuggedCall | None] = field(init=False)
    _listener_token: Token[line_events.Listener | None] = field(init=False)

    def __enter__(self) -> None:
        if self.holds is not None:
            self.holds.wait_until_free()
            prompts.route_builtins()
            self._advance.lines.refresh()
            self._listener_token = line_events.LISTENER.set(self._advance.lines)
        self._token = CALL.set(self)

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.is_over = True
        CALL.reset(self._token)
        if isinstance(error, Exception) and not self.is_dropped:
            self._advance.failures.append((error, frames_of(error)))
        if self.holds is None:
            return
        line_events.LISTENER.reset(self._listener_token)
        if self.is_dropped:
            line_events.mend()
            raise Dropped from None  # Also if the user's code has caught it, and gone on.
        self.holds.wait_until_free(self)
