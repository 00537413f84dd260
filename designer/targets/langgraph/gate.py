"""Decide which of LangGraph's tasks may start. They come in any order, and the debugger is asked in a fixed one."""

from collections.abc import Iterator, Sequence

from designer.debug.target import StopRule
from designer.runs.address import Address
from designer.targets.langgraph.position import TaskCall, ThreadPosition
from designer.targets.langgraph.program import Task


class Gate:
    """For one invocation. With no rule, it lets nothing through."""

    def __init__(self, position: ThreadPosition, rule: StopRule | None, admitted: TaskCall | None = None) -> None:
        self.is_shut = rule is None
        self._position, self._rule = position, rule
        self._failed: set[str] = set()
        self.open_afresh(admitted)

    def open_afresh(self, admitted: TaskCall | None) -> None:
        """Forget what was asked. Nothing may be running, but for the calls around those that are held back."""
        position = self._position
        self._waiting = position.waiting() if position.thread.levels else set()
        self._answers: dict[str, dict[Address, bool]] = {}
        """For each graph, about the tasks of its present superstep."""
        self._unasked: dict[str, Iterator[Task]] = {}
        self._held: set[str] = set()
        """The graphs in which a task is held back, and so are the siblings after it."""
        if admitted is not None:
            self._answers[admitted.task.namespace] = {admitted.address: True}
            for level in position.around(admitted.task.namespace):
                self._answers[level.namespace] = {admitted.address.outermost(len(level.scope) + 1): True}

    def new_superstep(self, namespace: str) -> None:
        self._answers.pop(namespace, None)
        self._unasked.pop(namespace, None)
        self._held.discard(namespace)

    def hold_back(self, namespace: str) -> None:
        """One of a graph's tasks has failed, so no other starts in this superstep."""
        self._failed.add(namespace)

    def has_failure(self, namespace: str) -> bool:
        return namespace in self._failed

    def forget_failure(self, namespace: str) -> None:
        """The failure has left its graph, which a retry policy or a function may now call again."""
        self._failed.discard(namespace)

    def opens_for(self, task: Task, superstep: Sequence[Task]) -> bool:
        """The siblings that come before a task are asked about first."""
        if task.namespace in self._failed:
            return False
        if len(superstep) > 1:
            if task.namespace not in self._unasked:
                self._unasked[task.namespace] = iter(self._due(task.namespace, superstep))
            while task.address not in self._answers.get(task.namespace, ()):
                if (sibling := next(self._unasked[task.namespace], None)) is None:
                    break
                if not self._answer(sibling):
                    self._held.add(task.namespace)
        elif task.address.path not in self._position.program.graphs and task.address not in self._waiting:
            return self.admits(TaskCall(self._position, task))
        return self._answer(task)

    def admits(self, call: TaskCall) -> bool:
        answers = self._answers.setdefault(call.task.namespace, {})
        if call.address not in answers:
            # A refusal would end the move, so a call beyond its reach is held back without asking.
            rule = None if self.is_shut else self._rule
            answers[call.address] = rule is not None and rule.reaches(call.address) and rule.admits(call)
        return answers[call.address]

    def _due(self, namespace: str, superstep: Sequence[Task]) -> list[Task]:
        progress = self._position.thread.levels[namespace].progress.values()
        done = {each.key for each in progress if each.writes is not None}
        return [task for task in superstep if task.key not in done and task.address not in self._waiting]

    def _answer(self, task: Task) -> bool:
        answers = self._answers.setdefault(task.namespace, {})
        if task.address not in answers:
            answers[task.address] = task.namespace not in self._held and self._admits_any_of(task)
        return answers[task.address]

    def _admits_any_of(self, task: Task) -> bool:
        if task.address.path not in self._position.program.graphs:
            return task.address not in self._waiting and self.admits(TaskCall(self._position, task))
        return any(call.stage == "open" or self.admits(call) for call in self._position.calls_for(task, self._waiting))
