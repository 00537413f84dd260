"""The table of results, or of a comparison. The kernel sorts and filters, and sends only what is in view."""

from typing import Literal

from pydantic import Field

from designer.editor.protocol import PageMessage, PageRequest, Topic

Tone = Literal["plain", "good", "bad", "quiet"]
ColumnKind = Literal["number", "word", "text", "long text"]


class TableColumn(PageMessage):
    title: str
    kind: ColumnKind


class TableCell(PageMessage):
    text: str
    tone: Tone = "plain"


class TableRow(PageMessage):
    key: int
    cells: list[TableCell]


class TableTotal(PageMessage):
    title: str
    value: str
    note: str = ""
    tone: Tone = "plain"


class FlowNode(PageMessage):
    name: str
    label: str
    is_terminal: bool
    box: tuple[float, float, float, float]
    """Left, top, width and height."""
    rows: int
    failed: int


class FlowEdge(PageMessage):
    source: str
    target: str
    path: str
    """As SVG spells it."""
    tip: tuple[float, float, float]
    """Where the arrowhead is, and its heading in degrees."""
    label: str
    label_box: tuple[float, float, float, float]
    rows: int


class Flow(PageMessage):
    """The graph, with the number of rows that took each edge and that failed at each node."""

    frame: tuple[float, float, float, float]
    nodes: list[FlowNode]
    edges: list[FlowEdge]


class OpenedRow(PageMessage):
    key: int
    title: str
    texts: list[tuple[str, TableCell]]
    """Its longer cells, each with its column's title."""
    sides: list[str]
    """The runs that it has to choose from, in a comparison."""
    side: str | None


class TableState(Topic):
    revision: int
    title: str
    progress: str
    is_running: bool
    columns: list[TableColumn]
    lines: int
    """Of text in each row."""
    groups: list[tuple[str, int]]
    """Each status or verdict, with its number of rows."""
    totals: list[TableTotal]
    notes: list[str]
    flow: Flow | None
    opened: OpenedRow | None


class TablePlace(PageMessage):
    """The rows that reached a node, that failed at it, or that went from it to `target`."""

    node: str
    target: str | None = None
    failed: bool = False


class TableQuery(PageMessage):
    text: str = ""
    """Text in any cell, or a test of a column of numbers, such as `score < 1`."""
    group: str | None = None
    place: TablePlace | None = None
    sort: int | None = None
    """A column's place among the columns."""
    descending: bool = False


class TablePage(PageMessage):
    offset: int
    total: int
    """How many rows the query finds."""
    rows: list[TableRow]


class ReadTable(PageRequest[TablePage]):
    query: TableQuery
    offset: int = Field(ge=0)
    limit: int = Field(ge=0, le=500)


class OpenRow(PageRequest[int]):
    """Show a row's run in the debugger. The reply is the row's place among those that the query finds."""

    key: int
    query: TableQuery
    move: int = 0
    """Open instead the row that is this far from it."""
    side: str | None = None


class CloseRow(PageRequest[None]):
    pass
