"""A summary of the versions that lead to one moment: which are steps, what was visited, which edges were taken."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from designer.engine.trace import NodePath
from designer.store import Version

EdgeKey = tuple[NodePath, str, str]
"""The path of a graph, then the source and target of an edge in it."""


class Line:
    def __init__(self, versions: Sequence[Version] = ()) -> None:
        """The same as adding each version, in a third of the time."""
        steps = [each for each in versions if each.cause == "step"]
        self.steps = [each.number for each in steps]
        self.attempts = [each.number for each in versions if each.cause in ("step", "error")]
        """The steps, and the attempts that failed."""
        self.visits: dict[NodePath, int] = Counter([tuple(each.meta["at"][::2]) for each in steps])
        self.edges: dict[EdgeKey, str] = {}
        routes = [route for each in versions for route in each.meta.get("routes", ())]
        latest = dict.fromkeys([(tuple(scope), source, target, why) for scope, source, target, why in reversed(routes)])
        for route in reversed(latest):
            self.take(*route)

    def take(self, scope: Sequence[Any], source: str, target: str, why: str) -> None:
        """`scope` is flat. The edges stay in the order in which they were last taken."""
        key = (tuple(scope[::2]), source, target)
        self.edges.pop(key, None)
        self.edges[key] = why

    def add(self, version: Version) -> None:
        meta = version.meta
        for scope, source, target, why in meta.get("routes", ()):
            self.take(scope, source, target, why)
        if version.cause == "step":
            path = tuple(meta["at"][::2])
            self.visits[path] = self.visits.get(path, 0) + 1
            self.steps.append(version.number)
        if version.cause in ("step", "error"):
            self.attempts.append(version.number)
