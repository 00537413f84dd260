"""What the widget needs of the interpreter around it. This is the only way from `designer` to `kernel_ext`."""

import sys
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

from designer.errors import UsageError

T = TypeVar("T")


class Host(Protocol):
    @property
    def namespace(self) -> dict[str, Any]:
        """The user's variables."""

    def after_cell(self, callback: Callable[[], None]) -> Callable[[], None]:
        """Call back whenever a cell has run, until the returned function is called."""

    def call_on_kernel(self, function: Callable[[], Coroutine[Any, Any, T]]) -> Future[T]:
        """Run a coroutine function on the kernel's own thread and loop. May be called from any thread."""


class PlainHost:
    """A script or a test: there are no cells."""

    @property
    def namespace(self) -> dict[str, Any]:
        return vars(sys.modules["__main__"])

    def after_cell(self, callback: Callable[[], None]) -> Callable[[], None]:
        return lambda: None

    def call_on_kernel(self, function: Callable[[], Coroutine[Any, Any, T]]) -> Future[T]:
        raise UsageError("thread='kernel' needs a Jupyter kernel, and this is not one. Leave the option out.")


def current_host() -> Host:
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    if not shell:
        return PlainHost()
    from kernel_ext.host import host_for

    return host_for(shell)
