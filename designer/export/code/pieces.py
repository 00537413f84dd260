"""A script cut into its top-level statements, each with its comments. An import gives one piece for each name."""

import ast
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from designer.export.code.script import Script, ScriptCell
from designer.export.code.syntax import walk_now
from designer.source import Span
from designer.source.document import Function
from designer.source.usage import NameUsage, usage_of

_FILE_HEADER = re.compile(r"#!|#.*coding[:=]|# ?%%|# In\[")


@dataclass(eq=False)
class Piece:
    """`order` is its place in the script. `span` covers the statement, and its comments are `above` and `beside` it."""

    script: Script
    order: int
    node: ast.stmt
    span: Span
    above: str
    beside: str
    is_displayed: bool
    """An expression that ends a notebook's cell, whose value Jupyter shows."""

    @cached_property
    def usage(self) -> NameUsage:
        return usage_of(self.node)

    @cached_property
    def id(self) -> str:
        """The same wherever the statement stands, and whatever its layout and comments."""
        try:
            code = ast.unparse(self.node)
        except RecursionError:
            code = self.text
        return sha256(code.encode(errors="replace")).hexdigest()[:12]

    @cached_property
    def _in_cell(self) -> tuple[ScriptCell, range]:
        cell, first = self.script.locate(self.script.document.line_number(self.span.start))
        return cell, range(first, first + self.text.count("\n") + 1)

    @property
    def is_replaced(self) -> bool:
        return self._in_cell[0].is_replaced

    @property
    def has_failed(self) -> bool:
        """The kernel's run of its cell ended in it, or before it."""
        cell, lines = self._in_cell
        return cell.failed_at is not None and cell.failed_at < lines.stop

    @property
    def called_a_model(self) -> bool:
        cell, lines = self._in_cell
        return not cell.model_calls.isdisjoint(lines)

    @property
    def text(self) -> str:
        return self.script.text[self.span.start : self.span.end]

    @property
    def place(self) -> str:
        return self.script.place(self.node.lineno)

    def place_of(self, name: str) -> str:
        uses = (node for node in ast.walk(self.node) if isinstance(node, ast.Name) and node.id == name)
        return self.script.place(min((node.lineno for node in uses), default=self.node.lineno))

    @property
    def cell(self) -> int | None:
        return self.script.locate(self.node.lineno)[0].number

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, Function | ast.ClassDef)

    @property
    def imported(self) -> str | None:
        """The dotted path of what an import binds."""
        match self.node:
            case ast.Import(names=[alias]):
                return alias.name
            case ast.ImportFrom(names=[alias], module=module, level=level):
                return f"{'.' * level}{module or ''}.{alias.name}"
        return None

    @property
    def is_main_guard(self) -> bool:
        return (
            isinstance(self.node, ast.If) and "__name__" in self.usage.now and "__main__" in ast.unparse(self.node.test)
        )

    @cached_property
    def magics(self) -> list[ast.Constant]:
        """The parser sees each magic as a 0."""
        zeros = (each for each in ast.walk(self.node) if isinstance(each, ast.Constant) and each.value == 0)
        document = self.script.document
        return [zero for zero in zeros if not re.match(r"[\d.]|False", document.source(zero))]

    @cached_property
    def calls(self) -> list[ast.Call]:
        """The calls that running it makes. A decorator counts as one."""
        nodes = list(walk_now(self.node))
        decorators = [ast.Call(each, [], []) for node in nodes for each in getattr(node, "decorator_list", ())]
        return [node for node in nodes if isinstance(node, ast.Call)] + decorators


def cut(script: Script) -> list[Piece]:
    document, pieces = script.document, list[Piece]()
    body = document.tree.body
    for before, node, after in zip([None, *body], body, [*body[1:], None], strict=False):
        start, end = document.start(node), document.end(node)
        cell, line = script.locate(document.line_number(start))
        first = document.line_number(start) - line if before is None else before.end_lineno or 0
        ends_cell = after is None or script.locate(after.lineno)[0] is not cell
        lines = cell.text.split("\n") if line > 1 or ends_cell else []
        above = lines[max(0, first - (document.line_number(start) - line)) : line - 1]
        beside = script.text[end : document.line_end(end)] if document.ends_line(end) else ""
        if ends_cell:
            below = _comments(lines[line + document.line_number(end) - document.line_number(start) :]).rstrip()
            beside += f"\n{below}" if below else ""
        has_value = isinstance(node, ast.Expr) and script.text[end : end + 1] != ";"
        is_displayed = has_value and ends_cell and cell.number is not None
        for index, part in enumerate(_parts(node)):
            comments = (_comments(above), beside.rstrip()) if index == 0 else ("", "")
            pieces.append(Piece(script, len(pieces), part, Span(start, end), *comments, is_displayed))
    return pieces


def _comments(lines: list[str]) -> str:
    kept = "".join(f"{line}\n" for line in lines if line.lstrip()[:1] in ("#", "") and not _FILE_HEADER.match(line))
    return re.sub(r"\n\s*\n", "\n\n", kept).lstrip("\n") if kept.strip() else ""


def _parts(node: ast.stmt) -> Iterator[ast.stmt]:
    if isinstance(node, ast.Import):
        yield from (ast.copy_location(ast.Import([alias]), node) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        aliases = node.names
        if aliases[0].name == "*" and not node.level and (module := sys.modules.get(node.module or "")):
            # Only a module that is loaded already can be asked: importing one would run it.
            public = getattr(module, "__all__", None) or [name for name in vars(module) if name[0] != "_"]
            aliases = [ast.alias(name) for name in public]
        yield from (ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node) for alias in aliases)
    else:
        yield node
