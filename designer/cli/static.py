"""`check` and `export`, which read a file and never run it."""

from enum import StrEnum
from pathlib import Path

from designer.errors import DesignerError, UsageError
from designer.export import Exported, InputError, from_json, to_dot, to_json, to_mermaid, to_module, to_notebook, to_svg
from designer.export.code.gathering import Gathered
from designer.export.code.listing import supplied_import
from designer.export.code.script import Script
from designer.export.limits import check_size
from designer.export.python import module_name
from designer.files import read_text
from designer.graph import Graph, check
from designer.source import Source


class ExportFormat(StrEnum):
    py = "py"
    ipynb = "ipynb"
    json = "json"
    svg = "svg"
    mermaid = "mermaid"
    dot = "dot"

    @classmethod
    def of(cls, path: Path | None) -> "ExportFormat":
        suffix = path.suffix.lower().lstrip(".") if path else ""
        try:
            return cls({"mmd": "mermaid", "gv": "dot"}.get(suffix, suffix))
        except ValueError:
            raise UsageError(f"Name a format with --to: {', '.join(cls)}.") from None


def is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def check_file(path: Path) -> tuple[list[str], list[str]]:
    """A file's problems, and a line about each of its graphs."""
    try:
        if is_json(path):
            graph = from_json(read_text(path), str(path))
            return [f"{path}: {problem}" for problem in check(graph)], [f"{path}: {_size(graph)}"]
        script = Script.read(path)
        problems = list(script.errors)
        if not script.blocks and not problems:
            script.source()
        summaries = []
        for source in script.sources():
            assert source.block
            problems += script.describe(source.problems) + _undefined(script, source)
            rest = "" if source.complete else ", and more made by code, which only a run can check"
            summaries.append(f"{script.place(source.block.line)}: {_size(source.graph)}{rest}")
        return list(dict.fromkeys(problems)), summaries
    except DesignerError as error:
        return [str(error) if str(path) in str(error) else f"{path}: {error}"], []


def _size(graph: Graph) -> str:
    return f"{graph.name!r} has {len(graph.nodes)} nodes and {len(graph.edges)} edges"


def _undefined(script: Script, source: Source) -> list[str]:
    try:
        missing = Gathered(script, source).missing
    except DesignerError:  # A graph that cannot be reached from the top level may still be sound.
        return []
    reported = " ".join(problem.message for problem in source.problems)
    return [
        f"{user.place_of(name)}: {name!r} is not defined."
        for name, user in missing.items()
        if not supplied_import(name) and repr(name) not in reported
    ]


def export_file(
    path: Path,
    name: str | None,
    to: ExportFormat,
    direction: str | None,
    conditions: bool,
    state: bool,
    keep_keys: bool,
) -> Exported:
    if to in (ExportFormat.py, ExportFormat.ipynb):
        if is_json(path):
            raise InputError(f"{path} holds a graph's structure but not its code. Export the .py or .ipynb instead.")
        return (to_module if to is ExportFormat.py else to_notebook)(path, name, keep_keys=keep_keys)
    graph, warnings = _read_graph(path, name)
    check_size(graph)
    if to is ExportFormat.json:
        text = to_json(graph, conditions=conditions, state=state)
    else:
        write = to_svg if to is ExportFormat.svg else to_dot if to is ExportFormat.dot else to_mermaid
        text = write(graph, direction=direction, conditions=conditions, state=state)
    return Exported(text, f"{module_name(graph)}.{'mmd' if to is ExportFormat.mermaid else to}", warnings)


def _read_graph(path: Path, name: str | None) -> tuple[Graph, list[str]]:
    if is_json(path):
        return from_json(read_text(path), str(path)), []
    script = Script.read(path)
    source = script.source(name)
    warnings = list(script.errors)
    if not source.complete:
        warnings.append(f"{path}: what loops or helpers add is missing, as the file is not run. Use Schema.draw().")
    return source.graph, warnings + script.describe(source.problems)
