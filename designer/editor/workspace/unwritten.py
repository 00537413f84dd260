"""Look after edits where no page can write them to their cells.

A cell that is run without its edits runs with them, and the host is asked to put them in its text. Until that has
happened they are also kept on disk, and a later kernel offers them to the same cell.
"""

import re
from contextlib import suppress

from designer.editor.workspace.buffers import CellBuffer, definition_name
from designer.editor.workspace.drafts import Draft, Drafts
from designer.editor.workspace.merging import merge
from designer.editor.workspace.texts import OpenTexts
from designer.host import Cell
from designer.source import SourceError, parse


class UnwrittenEdits:
    """Use it under the workspace's lock."""

    def __init__(self, texts: OpenTexts) -> None:
        self._texts, self._host = texts, texts.host
        self.page_cannot_write = False
        self.running: CellBuffer | None = None
        """The cell that is running with edits that its text lacks."""
        self._drafts = Drafts(self._host.drafts_folder)
        self._kept: dict[CellBuffer, Draft] = {}
        self._unclaimed = self._drafts.read()
        self._left_over: dict[CellBuffer, list[Draft]] = {}

    def waiting(self) -> list[CellBuffer]:
        unwritten = (each for each in self._texts.cells if not each.is_written)
        return [each for each in unwritten if self.page_cannot_write or self._host.is_rewritten_by_running(each.cell)]

    def needing_the_user(self) -> list[CellBuffer]:
        return [*self.waiting(), *filter(self.left_over, self._texts.cells)]

    def keep(self) -> None:
        """Bring the copies on disk up to date, also those that the kernel of a like notebook has discarded."""
        waiting = self.waiting()
        for buffer in self._kept.keys() - waiting:
            self._drafts.remove(self._kept.pop(buffer))
        for buffer in waiting:
            kept = self._kept.get(buffer)
            draft = Draft(base=buffer.in_cell, text=buffer.text)
            if kept is None or (kept.base, kept.text) != (draft.base, draft.text) or not self._drafts.has(kept):
                self._kept[buffer] = draft.model_copy(update={"id": (kept or draft).id})
                self._drafts.save(self._kept[buffer])

    def text_to_run(self, cell: Cell) -> str:
        """The cell with its waiting edits, and with whatever has been typed in it meanwhile."""
        waiting = self.waiting()[::-1]
        buffer = next((each for each in waiting if _is_cell_of(each, cell)), None) or self._moved_to(cell, waiting)
        if buffer is None or buffer.text.strip() == cell.text.strip():
            return cell.text
        self.keep()
        base, edited = buffer.in_cell, buffer.text
        text = _merged(base, edited, cell.text) if buffer.saw(cell.text) else edited
        if text is None:
            self.left_over(buffer).append(self._kept.pop(buffer))
        buffer.write(cell.text if text is None else text)
        self.running = buffer
        self.keep()
        return buffer.text

    def set_aside(self, buffer: CellBuffer, text: str) -> None:
        """The cell runs with a text that cannot take its waiting edits, such as one with a typo. Offer them later."""
        if buffer in self._kept and buffer.text.strip() != text.strip():
            self.left_over(buffer).append(draft := self._kept.pop(buffer))
            self._unclaimed.append(draft)
            buffer.write(text)

    def cell_ended(self, cell: Cell) -> None:
        buffer, ran_with_edits, self.running = self.running or self._texts.known_cell(cell), self.running, None
        is_sure = self._host.is_rewritten_by_running(cell)
        if buffer is not None and not buffer.is_written and (is_sure or buffer is ran_with_edits):
            self._host.rewrite_running_cell(cell, buffer.text)
            if is_sure:
                buffer.saw(buffer.text)
        self.keep()

    def left_over(self, buffer: CellBuffer) -> list[Draft]:
        """Edits to this cell that an earlier kernel never wrote, or that met typing in the same words."""
        if buffer not in self._left_over:
            self._left_over[buffer] = [each for each in self._unclaimed if _are_one_cell(each.base, buffer.in_cell)]
        if buffer.is_written:
            for draft in list(self._left_over[buffer]):
                if _merged(draft.base, draft.text, buffer.text) == buffer.text:
                    self.forget(draft)
        return self._left_over[buffer]

    def forget(self, draft: Draft) -> None:
        self._drafts.remove(draft)
        for drafts in (self._unclaimed, *self._left_over.values()):
            if draft in drafts:
                drafts.remove(draft)

    def _moved_to(self, cell: Cell, waiting: list[CellBuffer]) -> CellBuffer | None:
        """A cell has a new id once it is cut and pasted, or its notebook is opened again. A twin has run before."""
        moved = next((each for each in waiting if each.in_cell == cell.text), None)
        return moved if moved and all((run.id, run.text) != (cell.id, cell.text) for run in self._host.runs) else None


def _is_cell_of(buffer: CellBuffer, cell: Cell) -> bool:
    """An id is not enough: some hosts send none, and VS Code numbers the cells afresh when it opens a notebook."""
    return buffer.cell.id in (cell.id, None) and any(
        _are_one_cell(text, cell.text) for text in (buffer.in_cell, buffer.text)
    )


def _are_one_cell(earlier: str, later: str) -> bool:
    """Whether a text defines the same things as an earlier one, and still has half of its lines."""
    if earlier.strip() == later.strip():
        return True
    lines = _words_by_line(earlier)
    if 2 * len(lines & _words_by_line(later)) < len(lines):
        return False
    return not _defined_in(earlier).isdisjoint(_defined_in(later))


def _words_by_line(text: str) -> set[tuple[str, ...]]:
    """Without the quotes and spaces, which a formatter changes."""
    return {tuple(re.findall(r"\w+", line)) for line in text.splitlines()} - {()}


def _defined_in(text: str) -> set[str | None]:
    """Its graphs, or if it has none, its classes, functions and Chats."""
    with suppress(SourceError):
        source = parse(text)
        return ({each.variable for each in source.graphs} or set(map(definition_name, source.definitions))) - {None}
    return set()


def _merged(base: str, edited: str, typed: str) -> str | None:
    text, clash = merge(base, edited, typed)
    with suppress(SourceError):
        if clash is None and (text == typed or not parse(text).syntax_error):
            return text
    return None
