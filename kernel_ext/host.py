"""An IPython shell, as the widget's host."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

from IPython.core.interactiveshell import InteractiveShell

from designer.widget.host import PlainHost

T = TypeVar("T")


class IPythonHost(PlainHost):
    def __init__(self, shell: InteractiveShell) -> None:
        self.shell = shell
        self._after_cell: list[Callable[[], None]] = []
        shell.events.register("post_run_cell", self._cell_ran)

    @property
    def namespace(self) -> dict[str, Any]:
        namespace: dict[str, Any] = self.shell.user_ns
        return namespace

    def after_cell(self, callback: Callable[[], None]) -> Callable[[], None]:
        self._after_cell.append(callback)
        return lambda: self._after_cell.remove(callback)

    def call_on_kernel(self, function: Callable[[], Coroutine[Any, Any, T]]) -> Future[T]:
        kernel = getattr(self.shell, "kernel", None)
        if kernel is None:
            return super().call_on_kernel(function)
        return asyncio.run_coroutine_threadsafe(function(), kernel.io_loop.asyncio_loop)

    def _cell_ran(self, _result: object) -> None:
        for callback in list(self._after_cell):
            callback()


@cache
def host_for(shell: InteractiveShell) -> IPythonHost:
    return IPythonHost(shell)
