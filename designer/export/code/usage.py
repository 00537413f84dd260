"""Which global names a statement binds, which it reads as it runs, and which its functions read when called."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from designer.source.document import Function

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass
class Usage:
    binds: set[str] = field(default_factory=set)
    now: set[str] = field(default_factory=set)
    later: set[str] = field(default_factory=set)
    quoted: set[str] = field(default_factory=set)
    """Words in string annotations, which may or may not be names."""
    assigns_later: set[str] = field(default_factory=set)
    """What its functions declare ``global``."""


def usage_of(statement: ast.stmt) -> Usage:
    reader = _Reader()
    reader.visit(statement)
    return reader.usage


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)}


def root_name(node: ast.AST) -> str | None:
    """The ``a`` of ``a.b[0].c()``."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call | ast.Await):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def verb(call: ast.Call) -> str:
    """The ``c`` of ``a.b.c()``."""
    return call.func.attr if isinstance(call.func, ast.Attribute) else root_name(call.func) or ""


def surely_binds(node: ast.stmt, name: str) -> bool:
    """Whether the name is bound whichever way the statement branches."""

    def any_binds(suite: list[ast.stmt]) -> bool:
        return any(surely_binds(each, name) for each in suite)

    match node:
        case ast.If():
            return any_binds(node.body) and any_binds(node.orelse)
        case ast.Try():
            return any_binds(node.body) and all(any_binds(handler.body) for handler in node.handlers)
        case ast.For() | ast.While() | ast.Match():
            return False
    return name in usage_of(node).binds


def walk_now(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, without the bodies of functions."""
    waiting = [node]
    while waiting:
        yield (each := waiting.pop())
        if isinstance(each, Function):
            waiting += [*each.decorator_list, each.args]
        elif not isinstance(each, ast.Lambda):
            waiting += ast.iter_child_nodes(each)


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


@dataclass
class _Scope:
    is_class: bool = False
    bound: set[str] = field(default_factory=set)
    declared_global: set[str] = field(default_factory=set)
    read: list[tuple[str, bool]] = field(default_factory=list)
    """Each name with whether it is read only later, by a function."""


class _Reader(ast.NodeVisitor):
    """Visits in the order of evaluation, so that a name read after the statement has bound it is not a need."""

    def __init__(self) -> None:
        self.usage = Usage()
        self._scopes: list[_Scope] = []

    def _bind(self, name: str | None) -> None:
        if name and name != "*":
            (self._scopes[-1].bound if self._scopes else self.usage.binds).add(name)

    def _read(self, name: str, *, later: bool = False) -> None:
        if self._scopes:
            scope = self._scopes[-1]
            if later or not (scope.is_class and name in scope.bound):
                scope.read.append((name, later))
        elif later:
            self.usage.later.add(name)
        elif name not in self.usage.binds:
            self.usage.now.add(name)

    def _visit_all(self, nodes: Iterable[ast.AST | None]) -> None:
        for node in filter(None, nodes):
            self.visit(node)

    def _inside(self, scope: _Scope, nodes: Iterable[ast.AST], *, later: bool = False) -> None:
        self._scopes.append(scope)
        self._visit_all(nodes)
        self._scopes.pop()
        self.usage.assigns_later |= scope.declared_global
        local = set() if scope.is_class else scope.bound - scope.declared_global
        for name, was_later in scope.read:
            if name not in local:
                self._read(name, later=later or was_later)

    def _annotation(self, node: ast.expr | None) -> None:
        self._visit_all([node])
        waiting: list[ast.AST] = [node] if node else []
        while waiting:
            match waiting.pop():
                case ast.Constant(value=str(text)):
                    self.usage.quoted.update(re.findall(r"[^\W\d]\w*", text))
                case ast.Call() | ast.Subscript(value=ast.Name(id="Literal") | ast.Attribute(attr="Literal")):
                    pass
                case other:
                    waiting += ast.iter_child_nodes(other)

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self._bind(node.id)
        else:
            self._read(node.id)

    def visit_alias(self, node: ast.alias) -> None:
        self._bind(bound_name(node))

    def visit_Global(self, node: ast.Global) -> None:
        if self._scopes:
            self._scopes[-1].declared_global.update(node.names)

    def visit_Assign(self, node: ast.Assign) -> None:
        self._visit_all([node.value, *node.targets])

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            self._read(node.target.id)
        self._visit_all([node.value, node.target])

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self._annotation(node.annotation)
        self._visit_all([node.value, node.target] if node.value else [])

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        self._visit_all([node.value, node.target])

    def visit_For(self, node: ast.For | ast.AsyncFor) -> None:
        self._visit_all([node.iter, node.target, *node.body, *node.orelse])

    def visit_ExceptHandler(self, node: ast.ExceptHandler | ast.MatchAs | ast.MatchStar) -> None:
        self._bind(node.name)
        self.generic_visit(node)

    def visit_MatchMapping(self, node: ast.MatchMapping) -> None:
        self._bind(node.rest)
        self.generic_visit(node)

    def visit_FunctionDef(self, node: Function | ast.Lambda) -> None:
        spec = node.args
        parameters = list(filter(None, [*spec.posonlyargs, *spec.args, spec.vararg, *spec.kwonlyargs, spec.kwarg]))
        self._visit_all([*spec.defaults, *spec.kw_defaults])
        scope = _Scope(bound={each.arg for each in parameters})
        if isinstance(node, ast.Lambda):
            self._inside(scope, [node.body], later=True)
            return
        self._visit_all(node.decorator_list)
        for annotation in (*(each.annotation for each in parameters), node.returns):
            self._annotation(annotation)
        self._inside(scope, node.body, later=True)
        self._define(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._visit_all([*node.decorator_list, *node.bases, *node.keywords])
        self._inside(_Scope(is_class=True), node.body)
        self._define(node)

    def _define(self, node: Function | ast.ClassDef) -> None:
        self._bind(node.name)
        generic = {each.name for each in getattr(node, "type_params", ())}
        self.usage.now -= generic
        self.usage.later -= generic

    def visit_ListComp(self, node: _Comprehension) -> None:
        self.visit(node.generators[0].iter)
        self._inside(_Scope(), ast.iter_child_nodes(node))

    visit_AsyncFor = visit_For
    visit_MatchAs = visit_MatchStar = visit_ExceptHandler
    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef
    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp
