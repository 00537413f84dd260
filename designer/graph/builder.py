"""What ``V``, ``E`` and ``Scope`` mean, apart from how they are called.

The DSL drives a builder with live functions and the source parser drives one with placeholders, so the picture of a
text and the graph that it runs cannot disagree.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from types import MappingProxyType
from typing import Literal, NoReturn

from designer.errors import did_you_mean
from designer.graph.grammar import EdgeEnd, ParsedEdge, parse_edge, parse_half_edge
from designer.graph.model import END, KINDS, START, Binding, Edge, Graph, Kind, Location, Node
from designer.graph.policy import NO_POLICY, Policy
from designer.graph.problems import EdgeSyntaxError, GraphError, Problem

_UNDECLARED = Node("")


def raise_problem(problem: Problem) -> NoReturn:
    raise EdgeSyntaxError(problem) if problem.code == "edge-syntax" else GraphError(problem)


def as_link(edge: Edge, from_state: bool, to_state: bool) -> Edge | Binding:
    """An edge from a state key is a read, and an edge to one is a write."""
    if not (from_state or to_state):
        return edge
    node, key = (edge.target, edge.source) if from_state else (edge.source, edge.target)
    return Binding(
        node, key, "read" if from_state else "write", edge.mapping, edge.cond, edge.cond_label, edge.location
    )


class GraphBuilder:
    """Collects declarations. Each fault goes to `report`; if that returns, as much as makes sense is kept."""

    def __init__(
        self,
        name: str,
        kind: object = "flow",
        *,
        location: Location | None = None,
        report: Callable[[Problem], None] = raise_problem,
    ) -> None:
        self.name = name
        self.location = location
        self._report = report
        self._scopes: list[Kind] = [self._known_kind(kind, "flow", location)]
        self._nodes: dict[str, Node] = {}
        self._edges: dict[tuple[str, str], Edge] = {}
        self._bindings: dict[tuple[object, ...], Binding] = {}
        self._roles: dict[str, str] = {}

    @property
    def kind(self) -> Kind:
        """The kind of the innermost open scope."""
        return self._scopes[-1]

    def enter_scope(self, kind: object, location: Location | None = None) -> None:
        self._scopes.append(self._known_kind(kind, self.kind, location))

    def leave_scope(self) -> None:
        self._scopes.pop()

    def add_node(self, given: Node, *, as_start: bool = False, as_end: bool = False) -> None:
        """Declare a node, or add options to one. Its function is kept unless a new one is given."""
        name, keeps_func = given.name, given.func is None
        old = self._nodes.get(name, _UNDECLARED)
        ports = tuple(int(port) if isinstance(port, str) and port.isdecimal() else port for port in given.for_each)
        node = Node(
            name,
            func=old.func if keeps_func else given.func,
            label=given.label or (old.label if keeps_func else None),
            nested=old.nested if keeps_func else given.nested,
            is_break=given.is_break or old.is_break,
            for_each=ports or old.for_each,
            filter=given.filter or old.filter,
            flat=given.flat or old.flat,
            policy=old.policy if given.policy == NO_POLICY else self._policy(old.policy, given),
            declared=True,
            location=old.location if old.declared and keeps_func else given.location,
            retry_on=old.retry_on if given.retry_on is None else given.retry_on,
            fallback=old.fallback if given.fallback is None else given.fallback,
            fallback_label=old.fallback_label if given.fallback is None else given.fallback_label,
        )
        for fault in self._option_faults(node, given):
            self._report(Problem.about(given, *fault))
        for role, wanted in ((START, as_start), (END, as_end)):
            if wanted and self._roles.setdefault(role, name) != name:
                message = f"Both {self._roles[role]!r} and {name!r} are marked as_{role.lower()}."
                self._report(Problem.about(given, "two-roles", message, "Keep the mark on one."))
        self._nodes[name] = node

    def add_edge(
        self,
        text: str,
        cond: object = None,
        *,
        cond_label: str | None = None,
        kind: object = None,
        location: Location | None = None,
        on_error: object = None,
    ) -> Edge | Binding | None:
        """Declare what ``E(text)`` does. Returns what now stands for it, or None if it was unusable."""
        edge_kind = self.kind if kind is None else self._known_kind(kind, self.kind, location)
        parsed = self._parse(parse_edge, text, location)
        if parsed is None:
            return None
        source, target = parsed.ends
        edge = Edge(source.name, target.name, edge_kind, parsed.mapping, cond, cond_label, location, on_error)
        link = self.add_link(as_link(edge, source.is_state, target.is_state))
        if on_error is not None and isinstance(link, Binding):
            message = f"{text!r} has on_error, but only an edge between two nodes can be taken for a failure."
            self._report(Problem.about(link, "error-edge-to-state", message, "Write the state in the node after it."))
        return link

    def add_half_edge(
        self,
        node: str,
        side: Literal["inputs", "outputs"],
        text: str,
        cond: object = None,
        *,
        cond_label: str | None = None,
        location: Location | None = None,
    ) -> Edge | Binding | None:
        """Declare one entry of a node's `inputs` or `outputs`. Returns as `add_edge` does."""
        parsed = self._parse(parse_half_edge, text, location)
        if parsed is None:
            return None
        own = EdgeEnd(node, False, (0, 0))
        source, target = (parsed.ends[0], own) if side == "inputs" else (own, parsed.ends[0])
        edge = Edge(source.name, target.name, self.kind, parsed.mapping, cond, cond_label, location)
        return self.add_link(as_link(edge, source.is_state, target.is_state))

    def add_link(self, link: Edge | Binding) -> Edge | Binding | None:
        """Declare an edge, a read or a write that needs no parsing. Returns as `add_edge` does."""
        for name in (link.source, link.target) if isinstance(link, Edge) else (link.node,):
            if name not in self._nodes:
                self._nodes[name] = Node(name, location=link.location)
        return self._connect(link) if isinstance(link, Edge) else self._bind(link)

    def build(self, *, state: object = None, first_match: bool = False) -> Graph:
        return Graph(
            name=self.name,
            kind=self._scopes[0],
            nodes=MappingProxyType(dict(self._nodes)),
            edges=tuple(self._edges.values()),
            bindings=tuple(self._bindings.values()),
            start=self._roles.get(START, START),
            end=self._roles.get(END, END),
            first_match=first_match,
            state=state,
            location=self.location,
        )

    def _known_kind(self, kind: object, fallback: Kind, location: Location | None) -> Kind:
        for known in KINDS:
            if kind == known:
                return known
        hint = f"Use 'flow' or 'decision'.{did_you_mean(kind, KINDS)}"
        self._report(Problem("unknown-kind", f"{kind!r} is not a kind of graph or edge.", hint, location))
        return fallback

    def _option_faults(self, node: Node, given: Node) -> Iterable[tuple[str, str, str]]:
        name = node.name
        if given.for_each and self.kind == "decision":
            yield (
                "batch-in-decision",
                f"{name!r} has for_each in a decision scope, where one call runs at a time.",
                "Declare it inside `with Scope('flow'):`.",
            )
        if node.filter and node.flat:
            yield "filter-and-flat", f"{name!r} has both filter and flat.", "Keep one, and do the other in a next node."
        elif (node.filter or node.flat) and not node.for_each:
            option = "filter" if node.filter else "flat"
            yield "no-for-each", f"{name!r} has {option} but no for_each.", "Name the ports to iterate: for_each=[0]."
        if node.nested is not None and (node.policy.retries or node.policy.timeout):
            option = "retries" if node.policy.retries else "timeout"
            yield "bad-option", f"{name!r} is a nested graph, which takes no {option}.", "Set it on the nodes inside."

    def _policy(self, old: Policy, given: Node) -> Policy:
        usable = given.policy.given
        for option, wanted in given.policy.faults():
            message = f"The {option} of {given.name!r} must be {wanted}, not {usable.pop(option)!r}."
            self._report(Problem.about(given, "bad-option", message, ""))
        return old._replace(**usable) if usable else old

    def _parse(self, parse: Callable[[str], ParsedEdge], text: str, location: Location | None) -> ParsedEdge | None:
        try:
            return parse(text)
        except EdgeSyntaxError as error:
            problem = replace(error.problem, location=location)
        self._report(problem)
        return None

    def _bind(self, binding: Binding) -> Binding:
        if binding.access == "read" and binding.cond is not None:
            message = f"The read of State/{binding.key} by {binding.node!r} has a condition."
            hint = "Only edges between nodes and writes to the state can have one."
            self._report(Problem.about(binding, "condition-on-read", message, hint))
        identity = (binding.node, binding.key, binding.access, binding.mapping, id(binding.cond))
        return self._bindings.setdefault(identity, binding)

    def _connect(self, edge: Edge) -> Edge | None:
        pair = (edge.source, edge.target)
        between = f"from {edge.source!r} to {edge.target!r}"
        if pair in self._edges:
            hint = "Put all the ports in one mapping, and join conditions with Condition(a) | b."
            if edge.on_error is not None or self._edges[pair].on_error is not None:
                hint = "Lead the error edge through a node of its own. For several types, give on_error a tuple."
            self._report(Problem.about(edge, "duplicate-edge", f"There is already an edge {between}.", hint))
            return None
        if edge.on_error is not None and edge.cond is not None:
            message = f"The error edge {between} has a condition, but a failure has no output to test."
            self._report(Problem.about(edge, "condition-on-error-edge", message, "Test it in the node after it."))
        elif edge.on_error is not None and edge.kind == "flow":
            message = f"The error edge {between} is in a flow, which takes every edge."
            hint = f"Give {edge.source!r} a fallback=, or declare its edges in a decision graph or scope."
            self._report(Problem.about(edge, "error-edge-in-flow", message, hint))
        elif edge.cond is not None and edge.kind == "flow":
            message = f"The flow edge {between} has a condition, but a flow takes every edge."
            hint = "Declare it in a decision graph or scope."
            self._report(Problem.about(edge, "condition-in-flow", message, hint))
        self._edges[pair] = edge
        return edge
