"""Write frozen values as numbered JSON pieces, each once.

A piece refers only to earlier pieces. What has a number is never written again, and a container that is a few
splices away from a numbered one is written as those splices.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, Flag
from hashlib import sha256
from math import isfinite
from typing import Any, Protocol

from designer.errors import describe
from designer.store.errors import UnsupportedValueError
from designer.store.exceptions import StoredError, can_be_rebuilt, parts_of
from designer.store.format import Ref, to_bytes
from designer.store.scalars import DUMPERS, UnknownZone
from designer.store.tags import CONTAINER_TAGS, FACTORIES
from designer.values.buffers import contents
from designer.values.classes import name_of, note_saved
from designer.values.fitting import layout_text
from designer.values.flags import flag_names
from designer.values.frozen import Frozen, FrozenPart
from designer.values.libraries import stored_name
from designer.values.shapes import hidden_names, is_url
from designer.values.splices import Splice, cost, diff
from designer.values.thawing import thaw_without_hidden
from designer.values.tracker import DEEPEST, Tracker

_LONGEST_INLINE = 40
_SMALLEST_BLOB = 2**12
_SMALLEST_TEXT_BLOB = 2**16
_EXACT_IN_JSON = 2**53

# How far a piece is from its record. Links count containers, so a graph can be made of exact pieces only.
_EXACT, _RESHAPED, _INCOMPLETE = range(3)

_LEAVE_OUT = (
    "To leave it out of the store, keep it in a field marked Field(exclude=True) or in a private attribute, "
    "and supply it again with resume(state=...)."
)


class Refusal(Exception):
    """A part of a value has no stored form. Each container that it passes through adds to its path."""

    def __init__(self, problem: str, way_out: str = "") -> None:
        self.problem, self.way_out, self.path = problem, way_out, ""


class Extensions(Protocol):
    """What a serializer adds to the built-in types."""

    def substitute(self, cls: type) -> bool:
        """Whether values of this class are saved as something else, even if they could be saved as they are."""

    def encode_other(self, record: Frozen, refusal: Refusal) -> tuple[str, Frozen]:
        """A name for how a value was converted, and what to save instead. Raises `refusal` if there is no way."""

    def decode_other(self, name: str, data: object) -> object:
        """The reverse of `encode_other`."""


@dataclass
class Numbering:
    """The pieces of one log. `known` has records by identity, and strings and bytes by value."""

    count: int = 0
    known: dict[Any, int] = field(default_factory=dict)
    flaws: dict[int, int] = field(default_factory=dict)


class Encoder:
    """Collects the new pieces of one record. The numbering is untouched until `confirm`."""

    def __init__(
        self, numbering: Numbering, extensions: Extensions, use_blobs: bool = True, as_identity: bool = False
    ) -> None:
        self.pieces: list[Any] = []
        self.format = 1
        """The oldest that has all these pieces. `run_many` knows a row by its dump, which must therefore not change."""
        self.blobs: dict[int, tuple[str, bytes]] = {}
        """For each piece that is kept apart, its digest and data."""
        self._numbering = numbering
        self._extensions = extensions
        self._use_blobs = use_blobs
        self._as_identity = as_identity
        self._known: dict[Any, int] = {}
        self._flaws: dict[int, int] = {}
        self._flaw = _EXACT  # the worst met so far within the piece being written
        self._lenient = False

    def encode(self, frozen: Frozen, key: str, lenient: bool = False) -> Ref:
        """Write a value. What has no stored form is an error that names `key`, or if lenient, a placeholder."""
        self._lenient = lenient
        try:
            return self._ref(frozen.detail) if frozen.shape == "scalar" else [self._number_of(frozen)]
        except Refusal as refusal:
            subject = f"{key}{refusal.path}".lstrip(".") if refusal.path else "it"
            advice = f"{refusal.way_out} {_LEAVE_OUT}".strip()
            raise UnsupportedValueError(
                f"Cannot save {repr(key) if key else 'this value'}: {subject} {refusal.problem}. {advice}"
            ) from refusal.__cause__

    def confirm(self) -> None:
        """Note that the pieces have been stored."""
        numbering = self._numbering
        numbering.count += len(self.pieces)
        numbering.known |= self._known
        if self._flaws:
            numbering.flaws |= self._flaws

    def _ref(self, piece: FrozenPart) -> Ref:
        if type(piece) is Frozen:
            return [self._number_of(piece)]
        if type(piece) is str and len(piece) <= _LONGEST_INLINE:
            return piece
        return [self._numbered(piece)] if type(piece) in (str, bytes) else self._scalar(piece)

    def _add_refs(self, stored: list[Ref], record: Frozen, parts: Sequence[FrozenPart], start: int = 0) -> list[Ref]:
        """Add the `_ref` of each part, with no call for the commonest."""
        opening = len(stored)
        try:
            for part in parts:
                if type(part) is str:
                    stored.append(part if len(part) <= _LONGEST_INLINE else [self._numbered(part)])
                elif type(part) is Frozen:
                    stored.append([self._number_of(part)])
                else:
                    stored.append(part if type(part) is int and abs(part) < _EXACT_IN_JSON else self._ref(part))
        except Refusal as refusal:
            refusal.path = _step(record, start + len(stored) - opening) + refusal.path
            raise
        return stored

    def _number_of(self, record: Frozen) -> int:
        """Write a record, unless that has been done."""
        numbering = self._numbering
        if (record in self._known or record in numbering.known) and (number := self._written(record)) is not None:
            return number
        outer, self._flaw = self._flaw, _EXACT
        try:
            if record.cls is dict and record.shape == "dict" and record.base is None:
                stored = self._add_refs(["dict", None], record, record.parts())
            else:
                stored = self._record(record)
            number = self._known[record] = numbering.count + len(self.pieces)
            self.pieces.append(stored)
            if self._flaw:
                self._flaws[number] = self._flaw
        finally:
            if outer > self._flaw:
                self._flaw = outer
        return number

    def _written(self, record: Frozen) -> int | None:
        """The number of a record that has been written well enough for the present purpose."""
        number = self._known.get(record)
        if number is None and (number := self._numbering.known.get(record)) is None:
            return None
        if number in self._flaws or number in self._numbering.flaws:
            flaw = self._flaws.get(number) or self._numbering.flaws[number]
            if flaw == _INCOMPLETE and not self._lenient:
                return None
            self._flaw = max(self._flaw, flaw)
        return number

    def _numbered(self, text: str | bytes) -> int:
        number = self._known.get(text)
        if number is None and (number := self._numbering.known.get(text)) is None:
            number = self._known[text] = self._numbering.count + len(self.pieces)
            self.pieces.append(text if isinstance(text, str) else self._bytes(text))
        return number

    def _forget_from(self, mark: int) -> None:
        """Take back the pieces of an attempt that failed, so that no part of a refused value is stored."""
        first = self._numbering.count + mark
        del self.pieces[mark:]
        for table in self._flaws, self.blobs:
            while table and next(reversed(table)) >= first:
                table.popitem()
        while self._known and next(reversed(self._known.values())) >= first:
            self._known.popitem()

    def _scalar(self, value: Any) -> Ref:
        cls = type(value)
        if value is None or cls is bool or (cls is int and abs(value) < _EXACT_IN_JSON):
            return value
        if cls is float and isfinite(value):
            return value
        if isinstance(value, Flag) and not self._as_identity:
            names, rest = flag_names(value)  # A reader of format 1 looks only at the number before them.
            return ["enum", self._class(cls), self._scalar(value.value), names, self._scalar(rest)]
        if isinstance(value, Enum):
            return ["enum", self._class(cls), self._scalar(value.value) if isinstance(value, Flag) else value.name]
        if is_url(cls):
            return ["url", cls.__name__, str(value)]
        tag, dump = DUMPERS[cls]
        try:
            return [tag, *dump(value)]
        except UnknownZone as unknown:
            problem = f"has a time zone of type {name_of(type(unknown.args[0]))}"
            return self._other(Frozen.of(value), Refusal(problem, "Convert it with astimezone(ZoneInfo(...))."))

    def _bytes(self, data: bytes) -> list[object]:
        if len(data) < _SMALLEST_BLOB or not self._use_blobs:
            return ["bytes", *DUMPERS[bytes][1](data)]
        digest = sha256(data).hexdigest()
        self.blobs[self._numbering.count + len(self.pieces)] = digest, data
        return ["blob", digest]

    def _class(self, cls: type) -> Ref:
        note_saved(cls)
        return self._ref(name_of(cls))

    def _class_with_layout(self, cls: type) -> Ref:
        """The pieces of its name and of its layout. A reader that knows no layouts looks only at the first."""
        if self._as_identity:
            return self._class(cls)
        note_saved(cls)
        return [self._numbered(name_of(cls)), self._numbered(layout_text(cls))]

    def _record(self, record: Frozen) -> list[Any]:
        cls, shape = record.cls, record.shape
        if cls not in CONTAINER_TAGS and self._extensions.substitute(cls):
            return self._other(record, _unknown(record))
        if cls is defaultdict:
            factory = record.detail and getattr(record.detail, "__name__", "")
            if FACTORIES.get(factory) is not record.detail:
                problem = f"is a defaultdict with the factory {factory or record.detail}"
                return self._other(record, Refusal(problem, "Give it a built-in factory, such as list or int."))
        if record.base is not None and shape not in ("model", "object") and (spliced := self._spliced(record)):
            return spliced
        match shape:
            case "list" | "tuple" | "set" | "dict" | "object" if cls in CONTAINER_TAGS:
                detail = factory if cls is defaultdict else record.detail
                return self._add_refs([CONTAINER_TAGS[cls], detail], record, record.parts())
            case "model":
                return self._model(record)
            case "tuple":
                return self._add_refs(["namedtuple", self._class_with_layout(cls)], record, record.parts())
            case "object" if hasattr(cls, "__dataclass_fields__"):
                return self._add_refs(["dataclass", self._class_with_layout(cls)], record, record.parts())
            case "text":
                text = record.scalar
                is_blob = self._use_blobs and len(text) >= _SMALLEST_TEXT_BLOB
                return ["text", self._ref(to_bytes(text)) if is_blob else text]
            case "array":
                data = record.parts()[0] if self._use_blobs else bytes(contents(record.parts()[0]))
                return ["array", [cls.__name__, record.detail], self._ref(data)]
            case "buffer":
                return ["buffer", None, *map(self._ref, record.parts())]
            case "library":
                return self._library(record)
            case "link":
                return ["link", record.detail]
            case "graph":
                return self._graph(record)
            case "held" if issubclass(cls, Exception):
                return self._exception(record)
        return self._other(record, _unknown(record))

    def _spliced(self, record: Frozen) -> list[Any] | None:
        """Splices from the nearest written ancestor. Those between may hold what must not be saved."""
        base = record.base
        while base is not None and (number := self._written(base)) is None:
            base = base.base
        if base is None:
            return None
        if record.shape == "text":
            return ["more", number, record.splices[0][2] if base is record.base else record.scalar[base.count :]]
        splices: Sequence[Splice] = record.splices
        if base is not record.base:
            splices = diff(base.parts(), record.parts())
            if cost(splices) > record.count:
                return None
        stored: list[Any] = ["splice", number]
        for start, stop, items in splices:
            stored.append(self._add_refs([start, stop], record, items, start))
        return stored

    def _model(self, record: Frozen) -> list[Any]:
        cls: Any = record.cls
        fields, parts, hidden = cls.__pydantic_fields__, record.parts(), hidden_names(cls)
        saved = dict(zip(parts[::2], parts[1::2], strict=True))
        if missing := [name for name, spec in fields.items() if name not in saved and _must_have(cls, spec)]:
            way_out = "If it is a database row that a commit expired, call session.refresh() on it first."
            return self._other(record, Refusal(f"is a {cls.__name__} with no value for {missing[0]!r}", way_out))
        stored = ["model", [self._class_with_layout(cls), *record.detail[:2]]]
        for at, (name, part) in enumerate(saved.items()):
            if name not in hidden:
                self._add_refs(stored, record, (name, part), 2 * at)
            elif self._as_identity:
                stored += self._if_possible(name, part)
            elif _has_containers(part):
                self._flaw = max(self._flaw, _RESHAPED)
        return stored

    def _if_possible(self, name: str, part: FrozenPart) -> list[Ref]:
        mark, flaw, lenient = len(self.pieces), self._flaw, self._lenient
        self._lenient = False
        try:
            return [self._ref(name), self._ref(part)]
        except Refusal:
            self._forget_from(mark)
            self._flaw = max(flaw, _RESHAPED if _has_containers(part) else _EXACT)
            return []
        finally:
            self._lenient = lenient

    def _library(self, record: Frozen) -> list[Any]:
        """All of it or none: a placeholder could not stand for one of its parts."""
        mark, lenient, self._lenient = len(self.pieces), self._lenient, False
        try:
            if not self._use_blobs:  # A dump that format 1 could make stays as it was.
                with suppress(Refusal):
                    return self._other(record, _unknown(record))
            self.format = 2
            return ["library", [stored_name(record.cls), record.detail], *map(self._ref, record.parts())]
        except Refusal as inner:
            has_it = inner.problem if inner.problem.startswith("has a part") else f"has a part that {inner.problem}"
            refusal = Refusal(has_it, inner.way_out)
        finally:
            self._lenient = lenient
        self._forget_from(mark)
        return self._other(record, refusal)

    def _exception(self, record: Frozen) -> list[Any]:
        """An error edge carries one. If lenient, a part with no stored form, such as a response, is a placeholder."""
        error, lenient, self._lenient = record.detail, self._lenient, False
        try:
            with suppress(Refusal):
                return self._other(record, _unknown(record))
        finally:
            self._lenient = lenient
        if not can_be_rebuilt(error):
            if not lenient:
                raise _unknown(record)
            error, self._flaw = StoredError(describe(error)), _INCOMPLETE
        self.format, self._flaw = 2, max(self._flaw, _RESHAPED)
        parts = Tracker().freeze(parts_of(error))
        return ["exception", self._class(type(error)), self._ref(describe(error)), self._ref(parts.piece)]

    def _graph(self, record: Frozen) -> list[Any]:
        mark = len(self.pieces)
        try:
            root = self._ref(record.parts()[0])
            if self._flaw and not self._as_identity:
                # The links have counted the containers in excluded fields too, so count again without those.
                self._forget_from(mark)
                self._flaw, stripped = _EXACT, Tracker().freeze(thaw_without_hidden(record))
                root = self._ref(stripped.parts()[0] if stripped.shape == "graph" else stripped)
            if not self._flaw:
                return ["graph", root]
            refusal = Refusal("contains itself as well as a value that is converted or left out")
        except Refusal as inner:
            refusal = inner
        self._forget_from(mark)
        self._flaw = _EXACT
        return self._other(record, refusal)

    def _other(self, record: Frozen, refusal: Refusal) -> list[Any]:
        """Leave a value to the serializer's own means, which could not decode a placeholder."""
        mark, lenient, self._lenient = len(self.pieces), self._lenient, False
        try:
            name, data = self._extensions.encode_other(record, refusal)
            stored = ["other", name, self._ref(data.piece)]
        except Refusal:
            if not lenient:
                raise
            self._forget_from(mark)
            self._flaw = _INCOMPLETE
            return ["unsaved", record.type_name]
        finally:
            self._lenient = lenient
        if _has_containers(record):
            self._flaw = max(self._flaw, _RESHAPED)
        return stored


def _has_containers(piece: FrozenPart) -> bool:
    return type(piece) is Frozen and piece.shape in ("list", "tuple", "set", "dict", "model", "object", "library")


def _must_have(cls: type, spec: Any) -> bool:
    return not spec.exclude and (spec.is_required() or hasattr(cls, "_sa_class_manager"))


def _unknown(record: Frozen) -> Refusal:
    name = record.type_name
    if record.shape == "live" and record.cls in CONTAINER_TAGS:
        return Refusal(f"is nested more than {DEEPEST} levels deep", "Flatten it.")
    if record.shape == "live":
        return Refusal(f"is a live handle ({name_of(record.cls).replace(':', '.')})")
    way_out = (
        f"Make it a dataclass or a pydantic model, call store.serializer.register({name}, encode, decode), "
        "or give the store serializer=PickleSerializer() if you trust its data."
    )
    if record.shape == "held":
        way_out = "Keep its name instead, or give the store serializer=PickleSerializer() if you trust its data."
    return Refusal(f"is of type {name}, which has no JSON form", way_out)


def _step(record: Frozen, at: int) -> str:
    """How a program would reach a container's part."""
    if record.shape in ("model", "object"):
        return f".{record.parts()[at - at % 2]}"
    if record.shape != "dict":
        return f"[{at}]"
    key = record.parts()[at - at % 2]
    if type(key) is Frozen and key.cls is tuple:
        key = key.parts()
    return "[...]" if type(key) is Frozen else f"[{key!r}]"
