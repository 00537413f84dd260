"""Put statements in an order that runs, when the cells that held them were run out of order."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from designer.export.code.pieces import Piece
from designer.graph.checks import reach


def in_order(needs: Mapping[Piece, Sequence[Piece]], last: Collection[Piece]) -> list[Piece]:
    """The script's own order and then `last`, except that a statement waits for those that it needs."""
    placed: list[Piece] = []
    seen = set[Piece]()
    waiting = [(piece, False) for piece in sorted(_last_first(needs), key=lambda each: each not in last)]
    while waiting:
        piece, is_ready = waiting.pop()
        if is_ready:
            placed.append(piece)
        elif piece not in seen:
            seen.add(piece)
            # A later cell that is brought forward comes whole, with the set-up that follows a definition in it.
            cells = {each.cell for each in needs[piece] if each.order > piece.order} - {piece.cell}
            along = [e for e in needs if e.cell in cells and piece not in reach(e, needs.__getitem__)] if cells else []
            waiting += [(piece, True), *((each, False) for each in _last_first([*needs[piece], *along]))]
    return placed


def _last_first(pieces: Iterable[Piece]) -> list[Piece]:
    return sorted(pieces, key=lambda piece: -piece.order)
