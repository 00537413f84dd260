"""Records that are made at every step, put together from parts that are frozen already."""

import marshal
from collections.abc import Iterable, Mapping
from typing import Any

from designer.runs.address import NodePath
from designer.values.frozen import SHORTEST_SPLICED, Frozen, FrozenPart
from designer.values.tracker import Tracker, is_short_and_flat


def dict_of(*keys_and_pieces: FrozenPart) -> Frozen:
    return Frozen("dict", dict, keys_and_pieces)


def dict_from(values: Mapping[str, Frozen]) -> Frozen:
    parts: list[FrozenPart] = []
    for key, value in values.items():
        parts += key, value.piece
    return Frozen("dict", dict, tuple(parts))


def list_of_pairs(pairs: Iterable[tuple[str, Frozen]]) -> Frozen:
    return Frozen("list", list, tuple([Frozen("tuple", tuple, (key, value.piece)) for key, value in pairs]))


def freeze_update(update: object, tracker: Tracker) -> Frozen:
    """As `Tracker.freeze`. What most nodes return, a few scalars and short lists of them, takes no walk."""
    if type(update) is not dict or 2 * len(update) >= SHORTEST_SPLICED:
        return tracker.freeze(update)
    parts: list[FrozenPart] = []
    for key, value in update.items():
        if not is_short_and_flat((key, *value[:SHORTEST_SPLICED]) if type(value) is list else (key, value)):
            return tracker.freeze(update)
        parts += key, Frozen("list", list, tuple(value)) if type(value) is list else value
    return Frozen("dict", dict, tuple(parts))


class Notes:
    """Each of an agent's requests repeats the one before, in new objects. What it repeats is not walked again."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._known: dict[NodePath, dict[bytes, Frozen]] = {}
        """The parts of each node's latest requests, by a spelling that tells 1 from True."""

    def freeze(self, path: NodePath, notes: Iterable[tuple[str, Any]]) -> Frozen:
        known, met = self._known.get(path, {}), dict[bytes, Frozen]()

        def part(value: Any) -> object:
            try:
                key = marshal.dumps(value, 2)  # Later versions also spell which objects are shared.
            except ValueError:
                return value
            met[key] = frozen = met.get(key) or known.get(key) or self._tracker.freeze(value)
            return frozen

        def request(call: dict[str, Any]) -> object:
            return call | {"messages": list(map(part, call["messages"])), "options": part(call["options"])}

        frozen = self._tracker.freeze([(kind, request(each) if kind == "model" else each) for kind, each in notes])
        self._known[path] = met or known
        return frozen
