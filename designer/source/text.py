"""Spans of a text and replacements in it. Offsets count code points, as Python's slices do."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

# Matching lines is quadratic at worst, so a longer changed stretch is reported as one replacement.
_MOST_LINES_MATCHED = 3000


class Span(NamedTuple):
    start: int
    end: int


class Replacement(NamedTuple):
    start: int
    end: int
    text: str = ""


def splice(text: str, changes: Iterable[Replacement]) -> str:
    """Make replacements whose offsets all refer to `text`. Insertions at one place keep their order."""
    pieces, done = [], 0
    for start, end, new in sorted(changes, key=lambda change: change[:2]):
        pieces += [text[done:start], new]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def replacements(old: str, new: str) -> list[Replacement]:
    """Small replacements, in order and with offsets into `old`, that turn it into `new`."""
    whole = trimmed(old, 0, len(old), new)
    before = old[whole.start : whole.end].splitlines(keepends=True)
    after = whole.text.splitlines(keepends=True)
    if max(len(before), len(after)) > _MOST_LINES_MATCHED:
        return [whole]
    starts = list(accumulate(map(len, before), initial=whole.start))
    changes = (trimmed(old, starts[first], starts[last], text) for first, last, text in _changed_lines(before, after))
    return [change for change in changes if change.text or change.start < change.end]


def _changed_lines(before: list[str], after: list[str]) -> Iterator[tuple[int, int, str]]:
    for tag, first, last, new_first, new_last in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "replace" and last - first == new_last - new_first:
            yield from ((line, line + 1, text) for line, text in enumerate(after[new_first:new_last], first))
        elif tag != "equal":
            yield first, last, "".join(after[new_first:new_last])


def trimmed(text: str, start: int, end: int, new: str) -> Replacement:
    """Replace a span with `new`, leaving alone what the two have in common at either end."""
    old = text[start:end]
    head = shared_length(old, new)
    tail = shared_length(old[head:][::-1], new[head:][::-1])
    return Replacement(start + head, end - tail, new[head : len(new) - tail])


def shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    """How many items are equal from the start."""
    differences = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
