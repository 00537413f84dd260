"""A marimo kernel as the host. marimo has no public way to its cells or to their runs, so this uses its own."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from marimo._ast.compiler import cache, cell_id_from_filename, get_filename
from marimo._runtime.context import safe_get_context
from marimo._runtime.input_override import input_override
from marimo._runtime.runner.hooks import Priority
from marimo._types.ids import CellId_t

from designer.debug.prompts import route_input
from designer.host import Cell, Host
from kernel_ext.capture import capture_output


class MarimoHost(Host):
    def __init__(self, kernel: Any) -> None:
        super().__init__()
        self._kernel = kernel
        self._names_given = 0
        # marimo puts its own `input` among the user's variables, where it hides the built-in one.
        self._input = route_input(input_override)
        if kernel.globals.get("input") is input_override:
            kernel.globals["input"] = self._input
        self.runs += [Cell(id, None, cell.code) for id, cell in kernel.graph.cells.items()]
        kernel._hooks.add_pre_execution(self._cell_starts)
        kernel._hooks.add_post_execution(self._cell_ran, Priority.FINAL)

    @property
    def namespace(self) -> dict[str, object]:
        namespace: dict[str, object] = self._kernel.globals
        return namespace

    def own_names(self) -> set[str]:
        return {"input"} if self.namespace.get("input") is self._input else set()

    def cells(self) -> list[Cell]:
        return [each for each in super().cells() if each.id in self._kernel.graph.cells]

    def cell_of(self, filename: str) -> Cell | None:
        return self._last_run(cell_id_from_filename(filename))

    def is_notebook_file(self, path: Path) -> bool:
        """`marimo run` compiles the cells under the name of this file, where `marimo edit` gives each its own."""
        own = self._kernel.app_metadata.filename
        return own is not None and Path(own).resolve() == path.resolve()

    def name_code(self, cell: Cell) -> str:
        self._names_given += 1
        name = get_filename(CellId_t(cell.id or ""), f"edited{self._names_given}")
        cache(name, cell.text)
        return name

    def capture_output(self) -> AbstractContextManager[None]:
        return capture_output()

    def join_running_cell(self, id: str | None) -> None:
        """Hooks are not called for the cells that were already queued when they were added."""
        self.running_cell = self._last_run(id)

    def _last_run(self, id: str | None) -> Cell | None:
        return next((run for run in reversed(self.runs) if run.id == id), None)

    def _cell_starts(self, cell: Any, _context: object) -> None:
        self.running_cell = run = Cell(cell.cell_id, None, cell.code)
        self.runs.append(run)
        for callback in list(self._before_cell):
            callback(run)

    def _cell_ran(self, *_details: object) -> None:
        self.running_cell = None
        for callback in list(self._after_cell):
            callback()


_hosts: dict[object, MarimoHost] = {}


def marimo_host() -> MarimoHost | None:
    """None where marimo is only imported, or runs a notebook as a script."""
    context: Any = safe_get_context()
    if (kernel := getattr(context, "_kernel", None)) is None:
        # Other threads have no context. `marimo run` has a kernel for each visitor, and `marimo edit` only one.
        return next(iter(_hosts.values())) if len(_hosts) == 1 else None
    if kernel not in _hosts:
        _hosts[kernel] = MarimoHost(kernel)
    _hosts[kernel].join_running_cell(context.cell_id)
    return _hosts[kernel]
