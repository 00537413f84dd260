"""An IPython shell as the host. It knows which cell ran what, also from before this package was imported."""

import asyncio
import os
import re
import sys
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import cache
from hashlib import sha256
from pathlib import Path
from threading import get_ident
from typing import Any, TypeVar

from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult

from designer.engine.watching import listen_outside_runs
from designer.host import Cell, Host, Unsubscribe
from kernel_ext.capture import capture_output
from kernel_ext.cell_numbers import number_compiled_cells
from kernel_ext.evidence import failing_line, running_line
from kernel_ext.interrupts import Interrupts
from kernel_ext.revising import revise_cells

T = TypeVar("T")


class IPythonHost(Host):
    def __init__(self, shell: Any) -> None:
        super().__init__()
        self._shell, self._interrupts = shell, Interrupts(shell)
        self._info: ExecutionInfo | None = None
        self._thread = get_ident()
        self._named: dict[str, Cell] = {}
        history = shell.history_manager.input_hist_raw if shell.history_manager else []
        self.runs += [Cell(None, number, text) for number, text in enumerate(history) if text]
        number_compiled_cells(shell)
        self._join_running_cell()
        shell.events.register("pre_run_cell", self._cell_starts)
        shell.events.register("post_run_cell", self._cell_ran)
        listen_outside_runs(self._request_is_sent)
        revise_cells(shell, lambda cell: self.text_to_run(cell))
        # Beside IPython's history, which has the text of every cell too. Each folder of notebooks has its own.
        place = sha256(os.fsencode(shell.starting_dir)).hexdigest()[:16]
        self.drafts_folder = Path(shell.ipython_dir, "designer", "unwritten", place)

    @property
    def namespace(self) -> dict[str, object]:
        namespace: dict[str, object] = self._shell.user_ns
        return namespace

    def own_names(self) -> set[str]:
        """`exit`, `open`, `get_ipython` and the like, unless the user has since given the name to something else."""
        return {name for name, value in list(self._shell.user_ns_hidden.items()) if self.namespace.get(name) is value}

    def cell_of(self, filename: str) -> Cell | None:
        label = self._shell.compile.format_code_name(filename)
        number = re.search(r"\d+", label[1]) if label else None
        if number is None:
            return None
        named = self._named.get(filename)
        if named is not None and (named.number or 0) == int(number[0]):
            return named
        return next((cell for cell in reversed(self.runs) if cell.number == int(number[0])), None)

    def name_code(self, cell: Cell) -> str:
        # The trailing line keeps the name apart from the one that IPython gives this text when the cell runs.
        name: str = self._shell.compile.cache(cell.text, cell.number or 0, raw_code=f"{cell.text}\n# edited")
        self._named[name] = cell
        return name

    def is_rewritten_by_running(self, cell: Cell) -> bool:
        """VS Code's id for a cell is its address. Its Interactive Window has no notebook file to write to."""
        return re.match(r"vscode-notebook-cell:.*\.ipynb\b", cell.id or "") is not None

    def rewrite_running_cell(self, cell: Cell, text: str) -> None:
        self._shell.set_next_input(text, replace=True)
        if not self.is_rewritten_by_running(cell):
            advice = "This cell ran with your edits from the graph editor. If it does not show them, paste this over it"
            print(f"{advice}:\n\n{text}", file=sys.stderr)

    def on_interrupt(self, callback: Callable[[], None]) -> Unsubscribe:
        return self._interrupts.subscribe(callback)

    def call_on_kernel(self, function: Callable[[], Coroutine[object, object, T]]) -> Future[T]:
        if not hasattr(self._shell, "kernel"):
            return super().call_on_kernel(function)
        return asyncio.run_coroutine_threadsafe(function(), self._shell.kernel.io_loop.asyncio_loop)

    def capture_output(self) -> AbstractContextManager[None]:
        return capture_output()

    def _cell_starts(self, info: ExecutionInfo) -> None:
        if self.running_cell and not info.store_history and info.cell_id in (None, self.running_cell.id):
            return  # A cell runs this code as if it were another, as ``%%capture`` does.
        number = len(self._shell.history_manager.input_hist_raw) if info.store_history else None
        cell = Cell(info.cell_id, number, info.raw_cell or "")
        self.running_cell, self._info, self._thread = cell, info, get_ident()
        self.runs.append(cell)
        self._deleted.update(self._request("metadata").get("deletedCells", ()))
        self._deleted.discard(info.cell_id or "")
        for callback in list(self._before_cell):
            callback(cell)

    def _cell_ran(self, result: ExecutionResult | None) -> None:
        if result is None or result.info is self._info or (self._info is None and result.execution_count is not None):
            cell, self.running_cell = self.running_cell, None
            error = result.error_in_exec if result else None
            if cell and error is not None and (line := failing_line(error, cell.text, self.namespace)):
                self.failed_at[len(self.runs) - 1] = line
        for callback in list(self._after_cell):
            callback()

    def _request_is_sent(self, path: str) -> None:
        if (cell := self.running_cell) and (line := running_line(self._thread, cell.text, self.namespace)):
            from designer.chat.watching.recognising import api_at, other_api_at

            if api_at(path) or other_api_at(path):
                self.model_calls.setdefault(len(self.runs) - 1, set()).add(line)

    def _request(self, part: str) -> dict[str, Any]:
        return self._shell.get_parent().get(part, {}) if hasattr(self._shell, "kernel") else {}

    def _join_running_cell(self) -> None:
        """We are imported from the middle of a cell, whose id only the kernel's request holds."""
        text = self._request("content").get("code")
        if text is not None and self.runs and self.runs[-1].text.strip() == text.strip():
            self.running_cell = self.runs[-1] = Cell(
                self._request("metadata").get("cellId"), self.runs[-1].number, text
            )


host_for = cache(IPythonHost)
