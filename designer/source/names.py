"""Which names a text binds and where, and which of them stand for the language's own."""

import ast
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import NamedTuple

from designer.source.document import Function, ParsedText, suites
from designer.source.resolver import Resolver
from designer.source.usage import bound_name, usage_of

LANGUAGE = ("Define", "V", "E", "Scope")
_NoSuitesInScope = ast.Expr | Function | ast.ClassDef


class Definition(NamedTuple):
    """`value` is the import alias, assigned expression, ``with`` item or definition itself, if there is just one."""

    statement: ast.stmt
    value: ast.AST | None = None


def dotted(node: ast.AST | None) -> str | None:
    """``a.b.c`` as text, or None for any other kind of expression."""
    if isinstance(node, ast.Name):
        return node.id
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def numbered(name: str) -> Iterator[str]:
    """The name, then ``name_2``, ``name_3`` and so on, for one that may be taken."""
    yield name
    yield from (f"{name}_{number}" for number in count(2))


def free_names(expression: ast.AST) -> list[ast.Name]:
    """The names that an expression needs from outside itself."""
    if isinstance(expression, ast.Name) and isinstance(expression.ctx, ast.Load):  # As most nodes' functions are.
        return [expression]
    return [read.name for read in usage_of(expression).needs]


def statements_in_scope(suite: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Every statement at any depth, in order, except those inside functions and classes."""
    stack = suite[::-1]
    while stack:
        statement = stack.pop()
        yield statement
        if not isinstance(statement, _NoSuitesInScope):
            stack += [inner for body in suites(statement) for inner in body][::-1]


def _bound_by(statement: ast.stmt) -> Iterator[tuple[str, ast.AST | None]]:
    pairs: list[tuple[ast.expr | None, ast.AST | None]] = []
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield statement.name, statement
        case ast.Import() | ast.ImportFrom():
            yield from ((bound_name(alias), alias) for alias in statement.names)
        case ast.Assign():
            pairs = [(target, statement.value) for target in statement.targets]
        case ast.AnnAssign():
            pairs = [(statement.target, statement.value)]
        case ast.For() | ast.AsyncFor() | ast.AugAssign():
            pairs = [(statement.target, None)]
        case ast.With() | ast.AsyncWith():
            pairs = [(item.optional_vars, item) for item in statement.items]
    for target, value in pairs:
        for node in ast.walk(target) if target else ():
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                yield node.id, value if node is target else None


class BoundNames:
    """The names of a module, or of a function or class inside `outer`."""

    def __init__(
        self,
        document: ParsedText,
        resolver: Resolver | None,
        owner: Function | ast.ClassDef | None = None,
        outer: "BoundNames | None" = None,
    ) -> None:
        self.document, self.resolver, self.owner, self.outer = document, resolver, owner, outer
        self.statements = list(statements_in_scope((owner or document.tree).body))
        self._exports: dict[str, str | None] = {}

    @cached_property
    def own(self) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = {}
        if isinstance(self.owner, Function):
            arguments = (node.arg for node in ast.walk(self.owner.args) if isinstance(node, ast.arg))
            found = {name: [Definition(self.owner)] for name in arguments}
        for statement in self.statements:
            for name, value in () if isinstance(statement, ast.Expr) else _bound_by(statement):
                found.setdefault(name, []).append(Definition(statement, value))
        return found

    def definitions(self, name: str) -> list[Definition]:
        return self.own.get(name) or (self.outer.definitions(name) if self.outer else [])

    def definition(self, name: str, before: ast.expr | ast.stmt) -> Definition | None:
        """The definition in force where `before` runs. Its value is None if that depends on a branch."""
        if name not in self.own:
            found = self.definitions(name)
        else:
            place = (before.lineno, before.col_offset)
            found = [each for each in self.own[name] if (each.statement.lineno, each.statement.col_offset) < place]
        if len(found) > 1 and found[-1].statement not in (self.owner or self.document.tree).body:
            return Definition(found[-1].statement)
        return found[-1] if found else None

    @cached_property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        own = [each for each in self.statements if isinstance(each, ast.Import | ast.ImportFrom)]
        return [*(self.outer.imports if self.outer else ()), *own]

    def star_imports(self) -> set[str]:
        """The top-level packages from which everything is imported."""
        starred = (each for each in self.imports if each.names[0].name == "*")
        return {(each.module or "").partition(".")[0] for each in starred if isinstance(each, ast.ImportFrom)}

    def export(self, callee: ast.expr) -> str | None:
        """Which of Define, V, E and Scope an expression stands for, under whatever alias."""
        name = dotted(callee)
        if name is None:
            return None
        if name not in self._exports:
            self._exports[name] = None  # Ends a cycle of aliases.
            original = self._original(name)
            self._exports[name] = original if original in LANGUAGE else None
        return self._exports[name]

    def _original(self, name: str) -> str | None:
        root, _, rest = name.partition(".")
        last = name.rpartition(".")[2]
        definitions = self.definitions(root)
        for _, value in definitions:
            if isinstance(value, ast.alias):
                return last if rest else value.name
        if definitions:
            value = definitions[-1].value
            return self.export(value) if isinstance(value, ast.expr) and not rest else None
        if last in LANGUAGE:
            return last
        symbol = self.resolver.resolve(name) if self.resolver else None
        return symbol.origin[1] if symbol and symbol.origin and symbol.origin[0] == "designer" else None
