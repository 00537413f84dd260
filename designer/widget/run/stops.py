"""The Breakpoints pane. Breakpoints belong to the session, so they can be set before any run and outlast all."""

from designer.debug import Breakpoint
from designer.debug.editing import check_key_name
from designer.engine.trace import NodePath
from designer.errors import UsageError, choices
from designer.widget.protocol.run import (
    AddBreakpoint,
    BreakpointList,
    BreakpointRow,
    BreakRule,
    EnableBreakpoint,
    RemoveBreakpoints,
)
from designer.widget.run.drift import Survey, has_node
from designer.widget.run.session import Session


def listed(session: Session, now: Survey) -> BreakpointList:
    rows = [
        BreakpointRow(id=each.id, rule=_rule(each), enabled=each.enabled, missing=_is_missing(each, now))
        for each in session.breakpoints
    ]
    return BreakpointList(rows=rows, on_exception=session.breakpoints.on_exception, nodes=list(now))


def follow_renames(session: Session, now: Survey) -> None:
    """Keep breakpoints on a renamed node, also when the renaming is undone."""
    moves = [*session.renames, *((new, old) for old, new in reversed(session.renames))]
    for each in session.breakpoints:
        path = each.path
        for old, new in moves:
            if _is_missing(each, now) and path[: len(old)] == old and old not in now:
                path = (*new, *path[len(old) :])
                each.path = path if has_node(now, path) else each.path


def add(session: Session, now: Survey, request: AddBreakpoint) -> None:
    rule, breakpoints = request.rule, session.breakpoints
    if not rule.target:
        raise UsageError("Say which node or state key to stop at.")
    if rule.kind == "change":
        _check_key(session, rule.target[:-1], rule.target[-1])
        added = breakpoints.break_on_change(rule.target[-1], rule.target[:-1], rule.when)
    elif has_node(now, rule.target):
        added = breakpoints.break_at(rule.target, rule.kind == "after", rule.when, rule.visit)
    else:
        name = ".".join(rule.target)
        raise UsageError(f"There is no node {name!r}.{choices(name, map('.'.join, now), 'The graph')}")
    if request.replaces not in (None, added.id):
        remove(session, RemoveBreakpoints(ids=[request.replaces]))


def enable(session: Session, request: EnableBreakpoint) -> None:
    if request.id is None:
        session.breakpoints.on_exception = request.enabled
    else:
        session.breakpoints.get(request.id).enabled = request.enabled


def remove(session: Session, request: RemoveBreakpoints) -> None:
    for each in session.breakpoints:
        if each.id in request.ids:
            session.breakpoints.remove(each)


def _is_missing(breakpoint: Breakpoint, now: Survey) -> bool:
    return bool(breakpoint.path) and not has_node(now, breakpoint.path)


def _rule(each: Breakpoint) -> BreakRule:
    if each.key is not None:
        return BreakRule(kind="change", target=(*each.path, each.key), when=each.when)
    return BreakRule(kind="after" if each.after else "before", target=each.path, when=each.when, visit=each.visit)


def _check_key(session: Session, path: NodePath, key: str) -> None:
    with session.document.lock:
        graph = session.document.root
        for name in path:
            graph = graph.inner(name) or graph
        declared = [field.name for field in graph.state_class.fields] if graph.state_class else []
        known = [*declared, *graph.source.graph.state_keys]
    running = session.debugger.frozen_state() if session.debugger is not None and not path else ()
    check_key_name(key, dict.fromkeys([*known, *running]), "The state", takes_any=True)
