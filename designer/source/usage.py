"""Which global names a piece of code binds, which it reads as it runs, and which its functions read when called.

This is the one analysis of Python's scopes. It does not recurse, so a chain of a thousand operators is no trouble.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from designer.source.document import Function

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Visit = Iterator[ast.AST | None]


class Read(NamedTuple):
    name: ast.Name
    is_later: bool = False
    """It is in the body of a function, and so is looked up at each call."""


@dataclass
class NameUsage:
    binds: set[str] = field(default_factory=set)
    reads: list[Read] = field(default_factory=list)
    quoted: set[str] = field(default_factory=set)
    """Words in string annotations, which may or may not be names."""
    assigns_later: set[str] = field(default_factory=set)
    """What its functions declare ``global``."""

    @cached_property
    def now(self) -> set[str]:
        return {read.name.id for read in self.reads if not read.is_later}

    @cached_property
    def later(self) -> set[str]:
        return {read.name.id for read in self.reads if read.is_later}

    @property
    def needs(self) -> list[Read]:
        """The reads that something outside the code must provide for."""
        return [read for read in self.reads if not (read.is_later and read.name.id in self.binds)]


def usage_of(code: ast.AST) -> NameUsage:
    reader = _Reader()
    visits: list[_Visit] = [iter([code])]
    while visits:
        for node in filter(None, visits[-1]):
            visits.append(reader.visit(node))
            break
        else:
            visits.pop()
    return reader.usage


def names_in(code: ast.AST) -> set[str]:
    """Every name that is read, whichever scope it belongs to."""
    return {each.id for each in ast.walk(code) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)}


def bound_indirectly(code: ast.AST) -> set[str]:
    """The names that ``:=``, ``global``, ``except`` and ``match`` bind, in any scope."""
    found: set[str] = set()
    for node in ast.walk(code):
        if isinstance(node, ast.NamedExpr):
            found.add(node.target.id)
        elif isinstance(node, ast.Global):
            found.update(node.names)
        elif not isinstance(node, ast.alias) and (name := _captured_by(node)):
            found.add(name)
    return found


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


@dataclass
class _Scope:
    kind: Literal["function", "class", "comprehension", "type parameters"]
    bound: set[str] = field(default_factory=set)
    declared_global: set[str] = field(default_factory=set)
    reads: list[Read] = field(default_factory=list)


class _Reader:
    """Visits in the order of evaluation, so that a name read after the code has bound it is not a need."""

    def __init__(self) -> None:
        self.usage = NameUsage()
        self._scopes: list[_Scope] = []

    def visit(self, node: ast.AST) -> _Visit:
        """Yields each node that is to be visited before this goes on."""
        match node:
            case ast.Constant():
                pass
            case ast.Name():
                self._name(node)
            case ast.Expr():
                yield node.value
            case ast.Call():
                yield from (node.func, *node.args, *(keyword.value for keyword in node.keywords))
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield from self._definition(node)
            case ast.Lambda():
                yield from (*node.args.defaults, *node.args.kw_defaults)
                yield from self._body(node.args, [node.body])
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                yield from self._comprehension(node)
            case ast.NamedExpr():
                yield node.value
                self._bind(node.target.id, [scope for scope in self._scopes if scope.kind != "comprehension"])
            case ast.Assign():
                yield from (node.value, *node.targets)
            case ast.AugAssign():
                if isinstance(node.target, ast.Name):
                    self._read(node.target)
                yield from (node.value, node.target)
            case ast.AnnAssign():
                yield from self._annotation(node.annotation)
                yield from (node.value, node.target) if node.value or self._is_in("function") else ()
            case ast.For() | ast.AsyncFor():
                yield from (node.iter, node.target, *node.body, *node.orelse)
            case ast.Global() if self._scopes:
                self._scopes[-1].declared_global.update(node.names)
            case _:
                self._bind(_captured_by(node), self._scopes)
                yield from ast.iter_child_nodes(node)

    def _is_in(self, kind: str) -> bool:
        return bool(self._scopes) and self._scopes[-1].kind == kind

    def _name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store) or (isinstance(node.ctx, ast.Del) and self._is_in("function")):
            self._bind(node.id, self._scopes)
        else:
            self._read(node)

    def _bind(self, name: str | None, scopes: list[_Scope]) -> None:
        if name and name != "*":
            (scopes[-1].bound if scopes else self.usage.binds).add(name)

    def _read(self, name: ast.Name) -> None:
        if not (self._is_in("class") and name.id in self._scopes[-1].bound):
            self._pass_on(Read(name), self._scopes)

    def _pass_on(self, read: Read, scopes: list[_Scope]) -> None:
        if scopes:
            scopes[-1].reads.append(read)
        elif read.is_later or read.name.id not in self.usage.binds:
            self.usage.reads.append(read)

    def _inside(self, scope: _Scope, nodes: Iterable[ast.AST | None]) -> _Visit:
        self._scopes.append(scope)
        yield from nodes
        self._scopes.pop()
        self.usage.assigns_later |= scope.declared_global
        # The names of a class are hidden from the scopes inside it.
        local = set() if scope.kind == "class" else scope.bound
        is_deferred = any(each.kind == "function" for each in (scope, *self._scopes))
        for name, is_later in scope.reads:
            if name.id in scope.declared_global:
                self._pass_on(Read(name, is_later or is_deferred), [])
            elif name.id not in local:
                self._pass_on(Read(name, is_later or is_deferred), self._scopes)

    def _definition(self, node: Function | ast.ClassDef) -> _Visit:
        yield from node.decorator_list
        if generic := {each.name for each in getattr(node, "type_params", ())}:
            yield from self._inside(_Scope("type parameters", generic), self._parts(node))
        else:
            yield from self._parts(node)
        self._bind(node.name, self._scopes)

    def _parts(self, node: Function | ast.ClassDef) -> _Visit:
        if isinstance(node, ast.ClassDef):
            yield from (*node.bases, *node.keywords)
            yield from self._inside(_Scope("class"), node.body)
            return
        yield from (*node.args.defaults, *node.args.kw_defaults)
        for annotation in (*(each.annotation for each in _parameters(node.args)), node.returns):
            yield from self._annotation(annotation)
        yield from self._body(node.args, node.body)

    def _body(self, arguments: ast.arguments, body: Iterable[ast.AST]) -> _Visit:
        return self._inside(_Scope("function", {each.arg for each in _parameters(arguments)}), body)

    def _comprehension(self, node: _Comprehension) -> _Visit:
        first, *others = node.generators
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        yield first.iter
        yield from self._inside(_Scope("comprehension"), [first.target, *first.ifs, *others, *results])

    def _annotation(self, node: ast.expr | None) -> _Visit:
        yield node
        waiting: list[ast.AST] = [node] if node else []
        while waiting:
            match waiting.pop():
                case ast.Constant(value=str(text)):
                    self.usage.quoted.update(re.findall(r"[^\W\d]\w*", text))
                case ast.Call() | ast.Subscript(value=ast.Name(id="Literal") | ast.Attribute(attr="Literal")):
                    pass
                case other:
                    waiting += ast.iter_child_nodes(other)


def _parameters(spec: ast.arguments) -> list[ast.arg]:
    return list(filter(None, [*spec.posonlyargs, *spec.args, spec.vararg, *spec.kwonlyargs, spec.kwarg]))


def _captured_by(node: ast.AST) -> str | None:
    """The name that a node binds with no `ast.Name` for it."""
    match node:
        case ast.alias():
            return bound_name(node)
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
    return None
