"""Complete a picture in which some nodes already have their places, changing as little of it as possible."""

from collections.abc import Mapping, Sequence

from designer.graph import Binding, Graph
from designer.picture.layout.geometry import Box, Obstacles, Pair, Polyline, Size, mirrored_boxes, mirrored_sizes
from designer.picture.layout.labelling import Labeller
from designer.picture.layout.layered import Direction, Placement
from designer.picture.layout.placement import place_keys, place_new_nodes
from designer.picture.layout.routing import Router

TOLERANCE = 1
"""The page saves positions in whole pixels."""


def direction_of(graph: Graph, boxes: Mapping[str, Box]) -> Direction:
    """The way that most edges head."""
    ends = [
        (boxes[edge.source], boxes[edge.target]) for edge in graph.edges if {edge.source, edge.target} <= boxes.keys()
    ]
    across = sum((b.left > a.right) - (b.right < a.left) for a, b in ends)
    down = sum((b.top > a.bottom) - (b.bottom < a.top) for a, b in ends)
    return "TB" if down > across else "LR"


def with_new_nodes(
    graph: Graph,
    sizes: Mapping[str, Size],
    labels: Mapping[Pair, Size],
    pinned: Mapping[str, Box],
    others: Sequence[Box],
    direction: Direction,
) -> dict[str, Box]:
    if len(pinned) == len(sizes):
        return dict(pinned)
    if direction == "LR":
        return place_new_nodes(graph, sizes, labels, pinned, others)
    turned = place_new_nodes(
        graph, mirrored_sizes(sizes), mirrored_sizes(labels), mirrored_boxes(pinned), [box.mirrored() for box in others]
    )
    return mirrored_boxes(turned)


def with_new_keys(
    bindings: Sequence[Binding], sizes: Mapping[str, Size], pinned: Mapping[str, Box], plan: Placement
) -> dict[str, Box]:
    """Along the picture's length, where there is room to spare: under it, or to the right of one that runs down."""
    if len(pinned) == len(sizes):
        return {key: pinned[key] for key in sizes}
    drawn = [*plan.labels.values(), *(piece for route in plan.routes.values() for piece in route.pieces())]
    if plan.direction == "LR":
        return place_keys(bindings, sizes, pinned, plan.boxes, drawn)
    known, nodes = mirrored_boxes(pinned), mirrored_boxes(plan.boxes)
    turned = place_keys(bindings, mirrored_sizes(sizes), known, nodes, [box.mirrored() for box in drawn])
    return mirrored_boxes(turned)


def rerouted(boxes: dict[str, Box], labels: Mapping[Pair, Size], direction: Direction, earlier: Placement) -> Placement:
    """Keep each route and label of `earlier` that still joins its nodes and that nothing has come to cover."""
    moved = {name for name, box in boxes.items() if not _is_same(box, earlier.boxes.get(name))}
    arrivals = Obstacles(boxes[name].grown(2) for name in moved)

    def holds(pair: Pair, route: Polyline) -> bool:
        return not moved or (moved.isdisjoint(pair) and all(map(arrivals.is_free, route.pieces())))

    routes = {pair: route for pair, route in earlier.routes.items() if pair in labels and holds(pair, route)}
    kept = {pair: box for pair, box in earlier.labels.items() if pair in routes and box[2:] == labels[pair]}
    if missing := [pair for pair in labels if pair not in routes]:
        router = Router(boxes.values(), routes.values())
        missing.sort(key=lambda pair: sum(abs(boxes[pair[0]][axis] - boxes[pair[1]][axis]) for axis in (0, 1)))
        routes |= {pair: router.route(boxes[pair[0]], boxes[pair[1]]) for pair in missing}
    wanted = {pair: size for pair, size in labels.items() if size[0]}
    if wanted and (moved or missing or len(kept) < len(wanted)):
        labeller = Labeller(boxes.values(), routes)
        kept = {pair: box for pair, box in kept.items() if labeller.keep(box)}
        kept |= labeller.place_all({pair: size for pair, size in wanted.items() if pair not in kept})
    return Placement(direction, boxes, routes, kept)


def _is_same(box: Box, other: Box | None) -> bool:
    return box == other or (other is not None and all(abs(a - b) < TOLERANCE for a, b in zip(box, other, strict=True)))
