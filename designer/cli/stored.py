"""`runs`: what a store holds, read without the graph's code."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.table import Table

from designer.cli.console import emit, preview, tell
from designer.errors import UsageError
from designer.picture.labels import printable
from designer.runs.step import Step
from designer.runs.summary import standing, summary_of
from designer.runs.view import RunView
from designer.store import LoadError, Run, Store
from designer.values.frozen import Frozen
from designer.values.json_text import as_json
from designer.values.thawing import thaw


def list_runs(store: Store, partition: str | None, in_json: bool, long: bool) -> None:
    rows = [_row(store, run, in_json, long) for run in store.runs(... if partition is None else partition)]
    if in_json:
        emit(as_json(rows, indent=2) + "\n")
    elif rows:
        _print_table(rows)
    else:
        tell("There are no runs.")


def show_run(store: Store, run_id: str, partition: str | None, in_json: bool, long: bool) -> None:
    run = RunView.open(store, run_id, partition)
    steps = [*map(_step, run.timeline)]
    state = {key: _readable(partial(run.value, key)) for key in run.state_keys()}
    summary = _row(store, store.run(run_id, partition), in_json, long)
    if in_json:
        emit(as_json(summary | {"steps": steps, "state": state}, indent=2) + "\n")
        return
    _print_table([summary])
    if steps:
        emit("\n")
        _print_table([step | {"output": None if step["error"] else preview(step["output"])} for step in steps])
    emit(f"\nstate: {as_json(state, indent=2)}\n")


def write_report(store: Store, run_id: str | None, partition: str | None, path: Path, *, overwrite: bool) -> None:
    from designer.editor.report import stored_to_html  # No other command needs the editor.

    if run_id is None:
        raise UsageError("--html writes one run. Give its id after the store; without --html, the ids are listed.")
    page = stored_to_html(store, run_id, partition)
    tell(f"Wrote {page.save(path / page.filename if path.is_dir() else path, overwrite=overwrite)}")
    for line in page.warnings:
        tell(f"warning: {line}", "yellow")


def _step(step: Step) -> dict[str, object]:
    return {
        "version": step.version,
        "node": "/".join(step.path),
        "time": datetime.fromtimestamp(step.saved, UTC),
        "output": _readable(lambda: step.frozen_output),
        "error": step.error and step.error.message,
    }


def _readable(read: Callable[[], Frozen | None]) -> object:
    """One value that needs the user's code, such as a registered type, must not hide the others."""
    try:
        return None if (frozen := read()) is None else thaw(frozen)
    except (LoadError, TypeError) as error:  # An object that was in a set cannot be there as a dict.
        return f"<{error}>"


def _row(store: Store, run: Run, in_json: bool, long: bool) -> dict[str, object]:
    row = {name: getattr(run, name) for name in ("run_id", "partition", "graph", "status", "versions", "updated")}
    if not long:
        return row
    summary, is_running = summary_of(store, run), store.is_running(run)
    given, stands = _readable(lambda: summary.input), standing(run, summary.position, is_running=is_running)
    if in_json:
        return row | {"input": given, "standing": stands, "is_running": is_running}
    return row | {"status": stands, "input": summary.input and preview(given)}


def _print_table(rows: list[dict[str, object]]) -> None:
    names = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    table = Table(*(name.replace("_", " ") for name in names), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(_cell(row[name]) for name in names))
    # Ids are for copying, so a narrow terminal must not cut them short.
    Console(markup=False, emoji=False, highlight=False, width=1000).print(table)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M:%S}"
    return "" if value is None else printable(str(value))
