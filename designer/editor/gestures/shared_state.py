"""Carry a change to a state key into every graph that has the class, or refuse it if something would break."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from designer.editor.catalog.reflection import type_text
from designer.editor.gestures.key_uses import UsableCode
from designer.editor.workspace.buffers import Buffer
from designer.editor.workspace.finding import OpenGraphs
from designer.editor.workspace.graphs import OpenGraph
from designer.editor.workspace.texts import OpenTexts
from designer.host import Cell
from designer.source import AddField, Edit, EditError, RemoveField, RenameStateKey, SourceError, UpdateField, parse
from designer.source.namespace import as_schema, class_of, graph_of
from designer.source.source import blocks_in

_Class = Literal["same", "namesake", "unknown"]


class _User(NamedTuple):
    graph: OpenGraph
    definitions: UsableCode
    is_direct: bool
    """False if it has the class through a subclass, an alias or an instance, which the editor cannot make again."""

    def __str__(self) -> str:
        return f"{self.graph.variable}, in {self.graph.buffer.label},"


def link_users(graphs: OpenGraphs, graph: OpenGraph, key: str) -> None:
    """Ahead of a rename, so that it is made on what the cells hold and not on what they last ran."""
    if (cls := graph.source.state_class_name) and (home := graph.class_buffer()):
        users = (user.graph for user in _users(graphs, graph, cls, home))
        graph.linked.update(user.buffer for user in users if key in user.buffer.text)
        graphs.texts.mark_views_stale()


def renames_to_follow(
    edits: Sequence[Edit], graphs: OpenGraphs, graph: OpenGraph
) -> Iterator[tuple[OpenGraph, RenameStateKey]]:
    """The further edits that a batch needs, each with its graph. Raises `EditError` if the batch would break one."""
    renamed = {(edit.name, edit.to) for edit in edits if isinstance(edit, UpdateField)}
    for edit in edits:
        if isinstance(edit, RenameStateKey) and edit.key != edit.to and (edit.key, edit.to) not in renamed:
            _require_unnamed(UsableCode(graphs, graph), edit.key, "renamed")
        elif isinstance(edit, AddField | UpdateField | RemoveField) and (home := graph.class_buffer(edit.cls)):
            for user, rename in _consequences(edit, graphs, graph, home):
                if user is not graph or rename not in edits:
                    yield user, rename


def _consequences(
    edit: AddField | UpdateField | RemoveField, graphs: OpenGraphs, graph: OpenGraph, home: Buffer
) -> Iterator[tuple[OpenGraph, RenameStateKey]]:
    key, cls = edit.name, graph.source_of(home).state_class(edit.cls)
    old = next((field for field in cls.fields if field.name == key), None) if cls else None
    is_removed = isinstance(edit, RemoveField)
    to = edit.to if isinstance(edit, UpdateField) and edit.to != key else None
    is_retyped = bool(old and isinstance(edit, UpdateField)) and any(
        getattr(edit, part) not in (None, getattr(old, part)) for part in ("type", "append")
    )
    is_required = not edit.default if isinstance(edit, AddField) else bool(old and old.default) and _clears(edit)
    if not (is_required or (old and (is_removed or is_retyped or to))):
        return
    by_hand = f"Change {edit.cls} in {home.label} by hand, if that is meant."
    for user in _users(graphs, graph, edit.cls, home):
        is_other, is_linked = user.graph is not graph, key in user.graph.source.graph.state_keys
        if is_other and is_required:
            raise EditError(f"{user} also has {edit.cls}, and would not start without {key!r}. Give it a default.")
        if is_removed or to or (is_other and is_retyped):
            verb = "removed" if is_removed else "renamed" if to else "retyped"
            _require_unnamed(user.definitions, key, verb, followed_in=edit.cls if to else None)
            if is_other and is_linked and (is_removed or is_retyped or not user.is_direct):
                raise EditError(f"{key!r} cannot be {verb} here, because {user} also uses it. {by_hand}")
        if to and is_other and is_linked and to in user.graph.source.graph.state_keys:
            raise EditError(f"{user} uses both {key!r} and {to!r}. Choose another name.")
        if to and user.is_direct:
            yield user.graph, RenameStateKey(key=key, to=to)


def _clears(edit: UpdateField | RemoveField) -> bool:
    return isinstance(edit, UpdateField) and edit.default == ""


def _require_unnamed(definitions: UsableCode, key: str, verb: str, followed_in: str | None = None) -> None:
    for use in definitions.key_uses():
        if use.key == key and (followed_in is None or use.in_class != followed_in):
            raise EditError(f"{key!r} cannot be {verb} while code names it: {use.place}. Change and run that first.")


def _users(graphs: OpenGraphs, graph: OpenGraph, cls: str, home: Buffer) -> Iterator[_User]:
    texts: dict[Buffer, _Class] = {}
    if not home.is_standalone:
        texts = dict.fromkeys(_files(graphs, cls), "same")
        texts |= _cells(graphs.texts, cls, home)
    for buffer, which in (texts | {graph.buffer: "same", home: "same"}).items():
        blocks = () if which == "namesake" else blocks_in(buffer.text) or blocks_in(buffer.ran or "")
        for variable in dict.fromkeys(block.variable or block.name for block in blocks):
            is_own = (buffer, variable) == (graph.buffer, graph.variable)
            other = graph if is_own else graphs.in_text(buffer, variable)
            definitions, name = UsableCode(graphs, other), other.source.state_class_name
            if cls in definitions.lineage(name) and other.class_buffer(cls) in (home, None):
                with suppress(SourceError):  # Tied to its text, a schema is built again at its next use.
                    if schema := as_schema(buffer.namespace.get(variable)):
                        graphs.of_schema(schema)
                yield _User(other, definitions, which == "same" and name == cls)


def _files(graphs: OpenGraphs, cls: str) -> Iterator[Buffer]:
    """Those of the imported graphs that have a class of this name."""
    host = graphs.texts.host
    for schema in filter(None, map(as_schema, list(host.namespace.values()))):
        built = graph_of(schema)
        is_imported = built and built.location and not host.cell_of(built.location.file)
        if built and is_imported and cls in map(type_text, inspect.getmro(class_of(built.state))):
            with suppress(SourceError):
                yield graphs.of_schema(schema).buffer


def _cells(texts: OpenTexts, cls: str, home: Buffer) -> dict[Buffer, _Class]:
    """The cells that have a graph, and which class of this name each ran with.

    A run from before the editor was loaded has no id, so it may be an older text of any cell.
    """
    present = {cell.id or cell.number: cell for cell in texts.host.cells()}
    found: dict[str | int | None, tuple[Cell, set[str | None], _Class]] = {}
    which: _Class = "same"
    for run in (run for run in texts.host.runs if (run.id or run.number) in present):
        text = present[run.id or run.number].text
        if cls in text and parse(text).state_class(cls):
            which = "same" if texts.of_cell(run) is home else "namesake" if run.id else "unknown"
        if variables := {block.variable for block in blocks_in(text)}:
            found = {key: each for key, each in found.items() if each[0].id or not each[1] <= variables}
            found[run.id or run.number] = run, variables, which
    return {texts.of_cell(run): which for run, _, which in found.values()}
