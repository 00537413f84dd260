"""Find room for state keys, and for what is new in a picture that the user has arranged."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from statistics import fmean

from designer.graph import Binding, Graph
from designer.picture.layout.geometry import Box, Obstacles, Pair, Size

Labels = Mapping[Pair, Size]

TURNING_GAP = 64
LANE_GAP = 36
LABEL_MARGIN = 30
KEY_ROW_GAP = 28
KEY_GAP = 18
CLEARANCE = 16


def place_new_nodes(
    graph: Graph, sizes: Mapping[str, Size], labels: Labels, known: Mapping[str, Box], others: Sequence[Box]
) -> dict[str, Box]:
    """Keep `known`, and put each other node beside a placed neighbour, or failing that where a fresh layout would."""
    boxes = dict(known)
    obstacles = Obstacles([*known.values(), *others])

    def neighbours(name: str) -> list[str]:
        return [edge.target for edge in graph.outgoing[name]] + [edge.source for edge in graph.incoming[name]]

    def wish(name: str) -> Box:
        width, height = sizes[name]
        before = [edge.source for edge in graph.incoming[name] if edge.source in boxes]
        after = [edge.target for edge in graph.outgoing[name] if edge.target in boxes]
        if before:
            source = max(before, key=lambda other: boxes[other].x)
            gap = max(TURNING_GAP, labels[source, name][0] + LABEL_MARGIN)
            return Box(boxes[source].right + gap + width / 2, boxes[source].y, width, height)
        if after:
            target = min(after, key=lambda other: boxes[other].x)
            gap = max(TURNING_GAP, labels[name, target][0] + LABEL_MARGIN)
            return Box(boxes[target].left - gap - width / 2, boxes[target].y, width, height)
        if graph.start in boxes and graph.end in boxes:
            row = sorted(box for box in boxes.values() if box.y == boxes[graph.start].y and box.x < boxes[graph.end].x)
            for place in (Box(box.right + TURNING_GAP + width / 2, box.y, width, height) for box in row):
                if obstacles.is_free(place.grown(CLEARANCE)):
                    return place
        anchors = list(known.values()) or others
        return Box(round(fmean(box.x for box in anchors)), anchors[0].y, width, height)

    new = [name for name in graph.nodes if name not in known]
    for root in sorted(new, key=lambda name: not any(other in known for other in neighbours(name))):
        waiting = deque([root])
        while waiting:
            name = waiting.popleft()
            if name not in boxes:
                boxes[name] = _nearest_free(wish(name), obstacles, down=True)
                obstacles.add(boxes[name])
                waiting.extend(neighbours(name))
    return boxes


def place_keys(
    bindings: Sequence[Binding],
    sizes: Mapping[str, Size],
    known: Mapping[str, Box],
    nodes: Mapping[str, Box],
    edges: Sequence[Box],
) -> dict[str, Box]:
    """One row under the nodes and `edges`, each key as near as it can be to the nodes that use it."""
    users = defaultdict(list)
    for binding in bindings:
        users[binding.key].append(nodes[binding.node].x)
    new = [key for key in sizes if key not in known]
    floor = max((box.bottom for box in nodes.values()), default=0)
    y = max((box.y for box in known.values() if box.top > floor), default=None)
    if y is None:
        floor = max([floor, *(box.bottom for box in edges)])
        y = floor + KEY_ROW_GAP + max((sizes[key][1] for key in new), default=0) / 2
    everywhere = [box.x for box in nodes.values()] or [0]
    wishes = {key: Box(round(fmean(users[key] or everywhere)), y, *sizes[key]) for key in new}

    boxes = dict(known)
    obstacles = Obstacles([*nodes.values(), *known.values()])
    for key, box in _spread(wishes).items():
        boxes[key] = _nearest_free(box, obstacles, down=False)
        obstacles.add(boxes[key])
    return {key: boxes[key] for key in sizes}


def _spread(wishes: Mapping[str, Box]) -> dict[str, Box]:
    """Part the boxes of a row, moving them least: neighbours that collide merge and share the displacement."""
    names = sorted(wishes, key=lambda name: wishes[name].x)
    packed, edge = [], 0.0
    for name in names:
        packed.append(edge + wishes[name].width / 2)
        edge += wishes[name].width + KEY_GAP
    groups: list[tuple[float, int]] = []
    for name, x in zip(names, packed, strict=True):
        shift, size = wishes[name].x - x, 1
        while groups and groups[-1][0] > shift:
            other_shift, other_size = groups.pop()
            shift, size = (shift * size + other_shift * other_size) / (size + other_size), size + other_size
        groups.append((shift, size))
    shifts = [shift for shift, size in groups for _ in range(size)]
    return {name: wishes[name]._replace(x=x + shift) for name, x, shift in zip(names, packed, shifts, strict=True)}


def _nearest_free(box: Box, obstacles: Obstacles, *, down: bool) -> Box:
    """Slide a box down, or to the right, until nothing is in its way."""
    while blocking := list(obstacles.within(box.grown(CLEARANCE))):
        if down:
            box = box._replace(y=max(other.bottom for other in blocking) + LANE_GAP + box.height / 2)
        else:
            box = box._replace(x=max(other.right for other in blocking) + KEY_GAP + box.width / 2)
    return box
