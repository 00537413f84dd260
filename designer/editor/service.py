"""A document, as the page sees and changes it."""

from collections.abc import Iterable

from designer.editor.channel import Channel
from designer.editor.code_pane import CodePane
from designer.editor.document import Document
from designer.editor.protocol.document import (
    ApplyEdits,
    CannotWriteCells,
    CatchUp,
    CellsEdited,
    CellText,
    Crumb,
    DismissOvertaken,
    DocumentState,
    LeftOver,
    Overtaken,
    ProblemView,
    SavePositions,
    SawCell,
    SettleLeftOver,
    ShowPath,
    Undo,
)
from designer.editor.workspace.buffers import Buffer, CellBuffer, FileBuffer, MissingSource
from designer.editor.workspace.drafts import Draft
from designer.editor.workspace.foreign import ForeignGraph, ForeignRoot
from designer.editor.workspace.metadata import to_save, with_saved
from designer.editor.workspace.not_run import UsedDefinitions
from designer.editor.workspace.page_text import page_text
from designer.editor.workspace.problems import cautions, problems_of
from designer.errors import UsageError
from designer.graph import Problem
from designer.values.collector import collector_paused


class DocumentService:
    def __init__(self, channel: Channel, document: Document) -> None:
        self._channel, self._document, self._workspace = channel, document, document.workspace
        self._definitions = UsedDefinitions(document.graphs, document.root)
        self._home_id = document.home and document.home.cell.id
        CodePane(channel, document)
        channel.handle(ApplyEdits, self._apply)
        channel.handle(Undo, lambda request: document.undo(redo=request.redo))
        channel.handle(ShowPath, lambda request: document.show(request.path))
        channel.handle(SavePositions, self._save_positions)
        channel.handle(SawCell, self._saw_cell)
        channel.handle(CatchUp, lambda _: None)
        channel.handle(DismissOvertaken, self._dismiss)
        channel.handle(CannotWriteCells, self._cannot_write_cells)
        channel.handle(SettleLeftOver, self._settle)
        channel.provide(DocumentState, self._state)
        document.subscribe(lambda: channel.touch(DocumentState))

    def _state(self) -> DocumentState:
        document = self._document
        with document.lock:
            levels, buffers = document.levels(), document.buffers
            graph, graphs, used = levels[-1], document.graphs, self._definitions.by_cell()
            sought = document.root.cells_to_find() if isinstance(document.root, ForeignRoot) else []
            followed = dict.fromkeys([document.home, *used, *sought])
            return DocumentState(
                version=document.version,
                path=list(document.path),
                crumbs=[Crumb(name=each.graph.name, kind=each.graph.kind) for each in levels],
                buffer=graph.buffer.id,
                label=graph.buffer.label,
                text=page_text(graph.buffer.text),
                readable=graph.is_readable,
                read_only=graph.is_read_only,
                source_missing=isinstance(graph.buffer, MissingSource),
                library=graph.description.library if isinstance(graph, ForeignGraph) else None,
                problems=[_problem_view(each) for each in problems_of(graphs, graph)],
                cautions=[_problem_view(each) for each in cautions(graphs, graph)],
                positions=graph.notes.positions,
                cells=_cell_texts(buffers),
                followed=_cell_texts(each for each in followed if each not in buffers),
                not_run=self._definitions.not_run(used),
                cells_run=len(self._workspace.host.runs),
                own_cells=self._own_cells(),
                file_faults=[each.fault for each in buffers if isinstance(each, FileBuffer) and each.fault],
                overtaken=[
                    Overtaken(label=each.label, text=each.overtaken) for each in buffers if each.overtaken is not None
                ],
                left_over=[
                    LeftOver(id=draft.id, label=buffer.label, text=draft.text)
                    for buffer, draft in self._left_over(buffers)
                ],
                written_by_running=any(
                    self._workspace.host.is_rewritten_by_running(each.cell)
                    for each in buffers
                    if isinstance(each, CellBuffer)
                ),
                can_undo=document.can_undo(),
                can_redo=document.can_undo(redo=True),
            )

    def _own_cells(self) -> list[str] | None:
        home, graphs = self._document.home, self._document.levels()
        if not any(home is graph.buffer or home in graph.other_definitions() for graph in graphs):
            return None
        return list(dict.fromkeys(run.id for run in self._workspace.host.runs if run.id and run.id != self._home_id))

    @collector_paused()
    def _apply(self, request: ApplyEdits) -> None:
        with self._document.lock:
            self._document.apply(*request.edits, version=request.version)
            cells = _cell_texts(self._document.buffers)
        self._channel.emit(CellsEdited(cells=cells))

    def _save_positions(self, request: SavePositions) -> None:
        with self._document.lock:
            if tuple(request.path) == self._document.path:
                self._document.move(request.positions, shown=request.shown)

    def _saw_cell(self, request: SawCell) -> None:
        with self._document.lock:
            buffer = next((each for each in self._workspace.texts.cells if each.id == request.buffer), None)
            if buffer is None:
                raise UsageError(f"The kernel has no cell {request.buffer}. Run the editor's cell again.")
            self._workspace.unwritten.page_cannot_write = False
            self._workspace.texts.found_in_page(buffer, request.id)
            buffer.notes, buffer.metadata = with_saved(buffer.notes, request.notes), request.notes
            self._workspace.saw_cell(buffer, request.text)

    def _cannot_write_cells(self, _request: CannotWriteCells) -> None:
        with self._document.lock:
            self._workspace.unwritten.page_cannot_write = True
            self._workspace.unwritten.keep()

    def _left_over(self, buffers: Iterable[Buffer]) -> list[tuple[CellBuffer, Draft]]:
        cells = (each for each in buffers if isinstance(each, CellBuffer))
        return [(buffer, draft) for buffer in cells for draft in self._workspace.unwritten.left_over(buffer)]

    def _settle(self, request: SettleLeftOver) -> int | None:
        with self._document.lock:
            for buffer, draft in self._left_over(self._document.buffers):
                if draft.id == request.id:
                    clash = self._document.retype(buffer, draft.base, draft.text) if request.put_back else None
                    self._workspace.unwritten.forget(draft)
                    self._workspace.texts.mark_views_stale()
                    return clash
            return None

    def _dismiss(self, _request: DismissOvertaken) -> None:
        with self._document.lock:
            for buffer in self._document.buffers:
                buffer.overtaken = None
            self._workspace.texts.mark_views_stale()


def _cell_texts(buffers: Iterable[Buffer | None]) -> list[CellText]:
    return [_cell_text(each) for each in buffers if isinstance(each, CellBuffer)]


def _cell_text(buffer: CellBuffer) -> CellText:
    return CellText(
        buffer=buffer.id,
        label=buffer.label,
        id=buffer.cell.id,
        number=buffer.cell.number,
        text=buffer.text,
        replaces=None if buffer.is_written else buffer.in_cell,
        notes=to_save(buffer.notes, buffer.metadata),
    )


def _problem_view(problem: Problem) -> ProblemView:
    return ProblemView(
        message=problem.message,
        hint=problem.hint,
        line=problem.location.line if problem.location else None,
        nodes=list(problem.nodes),
        edges=list(problem.edges),
        keys=list(problem.keys),
    )
