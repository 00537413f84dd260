"""Two branches of a run, from where they part."""

from collections import Counter
from typing import NamedTuple

from designer.runs.address import Address
from designer.runs.step import Step
from designer.runs.view import RunView
from designer.values.frozen import Frozen, same
from designer.values.splices import shared_length

States = tuple[dict[str, Frozen], dict[str, Frozen]]


class _Members(NamedTuple):
    branches: tuple[str, str]
    shared: int
    """How many traces they have in common."""
    traces: tuple[list[Step], list[Step]]
    states: States


class Comparison(_Members):
    """Two branches of a run side by side, as `Debugger.compare` gives them.

    `shared` is how many steps they have in common. The others are pairs: `branches` has their names, `traces` their
    steps after they part, and `states` a record of the state that each has reached.
    """

    timelines: tuple[list[Step], list[Step]]
    """Like `traces`, with the attempts that failed."""
    parted_at: int
    """The position in a branch's whole timeline at which these begin."""
    nested_states: States
    """The keys of nested graphs, as ``"inner.key"``."""

    @property
    def differing_keys(self) -> list[str]:
        """The state keys that have different values, or that only one branch has."""
        return differing_keys(self.states)


def compare(names: tuple[str, str], a: RunView, b: RunView) -> Comparison:
    shared = shared_length(a.steps.numbers, b.steps.numbers)
    parted_at = shared_length(a.timeline.numbers, b.timeline.numbers)
    one, other = a.timeline[parted_at:], b.timeline[parted_at:]
    traces = [each for each in one if not each.has_failed], [each for each in other if not each.has_failed]
    found = Comparison(names, shared, traces, (a.state(), b.state()))
    found.timelines, found.parted_at, found.nested_states = (one, other), parted_at, (_nested(a), _nested(b))
    return found


def differing_keys(states: States) -> list[str]:
    one, other = states
    return [key for key in one | other if not same(one.get(key), other.get(key))]


def counterparts(own: list[Step], other: list[Step]) -> list[Step | None]:
    """For each attempt, the same call on the other branch. Not by position: calls side by side end in any order."""
    theirs = dict(zip(_calls(other), other, strict=True))
    return [
        theirs.get((address, turn, failed)) or theirs.get((address, turn, not failed))
        for address, turn, failed in _calls(own)
    ]


def _calls(attempts: list[Step]) -> list[tuple[Address, int, bool]]:
    """Each attempt's address, how often that had succeeded before, and whether it failed."""
    succeeded: Counter[Address] = Counter()
    calls = []
    for each in attempts:
        calls.append((each.address, succeeded[each.address], each.error is not None))
        succeeded[each.address] += each.error is None
    return calls


def _nested(view: RunView) -> dict[str, Frozen]:
    return {f"{scope}.{key}": value for scope, state in view.states().items() if scope for key, value in state.items()}
