"""A graph compiled for running: mappings as closures, and each node with all that one step needs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from designer.graph.failures import ERROR, INPUT, ErrorTypes, error_text, passes_ports_on
from designer.graph.mapping import DEFAULT_MAPPING, DISCARD, SELF, SPREAD, WHOLE, PortMapping, Term, named_ports
from designer.graph.model import Binding, Edge, Graph, Node
from designer.graph.policy import NO_POLICY
from designer.graph.ports import Deliver, Ports, compile_batch_mapping, compile_mapping, unwrap
from designer.graph.regions import find_regions, nodes_in_flows
from designer.runs.address import ROOT
from designer.runs.trace import NodeFacts, Route, RunType
from designer.state.context import Usage, context_parameter, with_context

_NO_USAGE = Usage()


# Slots, because a step reads these often, and reads them faster than a named tuple's fields.
@dataclass(slots=True, eq=False, repr=False)
class ConditionPlan:
    """A condition. It is called with the output, and with a Context too if it `wants_context`."""

    call: Callable[..., Any]
    wants_context: bool
    label: str
    target: str


@dataclass(slots=True, eq=False, repr=False)
class EdgePlan:
    source: str
    target: "NodePlan"
    deliver: Deliver
    test: ConditionPlan | None
    why: str
    """Why it would be taken: its condition, "else", or nothing if there is no choice."""
    route: Route
    """As it is taken in the outermost graph."""
    is_whole: bool
    """All that its target gets is the whole output on port 0, as is usual. That needs no call of `deliver`."""
    on_error: ErrorTypes | None = None


class ReadPlan(NamedTuple):
    key: str
    deliver: Deliver


class WritePlan(NamedTuple):
    key: str
    deliver: Deliver | None
    """None if the whole output is stored."""
    test: ConditionPlan | None


class NodePlan:
    __slots__ = (
        *("conditional", "declared", "default", "either_or", "error_edges", "facts", "for_each", "forks"),
        *("has_choice", "has_policy", "in_flow", "incoming", "is_break", "is_end", "is_plain", "joins"),
        *("keys_by_port", "keys_passed_on", "may_fail", "may_move_secrets", "name", "outermost_address", "outgoing"),
        *("output_parts", "policy", "rank", "reaches_deep", "read_keys", "read_parts", "read_usage", "reads"),
        *("releases", "state_usage", "writes"),
    )

    def __init__(self, graph: Graph, node: Node, order: int) -> None:
        incoming = graph.incoming[node.name]
        outgoing = [edge for edge in graph.outgoing[node.name] if edge.on_error is None]
        reads = graph.reads[node.name]
        self.name = node.name
        self.declared = node
        self.rank = (order,)
        self.outermost_address = ROOT.inner(node.name)
        self.is_end = node.name == graph.end
        self.is_break = node.is_break and node.name != graph.start
        self.for_each = node.for_each
        self.policy = node.policy
        recovers = node.fallback is not None or len(outgoing) < len(graph.outgoing[node.name])
        self.may_fail = recovers or bool(node.policy.retries)
        """Whether the run may go on after a call of it has failed."""
        self.has_policy = node.policy != NO_POLICY or recovers
        self.joins = bool(incoming) and incoming[0].kind == "flow"
        self.forks = bool(outgoing) and outgoing[0].kind == "flow"
        self.in_flow = self.joins or self.forks or (graph.kind == "flow" and not incoming and not outgoing)
        self.reads = [ReadPlan(read.key, compile_mapping(read.mapping)) for read in reads]
        self.is_plain = not self.has_policy and not reads
        """Its calls need no watching: they are made once, and are given nothing of the state."""
        self.read_keys = tuple(dict.fromkeys(read.key for read in reads))
        self.keys_by_port = {term.port: read.key for read in reads for term in read.mapping}
        state_ports = tuple(port for read in reads for port in named_ports(read.mapping))
        run_type = RunType(incoming[0].kind if incoming else outgoing[0].kind if outgoing else graph.kind)
        self.facts = NodeFacts(node.name, run_type, self.read_keys, state_ports)
        self.writes = [_write(binding) for binding in graph.writes[node.name]]
        self.read_usage = Usage(set(self.read_keys)) if reads else _NO_USAGE
        self.state_usage = Usage(set(self.read_keys), {w.key for w in self.writes}) if self.writes else self.read_usage
        paths = [term.path for edge in outgoing for term in edge.mapping if term.port != DISCARD]
        self.keys_passed_on = None if any(path[0].key == SELF for path in paths) else [path[0].key for path in paths]
        """The parts of the output that its edges take. None if one takes the whole."""
        self.read_parts = [(read.key, term) for read in reads for term in _parts(read.mapping)]
        """The terms that reach into a state key, each with that key."""
        self.output_parts: list[tuple[str | None, Term]] = [
            *((edge.target, term) for edge in outgoing for term in _parts(edge.mapping)),
            *((None, term) for write in graph.writes[node.name] for term in _parts(write.mapping)),
        ]
        """The terms that reach into the output, each with the node that it feeds, or None for the state."""
        self.reaches_deep = any(term.port == SPREAD or len(term.path) > 1 for _, term in self.output_parts)
        """Whether one of them goes beyond the output's own keys."""
        self.may_move_secrets = bool(reads or self.writes or self.output_parts)
        self.incoming: dict[str, EdgePlan] = {}
        self.outgoing: list[EdgePlan] = []
        self.conditional: list[tuple[EdgePlan, ConditionPlan]] = []
        self.error_edges: list[EdgePlan] = []
        self.has_choice = False
        self.default: EdgePlan | None = None
        self.either_or: tuple[EdgePlan, ConditionPlan, EdgePlan] | None = None
        """The usual choice, which is quicker to make: one edge with a condition, and one without."""
        self.releases: list[str] = []
        """On the exit of a flow region: its nodes, which were kept for its joins."""

    @property
    def others_take_context(self) -> bool:
        """Whether its fallback does, or a condition on one of its edges or writes."""
        tests = (*(test for _, test in self.conditional), *(write.test for write in self.writes))
        fallback = self.declared.fallback
        return any(test and test.wants_context for test in tests) or bool(fallback and context_parameter(fallback))


class Plan:
    """Made once for a schema, from a graph that has passed its checks."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.nodes = {name: NodePlan(graph, node, order) for order, (name, node) in enumerate(graph.nodes.items())}
        for edge in graph.edges:
            (self._link if edge.on_error is None else self._link_for_errors)(edge)
        if any(edge.kind != graph.kind for edge in graph.edges):
            for area in find_regions(graph).folded:
                if area.kind == "flow":
                    (last,) = area.exits
                    self.nodes[last].releases += area.nodes

    @cached_property
    def names_in_flows(self) -> set[str]:
        """The nodes that others may run beside. A break there waits alone, and does not end the turn."""
        return nodes_in_flows(self.graph)

    @cached_property
    def can_loop(self) -> bool:
        return not all(node.forks or node.is_end for node in self.nodes.values())

    @cached_property
    def counted_nodes(self) -> list[str]:
        """Those that could ask for `ctx.visit`, and be visited twice. No other node's visits are counted."""
        nodes = self.nodes.values() if self.can_loop else ()
        return [node.name for node in nodes if node.others_take_context or _takes_context(node.declared)]

    def _link_for_errors(self, edge: Edge) -> None:
        source, target = self.nodes[edge.source], self.nodes[edge.target]
        why = f"on {error_text(edge.on_error)}"
        route = Route(ROOT, edge.source, edge.target, why)
        link = EdgePlan(edge.source, target, _failure_mapping(edge), None, why, route, False, edge.on_error)
        source.error_edges.append(link)
        source.has_choice, target.incoming[edge.source] = True, link

    def _link(self, edge: Edge) -> None:
        source, target = self.nodes[edge.source], self.nodes[edge.target]
        deliver = (compile_batch_mapping if source.for_each else compile_mapping)(edge.mapping)
        test = _test(edge)
        is_choice = edge.kind == "decision" and sum(e.on_error is None for e in self.graph.outgoing[edge.source]) > 1
        why = test.label if test else "else" if is_choice else ""
        is_whole = edge.mapping == DEFAULT_MAPPING and not source.for_each and not target.reads
        link = EdgePlan(edge.source, target, deliver, test, why, Route(ROOT, edge.source, edge.target, why), is_whole)
        source.outgoing.append(link)
        target.incoming[edge.source] = link
        if link.test is not None:
            source.conditional.append((link, link.test))
            source.has_choice = True
        elif edge.kind == "decision":
            source.default = link
        is_two_way = len(source.conditional) == 1
        source.either_or = (*source.conditional[0], source.default) if is_two_way and source.default else None


def _takes_context(node: Node) -> bool:
    return node.func is not None and node.nested is None and context_parameter(node.func) is not None


def _failure_mapping(edge: Edge) -> Deliver:
    """It is given the exception and the failed node's ports."""
    if passes_ports_on(edge):
        return lambda failure, ports: ports.update(failure[INPUT])
    mapping = compile_mapping(edge.mapping)

    def deliver(failure: dict[str, Any], ports: Ports) -> None:
        mapping({ERROR: failure[ERROR], INPUT: unwrap(failure[INPUT])}, ports)

    return deliver


def _parts(mapping: PortMapping) -> list[Term]:
    return [term for term in mapping if term.port == SPREAD or (term.port != DISCARD and term.path != WHOLE)]


def _test(link: Edge | Binding) -> ConditionPlan | None:
    if link.cond is None:
        return None
    call = with_context(link.cond)
    target = repr(link.target) if isinstance(link, Edge) else f"State/{link.key}"
    return ConditionPlan(call or link.cond, call is not None, link.cond_label or "<unnamed>", target)


def _write(binding: Binding) -> WritePlan:
    deliver = None if binding.mapping == DEFAULT_MAPPING else compile_mapping(binding.mapping)
    return WritePlan(binding.key, deliver, _test(binding))
