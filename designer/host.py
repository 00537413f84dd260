"""The interpreter that holds the user's cells and variables. This is the only way from `designer` to `kernel_ext`."""

import sys
from collections.abc import Callable, Collection, Coroutine, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from designer.errors import UsageError

T = TypeVar("T")
Unsubscribe = Callable[[], None]


class Cell(NamedTuple):
    """One run of a cell. The id of a cell that ran before we were loaded is not known."""

    id: str | None
    number: int | None
    text: str

    def is_run_of(self, other: "Cell") -> bool:
        return self.id == other.id if self.id else (self.number, self.text) == (other.number, other.text)


class OpenCell(Protocol):
    """A cell that an editor has open, with the text that it holds by now."""

    cell: Cell
    text: str


class Editing(NamedTuple):
    """What the editors of a graph add to the runs of cells."""

    texts: Sequence[tuple[Cell, str]]
    """Each cell that has changed since it ran, with the code that an editor takes it to have."""
    not_run: Sequence[str]
    """The labels of the cells with changes that nothing has run, and that an editor would not."""
    rebuilt: Collection[str]
    """The graphs whose blocks an editor has run again, or will before their next use."""
    choices: Mapping[str, bool] | None
    """The statements that the user keeps in the export or leaves out. None if that is not known."""


def subscribe(callbacks: list[T], callback: T) -> Unsubscribe:
    callbacks.append(callback)
    return partial(callbacks.remove, callback)


class Host:
    """A script or a test, in which no cell ever runs. `kernel_ext` extends it for IPython and marimo."""

    drafts_folder: Path | None = None
    """Where to keep the edits that have not reached their cells."""

    def __init__(self) -> None:
        self.runs: list[Cell] = []
        """Every run of a cell so far, oldest first."""
        self.failed_at: dict[int, int] = {}
        """By place in `runs`, the line of the cell at which a run failed."""
        self.model_calls: dict[int, set[int]] = {}
        """By place in `runs`, the lines of the cell that were seen to call a model."""
        self.editing: Callable[[str], Editing | None] = lambda variable: None
        self.text_to_run: Callable[[Cell], str] = lambda cell: cell.text
        """Asked just before a cell runs."""
        self.running_cell: Cell | None = None
        self.open_cells: list[OpenCell] = []
        self._deleted: set[str] = set()
        self._before_cell: list[Callable[[Cell], None]] = []
        self._after_cell: list[Callable[[], None]] = []

    @property
    def namespace(self) -> dict[str, object]:
        """The user's variables."""
        return vars(sys.modules["__main__"])

    def own_names(self) -> set[str]:
        """The names that the interpreter put among the user's variables."""
        return set()

    def cells(self) -> list[Cell]:
        """The latest text of each cell that has run and is still there, in the order of their last runs."""
        last: dict[str, Cell] = {}
        for run in self.runs:  # Cells with no id are told apart by their text.
            last.pop(run.text.strip(), None)
            last.pop(run.id or "", None)
            if run.id not in self._deleted and (run.id or run.number):
                text = next((each.text for each in self.open_cells if run.is_run_of(each.cell)), run.text)
                last[run.id or run.text.strip()] = run._replace(text=text)
        return list(last.values())

    def cell_of(self, filename: str) -> Cell | None:
        """The cell whose code was compiled under this name."""
        return None

    def is_notebook_file(self, path: Path) -> bool:
        """Whether this Python file holds the cells of the running notebook, which only its host may write."""
        return False

    def name_code(self, cell: Cell) -> str:
        """A name to compile a cell's text under, by which tracebacks and `inspect` find that text."""
        return "<cell>"

    def is_rewritten_by_running(self, cell: Cell) -> bool:
        """Whether no page can write this cell, and `rewrite_running_cell` is known to."""
        return False

    def rewrite_running_cell(self, cell: Cell, text: str) -> None:
        """Ask the notebook to replace the text of the cell whose run is just ending. It may not."""

    def before_cell(self, callback: Callable[[Cell], None]) -> Unsubscribe:
        return subscribe(self._before_cell, callback)

    def after_cell(self, callback: Callable[[], None]) -> Unsubscribe:
        return subscribe(self._after_cell, callback)

    def on_interrupt(self, callback: Callable[[], None]) -> Unsubscribe:
        """Call back, on any thread, whenever the user interrupts the kernel."""
        return lambda: None

    def call_on_kernel(self, function: Callable[[], Coroutine[object, object, T]]) -> Future[T]:
        """Run a coroutine function on the kernel's own thread and loop. May be called from any thread."""
        raise UsageError("thread='kernel' needs a Jupyter kernel, and this is not one. Leave the option out.")

    def capture_output(self) -> AbstractContextManager[None]:
        """Inside, what a node prints, logs or displays goes to its trace and to no cell."""
        return nullcontext()


_PLAIN = Host()


def current_host() -> Host:
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    if shell:
        from kernel_ext.host import host_for

        return host_for(shell)
    if "marimo" in sys.modules:
        from kernel_ext.marimo_host import marimo_host

        return marimo_host() or _PLAIN
    return _PLAIN
