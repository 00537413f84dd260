"""Messages about the graph's source: what it holds, and edits to it."""

from typing import Any

from designer.widget.protocol import Request, Topic


class DocumentState(Topic):
    version: int
    name: str
    path: list[str]
    problems: list[str]
    can_undo: bool
    can_redo: bool


class ApplyEdits(Request[None]):
    version: int
    edits: list[Any]


class Undo(Request[None]):
    pass


class Redo(Request[None]):
    pass


class ShowPath(Request[None]):
    path: list[str]
