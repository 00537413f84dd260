"""A graph as a Mermaid flowchart. Names appear only inside quoted labels."""

import re

from designer.graph import Graph
from designer.picture.labels import edge_labels, node_kind, node_lines, printable
from designer.picture.scene import direction_for

_SHAPES = {
    "start": "([{}])",
    "end": "([{}])",
    "step": "({})",
    "model": "{{{{{}}}}}",
    "person": "[/{}/]",
    "graph": "[[{}]]",
}


def to_mermaid(graph: Graph, *, direction: str | None = None, conditions: bool = True, state: bool = True) -> str:
    """A graph as the text of a Mermaid flowchart. Give it ``Schema.graph``. The options are as for `Schema.draw`."""
    nodes = {name: f"n{index}" for index, name in enumerate(graph.nodes)}
    lines = [f"flowchart {direction_for(graph, direction)}"]
    for name, node in graph.nodes.items():
        shape = _SHAPES[node_kind(graph, node)].format(_quote(*node_lines(graph, node, state=state)))
        lines.append(nodes[name] + shape + (":::asks" if node.is_break else ""))
    labels = edge_labels(graph) if conditions else {}
    for edge in graph.edges:
        label = labels.get((edge.source, edge.target), "")
        arrow = "-->" if edge.on_error is None else "-.->"
        lines.append(f"{nodes[edge.source]} {arrow}{f'|{_quote(label)}|' if label else ''} {nodes[edge.target]}")
    if any(node.is_break for node in graph.nodes.values()):
        lines.append("classDef asks stroke-dasharray: 5 3")
    return "\n  ".join(lines) + "\n"


def _quote(*lines: str) -> str:
    return '"' + ("<br>".join(_escape(line) for line in lines if line) or " ") + '"'


def _escape(text: str) -> str:
    """Mermaid reads HTML, Markdown, icons and maths in a label, so most punctuation becomes an entity code."""
    # Even as entities, two dollar signs start a formula. A word joiner parts them unseen.
    text = re.sub(r"\$(?=\$)", "$\u2060", printable(text))

    def is_plain(index: int, char: str) -> bool:
        if char in "_.":
            return index > 0 and text[index - 1].isalnum() and text[index + 1 : index + 2].isalnum()
        return char.isalnum() or char in " ,=()" or not char.isascii()

    return "".join(char if is_plain(index, char) else f"#{ord(char)};" for index, char in enumerate(text))
