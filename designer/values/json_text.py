"""Any value as JSON text, for a reader outside Python. Unlike what a store writes, it cannot be turned back."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from designer.keys import without_secrets
from designer.values.walking import within

_DEEPEST = 30


def as_json(value: object, indent: int | None = None, *, spares_iterators: bool = False) -> str:
    """Models, dataclasses and dates become JSON's own types, and anything else its repr.

    Writing out an iterator uses it up, so spare those that someone else is still to read.
    """
    return _dumped(_writable(value, (), spares_iterators), indent)


def _dumped(value: object, indent: int | None = None) -> str:
    return to_json(value, indent=indent, inf_nan_mode="strings", fallback=_plain).decode()


def _writable(value: Any, around: tuple[int, ...], spares_iterators: bool) -> object:
    """A part with no JSON form, such as raw bytes or a cycle, becomes text. What is beside it stays as it is."""
    if id(value) in around or len(around) > _DEEPEST:
        return "..."
    if isinstance(value, Iterator):
        return _text_of(value) if spares_iterators else value
    if not any(isinstance(each, Iterator) for each, _ in within([value])):
        with suppress(Exception):  # A model's own serializer may raise anything.
            json.loads(_dumped(value))  # A reader refuses an integer of thousands of digits.
            return value
    around = (*around, id(value))
    if (members := _members(value)) is not None:
        return {_key(key): _writable(part, around, spares_iterators) for key, part in members.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_writable(part, around, spares_iterators) for part in value]
    return _text_of(value)


def _members(value: Any) -> Mapping[Any, object] | None:
    if isinstance(value, BaseModel):
        excluded = {name for name, field in type(value).model_fields.items() if field.exclude}
        return {name: part for name, part in value if name not in excluded}
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in fields(value)}
    return value if isinstance(value, Mapping) else None


def _key(key: object) -> str:
    return _encodable(key) if isinstance(key, str) else _text_of(key)


def _plain(value: Any) -> object:
    library = type(value).__module__.partition(".")[0]
    if library == "pandas" and hasattr(value, "columns"):
        return value.to_dict("records")
    return value.tolist() if library in ("numpy", "pandas") and hasattr(value, "tolist") else _text_of(value)


def _text_of(value: object) -> str:
    try:
        return _encodable(value if isinstance(value, str) else without_secrets(repr(value)))
    except Exception:  # Python itself refuses to write out a very long integer.
        return f"<{type(value).__name__}>"


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
