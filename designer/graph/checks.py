"""The checks made on a whole graph. They return problems and raise nothing, so an unfinished graph can be drawn."""

from collections.abc import Callable, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from designer.errors import did_you_mean, listing
from designer.graph.failures import check_failure_handling, passes_ports_on
from designer.graph.mapping import Port, named_ports, spreads
from designer.graph.model import Edge, Graph
from designer.graph.problems import Problem
from designer.graph.regions import find_regions

T = TypeVar("T")

# Each suggestion compares a name with every other, so a large broken graph gets only a few.
_MOST_SUGGESTIONS = 10


def check(graph: Graph) -> list[Problem]:
    """Everything that would stop the graph from running."""
    shape = [*_ends(graph), *_connectivity(graph), *_mixed_sides(graph)]
    shape += _cycles(graph, [(edge.source, edge.target) for edge in graph.edges if edge.kind == "flow"])
    # Regions mean nothing in a graph that is not yet connected, and one whose edges are all of its own kind has none.
    if not shape and any(edge.kind != graph.kind for edge in graph.edges):
        shape += _regions(graph)
    return [*shape, *_default_edges(graph), *check_failure_handling(graph), *_port_clashes(graph), *_port_gaps(graph)]


def _at_edges(edges: list[Edge], code: str, message: str, hint: str, *nodes: str) -> Problem:
    return Problem(code, message, hint, edges[-1].location, nodes, tuple((e.source, e.target) for e in edges))


def _ends(graph: Graph) -> Iterator[Problem]:
    for name, role, way in ((graph.start, "start", "from"), (graph.end, "end", "to")):
        if name not in graph.nodes:
            near = did_you_mean(name, graph.nodes).replace("Did you mean", "Was it misspelt as")
            hint = f"Add an edge {way} {name!r}, or mark a node as_{role}=True.{near}"
            yield Problem(f"no-{role}", f"There is no {name!r} node.", hint, graph.location)
    for edge in graph.incoming.get(graph.start, ()):
        message = f"The edge from {edge.source!r} leads into {graph.start!r}, where only the run's input arrives."
        yield Problem.about(edge, "edge-into-start", message, "Loop back to a node after it.")
    for edge in graph.outgoing.get(graph.end, ()):
        message = f"The edge to {edge.target!r} leaves {graph.end!r}, where the run is over."
        yield Problem.about(edge, "edge-out-of-end", message, f"Put {edge.target!r} before it.")
    if graph.end in graph.nodes and graph.nodes[graph.end].for_each:
        message = f"{graph.end!r} has for_each, but a run has one output."
        yield Problem.about(graph.nodes[graph.end], "batch-on-end", message, "Batch a node before it.")


def reach(origin: T, neighbours: Callable[[T], Iterable[T]]) -> set[T]:
    seen, stack = {origin}, [origin]
    while stack:
        fresh = set(neighbours(stack.pop())) - seen
        seen |= fresh
        stack += fresh
    return seen


def _connectivity(graph: Graph) -> Iterator[Problem]:
    reached = leading_to_end = set(graph.nodes)
    if graph.start in graph.nodes:
        reached = reach(graph.start, lambda name: (edge.target for edge in graph.outgoing[name]))
    if graph.end in graph.nodes:
        leading_to_end = reach(graph.end, lambda name: (edge.source for edge in graph.incoming[name]))
    stray = [name for name in graph.nodes if name not in reached or name not in leading_to_end]
    # A node that only an edge names is most likely a misspelling, and the cause of the other faults.
    stray.sort(key=lambda name: graph.nodes[name].declared or name in (graph.start, graph.end))
    for count, name in enumerate(stray):
        suspect = count < _MOST_SUGGESTIONS and not graph.nodes[name].declared and name not in (graph.start, graph.end)
        near = did_you_mean(name, graph.nodes) if suspect else ""
        if name not in reached:
            message = f"{name!r} cannot be reached from {graph.start!r}."
            yield Problem.about(graph.nodes[name], "unreachable", message, f"Add an edge that leads to it.{near}")
        elif name != graph.start:
            message = f"{name!r} is a dead end: no path leads from it to {graph.end!r}."
            yield Problem.about(graph.nodes[name], "dead-end", message, f"Add an edge that leaves it.{near}")


def _mixed_sides(graph: Graph) -> Iterator[Problem]:
    for side, edges_by_node in (("incoming", graph.incoming), ("outgoing", graph.outgoing)):
        for name, edges in edges_by_node.items():
            if len({edge.kind for edge in edges}) > 1:
                message = f"{name!r} has both flow and decision edges among its {side} ones."
                yield _at_edges(edges, "mixed-kinds", message, "Put a passthrough node between the two kinds.", name)


def _cycles(graph: Graph, links: Iterable[tuple[str, str]]) -> Iterator[Problem]:
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for source, target in links:
        sorter.add(target, source)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = error.args[1]
        message = f"Flow edges form a cycle, so none of its nodes can start: {' -> '.join(map(repr, cycle))}."
        location = graph.nodes[cycle[0]].location
        yield Problem("flow-cycle", message, "A loop needs decision edges.", location, tuple(cycle[1:]))


def _regions(graph: Graph) -> Iterator[Problem]:
    regions = find_regions(graph)
    for area in [area for area in regions.malformed if area.kind != graph.kind] or regions.malformed:
        entries, exits = sorted(area.entries), sorted(area.exits)
        message = (
            f"A {area.kind} region must have one entry and one exit, "
            f"but this one is entered at {listing(entries)} and left at {listing(exits)}."
        )
        hint = "Start its branches from one node and join them in one; a passthrough will do."
        yield Problem("region-ends", message, hint, graph.nodes[entries[0]].location, (*entries, *exits))
    for area in (*regions.folded, *regions.outermost):
        if area.kind == "flow" and area.shortcuts:
            edges = (edge for name in sorted(area.nodes) for edge in graph.outgoing[name] if edge.kind == "flow")
            inside = [(edge.source, edge.target) for edge in edges if edge.source not in area.exits]
            yield from _cycles(graph, [*inside, *area.shortcuts])


def _default_edges(graph: Graph) -> Iterator[Problem]:
    for name, edges in graph.outgoing.items():
        defaults = [edge for edge in edges if edge.kind == "decision" and edge.cond is None and edge.on_error is None]
        if len(defaults) > 1:
            message = f"{name!r} has several edges without a condition, to {listing(e.target for e in defaults)}."
            yield _at_edges(defaults, "two-defaults", message, "Give all but one of them a condition.", name)


def _port_clashes(graph: Graph) -> Iterator[Problem]:
    for name, edges in graph.incoming.items():
        if graph.nodes[name].is_break and not graph.nodes[name].for_each:
            continue  # Its ports come from the answer.
        feeders: dict[Port, list[Edge]] = {}
        for edge in edges:
            for port in named_ports(edge.mapping) if edge.kind == "flow" else ():
                feeders.setdefault(port, []).append(edge)
        for port, clashing in feeders.items():
            if len(clashing) > 1:
                message = f"Port {port!r} of {name!r} is fed by each of {listing(e.source for e in clashing)}."
                hint = "Give each edge its own port, or use (_) on one that only sets the order."
                yield _at_edges(clashing, "port-clash", message, hint, name)


def arrivals(graph: Graph, name: str) -> list[list[Edge]]:
    """The sets of edges that can feed one call of a node. Empty if the run's input feeds it instead."""
    edges = graph.incoming[name]
    if not edges or graph.nodes[name].is_break:
        return []
    return [edges] if edges[0].kind == "flow" else [[edge] for edge in edges]


def _port_gaps(graph: Graph) -> Iterator[Problem]:
    for name in graph.nodes:
        for edges in arrivals(graph, name):
            mappings = [edge.mapping for edge in edges] + [read.mapping for read in graph.reads[name]]
            numbers = {port for mapping in mappings for port in named_ports(mapping) if isinstance(port, int)}
            gaps = [number for number in range(len(numbers)) if number not in numbers]
            if gaps and not any(map(spreads, mappings)) and not any(map(passes_ports_on, edges)):
                message = f"{name!r} gets the numbered ports {listing(sorted(numbers))}, but not {gaps[0]}."
                yield _at_edges(edges, "port-gap", message, "Number them from 0 without gaps, or use names.", name)
