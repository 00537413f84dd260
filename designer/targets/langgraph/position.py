"""Where a LangGraph run stands, in the debugger's terms. It is read from the thread, and LangGraph is not asked."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

from designer.debug.target import Position
from designer.graph.ports import Ports
from designer.runs.address import Address, NodePath
from designer.runs.question import Question
from designer.runs.trace import Trace
from designer.runs.view import RunView
from designer.targets.langgraph.checkpoints import NAMESPACE_SEPARATOR, Level, Progress, TaskKey
from designer.targets.langgraph.program import END, Program, Task
from designer.targets.langgraph.thread import Thread
from designer.values.frozen import Frozen
from designer.values.thawing import thaw


class TaskCall:
    is_batch = is_plumbing = False

    def __init__(self, position: "ThreadPosition", task: Task, *, is_open: bool = False) -> None:
        self._position, self.task, self.address = position, task, task.address
        self.stage: Literal["ready", "open", "returned"] = "open" if is_open else "ready"

    def read_ports(self) -> Ports:
        thread, program = self._position.thread, self._position.program
        level = thread.levels.get(self.task.namespace)
        if level is None:
            return {}
        return {0: program.input_of(level, self.task.key, program.state_of(level, thread.tracker))}


class ThreadPosition(Position):
    error: BaseException | None = None
    changed_nodes: frozenset[NodePath] = frozenset()
    is_resting = False
    """The run is between steps, and `calls` only wait for the graphs that they have called."""

    def __init__(self, program: Program, thread: Thread) -> None:
        self.program, self.thread, self.history = program, thread, thread.history
        self.first: Address | None = None
        """The call to stand at, of those that are ready: the one that failed, or that the debugger chose."""
        self.calls: dict[str, Trace] = {}
        """Those under way, by the namespace of their task."""
        self._supersteps: dict[str, tuple[Program, object, list[Task]]] = {}

    # The thread, read as tasks

    def superstep(self, level: Level) -> list[Task]:
        """It is worked out once for each checkpoint, whose values no later progress replaces."""
        known = self._supersteps.get(level.namespace)
        if known is None or known[0] is not self.program or known[1] is not level.values:
            if len(self._supersteps) > 2 * len(self.thread.levels):
                self._supersteps.clear()
            known = self._supersteps[level.namespace] = self.program, level.values, self.program.superstep(level)
        return known[2]

    def unfinished(self, level: Level) -> list[Task]:
        if level.is_ended:
            return []
        graph, progress = self.program.graphs[level.scope.path], level.progress.values()
        done = {each.key for each in progress if each.writes is not None}
        for each in progress:
            if each.handled_error is not None and each.key is not None:
                is_handled = TaskKey(graph.nodes[each.key.node].error_handler_node or "") in done
                done |= {each.key} if is_handled else set()
        left = [task for task in self.superstep(level) if task.key not in done]
        return left or [self.program.task(level.namespace, level.scope, END)]

    def inside(self, task: Task) -> list[Level]:
        """The watched graphs that a task has begun."""
        return [each for each in self._levels() if each.is_watched and each.scope == task.address]

    def around(self, namespace: str) -> list[Level]:
        """The graphs that one is inside."""
        return [
            each
            for each in self._levels()
            if each.namespace != namespace
            and namespace.startswith(each.namespace)
            and each.scope != self.thread.levels[namespace].scope
        ]

    def calls_for(self, task: Task, waiting: set[Address]) -> Iterator[TaskCall]:
        """What would run next if LangGraph started the task."""
        if task.address in waiting:
            return
        levels = self.inside(task) if task.address.path in self.program.graphs else []
        under_way = [each for each in levels if not each.is_ended]
        if not under_way:
            yield TaskCall(self, task, is_open=bool(levels))
        for level in under_way:
            for inner in self.unfinished(level):
                yield from self.calls_for(inner, waiting)

    def asking(self) -> Iterator[tuple[Level, Progress, Address]]:
        """Each task that waits for an answer, with the watched call that it is or is part of."""
        for level in self._levels():
            asked = {each.key or each.task_id: each for each in level.progress.values() if each.question_id}
            if asked and level.is_watched:
                tasks = self.superstep(level)
                yield from ((level, asked[task.key], task.address) for task in tasks if task.key in asked)
            else:
                yield from ((level, each, level.scope) for each in asked.values())

    def waiting(self) -> set[Address]:
        return {address for _, _, address in self.asking()}

    def ready_calls(self) -> list[TaskCall]:
        waiting = self.waiting()
        calls = [call for task in self.unfinished(self.thread.levels[""]) for call in self.calls_for(task, waiting)]
        return sorted(calls, key=lambda call: call.address != self.first)

    def _levels(self) -> list[Level]:
        return list(self.thread.levels.values())

    # Position

    @property
    def version(self) -> int:
        assert self.thread.head is not None
        return self.thread.head

    @property
    def branch(self) -> int | str:
        return self.thread.branch

    @property
    def next_call(self) -> TaskCall | None:
        return next(iter(self.ready_calls()), None)

    @property
    def ready(self) -> list[Address]:
        return [call.address for call in self.ready_calls()]

    @property
    def next_input(self) -> Ports | None:
        call = self.next_call
        return call.read_ports() if call is not None and call.stage == "ready" else None

    @property
    def questions(self) -> list[Question]:
        asked = sorted(self.asking(), key=lambda each: [item or 0 for _, item in each[2]])
        return [
            Question(each.question_id, address, thaw(each.question, self.program.hints))
            for _, each, address in asked
            if each.question_id is not None and each.question is not None
        ]

    @property
    def output(self) -> object:
        if (level := self.thread.levels[""]).is_ended:
            return self.program.output_of((), self.program.state_of(level, self.thread.tracker))
        return next((each.value for each in self.questions), None)

    def state(self, scope: Address, version: int | None = None) -> Any:
        state = (self.thread.states if version is None else RunView(self.history).states(version)).get(scope, {})
        graph = self.program.graphs.get(scope.path)
        return self.program.as_state(graph and graph.builder.state_schema, state)

    @property
    def running(self) -> list[Trace]:
        calls = {} if self.is_resting else self.calls.copy()
        outer = {namespace.rpartition(NAMESPACE_SEPARATOR)[0] for namespace in calls}
        return [trace for namespace, trace in calls.items() if namespace not in outer]

    @property
    def is_blocked(self) -> bool:
        return bool(self.calls) and not (self.is_resting or self.program.needs_loop)

    @property
    def open_graphs(self) -> list[Address]:
        return list(dict.fromkeys(level.scope for level in self._levels() if level.is_watched and level.scope))

    @property
    def batches(self) -> dict[NodePath, tuple[int, int]]:
        total, left = Counter[NodePath](), Counter[NodePath]()
        for level in (each for each in self._levels() if each.is_watched):
            total.update(task.address.path for task in self.superstep(level) if task.key.send is not None)
            left.update(task.address.path for task in self.unfinished(level))
        return {path: (count - left[path], count) for path, count in total.items()}

    def function_at(self, path: NodePath) -> object:
        return self.program.function_at(path)

    def freeze(self, value: object) -> Frozen:
        return self.thread.tracker.freeze(value)
