"""CSV as spreadsheets save it. Every cell is read as text, and no text is written that a spreadsheet would run."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import zip_longest
from typing import NamedTuple, Self

from designer.errors import InputError

_DELIMITERS = ",;\t|"
_HINT = re.compile(r'"?sep=(.)"?\r?\n')
"""The first line by which Excel is told the delimiter."""
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@\uff0d\uff1d\uff0b\uff20])")
"""It takes in apostrophes, so that a text which begins with our guard comes back whole."""


class CsvRow(NamedTuple):
    """One row, which may take several lines of the file."""

    cells: list[str]
    number: int
    start: int
    end: int


@dataclass(frozen=True)
class CsvSheet:
    columns: list[str]
    lines: list[CsvRow]
    """Without the header and the blank rows."""
    delimiter: str

    @classmethod
    def read(cls, text: str, origin: str) -> Self:
        csv.field_size_limit(max(csv.field_size_limit(), len(text)))
        hint = _HINT.match(text)
        readings, faults = {}, []
        for delimiter in hint[1] if hint else _DELIMITERS:
            try:
                readings[delimiter] = _lines(text, hint.end() if hint else 0, delimiter, origin)
            except InputError as fault:
                faults.append(fault)
        if not readings:
            raise faults[0]
        delimiter = max(readings, key=lambda each: _fit(readings[each]))
        if not readings[delimiter]:
            return cls([], [], delimiter)
        header, *lines = readings[delimiter]
        if len(header.cells) == 1:
            _check_is_one_column(header, readings.values(), faults, origin)
        return cls(_columns(header, lines, origin), lines, delimiter)

    def record(self, line: CsvRow) -> dict[str, str]:
        cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell for cell in line.cells]
        return {name: cell for name, cell in zip_longest(self.columns, cells, fillvalue="") if name}


def csv_text(rows: Iterable[Sequence[object]], delimiter: str = ",", newline: str = "\r\n") -> str:
    """A text that looks like a formula gets an apostrophe before it, which `CsvSheet` takes off again."""
    text = StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=newline, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in row] for row in rows)
    return text.getvalue()


def _lines(text: str, start: int, delimiter: str, origin: str) -> list[CsvRow]:
    source, lines = StringIO(text, newline=""), []
    source.seek(start)
    first = source.readline()
    source.seek(start)
    is_spaced = 0 < first.count(delimiter) == first.count(f"{delimiter} ")
    reader = csv.reader(iter(source.readline, ""), delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
    number = first_number = 2 if start else 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                lines.append(CsvRow(cells, number, start, source.tell()))
            number, start = first_number + reader.line_num, source.tell()
    except csv.Error:
        advice = 'A cell that begins with " must end with one, and a " inside it is written twice.'
        raise InputError(f"{origin}:{number}: the quotes in this row do not match. {advice}") from None
    return lines


def _fit(lines: list[CsvRow]) -> tuple[bool, int, int]:
    """The header says which delimiter it is. If several split it, or none, the other rows decide."""
    width = len(lines[0].cells) if lines else 0
    return width > 1, sum(len(line.cells) == width for line in lines), width


def _check_is_one_column(
    header: CsvRow, readings: Iterable[list[CsvRow]], faults: list[InputError], origin: str
) -> None:
    """Any text passes for one column, so look for signs of a table that was not understood."""
    if faults and any(each in header.cells[0] for each in _DELIMITERS):
        raise faults[0]
    for lines in readings:
        table = next((lines[at:] for at, line in enumerate(lines) if len(line.cells) > 1), [])
        is_table = len(table) > 1 and len({len(line.cells) for line in table}) == 1
        # In prose, a space follows the comma.
        if is_table and not table[0].cells[1].startswith(" "):
            raise InputError(
                f"{origin}:{table[0].number}: a table seems to begin here, but the first row must name the columns. "
                "Delete the rows above it; or if this is one column of text, put quotes around its cells."
            )


def _columns(header: CsvRow, lines: list[CsvRow], origin: str) -> list[str]:
    names = [cell.strip() for cell in header.cells]
    while not names[-1]:
        names.pop()
    if not names[0] and all(names[1:]) and "index" not in names:  # As pandas and R write their row numbers.
        names[0] = "index"
    for line in lines:
        for at, cell in enumerate(line.cells):
            if cell.strip() and not (at < len(names) and names[at]):
                raise InputError(
                    f"{origin}:{line.number}: {cell[:40]!r} is in column {at + 1}, which has no name on line "
                    f"{header.number}. The first row names every column, and a cell with the delimiter needs quotes."
                )
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f"{origin}:{header.number}: two columns are called {twice!r}. Rename one of them.")
    return names
