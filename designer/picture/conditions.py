"""Say a condition as a person would: ``web`` for ``lambda reply: reply["content"] == "web"``.

The work is done on the condition's text, so a live graph and a parsed one agree. No condition is ever called.
"""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from types import FunctionType

from designer.graph import Binding, Edge
from designer.keys import SECRET_NAME, suspects, without_keys
from designer.picture.looking import attribute, expression_of
from designer.values.functions import bound_values

Values = Mapping[str, object]

LONGEST_VALUE = 32
LONGEST_CONDITION = 400
"""A longer one is not parsed: no label could hold it, and it may nest too deeply."""

_SIGNS = {ast.Eq: "=", ast.NotEq: "≠", ast.Lt: "<", ast.LtE: "≤", ast.Gt: ">", ast.GtE: "≥"}
_MEMBERSHIP = {ast.In: "in", ast.NotIn: "not in"}
_TIDYING = ("lower", "upper", "casefold", "strip")


def full_condition(link: Edge | Binding, values: Values | None = None) -> str:
    """The condition's text, with the values of its defaults and closure in place of their names.

    A parsed condition has no closure, so `values` stands for it. API keys are left out.
    """
    return "" if link.cond is None else without_keys(_spelt_out(link, values))


def is_self_describing(condition: object) -> bool:
    """A lambda goes by its text. The name of any other function hides the values that it holds."""
    return attribute(attribute(condition, "func", condition), "__name__") == "<lambda>"


def _spelt_out(link: Edge | Binding, values: Values | None) -> str:
    text = link.cond_label or "condition"
    if len(text) > LONGEST_CONDITION:
        return text
    function = attribute(link.cond, "func", link.cond)  # A Condition wraps its function.
    if type(function) is FunctionType:
        return _with_values(text, _bound_in(function)) if function.__name__ == "<lambda>" else text
    written = expression_of(link.cond)
    if type(written) is ast.Lambda:
        return _with_values(text, _bound_in_source(written, values or {}))
    if isinstance(written, ast.Call | ast.BinOp):
        return _as_it_names_itself(written) or text
    return text


@lru_cache(maxsize=4096)
def short_condition(text: str) -> str:
    if len(text) > LONGEST_CONDITION:
        return text
    if combined := _split_combined(text):
        left, word, right = combined
        return _join(word, [short_condition(left), short_condition(right)])
    tree = _parse(text)
    return (tree and _say(tree)) or text


def with_subjects(text: str) -> str:
    """Longer than `short_condition`, since it keeps what is compared: ``source = web``."""
    match _parse(text) if len(text) <= LONGEST_CONDITION else None:
        case ast.BoolOp(operator, parts):
            word = "and" if isinstance(operator, ast.And) else "or"
            return _join(word, [with_subjects(ast.unparse(part)) for part in parts])
        case ast.Compare(left, [operator], [right]) if sign := (_SIGNS | _MEMBERSHIP).get(type(operator)):
            one, other = (str(each.value) if isinstance(each, ast.Constant) else _said(each) for each in (left, right))
            return f"{one} {sign} {other}"
    return text


def _parse(text: str) -> ast.expr | None:
    # A backslash is more likely a regular expression than code, and parsing it would print a warning.
    with suppress(SyntaxError, ValueError):
        return None if "\\" in text else ast.parse(text, mode="eval").body
    return None


def _bound_in(function: FunctionType) -> Values:
    code = function.__code__
    given = code.co_varnames[: min(1, code.co_argcount)]  # The first parameter always gets the node's output.
    return {name: value for name, value in bound_values(function).items() if name not in given}


def _bound_in_source(function: ast.Lambda, values: Values) -> Values:
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    own = {each.arg for each in (*positional, *arguments.kwonlyargs)}
    used = (each.id for each in ast.walk(function.body) if isinstance(each, ast.Name))
    bound = {name: values[name] for name in used if name in values and name not in own}
    defaults = [
        *zip(reversed(positional[1:]), reversed(arguments.defaults), strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    for parameter, default in defaults:
        if isinstance(default, ast.Name) and default.id in values:
            bound[parameter.arg] = values[default.id]
        elif default is not None:
            with suppress(ValueError, TypeError):
                bound[parameter.arg] = ast.literal_eval(default)
    return bound


def _with_values(text: str, values: Values) -> str:
    plain = {name: repr(value) for name, value in values.items() if _is_plain(value)}
    shown = {name: value for name, value in plain.items() if not (SECRET_NAME.search(name) or any(suspects(value)))}
    tree = _parse(text) if shown else None
    if tree is None:
        return text
    names = [each for each in ast.walk(tree) if isinstance(each, ast.Name)]
    rebound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    spelt = text.encode()
    for name in sorted(names, key=lambda name: -name.col_offset):
        if name.id in shown and name.id not in rebound:
            spelt = spelt[: name.col_offset] + shown[name.id].encode() + spelt[name.end_col_offset :]
    return spelt.decode()


def _is_plain(value: object, *, nested: bool = False) -> bool:
    """Short, and of a built-in type exactly, so that its repr is not a user's code."""
    if type(value) is tuple or type(value) is list:
        return not nested and len(value) <= 6 and all(_is_plain(each, nested=True) for each in value)
    if type(value) is str:
        return len(value) <= LONGEST_VALUE
    if type(value) is int:
        return value.bit_length() <= 64
    return value is None or type(value) is bool or type(value) is float


def _as_it_names_itself(node: ast.expr) -> str | None:
    """The name that a `Condition`, a combination of them or a partial would have if this expression ran."""
    match node:
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as operator, right):
            one, other = (_as_it_names_itself(each) or ast.unparse(each) for each in (left, right))
            return f"({one} {'&' if isinstance(operator, ast.BitAnd) else '|'} {other})"
        case ast.Call(ast.Name("Condition") | ast.Attribute(attr="Condition"), arguments, keywords):
            given = dict(zip(("func", "mapping", "name"), arguments, strict=False))
            given |= {each.arg: each.value for each in keywords if each.arg}
            named = given.get("name") or given.get("func")
            return None if named is None else _as_it_names_itself(named) or ast.unparse(named)
        case ast.Call(ast.Name("partial") | ast.Attribute(attr="partial"), [function, *_]):
            return ast.unparse(function)
        case ast.Lambda(body=body):
            return _with_values(ast.unparse(body), _bound_in_source(node, {}))
        case ast.Constant(str(text)):
            return text
    return None


def _split_combined(text: str) -> tuple[str, str, str] | None:
    """The halves of "(a & b)" or "(a | b)". As Python, the operator would bind tighter than a comparison in them."""
    depth = 0
    for token in re.finditer(r"""'[^']*'|"[^"]*"|[()]| [&|] """, text if text[:1] + text[-1:] == "()" else ""):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0:
            break
        if depth == 1 and token[0] in (" & ", " | "):
            return text[1 : token.start()], "and" if "&" in token[0] else "or", text[token.end() : -1]
    return None


def _join(word: str, parts: list[str]) -> str:
    other = " or " if word == "and" else " and "
    return f" {word} ".join(f"({part})" if other in part else part for part in parts)


def _say(node: ast.expr) -> str | None:
    """None if there is no shorter way to say it."""
    match node:
        case ast.BoolOp(operator, parts):
            return _join("and" if isinstance(operator, ast.And) else "or", [_said(part) for part in parts])
        case ast.UnaryOp(ast.Not(), operand):
            return _negated(_said(operand))
        case ast.Compare(left, [operator], [right]):
            return _comparison(left, operator, right)
        case ast.Subscript(slice=ast.Constant(str(field))) | ast.Attribute(attr=field):
            return field
        case ast.Call(ast.Attribute(attr="get"), [ast.Constant(str(field)), *_]):
            return field
        case ast.Call(ast.Attribute(attr="startswith"), [ast.Constant(str(start))]):
            return f"{start}…"
        case ast.Call(ast.Attribute(subject, method), []) if method in _TIDYING:
            return _said(subject)
        case ast.Call(ast.Name("bool"), [subject]):
            return _said(subject)
        case ast.Call(ast.Name("len"), [subject]):
            return f"len({_said(subject)})"
        case ast.Call(ast.Name("isinstance"), [_, ast.Name(kind)]):
            return kind
    return None


def _said(node: ast.expr) -> str:
    return _say(node) or ast.unparse(node)


def _negated(text: str) -> str:
    if text.startswith("has ") and text.count(" ") == 1:
        return f"no {text.removeprefix('has ')}"
    return f"not ({text})" if " " in text else f"not {text}"


def _comparison(left: ast.expr, operator: ast.cmpop, right: ast.expr) -> str | None:
    if isinstance(left, ast.Constant) and isinstance(operator, ast.Eq | ast.NotEq):
        left, right = right, left
    is_negative = isinstance(operator, ast.NotEq | ast.IsNot | ast.NotIn)
    match left, operator, right:
        case ast.Call(ast.Name("len"), [subject]), ast.Gt() | ast.NotEq() | ast.Eq(), ast.Constant(0):
            return f"{'no' if isinstance(operator, ast.Eq) else 'has'} {_said(subject)}"
        case _, ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot(), ast.Constant(None | ""):
            return f"{'has' if is_negative else 'no'} {_said(left)}"
        case _, ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot(), ast.Constant(bool(truth)):
            return _said(left) if truth != is_negative else _negated(_said(left))
        case _, ast.Eq() | ast.NotEq(), ast.Constant(str(word)):
            return f"not {word}" if is_negative else word
        case ast.Constant(str(word)), ast.In() | ast.NotIn(), _:
            return f"{'no' if is_negative else 'has'} {word}"
        case _, ast.In() | ast.NotIn(), ast.Tuple(options) | ast.List(options) | ast.Set(options) if options:
            words = ", ".join(str(each.value) if isinstance(each, ast.Constant) else _said(each) for each in options)
            return _negated(words) if is_negative else words
    sign = _SIGNS.get(type(operator))
    return sign and f"{_said(left)} {sign} {_said(right)}"
