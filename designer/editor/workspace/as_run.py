"""What an editor runs beyond what the cells have run, so that an export can be that same code."""

import ast

from designer.editor.workspace.buffers import Buffer, CellBuffer
from designer.editor.workspace.finding import OpenGraphs
from designer.editor.workspace.foreign import ForeignGraph
from designer.editor.workspace.pending import pending_definitions
from designer.editor.workspace.rebuilding import is_outdated
from designer.host import Editing
from designer.source import Replacement, splice
from designer.source.document import ParsedText
from designer.source.namespace import as_schema
from designer.source.usage import usage_of


def editing_of(graphs: OpenGraphs, variable: str) -> Editing | None:
    """None if no editor has opened a graph of that name."""
    with graphs.texts.lock:
        schema = as_schema(graphs.texts.host.namespace.get(variable))
        named = [each for each in graphs.all if not isinstance(each, ForeignGraph) and each.variable == variable]
        if not named:
            return None
        root = next((each for each in named if schema is not None and schema in each.schemas), named[-1])
        written = [each for each in graphs.with_nested(root) if not each.is_read_only]
        statements = [each.statement for graph in written for each in pending_definitions(graph)]
        statements += filter(None, (graph.source.statement for graph in written))
        ours = set(map(ast.dump, statements))
        texts = {each: _as_run(each, ours) for each in graphs.texts.cells if each.text != each.ran}
        return Editing(
            texts=[(buffer.cell, text) for buffer, text in texts.items()],
            not_run=[buffer.label for buffer, text in texts.items() if text != buffer.text],
            rebuilt={each.variable for each in written if each.is_built_by_editor or is_outdated(graphs, each)},
            choices=root.notes.export if "export" in root.notes.model_fields_set else None,
        )


def _as_run(buffer: CellBuffer, ours: set[str]) -> str:
    """The cell as it ran, with those of its changes that the editor runs by itself."""
    ran, now = ParsedText(buffer.ran or ""), ParsedText(buffer.text)
    if now.error or ran.error:
        return buffer.text if ran.error else ran.text
    earlier = set(map(ast.dump, ran.tree.body))
    changed = [each for each in now.tree.body if ast.dump(each) not in earlier]
    taken = [each for each in changed if _is_ours(each, buffer, ours)]
    if taken == changed and usage_of(ran.tree).binds <= usage_of(now.tree).binds:
        return buffer.text
    edits, added = {}, ""
    for statement in taken:
        added += now.text[now.start(statement) : now.end(statement)]
        names = usage_of(statement).binds
        if old := next((each for each in reversed(ran.tree.body) if usage_of(each).binds == names), None):
            edits[old], added = Replacement(ran.start(old), ran.end(old), added), ""
        else:
            added += "\n"
    return f"{splice(ran.text, sorted(edits.values()))}\n{added}"


def _is_ours(statement: ast.stmt, buffer: Buffer, ours: set[str]) -> bool:
    return (syntax := ast.dump(statement)) in ours or syntax in buffer.redefined.values()
