"""The cells and files that are open in a kernel. Editors share them, so two views of a cell cannot disagree."""

import os
import re
import sysconfig
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from designer.editor.workspace.buffers import Buffer, CellBuffer, FileBuffer
from designer.host import Cell, Host
from designer.source import Source, SourceError, SourceFile, parse

_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), str(Path(__file__).parents[2]))


def is_library(path: str) -> bool:
    return any(Path(path).is_relative_to(each) for each in _LIBRARIES)


class OpenTexts:
    """Hold `lock` to use these, or any graph that is written in them."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.lock = threading.RLock()
        self.cells: list[CellBuffer] = []
        self.files: list[FileBuffer] = []
        self.epoch = 0
        """Counts the times that the user's names may have changed."""
        self.views: list[Callable[[], None]] = []
        """Each marks a view as stale, and neither reads nor changes anything here."""
        self._found_ids: dict[int | None, str] = {}
        """By execution count, for the cells that ran before we were imported."""
        self._searches: dict[str, tuple[int, Buffer | None]] = {}

    def mark_views_stale(self) -> None:
        for mark in list(self.views):
            mark()

    def names_changed(self) -> None:
        self.epoch += 1
        self.mark_views_stale()

    def id_of(self, run: Cell) -> str | None:
        return run.id or self._found_ids.get(run.number)

    def found_in_page(self, buffer: CellBuffer, id: str) -> None:
        if buffer.cell.id is None and buffer.cell.number is not None:
            self._found_ids[buffer.cell.number] = id
        buffer.cell = buffer.cell._replace(id=id)

    def known_cell(self, cell: Cell) -> CellBuffer | None:
        return next((each for each in self.cells if cell.is_run_of(each.cell)), None)

    def of_cell(self, cell: Cell) -> CellBuffer:
        buffer = self.known_cell(cell)
        if buffer is None:
            last_run = next((each for each in reversed(self.host.runs) if cell.id and each.id == cell.id), cell)
            self.cells.append(buffer := CellBuffer(last_run, self.host))
        return buffer

    def of_file(self, path: str | os.PathLike[str], module: ModuleType | None = None) -> FileBuffer:
        """With `module`, the file as that imported module. Without, as one that the editor runs by itself."""
        file = SourceFile.read(Path(path).expanduser().absolute())
        if self.host.is_notebook_file(file.path):
            raise SourceError(f"{file.path.name} is this notebook. To edit a graph of its own, use Designer(graph).")
        for buffer in self.files:
            if buffer.file.path == file.path and buffer.is_standalone == (module is None):
                return buffer
        self.files.append(FileBuffer(file, vars(module) if module else {}, imported=bool(module)))
        return self.files[-1]

    def of_module(self, module: ModuleType) -> Buffer | None:
        """None for a library, which is not the user's to edit."""
        path = vars(module).get("__file__") or ""
        if path.endswith(".py") and not is_library(path):
            with suppress(SourceError):
                own = (each for each in (*self.cells, *self.files) if each.namespace is vars(module))
                return next(own, None) or self.of_file(path, module)
        return None

    def cell_with_class(self, name: str) -> Buffer | None:
        return self._last_cell(rf"\bclass\s+{re.escape(name)}\b", lambda source: source.state_class(name))

    def cell_with_chat(self, name: str) -> Buffer | None:
        pattern = rf"\b{re.escape(name)}\b[^=\n]*=[\s\w.]*(Chat|Agent)"
        return self._last_cell(pattern, lambda source: source.chat(variable=name))

    def run_that_set(self, name: str) -> Cell | None:
        pattern = re.compile(rf"(?m)^\s*{re.escape(name)}\s*(:[^=\n]+)?=(?!=)")
        return next((run for run in reversed(self.host.runs) if pattern.search(run.text)), None)

    def _last_cell(self, pattern: str, has_it: Callable[[Source], object]) -> Buffer | None:
        runs = self.host.runs
        if pattern not in self._searches or self._searches[pattern][0] != len(runs):
            found = (run for run in reversed(runs) if re.search(pattern, run.text) and has_it(parse(run.text)))
            self._searches[pattern] = len(runs), next(map(self.of_cell, found), None)
        return self._searches[pattern][1]
