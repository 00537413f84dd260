"""Which statement gave a name the value that another statement sees."""

import ast
import builtins
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from designer.export.code.pieces import Piece
from designer.export.code.usage import root_name


class Definitions:
    """`graph` is the statement that is being exported. Later ones before `horizon` may still redefine what it uses."""

    def __init__(self, pieces: Iterable[Piece], graph: Piece, horizon: int) -> None:
        self._graph, self._horizon = graph, horizon
        self._binders: defaultdict[str, list[Piece]] = defaultdict(list)
        self.called_by = cache(self._called_by)
        for piece in pieces:
            self.add(piece, piece.usage.binds)

    def add(self, piece: Piece, names: Iterable[str]) -> None:
        for name in names:
            binders = self._binders[name]
            binders.insert(bisect_left(binders, piece.order, key=_order), piece)

    def all(self, name: str) -> list[Piece]:
        return self._binders.get(name, [])

    def before(self, name: str, order: int) -> Piece | None:
        binders = self.all(name)
        index = bisect_left(binders, order, key=_order)
        return binders[index - 1] if index else None

    def latest(self, name: str) -> Piece | None:
        """What a function finds when the graph runs."""
        return self.before(name, self._horizon) or next(iter(self.all(name)), None)

    def seen_by(self, piece: Piece, name: str) -> Piece | None:
        """What a statement finds as it runs. Cells are often run out of order, so this may come after it."""
        found = self.before(name, piece.order)
        if found is None:
            latest = None if hasattr(builtins, name) else self.latest(name)
            return None if latest is piece else latest
        if found.is_definition and found is self.before(name, self._graph.order) and name not in piece.usage.binds:
            latest = self.latest(name)
            if latest and latest.is_definition and latest.cell != self._graph.cell:
                return latest
        return found

    def _called_by(self, piece: Piece) -> list[Piece]:
        """The user's functions and classes that running a statement may call, directly or not."""
        waiting = [root_name(call) for call in piece.calls]
        found: dict[Piece, None] = {}
        while waiting:
            name = waiting.pop()
            callee = self.seen_by(piece, name) if name else None
            if callee and callee not in found and callee.usage.later | callee.usage.assigns_later:
                found[callee] = None
                waiting += [root_name(each) for each in ast.walk(callee.node) if isinstance(each, ast.Call)]
        return list(found)


def _order(piece: Piece) -> int:
    return piece.order
