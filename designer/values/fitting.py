"""Fit saved fields to a class that may have changed since, and say what does not fit.

Fields go by name or by alias. A value is validated only if its field's type has changed, since a run may rightly hold
values that its class would refuse.
"""

import dataclasses
import json
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any, Literal, get_type_hints

from pydantic import AliasChoices, BaseModel, ConfigDict, TypeAdapter

from designer.errors import ChangedCodeWarning, listing
from designer.values.shapes import hidden_names

Layout = Mapping[str, str | None]
"""The fields of a class in order, each with the text of its type. None is a type that was not recorded."""
OnMisfit = Literal["refuse", "accept", "look"]
"""look: the values are wanted even if they do not fit, and whoever would go on with them is refused later."""

_MODULES_AND_ADDRESSES = re.compile(r"(?P<quoted>'[^']*')|[\w.<>]+\.(?=[A-Za-z_])| at 0x\w+")
_EMPTY_TYPES = (type(None), bool, int, float, str, bytes, list, tuple, dict, set)


@lru_cache(maxsize=1024)
def layout_text(cls: type) -> str:
    """The `Layout` of a model, dataclass or named tuple, as JSON. It is the same in any process and any module."""
    texts = {name: hint.__name__ if isinstance(hint, type) else repr(hint) for name, hint in _annotations(cls).items()}
    return json.dumps({name: _MODULES_AND_ADDRESSES.sub(r"\g<quoted>", text) for name, text in texts.items()})


parse_layout: Callable[[str], Layout] = lru_cache(maxsize=1024)(json.loads)


def layout_of(cls: type) -> Layout:
    return parse_layout(layout_text(cls))


@lru_cache(maxsize=1024)
def aliases(cls: Any) -> dict[str, str]:
    """For each alias of a model, the field that it stands for."""
    fields, found = getattr(cls, "__pydantic_fields__", {}), {}
    for name, field in fields.items():
        given = field.validation_alias
        for alias in (field.alias, *(given.choices if isinstance(given, AliasChoices) else [given])):
            if isinstance(alias, str) and alias not in fields:
                found[alias] = name
    return found


def by_present_name(cls: type, saved: Mapping[str, Any]) -> dict[str, Any]:
    renamed = aliases(cls)
    return {renamed.get(name, name): value for name, value in saved.items() if renamed.get(name) not in saved}


class Fit:
    """What one load finds out. Each finding is a sentence that names the class and the field."""

    def __init__(self, subject: str, call: str, on_misfit: OnMisfit = "refuse") -> None:
        """Messages call what is loaded `subject`, and send the user to `call` to accept the changes."""
        self._subject, self._call, self.on_misfit = subject, call, on_misfit
        self.is_altered = False
        """Whether some value is no longer as it was saved."""
        self.incomplete: dict[int, BaseModel] = {}
        """The models that came without their excluded fields or private attributes, by id."""
        self._notes: dict[str, None] = {}
        self._misfits: dict[str, str] = {}
        self._lacking: dict[str, None] = {}

    def note(self, change: str) -> None:
        """A change that is worth a warning."""
        self._notes[change] = None

    def misfit(self, fault: str, remedy: str) -> None:
        """A change that stops the run, unless the user accepts it."""
        self._misfits[fault] = remedy

    def lacks(self, fault: str) -> None:
        """A change that stops the run in any case."""
        self._lacking[fault] = None

    def refusal(self) -> str | None:
        misfits = {} if self.on_misfit == "accept" else self._misfits
        faults = [*(f"{fault} {remedy}" for fault, remedy in misfits.items()), *self._lacking]
        if faults and not self._lacking:
            faults.append(f"To go on regardless, use {self._call}(..., accept_changes=True).")
        return f"{self._subject} cannot be taken up as it was saved. {' '.join(faults)}" if faults else None

    def warn(self) -> None:
        if changes := " ".join([*self._misfits, *self._notes]):
            warnings.warn(f"{self._subject} is not quite as it was saved. {changes}", ChangedCodeWarning, stacklevel=2)

    def fields(self, cls: type, saved: Mapping[str, Any], then: Layout, were_set: Collection[str]) -> dict[str, Any]:
        """The saved values under the names and types of `cls`. `then` is the layout that they were saved with."""
        self.is_altered, now, owner = True, layout_of(cls), cls.__name__
        values, types = by_present_name(cls, saved), by_present_name(cls, then)
        present = {aliases(cls).get(name, name) for name in were_set}
        # A field that nobody set and that holds nothing has nothing to lose.
        blank = {name for name, value in values.items() if name not in present and is_empty(value)}
        lost = [name for name in types if name in values and name not in now]
        gained = [name for name in now if name not in values and name not in types and name not in hidden_names(cls)]
        keeps_extras = getattr(cls, "model_config", {}).get("extra") == "allow"
        if missed := [name for name in lost if name not in blank]:
            fault = f"{owner} has no field for the saved {listing(missed)}"
            if gained:
                self.misfit(f"{fault}, and nothing was saved for {listing(gained)}.", _renaming(cls, missed, gained))
            elif not keeps_extras:
                self.note(f"{fault}, which the run goes on without.")
        for name in () if keeps_extras else lost:
            del values[name]
        for name in [name for name in now if name in values and types.get(name, "") not in (None, now[name])]:
            if name in blank and name not in required(cls):
                del values[name]
            else:
                values[name] = self._retyped(cls, name, values[name])
        return values

    def require(self, cls: type, names: Collection[str]) -> None:
        for name in required(cls):
            if name not in names:
                self.lacks(f"It holds a {cls.__name__} saved without {name!r}. Give that field a default.")

    def _retyped(self, cls: type, name: str, value: object) -> object:
        # The value stays out of the message: it may be huge, or a secret.
        change = f"{cls.__name__}.{name} is now {layout_of(cls)[name]}, and the saved {type(value).__name__}"
        try:
            (converted,) = _adapter(cls, name).validate_python([value])
        except Exception:  # The user's own validators and annotations may raise anything.
            self.misfit(f"{change} does not fit that.", "Let the field take both types.")
            return value
        if not _is_unchanged(converted, value):
            self.note(f"{change} was converted.")
        return converted


@lru_cache(maxsize=1024)
def required(cls: Any) -> list[str]:
    """The fields that a store must have a value for."""
    if issubclass(cls, BaseModel):
        return [name for name, spec in cls.__pydantic_fields__.items() if spec.is_required() and not spec.exclude]
    if issubclass(cls, tuple):
        return [name for name in layout_of(cls) if name not in getattr(cls, "_field_defaults", ())]
    specs = dataclasses.fields(cls)
    return [spec.name for spec in specs if spec.init and spec.default is spec.default_factory is dataclasses.MISSING]


def _annotations(cls: Any) -> dict[str, object]:
    if issubclass(cls, BaseModel):
        return {name: field.annotation for name, field in cls.__pydantic_fields__.items()}
    if hasattr(cls, "__dataclass_fields__"):
        return {field.name: field.type for field in dataclasses.fields(cls)}
    return {name: getattr(cls, "__annotations__", {}).get(name, Any) for name in getattr(cls, "_fields", ())}


@lru_cache(maxsize=1024)
def _adapter(cls: Any, name: str) -> TypeAdapter[Any]:
    hint: Any = _annotations(cls)[name] if issubclass(cls, BaseModel) else get_type_hints(cls).get(name, Any)
    # In a list, since a model or a dataclass on its own takes no config.
    return TypeAdapter(list[hint], config=ConfigDict(arbitrary_types_allowed=True))


def _renaming(cls: type, lost: list[str], gained: list[str]) -> str:
    if not issubclass(cls, BaseModel):
        return "If a field was renamed, give it its old name until this run is over."
    alias = f"Field(validation_alias=AliasChoices({gained[0]!r}, {lost[0]!r}))"
    return f"If a field was renamed, give it its old name as an alias, as in {alias}."


def is_empty(value: object) -> bool:
    return type(value) in _EMPTY_TYPES and not value


def _is_unchanged(converted: object, value: object) -> bool:
    try:
        return converted is value or (type(converted) is type(value) and bool(converted == value))
    except ValueError:  # Arrays compare item by item.
        return False
