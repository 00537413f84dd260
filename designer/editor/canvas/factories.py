"""Say what a condition such as ``above(0.8)`` tests, which only the graph that was built knows. Runs no user code."""

import ast
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from designer.editor.workspace.graphs import OpenGraph
from designer.editor.workspace.pending import pending_definitions
from designer.graph import Edge, Graph
from designer.picture.conditions import full_condition, is_self_describing
from designer.picture.layout.geometry import Pair
from designer.picture.looking import expression_of
from designer.source.usage import names_in


def made_conditions(shown: OpenGraph) -> dict[Pair, str]:
    """For each edge whose condition is a call that is written as it ran, the text of what that call made."""
    calls = [edge for edge in shown.graph.edges if isinstance(expression_of(edge.cond), ast.Call)]
    built = shown.built if calls and shown.built_from else None
    made = _made_by_each_call(shown.built_source.graph, built) if built else {}
    if not made or (shown.captures and shown.captures.are_outdated):
        return {}
    retyped = {name for each in pending_definitions(shown) for name in each.usage.binds}
    return {
        (edge.source, edge.target): made[edge.cond.meaning]
        for edge in calls
        if edge.cond.meaning in made and retyped.isdisjoint(names_in(edge.cond.node))
    }


def with_conditions(graph: Graph, texts: Mapping[Pair, str]) -> Graph:
    def spelt_out(edge: Edge) -> Edge:
        text = texts.get((edge.source, edge.target))
        return replace(edge, cond=text, cond_label=text) if text else edge

    return replace(graph, edges=tuple(map(spelt_out, graph.edges))) if texts else graph


def _made_by_each_call(written: Graph, built: Graph) -> dict[str, str]:
    """By the call and not by its edge, so as to outlast a rename. Calls that would read alike are left as written."""
    live = {(edge.source, edge.target): edge for edge in built.edges}
    texts = defaultdict(set)
    for edge in written.edges:
        twin = live.get((edge.source, edge.target))
        if twin and isinstance(expression_of(edge.cond), ast.Call) and is_self_describing(twin.cond):
            texts[edge.cond.meaning].add(full_condition(twin))
    uses = Counter(text for each in texts.values() for text in each)
    return {call: text for call, (text, *others) in texts.items() if not others and uses[text] == 1}
