"""Turn a batch of edits into new texts: each edit goes to the cell or file that it is about."""

from collections.abc import Sequence

from designer.source import (
    AddField,
    Edit,
    EditError,
    RemoveField,
    SetChatOption,
    SetPrompt,
    SetValidate,
    Source,
    UpdateField,
    parse,
)
from designer.widget.document.buffers import Buffer
from designer.widget.document.graphs import OpenGraph


def apply_edits(graph: OpenGraph, edits: Sequence[Edit]) -> None:
    """All or nothing, as one step to undo."""
    if not graph.is_readable:
        raise EditError(f"The canvas cannot edit until the code is mended. {graph.problems[0]}")
    batches: dict[Buffer, list[Edit]] = {graph.buffer: []}
    for edit in edits:
        batches.setdefault(_home_of(edit, graph) or graph.buffer, []).append(edit)
    source = graph.latest.apply(*batches.pop(graph.buffer))
    texts = {buffer: parse(buffer.text, filename=buffer.label).apply(*own).text for buffer, own in batches.items()}
    source, unchecked = _keep_runnable(graph, source)
    texts[graph.buffer] = source.text
    changed = {buffer: text for buffer, text in texts.items() if text != buffer.text}
    earlier = graph.latest
    graph.take(source)
    try:
        if changed:
            graph.workspace.write(changed)
    except BaseException:
        graph.take(earlier)
        raise
    if unchecked:
        graph.note(unchecked=True)


def _home_of(edit: Edit, graph: OpenGraph) -> Buffer | None:
    if isinstance(edit, AddField | UpdateField | RemoveField):
        return graph.class_buffer(edit.cls)
    return graph.chat_buffer(edit.variable) if isinstance(edit, SetChatOption | SetPrompt) and edit.variable else None


def _keep_runnable(graph: OpenGraph, source: Source) -> tuple[Source, bool]:
    """An unfinished graph must not stop Run All. Also tells whether that took a ``validate=False``."""
    if graph.defers_checks or source.block is None or not source.complete:
        return source, False
    unfinished = bool(source.unfinished)
    if unfinished and source.validates:
        return source.apply(SetValidate(enabled=False)), True
    if not unfinished and not source.validates and graph.notes.unchecked:
        return source.apply(SetValidate(enabled=True)), False
    return source, False
