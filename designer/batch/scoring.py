"""Score finished rows. A scorer's failure spoils only its own score, and its model calls are counted apart."""

import asyncio
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from inspect import isawaitable
from math import isfinite
from numbers import Number
from reprlib import repr as short_repr
from typing import Any

from designer.batch.row import ONLY_SCORE, Row, Score
from designer.engine.around import resolved
from designer.engine.parallel.pools import background_loop
from designer.engine.watching import Watch
from designer.errors import UsageError, describe
from designer.runs.requests import ROW, setting
from designer.runs.spending import Spending
from designer.runs.trace import Note

Scorer = Callable[[Row], object]
Scorers = Scorer | Mapping[str, Scorer]


class ScoreWarning(UserWarning):
    """A scorer raised, so some rows lack that score and its mean leaves them out."""


class Scoring:
    def __init__(self, score: Scorers | None) -> None:
        self._is_dict = isinstance(score, Mapping)
        given = score if isinstance(score, Mapping) else {} if score is None else {ONLY_SCORE: score}
        for name, scorer in given.items():
            if not (isinstance(name, str) and callable(scorer)):
                wrong = short_repr({name: scorer} if self._is_dict else scorer)
                raise UsageError(f"score is a function of a row, or a dict of names to such functions, not {wrong}.")
        self._scorers = dict(given)
        self.names = tuple(given)

    def scored(self, row: Row) -> Row:
        """Only a finished row is shown to the scorers."""
        if not self._scorers:
            return row
        scores: dict[str, Score] = dict.fromkeys(self._scorers)
        errors, judge = {}, _Judge()
        for name, scorer in self._scorers.items() if row.status == "finished" else ():
            try:
                with Watch(judge), setting(ROW, row.index):
                    scores[name] = _as_score(_awaited(scorer(row)))
            except Exception as error:
                errors[name] = error
        score = scores if self._is_dict else scores[ONLY_SCORE]
        return replace(row, score=score, score_errors=errors, judging=Spending.of(judge.notes))

    def warn_of_errors(self, rows: Sequence[Row]) -> None:
        for name in self.names:
            if spoiled := [row for row in rows if name in row.score_errors]:
                first, which = spoiled[0], f"The scorer {name!r}" if self._is_dict else "The scorer"
                text = (
                    f"{which} raised on {len(spoiled):,} of {len(rows):,} rows, which have no such score. "
                    f"On row {first.index} it was {describe(first.score_errors[name])}"
                )
                # Unlike warn(), this says it every time.
                warnings.warn_explicit(text, ScoreWarning, "score", 0)


@dataclass
class _Judge:
    """Hears of the scorers' model calls, as a node's trace does."""

    name: str = "score"
    notes: list[Note] = field(default_factory=list)

    def note(self, kind: str, payload: object) -> None:
        self.notes.append((kind, payload))


def _awaited(given: object) -> object:
    return (
        asyncio.run_coroutine_threadsafe(resolved(given), background_loop()).result() if isawaitable(given) else given
    )


def _as_score(given: Any) -> Score:
    if getattr(given, "ndim", None) == 0:  # A scalar of numpy's or of torch's.
        given = given.item()
    if given is None:
        return None
    if isinstance(given, Number) and isfinite(given):  # type: ignore[arg-type]
        return given if isinstance(given, int) else float(given)  # type: ignore[arg-type]
    raise UsageError(f"A score is True, False, a finite number or None, not {short_repr(given)}.")
