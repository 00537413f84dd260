"""Two versions' rows side by side, paired by their inputs."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from reprlib import repr as short_repr
from typing import TYPE_CHECKING, Any, Literal

from designer.batch.row import Row
from designer.batch.showing import ShownAsTable
from designer.batch.statistics import Change
from designer.errors import and_more
from designer.values.describing import data_digest

if TYPE_CHECKING:
    from designer.batch.results import Results

Verdict = Literal["better", "worse", "mixed", "same"]
_MOST_NAMED = 5


@dataclass(frozen=True)
class Pair:
    """One input in two versions of a graph: its `Row` `before`, and its `Row` `after`."""

    before: Row
    after: Row

    @property
    def input(self) -> Any:
        return self.after.input

    @property
    def verdict(self) -> Verdict:
        """To finish is better than not to, and then a higher score is better. "mixed" is for scorers that disagree."""
        was, now = self.before, self.after
        if was.status != now.status:
            rank = ("failed", "waiting", "finished").index
            return "better" if rank(now.status) > rank(was.status) else "worse"
        both = ((score, now.scores.get(name)) for name, score in was.scores.items())
        rises = {new > old for old, new in both if old is not None and new is not None and round(new - old, 12)}
        return "mixed" if len(rises) > 1 else "better" if True in rises else "worse" if rises else "same"


class ResultsComparison(ShownAsTable):
    """What changed between two `Results`, as ``before.compare(after)`` gives it. A notebook shows it as a table.

    `pairs` has a `Pair` for each input that both ran, and `better`, `worse` and `mixed` pick from those. `only_before`
    and `only_after` are the other rows. `score`, `failures`, `cost` and `seconds` are each a `Change`, or None if no
    pair has that measure on both sides.
    """

    def __init__(self, before: "Results", after: "Results") -> None:
        self.before, self.after = before, after
        self._by_input: list[list[Pair]] = []
        self.only_before: list[Row] = []
        self.only_after: list[Row] = []
        olds, news = _by_input(before), _by_input(after)
        for key in olds | news:
            self._pair_up(olds.get(key, []), news.get(key, []))
        self.pairs = sorted((pair for pairs in self._by_input for pair in pairs), key=lambda pair: pair.before.index)
        for rows in (self.only_before, self.only_after):
            rows.sort(key=lambda row: row.index)

    def __repr__(self) -> str:
        mixed = f", {len(self.mixed):,} mixed" if self.mixed else ""
        lines = [f"{len(self.pairs):,} pairs: {len(self.better):,} better, {len(self.worse):,} worse{mixed}"]
        changes = [*self.scores.items(), ("failures", self.failures), ("cost", self.cost), ("seconds", self.seconds)]
        shown = [(name, each) for name, each in changes if each and (each.before or each.after or name in self.scores)]
        lines += [f"{name}: {each}" for name, each in shown]
        for side, rows in (("before", self.only_before), ("after", self.only_after)):
            if rows:
                more = and_more(len(rows), _MOST_NAMED)
                lines.append(f"only {side}: {', '.join(short_repr(row.input) for row in rows[:_MOST_NAMED])}{more}")
        return "\n".join(lines)

    @property
    def better(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.verdict == "better"]

    @property
    def worse(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.verdict == "worse"]

    @property
    def mixed(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.verdict == "mixed"]

    @cached_property
    def scores(self) -> Mapping[str, Change | None]:
        """For each scorer that both sides have."""
        names = [name for name in self.before.score_names if name in self.after.score_names]
        return {name: self._score_change(name) for name in names}

    @property
    def score(self) -> Change | None:
        """Of the first of those."""
        return next(iter(self.scores.values()), None)

    @cached_property
    def failures(self) -> Change | None:
        """In the share of rows that failed, which the other measures leave out."""
        return self._change(lambda row: row.status == "failed")

    @cached_property
    def cost(self) -> Change | None:
        return self._change(lambda row: row.cost if row.status == "finished" else None)

    @cached_property
    def seconds(self) -> Change | None:
        return self._change(lambda row: row.seconds if row.status == "finished" else None)

    def _score_change(self, name: str) -> Change | None:
        return self._change(lambda row: row.scores.get(name))

    def _change(self, measure: Callable[[Row], float | None]) -> Change | None:
        measured = (((measure(pair.before), measure(pair.after)) for pair in pairs) for pairs in self._by_input)
        return Change.of([(a, b) for a, b in pairs if a is not None and b is not None] for pairs in measured)

    def _pair_up(self, olds: Sequence[Row], news: Sequence[Row]) -> None:
        """Rows with one input: first those whose other columns agree too, and then the rest in order."""
        pairs = []
        if len(olds) > 1 or len(news) > 1:
            alike: dict[str, deque[Row]] = defaultdict(deque)
            for row in news:
                alike[_key(row.data)].append(row)
            pairs = [Pair(row, found.popleft()) for row in olds if (found := alike[_key(row.data)])]
            taken_old, taken_new = {pair.before.index for pair in pairs}, {pair.after.index for pair in pairs}
            olds = [row for row in olds if row.index not in taken_old]
            news = [row for row in news if row.index not in taken_new]
        self._by_input.append([*pairs, *map(Pair, olds, news)])
        self.only_before += olds[len(news) :]
        self.only_after += news[len(olds) :]


def _by_input(rows: Iterable[Row]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[_key(row.input)].append(row)
    return groups


def _key(value: object) -> str:
    """The order of a row's columns does not count."""
    return data_digest(dict(sorted(value.items(), key=lambda item: str(item[0]))) if type(value) is dict else value)
