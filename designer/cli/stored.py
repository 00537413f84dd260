"""`runs`: what a store holds, read without the graph's code."""

from datetime import UTC, datetime
from typing import Any

from rich.console import Console
from rich.table import Table

from designer.cli.console import as_json, emit, tell
from designer.export.labels import printable
from designer.store import History, Run, Store


def list_runs(store: Store, partition: str | None, in_json: bool) -> None:
    rows = [_summary(run) for run in store.runs(... if partition is None else partition)]
    if in_json:
        emit(as_json(rows, indent=2) + "\n")
    elif rows:
        _print_table(rows)
    else:
        tell("There are no runs.")


def show_run(store: Store, run_id: str, partition: str | None, in_json: bool) -> None:
    history = History.open(store, run_id, partition)
    versions = [
        {
            "version": version.number,
            "parent": version.parent,
            "cause": version.cause,
            "time": datetime.fromtimestamp(version.time, UTC),
        }
        for version in history
    ]
    summary = _summary(store.run(run_id, partition))
    if in_json:
        emit(as_json(summary | {"history": versions}, indent=2) + "\n")
    else:
        _print_table([summary])
        _print_table(versions)


def _summary(run: Run) -> dict[str, Any]:
    return {name: getattr(run, name) for name in ("run_id", "partition", "graph", "status", "versions", "updated")}


def _print_table(rows: list[dict[str, Any]]) -> None:
    names = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    table = Table(*(name.replace("_", " ") for name in names), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(_cell(row[name]) for name in names))
    # Ids are for copying, so a narrow terminal must not cut them short.
    Console(markup=False, emoji=False, highlight=False, width=1000).print(table)


def _cell(value: Any) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M:%S}"
    return "" if value is None else printable(str(value))
