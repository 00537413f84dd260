"""Lay a graph out afresh: try several rankings, orders and directions, and keep the one that reads best.

The number of tries depends only on the graph's size, so the same graph always gets the same picture.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from random import Random
from typing import Literal

from designer.graph import Graph
from designer.picture.layout.channels import Channels
from designer.picture.layout.geometry import Box, Pair, Polyline, Size, around, mirrored_boxes, mirrored_sizes
from designer.picture.layout.labelling import Labeller
from designer.picture.layout.ordering import Layers, Order
from designer.picture.layout.ranking import Ranking
from designer.picture.layout.spacing import Apart

Direction = Literal["LR", "TB"]

EFFORT = 2400
"""Tries are this divided by the number of nodes and edges."""
MOST_TRIES = 48
FINALISTS = 12
MOST_AT_ONE_SIDE = 4
"""More edges than this crowd the short side of a node."""
LEAST_GAP = {"LR": 40, "TB": 22}
"""Between ranks. From left to right, an edge shares it with the canvas's handle on the right of a node."""
SLACKS = (0, 4, 10)
BLANK_GAP = 600
"""Between Start and End with nothing else: room for three nodes, since End will not move out of their way."""

# What each flaw costs, in pixels of edge.
CROSSING, BEND, LABEL_FAULT, BACK_EDGE, OVERFLOW = 400, 25, 700, 60, 6000


@dataclass(frozen=True)
class Placement:
    direction: Direction
    boxes: dict[str, Box]
    routes: dict[Pair, Polyline]
    labels: dict[Pair, Box]


@dataclass(frozen=True)
class _Draft:
    cost: float
    layers: Layers
    order: Order
    main: set[Pair]


class Planner:
    """Keeps its tries at the latest graph, so that fitting that to another space is only a matter of choosing again."""

    def __init__(self) -> None:
        self._subject: object = None
        self._finalists: list[_Draft] = []
        self._attempts: dict[Direction, list[tuple[float, Placement]]] = {}

    def plan(
        self,
        graph: Graph,
        sizes: Mapping[str, Size],
        labels: Mapping[Pair, Size],
        direction: Direction | None,
        space: Size,
    ) -> Placement:
        tries = max(1, min(MOST_TRIES, EFFORT // (len(sizes) + len(labels) + 1), 2 * len(labels)))
        if (subject := (graph, sizes, labels)) != self._subject:
            drafts = sorted(_drafts(graph, list(labels), tries), key=lambda draft: draft.cost)
            self._subject, self._finalists, self._attempts = subject, drafts[: min(FINALISTS, (tries + 3) // 4)], {}

        chosen = direction or _direction(self._finalists[0], sizes, labels, space)
        if chosen not in self._attempts:
            self._attempts[chosen] = [
                (draft.cost + LABEL_FAULT * faults, plan)
                for draft in self._finalists
                for plan, faults in islice(_plans(draft, sizes, labels, chosen), (tries + 3) // 4)
            ]
        _, best = min(self._attempts[chosen], key=lambda each: each[0] + _cost(each[1], space))
        if not labels and best.boxes.keys() == {graph.start, graph.end} and graph.start != graph.end:
            start, end = best.boxes[graph.start], best.boxes[graph.end]
            far = end._replace(x=start.right + BLANK_GAP) if chosen == "LR" else end._replace(y=start.y + BLANK_GAP / 2)
            return replace(best, boxes=best.boxes | {graph.end: far})
        return best


def _plans(
    draft: _Draft, sizes: Mapping[str, Size], labels: Mapping[Pair, Size], direction: Direction
) -> Iterator[tuple[Placement, int]]:
    """Ever roomier plans, each with the number of its labels that found no good place, until there are none."""
    turned = direction == "TB"
    along = (mirrored_sizes(sizes), mirrored_sizes(labels)) if turned else (sizes, labels)
    wishes: list[Apart] = []
    slacks = list(SLACKS)
    while slacks:
        made = Channels(draft.layers, draft.order, draft.main, *along, LEAST_GAP[direction], slacks[0], wishes)
        boxes = mirrored_boxes(made.boxes) if turned else made.boxes
        routes = {pair: route.mirrored() if turned else route for pair, route in made.routes.items()}
        labeller = Labeller(boxes.values(), routes)
        yield Placement(direction, boxes, routes, labeller.place_all(labels)), labeller.faults
        if made.wishes and not wishes:
            wishes = made.wishes
        else:
            slacks = slacks[1:] if labeller.faults else []


def _drafts(graph: Graph, pairs: Sequence[Pair], tries: int) -> Iterator[_Draft]:
    chance = Random(0)
    known: dict[tuple[int, ...], tuple[Layers, set[Pair]]] = {}
    seen = set()
    for attempt in range(tries):
        ranking = Ranking(graph, chance if attempt else None)
        ranks = {name: ranking.ranks[name] for name in graph.nodes}
        key = tuple(ranks.values())
        is_new = key not in known
        if is_new:
            known[key] = Layers(ranks, pairs), ranking.main_line()
        layers, main = known[key]
        crossings, order = layers.ordered(8 if tries > 4 else 4, None if is_new else chance)
        if (found := (key, tuple(map(tuple, order)))) not in seen:
            seen.add(found)
            back = sum(ranks[source] > ranks[target] for source, target in pairs)
            waypoints = len(layers.rank) - len(ranks)
            yield _Draft(CROSSING * crossings + BACK_EDGE * back + 10 * waypoints, layers, order, main)


def _direction(draft: _Draft, sizes: Mapping[str, Size], labels: Mapping[Pair, Size], space: Size) -> Direction:
    """Left to right if that fits, as it leaves most of a notebook's page; otherwise the way that shrinks least."""
    layers = draft.layers

    def overflow(along: int) -> float:
        rows = [[sizes[layers.names[item]] for item in row if layers.is_node(item)] for row in draft.order]
        gaps = [30.0 if along else 40.0] * len(rows)
        for pair, chain in layers.chains.items():
            if len(chain) == 2:
                rank = layers.rank[chain[0]]
                gaps[rank] = max(gaps[rank], labels[pair][along] + 24)
        length = sum(max((size[along] for size in row), default=0) for row in rows) + sum(gaps[:-1])
        breadth = max((sum(size[1 - along] + 22 for size in row) for row in rows), default=0)
        return max(length / space[along], breadth / space[1 - along])

    is_crowded = any(len(near) > MOST_AT_ONE_SIDE for near in (*layers.before, *layers.after))
    if is_crowded and overflow(1) <= 1:
        return "TB"
    return "LR" if overflow(0) <= max(1, overflow(1)) else "TB"


def _cost(plan: Placement, space: Size) -> float:
    frame = around([*plan.boxes.values(), *plan.labels.values()])
    overflow = max(frame.width / space[0], frame.height / space[1], 1) - 1
    return OVERFLOW * overflow + sum(route.length / 2 + BEND * len(route.points) for route in plan.routes.values())
