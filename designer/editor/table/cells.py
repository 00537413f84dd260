"""What stands in one cell of a table: its text, and the number that it sorts by."""

import re
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

from designer.editor.previews.inspector import freeze
from designer.editor.previews.summary import inline
from designer.editor.protocol.table import Tone

LONGEST_TEXT = 4_000
_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class Cell(NamedTuple):
    text: str
    number: float | None = None
    tone: Tone = "plain"


BLANK = Cell("")


def value_cell(value: object) -> Cell:
    if type(value) is str:
        return Cell(value, float(value) if _NUMERAL.fullmatch(value) else None)  # A CSV file has only text.
    number: Any = value if isinstance(value, Real) and value == value else None
    return Cell(inline(freeze(value), LONGEST_TEXT), number)


def number_cell(number: float | None, spell: Callable[[float], str]) -> Cell:
    return BLANK if number is None else Cell(spell(number), number)


def figure(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.3g}"


def duration(seconds: float) -> str:
    return f"{figure(round(seconds * 1000, 2))} ms" if seconds < 1 else f"{figure(seconds)} s"


def signed(number: float, spell: Callable[[float], str]) -> str:
    return f"{'+' if number > 0 else '−' if number < 0 else ''}{spell(abs(number))}"
