"""Messages about a graph's source: what it holds, edits to it, and the cells that it lives in.

Offsets count UTF-16 units in a text whose lines end in LF, as the Code pane does.
"""

from typing import Literal

from pydantic import Field

from designer.editor.protocol import PageEvent, PageMessage, PageRequest, Topic
from designer.editor.protocol.run import Typed
from designer.source import Edit


class TypedNote(PageMessage):
    typed: Typed
    over: str
    """A digest of the value that the cell gave at the time."""


class GraphNotes(PageMessage):
    """What is kept about a graph in its cell's metadata. A field at its default is left out."""

    positions: dict[str, tuple[float, float]] = {}
    direction: Literal["LR", "TB"] | None = None
    """The one that the user picked."""
    unchecked: bool = False
    """The editor wrote ``validate=False``, and may take it out."""
    inputs: dict[str, TypedNote] = {}
    """What was typed as the run's "input" and first "state"."""
    export: dict[str, bool] = {}
    """By a statement's id, whether the user keeps it in the exported code."""


class CellText(PageMessage):
    """The text that a cell should hold. A cell is known by its id, or else by its text and execution count."""

    buffer: int
    label: str
    id: str | None
    number: int | None
    text: str
    replaces: str | None
    """What the cell held when it was last seen, while `text` has yet to be written over that."""
    notes: object
    """What its metadata should hold: nothing if this is empty, and whatever it does if this is None."""


class Overtaken(PageMessage):
    """A cell that changed before an edit reached it, and what the edit would have made of it."""

    label: str
    text: str


class LeftOver(PageMessage):
    """Edits that never reached their cell and are not in the picture. `text` is the cell as they would have left it."""

    id: str
    label: str
    text: str


class NotRun(PageMessage):
    """Definitions that the graph uses, which have been typed in since the kernel ran them."""

    buffer: int
    label: str
    names: list[str]
    runs_here: bool
    """The editor's next run defines them again by itself."""


class Crumb(PageMessage):
    name: str
    kind: str


class ProblemView(PageMessage):
    message: str
    hint: str
    line: int | None
    nodes: list[str]
    edges: list[tuple[str, str]]
    keys: list[str]


class CellsEdited(PageEvent):
    """Goes ahead of the topics, so that a cell is written while the picture is still being made."""

    cells: list[CellText]


class DocumentState(Topic):
    version: int
    path: list[str]
    crumbs: list[Crumb]
    """The outermost graph, then one for each step of the path."""
    buffer: int
    """The cell or file of the graph on show."""
    label: str
    text: str
    readable: bool
    """False while the text does not parse, and the picture is of the last one that did."""
    read_only: bool
    """A graph with no source: a ready-made one, or one whose source is missing."""
    source_missing: bool
    library: str | None
    """The name of the library whose graph it is, if that is another."""
    problems: list[ProblemView]
    cautions: list[ProblemView]
    positions: dict[str, tuple[float, float]]
    cells: list[CellText]
    followed: list[CellText]
    """The other cells that define what the graph uses. The editor only reads them."""
    not_run: list[NotRun]
    cells_run: int
    own_cells: list[str] | None
    """If the editor's own cell holds code that it edits: the ids of the other cells that can have displayed it.

    Anywhere else it is the output of a copied cell, and would edit the original.
    """
    file_faults: list[str]
    overtaken: list[Overtaken]
    left_over: list[LeftOver]
    written_by_running: bool
    """Running a cell is known to put its waiting edits into it."""
    can_undo: bool
    can_redo: bool


class ApplyEdits(PageRequest[None]):
    version: int
    edits: list[Edit]


class CannotWriteCells(PageRequest[None]):
    """The page has no way to the notebook's cells."""


class SettleLeftOver(PageRequest[int | None]):
    """Put left-over edits back, or discard them. The reply is the line where they met a later change, if they did."""

    id: str
    put_back: bool


class Undo(PageRequest[str | None]):
    """The reply tells of a step that was passed over."""

    redo: bool = False


class ShowPath(PageRequest[None]):
    path: list[str]


class SavePositions(PageRequest[None]):
    path: list[str]
    positions: dict[str, tuple[float, float]]
    shown: dict[str, tuple[float, float]] | None = None
    """The picture before a drag or a Tidy. None when the page only saves what it shows, which is no step to undo."""


class SawCell(PageRequest[None]):
    """What a cell holds now. `notes` is its metadata, which may have been edited into anything."""

    buffer: int
    id: str
    text: str
    notes: object = None


class CatchUp(PageRequest[None]):
    """Does nothing. Once it is answered, the topics show every earlier request."""


class DismissOvertaken(PageRequest[None]):
    pass


class Retyped(PageMessage):
    changes: list[tuple[int, int, str]]
    """What other people changed meanwhile, as replacements in the typed text."""
    clash: int | None
    """The first line at which they and the typing changed the same words."""


class Retype(PageRequest[Retyped]):
    """Typing in the Code pane, which is merged with whatever else has changed since the text was `before`."""

    buffer: int
    before: str
    after: str


class NodeRef(PageMessage):
    type: Literal["node"] = "node"
    name: str


class KeyRef(PageMessage):
    type: Literal["key"] = "key"
    name: str


class EdgeRef(PageMessage):
    type: Literal["edge"] = "edge"
    source: str
    target: str


class BindingRef(PageMessage):
    type: Literal["binding"] = "binding"
    node: str
    key: str
    access: Literal["read", "write"]
    index: int
    """Tells apart several bindings of one node, key and access."""


class ScopeRef(PageMessage):
    type: Literal["scope"] = "scope"
    index: int


ElementRef = NodeRef | KeyRef | EdgeRef | BindingRef | ScopeRef


class ElementsIn(PageRequest[list[ElementRef]]):
    """What is written at a cursor, or wholly inside a range."""

    start: int
    end: int


class SpansOf(PageRequest[list[tuple[int, int]]]):
    elements: list[ElementRef] = Field(max_length=20_000)


class Completion(PageMessage):
    label: str
    type: Literal["function", "class", "namespace", "variable", "property", "text"]


class Complete(PageRequest[list[Completion]]):
    """The kernel's names, or the attributes of the dotted name `owner`; in a string, the nodes and state keys."""

    owner: str = ""
    in_string: bool = False
