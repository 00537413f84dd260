"""Find the line of a running cell at which something happened, which tells the export what a statement really did."""

import sys
from collections.abc import Iterable
from traceback import walk_stack, walk_tb
from types import FrameType

_CELL = ("<module>", "<cell line: ")
"""How the name of a cell's own code begins. The second is IPython 7's."""


def failing_line(error: BaseException, text: str, namespace: dict[str, object]) -> int | None:
    return _line_of_cell(walk_tb(error.__traceback__), text, namespace)


def running_line(thread: int, text: str, namespace: dict[str, object]) -> int | None:
    """Where the cell on that thread stands, even if it only waits for the thread that asks."""
    frame = sys._current_frames().get(thread)
    return _line_of_cell(reversed(list(walk_stack(frame))), text, namespace) if frame else None


def _line_of_cell(stack: Iterable[tuple[FrameType, int]], text: str, namespace: dict[str, object]) -> int | None:
    """`stack` begins with its outermost frame."""
    blank = text[: len(text) - len(text.lstrip())].count("\n")  # IPython drops these lines before it compiles.
    lines = (line for frame, line in stack if frame.f_globals is namespace and frame.f_code.co_name.startswith(_CELL))
    # With a cell magic, the line is the magic's own, and says nothing about the statements under it.
    return (
        None if text.lstrip().startswith("%%") and "%%designer" not in text else next((blank + n for n in lines), None)
    )
