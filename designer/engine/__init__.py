"""What running a graph gives back: a `Trace` for each step, a stream's `Event`, a `Question`, or a `RunError`.

To run a graph, begin with `designer.Diagram`.
"""

from designer.engine.around import around_call, current_call
from designer.engine.diagram import Diagram
from designer.engine.errors import (
    NodeError,
    NodeTimeout,
    PortError,
    RemoteError,
    RouteError,
    ShippingError,
    StepLimitError,
)
from designer.engine.hooks import Hook
from designer.engine.schema import DiagramSchema
from designer.runs.errors import ResumeError, RunError
from designer.runs.question import Question
from designer.runs.trace import Event, Trace

__all__ = [
    "Diagram",
    "DiagramSchema",
    "Event",
    "Hook",
    "NodeError",
    "NodeTimeout",
    "PortError",
    "Question",
    "RemoteError",
    "ResumeError",
    "RouteError",
    "RunError",
    "ShippingError",
    "StepLimitError",
    "Trace",
    "around_call",
    "current_call",
]
