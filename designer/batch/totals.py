"""What the rows of a data set come to."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from designer.batch.row import Costed, Row
from designer.runs.spending import NOTHING, Spending


@dataclass(frozen=True)
class Totals(Costed):
    """The rows of a `Results`, summed up.

    `rows`, `finished`, `waiting` and `failed` are counts. `scores` has each scorer's mean, and `scored` says how many
    rows have that score. `seconds` is the sum of the rows' times.
    """

    rows: int
    finished: int
    waiting: int
    failed: int
    scores: Mapping[str, float | None]
    """Each scorer's mean, over the rows that have that score."""
    scored: Mapping[str, int]
    """How many rows have each score."""
    seconds: float
    """The sum over the rows, which ran side by side."""
    spending: Spending
    judging: Spending

    @classmethod
    def of(cls, rows: Sequence[Row], score_names: Sequence[str]) -> Self:
        statuses = Counter(row.status for row in rows)
        given = {name: [each for row in rows if (each := row.scores.get(name)) is not None] for name in score_names}
        return cls(
            len(rows),
            statuses["finished"],
            statuses["waiting"],
            statuses["failed"],
            {name: fmean(scores) if scores else None for name, scores in given.items()},
            {name: len(scores) for name, scores in given.items()},
            sum(row.seconds for row in rows),
            sum((row.spending for row in rows if row.spending is not NOTHING), NOTHING),
            sum((row.judging for row in rows if row.judging is not NOTHING), NOTHING),
        )

    @property
    def score(self) -> float | None:
        """The mean of the first scorer."""
        return next(iter(self.scores.values()), None)
