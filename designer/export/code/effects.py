"""Tell set-up, such as ``create_all(engine)``, from a look at a value, such as ``orders.head()``.

Python does not say which calls change something, so this goes by what a call is named and where it stands. What
rests on that is put before the user.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from designer.export.code.definitions import Definitions
from designer.export.code.imports import is_standard
from designer.export.code.pieces import Piece
from designer.export.code.syntax import root_name, verb, walk_now
from designer.source.document import Function
from designer.source.usage import names_in

_SUFFIX = r"(_\w+|[A-Z]\w*)?"
_ALWAYS_CHANGES = re.compile(
    rf"(add|insert|upsert|execute|executemany|executescript|register|create_all|fit|pop|setdefault|load_dotenv){_SUFFIX}"
)
_CHANGES_IF_DISCARDED = re.compile(
    r"_*(append|extend|update|put|push|set|remove|discard|delete|clear|sort|reverse|shuffle|seed|manual_seed|exec|commit"
    r"|flush|create_\w+|init\w*|setup|configure|config|load|train|build|populate|fill|mkdir|makedirs|write\w*|dump|save"
    rf"|download|connect|mount|bind|enable|disable|to_sql|to_csv|model_rebuild){_SUFFIX}"
)
_ONLY_LOOKS = re.compile(
    r"print|pprint|display|help|len|type|repr|str|dir|sleep|head|tail|info|describe|show|draw|plot|hist|get|keys|values"
    r"|items|debug|warning|a?invoke|a?run|create|sort_values|sort_index|set_index"
)
_QUERY = re.compile(r"""\(['"](\s|\\n)*select\b|\bselect\(""", re.IGNORECASE)
_PROCESS_WIDE = re.compile(
    r"(.*\.)?load_dotenv|os\.(environ|putenv|chdir).*|sys\.(path|setrecursionlimit).*|site\.addsitedir"
    r"|.*\.(manual_)?seed|logging\.(basicConfig|config\..*)|warnings\.(filterwarnings|simplefilter)|locale\.setlocale"
    r"|nest_asyncio\.apply"
)
_MAKES_A_HANDLE = ("cursor", "connect", "session")


class _Change(NamedTuple):
    """`target` is what is assigned to or called, and `handed` the names among a call's arguments."""

    target: ast.expr
    handed: set[str]


class Effects(NamedTuple):
    """What a statement may do besides binding names. An object is known by the statement that made it."""

    objects: set[Piece]
    filled: set[Piece]
    """Those of `objects` that hold data, and that it changes itself and not through a function."""
    assigned: set[str]
    """What the functions that it calls declare ``global``."""
    libraries: set[str]
    """The packages, other than Python's own, in which it sets or calls something."""
    is_process_wide: bool
    calls_a_library: bool
    """It calls an imported function for no result and gives it no data, as ``load_env()`` does."""
    shows_a_result: bool
    may_change_something: bool


def effects_of(piece: Piece, definitions: Definitions, *, is_before_graph: bool) -> Effects:
    own = list(_changes(list(walk_now(piece.node)), benefit_of_doubt=is_before_graph and not piece.is_displayed))
    own += [_Change(call.func, set()) for call in piece.calls if piece.is_definition and _registers(call, piece)]
    changes = list(own)
    changed = set[str | None]()
    for helper in definitions.called_by(piece):
        if isinstance(helper.node, Function):
            for change in _changes(list(ast.walk(helper.node)), benefit_of_doubt=False):
                if root_name(change.target) in helper.usage.later:
                    changes.append(change)
                elif isinstance(piece.node, ast.Expr) and root_name(change.target) not in _fresh_locals(helper.node):
                    # It changes something through a local name, which may stand for anything that it can reach.
                    changed |= definitions.data(helper.usage.later | piece.usage.now, piece)

    for target, handed in changes:
        root = root_name(target) or ""
        if not isinstance(target, ast.Name):
            changed.add(root)
        if not definitions.data({root}, piece):
            changed |= definitions.data(handed, piece)
    for node in walk_now(piece.node):
        if isinstance(node, ast.withitem) and isinstance(handle := node.optional_vars, ast.Name):
            is_changed = any(handle.id in {root_name(target), *handed} for target, handed in own)
            changed |= definitions.data(names_in(node.context_expr), piece) if is_changed else set()

    discarded = _discarded(list(walk_now(piece.node)))
    discarded |= {piece.node.value} if isinstance(piece.node, ast.Assign) and piece.usage.binds == {"_"} else set()
    paths = [definitions.imported_path(target, piece) for target, _ in changes]
    # Even as the last line of a cell, `logging.basicConfig()` is no mere look.
    paths += [definitions.imported_path(call, piece) for call in discarded if _is_bare_call(call)]
    objects = {found for name in changed if name for found in _makers(name, piece, definitions)}
    if piece.is_definition:  # Another use of `@functools.wraps` changes nothing about the first.
        objects = {each for each in objects if not is_standard(each.imported or "")}
    direct = definitions.data({root_name(each.target) or "" for each in own}, piece)
    helpers = [] if piece.is_definition else definitions.called_by(piece)
    functions = [
        definitions.imported_path(call, piece)
        for call in discarded
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name)
        if _is_bare_call(call) and not definitions.data(names_in(call), piece)
    ]
    return Effects(
        objects,
        filled={found for name in direct for found in _makers(name, piece, definitions)},
        assigned={name for helper in helpers for name in helper.usage.assigns_later},
        libraries=set() if piece.is_definition or not is_before_graph else _libraries(paths),
        is_process_wide=any(map(_PROCESS_WIDE.fullmatch, paths)),
        calls_a_library=is_before_graph and bool(_libraries(functions)),
        shows_a_result=_shows_a_result(piece, helpers),
        may_change_something=bool(changes or any(map(_is_bare_call, discarded))),
    )


def _libraries(paths: list[str]) -> set[str]:
    return {path.partition(".")[0] for path in paths if path and not is_standard(path)} - {"designer"}


def _shows_a_result(piece: Piece, helpers: list[Piece]) -> bool:
    """Whether it is there for what a function returns, which is printed, assigned or shown below the cell."""
    calls = [call for call in piece.calls if any(root_name(call) in each.usage.binds for each in helpers)]
    discarded = _discarded(list(walk_now(piece.node)))
    returns = any(isinstance(node, ast.Return) and node.value for each in helpers[:1] for node in ast.walk(each.node))
    return any(call not in discarded for call in calls) or (piece.is_displayed and returns)


def _fresh_locals(function: Function) -> set[str | None]:
    fresh = ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp
    assignments = (node for node in ast.walk(function) if isinstance(node, ast.Assign))
    targets = (each.targets[0] for each in assignments if isinstance(each.value, fresh))
    return {each.id for each in targets if isinstance(each, ast.Name)}


def _discarded(nodes: Sequence[ast.AST]) -> set[ast.expr]:
    values = (node.value for node in nodes if isinstance(node, ast.Expr))
    return {value.value if isinstance(value, ast.Await) else value for value in values}


def is_table(node: ast.stmt) -> bool:
    """A SQLModel or SQLAlchemy class, which ``create_all`` finds without being told."""
    return isinstance(node, ast.ClassDef) and (
        any(each.arg == "table" for each in node.keywords)
        or any(isinstance(each, ast.Name) and each.id == "__tablename__" for each in ast.walk(node))
    )


def _changes(nodes: Sequence[ast.AST], *, benefit_of_doubt: bool) -> Iterator[_Change]:
    """With `benefit_of_doubt`, a call whose result is thrown away counts whatever its name: it has no other use."""
    discarded = _discarded(nodes)
    for node in nodes:
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            yield _Change(node, set())
        elif isinstance(node, ast.Call) and _may_change(node, node in discarded, benefit_of_doubt):
            yield _Change(node.func, names_in(node) - {root_name(node)})


def _may_change(call: ast.Call, is_discarded: bool, benefit_of_doubt: bool) -> bool:
    name = verb(call)
    if any(each.arg == "inplace" for each in call.keywords):
        return True
    if _ONLY_LOOKS.fullmatch(name) or (name.startswith("exec") and _QUERY.search(ast.unparse(call))):
        return False
    return bool(
        _ALWAYS_CHANGES.fullmatch(name)
        or (is_discarded and (benefit_of_doubt or _CHANGES_IF_DISCARDED.fullmatch(name)))
    )


def _is_bare_call(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and not _ONLY_LOOKS.fullmatch(verb(node))


def _registers(call: ast.Call, piece: Piece) -> bool:
    """A decorator that is a method, as in ``@app.route("/")``, may keep the function in its object."""
    is_decorator = any(each in (call, call.func) for each in getattr(piece.node, "decorator_list", ()))
    return is_decorator and isinstance(call.func, ast.Attribute)


def _makers(name: str, piece: Piece, definitions: Definitions) -> Iterator[Piece]:
    """A name's definition, and that of what it is a handle on: a cursor changes its connection."""
    if found := definitions.seen_by(piece, name):
        yield found
        value = found.node.value if isinstance(found.node, ast.Assign) else None
        if isinstance(value, ast.Name) or (isinstance(value, ast.Call) and verb(value).lower() in _MAKES_A_HANDLE):
            yield from filter(
                None, (definitions.seen_by(found, each) for each in definitions.data(found.usage.now, found))
            )
