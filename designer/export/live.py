"""The code behind a graph that exists in this process: its file, or what the kernel has run."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from designer.errors import DesignerError, ExportError
from designer.export.code.keys import Keys
from designer.export.code.pieces import cut
from designer.export.code.script import Script, ScriptCell
from designer.graph import Graph
from designer.host import Host, current_host
from designer.source.namespace import graph_of


def live_script(graph: Graph) -> tuple[Script, str, Mapping[str, object] | None]:
    """The code that defined a live graph, the graph's name there, and the kernel's variables if it is in a notebook."""
    host = current_host()
    if graph.location and (file := defining_file(graph)):
        script = Script.read(file)
        blocks = [block for block in script.blocks if block.line == graph.location.line]
        name = (blocks[0].variable if blocks else None) or graph.name
        if (editing := host.editing(name)) and editing.choices:
            script.choices[name] = editing.choices
        return script, name, None
    if host.runs:
        script, variables = kernel_script(host), _holders(graph, host.namespace)
        written = [*(block.variable for block in reversed(script.blocks)), *script.agents]
        name = next((each for each in [*written, *variables] if each in variables), None) or graph.name
        return kernel_script(host, name), name, host.namespace
    for module in [each for each in list(sys.modules.values()) if type(each) is ModuleType]:
        if (path := vars(module).get("__file__")) and (variables := _holders(graph, vars(module))):
            return Script.read(path), variables[0], None
    raise ExportError(f"The code of {graph.name!r} is in no file or cell. Pass a path, or the cells' texts.")


def kernel_script(host: Host, variable: str | None = None) -> Script:
    """Every run of a cell, in order, each under the number in its prompt. An editor of `variable` has its say too."""
    editing = host.editing(variable) if variable else None
    present = {(cell.id, cell.number) for cell in host.cells()}
    cells = []
    for at, run in enumerate(host.runs):
        if run.id or run.number:
            is_present = (run.id, run.number) in present
            edited = (text for cell, text in (editing.texts if editing else ()) if is_present and run.is_run_of(cell))
            text = next(edited, run.text)
            seen = (host.failed_at.get(at), frozenset(host.model_calls.get(at, ()))) if text == run.text else ()
            cells.append(ScriptCell(text, run.number or 0, not is_present, *seen))
    script = Script(cells, is_live=True, editing=editing)
    if variable and editing and editing.choices is not None:
        script.choices[variable] = editing.choices
    elif variable and str(notebook := host.namespace.get("__session__")).endswith(".ipynb"):
        with suppress(DesignerError):  # Only a page sends a cell's metadata. Without one, the saved notebook has it.
            script.choices = Script.read(str(notebook)).choices
    return script


def keys_given_in_code(graph: Graph) -> set[str]:
    """What the kernel's cells and the graph's file give as keys under any name, so that a run's data can lose them."""
    keys = set[str]()
    with suppress(DesignerError):  # A run can be exported even if its code cannot be read.
        keys |= Keys(cut(kernel_script(current_host())), insisted=False).given
    with suppress(DesignerError):
        if file := defining_file(graph):
            keys |= Keys(cut(Script.read(file)), insisted=False).given
    return keys


def defining_file(graph: Graph) -> Path | None:
    """None for a cell, whose code has the name of a file that does not exist, or that only a debugger wrote.

    None for an agent too: its graph is declared in our own code.
    """
    path = Path(graph.location.file if graph.location else "")
    if path.parent == Path(__file__).parents[1] / "agents":
        return None
    return path if os.path.isfile(path) and not path.parent.name.startswith("ipykernel_") else None


def _holders(graph: Graph, namespace: Mapping[str, object]) -> list[str]:
    return [name for name, value in list(namespace.items()) if name[:1] != "_" and graph_of(value) is graph]
