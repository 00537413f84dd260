"""A table's whole content at one moment, whatever it is a table of."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from designer.batch import Results, ResultsComparison, Row
from designer.editor.protocol.table import ColumnKind, TableTotal
from designer.editor.table.cells import Cell

Tabled: TypeAlias = Results | ResultsComparison


class Column(NamedTuple):
    title: str
    kind: ColumnKind
    cell: Callable[[Any], Cell]
    """Given a line's `item`."""


class Line(NamedTuple):
    key: int
    group: str
    item: object
    runs: Mapping[str, Row]
    """By side, in a comparison."""


@dataclass(frozen=True)
class Sheet:
    title: str
    progress: str
    columns: Sequence[Column]
    lines: Sequence[Line]
    totals: list[TableTotal]
    notes: list[str]
    group_order: Sequence[str]
    text_lines: int = 1
    """How many lines of text a row has room for."""
    is_running: bool = False
    routed: Results | None = None
    """The rows whose ways through the graph are drawn."""

    @property
    def groups(self) -> list[tuple[str, int]]:
        counts = Counter(line.group for line in self.lines)
        return [(name, counts[name]) for name in self.group_order if counts[name]]


def other_columns(rows: Iterable[Row]) -> list[str]:
    """The data set's columns, without those that are the input or a part of it."""

    def is_input(row: Row, name: str) -> bool:
        return row.data[name] is row.input or (isinstance(row.input, Mapping) and name in row.input)

    names: dict[str, None] = {}
    for row in rows:
        names |= {name: None for name in row.data if name not in names and not is_input(row, name)}
    return list(names)
