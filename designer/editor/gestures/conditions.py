"""Refuse a condition that is a test, and not a function: it would be worked out once, when its cell runs."""

import ast
from contextlib import suppress

from designer.source import EditError
from designer.source.document import parse_python


def require_function(condition: str) -> None:
    with suppress(SyntaxError):  # The edit itself says what is wrong with it.
        match parse_python(condition.strip()).body:
            case [ast.Expr(value)] if _is_test(value):
                raise EditError(
                    f"{condition.strip()!r} does not test the node's output. Write a test such as 'output > 5'. "
                    "To test the state, name a function that takes a Context."
                )


def _is_test(code: ast.expr) -> bool:
    match code:
        case ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Constant(bool()):
            return True
        case ast.BoolOp(_, values):
            return any(map(_is_test, values))
    return False
