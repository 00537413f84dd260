"""Make the files that the export dialog shows. What is saved or checked is always the very text that was shown."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from uuid import uuid4

from designer import export
from designer.debug import Debugger
from designer.editor.channel import Channel
from designer.editor.document import Document
from designer.editor.exporting.checks import BackgroundCheck
from designer.editor.exporting.data_sets import add_run
from designer.editor.exporting.saving import notebook_path, save
from designer.editor.protocol.export import (
    AddToDataSet,
    CheckExport,
    ChooseStatement,
    DoubtfulStatement,
    EndCheck,
    Export,
    ExportedFile,
    SaveExport,
    SaveOutcome,
)
from designer.editor.workspace.buffers import FileBuffer
from designer.editor.workspace.foreign import ForeignGraph
from designer.export import Exported, ExportError
from designer.export.checking.process import Check
from designer.export.live import kernel_script
from designer.export.python import module_name
from designer.export.recorded import RecordedRun
from designer.graph import Graph, GraphError

_PICTURES: dict[str, tuple[Callable[[Graph], str], str]] = {
    "svg": (export.to_svg, "svg"),
    "mermaid": (export.to_mermaid, "mmd"),
    "dot": (export.to_dot, "dot"),
}
_MOST_REMEMBERED = 8
"""Each page that shows the editor may have a dialog open."""


class ExportService:
    def __init__(self, channel: Channel, document: Document, debugger: Callable[[], Debugger]) -> None:
        self._document, self._debugger = document, debugger
        self._shown: dict[str, Exported] = {}
        self._check = BackgroundCheck(channel)
        channel.handle(Export, self._export)
        channel.handle(ChooseStatement, self._choose)
        channel.handle(SaveExport, self._save)
        channel.handle(CheckExport, self._start_check)
        channel.handle(AddToDataSet, lambda request: add_run(debugger(), request, document.workspace.host.namespace))
        channel.handle(EndCheck, lambda _: self._check.end())

    def close(self) -> None:
        self._check.end()

    @property
    def _notebook_folder(self) -> Path:
        notebook = notebook_path()
        return notebook.parent if notebook else Path.cwd()

    @property
    def _folder(self) -> Path:
        """That of the graph's code, whose neighbours an export may import."""
        buffer = self._document.root.buffer
        return buffer.file.path.absolute().parent if isinstance(buffer, FileBuffer) else self._notebook_folder

    def _export(self, request: Export) -> ExportedFile:
        made, identifier = self._make(request), uuid4().hex
        self._shown = dict([*self._shown.items(), (identifier, made)][-_MOST_REMEMBERED:])
        return ExportedFile(
            id=identifier,
            folder=str(self._folder),
            filename=made.filename,
            text=made.text,
            warnings=list(made.warnings),
            left_out=list(made.left_out),
            statements=[DoubtfulStatement(**asdict(each)) for each in made.statements],
            keys=list(made.keys),
        )

    def _make(self, request: Export) -> Exported:
        document = self._document
        if request.format == "html":
            return export.to_html(self._debugger())
        with document.lock:
            root, shown = document.root, document.shown.graph
            if not root.is_readable:
                raise GraphError(*root.why_unreadable, graph=root.graph.name)
            outermost, buffer = root.graph, root.buffer
        if request.format in _PICTURES:
            write, suffix = _PICTURES[request.format]
            return Exported(write(shown), f"{module_name(shown)}.{suffix}")
        if isinstance(root, ForeignGraph):
            raise ExportError(f"A {root.description.library} graph can be exported only as a picture or a run's page.")
        if request.format == "json":
            return Exported(export.to_json(outermost), f"{module_name(outermost)}.json")
        if request.format == "test":
            return export.to_pytest(self._debugger())
        host = document.workspace.host
        code = buffer.file.path if isinstance(buffer, FileBuffer) else kernel_script(host, root.variable)
        make = export.to_module if request.format == "py" else export.to_notebook
        return make(code, root.variable, buffer.namespace, choices=root.notes.export, keep_keys=request.keep_keys)

    def _choose(self, request: ChooseStatement) -> None:
        with self._document.lock:
            root = self._document.root
            choices = {**root.notes.export, request.id: request.keep}
            root.note(export={statement: keep for statement, keep in choices.items() if keep is not None})
            self._document.workspace.texts.mark_views_stale()

    def _save(self, request: SaveExport) -> SaveOutcome:
        sources = [each.file.path for each in self._document.workspace.texts.files]
        text = self._file(request.file).text
        return save(text, self._folder, request.filename, replace=request.replace, sources=sources)

    def _start_check(self, request: CheckExport) -> None:
        run = RecordedRun(self._debugger())
        self._check.start(request.file, Check(run, self._file(request.file), self._folder, self._notebook_folder))

    def _file(self, identifier: str) -> Exported:
        if identifier not in self._shown:
            raise ExportError("The kernel no longer has this file. Close the dialog, and export again.")
        return self._shown[identifier]
