"""The Source pane: a node's functions as the kernel has them, with their line breakpoints. Nothing is run."""

import linecache
from functools import lru_cache
from pathlib import Path
from textwrap import dedent
from types import CodeType, FunctionType
from typing import Literal

from designer.debug.anchors import texts_of
from designer.debug.functions import functions_behind, functions_reached, span_of
from designer.debug.lines import lines_of
from designer.editor.previews.summary import printable
from designer.editor.protocol.inside import Listing, Listings, ReadSource, SourceCell, SourceLine
from designer.editor.run.callables import node_callables
from designer.editor.run.session import Session
from designer.editor.workspace.texts import OpenTexts
from designer.host import Host
from designer.runs.address import NodePath
from designer.values.functions import codes_in

MOST_FUNCTIONS = 60
Role = Literal["node", "condition", "helper"]


def read(session: Session, request: ReadSource) -> Listings:
    roles = {} if request.node is None else _functions_at(session, request.node)
    wanted = _wanted(session, request)
    codes = list(roles.values())
    if wanted is not None and id(wanted) not in roles:
        codes.append((wanted, "helper" if roles else "node"))
    return Listings(
        functions=[_listing(session, code, role) for code, role in codes],
        wanted=next((at for at, (code, _) in enumerate(codes) if code is wanted), 0),
        note=session.why_no_line_stops if codes else _why_none(session, request),
    )


def label_of(host: Host, file: str) -> str:
    """A cell goes by the number that the notebook now shows beside it."""
    if (then := host.cell_of(file)) is None:
        return Path(file).name
    number = next((run.number for run in reversed(host.runs) if then.is_run_of(run)), then.number)
    return "a cell" if number is None else f"cell {number}"


def name_of(code: CodeType) -> str:
    return code.co_qualname.rpartition("<locals>.")[2]


def _functions_at(session: Session, path: NodePath) -> dict[int, tuple[CodeType, Role]]:
    """By the identity of their code, which may be equal in two cells."""
    own, conditions = node_callables(session).get(path, (None, []))
    groups: dict[Role, list[FunctionType]] = {
        "node": functions_behind(own),
        "condition": [function for each in conditions for function in functions_behind(each)],
        "helper": functions_reached([own, *conditions]),
    }
    found: dict[int, tuple[CodeType, Role]] = {}
    for role, functions in groups.items():
        for function in functions[:MOST_FUNCTIONS]:
            found.setdefault(id(function.__code__), (function.__code__, role))
    return found


def _wanted(session: Session, request: ReadSource) -> CodeType | None:
    if request.breakpoint is not None:
        anchor = next((each.anchor for each in session.breakpoints if each.id == request.breakpoint), None)
        return anchor and anchor.code
    frames = [] if session.driver is None else session.driver.frames
    if request.frame is None or not 0 <= request.frame < len(frames):
        return None
    # A comprehension or an inner function is shown in the function that it is written in.
    code = frames[request.frame].code
    return next(each.code for each in frames if any(inner is code for inner in codes_in(each.code)))


def _why_none(session: Session, request: ReadSource) -> str:
    if request.node is None:
        return "Select a node to see its function. Click a line's number to stop there."
    name = ".".join(request.node)
    if any(path[:-1] == request.node for path in node_callables(session)):
        return f"{name} is a nested graph. Open it, and select one of its nodes."
    return f"{name} calls no function of yours that the kernel has, so it has no lines to stop at."


def _listing(session: Session, code: CodeType, role: Role) -> Listing:
    host, file, texts = session.document.workspace.host, code.co_filename, texts_of(code)
    stops, set_at = lines_of(code), {each.line: each.id for each in session.breakpoints if each.file == file}
    cell = _cell_now(session.document.workspace.texts, file)
    shown = dedent("\n".join(texts)).split("\n")
    return Listing(
        name=name_of(code),
        role=role,
        file=file,
        label=label_of(host, file),
        cell=cell,
        lines=[
            SourceLine(number=number, text=printable(text), can_stop=number in stops, breakpoint=set_at.get(number))
            for number, text in zip(span_of(code), shown, strict=True)
        ],
        is_outdated=_has_left_its_file(code) if cell is None else not _is_in(texts, cell.text),
    )


def _cell_now(texts: OpenTexts, file: str) -> SourceCell | None:
    """The cell that some code came from, as it was last seen."""
    if (then := texts.host.cell_of(file)) is None:
        return None
    with texts.lock:
        now = texts.of_cell(then)
        return SourceCell(id=now.cell.id, number=now.cell.number, text=now.text)


def _is_in(texts: tuple[str, ...], cell: str) -> bool:
    """Magics are passed over, since the kernel has them as it rewrote them."""
    written = (line.strip() for line in cell.splitlines())
    return all(text.strip() in written for text in texts if "get_ipython()" not in text)


def _has_left_its_file(code: CodeType) -> bool:
    text = "".join(linecache.getlines(code.co_filename))
    return (code.co_qualname, span_of(code)) not in _functions_in(text)


@lru_cache(maxsize=16)
def _functions_in(text: str) -> set[tuple[str, range]]:
    try:
        module = compile(text, "<file>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return set()
    return {(each.co_qualname, span_of(each)) for each in codes_in(module)}
