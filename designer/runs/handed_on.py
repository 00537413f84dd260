"""What a node's call takes along when it hands work to a `ThreadPoolExecutor`, whose threads inherit no context."""

from contextvars import ContextVar
from typing import Any

from designer.runs.observing import OBSERVER
from designer.runs.requests import LIMITS, REUSING, ROW

HANDED_ON: list[ContextVar[Any]] = [REUSING, LIMITS, ROW, OBSERVER]
"""The rooms above this one add their own."""
