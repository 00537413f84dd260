"""Hear of a node's model requests and tool calls as they begin, and not only once they are noted in its trace."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Protocol

from designer.runs.tool_use import ToolUse
from designer.runs.trace import ModelCall


class ObservedTool(AbstractContextManager[object], Protocol):
    """It goes around the tool's code: once for the call, and again if what that gives is awaited."""

    def end(self, use: ToolUse, error: Exception | None) -> None: ...


class Observer(Protocol):
    def model_request(self, url: str) -> Callable[[ModelCall], None]:
        """What it returns is given the call when that is over, perhaps on another thread."""

    def tool_call(self, name: str, id: str) -> ObservedTool: ...


OBSERVER: ContextVar[Observer | None] = ContextVar("designer_observer", default=None)
"""That of the innermost node that has one."""
