"""The kernel's side of the canvas and the Properties pane."""

from weakref import WeakKeyDictionary

from designer.widget.canvas.arrangement import Arrangement
from designer.widget.canvas.palette import Palette
from designer.widget.canvas.reflection import describe_state, look_up
from designer.widget.canvas.view import canvas_view
from designer.widget.channel import Channel
from designer.widget.document import Document
from designer.widget.host import Host
from designer.widget.protocol.canvas import CanvasView, CopyNodes, DescribeNodes, GetCatalog, Tidy
from designer.widget.protocol.catalog import CallableInfo

# By graph and not by widget, so that the new widget of a re-run cell draws things where they were.
_arrangements: WeakKeyDictionary[object, Arrangement] = WeakKeyDictionary()


def attach(channel: Channel, document: Document, host: Host) -> None:
    """Keep the browser's picture of the document current, and answer its questions."""

    def view() -> CanvasView:
        with document.lock:
            source = document.source
            arrangement = _arrangements.setdefault(document.graph, Arrangement())
            arrangement.follow(document.positions)
            name = source.state_class_name
            live_state = describe_state(name, look_up(name, document.namespace)) if name else None
            return canvas_view(source, document.path, arrangement, document.state_class, live_state)

    def tidy(_: Tidy) -> None:
        _arrangements.pop(document.graph, None)
        channel.touch(CanvasView)

    def palette() -> Palette:
        return Palette(document.source, document.namespace)

    def describe(request: DescribeNodes) -> list[CallableInfo | None]:
        known = palette()
        return [known.node(name, document.shown_graph) for name in request.nodes]

    channel.provide(CanvasView, view)
    channel.handle(Tidy, tidy)
    channel.handle(GetCatalog, lambda _: palette().catalog(host.own_names()))
    channel.handle(DescribeNodes, describe)
    channel.handle(CopyNodes, lambda request: document.source.copy(request.nodes))
    document.subscribe(lambda: channel.touch(CanvasView))
