"""The kernel's side of the run toolbar and of the Trace, State, Breakpoints and Input panes."""

from designer.widget.run.controller import RunController
from designer.widget.run.session import RunOptions

__all__ = ["RunController", "RunOptions"]
