"""Take a data set apart into each row's input and its columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from designer.errors import UsageError, choices

Columns = str | Sequence[str]


class Example(NamedTuple):
    input: object
    data: Mapping[str, Any]


def examples_in(inputs: Any, input: Columns | None) -> list[Example]:
    """One column gives its value as the input, and a list of columns a dict. With none, the input is the whole row."""
    records = _listed(inputs)
    if input is None:
        return [Example(record, dict(record) if isinstance(record, Mapping) else {}) for record in records]
    columns = [input] if isinstance(input, str) else list(input) if isinstance(input, Iterable) else []
    if not columns or not all(isinstance(column, str) for column in columns):
        raise UsageError(f"input is the name of a column, or a list of such names, not {input!r}.")
    for index, record in enumerate(records):
        if not isinstance(record, Mapping):
            kind = type(record).__name__
            raise UsageError(f"input={input!r} needs rows that are dicts, and row {index} is a {kind}.")
        for column in columns:
            if column not in record:
                known = choices(column, map(str, record), "It")
                raise UsageError(f"Row {index} of the data set has no column {column!r}.{known}")
    if isinstance(input, str):
        return [Example(record[input], dict(record)) for record in records]
    return [Example({column: record[column] for column in columns}, dict(record)) for record in records]


def _listed(inputs: Any) -> list[Any]:
    if type(inputs).__name__ == "DataFrame":
        return list(inputs.to_dicts() if hasattr(inputs, "to_dicts") else inputs.to_dict("records"))
    if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
        fault = f"run_many takes a list of inputs, or a DataFrame, not a {type(inputs).__name__}."
        raise UsageError(f"{fault} For a file, give it designer.batch.read_data_set(path).")
    return list(inputs)
