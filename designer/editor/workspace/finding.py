"""Find the open graph for a schema, for a block in a text, and for a node that nests one."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from designer.editor.workspace.buffers import AbsentSource, Buffer, MissingSource
from designer.editor.workspace.foreign import ForeignGraph, ForeignRoot
from designer.editor.workspace.graphs import OpenGraph, ReadyMadeGraph
from designer.editor.workspace.texts import OpenTexts, is_library
from designer.engine import DiagramSchema
from designer.graph import Graph
from designer.source import Block, Code, SourceError
from designer.source.namespace import as_schema, look_up, schema_in
from designer.source.source import blocks_in
from designer.targets.describing import describe


class OpenGraphs:
    """Each graph is opened once, however it is found."""

    def __init__(self, texts: OpenTexts) -> None:
        self.texts = texts
        self.all: list[OpenGraph] = []

    def in_text(self, buffer: Buffer, variable: str | None) -> OpenGraph:
        graph = next((each for each in self.all if each.buffer is buffer and each.variable == variable), None)
        if graph is None:
            graph = OpenGraph(self.texts, buffer, variable)
            if graph.source.block is not None and variable != graph.variable:
                return self.in_text(buffer, graph.variable)
            self.all.append(graph)
        return graph

    def of_schema(self, schema: DiagramSchema) -> OpenGraph:
        built = schema.built
        if known := next((each for each in self.all if schema in each.schemas), None):
            return known
        if built.location and is_library(built.location.file):
            return self._read_only(schema, AbsentSource)
        try:
            buffer, text = self._text_of(built)
        except SourceError:
            buffer, text = None, ""
        block = _block_of(built, text)
        if buffer is None or block is None:
            return self._read_only(schema, MissingSource)
        if block.function is None:
            graph = self.in_text(buffer, block.variable or block.name)
        else:  # Each call of the function makes a graph of its own.
            self.all.append(graph := OpenGraph(self.texts, buffer, block.variable or block.name))
        graph.adopt(schema, text)
        return graph

    def of_foreign(self, code: object) -> ForeignRoot | None:
        """None unless it is another library's graph. What a cell compiles again takes the place of its last one."""
        roots = [each for each in self.all if isinstance(each, ForeignRoot)]
        if known := next((each for each in roots if each.given is code or each.code is code), None):
            return known
        if (description := describe(code)) is None:
            return None
        variable = self._variable_of(lambda value: value is code)
        label = variable or repr(description.graph.name)
        cell = self.texts.run_that_set(variable) if variable else self.texts.host.running_cell
        graph = next((each for each in roots if cell and each.variable == label and each.is_made_in(cell)), None)
        if graph is None:
            self.all.append(graph := ForeignRoot(self.texts, label, description))
        graph.take_up(code, description, cell)
        return graph

    def inner(self, outer: OpenGraph, name: str) -> OpenGraph | None:
        """The graph that a node runs. None if it runs none, and `SourceError` if its text cannot be read."""
        if isinstance(outer, ForeignGraph):
            return outer.inner.get(name)
        node, built = outer.graph.nodes.get(name), outer.built
        if node is None or node.nested is None:
            return None
        schema = as_schema(look_up(node.func.text, outer.buffer.namespace)) if type(node.func) is Code else None
        if schema is None and built and name in built.nodes:
            schema = as_schema(built.nodes[name].func)
        nested = outer.source.nested(name) if outer.source.block else None
        if nested is None or nested.block is None or (schema is not None and nested.block.function):
            return None if schema is None else self.of_schema(schema)
        graph = self.in_text(outer.buffer, nested.variable)
        if schema is not None and schema not in graph.schemas and outer.buffer.ran is not None:
            with suppress(SourceError):
                graph.adopt(schema, outer.buffer.ran)
        return graph

    def nested_in(self, outer: OpenGraph) -> dict[str, OpenGraph]:
        """By node, those of the nested graphs whose text can be read."""
        found = {}
        for name in [name for name, node in outer.graph.nodes.items() if node.nested is not None]:
            with suppress(SourceError):
                if graph := self.inner(outer, name):
                    found[name] = graph
        return found

    def with_nested(self, graph: OpenGraph) -> list[OpenGraph]:
        """A graph and all those nested in it, at any depth."""
        found = [graph]
        for each in found:
            found += [inner for inner in dict.fromkeys(self.nested_in(each).values()) if inner not in found]
        return found

    def follow_variables(self, ran: Buffer | None) -> None:
        """After a cell has run, let the schemas that it built stand for their graphs."""
        for graph in list(self.all):
            if isinstance(graph, ForeignRoot):
                graph.follow_notebook()
            elif graph.buffer is ran or graph.is_read_only:
                value = self.texts.host.namespace.get(graph.variable)
                with suppress(SourceError):
                    if schema := schema_in(value) if graph.is_read_only else as_schema(value):
                        self.of_schema(schema)

    def _read_only(self, schema: DiagramSchema, stand_in: type[AbsentSource]) -> OpenGraph:
        """Known by its variable, so that a re-run cell's new agent takes the old one's place, and its paused run."""
        variable = self._variable_of(lambda value: schema_in(value) is schema)
        graph = next((each for each in self.all if type(each.buffer) is stand_in and each.variable == variable), None)
        if graph is None:
            self.all.append(graph := ReadyMadeGraph(self.texts, stand_in(variable or repr(schema.name)), None))
        graph.adopt(schema, graph.buffer.text)
        return graph

    def _variable_of(self, is_wanted: Callable[[object], bool]) -> str | None:
        holders = (name for name, value in list(self.texts.host.namespace.items()) if is_wanted(value))
        return next((name for name in holders if not name.startswith("_")), None)

    def _text_of(self, built: Graph) -> tuple[Buffer | None, str]:
        """Where a graph is most likely written, and the text there that built it."""
        file, texts = built.location.file if built.location else "", self.texts
        cell = texts.host.cell_of(file)
        if cell is None and Path(file).is_file():
            modules = (each for each in list(sys.modules.values()) if type(each) is ModuleType)
            module = next((each for each in modules if vars(each).get("__file__") == file), None)
            buffer = (module and texts.of_module(module)) or texts.of_file(file, module)
            return buffer, buffer.ran or buffer.text
        runs = (run for run in (cell, *reversed(texts.host.runs)) if run and _block_of(built, run.text))
        return next(((texts.of_cell(run), run.text) for run in runs), (None, ""))


def _block_of(built: Graph, text: str) -> Block | None:
    """IPython drops a cell's leading blank lines, so the line of a block is a guide and no more."""
    line = built.location.line if built.location else 0
    blocks = blocks_in(text) if "with" in text else ()
    computed = [each for each in blocks if not isinstance(each.call.value("diagram_name"), str)]
    named = [each for each in blocks if each.name == built.name] or computed
    return min(named, key=lambda block: abs(block.line - line), default=None)
