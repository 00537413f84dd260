"""Read from a function's text where it sends the run, and which state keys it names. Nothing is run.

LangGraph knows a router's targets only from a path map or an annotation, and many routers have neither.
"""

import ast
import linecache
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from inspect import getattr_static
from types import CodeType, FunctionType, MethodType
from typing import NamedTuple

from langgraph.types import Command, Send

from designer.values.functions import closure_of

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_UNKNOWN = ast.Yield()  # Any expression whose value cannot be read from the source.


class Exit(NamedTuple):
    target: str
    is_send: bool = False
    leaves_graph: bool = False
    """``Command(graph=Command.PARENT)``: the target is a node of the graph around this one."""


@dataclass
class Reading:
    exits: list[Exit] = field(default_factory=list)
    has_computed_exit: bool = False
    """It names a target that only a run can tell."""
    is_opaque: bool = False
    """It returns something that cannot be read, which may or may not be a `Command`."""
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)


def read_router(router: object) -> Reading:
    body = _Body.of(router)
    if body is None:
        return Reading(has_computed_exit=True)
    for value in body.returned:
        body.note_exits(value)
    return body.reading


def read_node(function: object) -> Reading:
    body = _Body.of(function)
    if body is None:
        return Reading(is_opaque=True)
    for value in body.returned:
        body.note_result(value)
    return body.reading


class _Outline(NamedTuple):
    """What a function's text alone tells, whatever its names stand for."""

    state: str | None
    parameters: set[str]
    assigned: dict[str, list[ast.expr]]
    returned: list[ast.expr]
    reads: list[str]


class _Body:
    def __init__(self, function: FunctionType, outline: _Outline) -> None:
        self._function = function
        self._state, self._parameters, self._assigned, self.returned, reads = outline
        self.reading = Reading(reads=reads.copy())

    @classmethod
    def of(cls, called: object) -> "_Body | None":
        function = called.__func__ if type(called) is MethodType else called
        if type(function) is not FunctionType or (definition := _definition_of(function.__code__)) is None:
            return None
        return cls(function, _outline_of(definition, int(function is not called)))

    def note_result(self, result: ast.expr) -> None:
        for value in self._alternatives(result):
            match value:
                case ast.Dict(keys):
                    self.reading.writes += filter(None, map(self._text, filter(None, keys)))
                case ast.Call(maker, keywords=keywords) if self._value(maker) is Command:
                    given = {each.arg: each.value for each in keywords}
                    self.reading.has_computed_exit |= None in given
                    if "goto" in given:
                        self.note_exits(given["goto"], leaves_graph="graph" in given)
                    if "update" in given and "graph" not in given:
                        self.note_result(given["update"])
                case ast.Call(ast.Name("dict"), keywords=keywords):
                    self.reading.writes += [each.arg for each in keywords if each.arg]
                case ast.Constant() | ast.DictComp() | ast.Name(self._state):
                    pass
                case _:
                    self.reading.is_opaque = True

    def note_exits(self, choice: ast.expr, *, is_send: bool = False, leaves_graph: bool = False) -> None:
        for value in self._alternatives(choice):
            match value:
                case ast.Call(maker, arguments, keywords) if self._value(maker) is Send:
                    named = [*arguments, *(each.value for each in keywords if each.arg == "node"), _UNKNOWN]
                    self.note_exits(named[0], is_send=True, leaves_graph=leaves_graph)
                case _ if (target := self._text(value)) is not None:
                    self.reading.exits.append(Exit(target, is_send, leaves_graph))
                case _:
                    self.reading.has_computed_exit = True

    def _alternatives(self, value: ast.expr, through: frozenset[str] = frozenset()) -> Iterator[ast.expr]:
        """What a value, or an item of it, may be."""
        match value:
            case ast.IfExp(_, one, other) | ast.BinOp(ast.List() | ast.ListComp() as one, ast.Add(), other):
                parts = [one, other]
            case ast.BoolOp(ast.Or(), parts) | ast.List(parts) | ast.Tuple(parts):
                pass
            case ast.ListComp(item) | ast.Starred(item):
                parts = [item]
            case ast.Name(name) if name in self._assigned and name not in self._parameters:
                parts, through = [] if name in through else self._assigned[name], through | {name}
            case _:
                yield value
                return
        for part in parts:
            yield from self._alternatives(part, through)

    def _text(self, expression: ast.expr) -> str | None:
        value = self._value(expression)
        return value if type(value) is str else None

    def _value(self, expression: ast.expr) -> object:
        """Of a constant, or of a name from outside the function. Otherwise None."""
        function = self._function
        match expression:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in function.__code__.co_freevars:
                return closure_of(function).get(name)
            case ast.Name(name) if name not in self._assigned and name not in self._parameters:
                return function.__globals__.get(name)
            case ast.Attribute(owner, name):
                return getattr_static(self._value(owner), name, None)
        return None


@lru_cache(maxsize=1024)
def _outline_of(definition: _Definition, state_position: int) -> _Outline:
    positional = [each.arg for each in (*definition.args.posonlyargs, *definition.args.args)]
    state = next(iter(positional[state_position:]), None)
    parameters = {each.arg for each in ast.walk(definition.args) if isinstance(each, ast.arg)}
    own = list(_own_parts(definition))
    returned = (
        [definition.body]
        if isinstance(definition, ast.Lambda)
        else [each.value for each in own if isinstance(each, ast.Return) and each.value]
    )
    return _Outline(state, parameters, _assignments(own), returned, _keys_read(definition, state))


def _keys_read(definition: _Definition, state: str | None) -> list[str]:
    found = []
    for each in ast.walk(definition):
        match each:
            case (
                ast.Subscript(ast.Name(name), ast.Constant(str(key)), ast.Load())
                | ast.Call(ast.Attribute(ast.Name(name), "get"), [ast.Constant(str(key)), *_])
                | ast.Attribute(ast.Name(name), key, ast.Load())
            ) if name == state:
                found.append((each.lineno, each.col_offset, key))
    return [key for *_, key in sorted(found)]


def _own_parts(parent: ast.AST) -> Iterator[ast.AST]:
    """All that a function holds, in order, but for the functions and classes defined in it."""
    for child in ast.iter_child_nodes(parent):
        if not isinstance(child, _Definition | ast.ClassDef):
            yield child
            yield from _own_parts(child)


def _assignments(parts: list[ast.AST]) -> dict[str, list[ast.expr]]:
    """What each local variable is given, or has put into it."""
    given: defaultdict[str, list[ast.expr]] = defaultdict(list)
    understood: set[ast.AST] = set()
    for part in parts:
        match part:
            case ast.Assign([ast.Name(name) as target], value) | ast.AnnAssign(
                ast.Name(name) as target, _, ast.expr() as value
            ):
                given[name].append(value)
                understood.add(target)
            case ast.Name(name, ast.Store()) if part not in understood:
                given[name].append(_UNKNOWN)
            case ast.Subscript(ast.Name(name), key, ast.Store()) if name in given:
                given[name].append(ast.Dict([key], [_UNKNOWN]))
            case ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "insert" | "update"), [*_, value]):
                if name in given:
                    given[name].append(value)
    return dict(given)


def _definition_of(code: CodeType) -> _Definition | None:
    candidates = _definitions_in("".join(linecache.getlines(code.co_filename))).get((code.co_name, code.co_firstlineno))
    if code.co_name != "<lambda>":
        return candidates[0] if candidates and len(candidates) == 1 else None
    # Lambdas can share a line, and then only the places of their instructions tell them apart.
    places = {(line, column) for line, _, column, _ in code.co_positions()}
    fitting = [
        each
        for each in candidates or ()
        if any((part.lineno, part.col_offset) in places for part in _own_parts(each) if isinstance(part, ast.expr))
    ]
    return fitting[0] if len(fitting) == 1 else None


@lru_cache(maxsize=64)
def _definitions_in(text: str) -> dict[tuple[str, int], list[_Definition]]:
    """By name and first line."""
    found: defaultdict[tuple[str, int], list[_Definition]] = defaultdict(list)
    with suppress(SyntaxError, ValueError):
        for each in ast.walk(ast.parse(text)):
            if isinstance(each, ast.Lambda):
                found["<lambda>", each.lineno].append(each)
            elif isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef):
                found[each.name, min(part.lineno for part in (each, *each.decorator_list))].append(each)
    return dict(found)
