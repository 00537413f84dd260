"""A file or a notebook as one Python text, with the way back from each of its lines to a cell."""

import json
import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from designer.errors import InputError, choices, listing
from designer.files import StrPath, parse_json, read_text
from designer.graph import Problem
from designer.host import Editing
from designer.source import Block, Source, SourceFile, parse
from designer.source.document import LINE_END, ParsedText
from designer.source.errors import MOST_CHARACTERS
from designer.source.magics import mask_magics
from designer.source.module import Module
from designer.source.usage import names_in, usage_of

_CELL_MAGIC = re.compile(r"\s*%%(\w+)")
_MAGICS_OF_PYTHON = ("designer", "time", "capture", "prun")
_BARE_MAGIC = re.compile(r"\s*(pip|conda|cd|ls|cat|env|load_ext|matplotlib|mkdir) [^=\n]\S*( .*)?\s*")
_TIMED = re.compile(r"^%time +", re.MULTILINE)
_SETS_A_VARIABLE = re.compile(r"^%(?:set_)?env +(\w+)(?: *=| +(?=[^=\n]+$))([^$\{\\\n]*)$", re.MULTILINE)
"""With ``$`` or a brace, IPython may fill in a value from the kernel."""


class ScriptCell(NamedTuple):
    """`number` counts a notebook's cells of every kind from 1. A Python file is one cell without a number."""

    text: str
    number: int | None = None
    is_replaced: bool = False
    """The kernel ran this, and its cell has since been run again or deleted."""
    failed_at: int | None = None
    model_calls: frozenset[int] = frozenset()
    """The lines that the kernel saw call a model."""


class Skipped(NamedTuple):
    """A cell that is not Python. `error` is empty if it was never meant to be."""

    place: str
    text: str
    error: str = ""


class Script:
    """With `is_live`, the cells are a kernel's runs in their order. `choices` has the user's, by graph."""

    def __init__(
        self,
        cells: Iterable[ScriptCell],
        path: Path | None = None,
        *,
        is_live: bool = False,
        editing: Editing | None = None,
    ) -> None:
        self.path, self.is_live, self.editing = path, is_live, editing
        self.folder = path.parent if path else Path()
        self.choices: dict[str, Mapping[str, bool]] = {}
        self.name = str(path) if path else "The notebook"
        self.skipped: list[Skipped] = []
        cells = list(cells)
        excess = sum(len(cell.text) + 1 for cell in cells) - MOST_CHARACTERS
        for oldest in [cell for cell in cells if cell.is_replaced]:
            if excess > 0:
                cells.remove(oldest)
                excess -= len(oldest.text) + 1
        if excess > 1:
            raise InputError(f"{self.name} has more than {MOST_CHARACTERS:,} characters of code, which is the limit.")
        self.cells = [cell._replace(text=self._python(cell)) for cell in cells]
        self.errors = tuple(f"{cell.place}: {cell.error}" for cell in self.skipped if cell.error)
        self._first_lines = list(accumulate((cell.text.count("\n") + 1 for cell in self.cells), initial=1))
        self.text = "\n".join(cell.text for cell in self.cells)

    @classmethod
    def read(cls, path: StrPath) -> "Script":
        path = Path(path)
        if path.suffix.lower() == ".ipynb":
            return cls._of_notebook(read_text(path), path)
        text = SourceFile.read(path).text
        if "\0" in text:
            raise InputError(f"{path} is not text, or is UTF-16 without a byte order mark. Save it as UTF-8.")
        if re.match(r'\s*\{\s*"(cells|metadata|nbformat)"', text):
            return cls._of_notebook(text, path)
        return cls([ScriptCell(text)], path)

    @classmethod
    def _of_notebook(cls, text: str, path: Path) -> "Script":
        notebook = parse_json(text, str(path))
        script = cls(_code_cells(notebook, path), path)
        script.choices = dict(_saved_choices(notebook))
        return script

    @cached_property
    def document(self) -> ParsedText:
        return ParsedText(self.text)

    @cached_property
    def _last(self) -> Source:
        return parse(self.text, filename=self.name)

    @property
    def blocks(self) -> tuple[Block, ...]:
        return self._last.graphs

    @property
    def agents(self) -> list[str]:
        """The variable of each top-level ``Agent(...)`` that is no graph's too."""
        taken = {block.variable for block in self.blocks}
        return [name for name, call in self._last.assigned_chats.items() if call.is_agent and name not in taken]

    def choose(self, graph: str | None) -> Source | str:
        """A graph's source, or the variable of one that has none, such as an agent."""
        if graph is None and self.agents and not self.blocks:
            calls = [each for each in self.document.tree.body if usage_of(each).binds & {*self.agents}]
            outermost = [name for name in self.agents if not any(name in names_in(each) for each in calls)]
            if len(outermost) != 1:
                raise InputError(
                    f"{self.name} has several agents: {listing(self.agents)}. Choose one with --graph (graph=)."
                )
            return outermost[0]
        if graph and not any(graph in (block.name, block.variable, block.function) for block in self.blocks):
            if graph in usage_of(self.document.tree).binds:
                return graph
            if self.is_live:
                raise InputError(f"No cell leaves the graph {graph} in a variable. Assign it to one, and use that.")
        return graph if graph in self.agents else self.source(graph)

    def sources(self) -> list[Source]:
        """Every graph, including those whose name a later one takes over."""
        module = Module(self.text, self.name, None)
        return [Source(module, module.read(block), None, None) for block in module.blocks]

    def describe(self, problems: Iterable[Problem]) -> list[str]:
        return [
            f"{self.place(each.location.line) if each.location else self.name}: {each.message} {each.hint}".rstrip()
            for each in problems
        ]

    def locate(self, line: int) -> tuple[ScriptCell, int]:
        """The cell that holds a line of `text`, and the line's number there."""
        index = min(bisect_right(self._first_lines, line), len(self.cells)) - 1
        return self.cells[index], line - self._first_lines[index] + 1

    def place(self, line: int) -> str:
        return self._place(*self.locate(line))

    def source(self, graph: str | None = None) -> Source:
        """The graph with this variable or title. Without a name, the only one that no other graph nests."""
        last = self._last
        if last.block is None:
            if self.errors:
                raise InputError(self.errors[0])
            raise InputError(f"{self.name} has no graph. A graph is a `with Define(...) as Name:` block.")
        blocks = {name_of(block): block for block in last.graphs}
        if graph is None:
            outermost = [name for name, block in blocks.items() if not self._is_nested(block, blocks.values())]
            if len(outermost) > 1:
                raise InputError(
                    f"{self.name} has several graphs: {listing(blocks)}. Choose one with --graph (graph=)."
                )
            graph = outermost[0] if outermost else name_of(last.block)
        elif graph not in blocks and not any(graph in (block.name, block.variable) for block in last.graphs):
            raise InputError(f"{self.name} has no graph {graph!r}.{choices(graph, blocks, 'It')}")
        chosen = blocks.get(graph)
        if chosen is last.block:
            return last
        return parse(self.text, (chosen.variable or chosen.name) if chosen else graph, filename=self.name)

    def _is_nested(self, block: Block, others: Iterable[Block]) -> bool:
        return any(
            other is not block and block.variable in names_in(other.statement) and other.function == block.function
            for other in others
        )

    def _place(self, cell: ScriptCell, line: int) -> str:
        if cell.number is None:
            return f"{self.name}:{line}"
        return f"{self.path}:{line} (cell {cell.number})" if self.path else f"cell {cell.number}, line {line}"

    def _python(self, cell: ScriptCell) -> str:
        text = LINE_END.sub("\n", cell.text).lstrip("\ufeff")
        if cell.number is not None:
            magic = _CELL_MAGIC.match(text)
            if (magic and magic[1] not in _MAGICS_OF_PYTHON) or _BARE_MAGIC.fullmatch(text):
                self.skipped += [] if cell.is_replaced else [Skipped(self._place(cell, 1), text)]
                return ""
            text = _TIMED.sub("", textwrap.dedent(text) if text.lstrip("\n")[:1] in (" ", "\t") else text)
            text = _with_env_as_python(text)
        if error := ParsedText(text).error:
            place = self._place(cell, error.lineno or 1)
            self.skipped += (
                [] if cell.is_replaced else [Skipped(place, text, f"This is not valid Python: {error.msg}.")]
            )
            return ""
        return text


def _with_env_as_python(text: str) -> str:
    """``%env NAME=value`` is set-up like any other. Each line keeps its number."""
    masked = mask_magics(text)

    def as_python(found: re.Match[str]) -> str:
        if masked[found.start()] == "%":  # It is in a string.
            return found[0]
        return f'import os; os.environ["{found[1]}"] = {json.dumps(found[2].strip(), ensure_ascii=False)}'

    return _SETS_A_VARIABLE.sub(as_python, text)


def name_of(block: Block) -> str:
    """What the user calls a graph: its variable, or the function that builds it."""
    return block.function or block.variable or block.name


def _saved_choices(notebook: Any) -> Iterator[tuple[str, Mapping[str, bool]]]:
    """From the notes that the editor keeps in cells' metadata. Any that it did not write are passed over."""
    for cell in notebook.get("cells", ()):
        match cell:
            case {"metadata": {"designer": dict(graphs)}}:
                for name, notes in graphs.items():
                    # The notes of a ready-made graph go by "label:variable", and its label is its variable.
                    label, _, variable = name.rpartition(":")
                    match notes:
                        case {"export": dict(chosen)} if label in ("", variable):
                            yield variable, {id: keep for id, keep in chosen.items() if isinstance(keep, bool)}


def _code_cells(notebook: Any, path: Path) -> list[ScriptCell]:
    """Only the cells' code is read, so a notebook of format 3 or 4 is usable whatever else it lacks."""
    try:
        cells = notebook["cells"] if "cells" in notebook else [c for w in notebook["worksheets"] for c in w["cells"]]
        return [
            ScriptCell("".join(cell["source"] if "source" in cell else cell["input"]), number)
            for number, cell in enumerate(cells, 1)
            if cell["cell_type"] == "code"
        ]
    except (KeyError, TypeError):
        raise InputError(f"{path} is not a Jupyter notebook: it needs cells that have a type and a source.") from None
