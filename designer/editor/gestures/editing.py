"""Turn a batch of edits into new texts: each edit goes to the cell or file that it is about."""

from collections.abc import Sequence
from typing import NamedTuple

from designer.editor.gestures.conditions import require_function
from designer.editor.gestures.field_values import as_meant
from designer.editor.gestures.first_state_class import with_keys_in_use
from designer.editor.gestures.model_nodes import (
    branches_to_follow,
    continuing_branch,
    fitted_branch,
    require_other_agent,
    require_tool_in_reach,
    with_function_if_new,
)
from designer.editor.gestures.nesting import require_no_self_nesting
from designer.editor.gestures.ports import needs_port, with_free_port
from designer.editor.gestures.shared_state import renames_to_follow
from designer.editor.workspace.buffers import AbsentSource, Buffer
from designer.editor.workspace.finding import OpenGraphs
from designer.editor.workspace.graphs import OpenGraph
from designer.editor.workspace.models_in_use import model_to_reuse
from designer.source import (
    AddBranch,
    AddField,
    AddHandoff,
    AddModelNode,
    AddTool,
    Connect,
    Edit,
    EditError,
    RemoveField,
    RenameStateKey,
    SetChatOption,
    SetValidate,
    Source,
    UpdateEdge,
    UpdateField,
    UpdateTool,
)
from designer.source.edits import ChatEdit


class EditedTexts(NamedTuple):
    texts: dict[Buffer, str]
    """Only those that have changed."""
    source: Source
    is_unchecked: bool
    """Whether it took a ``validate=False`` to keep an unfinished graph from stopping Run All."""


def edited_texts(graphs: OpenGraphs, graph: OpenGraph, edits: Sequence[Edit]) -> EditedTexts:
    """What all of the edits make of the texts, or else `EditError`. Nothing is written."""
    if isinstance(graph.buffer, AbsentSource):
        raise graph.buffer.refusal()
    if not graph.is_readable:
        raise EditError(f"The canvas cannot edit until the code is mended. {graph.why_unreadable[0]}")
    batches: dict[Buffer, list[Edit]] = {graph.buffer: []}
    for edit in with_keys_in_use(edits, graphs, graph):
        if isinstance(edit, Connect | UpdateEdge) and edit.cond:
            require_function(edit.cond)
        if isinstance(edit, AddHandoff):
            require_other_agent(edit, graph)
        if isinstance(edit, AddTool | UpdateTool | AddHandoff) and edit.variable:
            require_tool_in_reach(edit, graph)
        batches.setdefault(_home_of(edit, graph) or graph.buffer, []).append(edit)
    source = _edited(graph.latest, batches.pop(graph.buffer), graph.buffer, graph)
    others = {home: _edited(graph.source_of(home), own, home, graph) for home, own in batches.items()}
    if any(isinstance(edit, SetChatOption) and edit.name == "choices" for edit in edits):
        source = source.apply(*branches_to_follow(graph, {**others, graph.buffer: source}))
    texts = {home: other.text for home, other in others.items()}
    require_no_self_nesting(graphs, graph, source)
    texts[graph.buffer] = source.text
    for user, rename in list(renames_to_follow(edits, graphs, graph)):
        texts[user.buffer] = _followed(user, texts.get(user.buffer, user.buffer.text), rename)
    if texts[graph.buffer] != source.text:
        source = source.with_text(texts[graph.buffer])
    source, is_unchecked = _keep_runnable(graph, source)
    texts[graph.buffer] = source.text
    return EditedTexts({buffer: text for buffer, text in texts.items() if text != buffer.text}, source, is_unchecked)


def _edited(source: Source, edits: list[Edit], home: Buffer, graph: OpenGraph) -> Source:
    """What an edit leaves open is decided on the text as the edits before it leave it."""
    waiting: list[Edit] = []
    for edit in edits:
        if isinstance(edit, AddField | UpdateField):
            source = source.apply(*waiting)
            waiting = [as_meant(edit, source.text, home)]
        elif isinstance(edit, Connect | UpdateEdge) and needs_port(edit):
            source = source.apply(*waiting)
            link = continuing_branch(edit, source) if isinstance(edit, Connect) else edit
            waiting = [with_free_port(link, source, graph)]
        elif isinstance(edit, AddBranch):
            source = source.apply(*waiting)
            waiting = [fitted_branch(edit, source, graph)]
        elif isinstance(edit, AddTool):
            source = source.apply(*waiting)
            waiting = [with_function_if_new(edit, source, home)]
        elif isinstance(edit, AddModelNode) and edit.options is None:
            waiting.append(edit.model_copy(update={"options": model_to_reuse(graph)}))
        else:
            waiting.append(edit)
    return source.apply(*waiting)


def _followed(user: OpenGraph, text: str, rename: RenameStateKey) -> str:
    try:
        return user.source.with_text(text).apply(rename).text
    except EditError as error:
        place = f"{user.variable}, in {user.buffer.label}"
        raise EditError(f"{rename.key!r} cannot be renamed in {place}. {error}") from None


def _home_of(edit: Edit, graph: OpenGraph) -> Buffer | None:
    if isinstance(edit, AddField | UpdateField | RemoveField):
        return graph.class_buffer(edit.cls)
    return graph.chat_buffer(edit.variable) if isinstance(edit, ChatEdit) and edit.variable else None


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
