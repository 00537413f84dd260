"""Edits to ``with Scope`` blocks."""

import ast
from dataclasses import replace

from designer.graph import Edge, Kind
from designer.source.edits import AddScope, RemoveScope, UpdateScope
from designer.source.errors import EditError
from designer.source.sites import LinkSite, Site, Suite
from designer.source.text import Replacement
from designer.source.writing import placing
from designer.source.writing.draft import Draft
from designer.source.writing.guards import require_written_link
from designer.source.writing.links import mapping_as_written
from designer.source.writing.literals import replace_string
from designer.source.writing.statements import is_inline, reindent, remove_lines


def add_scope(draft: Draft, edit: AddScope) -> None:
    inside = {draft.node(name).name for name in edit.nodes}
    edges = [edge for edge in draft.graph.edges if edge.source in inside and edge.target in inside]
    if not edges:
        raise EditError("A scope holds edges, and none joins these nodes. Connect them first.")
    for edge in edges:
        require_written_link(draft.reading, edge)
        draft.intent.swap(edge, replace(edge, kind=edit.kind))
    written = [each for each in draft.reading.links if any(each.link is edge for edge in edges)]
    if run := _run_of_statements(draft, written, edit.kind):
        return _wrap(draft, run, edit.kind)
    moved: list[str] = []
    for edge, each in zip(edges, written, strict=True):
        moved += placing.link_lines(draft, replace(edge, kind=edit.kind), mapping_as_written(each), edit.kind)
    lines = draft.scoped(edit.kind, moved)
    placing.erase(draft, written)
    return draft.write([draft.insert(draft.reading.body, draft.block.statement.body[-1], lines)])


def update_scope(draft: Draft, edit: UpdateScope) -> None:
    scope = _scope(draft, edit.index)
    expect_kind(draft, scope, edit.kind)
    draft.write(replace_string(draft.document, scope.call.arguments["type"], edit.kind))


def remove_scope(draft: Draft, edit: RemoveScope) -> None:
    scope, document = _scope(draft, edit.index), draft.document
    assert scope.parent
    expect_kind(draft, scope, scope.parent.kind)
    body = scope.statement.body
    start, end = document.span(scope.statement)
    first = document.start(body[0])
    if len(body) == 1 and isinstance(body[0], ast.Pass):
        draft.write(draft.removal([(scope.statement, scope.parent)]))
    elif is_inline(document, body):
        draft.write([Replacement(start, first)])
    else:
        header = remove_lines(document, start, document.text.index(":", document.end(scope.call.node)))
        below = document.next_line(header.end - 1)
        draft.write([header, *reindent(document, below, end, document.indent(first), document.indent(start))])


def expect_kind(draft: Draft, suite: Suite, kind: Kind) -> None:
    """The edges written directly in a suite take its kind, unless they name their own."""
    for each in draft.reading.links:
        if each.site.suite is suite and isinstance(each.link, Edge) and each.site.call.value("type") is None:
            draft.intent.swap(each.link, replace(each.link, kind=kind))


def _scope(draft: Draft, index: int) -> Suite:
    scopes = draft.reading.scopes
    if not 0 <= index < len(scopes):
        raise EditError(f"There is no scope {index}: this graph has {len(scopes)}, numbered from 0.")
    scope = scopes[index]
    if len(scope.statement.items) > 1 or not isinstance(scope.call.value("type"), str):
        raise EditError(f"The scope on line {scope.statement.lineno} is not a plain Scope('kind'). Change it there.")
    return scope


def _run_of_statements(draft: Draft, written: list[LinkSite], kind: Kind) -> list[ast.stmt]:
    """Neighbouring statements that hold these edges and nothing that a scope around them would spoil."""
    document, suite = draft.document, written[0].site.suite
    body = suite.statement.body
    if any(each.site.suite is not suite for each in written):
        return []
    run = body[body.index(written[0].site.statement) : body.index(written[-1].site.statement) + 1]
    sites = [site for site in draft.reading.sites if site.statement in run]
    others = [each for each in draft.reading.links if each.site in sites and each not in written]
    fits = {site.statement for site in sites} == set(run) and all(_suits(site, kind) for site in sites)
    is_apart = document.begins_line(document.start(run[0])) and document.ends_line(document.end(run[-1]))
    return run if fits and is_apart and not any(isinstance(each.link, Edge) for each in others) else []


def _suits(site: Site, kind: Kind) -> bool:
    is_barred = kind == "decision" and site.call.value("for_each")
    return site.is_plain and site.call.value("type") in (None, kind) and not is_barred


def _wrap(draft: Draft, run: list[ast.stmt], kind: Kind) -> None:
    document = draft.document
    start, end = document.start(run[0]), document.end(run[-1])
    indent, at = document.indent(start), document.line_start(start)
    header = Replacement(at, at, indent + draft.scoped(kind, [])[0] + document.newline(at))
    draft.write([header, *reindent(document, start, end, indent, indent + draft.style.indent)])
