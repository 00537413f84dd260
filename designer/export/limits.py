"""The most that export and the command line take. All are far above real use."""

from designer.export.errors import InputError
from designer.graph import Graph

MOST_FILE_BYTES = 200_000_000
"""Notebooks carry their outputs."""
MOST_CODE_CHARACTERS = 5_000_000
MOST_NODES = 20_000
MOST_LINKS = 100_000
MOST_NESTING = 50


def check_size(graph: Graph) -> None:
    """Count a nested graph once for each place where it is used, as JSON writes it."""
    nodes = links = 0
    waiting = [(graph, 0)]
    while waiting:
        each, depth = waiting.pop()
        nodes += len(each.nodes)
        links += len(each.edges) + len(each.bindings)
        for found, most, what in (
            (nodes, MOST_NODES, "nodes"),
            (links, MOST_LINKS, "edges and bindings"),
            (depth, MOST_NESTING, "levels of nested graphs"),
        ):
            if found > most:
                raise InputError(f"The graph {graph.name!r} has more than {most:,} {what}, which is the limit.")
        waiting.extend((node.nested, depth + 1) for node in each.nodes.values() if node.nested)
