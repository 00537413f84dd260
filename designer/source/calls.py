"""Calls of Define, V, E and Scope, with their arguments matched to parameters."""

import ast
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from designer.errors import did_you_mean
from designer.graph.policy import Policy
from designer.picture.looking import Written
from designer.source.names import BoundNames, dotted

PARAMETERS = {
    "Define": ("diagram_name", "type", "state", "validate", "first_match"),
    "V": (
        *("name", "func", "inputs", "outputs", "func_name", "is_break"),
        *("for_each", "filter", "flat", "as_start", "as_end"),
        *Policy._fields,
        *("retry_on", "fallback"),
    ),
    "E": ("edge_string", "cond", "type", "on_error"),
    "Scope": ("type",),
}

COMPUTED: Any = object()
"""Stands for a value that only running the code can tell."""


@dataclass(frozen=True)
class Code(Written):
    """An expression that was not run. It stands where a running graph has a function, a condition or a state."""

    text: str
    node: ast.expr | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return self.text

    @cached_property
    def label(self) -> str:
        """What a picture calls it. A call with keywords goes by its callee: they may be long, or hold a key."""
        call = self.node
        if isinstance(call, ast.Call) and (name := dotted(call.func)):
            first = dotted(call.args[0]) if name.endswith("partial") and call.args else None
            if name in ("Chat", "Agent") or any(isinstance(each, ast.keyword) for each in ast.walk(call)):
                return first or name
        return self.text

    @cached_property
    def meaning(self) -> str:
        """The same for two expressions that differ only in layout."""
        return fingerprint(self.node) if self.node else self.text


def fingerprint(node: ast.AST) -> str:
    if isinstance(node, ast.Name):
        return node.id
    # Unlike ast.dump, this does not recurse, so a chain of a thousand operators is no trouble.
    return repr([(type(part).__name__, *map(_leaf, ast.iter_fields(part))) for part in ast.walk(node)])


def _leaf(named: tuple[str, object]) -> object:
    value = named[1]
    return len(value) if isinstance(value, list) else isinstance(value, ast.AST) or value


def is_data(node: ast.AST | None) -> bool:
    """Whether an expression is plainly not callable."""
    return isinstance(node, ast.Constant | ast.JoinedStr | ast.List | ast.Tuple | ast.Set | ast.Dict)


def literal(node: ast.expr | None) -> Any:
    """The value of a constant, or of a list or tuple of constants. None if absent, and otherwise COMPUTED."""
    if node is None:
        return None
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.List | ast.Tuple) and all(isinstance(item, ast.Constant) for item in node.elts):
        return [literal(item) for item in node.elts]
    return COMPUTED


@dataclass(eq=False)
class Call:
    """`unpacks` is true if ``*`` or ``**`` may supply more arguments. `faults` are those that Python would refuse."""

    node: ast.Call
    function: str
    arguments: dict[str, ast.expr]
    unpacks: bool
    faults: list[str]

    def value(self, parameter: str) -> Any:
        return literal(self.arguments.get(parameter))

    def keyword(self, parameter: str) -> ast.keyword | None:
        return next((each for each in self.node.keywords if each.arg == parameter), None)


def language_call(node: ast.AST | None, names: BoundNames) -> Call | None:
    if not isinstance(node, ast.Call) or (function := names.export(node.func)) is None:
        return None
    parameters = PARAMETERS[function]
    call = Call(node, function, {}, False, [])
    for position, argument in enumerate(node.args):
        call.unpacks |= isinstance(argument, ast.Starred)
        if position == len(parameters):
            call.faults.append(f"{function} is given too many arguments.")
        elif position < len(parameters) and not call.unpacks:
            call.arguments[parameters[position]] = argument
    for keyword in node.keywords:
        if keyword.arg is None:
            call.unpacks = True
        elif keyword.arg not in parameters:
            call.faults.append(f"{function} has no option {keyword.arg!r}.{did_you_mean(keyword.arg, parameters)}")
        elif call.arguments.setdefault(keyword.arg, keyword.value) is not keyword.value:
            call.faults.append(f"{function} is given {keyword.arg!r} twice.")
    if parameters[0] not in call.arguments and not call.unpacks:
        call.faults.append(f"{function} needs its first argument, {parameters[0]!r}.")
    return call
