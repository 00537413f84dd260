"""The table of one `run_many`."""

from collections.abc import Iterator, Sequence
from functools import partial

from designer.batch import Results, Row, Totals
from designer.editor.previews.summary import counted
from designer.editor.protocol.table import TableTotal, Tone
from designer.editor.table.cells import BLANK, Cell, duration, figure, number_cell, value_cell
from designer.editor.table.sheet import Column, Line, Sheet, other_columns
from designer.engine import NodeError
from designer.errors import describe
from designer.graph.model import END, START
from designer.keys import without_secrets
from designer.runs.spending import Spending, dollars

_STATUS_TONES: dict[str, Tone] = {"finished": "quiet", "waiting": "plain", "failed": "bad"}


def results_sheet(results: Results) -> Sheet:
    is_running, rows = results.is_running, list(results)  # In this order, so that a sheet that is done has every row.
    totals, progress = Totals.of(rows, results.score_names), counted(results.total, "row")
    if is_running or len(rows) < results.total:
        progress = f"{'' if is_running else 'stopped after '}{len(rows):,} of {progress}"
    return Sheet(
        title=results.graph.name,
        progress=progress,
        columns=list(_columns(rows, totals)),
        lines=[Line(row.index, row.status, row, {"": row}) for row in rows],
        totals=list(_totals(totals)),
        notes=sorted(totals.spending.gaps | totals.judging.gaps),
        group_order=list(_STATUS_TONES),
        is_running=is_running,
        routed=results,
    )


def output_cell(row: Row) -> Cell:
    if row.error is None:
        return value_cell(row.output)
    cause = row.error.__cause__ if isinstance(row.error, NodeError) else None
    return _error_cell(cause or row.error, _where(row))


def data_cell(name: str, row: Row) -> Cell:
    return value_cell(row.data[name]) if name in row.data else BLANK


def score_cell(name: str, row: Row) -> Cell:
    if name in row.score_errors:
        return _error_cell(row.score_errors[name])
    score = row.scores.get(name)
    if isinstance(score, bool):
        return Cell(str(score), score, "good" if score else "bad")
    return number_cell(score, figure)


def _error_cell(error: BaseException, where: str = "") -> Cell:
    """A server's refusal may quote the key, and the table is saved with the notebook."""
    return Cell(without_secrets(describe(error)) + where, tone="bad")


def _where(row: Row) -> str:
    return f" (at {'.'.join(row.failed_at)})" if row.failed_at else ""


def _path_cell(row: Row) -> Cell:
    return Cell(" → ".join(node for node in row.path if node not in (START, END)), tone="quiet")


def _has_bill(spending: Spending) -> bool:
    return bool(spending.spent or spending.tokens or spending.is_partial)


def _columns(rows: Sequence[Row], totals: Totals) -> Iterator[Column]:
    yield Column("#", "number", lambda row: Cell(str(row.index), row.index, "quiet"))
    yield Column("status", "word", lambda row: Cell(row.status, tone=_STATUS_TONES[row.status]))
    yield from (Column(name, "number", partial(score_cell, name)) for name in totals.scores)
    yield Column("input", "long text", lambda row: value_cell(row.input))
    yield Column("output", "long text", output_cell)
    yield from (Column(str(name), "text", partial(data_cell, name)) for name in other_columns(rows))
    if _has_bill(totals.spending):
        yield Column("cost", "number", lambda row: Cell(_cost(row.spending), row.cost))
        yield Column("tokens", "number", lambda row: number_cell(row.tokens, figure))
    yield Column("time", "number", lambda row: number_cell(row.seconds, duration))
    yield Column("path", "text", _path_cell)


def _totals(totals: Totals) -> Iterator[TableTotal]:
    for name, mean in totals.scores.items():
        value = "none" if mean is None else figure(mean)
        yield TableTotal(title=name, value=value, note=f"mean of {counted(totals.scored[name], 'row')}")
    yield TableTotal(title="failed", value=f"{totals.failed:,}", tone="bad" if totals.failed else "plain")
    for title, spending in (("cost", totals.spending), ("cost of judging", totals.judging)):
        if _has_bill(spending):
            yield TableTotal(title=title, value=_cost(spending), note=counted(spending.tokens, "token"))
    if totals.rows:
        each = duration(totals.seconds / totals.rows)
        yield TableTotal(title="time per row", value=each, note=f"{duration(totals.seconds)} in all")


def _cost(spending: Spending) -> str:
    """A part of the bill must not pass for all of it."""
    if spending.is_partial:
        return f"≥ {dollars(spending.spent)}" if spending.spent else "unknown"
    return dollars(spending.spent)
