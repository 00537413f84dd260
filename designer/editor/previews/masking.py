"""Keep passwords off the screen, wherever they are in a value."""

from collections.abc import Collection

from designer.values.frozen import HOLDERS, Frozen, FrozenPart

MASK = "••••••"
_SHORTEST_SOUGHT = 4
"""A shorter password would be found in any text, so it is masked only where it is the whole."""


def masked(value: Frozen, passwords: Collection[str]) -> Frozen:
    """A record to show and not to thaw, with a mask in the place of each password in its texts and bytes."""
    if not passwords:
        return value
    longest_first = sorted(passwords, key=len, reverse=True)

    def in_text(text: str) -> str:
        for each in longest_first:
            if len(each) >= _SHORTEST_SOUGHT or each == text:
                text = text.replace(each, MASK)
        return text

    def in_piece(piece: FrozenPart) -> FrozenPart:
        if type(piece) is str:
            return in_text(piece)
        if type(piece) is bytes:
            return MASK if any(each.encode(errors="replace") in piece for each in longest_first) else piece
        if type(piece) is not Frozen:
            return piece
        if piece.shape == "text":
            return in_text(piece.scalar)
        if piece.shape in HOLDERS:
            return Frozen(piece.shape, piece.cls, [in_piece(each) for each in piece.parts()], piece.detail)
        return piece

    return Frozen.of(in_piece(value.piece))
