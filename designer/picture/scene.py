"""A graph as plain data to draw. The canvas and the SVG both show what `lay_out` returns, and decide nothing more.

Lengths are pixels, y grows downwards, and a box is given by its centre.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from designer.errors import UsageError
from designer.graph import Graph, Node
from designer.picture.conditions import Values, full_condition, short_condition
from designer.picture.labels import (
    NodeKind,
    caption,
    edge_labels,
    fallback_line,
    keys_of,
    link_detail,
    node_kind,
    own_caption,
    printable,
    shorten,
)
from designer.picture.layout.arranged import direction_of, rerouted, with_new_keys, with_new_nodes
from designer.picture.layout.geometry import Box, Obstacles, Pair, Polyline, Size, around
from designer.picture.layout.layered import Direction, Placement, Planner
from designer.picture.layout.routing import link
from designer.picture.nodes import SMALL_LINE, SMALL_SIZE, WRAPPINGS, Content, Face, face, text_width

Positions = Mapping[str, Sequence[float]]

PAGE: Size = (900, 700)
"""What a notebook shows without scrolling."""


@dataclass(frozen=True, slots=True)
class NodeShape:
    """`detail` is the tooltip. A batch is any kind of node that runs once for each item."""

    box: Box
    kind: NodeKind
    is_batch: bool
    face: Face
    detail: str


@dataclass(frozen=True, slots=True)
class LinkShape:
    """`label` goes in the middle of `label_box`, which is None if it is empty. `detail` is the tooltip."""

    route: Polyline
    label: str
    label_box: Box | None
    detail: str
    is_for_errors: bool = False


@dataclass(frozen=True)
class Scene:
    """`keys` and `bindings` are drawn only on request. There is a binding for each of `graph.bindings`, in order."""

    direction: Direction
    nodes: Mapping[str, NodeShape]
    edges: Mapping[Pair, LinkShape]
    keys: Mapping[str, Box]
    bindings: Sequence[LinkShape]

    @property
    def frame(self) -> Box:
        """Around the nodes, edges and labels."""
        lines = (piece for edge in self.edges.values() for piece in edge.route.pieces())
        labels = (edge.label_box for edge in self.edges.values() if edge.label_box)
        return around([*(node.box for node in self.nodes.values()), *lines, *labels])


def lay_out(
    graph: Graph,
    direction: str | None = None,
    *,
    space: Size = PAGE,
    positions: Positions | None = None,
    key_positions: Positions | None = None,
    keys: Sequence[str] = (),
    values: Values | None = None,
    previous: Scene | None = None,
    planner: Planner | None = None,
    conditions: bool = True,
    state: bool = True,
    suffix: str = "",
) -> Scene:
    """Lay out any graph, finished or not. None of its functions or conditions is called.

    Without a `direction`, the one that suits `space` is taken. Nodes in `positions` and state keys in `key_positions`
    keep those centres, and the rest go to free places near their neighbours. Routes and labels then stay as they are
    in `previous` where they can, which is also much quicker. `keys` adds state keys that nothing is bound to.
    `values` says what the names in a parsed graph stand for. `suffix` ends the label of every edge.
    A `planner` that has laid out this graph before does so more quickly.
    """
    way, planner = check_direction(direction), planner or Planner()
    contents = {name: _content(graph, node, values, state) for name, node in graph.nodes.items()}
    faces = {name: face(content) for name, content in contents.items()}
    edges = {(edge.source, edge.target): edge for edge in graph.edges}
    said = edge_labels(graph, values) if conditions else {}
    words = {pair: " · ".join(filter(None, [shorten(said.get(pair, "")), suffix])) for pair in edges}
    labels = {pair: _label_size(text) for pair, text in words.items()}
    key_sizes = {key: _key_size(key) for key in (*graph.state_keys, *keys) if state}
    known_keys = _pinned(key_positions, key_sizes)

    sizes = _sizes(faces)
    if pinned := _pinned(positions, sizes):
        way = way or (previous.direction if previous and not edges else direction_of(graph, pinned))
        # Saved positions are mostly those of a fresh layout, whose routes are the best there are.
        earlier = _plan_of(previous) if previous else planner.plan(graph, sizes, labels, way, space)
        for wrapping in WRAPPINGS[1:]:
            crowded = _crowded(pinned, [name for name in pinned if len(faces[name].lines) > 1])
            faces |= {name: face(contents[name], wrapping) for name in crowded}
            pinned |= _pinned({name: pinned[name].centre for name in crowded}, _sizes(faces))
        boxes = with_new_nodes(graph, _sizes(faces), labels, pinned, list(known_keys.values()), way)
        plan = rerouted(boxes, labels, way, earlier)
    else:
        plan = planner.plan(graph, sizes, labels, way, space)

    key_boxes = with_new_keys(graph.bindings if state else (), key_sizes, known_keys, plan)
    return Scene(
        plan.direction,
        {
            name: NodeShape(plan.boxes[name], each.kind, each.is_batch, faces[name], _detail(graph.nodes[name], each))
            for name, each in contents.items()
        },
        {
            pair: LinkShape(
                plan.routes[pair],
                words[pair],
                plan.labels.get(pair),
                link_detail(edge, values, conditions=conditions),
                edge.on_error is not None,
            )
            for pair, edge in edges.items()
        },
        key_boxes,
        _bindings(graph, plan.boxes, key_boxes, values) if state else (),
    )


def direction_for(graph: Graph, direction: str | None) -> Direction:
    """The one given, or else the one that suits the graph."""
    return check_direction(direction) or lay_out(graph).direction


def check_direction(direction: str | None) -> Direction | None:
    match direction:
        case "LR" | "TB" | None:
            return direction
    raise UsageError(f"direction is {direction!r}. Use 'LR' (left to right) or 'TB' (top to bottom).")


def _sizes(faces: Mapping[str, Face]) -> dict[str, Size]:
    return {name: (each.width, each.height) for name, each in faces.items()}


def _label_size(text: str) -> Size:
    return (ceil(text_width(text, SMALL_SIZE)), SMALL_LINE) if text else (0, 0)


def _key_size(key: str) -> Size:
    return max(64, 2 * ceil(text_width(shorten(key), SMALL_SIZE) / 2) + 24), 22


def _pinned(centres: Positions | None, sizes: Mapping[str, Size]) -> dict[str, Box]:
    return {name: Box(at[0], at[1], *sizes[name]) for name, at in (centres or {}).items() if name in sizes}


def _crowded(boxes: Mapping[str, Box], names: Sequence[str]) -> list[str]:
    """Those of `names` that leave no room for an arrow between them and another box."""
    obstacles = Obstacles(boxes.values() if names else ())
    return [name for name in names if any(box is not boxes[name] for box in obstacles.within(boxes[name].grown(14)))]


def _plan_of(scene: Scene) -> Placement:
    return Placement(
        scene.direction,
        {name: node.box for name, node in scene.nodes.items()},
        {pair: edge.route for pair, edge in scene.edges.items()},
        {pair: edge.label_box for pair, edge in scene.edges.items() if edge.label_box},
    )


def _content(graph: Graph, node: Node, values: Values | None, state: bool) -> Content:
    reads, writes = keys_of(graph, node.name) if state else ((), ())
    kind = node_kind(graph, node, values)
    return Content(node.name, kind, bool(node.for_each), own_caption(node), reads, writes, fallback_line(node))


def _detail(node: Node, content: Content) -> str:
    lines = [f"{node.name}: {runs}" if (runs := caption(node)) else node.name]
    lines += [
        f"{verb} {', '.join(keys)}" for verb, keys in (("reads", content.reads), ("writes", content.writes)) if keys
    ]
    return "\n".join(map(printable, filter(None, [*lines, content.fallback])))


def _bindings(
    graph: Graph, nodes: Mapping[str, Box], keys: Mapping[str, Box], values: Values | None
) -> list[LinkShape]:
    shapes = []
    seen: Counter[Pair] = Counter()
    for binding in graph.bindings:
        node, key, earlier = nodes[binding.node], keys[binding.key], seen[binding.node, binding.key]
        seen[binding.node, binding.key] += 1
        route = link(node, key, earlier) if binding.access == "write" else link(key, node, earlier)
        label = shorten(short_condition(full_condition(binding, values)))
        place = Box(*route.middle, *_label_size(label)) if label else None
        shapes.append(LinkShape(route, label, place, link_detail(binding, values)))
    return shapes
