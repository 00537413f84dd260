"""Read numbered JSON pieces back as frozen values, each when it is first needed.

Stored data can name a class, but only one that is already loaded, and only as the kind of thing that the class is:
a model, a dataclass, a named tuple, an enum or an exception. Nothing that it names is imported or called.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, Flag
from hashlib import sha256
from typing import Any

from pydantic import networks

from designer.store.encoding import Extensions, Numbering
from designer.store.errors import CorruptStoreError, LoadError, StoreError
from designer.store.exceptions import StoredError, rebuilt
from designer.store.format import Ref, to_json, to_text
from designer.store.scalars import LOADERS
from designer.store.tags import CONTAINERS, FACTORIES
from designer.values.buffers import record_buffer, subtree
from designer.values.classes import Classes
from designer.values.fitting import layout_of, layout_text
from designer.values.flags import flag_from
from designer.values.frozen import Frozen, FrozenPart
from designer.values.libraries import class_named
from designer.values.shapes import hidden_names, is_url, shape_of
from designer.values.splices import Splice
from designer.values.thawing import thaw
from designer.values.tracker import Tracker

_SPLICED = ("splice", "more")
_NUMBERED = (Frozen, str, bytes)
_SHAPES = {tag: shape_of(cls) for tag, cls in CONTAINERS.items()}
_VERSIONS_A_RECORD = 16
"""Of a long line, the versions in between get a record only when they are asked for."""
_IS_A: dict[str, Callable[[Any], bool]] = {
    "model": lambda cls: shape_of(cls) == "model",
    "dataclass": lambda cls: shape_of(cls) == "object" and hasattr(cls, "__dataclass_fields__"),
    "namedtuple": lambda cls: shape_of(cls) == "tuple" and cls is not tuple,
    "enum": lambda cls: issubclass(cls, Enum),
}


@dataclass(frozen=True)
class Unsaved:
    """Stands in a stored step for a value that had no stored form, such as a client that the node was handed."""

    type_name: str


class Decoder:
    """Decodes the pieces of one log, and tells its numbering of them so that they are not written again."""

    def __init__(
        self,
        numbering: Numbering,
        extensions: Extensions,
        classes: Classes | None,
        stored_piece: Callable[[int], Any],
        blob: Callable[[str], bytes | None],
    ) -> None:
        self._known = numbering.known
        self._extensions = extensions
        self._classes = classes
        self._stored_piece = stored_piece
        self._blob = blob
        self._pieces: dict[int, FrozenPart] = {}
        self._found: dict[tuple[str, str], Any] = {}

    def decode(self, ref: Ref, subject: str) -> Frozen:
        try:
            return Frozen.of(self._ref(ref))
        except LoadError as missing:
            raise LoadError(f"Cannot load {subject}: {missing}") from missing.__cause__
        except StoreError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
            raise CorruptStoreError(f"Cannot load {subject}: its saved form is damaged ({error!r}).") from error

    def _ref(self, ref: Ref) -> FrozenPart:
        if type(ref) is not list:
            return ref
        number = ref[0]
        if type(number) is not int:
            return self._tagged(ref)
        if number in self._pieces:
            return self._pieces[number]
        piece = self._stored_piece(number)
        if type(piece) is not str:
            piece = self._line(number, piece) if piece[0] in _SPLICED else self._tagged(piece)
        self._pieces[number] = piece
        if type(piece) in _NUMBERED:
            self._known[piece] = number
        return piece

    def _line(self, number: int, stored: list[Any]) -> Frozen:
        """Follow splices back to a known record, then forward again. A loop, since a line is as long as its run."""
        line: list[tuple[int, list[Splice]]] = []
        is_text, steps = stored[0] == "more", 0
        while True:
            if stored[1] >= number:
                raise ValueError("a piece is based on a later one")
            if is_text or not steps % _VERSIONS_A_RECORD:
                line.append((number, []))
            for splice in stored[:1:-1]:
                line[-1][1].append(splice if is_text else (splice[0], splice[1], self._refs(splice[2:])))
            number, steps = stored[1], steps + 1
            if number in self._pieces or (stored := self._stored_piece(number))[0] not in _SPLICED:
                break
        record: Frozen = self._ref([number])
        for number, splices in reversed(line):
            record = record.spliced([(record.count, record.count, splices[0])] if is_text else splices[::-1])
            self._pieces[number] = record
            self._known[record] = number
        return record

    def _refs(self, refs: list[Ref]) -> tuple[FrozenPart, ...]:
        pieces = []
        for ref in refs:
            pieces.append(self._ref(ref) if type(ref) is list else ref)
        return tuple(pieces)

    def _tagged(self, stored: list[Any]) -> FrozenPart:
        tag, detail = stored[0], stored[1]
        if cls := CONTAINERS.get(tag):
            if cls is defaultdict and detail is not None:
                detail = FACTORIES[detail]
            shape, parts = _SHAPES[tag], self._refs(stored[2:])
            if self._classes is None and shape in ("dict", "set"):
                parts = tuple(part if shape == "dict" and at % 2 else _as_key(part) for at, part in enumerate(parts))
            return Frozen(shape, cls, parts, detail)
        match tag:
            case "model" | "dataclass" if self._classes is None:
                return self._tagged(["dict", None, *stored[2:]])
            case "namedtuple" if self._classes is None:
                return self._tagged(["tuple", None, *stored[2:]])
            case "enum" if self._classes is None:
                return self._ref(stored[2])
            case "model" | "dataclass" | "namedtuple":
                return self._instance(tag, detail, self._refs(stored[2:]))
            case "text":
                return Frozen("text", str, detail if type(detail) is str else to_text(self._ref(detail)))
            case "enum" if len(stored) > 3:
                return self._flag(self._class(detail, tag), stored[3], self._ref(stored[4]))
            case "enum":
                return self._member(self._class(detail, tag), self._ref(stored[2]))
            case "url" if is_url(url := vars(networks)[detail]):
                return url(stored[2])
            case "blob":
                data = self._blob(detail)
                if data is None or sha256(data).hexdigest() != detail:
                    raise ValueError(f"blob {detail} is missing or has changed")
                return data
            case "array":
                return _array(detail[0], detail[1], self._ref(stored[2]))
            case "buffer":
                return subtree(self._refs(stored[2:]))
            case "library":
                return Frozen("library", _library_class(detail[0]), self._refs(stored[2:]), tuple(detail[1]))
            case "graph":
                root = self._ref(detail)
                return Frozen("graph", root.cls, (root,))
            case "link":
                return Frozen("link", object, (), detail)
            case "other":
                value = self._extensions.decode_other(detail, thaw(Frozen.of(self._ref(stored[2]))))
                return Tracker().freeze(value).piece
            case "exception":
                return Tracker().freeze(self._exception(*self._refs(stored[1:]))).piece
            case "unsaved":
                return Frozen("live", Unsaved, (), Unsaved(detail))
        return LOADERS[tag](*stored[1:])

    def _exception(self, name: Any, text: Any, parts: Any) -> BaseException:
        cls = None if self._classes is None else self._classes.find(name)
        if cls is None or not issubclass(cls, Exception):
            return StoredError(text)
        return rebuilt(cls, *thaw(parts))

    def _class(self, ref: Ref, kind: str) -> Any:
        name = self._ref(ref)
        if (name, kind) not in self._found:
            cls = self._classes and self._classes.find(name)
            module, _, bare = name.partition(":")
            if cls is None:
                where = "Run the cell or code that defines it" if module == "__main__" else f"Import {module!r}"
                raise LoadError(
                    f"it holds a {bare}, and that class is not loaded. {where} first, "
                    "or mention the class in the state's annotations."
                )
            if not _IS_A[kind](cls):
                raise LoadError(f"it holds the {kind} {bare}, but {module}.{bare} is not a {kind} now.")
            self._found[name, kind] = cls
        return self._found[name, kind]

    def _instance(self, kind: str, detail: Any, parts: tuple[FrozenPart, ...]) -> Frozen:
        """If the class has changed, the record's detail ends with the layout that it had, for thawing to go by."""
        ref = detail[0] if kind == "model" else detail
        cls = self._class(ref, kind)
        if type(ref) is list and len(ref) > 1:
            then = self._ref(ref[1:])
        else:
            then = _guessed_layout(cls, parts, detail[2] if kind == "model" else ())
        earlier = () if then == layout_text(cls) else (then,)
        if kind == "model":
            return Frozen("model", cls, parts, (tuple(detail[1]), tuple(detail[2]), *earlier))
        return Frozen("tuple" if kind == "namedtuple" else "object", cls, parts, *earlier)

    def _flag(self, cls: Any, names: list[str], rest: int) -> object:
        members = [self._member(cls, name) for name in names]
        if issubclass(cls, Flag):
            return flag_from(cls, names, rest)
        if len(members) != 1 or rest:
            raise LoadError(f"it holds a combination of {cls.__name__}, and that enum is not a Flag now.")
        return members[0]

    @staticmethod
    def _member(cls: Any, saved: str | int) -> object:
        if issubclass(cls, Flag) and type(saved) is int:
            return cls(saved)
        if saved not in cls.__members__:
            raise LoadError(f"it holds {cls.__name__}.{saved}, and the enum has no such member now.")
        return cls.__members__[saved]


def _guessed_layout(cls: Any, parts: tuple[FrozenPart, ...], extras: Sequence[str]) -> str:
    """The first release stored no layouts: no types at all, and of a named tuple not even the names."""
    now = layout_of(cls)
    if issubclass(cls, tuple):
        # Our own classes gain fields only at the end, and with defaults. A user's may have changed in any way.
        if len(parts) < len(now) and cls.__module__.startswith("designer."):
            return to_json(dict.fromkeys([*now][: len(parts)]))
        if len(parts) != len(now):
            raise LoadError(f"it holds a {cls.__name__} of {len(parts)} fields; the class has {len(now)}.")
        return layout_text(cls)
    names = [name for name in parts[::2] if name in now or not (name in extras or name.startswith("_"))]
    lacks_none = now.keys() - hidden_names(cls) <= set(names)
    # A dataclass may have attributes beside its fields.
    if lacks_none and (shape_of(cls) != "model" or now.keys() >= set(names)):
        return layout_text(cls)
    return to_json(dict.fromkeys(names))


def _library_class(name: str) -> type:
    try:
        cls = class_named(name)
    except ImportError as error:
        raise LoadError(f"it holds a {name}, and that library cannot be imported ({error}). Install it.") from None
    if cls is None:
        raise LoadError(f"it holds a {name}, which the installed release of that library does not have.")
    return cls


def _array(kind: str, layout: Any, data: bytes | Frozen) -> Frozen:
    if isinstance(data, bytes):  # A dump has it whole, as format 1 did.
        data = record_buffer(memoryview(data), data)
    if kind == "bytearray":
        return Frozen("array", bytearray, (data,))
    numpy = sys.modules.get("numpy")
    if numpy is None:
        raise LoadError("it holds a numpy value, and numpy is not loaded. Import 'numpy' first.")
    cls = numpy.ndarray if kind == "ndarray" else numpy.dtype(layout[0]).type
    return Frozen("array", cls, (data,), (layout[0], tuple(layout[1])))


def _as_key(piece: FrozenPart) -> FrozenPart:
    """Without its class an object is read as a dict, which cannot be a key. There it is the tuple of its fields."""
    if type(piece) is not Frozen or piece.shape not in ("dict", "tuple"):
        return piece
    parts = piece.parts()[1::2] if piece.shape == "dict" else piece.parts()
    return Frozen("tuple", tuple, tuple(map(_as_key, parts)))
