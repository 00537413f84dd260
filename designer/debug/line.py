"""A summary of the versions that lead to one moment: which are steps, what was visited, which edges were taken."""

from collections.abc import Iterable, Sequence
from typing import Any

from designer.engine.trace import NodePath
from designer.store import Version

EdgeKey = tuple[NodePath, str, str]
"""The path of a graph, then the source and target of an edge in it."""


class Line:
    def __init__(self, versions: Iterable[Version] = ()) -> None:
        self.steps: list[int] = []
        self.attempts: list[int] = []
        """The steps, and the attempts that failed."""
        self.visits: dict[NodePath, int] = {}
        self.edges: dict[EdgeKey, str] = {}
        for version in versions:
            self.add(version)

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
