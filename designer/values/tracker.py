"""Freeze live values, finding out what changed since they were last frozen.

Everything a tracker remembers is only a hint of where to look: each is checked against the value before it is used.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise, repeat
from typing import Any
from weakref import ref

from designer.values.buffers import record_buffer
from designer.values.frozen import SHORTEST_SPLICED, Frozen, FrozenPart, fingerprint, record_these_dicts, same_piece
from designer.values.handles import is_library_class
from designer.values.libraries import form_of
from designer.values.pickling import Pickled
from designer.values.recent import Recent
from designer.values.shapes import Shape, shape_of, take_apart
from designer.values.splices import identical
from designer.values.watch import NUMBERS, ValueWatch, watch_over

DEEPEST = 128
"""What is nested deeper is kept by reference, like a live handle."""
LONG_TEXT = 4096
"""From this length a string is kept as a record, which a longer one can continue."""
_MOST_KEYS = SHORTEST_SPLICED // 2 - 1
_BLOCK = 64
_LONG_BLOCK = 256
_MOST_REPEATS = 100_000
_NOTHING: Any = object()


class Tracker:
    """Makes `Frozen` records, reusing those it made before. Its own memory is bounded."""

    def __init__(self) -> None:
        self._records: Recent[ref[Frozen]] = Recent(8192)
        self._watches: Recent[ValueWatch] = Recent(2048)

    def freeze(self, value: object, like: Frozen | None = None) -> Frozen:
        """Record any value. The result is `like` itself if nothing changed, or else shares what it can with it."""
        if type(value) is dict and (short := _short_dict(value, like, self._records)):
            return short
        if type(value) in NUMBERS:
            is_same = like is not None and like.shape == "scalar" and same_piece(like.detail, value)
            return like if like is not None and is_same else Frozen("scalar", type(value), (), value)
        if like is not None and like.detail is value and like.shape == "held":
            return like
        if type(value) is tuple and is_short_and_flat(value):
            return _reuse(like, Frozen("tuple", tuple, value))
        old = _NOTHING if like is None else like.piece
        piece = _Pass(self._records, self._watches).piece(value, old)
        return like if like is not None and piece is old else Frozen.of(piece)

    def freeze_once(self, value: Mapping[Any, object], like: Frozen | None = None) -> Frozen:
        """As `freeze`, for a dict that will not be met again and so is not worth remembering."""
        if len(value) > _MOST_KEYS or (parts := _short_parts(value, self._records)) is None:
            return self.freeze(value, like)
        return like if like is not None and like.is_dict_of(parts) else Frozen("dict", dict, parts)

    def freeze_tail(self, items: object, like: Frozen | None) -> Frozen:
        """Record a list that has only been appended to since `like`, looking at the new items alone."""
        if (
            type(items) is not list
            or not like
            or like.shape != "list"
            or like.cls is not list
            or len(items) < like.count
        ):
            return self.freeze(items, like)
        added, records = items[like.count :], self._records
        if len(added) == 1 and type(added[0]) is dict and (short := _short_dict(added[0], None, records)):
            tail = [short]
        else:
            try:
                tail = _Pass(records, self._watches).pieces_within(items, added)
            except _Cycle:
                return self.freeze(items, like)
        record = like.extended(tail) if tail else like
        records.put(id(items), ref(record))
        return record


class _Cycle(Exception):
    """Unwinds a pass to the container with this id, which must be frozen as a graph."""

    def __init__(self, head: int) -> None:
        self.head = head


class _Pass:
    """One walk over one value."""

    __slots__ = ("_depth", "_graphed", "_links", "_met", "_open", "_records", "_repeats", "_signs", "_watches")

    def __init__(self, records: Recent[ref[Frozen]], watches: Recent[ValueWatch]) -> None:
        self._records = records
        self._watches = watches
        self._depth = 0
        self._open: dict[int, None] = {}  # the mutable containers being walked, outermost first
        self._met: set[int] = set()
        self._repeats = 0
        self._signs: tuple[Hashable, ...] = ()  # by which, besides its id, the record just made can be found again
        self._graphed: set[int] = set()
        self._links: dict[int, int] | None = None  # inside a graph: the number of each mutable container

    def pieces_within(self, items: list[Any], some: list[Any]) -> list[FrozenPart]:
        self._open[id(items)] = None
        return self._each_piece(some, ())

    def piece(self, value: Any, old: FrozenPart) -> FrozenPart:
        if value is old:
            return old
        cls = type(value)
        if cls is int or (cls is str and len(value) < LONG_TEXT):
            return old if type(old) is cls and old == value else value
        if value is None:
            return None
        if cls is Frozen:
            return old if same_piece(value.piece, old) else value.piece
        if (cls is dict or cls is list) and self._links is None and not self._graphed:
            if not value:  # Most of a message's fields are.
                kind: Shape = "dict" if cls is dict else "list"
                is_same = type(old) is Frozen and old.cls is cls and old.shape == kind and not old.count
                return old if is_same else Frozen(kind, cls)
            if cls is dict and (short := _short_dict(value, old, self._records)):
                return short
        shape = shape_of(cls)
        if shape == "scalar":
            if cls is not str:
                return old if type(old) is cls and same_piece(value, old) else value
            shape = "text"
        like = old if type(old) is Frozen and old.cls is cls else None
        known = self._recall(id(value), cls)
        record = self._record(value, shape, like or known)
        signs, self._signs = self._signs, ()
        if known is not None and record is not like and same_piece(record, known):
            record = known
        reference = ref(record)
        self._records.put(id(value), reference)
        for sign in signs:
            self._records.put(sign, reference)
        return record

    def _recall(self, key: Hashable, cls: type) -> Frozen | None:
        reference = self._records.get(key)
        record = reference() if reference else None
        return record if record is not None and record.cls is cls else None

    def _record(self, value: Any, shape: Shape, like: Frozen | None) -> Frozen:
        if shape == "text":
            return self._text(value, like)
        if shape == "array":
            return self._array(value, like)
        if shape == "pickled":
            return self._pickled(value, like)
        if shape == "held" or shape == "live":
            return _by_reference(value, shape, like)
        if self._depth >= DEEPEST:
            return _by_reference(value, "live", like)
        if shape == "library":
            return self._library(value, like)
        if shape == "tuple" or type(value) is frozenset:
            return self._container(value, shape, like)
        return self._mutable(value, shape, like)

    def _mutable(self, value: object, shape: Shape, like: Frozen | None) -> Frozen:
        """A container that may be part of a cycle."""
        key = id(value)
        if key in self._open:
            raise _Cycle(key)
        # Two graphs that share a container are one, and unfolding heavy sharing into a tree might never end.
        if self._open and (key in self._graphed or self._repeats > _MOST_REPEATS):
            raise _Cycle(next(iter(self._open)))
        if self._links is not None:
            if key in self._links:
                return _reuse(like, Frozen("link", object, (), self._links[key]))
            self._links[key] = len(self._links)
            return self._container(value, shape, like)
        self._repeats += key in self._met
        self._met.add(key)
        self._open[key] = None
        try:
            return self._container(value, shape, like)
        except _Cycle as cycle:
            if cycle.head != key:
                raise
        finally:
            del self._open[key]
        return self._graph(value, shape, like)

    def _graph(self, value: object, shape: Shape, like: Frozen | None) -> Frozen:
        inner = like.parts()[0] if like is not None and like.shape == "graph" else like
        self._links = {}
        try:
            return _reuse(like, Frozen("graph", type(value), (self._mutable(value, shape, inner),)))
        finally:
            self._graphed.update(self._links)
            self._links = None

    def _container(self, value: object, shape: Shape, like: Frozen | None) -> Frozen:
        cls: Any = type(value)
        values, detail = take_apart(value, shape)
        if like is not None and like.shape != shape:
            like = None
        signs: tuple[Hashable, ...] = ()
        # A model of a few fields, such as a message, continues no other.
        is_long = len(values) >= (2 * SHORTEST_SPLICED if shape == "model" else SHORTEST_SPLICED)
        if is_long:
            # `history + [message]` is a new list, but its ends give away which one it continues.
            signs = (id(values[0]), id(values[1])), ("end", id(values[-2]), id(values[-1])), cls
            if like is None or like.count != len(values):
                like = self._nearest(like, signs, values, cls, shape)
        olds = like.parts(keep=True) if like is not None else ()
        self._depth += 1
        try:
            parts: Sequence[FrozenPart]
            tail: Sequence[FrozenPart] = ()
            if shape == "set" and self._links is None:
                parts = self._members(values, olds)
            elif shape == "list" and SHORTEST_SPLICED <= len(olds) < len(values):
                parts, tail = self._pieces(values[: len(olds)], olds), self._pieces(values[len(olds) :], ())
            else:
                aligned = _by_key(values, olds) if olds and shape == "dict" else olds
                parts = (self._pieces if is_long else self._each_piece)(values, aligned)
        finally:
            self._depth -= 1
        self._signs = signs
        if like is not None and parts is olds and detail == like.detail:
            return like.extended(tail) if tail else like
        return Frozen(shape, cls, tuple(parts), detail) if like is None else like.changed_to([*parts, *tail], detail)

    def _nearest(
        self, like: Frozen | None, signs: Sequence[Hashable], values: list[Any], cls: type, shape: Shape
    ) -> Frozen | None:
        """The likeliest record for a long container to be a few edits away from."""
        first, last, any_of_its_class = signs
        last_but_one = "end", id(values[-3]), id(values[-2])
        candidates = [like, *(self._recall(sign, cls) for sign in (first, last, last_but_one))]
        if not any(candidate and 2 * candidate.count >= len(values) for candidate in candidates):
            candidates.append(self._recall(any_of_its_class, cls))
        fitting = [candidate for candidate in candidates if candidate is not None and candidate.shape == shape]
        return min(fitting, key=lambda candidate: abs(candidate.count - len(values)), default=None)

    def _pieces(self, values: list[Any], olds: Sequence[FrozenPart]) -> Sequence[FrozenPart]:
        """`olds` itself, if it is long and none of it has changed."""
        if len(values) < SHORTEST_SPLICED or self._links is not None:
            return self._each_piece(values, olds)
        blocks, is_same = [], len(values) == len(olds)
        for start, stop in _blocks(len(values)):
            before = olds[start:stop]
            blocks.append(block := self._block(values[start:stop], before))
            is_same = is_same and (block is before or identical(block, before))
        return olds if is_same else list(chain.from_iterable(blocks))

    def _each_piece(self, values: Iterable[Any], olds: Iterable[FrozenPart]) -> list[FrozenPart]:
        return list(map(self.piece, values, chain(olds, repeat(_NOTHING))))

    def _block(self, values: list[Any], olds: Sequence[FrozenPart]) -> Sequence[FrozenPart]:
        key = "block", id(values[0]), id(values[-1])
        watch = self._watches.get(key)
        if (watch is not None and watch.vouches_for(values, olds)) or identical(values, olds):
            return olds
        if not olds and NUMBERS.issuperset(map(type, values)):
            return values
        if record_these_dicts(olds, values):
            # Its first look is often its last, when a user steps back through a run.
            if self._records.get(key) is None:
                self._records.put(key, ref(olds[0]))
                return olds
            self._records.put_few(zip(map(id, values), map(ref, olds), strict=True))
            pieces = olds
        else:
            pieces = self._each_piece(values, olds)
        # A block that has stayed the same once is worth watching.
        if (
            len(values) >= _BLOCK
            and (pieces is olds or identical(pieces, olds))
            and (watch is None or watch.worth_renewing(pieces))
        ):
            self._watches.put(key, watch_over(values, pieces))
        return pieces

    def _members(self, values: list[Any], olds: Sequence[FrozenPart]) -> list[FrozenPart]:
        """A set's members in the order they had, then the new ones: the order of iteration means nothing."""
        if identical(values, olds):
            return values
        waiting = defaultdict(list)
        for value in values:
            piece = self.piece(value, _NOTHING)
            waiting[fingerprint(piece)].append(piece)
        kept = []
        for old in olds:
            if twins := waiting.get(fingerprint(old)):
                twins.pop()
                kept.append(old)
        return [*kept, *chain.from_iterable(waiting.values())]

    def _text(self, text: str, like: Frozen | None) -> Frozen:
        opening = text[:64]
        self._signs = (opening,)
        for candidate in like, self._recall(opening, str):
            if candidate is not None and candidate.shape == "text":
                old: Any = candidate.parts(keep=True)
                if old is text or text.startswith(old):
                    return candidate if len(old) == len(text) else candidate.continued(text)
        return Frozen("text", str, text)

    def _array(self, array: Any, like: Frozen | None) -> Frozen:
        detail, view = None, array
        if type(array) is not bytearray:
            if array.dtype.kind not in "biufcmMSU" or not array.dtype.itemsize:
                return self._pickled(array, like)
            detail, view = (array.dtype.str, array.shape), array.ravel().view("uint8")
        old = like.parts()[0] if like is not None and like.shape == "array" else None
        return _reuse(like, Frozen("array", type(array), (record_buffer(memoryview(view), old),), detail))

    def _library(self, value: object, like: Frozen | None) -> Frozen:
        cls: Any = type(value)
        form = form_of(cls)
        assert form is not None
        try:
            values, dimensions, sign = form.take_apart(value), form.dimensions(value), (cls, form.likeness(value))
        except Exception:
            return self._pickled(value, like)
        if like is None or like.shape != "library":
            like = self._recall(sign, cls)
        self._depth += 1
        try:
            parts = self._each_piece(values, like.parts() if like else ())
        finally:
            self._depth -= 1
        self._signs = (sign,)
        return Frozen("library", cls, tuple(parts), dimensions) if like is None else like.changed_to(parts, dimensions)

    def _pickled(self, value: object, like: Frozen | None) -> Frozen:
        cls: Any = type(value)
        try:
            pickled = Pickled(value)
        except Exception:
            return _by_reference(value, "live", like)
        if pickled.handles and (pickled.handles[0] is value or is_library_class(cls)):
            return _by_reference(value, "live", like)
        olds = like.parts()[: like.detail] if like is not None and like.shape == "pickled" else ()
        buffers = map(record_buffer, pickled.buffers, chain(olds, repeat(None)))
        held = (Frozen("held", type(item), (), item) for item in pickled.held)
        return _reuse(like, Frozen("pickled", cls, (*buffers, *held), len(pickled.buffers)))


def _short_dict(
    value: dict[object, object], old: FrozenPart, records: Recent[ref[Frozen]], nests: bool = True
) -> Frozen | None:
    """Without a walk, the record of a short dict of scalars or of such dicts, as ports are. None for any other."""
    if len(value) > _MOST_KEYS:
        return None
    earlier = records.get(id(value))
    known = earlier() if earlier else None
    if known is not None and type(old) is not Frozen and record_these_dicts((known,), (value,)):
        return known
    if (parts := _short_parts(value, records, nests)) is None:
        return None
    if type(old) is Frozen and old.is_dict_of(parts):
        known = old
    elif known is None or not known.is_dict_of(parts):
        known = Frozen("dict", dict, parts)
    records.put(id(value), ref(known))
    return known


def _short_parts(
    value: Mapping[Any, object], records: Recent[ref[Frozen]], nests: bool = True
) -> tuple[FrozenPart, ...] | None:
    parts: tuple[FrozenPart, ...] = ()
    for key, item in value.items():
        if not (len(key) < LONG_TEXT if type(key) is str else type(key) is int):
            return None
        if type(item) is str:
            if len(item) >= LONG_TEXT:
                return None
        elif type(item) is Frozen:
            item = item.piece
        elif type(item) not in NUMBERS and not (
            nests and type(item) is dict and (item := _short_dict(item, None, records, False))
        ):
            return None
        parts += key, item
    return parts


def is_short_and_flat(items: tuple[object, ...]) -> bool:
    """Such items are their own parts. A run's bookkeeping is made of these, and is looked at in each turn."""
    if len(items) >= SHORTEST_SPLICED:
        return False
    return all(len(item) < LONG_TEXT if type(item) is str else type(item) in NUMBERS for item in items)


def _blocks(length: int) -> Iterator[tuple[int, int]]:
    """Long blocks are quicker to check, and short ones to freeze again. Most changes are near the end."""
    settled = max(0, length - _LONG_BLOCK) // _LONG_BLOCK * _LONG_BLOCK
    return pairwise([*range(0, settled, _LONG_BLOCK), *range(settled, length, _BLOCK), length])


def _reuse(like: Frozen | None, record: Frozen) -> Frozen:
    return like if like is not None and same_piece(like, record) else record


def _by_reference(value: object, shape: Shape, like: Frozen | None) -> Frozen:
    return _reuse(like, Frozen(shape, type(value), (), value))


def _by_key(values: list[Any], olds: Sequence[FrozenPart]) -> Sequence[FrozenPart]:
    """A dict's old parts, lined up with the keys that it has now."""
    shared = min(len(values), len(olds))
    if identical(values[:shared:2], olds[:shared:2]):
        return olds
    places = {olds[at]: at for at in range(0, len(olds), 2) if type(olds[at]) in (str, int)}
    aligned: list[FrozenPart] = []
    for at in range(0, len(values), 2):
        place = places.get(values[at], len(olds)) if type(values[at]) in (str, int) else at
        aligned += olds[place : place + 2] or (_NOTHING, _NOTHING)
    return aligned
