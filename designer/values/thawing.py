"""Turn records back into values. No constructor or validator runs: an object is given the attributes that it had."""

import sys
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import MISSING
from enum import Enum, Flag
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from pydantic_core import PydanticUndefined

from designer.errors import DesignerError, describe
from designer.values.buffers import contents
from designer.values.classes import Classes
from designer.values.collector import collector_paused
from designer.values.fitting import Fit, by_present_name, layout_text, parse_layout
from designer.values.flags import flag_from, flag_names
from designer.values.frozen import Frozen, FrozenPart
from designer.values.libraries import form_of
from designer.values.pickling import unpickle
from designer.values.shapes import hidden_names, shape_of, slot_names
from designer.values.watch import SIMPLE

_assign = object.__setattr__


class ThawError(DesignerError, ValueError):
    """A record cannot be turned back into a value."""


def thaw(frozen: Frozen, hints: Iterable[object] = (), fit: Fit | None = None) -> Any:
    """A fresh value, equal to the one that was frozen and with its types. Live handles are the very same objects.

    A class that `hints` (classes or annotations) mention replaces the recorded class of the same name, so that values
    follow a class that was defined again. Fields that it has gained take their defaults. With `fit`, values
    are also brought to the types that their fields have now, and what does not fit is noted there.
    """
    with collector_paused():
        classes = hints if isinstance(hints, Classes) else Classes(hints) if hints else None
        return _Thawing(classes, fit).value(frozen.piece)


class _Thawing:
    def __init__(self, classes: Classes | None, fit: Fit | None) -> None:
        self._classes = classes
        self._fit = fit
        self._current: dict[type, type] = {}
        self._linkable: list[Any] | None = None

    def value(self, piece: FrozenPart) -> Any:
        if type(piece) is not Frozen:
            if self._classes is not None and isinstance(piece, Enum):
                return _member_of(self._classes.current(type(piece)), piece)
            return piece
        if piece.cls is dict and piece.shape == "dict" and self._linkable is None:
            parts, plain = iter(piece.parts()), {}
            for key in parts:
                item = next(parts)
                plain[key if type(key) is str else self.value(key)] = item if type(item) is str else self.value(item)
            return plain
        cls: Any = self._current.get(piece.cls) or self._class_now(piece.cls)
        match piece.shape:
            case "dict":
                entries = self._begin(defaultdict(piece.detail) if cls is defaultdict else cls())
                for key, item in self._pairs(piece):
                    entries[key] = item
                return entries
            case "list":
                items = self._begin(deque(maxlen=piece.detail) if cls is deque else [])
                items.extend(self._parts(piece))
                return items
            case "model":
                return self._model(piece, cls)
            case "object":
                return self._object(piece, cls)
            case "tuple" if cls is tuple:
                return tuple(self._parts(piece))
            case "tuple":
                return self._named_tuple(piece, cls)
            case "set" if cls is frozenset:
                return frozenset(self._parts(piece))
            case "set":
                members = self._begin(set())
                members.update(self._parts(piece))
                return members
            case "text":
                return piece.parts()
            case "array":
                return _array(piece)
            case "library":
                return _built(piece.cls, self._parts(piece))
            case "pickled":
                return _unpickled(piece)
            case "graph":
                return self._graph(piece)
            case "link" if self._linkable is None:
                raise ThawError("This value refers to a container around it. Thaw that one instead.")
            case "link" if self._linkable is not None:
                return self._linkable[piece.detail]
        return piece.detail

    def _class_now(self, recorded: type) -> type:
        current = self._classes.current(recorded) if self._classes else recorded
        return self._current.setdefault(recorded, current if shape_of(current) == shape_of(recorded) else recorded)

    def _parts(self, record: Frozen) -> list[Any]:
        return [part if type(part) in SIMPLE else self.value(part) for part in record.parts()]

    def _pairs(self, record: Frozen) -> Iterator[tuple[Any, Any]]:
        parts = iter(self._parts(record))
        return zip(parts, parts)  # noqa: B905 (a keyword would slow this inner loop)

    def _begin(self, container: object) -> Any:
        """Note a mutable container before filling it, since what goes in may link to it."""
        if self._linkable is not None:
            self._linkable.append(container)
        return container

    def _graph(self, record: Frozen) -> Any:
        outer, self._linkable = self._linkable, []
        value = self.value(record.parts()[0])
        self._linkable = outer
        return value

    def _fitted(self, cls: type, saved: dict[str, Any], then: str, were_set: Collection[str]) -> dict[str, Any]:
        if self._fit is None:
            return by_present_name(cls, saved)
        fitted = self._fit.fields(cls, saved, parse_layout(then), were_set)
        self._fit.require(cls, fitted)
        return fitted

    def _named_tuple(self, record: Frozen, cls: Any) -> Any:
        parts, then = self._parts(record), _earlier_layout(record, cls, record.detail)
        if then is None:
            return tuple.__new__(cls, parts)
        saved = dict(zip(parse_layout(then), parts, strict=True))
        # A field that was renamed keeps its place, which only counts once the user has accepted the change.
        values = {now: saved[old] for now, old in zip(cls._fields, saved, strict=False) if old not in cls._fields}
        values |= saved if self._fit is None else self._fit.fields(cls, saved, parse_layout(then), saved)
        if self._fit is not None:
            self._fit.require(cls, values)
        return tuple.__new__(cls, [values.get(name, cls._field_defaults.get(name)) for name in cls._fields])

    def _model(self, record: Frozen, cls: Any) -> Any:
        plain_fields = _plain_fields(cls)
        model = self._begin(object.__new__(cls) if plain_fields else _blank_model(cls))
        names_set, extra_names, *layout = record.detail
        saved = dict(self._pairs(record))
        if (layout or cls is not record.cls) and (then := _earlier_layout(record, cls, *layout)):
            saved = self._fitted(cls, saved, then, names_set)
            names_set = by_present_name(cls, dict.fromkeys(names_set)).keys() & saved.keys()
            extra_names = [name for name in saved if not name.startswith("_")]
        _assign(model, "__pydantic_fields_set__", set(names_set))
        if tuple(saved) == plain_fields:
            _assign(model, "__dict__", saved)
            _assign(model, "__pydantic_extra__", None)
            _assign(model, "__pydantic_private__", None)
            return model
        if self._fit is not None and not hidden_names(cls) <= saved.keys():
            self._fit.incomplete[id(model)] = model
        fields = model.__dict__
        for name, field in cls.__pydantic_fields__.items():
            if name in saved:
                fields[name] = saved.pop(name)
            elif not field.is_required():
                fields[name] = field.get_default(call_default_factory=True, validated_data=fields)
        extras = {name: saved.pop(name) for name in extra_names if name in saved}
        private = {
            name: saved[name] if name in saved else _private_default(spec, fields)
            for name, spec in cls.__private_attributes__.items()
        }
        if not cls.__pydantic_root_model__:
            allowed = extras or cls.model_config.get("extra") == "allow"
            _assign(model, "__pydantic_extra__", extras if allowed else None)
        if private or not cls.__pydantic_root_model__:
            assigned = {name: item for name, item in private.items() if item is not PydanticUndefined}
            _assign(model, "__pydantic_private__", assigned if private else None)
        return model

    def _object(self, record: Frozen, cls: Any) -> Any:
        instance = self._begin(SimpleNamespace() if cls is SimpleNamespace else object.__new__(cls))
        saved = dict(self._pairs(record))
        if hasattr(cls, "__dataclass_fields__") and (then := _earlier_layout(record, cls, record.detail)):
            saved = self._fitted(cls, saved, then, saved)
        for name, field in getattr(cls, "__dataclass_fields__", {}).items():
            if name not in saved and field.default_factory is not MISSING:
                saved[name] = field.default_factory()
            elif name not in saved and field.default is not MISSING and name in slot_names(cls):
                saved[name] = field.default
        for name, item in saved.items():
            if name in slot_names(cls):
                _assign(instance, name, item)
            elif cls.__dictoffset__:
                vars(instance)[name] = item
        return instance


class _ThawingWithoutHidden(_Thawing):
    def _model(self, record: Frozen, cls: Any) -> Any:
        model = super()._model(record, cls)
        for name in hidden_names(cls):
            (vars(model) if name in cls.__pydantic_fields__ else model.__pydantic_private__).pop(name, None)
        return model


def thaw_without_hidden(frozen: Frozen) -> Any:
    """Its models lack their excluded fields and private attributes altogether, so it is only fit to be stored."""
    return _ThawingWithoutHidden(None, None).value(frozen.piece)


def _member_of(cls: type, recorded: Enum) -> Enum:
    """The member of the same name in a class that was defined again, if it has one."""
    if cls is not type(recorded) and isinstance(recorded, Flag) and issubclass(cls, Flag):
        with suppress(KeyError, ValueError):
            return flag_from(cls, *flag_names(recorded))
    member: Enum = getattr(cls, "__members__", {}).get(recorded.name, recorded)
    return member


def _earlier_layout(record: Frozen, cls: type, stored: str | None = None) -> str | None:
    """The layout that a record was made with, unless it is that of `cls`."""
    then = stored or layout_text(record.cls)
    return None if then == layout_text(cls) else then


@lru_cache(maxsize=1024)
def _plain_fields(cls: Any) -> tuple[str, ...] | None:
    """The fields of a model class whose instances have nothing else."""
    special = cls.__pydantic_root_model__ or hasattr(cls, "_sa_class_manager")
    if special or cls.__private_attributes__ or cls.model_config.get("extra") == "allow":
        return None
    return tuple(cls.__pydantic_fields__)


def _private_default(spec: Any, fields: dict[str, Any]) -> object:
    if spec.default_factory is None:
        return spec.get_default()
    takes_fields = getattr(spec, "default_factory_takes_validated_data", False)
    return spec.default_factory(fields) if takes_fields else spec.default_factory()


def _blank_model(cls: Any) -> object:
    table = getattr(cls, "_sa_class_manager", None)
    if table is None:
        return object.__new__(cls)
    table.registry.configure(cascade=True)
    return table.new_instance()


def _array(record: Frozen) -> Any:
    data = contents(record.parts()[0])
    if record.cls is bytearray:
        return data
    numpy = sys.modules["numpy"]
    dtype, dimensions = record.detail
    array = numpy.frombuffer(data, dtype).reshape(dimensions)
    return array if record.cls is numpy.ndarray else array[()]


def _built(cls: type, parts: list[Any]) -> object:
    form = form_of(cls)
    assert form is not None
    try:
        return form.build(cls, *parts)
    except Exception as error:
        raise ThawError(f"A {cls.__name__} cannot be built again here: {describe(error)}") from error


def _unpickled(record: Frozen) -> Any:
    parts = record.parts()
    buffers = list(map(contents, parts[: record.detail]))
    try:
        return unpickle(buffers, [held.detail for held in parts[record.detail :]])
    except Exception as error:
        raise ThawError(
            f"A {record.type_name} was recorded by its pickle, which does not load: {describe(error)}"
        ) from error
