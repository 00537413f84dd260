"""Line breakpoints, as the gutter and the Breakpoints pane set and list them."""

import linecache

from designer.debug import Breakpoint
from designer.debug.anchors import DELETED, follow
from designer.debug.expressions import compile_expression
from designer.debug.functions import functions_reached, span_of
from designer.editor.previews.summary import clip
from designer.editor.protocol.inside import BreakAtLine, LineBreakpointRow, LineBreakpoints, SetLineCondition
from designer.editor.run.callables import node_callables
from designer.editor.run.listings import label_of, name_of
from designer.editor.run.session import Session
from designer.errors import UsageError
from designer.host import Host


def listed(session: Session) -> LineBreakpoints:
    with session.lock:
        if session.status != "running":  # A run does this for itself at each move.
            _follow(session)
    host = session.document.workspace.host
    return LineBreakpoints(rows=[_row(host, each, each.file) for each in session.breakpoints if each.file is not None])


def add(session: Session, request: BreakAtLine) -> None:
    known = [each.__code__ for each in functions_reached(_callables(session))]
    known += [each.code for each in (session.driver.frames if session.driver else ())]
    known += [each.anchor.code for each in session.breakpoints if each.anchor]
    code = next((each for each in known if each.co_filename == request.file and request.line in span_of(each)), None)
    if code is None:
        raise UsageError("That function has been replaced since it was shown. Choose the line again.")
    session.breakpoints.break_at_line(code, request.line, request.when)
    _follow(session)


def set_condition(session: Session, request: SetLineCondition) -> None:
    if request.when:
        compile_expression(request.when)
    breakpoint = session.breakpoints.get(request.id)
    breakpoint.when, breakpoint.enabled = request.when or None, True


def _follow(session: Session) -> None:
    if any(each.file is not None for each in session.breakpoints):
        follow(session.breakpoints, _callables(session), session.names)


def _callables(session: Session) -> list[object]:
    return [each for own, conditions in node_callables(session).values() for each in (own, *conditions)]


def _row(host: Host, breakpoint: Breakpoint, file: str) -> LineBreakpointRow:
    anchor, label, line = breakpoint.anchor, label_of(host, file), breakpoint.line or DELETED
    text = linecache.getline(file, line) if anchor is None else anchor.texts[anchor.offset]
    return LineBreakpointRow(
        id=breakpoint.id,
        function=label if anchor is None else name_of(anchor.code),
        label=label,
        line=line,
        text=clip(text.strip(), 200),
        when=breakpoint.when,
        enabled=breakpoint.enabled,
        missing=line == DELETED,
    )
