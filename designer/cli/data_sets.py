"""`run --data`: every row of a data set, with scores that a CI job can fail on."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from functools import partial
from math import isfinite
from pathlib import Path
from pkgutil import resolve_name
from statistics import fmean
from typing import Any
from warnings import catch_warnings, simplefilter

import typer

from designer.batch import Results, Row, ScoreWarning, read_data_set, run_many
from designer.batch.columns import examples_in
from designer.batch.data_files import delimiter_of, format_of
from designer.batch.flat import flat_rows
from designer.batch.sheets import csv_text
from designer.cli.console import emit, preview, reporting, tell
from designer.cli.options import DataArguments, RunArguments
from designer.errors import ExportError, InputError, UsageError, describe
from designer.export import LoadError
from designer.files import parse_json, write_text
from designer.keys import without_secrets
from designer.picture.labels import printable
from designer.runs.spending import Spending, dollars
from designer.store import open_store
from designer.values.json_text import as_json

Loader = Callable[[Sequence[str]], list[object]]
"""Gives the graph, and then the variables of its file that have these names."""
_MOST_ROWS_NAMED = 10


def run_data_set(load: Loader, options: RunArguments, wanted: DataArguments) -> None:
    """All that can be refused is refused before a row is paid for."""
    with reporting(), ExitStack() as stack:
        records = _records(options, wanted)
        output = wanted.output and _writable(wanted.output, overwrite=wanted.force)
        state = None if options.state is None else parse_json(options.state, "--state")
        store = None if options.store is None else stack.enter_context(open_store(options.store))
        stack.enter_context(redirect_stdout(sys.stderr))  # What the user's code prints must not mix with the JSON.
        graph, scorers = _loaded(load, wanted)
        stack.enter_context(catch_warnings())
        simplefilter("ignore", ScoreWarning)
        results = run_many(
            graph,
            records,
            input=_input_columns(wanted, records),
            score=scorers,
            concurrency=wanted.concurrency or 8,
            state=state,
            store=store,
            partition=options.partition,
            progress=not options.quiet and sys.stderr.isatty(),
            redo=wanted.redo,
            max_cost=wanted.max_cost,
            max_steps=options.max_steps,
        )
    with reporting():
        _write(flat_rows(results, results.score_names), output, overwrite=wanted.force)
    _summarise(results)
    if not _passes(results, wanted.fail_below):
        raise typer.Exit(1)


def named(name: str) -> Any:
    try:
        return resolve_name(name)
    except Exception as error:
        raise LoadError(f"--score {name}: {describe(error)}") from error


def _records(options: RunArguments, wanted: DataArguments) -> list[Any]:
    if wanted.data is None:
        raise UsageError(f"{wanted.given[0]} is for a data set, so it needs --data.")
    for name in ("input", "input_file", "answer", "question", "run_id"):
        if getattr(options, name) is not None:
            advice = " To name the column that is the input, use --column." * (name == "input")
            raise UsageError(f"--{name.replace('_', '-')} is for a single run, and does not go with --data.{advice}")
    if options.store is None and (options.partition or wanted.redo):
        raise UsageError("--partition and --redo are about stored rows, so they need --store.")
    if wanted.fail_below is not None and not (isfinite(wanted.fail_below) and (wanted.score or wanted.expected)):
        raise UsageError("--fail-below takes a number, and needs a score from --expected or --score.")
    if not (records := read_data_set(wanted.data)):
        raise InputError(f"{wanted.data} has no rows.")
    for columns in filter(None, (wanted.expected, _input_columns(wanted, records))):
        examples_in(records, columns)
    return records


def _input_columns(wanted: DataArguments, records: list[Any]) -> str | list[str] | None:
    """Without --column, the graph gets all but the expected output. One column gives its value, and several a dict."""
    columns = wanted.column
    if columns is None and all(isinstance(record, dict) for record in records):
        others = [*dict.fromkeys(name for record in records for name in record if name != wanted.expected)]
        columns = others if wanted.expected is not None or len(others) == 1 else None
    return columns[0] if columns and len(columns) == 1 else columns


def _writable(path: Path, *, overwrite: bool) -> Path:
    """In full, since a notebook runs in its own folder."""
    format_of(path)
    if path.exists() and not (overwrite and path.is_file()):
        raise UsageError(f"{path} exists. Choose another name, or replace it with --force.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise UsageError(f"{path} cannot be written, because {path.parent} is no folder that can be written to.")
    return path.absolute()


def _loaded(load: Loader, wanted: DataArguments) -> tuple[object, dict[str, Any]]:
    names = wanted.score or []
    own = [name for name in names if ":" not in name]
    here = os.getcwd()
    graph, *values = load(own)
    sys.path.append(here)
    found, scorers = dict(zip(own, values, strict=True)), dict[str, Any]()
    if wanted.expected is not None:
        scorers["match"] = partial(_matches, wanted.expected)
    for name in names:
        scorer = found[name] if name in found else named(name)
        for short, each in scorer.items() if isinstance(scorer, dict) else [(name.rpartition(":")[2], scorer)]:
            if scorers.setdefault(short, each) is not each:
                raise UsageError(f"Two scorers are called {short!r}. Rename one of them.")
    return graph, scorers


def _matches(column: str, row: Row) -> bool:
    """As JSON. A CSV file has only text, so there "42" stands for an output that is the number too."""
    expected = row.data[column]
    if isinstance(row.output, str):
        return bool(row.output == expected)
    output = json.loads(as_json(row.output))
    if isinstance(expected, str) and not isinstance(output, str):
        with suppress(ValueError):
            expected = json.loads(expected.lower() if isinstance(output, bool) else expected)
    return bool(output == expected)


def _write(records: list[dict[str, object]], path: Path | None, *, overwrite: bool) -> None:
    lines = "".join(f"{as_json(record)}\n" for record in records)
    if path is None:
        return emit(lines)
    text = lines
    if format_of(path) == "csv":
        rows: list[Sequence[object]] = [list(records[0]), *([*map(_cell, record.values())] for record in records)]
        text = "\ufeff" + csv_text(rows, delimiter_of(path))  # Without the mark, Excel does not take it for UTF-8.
    try:
        tell(f"Wrote {write_text(path, text.encode(errors='backslashreplace').decode(), overwrite=overwrite)}")
    except ExportError:
        emit(lines)  # They have been paid for.
        raise


def _cell(value: object) -> object:
    if value is None or type(value) in (str, int, float, bool):
        return value
    text = as_json(value)
    return json.loads(text) if text.startswith('"') else text


def _summarise(results: Results) -> None:
    faults = [f"row {row.index} ({preview(row.input)}): {fault}" for row in results for fault in _faults_of(row)]
    for line in faults[:_MOST_ROWS_NAMED]:
        tell(printable(without_secrets(line)), "yellow")
    if len(faults) > _MOST_ROWS_NAMED:
        tell(f"and {len(faults) - _MOST_ROWS_NAMED:,} more", "yellow")
    totals = results.totals
    counts = {"finished": totals.finished, "waiting": totals.waiting, "failed": totals.failed}
    tell(", ".join(f"{count:,} {status}" for status, count in counts.items() if count))
    for name, mean in totals.scores.items():
        tell(f"{name}: no scores" if mean is None else f"{name}: {mean:.4g} over {totals.scored[name]:,} of the rows")
    for name, spending in (("cost", totals.spending), ("cost of judging", totals.judging)):
        if spending.calls:
            tell(f"{name}: {_spent(spending)}")


def _faults_of(row: Row) -> list[str]:
    if row.status == "finished":
        return [f"the scorer {name!r} raised {describe(error)}" for name, error in row.score_errors.items()]
    return [str(row.error) if row.error else f"it waits for an answer at {row.questions[0].node!r}"]


def _spent(spending: Spending) -> str:
    amount = f"{dollars(spending.spent)} for {spending.tokens:,} tokens"
    return f"at least {amount}. {min(spending.gaps)}" if spending.gaps else amount


def _passes(results: Results, lowest: float | None) -> bool:
    """A version must not pass by failing on the hard rows, so those count as 0. Only a scorer's None leaves one out."""
    if lowest is None:
        return not any(map(_faults_of, results))
    is_passed = True
    for name in results.score_names:
        given = [0 if row.status != "finished" or name in row.score_errors else row.scores[name] for row in results]
        counted = [score for score in given if score is not None]
        if not counted or round(fmean(counted), 12) < lowest:
            is_passed = False
            stands = f"is {fmean(counted):.4g}, which is below {lowest:g}" if counted else "has no value"
            tell(f"error: the score {name!r} {stands}. Rows that did not finish, or spoiled it, count as 0.", "red")
    return is_passed
