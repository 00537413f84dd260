"""Give each node a rank: how far along the direction of travel it stands."""

from itertools import pairwise
from random import Random

from designer.graph import Graph
from designer.picture.layout.geometry import Pair


class Ranking:
    """Which edges of a loop lead back depends on the order of a search from Start, which `chance` shuffles."""

    def __init__(self, graph: Graph, chance: Random | None) -> None:
        self._graph = graph
        self._after: dict[str, list[str]] = {name: [] for name in graph.nodes}
        self._before: dict[str, list[str]] = {name: [] for name in graph.nodes}
        self._order = self._break_cycles(chance)
        self.ranks = self._rank()
        self._shorten_edges()

    def _break_cycles(self, chance: Random | None) -> list[str]:
        """Keep the edges that do not lead back, and return the nodes in their order."""
        graph = self._graph
        targets = {name: [edge.target for edge in edges] for name, edges in graph.outgoing.items()}
        if chance:
            for each in targets.values():
                chance.shuffle(each)
        is_open: dict[str, bool] = {}
        finished = []
        for root in sorted(graph.nodes, key=lambda name: (name != graph.start, bool(graph.incoming[name]))):
            if root in is_open:
                continue
            is_open[root] = True
            stack = [(root, iter(targets[root]))]
            while stack:
                name, onward = stack[-1]
                target = next(onward, None)
                if target is None:
                    is_open[name] = False
                    finished.append(stack.pop()[0])
                elif not is_open.get(target) and target != graph.start:
                    self._after[name].append(target)
                    self._before[target].append(name)
                    if target not in is_open:
                        is_open[target] = True
                        stack.append((target, iter(targets[target])))
        return finished[::-1]

    def _rank(self) -> dict[str, int]:
        start, end = self._graph.start, self._graph.end
        first = int(start in self._after)
        ranks: dict[str, int] = {}
        for name in self._order:
            ranks[name] = max((ranks[other] + 1 for other in self._before[name]), default=0 if name == start else first)
        if end in ranks and end != start and not self._after[end]:
            last = max((rank for name, rank in ranks.items() if name != end), default=-1)
            ranks[end] = max(ranks[end], last) if self._before[end] else last + 1
        return ranks

    def _shorten_edges(self) -> None:
        """Move a node on towards what follows it, if more of its edges lead that way."""
        graph, ranks = self._graph, self.ranks
        for name in reversed(self._order):
            others = [edge.target for edge in graph.outgoing[name]] + [edge.source for edge in graph.incoming[name]]
            later = [ranks[other] for other in others if ranks[other] > ranks[name]]
            if name != graph.start and 2 * len(later) > len(others):
                ranks[name] = min(later) - 1

    def main_line(self) -> set[Pair]:
        """The edges of the longest way from Start to End; of equals, the one with least asking and going back."""
        graph = self._graph
        worth: dict[str, tuple[bool, int, int]] = {}
        for name in reversed(self._order):
            ends, length, ease = max((worth[other] for other in self._after[name]), default=(False, 0, 0))
            trouble = graph.nodes[name].is_break + len(graph.outgoing[name]) - len(self._after[name])
            worth[name] = (ends or name == graph.end, length + 1, ease - trouble)
        path = [graph.start] if graph.start in graph.nodes else self._order[:1]
        while path and self._after[path[-1]]:
            path.append(max(self._after[path[-1]], key=worth.__getitem__))
        return set(pairwise(path))
