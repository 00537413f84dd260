"""Immutable records of values, which share with each other whatever did not change.

A record is a tree of *pieces*. A piece is a `Frozen` or, to save room, a bare immutable scalar.
Nothing here calls a method of a recorded object, so looking at a record runs none of the user's code.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from enum import Enum
from itertools import chain
from re import Pattern
from threading import Lock
from typing import Any, Literal, cast

from designer.values.shapes import Shape
from designer.values.splices import SPLICE_COST, Splice, cost, diff, identical

FrozenPart = Any
ValueKind = Literal["scalar", "list", "tuple", "set", "dict", "model", "object", "array", "opaque", "live", "link"]

_KINDS: dict[Shape, ValueKind] = {"text": "scalar", **dict.fromkeys(["pickled", "held", "library", "buffer"], "opaque")}
PAIRED = ("dict", "model", "object")
HOLDERS = ("list", "tuple", "set", "graph", *PAIRED)
"""The shapes whose parts are pieces that can be shown."""
SHORTEST_SPLICED = 16
_handover = Lock()


class Frozen:
    """A value as it was at one moment. Made by a `Tracker`; `thaw` gives the value back.

    A long container is kept as splices of the record it came from, its `base`. The newest of such a line also holds
    all its parts in one list, which it hands on to its successor, so that an append takes constant time and room.
    """

    __slots__ = (
        "__weakref__",
        "_parts",
        "_size",
        "_spliced",
        "base",
        "cls",
        "count",
        "detail",
        "shape",
        "splices",
        "weighed_by",
    )

    def __init__(self, shape: Shape, cls: type, parts: Sequence[FrozenPart] = (), detail: Any = None) -> None:
        self.shape = shape
        self.cls = cls
        self.detail = detail
        self.count = len(parts)
        self.base: Frozen | None = None
        self.splices: Sequence[Splice] = ()
        self.weighed_by: object = None
        self._parts: Any = parts
        self._spliced = 0  # the cost of all splices since the last whole record
        self._size: int | None = None

    @staticmethod
    def of(piece: FrozenPart) -> "Frozen":
        return piece if type(piece) is Frozen else Frozen("scalar", type(piece), (), piece)

    @property
    def piece(self) -> FrozenPart:
        return self.detail if self.shape == "scalar" else self

    # Browsing

    @property
    def kind(self) -> ValueKind:
        """A "link" stands for a container met earlier in a cyclic value; an "opaque" value has no visible parts."""
        shape = self._shown.shape
        return _KINDS.get(shape) or cast(ValueKind, shape)

    @property
    def type_name(self) -> str:
        return self.cls.__name__

    @property
    def recorded(self) -> bool:
        """False for a live handle, which is only referred to."""
        return self.shape != "live"

    @property
    def scalar(self) -> Any:
        """The value itself if its kind is "scalar", otherwise None."""
        if self.shape == "text":
            return self.parts()
        return self.detail if self.shape == "scalar" else None

    @property
    def length(self) -> int:
        """How many children there are."""
        shown = self._shown
        if shown.shape in PAIRED:
            return shown.count // 2
        return shown.count if shown.shape in ("list", "tuple", "set") else 0

    def children(self, offset: int = 0, limit: int | None = None) -> list[tuple["int | str | Frozen", "Frozen"]]:
        """A page of children, each with its position, its attribute name or (in a dict) its frozen key."""
        shown = self._shown
        page = range(self.length)[offset:][:limit]
        parts = shown.parts() if page else ()
        if shown.shape == "dict":
            return [(Frozen.of(parts[2 * at]), Frozen.of(parts[2 * at + 1])) for at in page]
        if shown.shape in PAIRED:
            return [(parts[2 * at], Frozen.of(parts[2 * at + 1])) for at in page]
        return [(at, Frozen.of(parts[at])) for at in page]

    def by_key(self) -> dict[Any, "Frozen"]:
        """The values of a dict whose keys are scalars."""
        return {key.scalar: part for key, part in self.children() if isinstance(key, Frozen)}

    @property
    def size(self) -> int:
        """Roughly how many bytes of data the value has."""
        if self._size is None:
            self._size = self.count if self.shape == "text" else sum(map(_size, self.parts() or [self.scalar]))
        return self._size

    @property
    def _shown(self) -> "Frozen":
        return cast(Frozen, self._parts[0]) if self.shape == "graph" else self

    def __repr__(self) -> str:
        return f"<Frozen {self.type_name}{f' of {self.length}' if self.length else ''}>"

    def __deepcopy__(self, memo: object) -> "Frozen":
        return self

    # Building

    def parts(self, keep: bool = False) -> Sequence[FrozenPart]:
        """All the pieces inside (of a text, the string). `keep` says that they will soon be wanted again."""
        parts = self._parts
        if type(parts) is tuple:
            return parts
        if parts is None:
            parts = self._replay()
            if keep:
                self._parts = parts
        return parts[: self.count]  # type: ignore[no-any-return]  # A cast would take as long as all the rest.

    def is_dict_of(self, parts: Sequence[FrozenPart]) -> bool:
        """Whether this is the record of a plain dict with the same parts."""
        if self.count != len(parts) or self.cls is not dict or self.shape != "dict":
            return False
        for ours, theirs in zip(self._parts or self.parts(), parts):  # noqa: B905 (a keyword would slow this inner loop)
            if ours is not theirs and not same_piece(ours, theirs):
                return False
        return True

    def own_parts(self) -> Sequence[FrozenPart]:
        """What this very record keeps alive: its parts, or else its base and the items of its splices."""
        if self.base is None:
            return (self.detail,) if self.shape == "scalar" else (self._parts,) if self.shape == "text" else self._parts
        added = [items for _, _, items in self.splices]
        return [self.base, *(added if self.shape == "text" else chain.from_iterable(added))]

    def _replay(self) -> Sequence[FrozenPart]:
        line = []
        record = self
        while (known := record._parts) is None:
            line.append(record.splices)
            record = cast(Frozen, record.base)
        if self.shape == "text":
            return "".join([known, *(cast(str, splices[0][2]) for splices in reversed(line))])
        parts = list(known[: record.count])
        for splices in reversed(line):
            for start, stop, items in splices:
                parts[start:stop] = items
        return parts

    def changed_to(self, parts: list[FrozenPart], detail: Any) -> "Frozen":
        """The record of the same container with these parts: this one, if they are its own."""
        old = self.parts(keep=True)
        if identical(old, parts):
            return self if detail == self.detail else Frozen(self.shape, self.cls, tuple(parts), detail)
        if len(parts) >= SHORTEST_SPLICED and detail == self.detail:
            splices = diff(old, parts)
            # Starting afresh now and then keeps a replay linear in the length.
            if cost(splices) < len(parts) and self._spliced < 4 * len(parts):
                return self._successor(splices, parts)
        return Frozen(self.shape, self.cls, tuple(parts), detail)

    def spliced(self, splices: Sequence[Splice]) -> "Frozen":
        """The record that these splices lead to. Nothing is copied."""
        return self._successor(splices, None)

    def extended(self, tail: Sequence[FrozenPart]) -> "Frozen":
        """The record with more parts at its end."""
        with _handover:
            parts = self._parts
            if type(parts) is not list or len(parts) != self.count:
                parts = list(self.parts())
            parts += tail  # earlier holders of this list read only their own count of it
            return self._successor([(self.count, self.count, tail)], parts)

    def continued(self, text: str) -> "Frozen":
        """The record of a text that starts with this one."""
        return self._successor([(self.count, self.count, text[self.count :])], text)

    def _successor(self, splices: Sequence[Splice], parts: object) -> "Frozen":
        successor = Frozen(self.shape, self.cls, (), self.detail)
        count, spliced = self.count, self._spliced
        for start, stop, items in splices:
            count += len(items) - (stop - start)
            spliced += SPLICE_COST + len(items)
        successor.base, successor.splices, successor._parts = self, splices, parts
        successor.count, successor._spliced = count, spliced
        if self.base is not None and parts is not None:
            self._parts = None
        return successor


def record_these_dicts(pieces: Sequence[FrozenPart], values: Sequence[Any]) -> bool:
    """Whether each piece is of a plain dict, and has its very keys and values, which only scalars can be."""
    if len(pieces) != len(values):
        return False
    for piece, value in zip(pieces, values):  # noqa: B905 (a keyword would slow this inner loop)
        if type(piece) is not Frozen or type(value) is not dict or piece.cls is not dict or piece.shape != "dict":
            return False
        parts, at = piece._parts, 0
        if piece.base is not None or piece.count != 2 * len(value):
            return False
        for key, item in value.items():
            if parts[at] is not key or parts[at + 1] is not item:
                return False
            at += 2
    return True


def _size(piece: FrozenPart) -> int:
    if type(piece) is Frozen:
        return piece.size
    return len(piece) if type(piece) in (str, bytes) else 8


def same(a: Frozen | None, b: Frozen | None) -> bool:
    """Whether two records hold the same value, types and order included: 1 is not True, and NaN is NaN."""
    return a is b or (a is not None and b is not None and same_piece(a.piece, b.piece))


def same_piece(a: FrozenPart, b: FrozenPart) -> bool:
    if a is b:
        return True
    cls = type(a)
    if cls is not type(b):
        return False
    if cls is str or cls is int or cls is bytes:
        return bool(a == b)
    if cls is not Frozen:
        return fingerprint(a) == fingerprint(b)
    if a.cls is not b.cls or a.shape != b.shape or a.count != b.count:
        return False
    if a.detail is not b.detail and _detail(a) != _detail(b):
        return False
    if a.cls is dict and a.shape == "dict" and a.count < SHORTEST_SPLICED:
        return bool(a.is_dict_of(b.parts()))
    ours, theirs = a.parts(), b.parts()
    if a.shape == "text":
        return bool(ours == theirs)
    if identical(ours, theirs):
        return True
    if a.shape == "set":
        return Counter(map(fingerprint, ours)) == Counter(map(fingerprint, theirs))
    return all(map(same_piece, ours, theirs))


def _detail(record: Frozen) -> object:
    return id(record.detail) if record.shape in ("held", "live") else record.detail


def fingerprint(piece: FrozenPart) -> Hashable:
    """A key that is equal for pieces that are the same."""
    cls: Any = type(piece)
    if cls is str or cls is int or cls is bytes:
        return cast(Hashable, piece)
    if issubclass(cls, Enum | Pattern):
        return cls, id(piece)
    if cls is not Frozen:
        # Unlike ==, repr tells 0.0 from -0.0, Decimal("1.0") from Decimal("1"), and one time zone from another.
        return cls, repr(piece)
    parts = piece.parts()
    if piece.shape != "text":
        parts = (frozenset if piece.shape == "set" else tuple)(map(fingerprint, parts))
    return piece.cls, _detail(piece), parts
