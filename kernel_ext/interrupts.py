"""Hear Interrupt Kernel, which ipykernel passes to a running cell and otherwise ignores."""

import signal
from asyncio import CancelledError
from collections.abc import Callable
from threading import Thread
from typing import Any

from IPython.core.interactiveshell import ExecutionResult

from designer.engine import current_call
from designer.host import Unsubscribe, subscribe


class Interrupts:
    def __init__(self, shell: Any) -> None:
        self._kernel = getattr(shell, "kernel", None)
        self._callbacks: list[Callable[[], None]] = []
        shell.events.register("post_run_cell", self._cell_ran)

    def subscribe(self, callback: Callable[[], None]) -> Unsubscribe:
        # This is the handler that the kernel puts back after each cell.
        if getattr(self._kernel, "saved_sigint_handler", None) == signal.SIG_IGN:
            self._kernel.saved_sigint_handler = self._between_cells  # type: ignore[union-attr]
        return subscribe(self._callbacks, callback)

    def _cell_ran(self, result: ExecutionResult | None) -> None:
        if result is not None and _is_interrupt(result.error_in_exec):
            self._tell()

    def _between_cells(self, *_signal: object) -> None:
        # The interrupted code may hold the locks that a callback needs.
        Thread(target=self._tell, name="designer-interrupt", daemon=True).start()
        if current_call() is not None:
            raise KeyboardInterrupt  # A node on the kernel's own thread is broken into, as a cell would be.

    def _tell(self) -> None:
        for callback in list(self._callbacks):
            callback()


def _is_interrupt(error: BaseException | None) -> bool:
    """A cell that awaits is interrupted by being cancelled."""
    return isinstance(error, KeyboardInterrupt | CancelledError)
