"""Tell set-up, such as ``create_all(engine)``, from a look at a value, such as ``orders.head()``.

Python does not say which calls change something, so this goes by what a call is named and where it stands. Whatever it
leaves out is listed for the user.
"""

import ast
import re
from collections.abc import Iterator

from designer.export.code.usage import names_in, root_name

_CHANGES = re.compile(
    r"_*(append|extend|insert|update|add|put|push|set|setdefault|register|remove|discard|delete|pop|clear|sort|reverse"
    r"|shuffle|seed|manual_seed|execute|executemany|executescript|exec|commit|flush|merge|upsert|create_\w+|init\w*"
    r"|setup|configure|config|load|fit|train|index|build|populate|fill|mkdir|makedirs|write|writelines|writerows?|dump"
    r"|save|download|connect|mount|bind|enable|disable|to_sql|to_csv|model_rebuild)(_\w+|[A-Z]\w*)?"
)
_LOOKS = re.compile(
    r"print|pprint|display|help|len|type|repr|str|dir|sleep|head|tail|info|describe|show|draw|plot|hist|get|keys|values"
    r"|items|debug|warning|invoke|run|run_all"
)
_PROCESS_WIDE = re.compile(
    r"(.*\.)?load_dotenv|os\.(environ|putenv|chdir).*|sys\.(path|setrecursionlimit).*|site\.addsitedir|.*\.(manual_)?seed"
    r"|logging\.(basicConfig|config\..*)|warnings\.(filterwarnings|simplefilter)|locale\.setlocale|nest_asyncio\.apply"
)
FOR_DISPLAY = ("IPython", "ipywidgets", "matplotlib", "seaborn", "plotly", "designer.Designer", "designer.export")


def verb(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else root_name(call.func) or ""


def is_process_wide(path: str) -> bool:
    """Whether calling or assigning to this imported path matters to code that never names it."""
    return _PROCESS_WIDE.fullmatch(path) is not None


def changed_by(nodes: list[ast.AST], *, benefit_of_doubt: bool) -> Iterator[tuple[ast.expr, set[str]]]:
    """Each target of an assignment or callee that may change an object, with the names that it is handed.

    With `benefit_of_doubt`, a call whose result is thrown away counts whatever its name: it has no other purpose.
    """
    discarded = {_unawaited(node.value) for node in nodes if isinstance(node, ast.Expr)} if benefit_of_doubt else set()
    for node in nodes:
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            yield node, set()
        elif isinstance(node, ast.Call) and (
            _CHANGES.fullmatch(verb(node))
            or any(each.arg == "inplace" for each in node.keywords)
            or (node in discarded and not _LOOKS.fullmatch(verb(node)))
        ):
            yield node.func, names_in(node) - {root_name(node)}


def is_table(node: ast.stmt) -> bool:
    """A SQLModel or SQLAlchemy class, which ``create_all`` finds without being told."""
    return isinstance(node, ast.ClassDef) and (
        any(each.arg == "table" for each in node.keywords)
        or any(isinstance(each, ast.Name) and each.id == "__tablename__" for each in ast.walk(node))
    )


def _unawaited(node: ast.expr) -> ast.expr:
    return node.value if isinstance(node, ast.Await) else node
