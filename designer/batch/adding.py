"""Make a debugger's run a row of a data set, with its output as the expected one."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from reprlib import repr as short_repr
from typing import Any

from pydantic_core import to_jsonable_python

from designer.batch.columns import Columns
from designer.batch.data_files import DataFile
from designer.debug import Debugger
from designer.errors import UsageError, listing
from designer.files import StrPath
from designer.values.copying import copy_value
from designer.values.describing import data_digest

_INPUT = "input"


def add_to_data_set(
    debugger: Debugger,
    data_set: StrPath | list[Any],
    *,
    input: Columns | None = None,
    expected: str = "expected",
    replace: bool = False,
) -> dict[str, Any]:
    """Add a finished run to a list of dicts, or to a .csv, .tsv or .jsonl file, which may be new. Returns the row.

    `input` and `expected` name the columns. An input that is there already is not added twice, and the output that
    is expected of it changes only with `replace`.
    """
    given, output = _input_of(debugger), copy_value(debugger.output)
    if not isinstance(data_set, list | str | os.PathLike):
        raise UsageError(f"A data set to add to is a list of dicts or a file's path, not a {type(data_set).__name__}.")
    if isinstance(data_set, list):
        file, records = None, data_set
    else:
        file = DataFile(Path(data_set), may_be_new=True)
        records, given, output = file.records, _as_json(given, "input"), _as_json(output, "output")
    if not all(isinstance(record, Mapping) for record in records):
        raise UsageError(
            "This data set has plain inputs, and no columns. An expected output needs rows that are dicts."
        )
    columns = [*dict.fromkeys([*(file.columns if file else ()), *(name for record in records for name in record)])]
    cells = _input_cells(given, input, [name for name in columns if name != expected])
    if expected in cells:
        raise UsageError(f"The input has a key {expected!r}. Give the output another column, with expected=.")
    index = next((at for at, record in enumerate(records) if _has(record, cells)), len(records))
    old = records[index] if index < len(records) else {}
    row = {**old, **cells, expected: output}
    if _has(old, {expected: output}):
        return row
    if not replace and str(old.get(expected, "")):
        raise UsageError(
            f"Row {index} of the data set has this input, and expects {short_repr(old[expected])}. "
            "To expect this run's output instead, pass replace=True."
        )
    if file is None:
        records[index : index + 1] = [row]
    else:
        file.put(index, row)
    return row


def _input_of(debugger: Debugger) -> Any:
    if not isinstance(debugger, Debugger):
        kind = type(debugger).__name__
        raise UsageError(f"add_to_data_set takes a Debugger, such as row.debug(from_start=False), not a {kind}.")
    if debugger.status != "finished":
        raise UsageError(f"Only a run that has finished has an output to expect, and this one is {debugger.status}.")
    run = debugger.driver.run
    turns = run.turns
    if len(turns) != 1 or any(version.cause == "answer" for version in run.history.ancestry(run.version)):
        raise UsageError("A row has one input, and this run's output also depends on answers or on other turns.")
    ports = turns[0].ports
    return ports[0] if ports.keys() == {0} else ports


def _as_json(value: object, what: str) -> Any:
    try:
        return to_jsonable_python(value)
    except ValueError as error:
        raise UsageError(f"The run's {what} cannot be written to a file, but it can go in a list. {error}.") from None


def _input_cells(given: object, input: Columns | None, columns: Sequence[str]) -> dict[str, Any]:
    """What `run_many` makes into this input again. Without `input`, the data set's columns show where it belongs."""
    if isinstance(input, str):
        return dict(given) if isinstance(given, dict) and given.keys() == {input} else {input: given}
    keys = list(given) if isinstance(given, dict) and all(isinstance(key, str) for key in given) else []
    if isinstance(given, dict) and keys and set(keys) <= set(input or columns or keys):
        return dict(given)
    if input is not None:
        raise UsageError(f"input names the columns {listing(input)}, but the run's input is {short_repr(given)}.")
    if _INPUT in columns or not columns:
        return {_INPUT: given}
    if len(columns) == 1 and not keys:
        return {columns[0]: given}
    raise UsageError(f"The data set has the columns {listing(columns)}. Say which is for the input, with input=.")


def _has(record: Mapping[str, object], cells: Mapping[str, object]) -> bool:
    return all(name in record and data_digest(record[name]) == data_digest(value) for name, value in cells.items())
