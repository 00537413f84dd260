"""Read a row's cost, time and path from its recorded run, so that a stored row tells what it told when it ran."""

from collections.abc import Hashable, Iterable
from sys import intern
from typing import Any, TypeVar

from designer.debug.target import Target
from designer.runs import stored
from designer.runs.spending import NOTHING, Spending
from designer.runs.view import RunView, take

T = TypeVar("T", bound=Hashable)


class Measurer:
    """Rows that went the same way share one path and one set of edges."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}

    def measures(self, target: Target) -> dict[str, Any]:
        """As fields of `Row`. Attempts that failed were paid for, so they count."""
        position = target.position
        run = RunView(position.history).at(position.version)
        attempts = list(run.timeline)
        spending = sum((each for each in map(Spending.of_step, attempts) if each is not NOTHING), NOTHING)
        for _, calls in stored.calls_before_questions(run.history, run.version) if position.questions else ():
            spending += Spending.of(("model", call) for call in calls)
        # The step of a nested graph spans any wait inside it.
        spans = [(step.started, step.ended) for step in attempts if target.graph_at(step.path) is None]
        return {
            "spending": NOTHING if spending == NOTHING else spending,
            "seconds": _covered(spans),
            "path": self._shared(tuple(intern(".".join(step.path)) for step in attempts if not step.has_failed)),
            "edges": self._shared(frozenset(take(run.edges, position.unrecorded_routes))),
        }

    def _shared(self, value: T) -> T:
        shared: T = self._known.setdefault(value, value)
        return shared


def _covered(spans: Iterable[tuple[float, float]]) -> float:
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total
