"""Find the regions of a graph that mixes flow and decision edges.

Every node has an in side and an out side. Edges, and nodes whose two sides are of one kind, join sides into areas. An
area with one entry and one exit is a region: it folds into a single step of the other kind, which may join its two
neighbours into a further region. A graph is well formed when everything folds into the area of its Start.
"""

from collections import deque
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from designer.graph.model import Graph, Kind


@dataclass(eq=False, repr=False)
class Area:
    kind: Kind
    outermost: bool = False
    nodes: set[str] = field(default_factory=set)
    entries: set[str] = field(default_factory=set)
    exits: set[str] = field(default_factory=set)
    shortcuts: list[tuple[str, str]] = field(default_factory=list)
    """The entry and exit of each region folded into this area."""
    merged_into: "Area | None" = None


class Regions(NamedTuple):
    folded: list[Area]
    outermost: list[Area]
    malformed: list[Area]


def find_regions(graph: Graph) -> Regions:
    """Fold a connected graph in which no side of a node mixes kinds."""
    ins: dict[str, Area] = {}
    outs: dict[str, Area] = {}
    for name in graph.nodes:
        ins[name], outs[name] = (
            Area(edges[0].kind if edges else graph.kind, outermost=not edges, nodes={name})
            for edges in (graph.incoming[name], graph.outgoing[name])
        )
        if ins[name].kind == outs[name].kind:
            _merge(ins[name], outs[name])
        else:
            ins[name].exits.add(name)
            outs[name].entries.add(name)
    for edge in graph.edges:
        _merge(outs[edge.source], ins[edge.target])

    areas = dict.fromkeys(_root(area) for area in (*ins.values(), *outs.values()))
    folded: dict[Area, None] = {}
    queue = deque(sorted(areas, key=lambda area: area.kind == graph.kind))
    while queue:
        area = queue.popleft()
        if area.merged_into or area.outermost or area in folded or not len(area.entries) == len(area.exits) == 1:
            continue
        (entry,), (exit_,) = area.entries, area.exits
        folded[area] = None
        around = _merge(ins[entry], outs[exit_])
        around.exits.discard(entry)
        around.entries.discard(exit_)
        around.shortcuts.append((entry, exit_))
        queue.appendleft(around)

    left = [area for area in areas if area.merged_into is None and area not in folded]
    return Regions(list(folded), [a for a in left if a.outermost], [a for a in left if not a.outermost])


def nodes_in_flows(graph: Graph) -> set[str]:
    """The nodes of a well-formed graph that have a flow edge or lie on one branch of a fork."""
    if graph.kind == "flow":
        return set(graph.nodes)
    # Follow one unit of control from Start: a fork divides it and a join adds it up again.
    share = {graph.start: Fraction(1)}
    arrived: dict[str, list[Fraction]] = {}
    queue = deque(share)
    while queue:
        name = queue.popleft()
        edges = graph.outgoing[name]
        for edge in edges:
            parts = arrived.setdefault(edge.target, [])
            parts.append(share[name] / len(edges) if edge.kind == "flow" else share[name])
            if len(parts) == (len(graph.incoming[edge.target]) if edge.kind == "flow" else 1):
                share[edge.target] = sum(parts, Fraction())
                queue.append(edge.target)
    touched = {name for edge in graph.edges if edge.kind == "flow" for name in (edge.source, edge.target)}
    return touched | {name for name, part in share.items() if part < 1}


def _root(area: Area) -> Area:
    while area.merged_into is not None:
        area = area.merged_into
    return area


def _merge(one: Area, other: Area) -> Area:
    small, large = sorted((_root(one), _root(other)), key=lambda area: len(area.nodes))
    if small is not large:
        small.merged_into = large
        large.outermost |= small.outermost
        large.nodes |= small.nodes
        large.entries |= small.entries
        large.exits |= small.exits
        large.shortcuts += small.shortcuts
    return large
