"""The kernel's side of the canvas and the Properties pane."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from designer.editor.canvas.arrangement import Arrangement
from designer.editor.canvas.chat import chat_view
from designer.editor.canvas.factories import made_conditions
from designer.editor.canvas.setters import written_setters
from designer.editor.canvas.values import ValuesRead
from designer.editor.canvas.view import canvas_view
from designer.editor.catalog.palette import Palette
from designer.editor.catalog.reflection import describe_state, type_text
from designer.editor.channel import Channel
from designer.editor.document import Document
from designer.editor.gestures.shared_state import link_users
from designer.editor.protocol.canvas import (
    CanvasView,
    ChatView,
    CopyNodes,
    DescribeChat,
    DescribeNodes,
    GetCatalog,
    GetStarters,
    LinkUsersOfKey,
    OfferSpace,
    StarterView,
    Tidy,
)
from designer.editor.protocol.catalog import CallableInfo, StateInfo, StateMember
from designer.editor.workspace.buffers import AbsentSource
from designer.editor.workspace.foreign import ForeignGraph
from designer.editor.workspace.pending import at_next_run
from designer.graph.ports import Ports
from designer.picture.layout.geometry import Size
from designer.picture.scene import Scene
from designer.runs.address import NodePath
from designer.source.namespace import class_of, look_up
from designer.source.starters import STARTERS, read_starter
from designer.targets.description import Description

# By graph and not by widget, so that the new widget of a re-run cell draws things where they were.
_arrangements: WeakKeyDictionary[object, Arrangement] = WeakKeyDictionary()


def scene_of(graph: object) -> Scene | None:
    """An open graph as it was last drawn."""
    return _arrangements[graph].scene if graph in _arrangements else None


def attach(channel: Channel, document: Document, input_of: Callable[[NodePath], Ports]) -> Callable[[], CanvasView]:
    """Keep the browser's picture of the document current, and answer its questions.

    `input_of` gives what a node last received, or is about to, in the run on show. Returns a function that draws
    the graph on show, if that has changed.
    """

    drawn: tuple[object, CanvasView] | None = None
    values = ValuesRead({})
    space: Size | None = None

    def view() -> CanvasView:
        nonlocal drawn, values
        with document.lock:
            shown, path = document.shown, document.path
            graph, source = shown.graph, None if shown.is_read_only else at_next_run(shown)
            arrangement = _arrangements.setdefault(shown, Arrangement(space))
            arrangement.follow(shown.notes.positions, shown.notes.direction)
            state = look_up(source.state_class_name or "", shown.buffer.namespace) if source else graph.state
            written, home = shown.state_class, shown.class_buffer()
            live, setters = describe_state(type_text(class_of(state)), state), written_setters(written, home)
            if isinstance(shown, ForeignGraph):
                live = foreign_state(shown.description)
            made = made_conditions(shown)
            basis = (graph, source, path, arrangement, arrangement.moves, home and home.text, live, setters, made)
            if drawn is None or drawn[0] != basis or values.have_changed():
                values = ValuesRead(shown.buffer.namespace, shown.source.assigned_chats)
                drawn = basis, canvas_view(graph, arrangement, source, path, written, live, setters, values, made)
            return drawn[1]

    def tidy(request: Tidy) -> None:
        with document.lock:
            _arrangements.pop(document.shown, None)
            if request.direction != document.shown.notes.direction:
                document.shown.note(direction=request.direction)
                document.workspace.texts.mark_views_stale()
        channel.touch(CanvasView)

    def offer(request: OfferSpace) -> None:
        nonlocal space
        with document.lock:
            space = request.width, request.height
            _arrangements.setdefault(document.shown, Arrangement()).offer(space)
        channel.touch(CanvasView)

    def palette() -> Palette:
        with document.lock:
            return Palette(document.shown.source, document.shown.buffer.namespace)

    def describe(request: DescribeNodes) -> list[CallableInfo | None]:
        known = palette()
        return [known.node(name, document.shown.built) for name in request.nodes]

    def describe_chat(request: DescribeChat) -> ChatView | None:
        with document.lock:
            is_chat, path = document.shown.chat_of(request.node) is not None, (*document.path, request.node)
        ports = input_of(path) if is_chat else {}
        with document.lock:
            return chat_view(document.shown, request.node, ports)

    def link(request: LinkUsersOfKey) -> None:
        with document.lock:
            link_users(document.graphs, document.shown, request.key)

    def copy(request: CopyNodes) -> str:
        with document.lock:
            if isinstance(buffer := document.shown.buffer, AbsentSource):
                raise buffer.refusal()
            return document.shown.source.copy(request.nodes)

    channel.handle(LinkUsersOfKey, link)
    channel.handle(DescribeChat, describe_chat)
    channel.provide(CanvasView, view)
    channel.handle(Tidy, tidy)
    channel.handle(OfferSpace, offer)
    channel.handle(GetCatalog, lambda _: palette().catalog(document.workspace.host.own_names()))
    channel.handle(GetStarters, _starters)
    channel.handle(DescribeNodes, describe)
    channel.handle(CopyNodes, copy)
    document.subscribe(lambda: channel.touch(CanvasView))
    return view


def foreign_state(description: Description) -> StateInfo:
    members = [
        StateMember(name=name, role="field", annotation=type_text(key.annotation), setter=key.reducer)
        for name, key in description.keys.items()
    ]
    return StateInfo(name=type_text(description.graph.state), members=members)


def _starters(_: GetStarters) -> list[StarterView]:
    return [StarterView(name=each.name, title=each.title, summary=each.summary) for each in map(read_starter, STARTERS)]
