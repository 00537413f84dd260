"""The pictures of a report: the graph that ran, or for a stored run as much of it as the steps give away."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from designer.editor.canvas import foreign_state
from designer.editor.canvas.arrangement import Arrangement
from designer.editor.canvas.view import canvas_view
from designer.editor.protocol.document import Crumb, DocumentState
from designer.editor.protocol.report import ReportedGraph
from designer.graph import Binding, Edge, Graph, Node
from designer.graph.model import END, START, Kind
from designer.runs import stored
from designer.runs.address import NodePath
from designer.runs.view import EdgesTaken
from designer.store import History
from designer.targets.description import Description, StateKey, with_edges_taken

_SPACE = (1500, 560)
"""What the canvas can show in a laptop's window."""


def described(graph: Graph) -> Description:
    fields = getattr(graph.state, "__pydantic_fields__", {})
    keys = {name: StateKey(field.annotation, "") for name, field in fields.items()}
    inner = {name: described(node.nested) for name, node in graph.nodes.items() if node.nested}
    return Description("Recorded", graph, keys, inner)


def pictures(
    description: Description, taken: EdgesTaken, path: NodePath = (), outer: Sequence[Crumb] = ()
) -> Iterator[ReportedGraph]:
    """Of a graph, and then of all that are nested in it."""
    graph = with_edges_taken(description.graph, ((source, target) for at, source, target in taken if at == path))
    crumbs = [*outer, Crumb(name=graph.name, kind=graph.kind)]
    view = canvas_view(graph, Arrangement(_SPACE), path=path, live_state=foreign_state(description))
    yield ReportedGraph(document=_document(path, crumbs, description.library), view=view)
    for node, inner in description.inner.items():
        yield from pictures(inner, taken, (*path, node), crumbs)


def graph_reached(history: History) -> Graph:
    """From the steps and routes of every branch."""
    reached: defaultdict[NodePath, _Reached] = defaultdict(_Reached)
    for version in history:
        if version.cause in ("step", "error"):
            facts = stored.facts_of(version)
            scope, name = facts.address.scope, facts.address.node
            graph, path = reached[scope.path], facts.address.path
            graph.kinds[name] = "flow" if facts.is_flow else "decision"
            read = (*facts.state_reads, *facts.context_reads)
            written = (slot.name for slot in stored.changed_slots(version, "state") if slot.address == scope)
            graph.bindings |= {Binding(name, key, "read"): None for key in read}
            graph.bindings |= {Binding(name, key, "write"): None for key in written if key}
            if version.cause == "step":
                graph.latest = name
                if path in reached:
                    reached[path].end = reached[path].latest
        for (path, source, target), why in stored.edges_of(version):
            reached[path].edges[source, target] = why
    if history.status == "finished":
        reached[()].end = reached[()].latest

    def built(path: NodePath, name: str) -> Graph:
        own = reached[path]
        ends = (end for pair in own.edges for end in pair)
        holders = (each[len(path)] for each in reached if len(each) > len(path) and each[: len(path)] == path)
        names = list(dict.fromkeys([*own.kinds, *ends, *holders]))
        nodes = {
            each: Node(each, nested=built((*path, each), each) if (*path, each) in reached else None) for each in names
        }
        edges = (Edge(*pair, own.kinds.get(pair[1], "decision"), label=why) for pair, why in own.edges.items())
        start, end = START if START in nodes else names[0], END if END in nodes else own.end
        return Graph(name, own.kinds.get(start, "decision"), nodes, tuple(edges), tuple(own.bindings), start, end)

    return built((), history.graph)


class _Reached:
    def __init__(self) -> None:
        self.kinds: dict[str, Kind] = {}
        self.edges: dict[tuple[str, str], str] = {}
        self.bindings: dict[Binding, None] = {}
        self.latest = self.end = END


def _document(path: NodePath, crumbs: list[Crumb], library: str) -> DocumentState:
    return DocumentState(
        version=0,
        path=list(path),
        crumbs=crumbs,
        buffer=0,
        label="",
        text="",
        readable=True,
        read_only=True,
        library=library,
        problems=[],
        cautions=[],
        positions={},
        cells=[],
        followed=[],
        not_run=[],
        cells_run=0,
        own_cells=None,
        file_faults=[],
        overtaken=[],
        left_over=[],
        written_by_running=False,
        source_missing=False,
        can_undo=False,
        can_redo=False,
    )
