"""The two serializers. They write the same JSON, and differ in what they do with a type that it has no form for."""

import json
import pickle
from collections.abc import Callable, Iterable
from functools import partial
from io import BytesIO
from typing import Any, Self, TypeVar

from pydantic import BaseModel

from designer.errors import UsageError
from designer.store.decoding import Decoder
from designer.store.encoding import Encoder, Numbering, Refusal
from designer.store.errors import FormatError, LoadError
from designer.store.format import check_format
from designer.store.library_types import LIBRARY_TYPES, rebuilt
from designer.store.tags import CONTAINER_TAGS
from designer.values.classes import Classes, name_of, present_name
from designer.values.fitting import Fit
from designer.values.frozen import Frozen
from designer.values.shapes import hidden_names, shape_of
from designer.values.sharing import find_shared, rejoin
from designer.values.thawing import ThawError, thaw
from designer.values.tracker import Tracker

T = TypeVar("T")
_PICKLE = ":pickle"


class Serializer:
    """What the serializers share. Use `JsonSerializer` or `PickleSerializer`."""

    def __init__(self) -> None:
        self._encoders: dict[type, tuple[str, Callable[[Any], Any]]] = {}
        self._decoders: dict[str, Callable[[Any], Any]] = {}

    def register(
        self, cls: type[T], encode: Callable[[T], object], decode: Callable[[Any], T], name: str | None = None
    ) -> Self:
        """Save instances of exactly `cls` as `encode(value)`, which may be any supported value, and load by `decode`.

        Stored data knows the type by `name`, by default the class's own. The process that loads must register it too.
        """
        if not isinstance(cls, type) or not callable(encode) or not callable(decode):
            raise UsageError("register takes a class and two functions: register(Money, str, Money.parse).")
        if shape_of(cls) == "scalar" or cls in CONTAINER_TAGS:
            raise UsageError(f"{cls.__name__} is built into the format, and cannot be registered.")
        name = name or cls.__name__
        for other, (taken, _) in self._encoders.items():
            if taken == name and (other.__module__, other.__qualname__) != (cls.__module__, cls.__qualname__):
                raise UsageError(f"{name!r} is already registered for {other!r}. Pass another name=.")
        self._encoders[cls] = name, encode
        self._decoders[name] = decode
        return self

    def dump(self, value: object, key: str = "") -> str:
        """A value as JSON text, from which `load` gives it back with its types. Errors call the value `key`."""
        shared = [places for _, places in find_shared({0: value})[0]]
        more = {"shared": self.dump(shared, key)} if shared else {}
        return self._text(Encoder(Numbering(), self, use_blobs=False), value, key, **more)

    def identity(self, value: object, key: str) -> str:
        """What the first release dumped, and hashed to know a row by. It has private attributes: never store it."""
        return self._text(Encoder(Numbering(), self, use_blobs=False, as_identity=True), value, key)

    def _text(self, encoder: Encoder, value: object, key: str, **more: str) -> str:
        ref = encoder.encode(Tracker().freeze(value), key)
        document = {"format": encoder.format, "value": ref, "pieces": encoder.pieces, **more}
        return json.dumps(document, separators=(",", ":"))

    def load(self, saved: str | bytes, hints: Iterable[object] = (), *, accept_changes: bool = False) -> Any:
        """The value that `dump` was given. Classes are found in `hints` (classes or annotations) and loaded modules.

        A value that no longer fits its class is a `LoadError`, or with `accept_changes` a warning.
        """
        fit = Fit("This value", "load", "accept" if accept_changes else "refuse")
        roots = {0: thaw(self.read(saved, hints), fit=fit)}
        if refusal := fit.refusal():
            raise LoadError(refusal)
        fit.warn()
        if shared := _document(saved).get("shared"):
            rejoin(roots, self.load(shared, hints))
        return roots[0]

    def read(self, saved: str | bytes, hints: Iterable[object] = ()) -> Frozen:
        """The record that `load` thaws."""
        try:
            document = _document(saved)
            check_format(document["format"], "This saved value")
            ref, pieces = document["value"], document["pieces"]
        except (ValueError, TypeError, KeyError) as error:
            raise FormatError(f"This is not the text that a serializer's dump() returns ({error!r}).") from error
        decoder = Decoder(Numbering(), self, Classes(hints), lambda number: pieces[number], lambda digest: None)
        return decoder.decode(ref, "this value")

    def substitute(self, cls: type) -> bool:
        return cls in self._encoders or name_of(cls) in LIBRARY_TYPES

    def encode_other(self, record: Frozen, refusal: Refusal) -> tuple[str, Frozen]:
        if not self.substitute(record.cls):
            raise refusal
        name, encode = self._encoders.get(record.cls) or (own := name_of(record.cls), LIBRARY_TYPES[own].encode)
        try:
            data = encode(thaw(record))
        except ThawError:
            raise Refusal("is of a registered type, and refers to a container around it") from None
        except Exception as error:
            raise Refusal(f"made the encoder registered for {name} raise {error!r}") from error
        if type(data) is record.cls:
            raise Refusal(f"is still a {name} after its registered encoder", "Have the encoder return plain data.")
        return name, Tracker().freeze(data)

    def decode_other(self, name: str, data: object) -> Any:
        if name == _PICKLE:
            raise LoadError("it was saved by pickle. If you trust the data, pass serializer=PickleSerializer().")
        if name not in self._decoders and name not in LIBRARY_TYPES:
            raise LoadError(f"it holds a {name}, which is not registered here. Call serializer.register({name}, ...).")
        try:
            return self._decoders[name](data) if name in self._decoders else rebuilt(name, data)
        except Exception as error:
            raise LoadError(f"the decoder registered for {name} raised {error!r}.") from error

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


def _document(saved: str | bytes) -> Any:
    return json.loads(saved.removeprefix("\ufeff") if isinstance(saved, str) else saved)


class JsonSerializer(Serializer):
    """How a store saves values by default. It refuses a value that it could not give back exactly.

    Teach it a type of your own with `register`. Loading never imports or calls what stored data names.
    """


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        """A model inside a pickled object leaves out its excluded fields and private attributes, like any other."""
        if not isinstance(value, BaseModel) or not (hidden := hidden_names(type(value))):
            return NotImplemented
        fields = {name: part for name, part in value if name not in hidden}
        return partial(type(value).model_construct, value.model_fields_set - hidden, **fields), ()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(*present_name(f"{module}:{name}").split(":", 1))


class PickleSerializer(Serializer):
    """Pickles whatever `JsonSerializer` would refuse. Loading a pickle can run any code: for trusted data only."""

    def encode_other(self, record: Frozen, refusal: Refusal) -> tuple[str, Frozen]:
        if self.substitute(record.cls) or not record.recorded:
            return super().encode_other(record, refusal)
        try:
            _Pickler(file := BytesIO(), protocol=5).dump(thaw(record))
            return _PICKLE, Frozen.of(file.getvalue())
        except Exception as error:
            raise Refusal(f"is of type {record.type_name}, and cannot be pickled ({error})") from error

    def decode_other(self, name: str, data: Any) -> Any:
        if name != _PICKLE:
            return super().decode_other(name, data)
        try:
            return _Unpickler(BytesIO(data)).load()
        except Exception as error:
            raise LoadError(f"its pickle does not load ({error!r}).") from error
