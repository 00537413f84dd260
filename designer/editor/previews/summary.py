"""One line for any value."""

import re
import sys
from contextlib import suppress
from enum import Enum
from types import NoneType
from typing import Any
from weakref import WeakKeyDictionary

from designer.values.frozen import Frozen
from designer.values.handles import package_of
from designer.values.thawing import ThawError, thaw

LINE = 120
LARGEST_OPENED = 256 * 2**20
"""A larger table or picture is not unpacked to be previewed."""

_SHORT = 32
_BRACKETS: dict[type, tuple[str, str]] = {list: ("[", "]"), tuple: ("(", ")"), set: ("{", "}"), dict: ("{", "}")}
_COLLECTIONS = ("list", "tuple", "set", "dict")
_DIMENSIONED = ("pandas", "polars", "PIL")
_LANGCHAIN = "langchain_core"
_BOOKKEEPING = ("type", "id", "response_metadata", "usage_metadata", "additional_kwargs")
"""These fields of a message would fill its line. They are there when it is opened."""
_ANSI_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_dimensions: WeakKeyDictionary[Frozen, str] = WeakKeyDictionary()


def printable(text: str) -> str:
    """Text that JSON can carry and a page can show: no lone surrogates and no terminal colours."""
    return _ANSI_COLOUR.sub("", text).encode("utf-8", "backslashreplace").decode()


def clip(text: str, width: int) -> str:
    return printable(text if len(text) <= width else f"{text[: max(0, width - 1)]}…")


def safe_repr(value: object) -> str:
    try:
        return repr(value)
    except Exception as error:
        return f"<{type(value).__name__} whose repr raised {type(error).__name__}>"


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def brackets_of(value: Frozen) -> tuple[str, str]:
    return _BRACKETS.get(value.cls) or (f"{value.type_name}(", ")")


def summarize(value: Frozen) -> str:
    """The value as Python would write it, or for a long collection its type and length."""
    text = inline(value)
    if value.kind not in _COLLECTIONS or len(text) <= _SHORT:
        return text
    if value.kind == "dict":
        return text if "…" not in text else f"{value.type_name}, {counted(value.length, 'key')}: {text}"
    return f"{value.type_name}, {counted(value.length, 'item')}"


def inline(value: Frozen, width: int = LINE) -> str:
    """The start of the value as Python would write it. The work is bounded by `width`, whatever the value's size."""
    return clip(_inline(value, width), width)


def _inline(value: Frozen, width: int) -> str:
    if width <= 0:
        return "…"
    match value.kind:
        case "scalar":
            return _scalar(value.scalar, width)
        case "live":
            return f"{value.type_name} (live, not recorded)"
        case "link":
            return "<the same object again>"
        case "array":
            return _array(value)
        case "opaque":
            is_text = issubclass(value.cls, str) and package_of(value.cls) == _LANGCHAIN  # As `message.text` is.
            return _scalar(str(thaw(value)), width) if is_text else _opaque(value)
    named = value.kind in ("model", "object")
    opening, closing = brackets_of(value)
    if value.cls is set and not value.length:
        return "set()"
    text = opening
    children = value.children(0, width // 3 + 1)
    if named and package_of(value.cls) in (_LANGCHAIN, "langgraph"):
        children = [(key, child) for key, child in children if key not in _BOOKKEEPING and not _is_blank(child)]
    for at, (key, child) in enumerate(children):
        if len(text) > width:
            break
        text += ", " if at else ""
        if isinstance(key, Frozen):
            text += f"{_inline(key, width - len(text))}: "
        elif named:
            text += f"{key}="
        text += _inline(child, width - len(text))
    return text + ("," if value.cls is tuple and value.length == 1 else "") + closing


def _is_blank(value: Frozen) -> bool:
    return value.cls is NoneType or value.scalar == "" or (value.kind in _COLLECTIONS and not value.length)


def _scalar(value: Any, width: int) -> str:
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value._name_}"
    if isinstance(value, bytes) and len(value) > width:
        return f"bytes, {len(value):,} long"
    if isinstance(value, int) and value.bit_length() > 4 * LINE:
        return f"int of {value.bit_length():,} bits"
    return safe_repr(value[: width + 1] if isinstance(value, str) else value)


def _array(value: Frozen) -> str:
    if value.cls is bytearray:
        return f"bytearray, {value.size:,} long"
    dtype, dimensions = value.detail
    if not dimensions:
        return safe_repr(thaw(value))
    return f"{value.type_name} {_by(dimensions)}, {sys.modules['numpy'].dtype(dtype)}"


def _opaque(value: Frozen) -> str:
    if value.shape == "held":
        if issubclass(value.cls, BaseException):
            return value.type_name
        return f"{value.type_name} {getattr(value.detail, '__qualname__', '')}".rstrip()
    if value.shape == "library":
        if value.detail:
            return f"{value.type_name} {_by(value.detail)}"
        with suppress(ThawError):
            return safe_repr(thaw(value))
    if value not in _dimensions:
        _dimensions[value] = ""
        if package_of(value.cls) in _DIMENSIONED and value.size <= LARGEST_OPENED:
            with suppress(Exception):  # Not everything in those packages has dimensions.
                opened = thaw(value)
                _dimensions[value] = f" {_by(opened.size if package_of(value.cls) == 'PIL' else opened.shape)}"
    return value.type_name + _dimensions[value]


def _by(dimensions: tuple[int, ...]) -> str:
    return " × ".join(f"{each:,}" for each in dimensions)
