"""Every change to an open text goes through here: from an editor, from a cell, or from the disk."""

from collections.abc import Iterable, Mapping
from functools import cache, partial

from designer.editor.workspace.as_run import editing_of
from designer.editor.workspace.buffers import Buffer, CellBuffer, FileBuffer
from designer.editor.workspace.finding import OpenGraphs
from designer.editor.workspace.graphs import OpenGraph
from designer.editor.workspace.history import UndoHistory, UndoStep
from designer.editor.workspace.merging import merge
from designer.editor.workspace.page_text import page_text
from designer.editor.workspace.rebuilding import expire, is_outdated
from designer.editor.workspace.texts import OpenTexts
from designer.editor.workspace.unwritten import UnwrittenEdits
from designer.host import Cell, Host
from designer.source import Source, SourceError, SourceFile, StaleFileError


class Workspace:
    """All that the editors of one kernel share. Hold `lock` to call anything here."""

    def __init__(self, host: Host) -> None:
        self.texts = OpenTexts(host)
        self.graphs = OpenGraphs(self.texts)
        self.history = UndoHistory()
        self.unwritten = UnwrittenEdits(self.texts)
        self.host, self.lock = host, self.texts.lock
        self._running: CellBuffer | None = None
        host.editing = partial(editing_of, self.graphs)
        host.text_to_run = self._text_to_run
        host.before_cell(self._cell_starts)
        host.after_cell(self._cell_ends)

    def write(self, texts: dict[Buffer, str], parsed: Mapping[OpenGraph, Source] = {}) -> dict[Buffer, str]:
        """Change all of these texts or none, and give them as they were. `parsed` saves reading a graph again."""
        before = {buffer: buffer.text for buffer in texts}
        if stale := self.look_at_disk(texts):
            raise StaleFileError(f"{stale[0].label} had changed on disk, so the edit was not made. Make it again.")
        try:
            # Saving a file can fail and writing a cell cannot.
            for buffer in sorted(texts, key=lambda each: isinstance(each, CellBuffer)):
                buffer.write(texts[buffer])
        except SourceError:
            for buffer in texts:
                if buffer.text != before[buffer]:
                    buffer.write(before[buffer])
            raise
        for buffer in texts:
            buffer.is_typed_in = False
        for graph, source in parsed.items():
            graph.take(source)
        for graph in list(self.graphs.all):
            used = {
                text for each in self.graphs.with_nested(graph) for text in (each.buffer, *each.other_definitions())
            }
            if not used.isdisjoint(texts) and is_outdated(self.graphs, graph):
                expire(self.graphs, graph)
        self.unwritten.keep()
        self.texts.mark_views_stale()
        return before

    def saw_cell(self, buffer: CellBuffer, text: str) -> None:
        """The cell always wins. An edit that it overtakes stays one Undo away."""
        earlier = buffer.in_cell
        if buffer.saw(text):
            self._cell_wins(buffer, earlier)
        self.unwritten.keep()
        self.texts.mark_views_stale()

    def look_at_disk(self, buffers: Iterable[Buffer]) -> list[Buffer]:
        """Take in the changes that were made to files elsewhere, and give the files that had one."""
        return [each for each in buffers if isinstance(each, FileBuffer) and self._read_again(each)]

    def _read_again(self, buffer: FileBuffer) -> bool:
        if not buffer.fault and not buffer.file.changed():
            return False
        fault, text = buffer.fault, buffer.text
        try:
            buffer.file = SourceFile.read(buffer.file.path) if fault else buffer.file.read_again()
            buffer.fault = None
        except SourceError as error:
            buffer.fault = str(error)
        if buffer.file.text != text:
            self._changed_outside(buffer, buffer.file.text)
            if buffer.is_standalone:
                buffer.has_run(None)
        if (fault, text) != (buffer.fault, buffer.text):
            self.texts.mark_views_stale()
        return text != buffer.text

    def _cell_wins(self, buffer: CellBuffer, earlier: str) -> None:
        """`earlier` is what the cell held before our edits, which may have reached it just ahead of the typing."""
        base, edited, held = map(page_text, (earlier, buffer.text, buffer.in_cell))
        if merge(base, edited, held) != (held, None):
            buffer.overtaken = buffer.text
            self.history.record(UndoStep(None, here={buffer: earlier}, there={buffer: buffer.text}))
        self._changed_outside(buffer, buffer.in_cell)

    def _changed_outside(self, buffer: Buffer, text: str) -> None:
        checked = [each for each in self.graphs.all if each.buffer is buffer and each.source.validates]
        buffer.text, buffer.is_typed_in = text, True
        for graph in checked:
            if graph.notes.unchecked and not graph.source.validates:
                graph.note(unchecked=False)

    def _text_to_run(self, cell: Cell) -> str:
        with self.lock:
            return self.unwritten.text_to_run(cell)

    def _cell_starts(self, cell: Cell) -> None:
        with self.lock:
            buffer = self.unwritten.running or self.texts.known_cell(cell) or self._pasted_into(cell)
            self._running = buffer
            if buffer is None:
                self.texts.mark_views_stale()
                return
            if buffer is not self.unwritten.running:
                self.unwritten.set_aside(buffer, cell.text)
                self.saw_cell(buffer, cell.text)
                if not buffer.is_written:
                    self._cell_wins(buffer, cell.text)
            buffer.cell = cell
            buffer.has_run(cell.text)

    def _pasted_into(self, cell: Cell) -> CellBuffer | None:
        waiting = (each for each in self.texts.cells if not each.is_written)
        buffer = next((each for each in waiting if each.text.strip() == cell.text.strip()), None)
        if buffer is not None:
            buffer.text = cell.text
        return buffer

    def _cell_ends(self) -> None:
        with self.lock:
            self.graphs.follow_variables(self._running)
            self._running = None
            if self.host.runs and self.host.running_cell is None:
                self.unwritten.cell_ended(self.host.runs[-1])
            self.texts.names_changed()


workspace_of = cache(Workspace)
