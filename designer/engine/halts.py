"""halt_before and halt_after."""

from collections.abc import Iterable

from designer.engine.drive import Gate
from designer.engine.instance import Instance
from designer.engine.tasks import Task
from designer.runs.address import Address, NodeName, find_node
from designer.runs.trace import Trace


class Halts(Gate):
    """To go on from a halt, make the same call again. It runs at least one step before it can halt."""

    def __init__(self, root: Instance, before: Iterable[NodeName], after: Iterable[NodeName]) -> None:
        self._before, self._after = (
            {find_node(root.graph_at, name) for name in ([names] if isinstance(names, str) else names or ())}
            for names in (before, after)
        )
        self._has_started = False
        self._halted_after: Address | None = None

    def __bool__(self) -> bool:
        return bool(self._before or self._after)

    def admits(self, task: Task) -> bool:
        if self._halted_after is not None:
            # A halt after a batch waits for the rest of its calls.
            batch, call = self._halted_after, task.address
            return batch.covers(call) and call.outermost(len(batch)).item is not None
        is_first, self._has_started = not self._has_started, True
        return is_first or task.batch is not None or task.path not in self._before

    def stops_for(self, task: Task) -> bool:
        return self._halted_after is None

    def saw(self, trace: Trace) -> None:
        self._has_started = True
        if self._halted_after is None and trace.path in self._after:
            self._halted_after = trace.scope.inner(trace.node)
