"""Code of your own around runs and steps."""

from contextlib import AbstractContextManager
from typing import Any, Self

from designer.runs.trace import Trace


class Hook:
    """Run code of your own around runs and steps. Subclass it, and give ``Schema.create(hooks=[YourHook()])``.

    Override any of the methods. They are never async, and are called on the thread that drives the run.
    """

    def before_run(self, diagram: Any) -> None:
        """The instance starts to run, or goes on after it stopped."""

    def after_run(self, diagram: Any, error: BaseException | None) -> None:
        """It stopped: at the end, a break, a halt or a failure, or because the caller stopped iterating."""

    def before_step(self, step: Trace) -> None:
        """A node is about to be called, at any depth. The trace has its input."""

    def after_step(self, step: Trace) -> None:
        """The call is over. The trace has its output, or its `error` if it failed or was cancelled."""

    def _for_instance_(self) -> Self:
        """What an instance keeps when it is given this hook. One of ours that has state makes a copy here."""
        return self


class CallHook(Hook):
    """A hook of ours that also goes around the node's code, as with `around_call`. It sees any client's model calls."""

    def _around_call_(self, step: Trace) -> AbstractContextManager[object]:
        raise NotImplementedError
