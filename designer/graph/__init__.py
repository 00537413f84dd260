"""What a graph is: nodes, edges, state bindings, and the checks on them. Nothing here calls a user's function."""

from designer.graph.builder import GraphBuilder
from designer.graph.checks import check
from designer.graph.model import Binding, Edge, Graph, Kind, Location, Node
from designer.graph.problems import EdgeSyntaxError, GraphError, Problem

__all__ = [
    "Binding",
    "Edge",
    "EdgeSyntaxError",
    "Graph",
    "GraphBuilder",
    "GraphError",
    "Kind",
    "Location",
    "Node",
    "Problem",
    "check",
]
