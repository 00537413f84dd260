"""The read-only structure of a graph. Running the DSL and parsing its source both produce these."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from designer.graph.mapping import DEFAULT_MAPPING, Port, PortMapping
from designer.graph.policy import NO_POLICY, Policy

Kind = Literal["flow", "decision"]
KINDS: tuple[Kind, ...] = ("flow", "decision")

START = "Start"
END = "End"


class Location(NamedTuple):
    """Where something was declared.

    For a call made inside a helper function, `block_line` is the line of the ``with Define`` block that led to it.
    """

    file: str
    line: int
    block_line: int | None = None
    cell: str | None = None
    """Such as "cell 3", where `file` is only the name that a notebook's kernel compiled the code under."""

    def __str__(self) -> str:
        return f"{self.cell or self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Node:
    """`func` is None for a passthrough. `label` is the text drawn for it, and `nested` its graph if it is one."""

    name: str
    func: Any = None
    label: str | None = None
    nested: "Graph | None" = None
    is_break: bool = False
    for_each: tuple[Port, ...] = ()
    filter: bool = False
    flat: bool = False
    policy: Policy = NO_POLICY
    declared: bool = False
    """False for a node that only edges name."""
    location: Location | None = None
    retry_on: Any = None
    fallback: Any = None
    fallback_label: str | None = None
    unknown_exits: tuple[Any, ...] = ()
    """In another library's graph, the functions that may choose a next node to which no edge is drawn."""

    @property
    def options(self) -> tuple[object, ...]:
        """All that decides how its function is called."""
        return self.is_break, self.for_each, self.filter, self.flat, self.policy


@dataclass(frozen=True, slots=True)
class Edge:
    """A way for control, and with it an output, from one node to another."""

    source: str
    target: str
    kind: Kind
    mapping: PortMapping = DEFAULT_MAPPING
    cond: Any = None
    cond_label: str | None = None
    location: Location | None = None
    on_error: Any = None
    """The types of exception for which it is taken. If it has any, it is never taken otherwise."""
    label: str | None = None
    """In another library's graph, the words to draw. Our rules for conditions and "else" do not hold there."""


@dataclass(frozen=True, slots=True)
class Binding:
    """A node's read of, or write to, a state key. Only a write can have a condition."""

    node: str
    key: str
    access: Literal["read", "write"]
    mapping: PortMapping = DEFAULT_MAPPING
    cond: Any = None
    cond_label: str | None = None
    location: Location | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Nodes, edges and bindings are in the order declared. The graph may be unfinished: see `check`."""

    name: str
    kind: Kind
    nodes: Mapping[str, Node]
    edges: tuple[Edge, ...]
    bindings: tuple[Binding, ...]
    start: str = START
    end: str = END
    first_match: bool = False
    state: Any = None
    """What ``Define(state=...)`` was given."""
    location: Location | None = None

    def __repr__(self) -> str:
        return f"<Graph {self.name!r}: {self.kind}, {len(self.nodes)} nodes, {len(self.edges)} edges>"

    @cached_property
    def incoming(self) -> Mapping[str, list[Edge]]:
        return self._by_node([(edge.target, edge) for edge in self.edges])

    @cached_property
    def outgoing(self) -> Mapping[str, list[Edge]]:
        return self._by_node([(edge.source, edge) for edge in self.edges])

    @cached_property
    def reads(self) -> Mapping[str, list[Binding]]:
        return self._by_node([(each.node, each) for each in self.bindings if each.access == "read"])

    @cached_property
    def writes(self) -> Mapping[str, list[Binding]]:
        return self._by_node([(each.node, each) for each in self.bindings if each.access == "write"])

    @cached_property
    def state_keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(binding.key for binding in self.bindings))

    def _by_node(self, pairs: list[tuple[str, Any]]) -> dict[str, list[Any]]:
        grouped: dict[str, list[Any]] = {name: [] for name in self.nodes}
        for name, item in pairs:
            grouped[name].append(item)
        return grouped
