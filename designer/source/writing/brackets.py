"""Add an item to a call, list, tuple, set or dict, or take one out, keeping the layout and every comment.

Each removal undoes the matching insertion byte for byte.
"""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from designer.source.calls import PARAMETERS, Call
from designer.source.document import Located, ParsedText
from designer.source.text import Replacement, Span
from designer.source.writing.literals import replace_expression
from designer.source.writing.statements import add_lines, remove_lines

_PUNCTUATION = re.compile(r"#[^\r\n]*|[(),]")


class _Item(NamedTuple):
    """The span takes in any parentheses around the item, which the syntax tree leaves out."""

    node: Located
    start: int
    end: int
    comma: int | None

    @property
    def stop(self) -> int:
        return self.end if self.comma is None else self.comma + 1


class Brackets:
    """An item of a dict is known by its key."""

    def __init__(self, document: ParsedText, node: ast.Call | ast.List | ast.Tuple | ast.Set | ast.Dict) -> None:
        self._document, self._node = document, node
        start, end = document.span(node)
        self._open, self._close = start, end - 1
        if isinstance(node, ast.Call):
            self._open = self._marks(document.end(node.func), end, "(")[0]
            self._items = self._measure(sorted([*node.args, *node.keywords], key=document.start))
        elif isinstance(node, ast.Dict):
            self._items = self._measure(list(filter(None, node.keys)), node.values)
        else:
            self._items = self._measure(node.elts)

    def insert(self, text: str, after: Located | None = None) -> list[Replacement]:
        """Put an item after another one, or last."""
        document = self._document
        if not self._items:
            return [Replacement(self._open + 1, self._open + 1, text)]
        item = self._items[self._index(after) if after else -1]
        if not document.begins_line(item.start):
            return [Replacement(item.end, item.end, f"{self._separator()}{text}")]
        indent = document.indent(item.start)
        if not self._is_alone(item):
            return [Replacement(item.end, item.end, f",{document.newline(item.end)}{indent}{text}")]
        if item.comma is None:
            return [Replacement(item.end, item.end, ","), add_lines(document, item.end, [indent + text])]
        return [add_lines(document, item.comma, [f"{indent}{text},"])]

    def remove(self, node: Located) -> list[Replacement]:
        document, index = self._document, self._index(node)
        item = self._items[index]
        before = self._items[index - 1] if index else None
        after = self._items[index + 1] if index + 1 < len(self._items) else None
        # What is left of a tuple must keep a comma to be a tuple still.
        needs_comma = isinstance(self._node, ast.Tuple) and len(self._items) == 2 and self._items[1].comma is None
        if self._is_alone(item):
            changes = [remove_lines(document, item.start, item.stop)]
            if before and before.comma is not None and item.comma is None and not needs_comma:
                changes.append(Replacement(before.comma, before.comma + 1))
        elif after and (before is None or document.begins_line(item.start)):
            changes = [self._erase(item.start, after.start)]
        elif before:
            changes = [self._erase(before.stop if needs_comma else before.end, item.end)]
        else:
            changes = [self._erase(item.start, item.stop)]
        return [*changes, Replacement(after.end, after.end, ",")] if needs_comma and after else changes

    def unwrap(self) -> list[Replacement]:
        """Leave the first item in place of the whole."""
        first = self._items[0]
        return [self._erase(self._open, first.start), self._erase(first.end, self._close + 1)]

    @property
    def has_trailing_comma(self) -> bool:
        return bool(self._items) and self._items[-1].comma is not None

    def _measure(self, nodes: Sequence[Located], last_parts: Sequence[Located] = ()) -> list[_Item]:
        items, since = [], self._open + 1
        pairs = zip(nodes, last_parts or nodes, strict=True)
        spans = [Span(self._document.start(first), self._document.end(last)) for first, last in pairs]
        for index, (node, (start, end)) in enumerate(zip(nodes, spans, strict=True)):
            limit = spans[index + 1].start if index + 1 < len(spans) else self._close
            comma = next(iter(self._marks(end, limit, ",")), None)
            opening, closing = self._marks(since, start, "("), self._marks(end, comma or limit, ")")
            items.append(_Item(node, opening[0] if opening else start, closing[-1] + 1 if closing else end, comma))
            since = items[-1].stop
        return items

    def _marks(self, start: int, end: int, mark: str) -> list[int]:
        return [found.start() for found in _PUNCTUATION.finditer(self._document.text, start, end) if found[0] == mark]

    def _index(self, node: Located) -> int:
        return next(index for index, item in enumerate(self._items) if item.node is node)

    def _is_alone(self, item: _Item) -> bool:
        document = self._document
        return document.begins_line(item.start) and document.ends_line(item.stop) and item.stop - item.end <= 1

    def _separator(self) -> str:
        first, *others = self._items
        return "," if others and self._document.text[first.end : others[0].start] == "," else ", "

    def _erase(self, start: int, end: int) -> Replacement:
        document = self._document
        line_break = document.newline(start) + document.indent(end)
        return Replacement(start, end, "".join(f"  {comment}{line_break}" for comment in document.comments(start, end)))


def set_keyword(document: ParsedText, call: ast.Call, name: str, text: str | None) -> list[Replacement]:
    """Give a keyword a value, or remove it for None."""
    keyword = next((each for each in call.keywords if each.arg == name), None)
    if keyword is None:
        return Brackets(document, call).insert(f"{name}={text}") if text else []
    return [replace_expression(document, keyword.value, text)] if text else Brackets(document, call).remove(keyword)


def set_argument(
    document: ParsedText,
    call: Call,
    parameter: str,
    text: str | None,
    *,
    by_position: bool = False,
    unset: str = "None",
) -> list[Replacement]:
    """Give a parameter a value, or remove it for None. `unset` holds its place if others follow it by position."""
    node, given = call.node, call.arguments.get(parameter)
    if given is None and text and by_position and PARAMETERS[call.function].index(parameter) == len(node.args):
        return Brackets(document, node).insert(text, after=node.args[-1])
    if given is None or call.keyword(parameter):
        return set_keyword(document, node, parameter, text)
    if text is None and given is node.args[-1]:
        return Brackets(document, node).remove(given)
    return [replace_expression(document, given, text or unset)]
