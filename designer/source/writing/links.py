"""Edits to edges and to the reads and writes of the state."""

import ast
import re
from dataclasses import replace

from designer.errors import choices
from designer.graph import Binding, Edge, EdgeSyntaxError, Graph, Kind
from designer.graph.builder import as_link
from designer.graph.grammar import is_name, parse_mapping
from designer.graph.mapping import DEFAULT_MAPPING, PortMapping
from designer.source.calls import Code, literal
from designer.source.edits import Connect, Disconnect, RenameStateKey, UpdateEdge
from designer.source.errors import EditError
from designer.source.sites import End, Link, LinkSite, ends, fits_edge_string, links_of, on_error_of
from designer.source.text import Replacement, Span
from designer.source.writing import placing
from designer.source.writing.brackets import Brackets, set_argument
from designer.source.writing.draft import Draft
from designer.source.writing.guards import require_unused_by_code, require_written_link
from designer.source.writing.intent import link_facts, meaning
from designer.source.writing.literals import replace_expression, replace_in_string


def connect(draft: Draft, edit: Connect) -> None:
    add_link(draft, *new_link(draft, edit))


def add_link(draft: Draft, link: Link, mapping_text: str) -> None:
    _require_new(draft, link)
    draft.intent.links.append(link)
    draft.write(placing.declare(draft, link, mapping_text))


def new_link(draft: Draft, edit: Connect) -> tuple[Link, str]:
    """The link, and the text of its mapping."""
    source, target = _end(draft, edit.source), _end(draft, edit.target)
    mapping, mapping_text = _mapping(edit.mapping)
    cond = draft.optional(edit.cond, "a condition")
    on_error = draft.error_types(edit.on_error)
    kind = edit.kind or ("decision" if cond or on_error else kind_beside(draft.graph, source, target))
    return _link(source, target, kind, mapping, cond, on_error), mapping_text


def disconnect(draft: Draft, edit: Disconnect) -> None:
    link = _find(draft, edit)
    draft.intent.links = [other for other in draft.intent.links if other is not link]
    written = (each for each in draft.reading.links if each.ends == ends(link))
    placing.erase(draft, [each for each in written if each.link is link or each.link is None])


def update_edge(draft: Draft, edit: UpdateEdge) -> None:
    old = _find(draft, edit)
    source = ends(old)[0] if edit.new_source is None else _end(draft, edit.new_source)
    target = ends(old)[1] if edit.new_target is None else _end(draft, edit.new_target)
    written = [each for each in draft.reading.links if each.link is old]
    mapping, mapping_text = (
        (old.mapping, mapping_as_written(written[0])) if edit.mapping is None else _mapping(edit.mapping)
    )
    cond = old.cond if edit.cond is None else draft.optional(edit.cond, "a condition")
    old_kind = old.kind if isinstance(old, Edge) else kind_beside(draft.graph, source, target)
    on_error = on_error_of(old) if edit.on_error is None else draft.error_types(edit.on_error)
    new = _link(source, target, edit.kind or ("decision" if cond or on_error else old_kind), mapping, cond, on_error)
    if link_facts(new) == link_facts(old):
        return
    _require_new(draft, new, old)
    draft.intent.swap(old, new)
    first, *repeats = written
    if not repeats and _can_stay(draft, first, new):
        _update_in_place(draft, first, old, new, mapping_text)
    elif not repeats and first.side and _keeps_its_turn(draft.graph, old, new):
        lines = placing.link_lines(draft, new, mapping_text, first.site.suite.kind)
        draft.write([*placing.entry_removal(draft, first), draft.insert(first.site.suite, first.site.statement, lines)])
    else:
        placing.erase(draft, written)
        draft.write(placing.declare(draft, new, mapping_text))


def rename_state_key(draft: Draft, edit: RenameStateKey) -> None:
    old, reading = End(edit.key, True), draft.reading
    _require_key(edit.to)
    require_unused_by_code(reading, old)
    draft.intent.links = [
        replace(link, key=edit.to) if isinstance(link, Binding) and link.key == edit.key else link
        for link in draft.intent.links
    ]
    changes = rename_in_strings(draft, old, edit.to)
    state = reading.block.call.arguments.get("state")
    given = [each for each in state.keywords if each.arg == edit.key] if isinstance(state, ast.Call) else []
    starts = [draft.document.start(each) for each in given]
    draft.write([*changes, *(Replacement(start, start + len(edit.key), edit.to) for start in starts)])
    draft.intent.set(state=draft.graph.state)


def rename_in_strings(draft: Draft, old: End, to: str) -> list[Replacement]:
    return [
        change
        for written in draft.reading.links
        for end in written.parsed.ends
        if End(end.name, end.is_state) == old
        for change in replace_in_string(draft.document, written.string, Span(*end.span), to)
    ]


def mapping_as_written(written: LinkSite) -> str:
    text = literal(written.string)[slice(*written.parsed.mapping_span)]
    return _mapping(text)[1]


def end_named(graph: Graph, text: str) -> End:
    found = re.fullmatch(r"[Ss]tate/(.*)", text, re.DOTALL)
    return End(_require_key(found[1]), True) if found and text not in graph.nodes else End(text)


def _end(draft: Draft, text: str) -> End:
    end = end_named(draft.reading.graph, text)
    if not end.is_state and not fits_edge_string(end):
        draft.node(text)
    return end


def _require_key(key: str) -> str:
    if not is_name(key):
        raise EditError(f"{key!r} cannot be a state key. Use letters, digits and _.")
    return key


def _mapping(text: str | None) -> tuple[PortMapping, str]:
    text = " ".join((text or "").split())
    try:
        mapping = parse_mapping(text)
    except EdgeSyntaxError as error:
        raise EditError(str(error)) from None
    return (mapping, text if text.startswith("(") else f"({text})") if text else (DEFAULT_MAPPING, "")


def _link(source: End, target: End, kind: Kind, mapping: PortMapping, cond: Code | None, on_error: Code | None) -> Link:
    if source.is_state and target.is_state:
        raise EditError(f"{source} and {target} are both state keys, and one end of an edge must be a node.")
    if on_error and (source.is_state or target.is_state):
        raise EditError("An error edge leads from one node to another. Use the state in the node after it.")
    edge = Edge(source.name, target.name, kind, mapping, cond, on_error=on_error)
    return as_link(edge, source.is_state, target.is_state)


def kind_beside(graph: Graph, source: End, target: End) -> Kind:
    """All the edges on one side of a node must be of one kind."""
    beside = [*graph.outgoing.get(source.name, ()), *graph.incoming.get(target.name, ())]
    return beside[0].kind if beside else graph.kind


def _require_new(draft: Draft, link: Link, replacing: Link | None = None) -> None:
    source, target = ends(link)
    for other in links_of(draft.graph):
        if other is replacing or ends(other) != (source, target):
            continue
        if isinstance(link, Edge) or link_facts(other) == link_facts(link):
            raise EditError(f"There is already an edge from {str(source)!r} to {str(target)!r}. Change that one.")


def _find(draft: Draft, edit: Disconnect | UpdateEdge) -> Link:
    source, target = _end(draft, edit.source), _end(draft, edit.target)
    links = links_of(draft.graph)
    found = [link for link in links if ends(link) == (source, target)]
    between = f"from {edit.source!r} to {edit.target!r}"
    if not found:
        targets = [str(ends(link)[1]) for link in links if ends(link)[0] == source]
        raise EditError(f"There is no edge {between}.{choices(edit.target, targets, f'Leaving {edit.source!r}, it')}")
    if (edit.index is None and len(found) > 1) or not 0 <= (edit.index or 0) < len(found):
        raise EditError(f"Give an index from 0 to {len(found) - 1}, to choose among the edges {between}.")
    link = found[edit.index or 0]
    require_written_link(draft.reading, link)
    return link


def _can_stay(draft: Draft, written: LinkSite, new: Link) -> bool:
    """Whether the string and the call that hold a link can hold its new form."""
    for position, (before, after) in enumerate(zip(written.ends, ends(new), strict=True)):
        is_own = written.side == ("inputs" if position else "outputs")
        if before != after and (is_own or before.is_state != after.is_state or not fits_edge_string(after)):
            return False
    if written.side and isinstance(new, Edge) and (new.on_error or new.kind != written.site.suite.kind):
        return False
    return draft.defined_by(new.cond, on_error_of(new)) <= draft.document.start(written.site.statement)


def _keeps_its_turn(graph: Graph, old: Link, new: Link) -> bool:
    """Under first_match, a condition that moves to another statement must stay near its place in the order."""
    return graph.first_match and isinstance(new, Edge) and new.cond is not None and ends(old)[0] == ends(new)[0]


def _update_in_place(draft: Draft, written: LinkSite, old: Link, new: Link, mapping: str) -> None:
    index, style = draft.reading.links.index(written), draft.style
    draft.write(_string_changes(draft, written, old, new, mapping))
    if meaning(new.cond) != meaning(old.cond):
        draft.write(_condition_changes(draft, draft.reading.links[index], new.cond))
    if meaning(on_error := on_error_of(new)) != meaning(on_error_of(old)):
        text = on_error.text if on_error else None
        draft.write(set_argument(draft.document, draft.reading.links[index].site.call, "on_error", text))
    if isinstance(new, Edge) and isinstance(old, Edge) and new.kind != old.kind:
        kind = None if new.kind == written.site.suite.kind else style.string(new.kind)
        draft.write(set_argument(draft.document, draft.reading.links[index].site.call, "type", kind))


def _string_changes(draft: Draft, written: LinkSite, old: Link, new: Link, mapping: str) -> list[Replacement]:
    parsed = written.parsed
    named = {None: ends(new), "outputs": ends(new)[1:], "inputs": ends(new)[:1]}[written.side]
    parts = [(end.span, to.name) for end, to in zip(parsed.ends, named, strict=True) if end.name != to.name]
    if new.mapping != old.mapping:
        start, end = parsed.mapping_span
        parts.append(((start if mapping else parsed.ends[-1].span[1], end), mapping))
    return [
        change
        for span, text in parts
        for change in replace_in_string(draft.document, written.string, Span(*span), text)
    ]


def _condition_changes(draft: Draft, written: LinkSite, cond: Code | None) -> list[Replacement]:
    document, entry = draft.document, written.entry
    if entry is None:
        by_position = draft.style.by_position("cond", False)
        return set_argument(document, written.site.call, "cond", cond.text if cond else None, by_position=by_position)
    if not isinstance(entry, ast.Tuple | ast.List):
        start, end = document.span(entry)
        opening, closing = ("[(", ")]") if entry in written.site.call.arguments.values() else ("(", ")")
        return [Replacement(start, start, opening), Replacement(end, end, f", {cond}{closing}")]
    brackets = Brackets(document, entry)
    if cond is None:
        return brackets.remove(entry.elts[1]) if brackets.has_trailing_comma else brackets.unwrap()
    return [replace_expression(document, entry.elts[1], cond.text)] if entry.elts[1:] else brackets.insert(cond.text)
