"""A graph in Graphviz's DOT language. Names appear only inside quoted strings."""

from collections.abc import Iterator

from designer.graph import Graph
from designer.picture.labels import edge_labels, link_detail, node_kind, node_lines, printable
from designer.picture.scene import direction_for
from designer.picture.scopes import scopes

_LOOKS = {
    "start": ", shape=oval",
    "end": ", shape=oval",
    "step": "",
    "model": ', style="rounded,filled,bold", fillcolor="#e8f1ff"',
    "person": ', style="rounded,filled,dashed", fillcolor="#fff4d6"',
    "graph": ", peripheries=2",
}


def to_dot(
    graph: Graph, *, direction: str | None = None, conditions: bool = True, state: bool = True, factored: bool = False
) -> str:
    """A graph as DOT text, for Graphviz. Give it ``Schema.graph``. The options are those of `DiagramSchema.draw`."""
    body = [
        f"rankdir={direction_for(graph, direction)}",
        'node [shape=box, style=rounded, fontname="Helvetica"]',
        'edge [fontname="Helvetica", fontsize=10]',
        *_statements(graph, conditions, state, factored),
    ]
    return "\n".join([f"digraph {_quote(graph.name)} {{", *(f"  {line}" for line in body), "}\n"])


def _statements(graph: Graph, conditions: bool, state: bool, factored: bool) -> Iterator[str]:
    nodes = {name: f"n{index}" for index, name in enumerate(graph.nodes)}
    for name, node in graph.nodes.items():
        label = _quote(*node_lines(graph, node, state=state))
        yield f"{nodes[name]} [label={label}{_LOOKS[node_kind(graph, node)]}]"
    for index, (kind, names) in enumerate(scopes(graph) if factored else ()):
        yield f"subgraph cluster_{index} {{ label={kind}; style=dashed; {'; '.join(nodes[name] for name in names)} }}"
    labels = edge_labels(graph) if conditions else {}
    for edge in graph.edges:
        label = labels.get((edge.source, edge.target), "")
        tooltip = _quote(*link_detail(edge, conditions=conditions).splitlines())
        shown = f"label={_quote(label)}, " if label else ""
        shown += "" if edge.on_error is None else 'style=dashed, color="#c2570c", '
        yield f"{nodes[edge.source]} -> {nodes[edge.target]} [{shown}tooltip={tooltip}]"


def _quote(*lines: str) -> str:
    # Graphviz reads backslash escapes and HTML entities even in a quoted label.
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines if line) + '"'
