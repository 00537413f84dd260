"""The commands, their options and their help."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from designer.cli.console import emit, reporting, tell
from designer.cli.data_sets import named, run_data_set
from designer.cli.demo import open_demo
from designer.cli.options import DataArguments, Force, Partition, RunArguments, with_run_options
from designer.cli.running import run_graph
from designer.cli.static import ExportFormat, check_file, export_file, is_json
from designer.cli.stored import list_runs, show_run, write_report
from designer.engine import DiagramSchema
from designer.errors import UsageError
from designer.export.loading import load, load_with
from designer.store import open_store

File = Annotated[Path, Argument(metavar="FILE", help="A .py file or a notebook.", show_default=False)]
GraphName = Annotated[
    str | None, Option("--graph", "-g", metavar="NAME", help="The name after `as`, if the file has several graphs.")
]


def _new_app() -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


app = _new_app()


@app.callback(no_args_is_help=True)
def designer() -> None:
    """Check, run and export the graphs in Python files and notebooks.

    To see the editor, begin with `designer demo`. For a command's options, use `designer COMMAND --help`.
    """


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def demo(
    context: typer.Context,
    folder: Annotated[Path, Option("--dir", metavar="FOLDER", help="Where your copy of the notebook goes.")] = Path(
        "designer-demo"
    ),
) -> None:
    """Open a support-triage example in JupyterLab. It needs no API key.

    Other options go to JupyterLab: `designer demo --no-browser --port 9000`.
    """
    with reporting():
        raise typer.Exit(open_demo(folder, context.args))


@app.command()
def check(
    files: Annotated[list[Path], Argument(metavar="FILE", help=".py files, notebooks or exported .json graphs.")],
) -> None:
    """Find the problems in every graph, without running any code.

    Prints each as `file:line`, with the cell in a notebook. Exits with 1 if there are any.
    """
    count = 0
    for path in files:
        problems, summaries = check_file(path)
        emit("".join(f"{line}\n" for line in problems or [f"{each}: ok" for each in summaries]))
        count += len(problems)
    if count:
        tell(f"{count} problem{'s' * (count > 1)}", "red")
        raise typer.Exit(1)


@app.command()
@with_run_options
def run(
    file: File,
    graph: GraphName = None,
    *,
    options: RunArguments,
    everything: Annotated[bool, Option("--all", help="Execute all the code, not only what the graph needs.")] = False,
    for_rows: DataArguments,
) -> None:
    """Run a graph, and print its output as JSON. Progress goes to stderr.

    At a question it asks you, or reads a line from stdin. With `--store` it prints the question and stops instead:
    run it again with the same `--run-id`, and `--answer`. A stored run that failed goes on if given no input.

    With `--data` it runs every row of a data set, and prints a line of JSON for each. It exits with 1 if a row does
    not finish; or with `--fail-below`, if a score is too low.
    """

    def enter_folder() -> Path:
        if is_json(file):
            raise UsageError(f"{file} has no code to run. Give a .py file or a notebook; input goes in --input-file.")
        path = file
        if file.suffix.lower() == ".ipynb" and file.is_file() and not file.parent.samefile("."):
            path = file.resolve()
            os.chdir(path.parent)  # As in Jupyter, so that the notebook finds its data.
        return path

    if for_rows.given:
        run_data_set(lambda names: load_with(enter_folder(), graph, names, everything=everything), options, for_rows)
    else:
        run_graph(lambda: load(enter_folder(), graph, everything=everything), options)


@app.command()
def export(
    file: File,
    graph: GraphName = None,
    to: Annotated[ExportFormat | None, Option(help="The format. By default, that of --output's suffix.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="PATH", help="A file or folder to write to, not stdout.")
    ] = None,
    force: Force = False,
    direction: Annotated[
        str, Option(metavar="LR|TB", help="Left to right, or top to bottom. By default, what fits.")
    ] = "",
    conditions: Annotated[bool, Option(help="Show conditions in pictures and JSON.")] = True,
    state: Annotated[bool, Option(help="Show state keys in pictures and JSON.")] = True,
    keep_keys: Annotated[bool, Option("--keep-keys", help="Leave API keys in a module or notebook.")] = False,
) -> None:
    """Write a graph as a module, a notebook, JSON or a picture, without running any code.

    A module or notebook has the graph and the code that it needs. Doubtful statements that are kept, and all that is
    left out, are listed on stderr. A picture can also be made from an exported .json graph.
    """
    with reporting():
        to = to or ExportFormat.of(output)
        exported = export_file(file, graph, to, direction.upper() or None, conditions, state, keep_keys)
        if output is None or str(output) == "-":
            emit(exported.text)
        else:
            tell(f"Wrote {exported.save(output / exported.filename if output.is_dir() else output, overwrite=force)}")
        for line in exported.kept:
            tell(f"kept: {line}", "dim")
        for line in exported.left_out:
            tell(f"left out: {line}", "dim")
        for line in exported.warnings:
            tell(f"warning: {line}", "yellow")


@app.command()
def runs(
    store: Annotated[str, Argument(metavar="STORE", help="A SQLite file, or redis://HOST.")],
    run_id: Annotated[str | None, Argument(metavar="RUN_ID", help="Show this run's steps and state.")] = None,
    partition: Partition = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, not a table.")] = False,
    long: Annotated[
        bool, Option("--long", "-l", help="Add each run's input, where it stands, and whether anyone is running it.")
    ] = False,
    html: Annotated[
        Path | None, Option(metavar="PATH", help="Write the run as a page that opens offline, to this file or folder.")
    ] = None,
    force: Annotated[bool, Option("--force", "-f", help="Replace the --html file if it exists.")] = False,
) -> None:
    """List the runs in a store, or show one. None of the graph's code runs."""
    with reporting(), open_store(store, create=False) as opened:
        if html is not None:
            write_report(opened, run_id, partition, html, overwrite=force)
        elif run_id is None:
            list_runs(opened, partition, as_json, long)
        else:
            show_run(opened, run_id, partition, as_json, long)


def script_app(schema: DiagramSchema) -> typer.Typer:
    script = _new_app()

    @script.command(help=run.__doc__)
    @with_run_options
    def run_script(options: RunArguments, for_rows: DataArguments) -> None:
        if for_rows.given:
            run_data_set(lambda names: [schema, *(named(f"__main__:{name}") for name in names)], options, for_rows)
        else:
            run_graph(lambda: schema, options)

    return script
