"""`Designer`: the editor and debugger for one graph, as a widget."""

import os
from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any, Literal, Self

from designer.debug import STEP_LIMIT, Debugger
from designer.editor import canvas
from designer.editor.canvas.still import still_picture
from designer.editor.document import Document
from designer.editor.exporting import ExportService
from designer.editor.protocol.export import ReadStillPicture
from designer.editor.run import RunController, RunOptions
from designer.editor.service import DocumentService
from designer.editor.workspace.buffers import AbsentSource
from designer.editor.workspace.finding import OpenGraphs
from designer.editor.workspace.foreign import ForeignGraph
from designer.editor.workspace.graphs import OpenGraph
from designer.editor.workspace.pending import at_next_run
from designer.editor.workspace.workspace import workspace_of
from designer.engine import DiagramSchema
from designer.errors import UsageError
from designer.host import Cell, current_host
from designer.runs.budget import Budget
from designer.source import Edit, Source, SourceError, parse
from designer.store import Store, open_store
from designer.widget.frontend import Frontend


class Designer(Frontend):
    """Edit a graph on a canvas, and step through its runs. To show it, make it the last line of a notebook cell.

    >>> from designer import Define, Designer, V
    >>> with Define("voice") as Voice:
    ...     V("shout", str.upper, inputs=["Start"], outputs=["End"])
    >>> Designer(Voice, input="hello")
    <Designer of 'voice'>

    Edits are written to the cell or file that defines the graph. Running the editor's cell again closes it, and the new
    editor takes over its run.

    - `schema` may also be a `Debugger`, whose run is then shown, or a compiled LangGraph graph, which can be debugged
      but not edited. `config` and `context` are for LangGraph, as in its ``invoke``.
    - `input` and `state` are what a run begins with. `store` and `executor` are as for `DiagramSchema.create`.
    - Nodes run on a worker thread. Give ``thread="kernel"`` if they use objects that work only on the kernel's.
    - A run pauses by itself after `step_limit` steps in one go, and stops when it has spent `max_cost` dollars.
    """

    def __init__(
        self,
        schema: object,
        input: object = None,
        state: object = None,
        store: Store | str | os.PathLike[str] | None = None,
        *,
        thread: Literal["worker", "kernel"] = "worker",
        step_limit: int | None = STEP_LIMIT,
        executor: Executor | None = None,
        max_cost: float | None = None,
        config: Mapping[str, Any] | None = None,
        context: object = None,
    ) -> None:
        if thread not in ("worker", "kernel"):
            raise UsageError(f"thread must be 'worker' or 'kernel', not {thread!r}.")
        debugger = None
        for_library = {
            name: value for name, value in {"config": config, "context": context}.items() if value is not None
        }
        if isinstance(schema, Debugger):
            debugger, schema, target = schema, schema.schema, schema.driver.target
            input, for_library = target.first_input if input is None else input, target.library_options | for_library
        options = RunOptions(
            input,
            state,
            None if store is None else open_store(store),
            thread,
            step_limit,
            executor,
            Budget(max_cost).limit,
            for_library,
        )
        host = current_host()
        workspace = workspace_of(host)
        self._cell = host.running_cell
        with workspace.lock:
            workspace.look_at_disk(each for each in workspace.texts.files if each.is_standalone)
            graph = _opened(workspace.graphs, schema)
            if options.for_library and not isinstance(graph, ForeignGraph):
                raise UsageError(f"{min(options.for_library)} is only for a LangGraph graph.")
            self._document = Document(workspace, graph, self._cell and workspace.texts.of_cell(self._cell))
        # ipywidgets opens its comm through an instance method of the same name as our class method.
        self.__dict__["open"] = super().open
        super().__init__()
        DocumentService(self._channel, self._document)
        self._run = RunController(self._channel, self._document, host, options)
        draw_canvas = canvas.attach(self._channel, self._document, self._run.input_of)
        self._still_picture = partial(still_picture, self._document, draw_canvas)
        if debugger is not None:
            self._run.session.take_over(debugger)
        else:
            with self._run.session.lock:
                self._run.session.take_library_options()
        self._exports = ExportService(self._channel, self._document, lambda: self._run.session.shown().debugger)
        self._channel.handle(ReadStillPicture, lambda _: self._still_picture())
        self._is_replaced = False
        self._stop_watching = host.before_cell(self._close_if_replaced)

    @classmethod
    def open(cls, path: str | os.PathLike[str], graph: str | None = None, **options: Any) -> Self:
        """Open a graph in a Python file. The file is not run until the graph is.

        `graph` is the name after ``as``, and by default the file's last graph. `options` are those of `Designer`.
        """
        workspace = workspace_of(current_host())
        with workspace.lock:
            workspace.look_at_disk([file := workspace.texts.of_file(path)])
            opened = workspace.graphs.in_text(file, graph)
            if opened.source.block is None and opened.source.syntax_error is None:
                raise SourceError(f"{path} defines no graph. A graph is a `with Define(...) as Name:` block.")
        return cls(opened, **options)

    @property
    def source(self) -> Source:
        """The graph's text as it now stands, parsed. Of a ready-made graph, which has none, only the structure."""
        with self._document.lock:
            root = self._document.root
            if isinstance(root.buffer, AbsentSource):
                source = parse(root.buffer.text)
                source.graph = root.graph
                return source
            return at_next_run(root) if root.is_readable else root.latest

    @property
    def schema(self) -> Any:
        """The graph as the canvas shows it, built again first if it has been edited."""
        return self._document.fresh_code()

    @property
    def debugger(self) -> Debugger:
        """The run on show. If there is none, one is started and paused before Start."""
        return self._run.debugger

    def edit(self, *edits: Edit) -> None:
        """Make edits from `designer.source` to the graph on show, as a gesture on the canvas would."""
        self._document.apply(*edits)

    def close(self) -> None:
        """End the editor's run, its threads and its link to the page. The graph and its edits stay."""
        if vars(self).get("_stop_watching") and self.comm is not None:
            self._stop_watching()
            self._exports.close()
            self._run.close(is_replaced=self._is_replaced)
            self._document.close()
        super().close()

    def __repr__(self) -> str:
        return f"<Designer of {self._document.root.graph.name!r}>"

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        self._run.session.is_displayed = True
        bundle = super()._repr_mimebundle_(**kwargs)
        return bundle and (bundle[0] | self._still_picture(), bundle[1])

    def _close_if_replaced(self, cell: Cell) -> None:
        if self._cell is not None and cell.id is not None and cell.id == self._cell.id:
            self._is_replaced = True
            self.close()


def _opened(graphs: OpenGraphs, schema: object) -> OpenGraph:
    if isinstance(schema, OpenGraph):
        return schema
    if isinstance(schema, DiagramSchema):
        return graphs.of_schema(schema)
    if foreign := graphs.of_foreign(schema):
        return foreign
    hint = (
        "Designer.open(path) opens a file." if isinstance(schema, str | os.PathLike) else "Pass `Name`, not `Name()`."
    )
    raise UsageError(
        "Designer needs a compiled LangGraph graph, or the Name of a `with Define(...) as Name:` block, "
        f"not a {type(schema).__name__}. {hint}"
    )
