"""What one editor has open: a graph, and the way down from it to the nested graph on show."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

from designer.editor.gestures.editing import edited_texts
from designer.editor.protocol.document import GraphNotes
from designer.editor.workspace.buffers import Buffer, CellBuffer, FileBuffer, ForeignSource
from designer.editor.workspace.foreign import ForeignRoot
from designer.editor.workspace.graphs import OpenGraph
from designer.editor.workspace.history import SavedPositions, UndoStep
from designer.editor.workspace.merging import merge
from designer.editor.workspace.page_text import page_text, retyped
from designer.editor.workspace.rebuilding import fresh_schema
from designer.editor.workspace.workspace import Workspace
from designer.errors import UsageError, choices
from designer.host import subscribe
from designer.runs.address import NodePath
from designer.source import Edit, EditError, RenameNode, RenameStateKey, Source, SourceError, StaleFileError

_WATCH_SECONDS = 0.5
_SAVE_ATTEMPTS = 3


class Document:
    """Safe to use from any thread."""

    def __init__(self, workspace: Workspace, root: OpenGraph, home: CellBuffer | None = None) -> None:
        """`home` is the cell that shows the editor."""
        self.workspace, self.root, self.home = workspace, root, home
        self.graphs, self.lock = workspace.graphs, workspace.lock
        self.renames: list[tuple[NodePath, NodePath]] = []
        """The old and the new path of each node, or ``State/`` key, that was renamed here."""
        self._path: NodePath = ()
        self._used: dict[Buffer, None] = {}
        self._version: tuple[int, object] = (0, None)
        self._subscriptions = ExitStack()
        self._closed = threading.Event()
        self._watcher: threading.Thread | None = None
        self.levels()

    @property
    def key(self) -> tuple[int, str]:
        """Equal for all editors of one graph, also after its cell has run again."""
        return self.root.buffer.id, self.root.variable

    @property
    def path(self) -> NodePath:
        return self._path[: len(self.levels()) - 1]

    @property
    def shown(self) -> OpenGraph:
        """The graph on show."""
        return self.levels()[-1]

    @property
    def own_notes(self) -> GraphNotes:
        """Those kept with the cell that shows the editor, wherever the graph is written."""
        return (self.home or self.root.buffer).notes.get(self.root.variable, GraphNotes())

    def note(self, **changes: object) -> None:
        with self.lock:
            (self.home or self.root.buffer).notes[self.root.variable] = self.own_notes.model_copy(update=changes)
            self.workspace.texts.mark_views_stale()

    @property
    def buffers(self) -> list[Buffer]:
        """Every text that this editor has shown or changed, and those of nested graphs with unwritten edits."""
        with self.lock:
            for buffer in (*self.shown.other_definitions(), *self.shown.linked):
                self._use(buffer)
            if needy := self.workspace.unwritten.needing_the_user():
                for graph in self.graphs.with_nested(self.root):
                    own = (graph.buffer, *graph.other_definitions(), *graph.linked)
                    self._used |= dict.fromkeys(each for each in needy if each in own)
            return list(self._used)

    @property
    def version(self) -> int:
        """Changes with the picture, so that an edit made on an old one can be told."""
        with self.lock:
            now = (self.shown, self.shown.buffer.text, [each.text for each in self.shown.other_definitions()])
            if now != self._version[1]:
                self._version = (self._version[0] + 1, now)
            return self._version[0]

    def levels(self) -> list[OpenGraph]:
        """From the outermost graph to the one on show. It stops short where a nested node has gone."""
        with self.lock:
            levels = [self.root]
            with suppress(SourceError):
                for node in self._path:
                    if (inner := self.graphs.inner(levels[-1], node)) is None:
                        break
                    levels.append(inner)
            for graph in levels:
                if isinstance(graph.note_buffer, FileBuffer | ForeignSource) and self.home is not None:
                    graph.keep_notes_in(self.home)
                self._use(graph.buffer)
                self._use(graph.note_buffer)
            return levels

    def subscribe(self, mark_stale: Callable[[], None]) -> None:
        """Have a view marked as stale after every change. That is done under the lock, and must not wait."""
        self._subscriptions.callback(subscribe(self.workspace.texts.views, mark_stale))

    def fresh_code(self) -> object:
        """The outermost graph as it is now written, built again only if that has changed. This runs user code."""
        if isinstance(self.root, ForeignRoot):
            return self.root.code
        self._look_at_disk()
        return fresh_schema(self.graphs, self.root)

    def show(self, path: Sequence[str]) -> None:
        with self.lock:
            graph = self.root
            for node in path:
                inner = self.graphs.inner(graph, node)
                if inner is None:
                    nested = [name for name, each in graph.graph.nodes.items() if each.nested]
                    raise UsageError(f"{node!r} does not run a nested graph.{choices(node, nested, 'This graph')}")
                graph = inner
            self._path = tuple(path)
            self.workspace.texts.mark_views_stale()

    def apply(self, *edits: Edit, version: int | None = None) -> None:
        """Edit the graph on show. With `version`, only if it has not changed since."""
        with self.lock:
            if version not in (None, self.version):
                raise EditError("The code changed just before this edit, so it was not made. Make it again.")
            graph = self.shown
            texts, source, is_unchecked = edited_texts(self.graphs, graph, edits)
            graph.linked.update(texts)
            if texts:
                self._write(UndoStep(self.root, graph, texts), {graph: source})
            if is_unchecked:
                graph.note(unchecked=True)
            for edit in edits:
                self._follow_rename(edit)

    def retype(self, buffer: Buffer, before: str, after: str) -> int | None:
        """Take in typing that turned one page text into another. Gives the line where it met a change, if it did."""
        with self.lock:
            attempts = _SAVE_ATTEMPTS
            while True:
                self._look_at_disk()
                merged = merge(before, after, page_text(buffer.text))
                text = retyped(buffer.text, merged.text)
                try:
                    if text != buffer.text:
                        self.shown.source.with_text(text)  # Refuses a text that is past the limits.
                        self._write(UndoStep(self.root, self.shown, {buffer: text}, typed=True), {})
                    return merged.clash
                except StaleFileError:
                    if not (attempts := attempts - 1):
                        raise

    def move(self, positions: SavedPositions, *, shown: SavedPositions | None = None) -> None:
        """With `shown`, the picture that the user has rearranged, this is a step to undo."""
        with self.lock:
            last = self._next_step(redo=False)
            tidies_again = (
                not positions and not self.shown.notes.positions and last is not None and last.places is not None
            )
            if shown is not None and not tidies_again:
                self.workspace.history.record(UndoStep(self.root, self.shown, places=(positions, shown)))
            self.shown.note(positions=positions)
            self.workspace.texts.mark_views_stale()

    def can_undo(self, *, redo: bool = False) -> bool:
        return self._next_step(redo=redo) is not None

    def undo(self, *, redo: bool = False) -> str | None:
        """Reverse this editor's last action, or make it again, and leave other people's changes as they are.

        If those are in the way, this raises `EditError`. The next call then passes over that step, and says so.
        """
        with self.lock:
            self._look_at_disk()
            history, verb = self.workspace.history, "Redo" if redo else "Undo"
            passed = None
            while step := self._next_step(redo=redo):
                try:
                    texts = step.texts_across()
                except EditError as obstacle:
                    if history.refused is not step:
                        history.refused = step
                        reason = f"{verb} changed nothing: {obstacle}. {verb} again to pass over this step."
                        raise EditError(f"{passed} {reason}" if passed else reason) from None
                    history.forget(step)
                    self.workspace.texts.mark_views_stale()
                    passed = f"{verb} passed over one step, because {obstacle}."
                else:
                    self._cross(step, texts)
                    break
            return passed

    def close(self) -> None:
        with self.lock:
            self._closed.set()
            self._subscriptions.close()

    def _next_step(self, *, redo: bool) -> UndoStep | None:
        return self.workspace.history.latest(self.root, self.buffers, undone=redo)

    def _write(self, step: UndoStep, parsed: dict[OpenGraph, Source]) -> None:
        step.there = self.workspace.write(step.here, parsed)
        for buffer in step.here:
            buffer.overtaken = None
        self.workspace.history.record(step)

    def _cross(self, step: UndoStep, texts: dict[Buffer, str]) -> None:
        for buffer in texts:
            self._use(buffer)
        before = self.workspace.write(texts)
        if step.places and step.graph:
            step.graph.note(positions=step.positions_across(step.graph.notes.positions))
        if step.editor is None:
            for buffer in texts:
                buffer.overtaken = None
        self.workspace.history.crossed(step, before)

    def _follow_rename(self, edit: Edit) -> None:
        if isinstance(edit, RenameStateKey):
            self.renames.append(((*self.path, f"State/{edit.key}"), (*self.path, f"State/{edit.to}")))
        elif isinstance(edit, RenameNode):
            self.renames.append(((*self.path, edit.name), (*self.path, edit.to)))
            positions = self.shown.notes.positions
            if at := positions.get(f"node:{edit.name}"):
                self.move({**positions, f"node:{edit.to}": at})  # The old name keeps its place too, for Undo.

    def _use(self, buffer: Buffer) -> None:
        self._used[buffer] = None
        if isinstance(buffer, CellBuffer) and buffer not in self.workspace.host.open_cells:
            self.workspace.host.open_cells.append(buffer)
        if isinstance(buffer, FileBuffer) and self._watcher is None:
            self._watcher = threading.Thread(target=self._watch, name="designer-files", daemon=True)
            self._watcher.start()

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            self._look_at_disk()

    def _look_at_disk(self) -> None:
        with self.lock:
            self.workspace.look_at_disk(self._used)
