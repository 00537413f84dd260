"""What holds a task or its result back: a node's concurrency limit, and the order of an executor's results."""

from collections import deque
from collections.abc import Iterator
from heapq import heappop, heappush

from designer.engine.plan import NodePlan
from designer.engine.pools import Outcome
from designer.engine.tasks import Frame, Task

Queue = list[tuple[tuple[int, ...], Task]]


class Throttle:
    """Keeps tasks out of the ready queue while their node has as many calls under way as it allows."""

    def __init__(self, ready: Queue) -> None:
        self._ready = ready
        self._active: dict[NodePlan, set[Task]] = {}
        self._held: dict[NodePlan, Queue] = {}

    def holds(self, task: Task, limit: int) -> bool:
        """Asked of the first ready task. If this is False, the task counts as under way."""
        node = task.node
        if node not in self._active:
            self._active[node] = {item for item in (task.batch and task.batch.items) or () if item.stage == "open"}
        active = self._active[node]
        active -= {other for other in active if other.stage not in ("running", "open")}
        if len(active) < limit:
            active.add(task)
            return False
        heappush(self._held.setdefault(node, []), heappop(self._ready))
        return True

    def finished(self, task: Task) -> None:
        if held := self._held.get(task.node):
            heappush(self._ready, heappop(held))

    def release(self) -> None:
        while self._held:
            for entry in self._held.popitem()[1]:
                heappush(self._ready, entry)


class InOrder:
    """Hands on an executor's results in the order of their calls, as a local run would have produced them.

    A branch whose result another node is waiting for, and which writes no state, goes ahead: holding it back would
    leave workers idle, and could change only the order of traces between independent nodes.
    """

    def __init__(self) -> None:
        self._lines: dict[Frame, deque[Task]] = {}
        self._results: dict[Task, Outcome | None] = {}

    def expect(self, task: Task) -> None:
        node = task.node
        if task.batch is not None or node.writes or all(len(link.target.incoming) > 1 for link in node.outgoing):
            self._lines.setdefault(task.frame, deque()).append(task)
            self._results[task] = None

    def take(self, outcome: Outcome) -> Iterator[Outcome]:
        """This outcome and those that waited for it, or none if it has to wait itself."""
        if outcome.task not in self._results:
            yield outcome
            return
        self._results[outcome.task] = outcome
        line = self._lines[outcome.task.frame]
        while line and (first := self._results[line[0]]) is not None:
            del self._results[line.popleft()]
            yield first
        if not line:
            del self._lines[outcome.task.frame]

    def drain(self) -> list[Outcome]:
        waiting = [outcome for outcome in self._results.values() if outcome is not None]
        self._lines.clear()
        self._results.clear()
        return waiting
