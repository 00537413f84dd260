"""Add the run on show to a data set, which is a file or a list in the notebook."""

from collections.abc import Mapping
from pathlib import Path

from designer.batch import add_to_data_set
from designer.debug import Debugger
from designer.editor.previews.inspector import freeze
from designer.editor.previews.summary import inline, printable
from designer.editor.protocol.export import AddToDataSet
from designer.errors import UsageError


def add_run(debugger: Debugger, request: AddToDataSet, variables: Mapping[str, object]) -> str:
    name, expected = request.data_set.strip(), request.expected.strip()
    if not name or not expected:
        raise UsageError("Name the data set, and its column for the expected output.")
    data_set = variables.get(name) if name.isidentifier() else Path(name).expanduser().absolute()
    if not isinstance(data_set, list | Path):
        raise UsageError(f"No variable {name!r} holds a list. For a file, end its name in .csv, .tsv or .jsonl.")
    columns = [each.strip() for each in request.input.split(",") if each.strip()]
    input = columns[0] if columns and "," not in request.input else columns or None
    row = add_to_data_set(debugger, data_set, input=input, expected=expected, replace=request.replace)
    return printable(f"{data_set if isinstance(data_set, Path) else name} has the row {inline(freeze(row), 300)}")
