"""A data set's results, or a comparison of two, in a cell's output: a table, with the debugger of a row beneath it."""

from weakref import WeakKeyDictionary

import ipywidgets
import traitlets
from IPython.display import DisplayHandle

from designer.batch import Results, Row
from designer.debug import Debugger
from designer.editor.table import Tabled, TableService, still_table
from designer.host import Cell, current_host
from designer.widget.designer import Designer
from designer.widget.frontend import Frontend

_watched_in: WeakKeyDictionary[Tabled, Cell | None] = WeakKeyDictionary()


def show(tabled: Tabled) -> None:
    """Results that are still coming in fill the table. If they are then their cell's value, it is not shown twice."""
    cell = current_host().running_cell
    if cell is not None and _watched_in.pop(tabled, None) is cell:
        return
    view, output = ResultsView(tabled), DisplayHandle()  # type: ignore[no-untyped-call]
    output.display(view.as_output(), raw=True)  # type: ignore[no-untyped-call]

    def save_when_done(row: Row | None) -> None:
        if row is None:
            output.update(view.as_output(), raw=True)  # type: ignore[no-untyped-call]

    if isinstance(tabled, Results) and tabled.is_running:
        _watched_in[tabled] = cell
        tabled.listen(save_when_done)


class ResultsView:
    """Running its cell again closes it."""

    def __init__(self, tabled: Tabled) -> None:
        self._tabled, self.table = tabled, _Table()
        self.box = ipywidgets.VBox([self.table])
        self._debuggers: dict[str, _RowDebugger] = {}
        TableService(self.table._channel, tabled, self._show_run, self._hide_run)
        host = current_host()
        self._cell, self._stop_watching = host.running_cell, host.before_cell(self._close_if_replaced)

    def as_output(self) -> dict[str, object]:
        widget = {"version_major": 2, "version_minor": 0, "model_id": self.box.model_id}
        return {
            "application/vnd.jupyter.widget-view+json": widget,
            "text/html": still_table(self._tabled),
            "text/plain": repr(self._tabled),
        }

    def _show_run(self, side: str, row: Row) -> None:
        debugger = self._debuggers.get(side)
        if debugger is None:
            results = self._tabled if isinstance(self._tabled, Results) else getattr(self._tabled, side)
            debugger = self._debuggers[side] = _RowDebugger(row, results.first_state)
        debugger.show_row(row)
        self.box.children = [self.table, debugger]

    def _hide_run(self) -> None:
        self.box.children = [self.table]

    def _close_if_replaced(self, cell: Cell) -> None:
        if self._cell is not None and cell.id is not None and cell.id == self._cell.id:
            self._stop_watching()
            for widget in (*self._debuggers.values(), self.table, self.box.layout, self.box):
                widget.close()


class _Table(Frontend):
    _page = traitlets.Unicode("table").tag(sync=True)


class _RowDebugger(Designer):
    """One editor for all the rows, so breakpoints stay, and so does whatever was done to a row's run."""

    def __init__(self, row: Row, state: object) -> None:
        self._opened: dict[int, Debugger] = {row.index: row.debug(from_start=False)}
        super().__init__(self._opened[row.index], row.input, state)

    def show_row(self, row: Row) -> None:
        session = self._run.session
        with session.lock:
            kept = [run.debugger for run in session.runs]
            self._opened = {index: each for index, each in self._opened.items() if each in kept}
            if row.index not in self._opened:
                self._opened[row.index] = row.debug(from_start=False)
            self._run.show_beside(self._opened[row.index], row.input)

    def _close_if_replaced(self, cell: Cell) -> None:
        """It belongs to its table, and not to whichever cell was running when a row was clicked."""
