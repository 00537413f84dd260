"""Read a table as it now stands: which rows a query finds, in what order, and what their cells say."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable

from designer.batch import Results, Row
from designer.editor.protocol.table import TablePlace, TableQuery
from designer.editor.table.cells import Cell
from designer.editor.table.flow import nodes_reached
from designer.editor.table.of_comparison import comparison_sheet
from designer.editor.table.of_results import results_sheet
from designer.editor.table.sheet import Line, Sheet, Tabled

_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
_TEST = re.compile(r"(.+?) *(<=?|>=?|!?=)=? *(-?\d*\.?\d+)")


def sheet_of(tabled: Tabled) -> Sheet:
    return results_sheet(tabled) if isinstance(tabled, Results) else comparison_sheet(tabled)


class TableReader:
    """A cell is made when it is first shown, sorted by or searched, and then kept."""

    def __init__(self, tabled: Tabled) -> None:
        self._tabled, self.sheet = tabled, sheet_of(tabled)
        self._cells: defaultdict[int, dict[int, Cell]] = defaultdict(dict)
        self._found: tuple[TableQuery, list[Line]] | None = None

    def refresh(self) -> None:
        earlier, self.sheet, self._found = self.sheet, sheet_of(self._tabled), None
        if [each.title for each in earlier.columns] != [each.title for each in self.sheet.columns]:
            self._cells.clear()

    def cells(self, line: Line) -> list[Cell]:
        return [self._cell(column, line) for column in range(len(self.sheet.columns))]

    def find(self, query: TableQuery) -> list[Line]:
        if self._found is None or self._found[0] != query:
            self._found = query, self._sorted(self._filtered(query), query)
        return self._found[1]

    def _cell(self, column: int, line: Line) -> Cell:
        made = self._cells[column]
        if line.key not in made:
            made[line.key] = self.sheet.columns[column].cell(line.item)
        return made[line.key]

    def _filtered(self, query: TableQuery) -> list[Line]:
        lines = [line for line in self.sheet.lines if query.group in (None, line.group)]
        if place := query.place:
            lines = [line for line in lines if any(_was_at(row, place) for row in line.runs.values())]
        return list(filter(self._matcher(text), lines)) if (text := query.text.strip().casefold()) else lines

    def _matcher(self, text: str) -> Callable[[Line], bool]:
        columns = self.sheet.columns
        titles = [each.title.casefold() for each in columns]
        if (test := _TEST.fullmatch(text)) and test[1] in titles:
            column, holds, bound = titles.index(test[1]), _TESTS[test[2]], float(test[3])
            return lambda line: (number := self._cell(column, line).number) is not None and holds(number, bound)
        searched = [at for at, each in enumerate(columns) if each.kind != "number"]
        return lambda line: any(text in self._cell(at, line).text.casefold() for at in searched)

    def _sorted(self, lines: list[Line], query: TableQuery) -> list[Line]:
        """Numbers, then texts, then blanks, in either direction."""
        if query.sort is None or query.sort not in range(len(self.sheet.columns)):
            return lines
        cells = [(self._cell(query.sort, line), line) for line in lines]
        numbers = [(cell.number, line) for cell, line in cells if cell.number is not None]
        texts = [(cell.text.casefold(), line) for cell, line in cells if cell.number is None and cell.text]
        for keyed in (numbers, texts):
            keyed.sort(key=operator.itemgetter(0), reverse=query.descending)
        blanks = [line for cell, line in cells if cell.number is None and not cell.text]
        return [*(line for _, line in numbers), *(line for _, line in texts), *blanks]


def _was_at(row: Row, place: TablePlace) -> bool:
    if place.target is not None:
        return ((), place.node, place.target) in row.edges
    return (row.failed_at or ())[:1] == (place.node,) if place.failed else place.node in nodes_reached(row.edges)
