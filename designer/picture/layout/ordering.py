"""Cut edges into steps from one rank to the next, and order each rank so that few steps cross."""

from bisect import bisect_right, insort
from collections.abc import Mapping, Sequence
from itertools import pairwise
from random import Random

from designer.picture.layout.geometry import Pair

Order = list[list[int]]

MOST_WAYPOINTS = 2000
"""Beyond this, the longest edges are left to go round the outside, which keeps a tangled graph quick."""


class Layers:
    """Items are numbered: the nodes first, and then a waypoint for each rank that an edge passes."""

    def __init__(self, ranks: Mapping[str, int], pairs: Sequence[Pair]) -> None:
        self.names = sorted(ranks, key=ranks.__getitem__)
        self.items = {name: item for item, name in enumerate(self.names)}
        self.rank = [ranks[name] for name in self.names]
        self.chains: dict[Pair, list[int]] = {}
        """Each edge's items from the lower rank to the higher, whichever way it points."""
        self.outside: list[Pair] = []
        self.loops = [pair for pair in pairs if pair[0] == pair[1]]
        for pair in sorted(pairs, key=lambda pair: abs(ranks[pair[0]] - ranks[pair[1]])):
            first, last = sorted(self.items[name] for name in pair)
            passed = range(self.rank[first] + 1, self.rank[last])
            if passed and len(self.rank) + len(passed) > len(self.names) + MOST_WAYPOINTS:
                self.outside.append(pair)
            elif first != last:
                self.chains[pair] = [first, *range(len(self.rank), len(self.rank) + len(passed)), last]
                self.rank += passed
        self.before: list[list[int]] = [[] for _ in self.rank]
        self.after: list[list[int]] = [[] for _ in self.rank]
        for pair in pairs:
            for one, other in pairwise(self.chains.get(pair, ())):
                self.after[one].append(other)
                self.before[other].append(one)

    def is_node(self, item: int) -> bool:
        return item < len(self.names)

    def ordered(self, sweeps: int, chance: Random | None) -> tuple[int, Order]:
        """The fewest crossings that these sweeps reach, and the order that has them."""
        order = self._as_searched(chance)
        place = places(order)
        best = self._crossings(order, place), [list(row) for row in order]
        for sweep in range(sweeps):
            if not best[0]:
                break
            rows, neighbours = (order[::-1], self.after) if sweep % 2 else (order, self.before)
            for row in rows:
                _sort_by_neighbours(row, neighbours, place)
            for row in rows:
                self._swap_neighbours(row, place, on_ties=sweep % 4 > 1)
            if (crossings := self._crossings(order, place)) < best[0]:
                best = crossings, [list(row) for row in order]
        return best

    def _as_searched(self, chance: Random | None) -> Order:
        """Depth first, which leaves a tree without crossings and its branches in the order declared."""
        order: Order = [[] for _ in range(max(self.rank, default=-1) + 1)]
        seen = set()
        stack = list(reversed(range(len(self.names))))
        while stack:
            if (item := stack.pop()) not in seen:
                seen.add(item)
                order[self.rank[item]].append(item)
                onward = self.after[item][::-1]
                if chance:
                    chance.shuffle(onward)
                stack += onward
        return order

    def _swap_neighbours(self, row: list[int], place: list[int], *, on_ties: bool) -> None:
        for index in range(len(row) - 1):
            one, other = row[index], row[index + 1]
            crossed = uncrossed = 0
            for side in (self.before, self.after):
                for a in side[one]:
                    for b in side[other]:
                        crossed += place[a] > place[b]
                        uncrossed += place[a] < place[b]
            if crossed > uncrossed or (on_ties and crossed and crossed == uncrossed):
                row[index], row[index + 1] = other, one
                place[other], place[one] = index, index + 1

    def _crossings(self, order: Order, place: list[int]) -> int:
        count = 0
        for row in order:
            reached: list[int] = []
            for item in row:
                for other in self.after[item]:
                    count += len(reached) - bisect_right(reached, place[other])
                for other in self.after[item]:
                    insort(reached, place[other])
        return count


def places(order: Order) -> list[int]:
    """Each item's index in its rank."""
    place = [0] * sum(map(len, order))
    for row in order:
        for index, item in enumerate(row):
            place[item] = index
    return place


def _sort_by_neighbours(row: list[int], neighbours: list[list[int]], place: list[int]) -> None:
    """An item with no neighbours on that side stays where it is."""
    means = {item: sum(map(place.__getitem__, near)) / len(near) for item in row if (near := neighbours[item])}
    moving = iter(sorted(means, key=means.__getitem__))
    row[:] = [next(moving) if item in means else item for item in row]
    for index, item in enumerate(row):
        place[item] = index
