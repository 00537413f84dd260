"""Stop a node at `max_cost`, and let it go on later without paying for its calls again."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from designer.engine.tasks import Task
from designer.engine.watching import Watch
from designer.runs.budget import Budget, CostLimitError
from designer.runs.requests import REUSING, EarlierCalls, limiting, reusing
from designer.runs.trace import Trace

if TYPE_CHECKING:
    from designer.engine.recording.recorder import Recorder

PaidCalls = dict[str, EarlierCalls]
"""What each call that the limit stopped had been answered by then, by its name."""


class CostLimit:
    """What a machine keeps to enforce its budget."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.paid: PaidCalls = {}
        self.stopped: list[Task] = []
        """The running tasks that it has stopped. They wait for the rest, whose requests are paid for."""
        self.applies = False

    def begin(self, recorder: "Recorder | None") -> None:
        if recorder is not None:
            self.paid |= recorder.paid_before_stop()
            if self.budget.limit is not None:
                self.budget.count_history(recorder.history)
        self.applies = self.budget.limit is not None or bool(self.paid)


@contextmanager
def within_budget(budget: Budget, paid: PaidCalls, trace: Trace) -> Iterator[None]:
    """A wrapper for `around_call`. A call that met the limit is stopped even if its code catches the error."""
    meter = _Meter(budget, trace)
    # A debugger that reuses calls offers these too, and no reply is to be given twice.
    earlier = None if REUSING.get() else paid.get(trace.name)
    try:
        with Watch(trace), Watch(meter), limiting(meter.check), reusing(earlier) if earlier else nullcontext():
            yield
    except Exception:
        if meter.refusal is None:
            raise
    if meter.refusal is not None:
        raise meter.refusal from None


def refusal_of(budget: Budget, trace: Trace) -> CostLimitError:
    from designer.runs.spending import dollars

    message = (
        f"{trace.name!r} was stopped before a model call: {dollars(budget.spent)} is spent, "
        f"and max_cost is {dollars(budget.limit or 0)}. Raise max_cost to go on."
    )
    if budget.gaps:
        message += f" More may have been spent. {min(budget.gaps)}"
    return CostLimitError(message, ".".join(trace.path))


class _Meter:
    """Hears of a call's model requests as its trace does."""

    def __init__(self, budget: Budget, trace: Trace) -> None:
        self._budget, self._trace, self.name = budget, trace, trace.name
        self.refusal: CostLimitError | None = None

    def note(self, kind: str, payload: object) -> None:
        if kind in ("model", "unseen"):
            self._budget.count(self._trace.run_uid, [(kind, payload)])

    def check(self) -> None:
        if self._budget.is_used_up:
            self.refusal = refusal_of(self._budget, self._trace)
            raise self.refusal
