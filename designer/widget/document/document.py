"""What one editor has open: a graph, and the way down from it to the nested graph on show."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from designer.engine import DiagramSchema
from designer.errors import UsageError, choices
from designer.graph import Graph
from designer.source import Edit, EditError, RenameNode, Source, SourceError, StateClass
from designer.widget.document.buffers import Buffer, FileBuffer
from designer.widget.document.editing import apply_edits
from designer.widget.document.graphs import OpenGraph
from designer.widget.document.rebuilding import fresh_schema

_WATCH_SECONDS = 0.5

Renamed = Callable[[tuple[str, ...], str, str], None]


class Document:
    """Safe to use from any thread. Subscribers are called under the workspace's lock, and must not wait."""

    def __init__(self, root: OpenGraph, home: Buffer | None = None) -> None:
        """`home` is the cell that shows the editor."""
        self.root = root
        self.workspace = root.workspace
        self.lock = root.workspace.lock
        self._home = home
        self._path: tuple[str, ...] = ()
        self._used: dict[Buffer, None] = {}
        self._version: tuple[int, object] = (0, None)
        self._subscribers: list[Callable[[], None]] = []
        self._renamed: list[Renamed] = []
        self._closed = threading.Event()
        self._watcher: threading.Thread | None = None
        with self.lock:
            self.levels()
            self.workspace.listeners.append(self._notify)

    @property
    def key(self) -> tuple[int, str]:
        """Equal for all editors of one graph, also after its cell has run again."""
        return self.root.buffer.id, self.root.variable

    @property
    def path(self) -> tuple[str, ...]:
        return self._path[: len(self.levels()) - 1]

    @property
    def graph(self) -> OpenGraph:
        """The graph on show."""
        return self.levels()[-1]

    @property
    def source(self) -> Source:
        """The last source of the graph on show that could be read."""
        with self.lock:
            return self.graph.source

    @property
    def state_class(self) -> StateClass | None:
        with self.lock:
            return self.graph.state_class

    @property
    def built(self) -> Graph | None:
        """The outermost graph as it was last built. None for a file that has not run."""
        return self.root.built

    @property
    def shown_graph(self) -> Graph | None:
        return self.graph.built

    @property
    def namespace(self) -> dict[str, Any]:
        return self.graph.buffer.namespace

    @property
    def positions(self) -> dict[str, tuple[float, float]]:
        """Where the user has dragged elements of the graph on show."""
        return self.graph.notes.positions

    @property
    def buffers(self) -> list[Buffer]:
        """Every text that this editor has shown or changed."""
        with self.lock:
            for buffer in self.graph.other_definitions():
                self._use(buffer)
            return list(self._used)

    @property
    def version(self) -> int:
        """Changes with the picture, so that an edit made on an old one can be told."""
        with self.lock:
            now = (self.graph, self.graph.buffer.text, [each.text for each in self.graph.other_definitions()])
            if now != self._version[1]:
                self._version = (self._version[0] + 1, now)
            return self._version[0]

    def levels(self) -> list[OpenGraph]:
        """From the outermost graph to the one on show. It stops short where a nested node has gone."""
        with self.lock:
            levels = [self.root]
            try:
                while len(levels) <= len(self._path) and (inner := levels[-1].inner(self._path[len(levels) - 1])):
                    levels.append(inner)
            except SourceError:
                pass
            for graph in levels:
                if isinstance(graph.note_buffer, FileBuffer) and self._home is not None:
                    graph.keep_notes_in(self._home)
                self._use(graph.buffer)
                self._use(graph.note_buffer)
            return levels

    def subscribe(self, callback: Callable[[], None]) -> None:
        """Call back after an edit, a keystroke in a cell, and whenever a cell has run."""
        self._subscribers.append(callback)

    def renames(self, callback: Renamed) -> None:
        """Call back with the path of a graph, and the old and new name of one of its nodes."""
        self._renamed.append(callback)

    def fresh_schema(self) -> DiagramSchema:
        """The outermost graph as it is now written, built again only if that has changed. This runs user code."""
        self._look_at_disk()
        return fresh_schema(self.root)

    def show(self, path: Sequence[str]) -> None:
        with self.lock:
            graph = self.root
            for node in path:
                inner = graph.inner(node)
                if inner is None:
                    nested = [name for name, each in graph.source.nodes.items() if each.nested]
                    raise UsageError(f"{node!r} does not run a nested graph.{choices(node, nested, 'This graph')}")
                graph = inner
            self._path = tuple(path)
            self._notify()

    def apply(self, *edits: Edit, version: int | None = None) -> None:
        """Edit the graph on show. With `version`, only if it has not changed since."""
        with self.lock:
            if version not in (None, self.version):
                raise EditError("The code changed just before this edit, so it was not made. Make it again.")
            apply_edits(self.graph, edits)
            for edit in edits:
                if isinstance(edit, RenameNode):
                    self._follow(edit)

    def retype(self, text: str) -> None:
        """Replace the whole text of the graph on show."""
        with self.lock:
            self.graph.source.with_text(text)  # Refuses a text that is past the limits.
            self.workspace.write({self.graph.buffer: text}, typed=True)

    def can_undo(self, *, redo: bool = False) -> bool:
        return self.workspace.history.latest(self.buffers, undone=redo) is not None

    def undo(self, *, redo: bool = False) -> None:
        with self.lock:
            self._look_at_disk()
            history = self.workspace.history
            if step := history.latest(self.buffers, undone=redo):
                for buffer in step.after:
                    self._use(buffer)
                self.workspace.write(history.texts_across(step), step=step)

    def move(self, positions: dict[str, tuple[float, float]]) -> None:
        with self.lock:
            self.graph.note(positions=positions)
            self.workspace.notify()

    def close(self) -> None:
        with self.lock:
            if not self._closed.is_set():
                self._closed.set()
                self.workspace.listeners.remove(self._notify)
                self._subscribers.clear()

    def _follow(self, rename: RenameNode) -> None:
        old, new = f"node:{rename.name}", f"node:{rename.to}"
        if old in self.positions:
            # The old name keeps its place too, for Undo.
            self.move({**self.positions, new: self.positions[old]})
        for callback in self._renamed:
            callback(self.path, rename.name, rename.to)

    def _use(self, buffer: Buffer) -> None:
        self._used[buffer] = None
        if isinstance(buffer, FileBuffer) and self._watcher is None:
            self._watcher = threading.Thread(target=self._watch, name="designer-files", daemon=True)
            self._watcher.start()

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            self._look_at_disk()

    def _look_at_disk(self) -> None:
        with self.lock:
            for buffer in list(self._used):
                if isinstance(buffer, FileBuffer):
                    self.workspace.look_at_disk(buffer)

    def _notify(self) -> None:
        for callback in list(self._subscribers):
            callback()
