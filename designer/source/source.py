"""A text seen as a graph. A `Source` never changes: editing one gives another."""

import ast
from collections.abc import Iterable, Mapping
from functools import cached_property

from designer.graph import Binding, Edge, Graph, GraphBuilder, Location, Node, Problem, check
from designer.source.blocks import Block
from designer.source.calls import Code
from designer.source.chats import ChatCall, chat_variable
from designer.source.document import Function
from designer.source.edits import Edit
from designer.source.lint import lint, replaced_prompts
from designer.source.made import LastBuild
from designer.source.module import Module
from designer.source.origins import Origin, ScopeBlock, origins_of, scopes_of
from designer.source.reading import BlockReading
from designer.source.resolver import Forecast, Resolver, Symbol
from designer.source.sites import Link
from designer.source.state_class import StateClass, read_class, state_class_name
from designer.source.symbols import Symbols
from designer.source.writing.batch import apply_all
from designer.source.writing.clipboard import copying
from designer.source.writing.draft import Draft


def parse(
    text: str,
    graph: str | None = None,
    built: Graph | None = None,
    *,
    resolver: Resolver | None = None,
    filename: str = "<source>",
) -> "Source":
    """Read a graph from Python text without running any of it.

    `graph` is the name after ``as``; the last block by default. `built` is the graph that running this very text
    gave, and supplies what loops and helpers made. A syntax error or a text with no graph is a problem, not an error.
    """
    module = Module(text, filename, resolver)
    return _open(module, module.find(graph), built, graph)


def _open(module: Module, block: Block | None, built: Graph | None, wanted: str | None = None) -> "Source":
    if block is None:
        return Source(module, None, None, wanted)
    plain = module.read(block)
    last = None if built is None else LastBuild.of(built, plain.graph, plain.code)
    nests = built is not None and any(node.nested for node in built.nodes.values())
    run_tells_more = plain.code or plain.has_computed_options or nests
    return Source(module, module.read(block, last) if run_tells_more else plain, last, wanted)


def blocks_in(text: str) -> list[Block]:
    """The graphs of a text, found without reading what they hold."""
    return Module(text, "<source>", None).blocks


class Source:
    """A graph's Python text, as `parse` has read it. `apply` makes edits, and gives a new Source.

    `text` is the whole text, and `graph` the structure. Its functions, conditions and state are text, and not values.
    """

    def __init__(
        self, module: Module, reading: BlockReading | None, last: LastBuild | None, wanted: str | None
    ) -> None:
        self._module, self._reading, self._last = module, reading, last
        self._forecast: Forecast | None = None
        self.text = module.document.text
        self.block = reading.block if reading else None
        """None if the text has no graph or does not parse. `graph` is then empty."""
        self.graph: Graph = self._reading.graph if self._reading else GraphBuilder("").build()
        self.variable = reading.block.variable if reading else wanted

    def __repr__(self) -> str:
        return f"<Source of {self.graph!r}>"

    @property
    def nodes(self) -> Mapping[str, Node]:
        """The graph's nodes, by name."""
        return self.graph.nodes

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The edges between nodes, each with its `source` and `target`."""
        return self.graph.edges

    @property
    def bindings(self) -> tuple[Binding, ...]:
        """The reads and writes of the state, each with its `node` and `key`."""
        return self.graph.bindings

    @property
    def graphs(self) -> tuple[Block, ...]:
        """Every graph in the text."""
        return tuple(self._module.blocks)

    @property
    def scopes(self) -> tuple[ScopeBlock, ...]:
        return scopes_of(self._reading) if self._reading else ()

    @property
    def validates(self) -> bool:
        """False if the block says ``validate=False``."""
        return self.block is None or self.block.call.value("validate") is not False

    @property
    def complete(self) -> bool:
        """False while code that has not run as it now stands may add to the graph. Checks on its shape then wait."""
        return self._reading is not None and self._reading.complete

    @property
    def syntax_error(self) -> Problem | None:
        error = self._module.document.error
        if error is None:
            return None
        location = Location(self._module.filename, error.lineno or 1)
        return Problem("syntax", f"This is not valid Python: {error.msg}.", location=location)

    @cached_property
    def problems(self) -> list[Problem]:
        """What is wrong with the graph, as far as its text shows. Each has a `message` and a `location`."""
        if self._reading is None:
            hint = "A graph is a `with Define(...) as Name:` block."
            location = Location(self._module.filename, 1)
            return [self.syntax_error or Problem("no-graph", "There is no graph here.", hint, location)]
        return [*self._reading.faults, *self.unfinished, *lint(self._reading, self._module.blocks, self._forecast)]

    @cached_property
    def cautions(self) -> list[Problem]:
        """What stops no run, but is unlikely to be meant."""
        return list(replaced_prompts(self._reading)) if self._reading else []

    def foreseeing(self, forecast: Forecast) -> "Source":
        """The same source, whose problems are found against what its names will stand for at the next run."""
        source = Source(self._module, self._reading, self._last, self.variable)
        source._forecast, source.unfinished = forecast, self.unfinished
        return source

    @cached_property
    def unfinished(self) -> list[Problem]:
        """Those of the problems that Define raises at the end of the block, and that ``validate=False`` puts off."""
        return check(self.graph) if self.complete else []

    def origin(self, item: Link | str) -> Origin:
        """Where the node of this name, or an edge or a binding of this source, is written."""
        return self._origins[item]

    @property
    def statement(self) -> ast.With | None:
        """The ``with Define`` statement. None inside a function, where it cannot run on its own."""
        return None if self.block is None or self.block.function else self.block.statement

    @property
    def definitions(self) -> list[ast.stmt]:
        """The top-level imports, functions, classes, Chats and Agents."""
        kinds = ast.Import | ast.ImportFrom | Function | ast.ClassDef
        names, body = self._module.names, self._module.document.tree.body
        return [node for node in body if isinstance(node, kinds) or ChatCall.assigned_by(names, node)]

    def describe(self, name: str) -> Symbol | None:
        """What the last top-level definition of a name makes of it. None if there is none."""
        names = self._module.names
        return Symbols(names).describe(names.own[name][-1].value) if name in names.own else None

    def nested(self, node: str) -> "Source | None":
        """The source of the graph that a node runs, if this text defines it."""
        func = self.nodes[node].func
        if not (self.block and isinstance(func, Code) and func.node):
            return None
        block = self._module.block_named_by(func.node, self.block)
        if block is None:
            return None
        built = self._last.graph.nodes.get(node) if self._last else None
        return _open(self._module, block, built.nested if built else None)

    def chat(self, node: str = "", variable: str = "") -> ChatCall | None:
        """The ``Chat(...)`` or ``Agent(...)`` in a node's ``V``, or the one that this text assigns to `variable`."""
        if variable:
            return self.assigned_chats.get(variable)
        func = self.nodes[node].func
        return ChatCall.of(self.block.names, func.node) if func and self.block else None

    @cached_property
    def assigned_chats(self) -> dict[str, ChatCall]:
        """Each ``Chat(...)`` and ``Agent(...)`` that this text assigns at its top level, by variable."""
        names, body = self._module.names, self._module.document.tree.body
        calls = {chat_variable(statement): ChatCall.assigned_by(names, statement) for statement in body}
        return {variable: call for variable, call in calls.items() if variable and call}

    @property
    def state_class_name(self) -> str | None:
        """The class that ``state=`` names or instantiates, which may be defined in another text."""
        return state_class_name(self.block) if self.block else None

    def state_class(self, name: str | None = None) -> StateClass | None:
        """A class of this text with its fields: the graph's state class by default. None if it is not here."""
        name = name or self.state_class_name
        return read_class(self.block.names if self.block else self._module.names, name) if name else None

    def with_text(self, text: str) -> "Source":
        """The same graph in a text that was changed by hand. Unchanged loops and helpers keep what they made."""
        module = Module(text, self._module.filename, self._module.resolver)
        same = [block for block in module.blocks if block.variable == self.variable] or module.blocks
        earlier = [block for block in self.graphs if block.variable == self.variable]
        position = earlier.index(self.block) if self.block and len(earlier) == len(same) else -1
        return Source(module, module.read(same[position], self._last) if same else None, self._last, self.variable)

    def copy(self, nodes: Iterable[str]) -> str:
        """These nodes, their reads and writes and the edges between them, as Python for `Paste`."""
        return copying(Draft(self._module, self._reading, self._last), nodes)

    def apply(self, *edits: Edit) -> "Source":
        """Make all the edits in order, or raise `EditError` with the reason why one cannot be written exactly."""
        draft = Draft(self._module, self._reading, self._last)
        apply_all(draft, edits)
        return Source(draft.module, draft.found, draft.last, self.variable)

    @cached_property
    def _origins(self) -> dict[Link | str, Origin]:
        return origins_of(self._reading) if self._reading else {}
