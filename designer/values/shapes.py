"""How a value of each class is taken apart."""

import datetime
import re
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from pathlib import PosixPath, PurePosixPath, PureWindowsPath, WindowsPath
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, MethodType, NoneType, SimpleNamespace
from typing import Any, Literal
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from designer.values.handles import is_handle_class, is_library_class
from designer.values.libraries import form_of

Shape = Literal[
    "scalar",  # immutable, kept as it is
    "text",  # a long string, which may be another one with more at its end
    "list",  # detail: a deque's maxlen
    "tuple",
    "set",
    "dict",  # parts: key, value, key, ...; detail: a defaultdict's factory
    "model",  # parts: name, value, ...; detail: the names that were set, and those of the extras
    "object",  # parts: name, value, ...
    "array",  # parts: the bytes, or a buffer; detail: dtype and dimensions
    "buffer",  # parts: one chunk of bytes, or smaller buffers
    "library",  # a value of pandas or Pillow; parts: those of its `Form`; detail: its dimensions
    "pickled",  # parts: the pickle, its buffers, and what it holds by reference; detail: how many buffers
    "held",  # detail: a function, class or the like, kept by reference
    "live",  # detail: a handle, kept by reference though it may change
    "graph",  # parts: a value that refers to itself, and so contains links
    "link",  # detail: which mutable container of the enclosing graph, counted in the order first met
]

_SHAPES: dict[type, Shape] = {
    **dict.fromkeys([NoneType, bool, int, float, complex, str, bytes, range, re.Pattern], "scalar"),
    **dict.fromkeys([Decimal, Fraction, UUID, PosixPath, WindowsPath, PurePosixPath, PureWindowsPath], "scalar"),
    **dict.fromkeys([datetime.date, datetime.time, datetime.datetime, datetime.timedelta], "scalar"),
    **dict.fromkeys([datetime.timezone, ZoneInfo], "scalar"),
    **dict.fromkeys([list, deque], "list"),
    **dict.fromkeys([set, frozenset], "set"),
    **dict.fromkeys([dict, OrderedDict, defaultdict, Counter], "dict"),
    **dict.fromkeys([FunctionType, BuiltinFunctionType, MethodType, object], "held"),
    tuple: "tuple",
    bytearray: "array",
    SimpleNamespace: "object",
}
_PICKLE_HOOKS = ("__reduce_ex__", "__reduce__", "__getstate__", "__setstate__", "__del__")


def shape_of(cls: Any) -> Shape:
    return _SHAPES.get(cls) or _shape_of_custom(cls)


@lru_cache(maxsize=1024)
def _shape_of_custom(cls: Any) -> Shape:
    if issubclass(cls, Enum) or is_url(cls):
        return "scalar"
    if issubclass(cls, BaseModel):
        return "model"
    if issubclass(cls, type | BaseException):
        return "held"
    if is_handle_class(cls):
        return "live"
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return "tuple"
    numpy = sys.modules.get("numpy")
    if numpy and (cls is numpy.ndarray or issubclass(cls, numpy.number | numpy.bool_)):
        return "array"
    if form_of(cls):
        return "library"
    if cls.__new__ is object.__new__ and (hasattr(cls, "__dataclass_fields__") or _is_plain(cls)):
        return "object"
    return "pickled"


def is_url(cls: type) -> bool:
    return cls.__module__ == "pydantic.networks" and cls.__name__.endswith(("Url", "Dsn"))


def _is_plain(cls: object) -> bool:
    """Whether an instance is nothing but its attributes."""
    has_own_way = any(getattr(cls, hook, None) is not getattr(object, hook, None) for hook in _PICKLE_HOOKS)
    return not has_own_way and not is_library_class(cls)


@lru_cache(maxsize=1024)
def slot_names(cls: Any) -> tuple[str, ...]:
    members = chain.from_iterable(vars(base).items() for base in cls.__mro__)
    return tuple(name for name, member in members if type(member) is MemberDescriptorType and name != "__dict__")


@lru_cache(maxsize=1024)
def hidden_names(cls: Any) -> frozenset[str]:
    """The excluded fields and private attributes of a model. No store keeps them."""
    if not issubclass(cls, BaseModel):
        return frozenset()
    excluded = [name for name, field in cls.__pydantic_fields__.items() if field.exclude]
    return frozenset([*excluded, *cls.__private_attributes__])


def take_apart(value: Any, shape: Shape) -> tuple[list[object], object]:
    """The parts and the detail of a container, as `Shape` lists them."""
    if shape == "dict":
        return list(chain.from_iterable(value.items())), getattr(value, "default_factory", None)
    if shape == "model":
        return _model_parts(value)
    if shape == "object":
        return _attributes(value), None
    return list(value), value.maxlen if type(value) is deque else None


def model_tables(model: object) -> list[Any]:
    """The containers in which a model keeps its fields, the names that were set, its extras and its private part."""
    # A row that SQLAlchemy loaded has not been through __init__, and may lack some of them.
    return [
        model.__dict__,
        getattr(model, "__pydantic_fields_set__", ()),
        getattr(model, "__pydantic_extra__", None),
        getattr(model, "__pydantic_private__", None),
    ]


def _model_parts(model: Any) -> tuple[list[Any], Any]:
    fields, names_set, extras, private = model_tables(model)
    parts: list[Any] = []
    for name in type(model).__pydantic_fields__:
        if name in fields:
            parts += name, fields[name]
        elif "_sa_instance_state" in fields:
            with suppress(Exception):  # expired by a commit: an open session loads it again
                parts += name, getattr(model, name)
    for table in extras, private:
        if table:
            parts += chain.from_iterable(table.items())
    return parts, (tuple(sorted(names_set)), tuple(extras or ()))


def attributes_of(instance: object) -> dict[Any, object]:
    """Of a value whose shape is "object"."""
    parts = _attributes(instance)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _attributes(instance: object) -> list[object]:
    parts: list[Any] = []
    cls: Any = type(instance)
    for name in slot_names(cls):
        with suppress(AttributeError):
            parts += name, object.__getattribute__(instance, name)
    with suppress(AttributeError):
        for name, item in list(object.__getattribute__(instance, "__dict__").items()):
            if name != "__orig_class__":  # typing's note of `Box[int]`, which is not data
                parts += name, item
    return parts
