"""The debugger, with no user interface. Begin with `Debugger`, whose methods give out the other classes."""

from designer.debug.breakpoints import Breakpoint, Breakpoints, Stop
from designer.debug.debugger import Debugger
from designer.debug.driver import STEP_LIMIT
from designer.debug.frames import Frame
from designer.debug.target import ReloadError, Target
from designer.runs.comparison import Comparison

__all__ = [
    "STEP_LIMIT",
    "Breakpoint",
    "Breakpoints",
    "Comparison",
    "Debugger",
    "Frame",
    "ReloadError",
    "Stop",
    "Target",
]
