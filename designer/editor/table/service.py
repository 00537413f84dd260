"""A table, as the page sees it and asks about it."""

import threading
import time
from collections.abc import Callable

from designer.batch import Results, Row
from designer.editor.channel import Channel
from designer.editor.previews.summary import clip, printable
from designer.editor.protocol.table import (
    CloseRow,
    OpenedRow,
    OpenRow,
    ReadTable,
    TableCell,
    TableColumn,
    TablePage,
    TableRow,
    TableState,
)
from designer.editor.table.cells import LONGEST_TEXT, Cell
from designer.editor.table.flow import FlowPicture
from designer.editor.table.reading import TableReader
from designer.editor.table.sheet import Line, Tabled
from designer.errors import UsageError

_LONGEST_IN_GRID = 400
_SHORTEST_REST = 0.1
_REST_PER_WORK = 10
"""Counting the rows again takes the interpreter from the rows that still run, so it gets this small a share."""


class TableService:
    """`show_run` is given the side and the row whose run is to be shown, and `hide_run` takes that away."""

    def __init__(
        self, channel: Channel, tabled: Tabled, show_run: Callable[[str, Row], None], hide_run: Callable[[], None]
    ) -> None:
        self._channel, self._show_run, self._hide_run = channel, show_run, hide_run
        self._lock = threading.RLock()
        self._reader, self._picture = TableReader(tabled), FlowPicture()
        self._opened: OpenedRow | None = None
        self._revision, self._rest, self._is_stale = 0, _SHORTEST_REST, False
        channel.provide(TableState, self._state)
        channel.handle(ReadTable, self._page)
        channel.handle(OpenRow, self._open)
        channel.handle(CloseRow, self._close)
        if isinstance(tabled, Results) and self._reader.sheet.is_running:
            tabled.listen(self._heard)
            self._heard(None)  # It may have ended since it was read.

    def _heard(self, row: Row | None) -> None:
        was_stale, self._is_stale = self._is_stale, True
        if row is None:
            self._channel.touch(TableState)
        elif not was_stale:
            timer = threading.Timer(self._rest, self._channel.touch, [TableState])
            timer.daemon = True
            timer.start()

    def _state(self) -> TableState:
        with self._lock:
            began = time.thread_time()
            if self._is_stale:
                self._is_stale, self._revision = False, self._revision + 1
                self._reader.refresh()
            sheet = self._reader.sheet
            flow = self._picture.live(sheet.routed) if sheet.routed is not None else None
            self._rest = max(_SHORTEST_REST, _REST_PER_WORK * (time.thread_time() - began))
            return TableState(
                revision=self._revision,
                title=printable(sheet.title),
                progress=sheet.progress,
                is_running=sheet.is_running,
                columns=[TableColumn(title=printable(each.title), kind=each.kind) for each in sheet.columns],
                lines=sheet.text_lines,
                groups=sheet.groups,
                totals=sheet.totals,
                notes=list(map(printable, sheet.notes)),
                flow=flow,
                opened=self._opened,
            )

    def _page(self, request: ReadTable) -> TablePage:
        with self._lock:
            found = self._reader.find(request.query)
            rows = [
                TableRow(key=line.key, cells=[_shown(cell, _LONGEST_IN_GRID) for cell in self._reader.cells(line)])
                for line in found[request.offset : request.offset + request.limit]
            ]
            return TablePage(offset=min(request.offset, len(found)), total=len(found), rows=rows)

    def _open(self, request: OpenRow) -> int:
        with self._lock:
            found = self._reader.find(request.query)
            at = next((at for at, line in enumerate(found) if line.key == request.key), None)
            if at is None:
                raise UsageError("That row is no longer among those shown. Choose it again from the table.")
            at = min(max(at + request.move, 0), len(found) - 1)
            line = found[at]
            side = next((each for each in line.runs if each == request.side), list(line.runs)[-1])
            opened = self._describe(line, side, f"{at + 1:,} of {len(found):,}")
        self._show_run(side, line.runs[side])
        self._opened = opened
        self._channel.touch(TableState)
        return at

    def _describe(self, line: Line, side: str, place: str) -> OpenedRow:
        cells = list(zip(self._reader.sheet.columns, self._reader.cells(line), strict=True))
        short = [f"{column.title} {cell.text}" for column, cell in cells[2:] if "text" not in column.kind and cell.text]
        return OpenedRow(
            key=line.key,
            title=printable(" · ".join([f"Row {cells[0][1].text} ({place})", line.group, *short])),
            texts=[(printable(each.title), _shown(cell, LONGEST_TEXT)) for each, cell in cells if "text" in each.kind],
            sides=[each for each in line.runs if each],
            side=side,
        )

    def _close(self, _: CloseRow) -> None:
        self._hide_run()
        self._opened = None
        self._channel.touch(TableState)


def _shown(cell: Cell, width: int) -> TableCell:
    return TableCell(text=clip(cell.text, width), tone=cell.tone)
