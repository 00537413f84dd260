"""How much a measure has changed between paired rows, and whether chance could explain that.

The interval inverts the sign-flip test, by Hartigan's subsample means. Unlike a t interval it holds for a few rows and
for scores that are only right or wrong: four rows that got better, and none worse, are not yet a gain.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf, sqrt
from random import Random
from statistics import fmean, stdev
from typing import Self

_TAIL = 0.025
_DRAWS = 4000
_FEWEST = 6
"""With fewer, even changes that all go one way happen by chance more than once in twenty."""
_MOST_DISTINCT = 100
_T_BEYOND_THAT = 1.984


@dataclass(frozen=True)
class Change:
    """How the mean of a measure moved from `before` to `after`, over the `count` inputs that have it on both sides.

    `low` and `high` bound a 95% confidence interval for the `difference`.
    """

    before: float
    after: float
    low: float
    high: float
    """With `low`, a 95% interval for `difference`. It is unbounded if there are too few inputs."""
    count: int

    @classmethod
    def of(cls, inputs: Iterable[Sequence[tuple[float, float]]]) -> Self | None:
        """Each input has its pairs of values. Its repeats are averaged first, as they are no independent evidence."""
        means = [(fmean(a for a, _ in pairs), fmean(b for _, b in pairs)) for pairs in inputs if pairs]
        if not means:
            return None
        low, high = _interval([after - before for before, after in means])
        return cls(fmean(a for a, _ in means), fmean(b for _, b in means), low, high, len(means))

    @property
    def difference(self) -> float:
        return self.after - self.before

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0

    def __str__(self) -> str:
        interval = "too few rows to tell" if self.high == inf else f"95% interval {self.low:+.3g} to {self.high:+.3g}"
        doubt = "" if self.is_clear or self.high == inf or not self.difference else ", which may be chance"
        return f"{self.before:.3g} to {self.after:.3g} ({self.difference:+.3g}, {interval}{doubt})"


def _interval(differences: Sequence[float]) -> tuple[float, float]:
    if len(differences) < _FEWEST:
        return -inf, inf
    # Rounded, so that 0.1 + 0.2 against 0.3 is no change.
    counts = sorted(Counter(round(each, 12) for each in differences).items())
    if len(counts) > _MOST_DISTINCT:
        mean, margin = fmean(differences), _T_BEYOND_THAT * stdev(differences) / sqrt(len(differences))
        return mean - margin, mean + margin
    bits, means = Random(0).getrandbits, []
    for _ in range(_DRAWS):
        total, size = 0.0, 0
        for difference, count in counts:
            taken = bits(count).bit_count()
            total, size = total + taken * difference, size + taken
        if size:
            means.append(round(total / size, 12))
    means.sort()
    beyond = max(0, int(_DRAWS * _TAIL) - (_DRAWS - len(means)))  # An empty subsample counts as beyond both ends.
    return means[beyond], means[-1 - beyond]
