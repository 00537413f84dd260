"""The record of one call of a tool. It is noted in the step that makes it, as plain data that any store can hold."""

from collections.abc import Mapping
from inspect import getattr_static, ismethod
from typing import Any, NamedTuple, Self


class ToolUse(NamedTuple):
    """A tool call that a model asked for, and what came of it. A step may have several."""

    name: str
    arguments: object
    """By name, as JSON data. Of a call that could not be made, whatever the model wrote."""
    text: str
    """The result or the error, as a model is told it."""
    id: str = ""
    """That of the model's request for it, where the answer goes back under one."""
    is_json: bool = False
    """The tool gave something other than text, and `text` is its JSON."""
    error: str | None = None
    """What went wrong, if that went back to the model and the run went on."""
    traceback: str | None = None
    started: float = 0
    seconds: float = 0
    is_declined: bool = False
    is_edited: bool = False
    """Its arguments or its result were changed in the debugger."""

    @property
    def result(self) -> object:
        """As JSON data."""
        import json

        return json.loads(self.text) if self.is_json else self.text

    def as_note(self) -> dict[str, object]:
        """What is at its default is left out."""
        usual = self._field_defaults
        return {name: value for name, value in self._asdict().items() if name not in usual or value != usual[name]}

    @classmethod
    def from_note(cls, note: Mapping[str, Any]) -> Self:
        return cls(**{name: note[name] for name in cls._fields if name in note})


def tools_called_by(function: object) -> Mapping[str, object]:
    """Each tool's function, by its name."""
    held = getattr_static(type(function), "tools_by_name", None)
    if isinstance(held, property):  # As LangGraph's ToolNode has.
        return {
            name: getattr(tool, "func", None) or getattr(tool, "coroutine", tool)
            for name, tool in held.__get__(function).items()
        }
    code, owner = (function.__func__, function.__self__) if ismethod(function) else (type(function), function)
    offered = getattr(code, "_called_tools_", None)
    return {} if offered is None else offered(owner)
