"""Write the edge that a Chat takes for one of its choices."""

import ast
import re

from designer.errors import listing
from designer.graph import Edge
from designer.source.branches import branch_of, replies_compared, values_tested, why_no_branches
from designer.source.chats import ChatCall
from designer.source.edits import AddBranch, AddNode, ChoiceValue, Connect, UpdateEdge
from designer.source.errors import EditError
from designer.source.names import BoundNames, numbered
from designer.source.sites import End, fits_edge_string
from designer.source.text import Replacement, splice
from designer.source.writing.draft import Draft
from designer.source.writing.links import connect, update_edge
from designer.source.writing.literals import replace_string
from designer.source.writing.nodes import add_node


def add_branch(draft: Draft, edit: AddBranch) -> None:
    _require_choice(draft, edit)
    old = branch_of(draft.graph, edit.source, edit.choice, draft.names)
    if old is not None:
        if edit.target not in (None, old.target):
            _move(draft, edit, old)
        return
    target = edit.target or _node_named_after(draft, edit)
    shared = next((edge for edge in draft.graph.outgoing[edit.source] if edge.target == target), None)
    if shared is not None and shared.on_error:
        raise EditError(f"The edge from {edit.source!r} to {target!r} is an error edge. Lead the choice elsewhere.")
    cond = _condition(draft, edit, shared)
    if shared is None:
        connect(draft, Connect(source=edit.source, target=target, cond=cond, mapping=edit.mapping))
    else:
        update_edge(draft, UpdateEdge(source=edit.source, target=target, cond=cond))


def with_choice_replaced(edge: Edge, names: BoundNames, old: ChoiceValue, new: ChoiceValue) -> str | None:
    """A lambda that tests for `new` in place of `old`. A named function may have other users, so it gives None."""
    tested = [each for each in replies_compared(edge, names) if each.value == old]
    if not tested or not isinstance(edge.cond.node, ast.Lambda):
        return None
    document, changes = names.document, []
    for each in tested:
        if isinstance(old, str) and isinstance(new, str):
            changes += replace_string(document, each, new)
        else:
            changes.append(Replacement(*document.span(each), repr(new)))
    start, end = document.span(edge.cond.node)
    edited = splice(document.text, changes)
    return edited[start : end + len(edited) - len(document.text)]


def _require_choice(draft: Draft, edit: AddBranch) -> None:
    """A Chat that another text assigns is taken on trust."""
    func = draft.node(edit.source).func
    chat = func and (ChatCall.of(draft.names, func.node) or ChatCall.assigned(draft.module.names, func.text))
    if reason := why_no_branches(draft.graph, edit.source, chat):
        raise EditError(reason)
    known = (chat.value("choices") or []) if chat else None
    if isinstance(known, list) and edit.choice not in known:
        raise EditError(f"{edit.choice!r} is not among the choices of {edit.source!r}: {listing(known) or 'none'}.")


def _move(draft: Draft, edit: AddBranch, old: Edge) -> None:
    if len(values_tested(old, draft.names)) > 1:
        raise EditError(f"The edge to {old.target!r} tests for more than {edit.choice!r}. Change its condition first.")
    update_edge(draft, UpdateEdge(source=old.source, target=old.target, new_target=edit.target, mapping=edit.mapping))


def _node_named_after(draft: Draft, edit: AddBranch) -> str:
    wanted = re.sub(r"\W+", "_", str(edit.choice)).strip("_") or "choice"
    graph = draft.graph
    unusable = {
        edit.source,
        graph.start,
        *(edge.target for edge in graph.outgoing[edit.source] if edge.cond or edge.on_error),
    }
    names = numbered(wanted)
    name = next(each for each in names if each not in unusable and fits_edge_string(End(each)))
    if name not in graph.nodes:
        add_node(draft, AddNode(name=name))
        draft.finish_edit()
    return name


def _condition(draft: Draft, edit: AddBranch, shared: Edge | None) -> str:
    """Two nodes have only one edge, so a second choice joins the condition of the first."""
    string = draft.style.string
    test = f"[{string('content')}] == {string(edit.choice) if isinstance(edit.choice, str) else edit.choice}"
    if shared is None or shared.cond is None:
        return f"lambda reply: reply{test}"
    match shared.cond.node:
        case ast.Lambda(ast.arguments(args=[ast.arg(reply), *_]), ast.Compare() | ast.BoolOp()):
            return f"{shared.cond} or {reply}{test}"
    raise EditError(f"The edge to {shared.target!r} has a condition already. Add {edit.choice!r} to it in the code.")
