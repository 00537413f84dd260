"""Boxes, routes, and finding what a route or a box runs into."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, product
from math import dist, hypot
from typing import NamedTuple, TypeVar

Size = tuple[float, float]
Pair = tuple[str, str]
_Key = TypeVar("_Key")

CORNER_RADIUS = 8
_SQUARE = 160
_MOST_SQUARES = 1000


class Point(NamedTuple):
    x: float
    y: float

    def towards(self, other: "Point", share: float = 0.5) -> "Point":
        return Point(self.x + (other.x - self.x) * share, self.y + (other.y - self.y) * share)

    def mirrored(self) -> "Point":
        return Point(self.y, self.x)


class Box(NamedTuple):
    """`x` and `y` are the centre."""

    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> Point:
        return Point(self.x, self.y)

    @property
    def left(self) -> float:
        return self.x - self.width / 2

    @property
    def right(self) -> float:
        return self.x + self.width / 2

    @property
    def top(self) -> float:
        return self.y - self.height / 2

    @property
    def bottom(self) -> float:
        return self.y + self.height / 2

    def mirrored(self) -> "Box":
        return Box(self.y, self.x, self.height, self.width)

    def grown(self, margin: float) -> "Box":
        return Box(self.x, self.y, self.width + 2 * margin, self.height + 2 * margin)

    def overlaps(self, other: "Box") -> bool:
        return (
            2 * abs(self.x - other.x) < self.width + other.width
            and 2 * abs(self.y - other.y) < self.height + other.height
        )

    def border_towards(self, point: Point) -> Point:
        """Where the line from the centre to `point` leaves the box."""
        reach = max(abs(point.x - self.x) / self.width, abs(point.y - self.y) / self.height) * 2
        return self.centre.towards(point, 1 / reach) if reach else self.centre


def mirrored_sizes(sizes: Mapping[_Key, Size]) -> dict[_Key, Size]:
    return {key: (height, width) for key, (width, height) in sizes.items()}


def mirrored_boxes(boxes: Mapping[str, Box]) -> dict[str, Box]:
    return {name: box.mirrored() for name, box in boxes.items()}


def spanning(a: Point, b: Point) -> Box:
    return Box((a.x + b.x) / 2, (a.y + b.y) / 2, abs(a.x - b.x), abs(a.y - b.y))


def around(boxes: Iterable[Box]) -> Box:
    sides = [(box.left, box.top, box.right, box.bottom) for box in boxes] or [(0, 0, 0, 0)]
    lefts, tops, rights, bottoms = zip(*sides, strict=True)
    return spanning(Point(min(lefts), min(tops)), Point(max(rights), max(bottoms)))


@dataclass(frozen=True, slots=True)
class Polyline:
    """Straight lines from a point on the border of one box to a point on another's, drawn with rounded corners."""

    points: tuple[Point, ...]

    @classmethod
    def through(cls, points: Iterable[Point]) -> "Polyline":
        """Without the points at which a level or upright line goes straight on."""
        kept: list[Point] = []
        for point in points:
            if len(kept) > 1 and (kept[-2].x == kept[-1].x == point.x or kept[-2].y == kept[-1].y == point.y):
                kept.pop()
            if not kept or point != kept[-1]:
                kept.append(point)
        return cls(tuple(kept if len(kept) > 1 else kept * 2))

    @property
    def length(self) -> float:
        return sum(map(dist, self.points, self.points[1:]))

    @property
    def middle(self) -> Point:
        """The middle point, or halfway along the middle piece."""
        return self.points[(len(self.points) - 1) // 2].towards(self.points[len(self.points) // 2])

    def pieces(self) -> list[Box]:
        return list(map(spanning, self.points, self.points[1:]))

    def corners(self, radius: float = CORNER_RADIUS) -> Iterator[tuple[Point, Point, Point]]:
        """The start, control point and end of the quadratic curve that rounds each corner."""
        for before, corner, after in zip(self.points, self.points[1:], self.points[2:], strict=False):
            back, on = dist(before, corner), dist(corner, after)
            reach = min(radius, back / 2, on / 2)
            yield corner.towards(before, reach / back), corner, corner.towards(after, reach / on)

    def controls(self) -> list[Point]:
        """Control points with which an `unbundled-bezier` edge of cytoscape.js follows the route."""
        rounded = (point for corner in self.corners(2 * CORNER_RADIUS) for point in corner)
        first, last = self.points[0].towards(self.points[1], 0.3), self.points[-1].towards(self.points[-2], 0.3)
        return list(dict.fromkeys(rounded)) or [first, last]

    def bends(self, source: Point, target: Point) -> list[tuple[float, float]]:
        """Each control point's weight and distance, for cytoscape.js with `edge-distances: node-position`."""
        dx, dy = target.x - source.x, target.y - source.y
        length = hypot(dx, dy)
        offsets = [(x - source.x, y - source.y) for x, y in self.controls()] if length else []
        return [((x * dx + y * dy) / length**2, (y * dx - x * dy) / length) for x, y in offsets]

    def mirrored(self) -> "Polyline":
        return Polyline(tuple(point.mirrored() for point in self.points))


class Obstacles:
    """Boxes filed under each square of a grid that they touch, so that a search looks only at those nearby."""

    def __init__(self, boxes: Iterable[Box] = ()) -> None:
        self._squares: dict[tuple[int, int], list[Box]] = {}
        self._vast: list[Box] = []
        for box in boxes:
            self.add(box)

    def add(self, box: Box) -> None:
        if (squares := _squares(box)) is None:
            self._vast.append(box)
        for square in squares or ():
            self._squares.setdefault(square, []).append(box)

    def within(self, area: Box) -> Iterator[Box]:
        """A box may come more than once."""
        x, y, width, height = area
        filed = (self._squares.get(square, ()) for square in _squares(area) or self._squares)
        for box in chain(self._vast, chain.from_iterable(filed)):
            if 2 * abs(x - box[0]) < width + box[2] and 2 * abs(y - box[1]) < height + box[3]:
                yield box

    def is_free(self, area: Box) -> bool:
        return next(self.within(area), None) is None


def _squares(box: Box) -> Iterable[tuple[int, int]] | None:
    """None if they are too many to list."""
    x, y, width, height = box
    if (width + _SQUARE) * (height + _SQUARE) > _MOST_SQUARES * _SQUARE**2:
        return None
    across = range(int((x - width / 2) // _SQUARE), int((x + width / 2) // _SQUARE) + 1)
    return product(across, range(int((y - height / 2) // _SQUARE), int((y + height / 2) // _SQUARE) + 1))
