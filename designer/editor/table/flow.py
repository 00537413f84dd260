"""The outermost graph, with how many rows took each edge and where they failed."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from designer.batch import Results
from designer.batch.row import Edge
from designer.editor.canvas.still import MOST_NODES
from designer.editor.protocol.table import Flow, FlowEdge, FlowNode
from designer.graph import Graph
from designer.picture.layout.geometry import Box, Pair
from designer.picture.scene import NodeShape, Scene, lay_out
from designer.picture.svg import PADDING, heading_of, path_of, scene_to_svg
from designer.targets.description import with_edges_taken

_SPACE = (1000, 300)


def nodes_reached(edges: Iterable[Edge]) -> set[str]:
    return {node for graph, *ends in edges if not graph for node in ends}


class FlowPicture:
    """It is laid out with room for the largest count, so nothing moves as the rows come in."""

    def __init__(self) -> None:
        self._laid_out: tuple[Graph, Scene] | None = None

    def live(self, results: Results) -> Flow | None:
        if len(results.graph.nodes) > MOST_NODES:
            return None
        taken, reached = _tally(results)
        failed = Counter(row.failed_at[0] for row in results if row.failed_at)
        _, scene = self._counted(results, taken)
        return Flow(
            frame=_corner_and_size(scene.frame.grown(PADDING + 4)),
            nodes=[
                FlowNode(
                    name=name,
                    label=_name_on(node),
                    is_terminal=node.kind in ("start", "end"),
                    box=_corner_and_size(node.box),
                    rows=reached[name],
                    failed=failed[name],
                )
                for name, node in scene.nodes.items()
            ],
            edges=[
                FlowEdge(
                    source=source,
                    target=target,
                    path=path_of(edge.route),
                    tip=(*edge.route.points[-1], heading_of(edge.route)),
                    label=edge.label,
                    label_box=_corner_and_size(edge.label_box or Box(*edge.route.middle, 0, 0)),
                    rows=taken[source, target],
                )
                for (source, target), edge in scene.edges.items()
            ],
        )

    def still(self, results: Results) -> str | None:
        if len(results.graph.nodes) > MOST_NODES:
            return None
        graph, scene = self._counted(results, _tally(results)[0])
        return scene_to_svg(scene, graph)

    def _counted(self, results: Results, taken: Mapping[Pair, int]) -> tuple[Graph, Scene]:
        room = f"{results.total:,}"
        graph = with_edges_taken(self._laid_out[0] if self._laid_out else results.graph, sorted(taken))
        if self._laid_out is None or graph is not self._laid_out[0]:
            self._laid_out = graph, lay_out(graph, space=_SPACE, state=False, suffix=room)
        scene = self._laid_out[1]
        edges = {
            pair: replace(edge, label=f"{edge.label.removesuffix(room)}{taken[pair]:,}")
            for pair, edge in scene.edges.items()
        }
        return graph, replace(scene, edges=edges)


def _tally(results: Results) -> tuple[Counter[Pair], Counter[str]]:
    """How many rows took each edge, and how many reached each node."""
    taken, reached = Counter[Pair](), Counter[str]()
    for edges, rows in Counter(row.edges for row in results).items():
        taken.update({(source, target): rows for graph, source, target in edges if not graph})
        reached.update(dict.fromkeys(nodes_reached(edges), rows))
    return taken, reached


def _name_on(node: NodeShape) -> str:
    return next(text.shown for line in node.face.lines for text in line if text.role == "name")


def _corner_and_size(box: Box) -> tuple[float, float, float, float]:
    return box.left, box.top, box.width, box.height
