"""A limit on what one run, or all the rows of a data set, may spend."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from threading import Lock
from typing import TYPE_CHECKING

from designer.errors import CostWarning, Unrecoverable, UsageError
from designer.runs.errors import RunError
from designer.runs.trace import Note

if TYPE_CHECKING:
    from designer.runs.spending import Spending
    from designer.runs.step import Step
    from designer.store import History

# Sums of prices are not exact: ten calls at $0.10 come to a little under $1.
_ROUNDING = 1e-12


class CostLimitError(RunError, Unrecoverable):
    """A run has spent its `max_cost`, and its next model call was not made."""


def is_cost_stop(step: "Step") -> bool:
    return step.error is not None and step.error.type == CostLimitError.__name__


class Budget:
    """Any thread may use it. A run's spending is that of all its branches, since a rewind refunds nothing."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._lock = Lock()
        self._by_run: dict[str, float] = defaultdict(float)
        self._recorded: dict[str, tuple[int, float]] = {}
        """For each run, how many of its versions have been read, and what they spent."""
        self.gaps: set[str] = set()
        """Each reason why it could not count a call. It has warned of them."""

    @property
    def limit(self) -> float | None:
        return self._limit

    @limit.setter
    def limit(self, limit: float | None) -> None:
        if limit is not None and (isinstance(limit, bool) or not isinstance(limit, int | float) or not limit >= 0):
            raise UsageError(f"max_cost is a number of dollars from 0, or None, not {limit!r}.")
        self._limit = limit

    @property
    def is_used_up(self) -> bool:
        return self._limit is not None and self.spent >= self._limit - _ROUNDING

    def count(self, run_id: str, notes: Iterable[Note]) -> None:
        from designer.runs.spending import Spending

        spending = Spending.of(notes)
        with self._lock:
            self._by_run[run_id] += spending.spent
            self.spent += spending.spent
        self._warn_of(spending)

    def count_history(self, history: "History") -> None:
        """Take in what was spent while this budget was not counting: earlier, or in another process."""
        from designer.runs.spending import Spending
        from designer.runs.step import Step

        run_id = history.run_id
        read, recorded = self._recorded.get(run_id, (0, 0.0))
        versions = (history[number] for number in range(read, len(history)))
        steps = (Step(history, each) for each in versions if each.cause in ("step", "error"))
        spending = sum(map(Spending.of_step, steps), Spending())
        with self._lock:
            self._recorded[run_id] = (len(history), recorded + spending.spent)
            missed = max(0.0, recorded + spending.spent - self._by_run[run_id])
            self._by_run[run_id] += missed
            self.spent += missed
        self._warn_of(spending)

    def _warn_of(self, spending: "Spending") -> None:
        for gap in spending.gaps - self.gaps if self._limit is not None else ():
            self.gaps.add(gap)
            # Unlike warn(), this says it for every run.
            warnings.warn_explicit(f"max_cost cannot count every call. {gap}", CostWarning, "max_cost", 0)
