"""The table of a comparison. It opens on the rows that got worse."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from math import inf
from typing import NamedTuple

from designer.batch import Change, ResultsComparison, Row
from designer.editor.previews.summary import clip, counted
from designer.editor.protocol.table import TableTotal, Tone
from designer.editor.table.cells import BLANK, Cell, duration, figure, signed, value_cell
from designer.editor.table.of_results import data_cell, output_cell, score_cell
from designer.editor.table.sheet import Column, Line, Sheet, other_columns
from designer.errors import and_more
from designer.runs.spending import dollars

_VERDICT_TONES: dict[str, Tone] = {
    "worse": "bad",
    "better": "good",
    "mixed": "plain",
    "only before": "plain",
    "only after": "plain",
    "same": "quiet",
}
_MOST_NAMED = 5


class _Sides(NamedTuple):
    verdict: str
    runs: Mapping[str, Row]

    @property
    def first(self) -> Row:
        return next(iter(self.runs.values()))

    def change_in(self, measure: Callable[[Row], float | None]) -> float | None:
        values = [value for row in self.runs.values() if (value := measure(row)) is not None]
        return values[1] - values[0] if len(values) > 1 else None


def comparison_sheet(comparison: ResultsComparison) -> Sheet:
    items = [_Sides(pair.verdict, {"before": pair.before, "after": pair.after}) for pair in comparison.pairs]
    items += [_Sides("only before", {"before": row}) for row in comparison.only_before]
    items += [_Sides("only after", {"after": row}) for row in comparison.only_after]
    order = list(_VERDICT_TONES)
    items.sort(key=lambda item: order.index(item.verdict))
    return Sheet(
        title=" → ".join(dict.fromkeys([comparison.before.graph.name, comparison.after.graph.name])),
        progress=counted(len(comparison.pairs), "pair"),
        columns=list(_columns(comparison, items)),
        lines=[Line(key, item.verdict, item, item.runs) for key, item in enumerate(items)],
        totals=list(_totals(comparison)),
        notes=[
            *_one_sided("before", comparison.only_before),
            *_one_sided("after", comparison.only_after),
            *sorted({gap for item in items for row in item.runs.values() for gap in row.spending.gaps}),
        ],
        group_order=order,
        text_lines=2,
    )


def _columns(comparison: ResultsComparison, items: Sequence[_Sides]) -> Iterator[Column]:
    yield Column("#", "number", lambda item: Cell(str(item.first.index), item.first.index, "quiet"))
    yield Column("change", "word", lambda item: Cell(item.verdict, tone=_VERDICT_TONES[item.verdict]))
    yield from (Column(name, "word", partial(_scores_cell, name)) for name in comparison.scores)
    yield Column("input", "long text", lambda item: value_cell(item.first.input))
    yield from (Column(side, "long text", partial(_output_cell, side)) for side in ("before", "after"))
    for name in other_columns(item.first for item in items):
        yield Column(str(name), "text", partial(_data_cell, name))
    if _has_cost(comparison.cost):
        yield Column("cost", "number", partial(_change_cell, lambda row: row.cost, dollars))
    yield Column("time", "number", partial(_change_cell, lambda row: row.seconds, duration))


def _output_cell(side: str, item: _Sides) -> Cell:
    return output_cell(item.runs[side]) if side in item.runs else BLANK


def _data_cell(name: str, item: _Sides) -> Cell:
    return data_cell(name, item.first)


def _scores_cell(name: str, item: _Sides) -> Cell:
    """It sorts by the change."""
    cells = [score_cell(name, row) for row in item.runs.values()]
    texts = dict.fromkeys("none" if cell.number is None else cell.text for cell in cells)
    change = item.change_in(lambda row: row.scores.get(name))
    return Cell(" → ".join(texts), change, "quiet" if not change else "good" if change > 0 else "bad")


def _change_cell(measure: Callable[[Row], float | None], spell: Callable[[float], str], item: _Sides) -> Cell:
    change = item.change_in(measure)
    return BLANK if change is None else Cell(signed(change, spell), change)


def _totals(comparison: ResultsComparison) -> Iterator[TableTotal]:
    for name, change in comparison.scores.items():
        of_some = f", over {counted(change.count, 'input')}" if change and change.count < len(comparison.pairs) else ""
        yield _total(name + of_some, change, figure, wants_more=True)
    if (failures := comparison.failures) and (failures.before or failures.after):
        yield _total("failed", failures, lambda share: f"{figure(100 * share)}%")
    if _has_cost(comparison.cost):
        yield _total("cost per row", comparison.cost, dollars)
    yield _total("time per row", comparison.seconds, duration)


def _has_cost(change: Change | None) -> bool:
    return change is not None and bool(change.before or change.after)


def _total(title: str, change: Change | None, spell: Callable[[float], str], *, wants_more: bool = False) -> TableTotal:
    """Only a change that chance cannot explain gets a colour."""
    if change is None:
        return TableTotal(title=title, value="none", note="no pair has it on both sides")
    value, note = f"{spell(change.before)} → {spell(change.after)}", signed(change.difference, spell)
    if change.high == inf:
        return TableTotal(title=title, value=value, note=f"{note}, too few rows to tell")
    note += f" (95%: {signed(change.low, spell)} to {signed(change.high, spell)})"
    if not change.is_clear:
        return TableTotal(title=title, value=value, note=f"{note}, may be chance" if change.difference else note)
    is_better = (change.difference > 0) == wants_more
    note += ", better" if is_better else ", worse"
    return TableTotal(title=title, value=value, note=note, tone="good" if is_better else "bad")


def _one_sided(side: str, rows: Sequence[Row]) -> Iterator[str]:
    if rows:
        named = ", ".join(f"“{clip(value_cell(row.input).text, 40)}”" for row in rows[:_MOST_NAMED])
        yield f"Only {side}, and so not compared: {named}{and_more(len(rows), _MOST_NAMED)}."
