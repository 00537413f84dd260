"""Messages about the picture of the graph on show, and about what can be added to it."""

from typing import Literal

from pydantic import Field

from designer.editor.protocol import PageMessage, PageRequest, Topic
from designer.editor.protocol.catalog import CallableInfo, Catalog, OutputField
from designer.editor.protocol.values import ChatLine
from designer.graph import Kind
from designer.picture.labels import NodeKind
from designer.picture.layout.layered import Direction
from designer.picture.nodes import Role
from designer.source.edits import ChoiceValue


class CentredBox(PageMessage):
    """A box, by its centre."""

    x: float
    y: float
    width: float
    height: float


class FaceText(PageMessage):
    """A word on a node. `box` is relative to the node's centre, and `full` is not shortened."""

    role: Role
    shown: str
    full: str
    box: CentredBox


class ElementView(PageMessage):
    line: int | None
    by_code: bool
    """Made by a loop or a helper, so that no statement of its own can be edited."""
    problems: list[str]
    detail: str
    """All that the picture leaves out or shortens, for a tooltip."""


class NodeView(ElementView):
    name: str
    title: str
    """The name, cut to one short line."""
    caption: str
    role: Literal["start", "end"] | None
    exists: bool
    """False for a Start or End that the text does not mention yet."""
    func: str
    label: str
    nested: bool
    is_break: bool
    for_each: list[int | str]
    filter: bool
    flat: bool
    policy: dict[str, float]
    """Those of concurrency, retries, backoff and timeout that are set."""
    retry_on: str
    fallback: str
    place: CentredBox
    kind: NodeKind
    icon: CentredBox | None
    texts: list[FaceText]


class LinkView(ElementView):
    cond: str
    terms: list[tuple[str, str]]
    """Each port of the receiver with its path into the sender's value."""
    caption: str
    caption_place: CentredBox | None
    route: list[tuple[float, float]]
    """From the border of the sender to that of the receiver."""


class EdgeView(LinkView):
    source: str
    target: str
    kind: Kind
    on_error: str


class BindingView(LinkView):
    node: str
    key: str
    access: Literal["read", "write"]
    index: int


class KeyView(PageMessage):
    name: str
    title: str
    role: Literal["field", "method", "property", "undeclared"]
    editable: bool
    """Whether it is a field whose text the editor has."""
    type: str
    default: str
    append: bool
    """Whether its text says `list.append`, which the editor can take out."""
    setter: str
    """The callable that a write goes through, if any."""
    fields: list[OutputField]
    problems: list[str]
    place: CentredBox


class ScopeView(PageMessage):
    kind: Kind
    line: int
    nodes: list[str]


class CanvasView(Topic):
    path: list[str]
    has_graph: bool
    name: str
    kind: Kind
    first_match: bool
    state: str
    """The expression given as `state=`."""
    state_class: str | None
    needs: list[str]
    """The names that another cell must have defined by the time that this one runs."""
    complete: bool
    """False while a loop or helper that may add to the graph has not run."""
    direction: Direction
    chosen_direction: Direction | None
    icons: dict[str, str]
    """An SVG path for each kind of node that has an icon."""
    nodes: list[NodeView]
    edges: list[EdgeView]
    bindings: list[BindingView]
    keys: list[KeyView]
    scopes: list[ScopeView]


class Tidy(PageRequest[None]):
    """Forget where things were drawn, and lay the graph out afresh. With no direction, it takes the one that suits."""

    direction: Direction | None = None


class OfferSpace(PageRequest[None]):
    """How large a picture the canvas can show. It decides the direction as a graph opens, and at a Tidy."""

    width: float = Field(gt=0)
    height: float = Field(gt=0)


class LinkUsersOfKey(PageRequest[None]):
    """Keep in step with the cells of the other graphs that use a state key, since a rename will write to them."""

    key: str


class GetCatalog(PageRequest[Catalog]):
    pass


class StarterView(PageMessage):
    name: str
    title: str
    summary: str


class GetStarters(PageRequest[list[StarterView]]):
    pass


class DescribeNodes(PageRequest[list[CallableInfo | None]]):
    """What each node takes and gives, where that can be known."""

    nodes: list[str]


class CopyNodes(PageRequest[str]):
    nodes: list[str]


class ToolView(PageMessage):
    name: str
    needs_approval: bool | None
    """None for a Chat's tool, and where `approve` is computed."""


class ChoiceView(PageMessage):
    choice: ChoiceValue
    target: str | None
    """Where its branch leads, if it has one."""


class ChatView(PageMessage):
    """A `Chat(...)` or an `Agent(...)`."""

    is_agent: bool
    variable: str
    """Empty if the call is written in the node's V."""
    place: str
    options: dict[str, str]
    """Each argument's source text, but for the key and those that have a field of their own here."""
    models: list[str]
    """The code of each model that the graph or the notebook has."""
    messages: list[ChatLine] | None
    """None if they are computed."""
    tools: list[ToolView] | None
    """None if they are computed."""
    handoffs: list[str] | None
    """None for a Chat, and if they are computed."""
    choices: list[ChoiceView]
    why_no_branches: str | None
    preview: list[ChatLine]
    has_values: bool
    fault: str | None


class DescribeChat(PageRequest[ChatView | None]):
    node: str
