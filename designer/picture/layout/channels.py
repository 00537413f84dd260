"""Turn ordered ranks into boxes and right-angled routes, from left to right.

An edge turns in the channel between two ranks, on a track of its own. The outermost edges of a node use its
sides instead if the way is free, which saves them a bend.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product

from designer.picture.layout.geometry import Box, Pair, Point, Polyline, Size
from designer.picture.layout.ordering import Layers, Order, places
from designer.picture.layout.routing import LOOP_REACH, loop
from designer.picture.layout.spacing import Apart, spread

NODE_MARGIN = 11
LINE_MARGIN = 7
PORT_SPACING = 14
PORT_INSET = 10
TRACK_SPACING = 7
LEAD = 10
"""From a rank to the first track."""
TAIL = 14
"""From the last track to the next rank: room for an arrowhead."""
SIDE_REACH = 14
SIDE_SHIFT = 6


@dataclass(slots=True, eq=False)
class _Step:
    """An edge's way through one channel. Each list has a value for the earlier rank's end, and one for the later's."""

    pair: Pair
    items: tuple[int, int]
    ys: list[float]
    by_side: list[bool] = field(default_factory=lambda: [False, False])
    shifts: list[float] = field(default_factory=lambda: [0, 0])
    track: int = 0


class Channels:
    def __init__(
        self,
        layers: Layers,
        order: Order,
        main: Collection[Pair],
        sizes: Mapping[str, Size],
        labels: Mapping[Pair, Size],
        least_gap: float,
        slack: float,
        wishes: Sequence[Apart],
    ) -> None:
        """`slack` is extra room around everything, for labels that found none."""
        self._layers, self._order, self._labels, self._slack = layers, order, labels, slack
        self._sizes = [sizes[name] for name in layers.names] + [(0, 0)] * (len(layers.rank) - len(layers.names))
        self._ys = spread(layers, order, self._reach(), main, wishes)
        self.wishes: list[Apart] = []
        """What would free the way for more edges to use a side, in another attempt."""
        self._steps = {
            pair: [_Step(pair, ends, [self._ys[each] for each in ends]) for ends in pairwise(chain)]
            for pair, chain in layers.chains.items()
        }
        self._choose_ports()
        self._xs, self._tracks = self._place_ranks(least_gap)
        self.boxes = {name: self._box(item) for name, item in layers.items.items()}
        self.routes = {pair: self._route(pair) for pair in layers.chains}
        self.routes |= {pair: loop(self.boxes[pair[0]]) for pair in layers.loops}
        self.routes |= self._outside_routes()

    def _reach(self) -> list[tuple[float, float]]:
        layers = self._layers
        margins = (NODE_MARGIN if layers.is_node(item) else LINE_MARGIN for item in range(len(self._sizes)))
        above = [size[1] / 2 + margin + self._slack for size, margin in zip(self._sizes, margins, strict=True)]
        below = list(above)
        for pair, chain in layers.chains.items():
            if breadth := self._labels[pair][1]:
                item = chain[1] if chain[0] == layers.items[pair[0]] else chain[-2]
                below[item] = max(below[item], breadth + LINE_MARGIN + 2)
        for pair in layers.loops:
            above[layers.items[pair[0]]] += LOOP_REACH + self._labels[pair][1]
        return list(zip(above, below, strict=True))

    def _choose_ports(self) -> None:
        fans: defaultdict[tuple[int, int], list[_Step]] = defaultdict(list)
        for steps in self._steps.values():
            fans[steps[0].items[0], 0].append(steps[0])
            fans[steps[-1].items[1], 1].append(steps[-1])
        for (_, end), fan in fans.items():
            # Of two edges between the same nodes, the one that leads back goes second at both ends.
            fan.sort(key=lambda step: (step.ys[1 - end], self._layers.items[step.pair[0]] > step.items[0]))
        self._fan_all_out(fans, 1, towards=False)
        self._fan_all_out(fans, 0, towards=True)
        self._use_sides(fans)
        # The edges that now use a side have left room for the others to straighten.
        self._fan_all_out(fans, 0, towards=True)
        self._fan_all_out(fans, 1, towards=True)

    def _fan_all_out(self, fans: Mapping[tuple[int, int], list[_Step]], end: int, *, towards: bool) -> None:
        for (item, at), fan in fans.items():
            if at == end:
                self._fan_out(item, end, [step for step in fan if not step.by_side[end]], towards=towards)

    def _fan_out(self, item: int, end: int, fan: list[_Step], *, towards: bool) -> None:
        """Space the ports around the middle. With `towards`, one that can lie level with its other end does."""
        if not fan:
            return
        centre, room = self._ys[item], max(self._sizes[item][1] / 2 - PORT_INSET, 7)
        aims = [step.ys[1 - end] for step in fan]
        middle = min(range(len(fan)), key=lambda index: abs(aims[index] - centre))
        spacing = min(PORT_SPACING + self._slack, 2 * room / max(len(fan) - 1, 1))
        is_level = self._ys[fan[middle].items[1 - end]] == centre
        pivot = middle if is_level else (len(fan) - 1) / 2
        least = centre - room
        for index, (step, aim) in enumerate(zip(fan, aims, strict=True)):
            wish = aim if towards and abs(aim - centre) <= room else centre + (index - pivot) * spacing
            if index < middle and is_level:
                wish = min(wish, centre + (index - pivot) * spacing)
            step.ys[end] = min(max(wish, least), centre + room - (len(fan) - 1 - index) * spacing)
            least = step.ys[end] + spacing

    def _use_sides(self, fans: Mapping[tuple[int, int], list[_Step]]) -> None:
        layers, place = self._layers, places(self._order)
        edge = {
            (item, way): self._ys[item] + way * size[1] / 2 for item, size in enumerate(self._sizes) for way in (-1, 1)
        }
        looped = {(layers.items[name], -1) for name, _ in layers.loops}
        extent = edge | {side: edge[side] - LOOP_REACH for side in looped}
        sides: defaultdict[tuple[int, int], list[tuple[int, int, _Step]]] = defaultdict(list)
        for depth, way, ((item, end), fan) in product((0, 1), (-1, 1), fans.items()):
            inwards, users = fan[::-way], sides[item, way]
            if depth >= len(fan) or (item, way) in looped or len(users) == 2:
                continue
            step = inwards[depth]
            y, row, beside = step.ys[1 - end], self._order[layers.rank[item]], place[item] + way
            is_shut_in = depth and not inwards[0].by_side[end]
            if is_shut_in or any(step.by_side) or way * (y - edge[item, way]) < SIDE_REACH:
                continue
            if 0 <= beside < len(row) and way * (extent[row[beside], -way] - y) < NODE_MARGIN:
                above, below = (step.items[1 - end], row[beside])[::way]
                self.wishes.append(Apart(above, below, self._sizes[row[beside]][1] / 2 + 2 * NODE_MARGIN))
                continue
            extent[item, way] = way * max(way * y, way * extent[item, way])
            step.ys[end], step.by_side[end] = y, True
            users.append((end, depth, step))
        for users in sides.values():
            if len(users) == 2:
                # Along the side, in the order in which they do not cross.
                users.sort(key=lambda user: (-user[0], -user[1] if user[0] else user[1]))
                for shift, (end, _, step) in zip((-SIDE_SHIFT, SIDE_SHIFT), users, strict=True):
                    step.shifts[end] = shift

    def _place_ranks(self, least_gap: float) -> tuple[list[float], list[float]]:
        """The middle of each rank, and the first track after it."""
        layers = self._layers
        turning: list[list[_Step]] = [[] for _ in self._order]
        label_room = [0.0] * len(self._order)
        depths = [max((self._sizes[item][0] for item in row), default=0) for row in self._order]
        for pair, steps in self._steps.items():
            for step in steps:
                if step.ys[0] != step.ys[1]:
                    turning[layers.rank[step.items[0]]].append(step)
            if len(steps) == 1:
                rank = layers.rank[steps[0].items[0]]
                label_room[rank] = max(label_room[rank], self._labels[pair][0])
        xs, tracks, x = [], [], 0.0
        for depth, steps, label in zip(depths, turning, label_room, strict=True):
            count = _assign_tracks(steps)
            xs.append(x + depth / 2)
            leads_back = any(layers.items[step.pair[1]] == step.items[0] for step in steps)
            lead = (TAIL if leads_back else LEAD) + self._slack
            tracks.append(x + depth + lead)
            turns = lead + (count - 1) * TRACK_SPACING if count else LEAD - 2
            x += depth + 2 * round(max(least_gap, turns + max(TAIL, label + 8) + self._slack) / 2)
        return xs, tracks

    def _box(self, item: int) -> Box:
        return Box(self._xs[self._layers.rank[item]], self._ys[item], *self._sizes[item])

    def _route(self, pair: Pair) -> Polyline:
        steps = self._steps[pair]
        points = self._port(steps[0], 0)
        for step in steps:
            if step.ys[0] != step.ys[1]:
                x = self._tracks[self._layers.rank[step.items[0]]] + step.track * TRACK_SPACING
                points += [Point(x, step.ys[0]), Point(x, step.ys[1])]
        points += reversed(self._port(steps[-1], 1))
        return Polyline.through(points if self._layers.items[pair[0]] == steps[0].items[0] else reversed(points))

    def _port(self, step: _Step, end: int) -> list[Point]:
        """From the node's border outwards."""
        box, y = self._box(step.items[end]), step.ys[end]
        if step.by_side[end]:
            x = box.x + step.shifts[end]
            return [Point(x, box.bottom if y > box.y else box.top), Point(x, y)]
        return [Point(box.left if end else box.right, y)]

    def _outside_routes(self) -> dict[Pair, Polyline]:
        """Along the channel after each of the two nodes, and past everything in between."""
        routes = {}
        floor = max((y + size[1] / 2 for y, size in zip(self._ys, self._sizes, strict=True)), default=0)
        for index, pair in enumerate(self._layers.outside):
            y = floor + 2 * NODE_MARGIN + index * TRACK_SPACING / 2
            halves = []
            for name in pair:
                box, x = self.boxes[name], self._tracks[self._layers.rank[self._layers.items[name]]] + TRACK_SPACING / 2
                halves.append([Point(box.right, box.bottom - 4), Point(x, box.bottom - 4), Point(x, y)])
            routes[pair] = Polyline.through([*halves[0], *reversed(halves[1])])
        return routes


def _assign_tracks(steps: list[_Step]) -> int:
    """Return how many are needed. Of steps that head the same way, the foremost turns first, so they do not cross."""

    def turn(step: _Step) -> tuple[bool, float]:
        start, end = step.ys
        return (True, -start) if end > start else (False, start)

    placed: list[tuple[float, float, int]] = []
    for step in sorted(steps, key=turn):
        low, high = min(step.ys) - LINE_MARGIN, max(step.ys)
        step.track = 1 + max((track for start, end, track in placed if start < high and low < end), default=-1)
        placed.append((low, high, step.track))
    return 1 + max((step.track for step in steps), default=-1)
