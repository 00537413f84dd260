"""Stop between the steps of a graph that a function calls, and leave the function where it is.

A task that is held back would raise through that function, which LangGraph then starts again. So it waits instead,
until every call that is ready waits too. The next move then goes on in the same invocation.
Where waiting could hang, the tasks give up, and are held back in the usual way.
"""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from designer.debug.target import StopRule
from designer.engine.watching import is_asking_a_model
from designer.runs.pauses import running_clock
from designer.runs.trace import Trace
from designer.targets.langgraph.gate import Gate
from designer.targets.langgraph.position import TaskCall
from designer.targets.langgraph.program import Task
from designer.targets.langgraph.recorder import Recorder

WORKERS = 32
"""Unless the user sets `max_concurrency`. It is the most that Python gives a pool by default."""
_PATIENCE_SECONDS = 2.0
"""How long they wait, while no node runs, for a call that a function may never make."""
_LONGEST_SILENCE_SECONDS = 10.0
"""How long they wait for a node that asks no model. It may need a lock that a waiting function holds."""


class Turn(NamedTuple):
    task: Task
    has_come: Callable[[], bool]


class Standstill:
    """For one invocation. Hold the recorder's lock to use it, which a rest keeps, so that nothing is recorded."""

    def __init__(
        self, recorder: Recorder, gate: Gate, rule: StopRule, workers: int, is_outdated: Callable[[], bool]
    ) -> None:
        self._recorder, self._position, self._gate, self._rule = recorder, recorder.position, gate, rule
        self._workers, self._is_outdated = workers, is_outdated
        self._waiting: set[Task] = set()
        self._clock = running_clock()
        self.has_given_up = False

    def give_up(self) -> None:
        self.has_given_up = True
        self._recorder.lock.notify_all()

    def wait_for(self, turn: Turn) -> bool:
        """False if the task must be held back after all."""
        heard = self._clock()
        while not turn.has_come():
            if self.has_given_up or self._gate.is_shut or self._recorder.is_closed or _is_on_a_loop():
                self.give_up()
                return False
            self._waiting.add(turn.task)
            ready = self._position.ready_calls()
            if len(ready) + len(self._position.waiting()) > self._workers:
                self.give_up()  # Those that wait would leave no worker for the rest.
            elif all(map(self._waits, ready)) and not self._running():
                self._go_on()
                heard = self._clock()
            elif self._recorder.lock.wait(_PATIENCE_SECONDS) or any(map(is_asking_a_model, self._running())):
                heard = self._clock()
            elif not self._running() or self._clock() - heard > _LONGEST_SILENCE_SECONDS:
                self.give_up()
        return True

    def _waits(self, call: TaskCall) -> bool:
        around = (task.address for task in self._waiting if task.address != call.address)
        return call.task in self._waiting or any(each.covers(call.address) for each in around)

    def _running(self) -> list[Trace]:
        """They are told by namespace, since the graphs that one function calls share an address."""
        held = {task.namespace for task in self._waiting}
        calls = self._position.calls.copy()
        return [call for own, call in calls.items() if not any(each.startswith(own) for each in held)]

    def _go_on(self) -> None:
        position = self._position
        while (call := position.next_call) is not None and not self._is_outdated():
            if self._rule.admits(call):
                position.first = None
                self._gate.open_afresh(call)
                self._waiting.clear()
                self._recorder.lock.notify_all()
                return
            if not self._rest():
                break
        self.give_up()

    def _rest(self) -> bool:
        position, recorder = self._position, self._recorder
        functions = [each for each in recorder.calls.values() if each.path in position.program.callers]
        if not functions:
            return False
        for call in functions:
            recorder.record_paid(call)
        position.is_resting = True
        try:
            return self._rule.rest()
        finally:
            position.is_resting = False


def _is_on_a_loop() -> bool:
    """An async function has called its graph with `invoke`, so a wait would stop the nodes beside it."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
