"""Edits to nodes."""

import ast
from collections.abc import Collection
from dataclasses import replace

from designer.graph import Binding, Edge, Node
from designer.graph.mapping import Port
from designer.graph.model import END, START
from designer.graph.policy import NO_POLICY, Policy
from designer.source.calls import literal
from designer.source.edits import AddNode, RemoveNode, RenameNode, UpdateNode
from designer.source.errors import EditError
from designer.source.sites import End, Link, Site, ends, fits_edge_string
from designer.source.text import Replacement
from designer.source.writing import placing
from designer.source.writing.brackets import set_argument
from designer.source.writing.draft import Draft
from designer.source.writing.guards import require_unused_by_code, require_written_node
from designer.source.writing.intent import meaning, own_label
from designer.source.writing.links import rename_in_strings
from designer.source.writing.literals import replace_string


def add_node(draft: Draft, edit: AddNode) -> None:
    existing = draft.reading.graph.nodes.get(edit.name)
    if not edit.name or (existing and existing.declared):
        _refuse_name(edit.name)
    func = draft.optional(edit.func, "a node's function")
    node = Node(
        edit.name,
        func,
        label=edit.label or None,
        is_break=edit.is_break,
        for_each=_ports(edit.for_each),
        filter=edit.filter,
        flat=edit.flat,
        policy=_policy(NO_POLICY, edit),
        declared=True,
        retry_on=draft.error_types(edit.retry_on),
        fallback=draft.optional(edit.fallback, "a fallback"),
    )
    _expect(draft, node)
    options = {key: text for key, text in _options(draft, node).items() if text}
    _declare(draft, edit.name, options, node)


def update_node(draft: Draft, edit: UpdateNode) -> None:
    old = draft.node(edit.name)
    require_written_node(draft.reading, edit.name)
    old = replace(old, label=own_label(old))
    for_each = old.for_each if edit.for_each is None else _ports(edit.for_each)
    keeps_batch = edit.for_each != []
    func = old.func if edit.func is None else draft.optional(edit.func, "a node's function")
    new = replace(
        old,
        func=old.func if meaning(func) == meaning(old.func) else func,
        label=old.label if edit.label is None else edit.label or None,
        is_break=old.is_break if edit.is_break is None else edit.is_break,
        for_each=for_each,
        filter=old.filter and keeps_batch and not edit.flat if edit.filter is None else edit.filter,
        flat=old.flat and keeps_batch and not edit.filter if edit.flat is None else edit.flat,
        policy=_policy(old.policy, edit),
        retry_on=old.retry_on if edit.retry_on is None else draft.error_types(edit.retry_on),
        fallback=old.fallback if edit.fallback is None else draft.optional(edit.fallback, "a fallback"),
    )
    before, after = _options(draft, old), _options(draft, new)
    if before == after:
        return
    _expect(draft, replace(new, declared=True))
    for parameter, text in after.items():
        if text is None and before[parameter]:
            _clear(draft, edit.name, parameter)
    for parameter, text in after.items():
        # A later function would drop the label of an earlier V, so the label follows the function.
        if text and (text != before[parameter] or (parameter == "func_name" and new.func is not old.func)):
            _set(draft, edit.name, parameter, text, new)


def rename_node(draft: Draft, edit: RenameNode) -> None:
    node, reading, graph = draft.node(edit.name), draft.reading, draft.graph
    if edit.to == edit.name:
        return
    if not edit.to or edit.to in graph.nodes:
        _refuse_name(edit.to)
    require_written_node(reading, edit.name)
    require_unused_by_code(reading, End(edit.name))
    sites = reading.declarations.get(edit.name, [])
    for role, holder, flag in ((START, graph.start, "as_start"), (END, graph.end, "as_end")):
        if holder == edit.name and not any(site.call.value(flag) for site in sites):
            raise EditError(f"{role!r} is found by its name. To call it something else, mark a node {flag}=True.")
    changes = rename_in_strings(draft, End(edit.name), edit.to)
    if changes and not fits_edge_string(End(edit.to)):
        raise EditError(
            f"{edit.to!r} cannot be written in the edge strings that name {edit.name!r}. "
            "Use letters, digits and _, and not 'State'; a label can be any text."
        )
    for site in sites:
        changes += replace_string(draft.document, site.call.arguments["name"], edit.to)
    intent = draft.intent
    del intent.nodes[edit.name]
    intent.nodes[edit.to] = replace(node, name=edit.to)
    intent.links = [renamed(link, {edit.name: edit.to}) for link in intent.links]
    intent.set(**{role: edit.to for role in ("start", "end") if getattr(graph, role) == edit.name})
    draft.write(changes)


def remove_nodes(draft: Draft, *edits: RemoveNode) -> None:
    names, intent = dict.fromkeys(draft.node(edit.name).name for edit in edits), draft.intent
    for name in names:
        require_written_node(draft.reading, name)
        require_unused_by_code(draft.reading, End(name))
        for site in _declarations(draft, name):
            if not site.is_plain:
                line = site.statement.lineno
                raise EditError(f"Part of {name!r} is computed, on line {line}. Remove it in the code.")
        del intent.nodes[name]
    gone, sites = set(map(End, names)), {site for name in names for site in _declarations(draft, name)}
    intent.links = [link for link in intent.links if gone.isdisjoint(ends(link))]
    intent.set(**{role.lower(): role for role in (START, END) if getattr(draft.graph, role.lower()) in names})
    entries = [each for each in draft.reading.links if each.side and each.site not in sites]
    placing.erase(draft, [each for each in entries if not gone.isdisjoint(each.ends)])
    edges = [each.site for each in draft.reading.links if not each.side and not gone.isdisjoint(each.ends)]
    placing.remove_sites(draft, [*(site for name in names for site in _declarations(draft, name)), *edges])


def renamed(link: Link, names: dict[str, str]) -> Link:
    if isinstance(link, Edge) and (link.source in names or link.target in names):
        return replace(link, source=names.get(link.source, link.source), target=names.get(link.target, link.target))
    return replace(link, node=names[link.node]) if isinstance(link, Binding) and link.node in names else link


def _refuse_name(name: str) -> None:
    raise EditError(f"There is already a node {name!r}. Choose another name." if name else "A node needs a name.")


def _ports(ports: list[Port]) -> tuple[Port, ...]:
    if any(isinstance(port, int) and port < 0 for port in ports):
        raise EditError(f"for_each cannot be {ports}: ports are numbered from 0.")
    return tuple(int(port) if isinstance(port, str) and port.isdecimal() else port for port in ports)


def _expect(draft: Draft, node: Node) -> None:
    draft.intent.nodes[node.name] = replace(node, label=node.label or (node.func.label if node.func else None))


def _options(draft: Draft, node: Node) -> dict[str, str | None]:
    """The source text of each argument of V, or None for one that is not needed."""
    ports = ", ".join(draft.style.string(port) if isinstance(port, str) else str(port) for port in node.for_each)
    return {
        "func": node.func.text if node.func else None,
        "func_name": draft.style.string(node.label) if node.label else None,
        "is_break": "True" if node.is_break else None,
        "for_each": f"[{ports}]" if ports else None,
        "filter": "True" if node.filter else None,
        "flat": "True" if node.flat else None,
        **{option: None if value is None else repr(value) for option, value in node.policy._asdict().items()},
        "retry_on": node.retry_on.text if node.retry_on else None,
        "fallback": node.fallback.text if node.fallback else None,
    }


def _policy(old: Policy, edit: AddNode | UpdateNode) -> Policy:
    given = {option: value for option in Policy._fields if (value := getattr(edit, option)) is not None}
    new = old._replace(**{option: None if value == "" else value for option, value in given.items()})
    for option, wanted in new.faults():
        raise EditError(f"The {option} of {edit.name!r} must be {wanted}, not {given[option]!r}.")
    return new


def _declarations(draft: Draft, name: str) -> list[Site]:
    return draft.reading.declarations.get(name, [])


def _declare(draft: Draft, name: str, options: dict[str, str], node: Node, after: Site | None = None) -> None:
    """Write a new V among the others, or after an earlier V of the same node."""
    reading, style = draft.reading, draft.style
    by_position = style.by_position("func", True)
    arguments = (text if key == "func" and by_position else f"{key}={text}" for key, text in options.items())
    lines = [f"{draft.spell('V')}({', '.join([style.string(name), *arguments])})"]
    if after is None:
        peers = (site for site in reversed(reading.sites) if site.suite is reading.body and site.call.function == "V")
        after = next((site for site in peers if site.call.value("name") != END), None)
    suite, anchor = (after.suite, after.statement) if after else (reading.body, None)
    body = reading.block.statement.body
    if anchor is None and isinstance(body[0], ast.Expr) and isinstance(body[0].value, ast.Constant):
        anchor = body[0]
    if _earliest(draft, node, options) > (draft.document.end(anchor) if anchor else 0):
        suite, anchor = reading.body, body[-1]
    kind = "flow" if "for_each" in options else suite.kind  # A V takes for_each only in a flow scope.
    draft.write([draft.insert(suite, anchor, lines if kind == suite.kind else draft.scoped(kind, lines))])


def _earliest(draft: Draft, node: Node, parameters: Collection[str]) -> int:
    """These arguments come after what the block defines for them."""
    return draft.defined_by(*(getattr(node, each) for each in ("func", "retry_on", "fallback") if each in parameters))


def _gives(site: Site, parameter: str) -> bool:
    value = site.call.value(parameter)
    return bool(value) or (parameter in ("for_each", *Policy._fields) and isinstance(value, int | float))


def _clear(draft: Draft, name: str, parameter: str) -> None:
    unset = "False" if parameter in ("is_break", "filter", "flat") else "None"
    while sites := [site for site in _declarations(draft, name) if _gives(site, parameter)]:
        draft.write(placing.unset_argument(draft, sites[-1], parameter, unset))


def _set(draft: Draft, name: str, parameter: str, text: str, node: Node) -> None:
    sites = _declarations(draft, name)
    for site in sites:
        if site.call.unpacks:
            raise EditError(f"The options of {name!r} are computed, on line {site.statement.lineno}. Set it there.")
    # An option must not come before the one that it depends on, nor before a value that would override it.
    leader = {"func_name": "func", "filter": "for_each", "flat": "for_each"}.get(parameter, parameter)
    first = max((at for at, site in enumerate(sites) if _gives(site, leader) or _gives(site, parameter)), default=0)
    earliest = _earliest(draft, node, [parameter])
    for site in sites[first:]:
        suits_scope = parameter != "for_each" or site.suite.kind == "flow"
        if suits_scope and draft.document.start(site.statement) >= earliest:
            return draft.write(_argument_changes(draft, site, parameter, text))
    return _declare(draft, name, {parameter: text}, node, sites[-1] if sites else None)


def _argument_changes(draft: Draft, site: Site, parameter: str, text: str) -> list[Replacement]:
    given = site.call.arguments.get(parameter)
    if parameter == "func_name" and given and isinstance(literal(given), str):
        return replace_string(draft.document, given, ast.literal_eval(text))
    by_position = parameter == "func" and draft.style.by_position("func", True)
    return set_argument(draft.document, site.call, parameter, text, by_position=by_position)
