"""Remember where things were drawn, so that a change to a graph moves nothing that it need not."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import floor

from designer.editor.canvas.room import with_room_for_boxes, with_room_for_labels
from designer.graph import Graph
from designer.picture.conditions import Values
from designer.picture.layout.geometry import Box, Size
from designer.picture.layout.layered import Direction, Planner
from designer.picture.scene import PAGE, Scene, lay_out

Centre = tuple[float, float]

_ROOM = (64, 26)
"""The smallest box: an element returns to its old place only if that much of it is still free."""
_MOST_NODES_THAT_FIT = 60
"""A larger graph overflows any canvas, whichever way it runs."""


class _Places:
    """The centres of one sort of element, kept after an element goes so that undo brings it back to its place."""

    def __init__(self) -> None:
        self._centres: dict[str, Centre] = {}
        self._pinned: set[str] = set()
        self._shown: Mapping[str, Box] = {}

    def pin(self, centres: Mapping[str, Centre]) -> None:
        """Whatever is on show and not among `centres` is placed again."""
        self._centres = {name: at for name, at in self._centres.items() if name not in self._shown} | dict(centres)
        self._pinned = set(centres)

    def shows(self, centres: Mapping[str, Centre]) -> bool:
        return _rounded({name: box.centre for name, box in self._shown.items()}) == centres

    def mostly_shows(self, centres: Mapping[str, Centre]) -> bool:
        shown = _rounded({name: box.centre for name, box in self._shown.items()})
        return 2 * len(shown.items() & centres.items()) >= len(shown)

    def known(self, names: Sequence[str]) -> dict[str, Centre]:
        wanted = set(names)
        gone = [name for name in self._shown if name not in wanted]
        new = [name for name in names if name not in self._shown and name not in self._pinned]
        # A rename, whether made on the canvas, typed or undone.
        if len(gone) == len(new) == 1 and gone[0] in self._centres:
            self._centres[new[0]] = self._centres[gone[0]]
        staying = [box for name, box in self._shown.items() if name in wanted]
        for name in new:
            if name in self._centres and any(map(Box(*self._centres[name], *_ROOM).overlaps, staying)):
                del self._centres[name]
        return {name: self._centres[name] for name in names if name in self._centres}

    def show(self, boxes: Mapping[str, Box]) -> None:
        self._shown = boxes
        self._pinned -= boxes.keys()
        self._centres.update((name, box.centre) for name, box in boxes.items())


class Arrangement:
    """The layout of one graph through its edits."""

    def __init__(self, space: Size | None = None) -> None:
        self._nodes, self._keys = _Places(), _Places()
        self._planner = Planner()
        self.scene: Scene | None = None
        self._saved: Mapping[str, Centre] = {}
        self.space = space
        """What the canvas can show, once a page has said."""
        self.chosen: Direction | None = None
        self.moves = 0
        """How often the picture has had to change with no edit. After an edit the page saves what it shows."""

    def follow(self, saved: Mapping[str, Centre], chosen: Direction | None = None) -> None:
        """Adopt what is saved if it has changed. Positions are by element id: "node:draft", "key:notes"."""
        if chosen != self.chosen:
            self.chosen = chosen
            self._start_again()
        if saved != self._saved:
            self._saved = dict(saved)
            nodes, keys = (
                {id_.removeprefix(sort): at for id_, at in saved.items() if id_.startswith(sort)}
                for sort in ("node:", "key:")
            )
            if not self._nodes.mostly_shows(nodes):
                self.scene = None  # It is another picture, with its own direction and routes.
            for places, centres in ((self._nodes, nodes), (self._keys, keys)):
                self.moves += not places.shows(centres)
                places.pin(centres)

    def offer(self, space: Size) -> None:
        """Only the first offer can turn the picture, so that it does not turn as the window is resized."""
        is_first, self.space = self.space is None, space
        scene = self.scene
        if is_first and scene and not (self._saved or self.chosen) and len(scene.nodes) <= _MOST_NODES_THAT_FIT:
            may_turn = scene.frame.width > space[0] if scene.direction == "LR" else space[0] > PAGE[0]
            if may_turn:
                self._start_again()

    def lay_out(self, graph: Graph, keys: Sequence[str], values: Values | None = None) -> Scene:
        last, positions = self.scene, self._nodes.known(list(graph.nodes))
        # Saved positions have a direction of their own, which an undo may have made differ from the chosen one.
        direction = last.direction if last else None if positions and graph.edges else self.chosen
        space = self.space or PAGE
        draw = partial(lay_out, graph, direction, space=space, keys=keys, values=values, planner=self._planner)
        scene = draw(positions=positions, key_positions=self._keys.known(keys), previous=last)
        if last:
            scene = with_room_for_labels(with_room_for_boxes(scene, last, draw), last, draw)
        self._nodes.show({name: node.box for name, node in scene.nodes.items()})
        self._keys.show(scene.keys)
        self.scene = scene
        return scene

    def _start_again(self) -> None:
        self._nodes, self._keys, self.scene, self._saved = _Places(), _Places(), None, {}
        self.moves += 1


def _rounded(centres: Mapping[str, Centre]) -> dict[str, tuple[int, int]]:
    """As the page saves them."""
    return {name: (floor(x + 0.5), floor(y + 0.5)) for name, (x, y) in centres.items()}
