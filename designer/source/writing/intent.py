"""The graph that an edit means to give, to hold against the one that the edited text does give."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from designer.graph import Binding, Edge, Graph, Node
from designer.source.calls import Code
from designer.source.sites import Link, ends, links_of, on_error_of

Facts = tuple[object, ...]


def meaning(code: Code | None) -> str | None:
    return code.meaning if code else None


def own_label(node: Node) -> str | None:
    """The label given by `func_name`, as opposed to the function's own text."""
    return None if node.func and node.label == node.func.label else node.label


def link_facts(link: Link) -> Facts:
    kind = link.kind if isinstance(link, Edge) else None
    return *ends(link), kind, link.mapping, meaning(link.cond), meaning(on_error_of(link))


def _node_facts(nodes: Iterable[Node]) -> dict[str, Facts]:
    return {
        node.name: (*map(meaning, (node.func, node.retry_on, node.fallback)), own_label(node), node.options)
        for node in nodes
        if node.declared
    }


def _settings(graph: Graph) -> Facts:
    return graph.name, graph.kind, graph.start, graph.end, graph.first_match, meaning(graph.state)


def _competing(graph: Graph) -> list[tuple[object, Facts]]:
    """The links whose order changes what a run does, each after what it competes for."""
    found: list[tuple[object, Facts]] = []
    for link in links_of(graph):
        if isinstance(link, Binding):
            found.append(((link.node, link.access), link_facts(link)))
        elif link.on_error:
            found.append(((link.source, "on_error"), link_facts(link)))
        elif graph.first_match and link.cond:
            found.append((link.source, link_facts(link)))
    return found


def _sequences(links: list[tuple[object, Facts]], among: set[Facts]) -> dict[object, list[Facts]]:
    groups: dict[object, list[Facts]] = {}
    for group, facts in links:
        if facts in among:
            groups.setdefault(group, []).append(facts)
    return groups


class Intent:
    """Starts as the graph before an edit. The edit changes it alongside the text."""

    def __init__(self, graph: Graph) -> None:
        self._before = self.graph = graph
        self.nodes = dict(graph.nodes)
        self.links = links_of(graph)
        self._swaps: dict[int, Link] = {}

    def set(self, **settings: object) -> None:
        self.graph = replace(self.graph, **settings)  # type: ignore[arg-type]

    def swap(self, old: Link, new: Link) -> None:
        self._swaps[id(old)] = new

    def difference(self, actual: Graph) -> str | None:
        """What the text would get wrong, in words, or None."""
        if _settings(self.graph) != _settings(actual):
            return "the graph's settings"
        wanted, found = _node_facts(self.nodes.values()), _node_facts(actual.nodes.values())
        for name in wanted | found:
            if wanted.get(name) != found.get(name):
                return f"the node {name!r}"
        meant = Counter(link_facts(self._swaps.get(id(link), link)) for link in self.links)
        written = Counter(map(link_facts, links_of(actual)))
        for source, target, *_ in (meant - written) + (written - meant):
            return f"the edge from {str(source)!r} to {str(target)!r}"
        before, after = _competing(self._before), _competing(actual)
        kept = {facts for _, facts in before} & {facts for _, facts in after}
        if actual.first_match == self._before.first_match and _sequences(before, kept) != _sequences(after, kept):
            return "the order of conditions, error edges, reads or writes"
        return None
