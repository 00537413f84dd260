"""The options of `designer run`, which exported scripts have too."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

Partition = Annotated[str | None, Option(metavar="NAME", help="The part of the store that holds the run.")]
Force = Annotated[bool, Option("--force", "-f", help="Replace the file if it exists.")]


@dataclass(frozen=True)
class RunArguments:
    input: Annotated[
        str | None,
        Option("--input", "-i", metavar="JSON", help="The input of a run or turn. Plain words are a string."),
    ] = None
    input_file: Annotated[
        Path | None, Option(metavar="FILE", help="A JSON file to take the input from, or - for stdin.")
    ] = None
    answer: Annotated[
        str | None,
        Option("--answer", "-a", metavar="JSON", help="Answer a stored run that waits. It never begins one."),
    ] = None
    question: Annotated[
        str | None, Option(metavar="ID", help="The question that --answer is for, if several wait.")
    ] = None
    as_text: Annotated[
        bool, Option("--text", "-t", help="Take the input and the answers as plain text, never as JSON.")
    ] = False
    state: Annotated[str | None, Option(metavar="JSON", help="An object with the state's first values.")] = None
    store: Annotated[str | None, Option(metavar="URL", help="Save the run in a SQLite file, or at redis://HOST.")] = (
        None
    )
    run_id: Annotated[str | None, Option(metavar="ID", help="The stored run to start, or to go on with.")] = None
    partition: Partition = None
    max_steps: Annotated[int | None, Option(min=1, metavar="N", help="Fail after this many steps in one turn.")] = None
    quiet: Annotated[bool, Option("--quiet", "-q", help="Leave out the progress.")] = False


@dataclass(frozen=True)
class DataArguments:
    data: Annotated[Path | None, Option(metavar="FILE", help="Run each row of a .csv, .tsv or .jsonl data set.")] = None
    column: Annotated[
        list[str] | None,
        Option("--column", "-c", metavar="NAME", help="The column that is the input. Repeat it for a dict of several."),
    ] = None
    expected: Annotated[str | None, Option(metavar="NAME", help="Score whether the output equals this column.")] = None
    score: Annotated[
        list[str] | None,
        Option(
            "--score", "-s", metavar="NAME", help="A scorer in the graph's file, or module:name. It may be repeated."
        ),
    ] = None
    fail_below: Annotated[
        float | None,
        Option(metavar="SCORE", help="Exit with 1 if a mean score is lower. A row that failed counts as 0."),
    ] = None
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="A .csv, .tsv or .jsonl file for the rows, not stdout."),
    ] = None
    force: Force = False
    concurrency: Annotated[int | None, Option(min=1, metavar="N", help="How many rows run at once; 8 by default.")] = (
        None
    )
    max_cost: Annotated[float | None, Option(min=0, metavar="DOLLARS", help="A limit for all the rows together.")] = (
        None
    )
    redo: Annotated[bool, Option("--redo", help="Run the stored rows again whose code has changed.")] = False

    @property
    def given(self) -> list[str]:
        """The options that were used, as they are typed."""
        used = (name for name, value in vars(self).items() if value is not None and value is not False)
        return [f"--{name.replace('_', '-')}" for name in used]


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer knows only flat parameters, so show it the fields of both classes in place of `options` and `for_rows`."""
    groups: dict[str, Any] = {"options": RunArguments, "for_rows": DataArguments}

    @wraps(command)
    def flat(**given: object) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    parameters = [
        each.replace(kind=Parameter.KEYWORD_ONLY)
        for name, own in signature(command).parameters.items()
        for each in (signature(groups[name]).parameters.values() if name in groups else [own])
    ]
    vars(flat)["__signature__"] = Signature(parameters)
    return flat
