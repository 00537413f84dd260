"""Find the cells that define what a graph uses, and tell where their text is no longer what the kernel ran."""

import ast
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from designer.editor.protocol.document import NotRun
from designer.editor.workspace.buffers import Buffer, definition_name
from designer.editor.workspace.captures import names_needed
from designer.editor.workspace.finding import OpenGraphs
from designer.editor.workspace.graphs import OpenGraph
from designer.host import Cell
from designer.source import SourceError
from designer.source.document import Function, ParsedText
from designer.source.module import Module
from designer.source.names import free_names


class _Definition(NamedTuple):
    syntax: str
    text: str
    needs: frozenset[str]


Bound = dict[str, _Definition | None]
"""Each name that a text binds, with its definition or assignment if it has one."""
Used = dict[Buffer, dict[str, _Definition]]


class UsedDefinitions:
    """Follows names through nested graphs and through the functions that functions call. It runs nothing."""

    def __init__(self, graphs: OpenGraphs, root: OpenGraph) -> None:
        self._graphs, self._root, self._texts = graphs, root, graphs.texts
        self._runs_read = 0
        self._last_bound: dict[str, tuple[Cell, _Definition | None]] = {}

    def by_cell(self) -> Used:
        runs = self._texts.host.runs[self._runs_read :]
        self._runs_read += len(runs)
        for run in runs:
            if run.id or run.number:
                self._last_bound |= {name: (run, each) for name, each in (_bound_in(run.text) or {}).items()}
        names = sorted({name for graph in self._graphs.with_nested(self._root) for name in self._names_in(graph)})
        seen, used = set(names), Used()
        for name in names:
            cell, definition = self._last_bound.get(name, (None, None))
            if cell and definition:
                used.setdefault(self._texts.of_cell(cell), {})[name] = definition
                names += sorted(definition.needs - seen)
                seen |= definition.needs
        return used

    def not_run(self, used: Used) -> list[NotRun]:
        found = []
        for buffer, definitions in used.items():
            now = _bound_in(buffer.text)
            changed = [name for name, ran in definitions.items() if _differs(buffer, name, ran, now)]
            ours = self._defined_by_a_run(buffer) if changed else set()
            # After an edit from the editor, the graph's next use from any cell defines these again.
            here = [name for name in changed if name in ours and buffer.is_typed_in]
            for names, runs_here in (([name for name in changed if name not in ours], False), (here, True)):
                if names:
                    found.append(NotRun(buffer=buffer.id, label=buffer.label, names=names, runs_here=runs_here))
        return found

    def _names_in(self, graph: OpenGraph) -> frozenset[str]:
        if graph.is_read_only:
            return frozenset([graph.variable])
        block, is_in_a_cell = graph.source.block, graph.buffer.namespace is self._texts.host.namespace
        return names_needed(block.statement) if block and is_in_a_cell else frozenset()

    def _defined_by_a_run(self, buffer: Buffer) -> set[str | None]:
        """Of a graph's own cell every definition, and of other cells its state class and its Chats."""
        names: set[str | None] = set()
        for graph in self._graphs.with_nested(self._root):
            names.update(graph.other_definitions().get(buffer, ()))
            if graph.buffer is buffer:
                names.update(map(definition_name, buffer.definitions_to_run(graph.source)))
        return names


def _differs(buffer: Buffer, name: str, ran: _Definition, now: Bound | None) -> bool:
    last_run = _bound_in(buffer.ran or "")
    if last_run is not None and name not in last_run:
        return False  # The cell has run without it, so running it again would change nothing.
    if now is None:
        return ran.text not in buffer.text
    written = now.get(name)
    return written is None or written.syntax != buffer.redefined.get(name, ran.syntax)


@lru_cache(maxsize=64)
def _bound_in(text: str) -> Bound | None:
    """None if the text does not parse."""
    with suppress(SourceError):
        module = Module(text, "<cell>", None)
        if module.document.error is None:
            return {name: _definition(module.document, each[-1].statement) for name, each in module.names.own.items()}
    return None


def _definition(document: ParsedText, statement: ast.stmt) -> _Definition | None:
    if not isinstance(statement, Function | ast.ClassDef | ast.Assign | ast.AnnAssign):
        return None
    needs = frozenset(name.id for name in free_names(statement))
    try:
        return _Definition(ast.dump(statement), document.source(statement), needs)
    except RecursionError:
        return None
