"""One `invoke` of the graph, from where the thread stands until nothing more may start.

A callback handler hears of each task at any depth. To stop before one, it raises an interrupt with no question in it,
which LangGraph lets the task's siblings outlive and does not write down.
"""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import partial
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langgraph.errors import GraphBubbleUp, GraphInterrupt, GraphRecursionError, ParentCommand

from designer.chat.watching.langchain import ChatModelWatcher
from designer.debug.breakpoints import Stop
from designer.debug.target import StopRule, Watcher
from designer.engine.around import ATTACHED, CURRENT_CALL, CallWrapper
from designer.engine.asking import EarlierReplies, Inquiry
from designer.engine.watching import Watch, give_up_on
from designer.errors import describe
from designer.runs.address import ROOT, Address
from designer.runs.errors import Dropped
from designer.runs.trace import Trace
from designer.store import Version
from designer.targets.langgraph.calls import Call
from designer.targets.langgraph.checkpoints import NAMESPACE_SEPARATOR, Level, TaskKey
from designer.targets.langgraph.gate import Gate
from designer.targets.langgraph.off_the_loop import Wait, WaitsForItsTurn, WaitsForSiblings
from designer.targets.langgraph.position import TaskCall, ThreadPosition
from designer.targets.langgraph.program import END, START, Task, is_only_start
from designer.targets.langgraph.recorder import Recorder
from designer.targets.langgraph.records import dict_from, dict_of, freeze_update
from designer.targets.langgraph.standstill import Standstill, Turn
from designer.targets.langgraph.tool_calls import WatchedTool
from designer.values.thawing import thaw

_WRITES_SECONDS = 0.5
"""How long a failure waits for the writes of finished siblings. They may be queued for the worker that it holds."""


class Stopped(GraphInterrupt):
    """The debugger holds this task back."""


logging.getLogger("langchain_core.callbacks.manager").addFilter(
    # LangChain warns of whatever a handler raises, also when that is how the handler works.
    lambda record: not (isinstance(record.args, tuple) and record.args[:1] == ("Invocation",))
)


class Invocation(ChatModelWatcher):
    """It hears of the chat models too, since LangChain pays for each further handler at every runnable."""

    ignore_chain = ignore_agent = False

    def __init__(
        self,
        position: ThreadPosition,
        watcher: Watcher | None,
        rule: StopRule | None,
        admitted: TaskCall | None,
        watch: CallWrapper = Watch,
        recursion_limit: int | None = None,
    ) -> None:
        super().__init__()
        self.gate = Gate(position, rule, admitted)
        self.recorder = Recorder(position, self._recorded, self._saw, self._new_superstep, self._admits_start)
        self.standstill: Standstill | None = None
        """Set if a task that may not start can wait for the next move."""
        self.was_dropped = False
        self.edited: Address | None = None
        """The call whose output was typed in."""
        self._position, self._thread, self._program = position, position.thread, position.program
        self._watcher, self._rule, self._recursion_limit = watcher, rule, recursion_limit
        self._wrappers = (watch, *ATTACHED.get(), self._around_code)
        self._base = copy_context()
        self._root: UUID | None = None
        self._tasks: dict[UUID, Call] = {}
        self._graphs: dict[UUID, str] = {}
        """The namespace of each nested graph that has had a task."""
        self._tools: dict[UUID, WatchedTool] = {}
        self._failing: dict[UUID, list[Call]] = {}
        """For each task whose failure is being kept from LangGraph, the siblings that it waits for."""

    @property
    def handlers(self) -> list[BaseCallbackHandler]:
        if not self._program.needs_loop:
            return [self]
        waits = self._wait_during_rest, self._wait_before_task, self._wait_before_end
        before = [] if self.standstill is None else [WaitsForItsTurn(*waits)]
        return [*before, self, WaitsForSiblings(self._failing, self.wait_for_siblings)]

    def shut(self) -> None:
        """Start and record nothing more. It takes no lock, since a task may hold that for as long as the run stands."""
        self.recorder.is_closed = self.gate.is_shut = True
        self._position.calls.clear()

    def close(self) -> list[Call]:
        """Shut it, and return the calls that are still under way, the innermost first."""
        with self.recorder.lock:
            self.shut()
            left = list(reversed(self._tasks.values()))
            self.recorder.lock.notify_all()
        for call in left:
            give_up_on(call)
        return left

    # What LangChain reports

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **details: Any) -> None:
        if self._root is None:
            self._root = run_id
        elif _is_task(details):
            with self.recorder.lock:
                call = self._begin(inputs, run_id, details["parent_run_id"], details["metadata"])
            if call is not None:
                call.enter(self._base, self._wrappers_of(call))
                self._announce()

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **details: Any) -> None:
        if (call := self._tasks.get(run_id)) is not None:
            # A function that catches every exception has also caught the one that stopped its graph.
            self._leave(run_id, Stopped() if call.has_stop_inside else None, outputs)
            if call.has_stop_inside:
                raise Stopped
        elif (namespace := self._graphs.pop(run_id, None)) is not None:
            with self.recorder.lock:
                self._end_graph(namespace)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        if (call := self._tasks.get(run_id)) is not None:
            # A failure inside it counts for more than a stop beside that failure.
            call.has_stop_inside &= not any(cause is error for cause, _, _ in self.recorder.failures)
            self._leave(run_id, Stopped() if call.has_stop_inside else error, None)
            if call.has_stop_inside and not isinstance(error, GraphInterrupt):
                raise Stopped
        elif (namespace := "" if run_id == self._root else self._graphs.pop(run_id, None)) is not None:
            with self.recorder.lock:
                self._note_error(error)
                self.gate.forget_failure(namespace)
                if isinstance(error, Exception) and not (isinstance(error, GraphBubbleUp) or self.recorder.is_closed):
                    self.recorder.fail_graph(namespace, error)

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **details: Any) -> None:
        if (trace := CURRENT_CALL.get()) is not None:
            arguments = {"input": input_str} if details.get("inputs") is None else details["inputs"]
            self._tools[run_id] = WatchedTool(trace, serialized["name"], arguments, details.get("tool_call_id") or "")

    def on_tool_end(self, output: Any, *, run_id: UUID, **details: Any) -> None:
        if (tool := self._tools.pop(run_id, None)) is not None:
            tool.returned(output)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        if (tool := self._tools.pop(run_id, None)) is not None:
            tool.raised(error)

    # A task

    def _begin(self, input: object, run_id: UUID, graph_run: UUID, metadata: dict[str, Any]) -> Call | None:
        """None for a task of a graph that is not watched, which is just part of the call around it."""
        recorder, own = self.recorder, metadata["langgraph_checkpoint_ns"]
        if recorder.is_closed:
            raise Stopped
        namespace, key = own.rpartition(NAMESPACE_SEPARATOR)[0], _key_of(metadata)
        outer, level = recorder.owner_of(namespace)[0] if namespace else None, self._thread.levels.get(namespace)
        if namespace in recorder.undone:
            self._stop_inside(outer)
        if (scope := self._watched_scope(namespace, key, graph_run)) is None:
            return None
        if namespace:
            self._graphs[graph_run] = namespace
            if level is not None:
                self._repeat_hand_over(level, own.rpartition(":")[2], outer)
        call = recorder.calls.get(own)
        if call is not None:
            call.note("attempt", describe(call.error))
            call.error = None
        else:
            task = self._admitted(namespace, scope, key, outer)
            func = self._program.function_at(task.address.path)
            call = Call(task, own.rpartition(":")[2], func, self._thread.history.run_id, input, outer)
            self._prepare(call, level)
        recorder.calls[own] = self._tasks[run_id] = self._position.calls[own] = call
        return call

    def _watched_scope(self, namespace: str, key: TaskKey, graph_run: UUID) -> Address | None:
        if not namespace:
            return ROOT if graph_run == self._root else None
        (outer, is_direct), level = self.recorder.owner_of(namespace), self._thread.levels.get(namespace)
        if outer is None or not is_direct or outer.address.path not in self._program.graphs:
            return None
        return outer.address if (key == START if level is None else level.is_watched) else None

    def _admitted(self, namespace: str, scope: Address, key: TaskKey, outer: Call | None) -> Task:
        if (turn := self._turn_of(namespace, scope, key)) is None:
            return self._program.task(namespace, scope, key)
        if not self._takes(turn):
            self._stop_inside(outer)
        if key != START and self._recursion_limit is not None:
            self._check_recursion(self._thread.levels[namespace], self._recursion_limit)
        return turn.task

    def _check_recursion(self, level: Level, limit: int) -> None:
        """LangGraph counts from the start of an invocation, and every stop begins another."""
        if level.step - level.counted_from > limit:
            raise GraphRecursionError(
                f"Recursion limit of {limit} reached without hitting a stop condition. "
                "You can increase the limit by setting the `recursion_limit` config key."
            )

    def _prepare(self, call: Call, level: Level | None) -> None:
        input, tracker = call.input_[0], self._thread.tracker
        if level is not None and type(input) is dict and call.task.key != START and call.task.key.send is None:
            state = self.recorder.state_at_checkpoint(level)  # It is frozen already.
            if input.keys() <= state.keys():
                frozen = dict_from({key: state[key] for key in input})
            else:
                frozen = tracker.freeze_once({key: state.get(key, value) for key, value in input.items()})
        else:
            frozen = tracker.freeze(input)
        call.frozen_input = dict_of(0, frozen.piece)
        call.is_edited = call.address == self.edited
        if level is not None and (progress := level.progress.get(call.task_id)) is not None:
            call.earlier_calls = [thaw(each) for each in progress.model_calls]
            call.replace_notes([("model", each) for each in call.earlier_calls])
        call.listener = self._announce

    def _wrappers_of(self, call: Call) -> Sequence[CallWrapper]:
        if not call.earlier_calls:
            return self._wrappers
        return partial(EarlierReplies, Inquiry(None, model_calls=call.earlier_calls)), *self._wrappers

    def _around_code(self, trace: Trace) -> AbstractContextManager[None]:
        assert self._rule is not None
        return self._rule.around_code(trace.address, trace.note)

    def _leave(self, run_id: UUID, error: BaseException | None, output: object) -> None:
        call, recorder = self._tasks[run_id], self.recorder
        instead: BaseException | None = None
        try:
            call.leave(None if isinstance(error, GraphBubbleUp) else error)
        except (Exception, Dropped) as raised:
            error, instead = raised, None if raised is error else raised
        with recorder.lock:
            del self._tasks[run_id]
            call.is_over, call.error = True, error
            recorder.lock.notify_all()
            if recorder.is_closed:
                return
            self._position.calls.pop(call.namespace, None)
            if error is not None:
                self._note_error(error)
            if error is None:
                call.output, call.frozen_output = output, freeze_update(output, self._thread.tracker)
            elif isinstance(error, ParentCommand):
                self._hand_over(call, error)
            elif isinstance(error, Dropped):
                self.was_dropped = self.gate.is_shut = True
                recorder.fail(call, error)
                self._stop_inside(call.outer)
            elif isinstance(error, GraphInterrupt) and not error.args[0]:
                recorder.record_stop(call)
            elif isinstance(error, Exception) and not isinstance(error, GraphBubbleUp):
                if self.gate.has_failure(call.task.namespace) and not self._is_handled(call):
                    recorder.fail(call, error)  # LangGraph raises one failure, and may lose the others.
                    instead = Stopped()
                else:
                    self._let_siblings_finish(run_id, call)
        if self._failing and not self._program.needs_loop:
            self.wait_for_siblings(run_id)
        if instead is not None:
            raise instead

    def _hand_over(self, call: Call, command: ParentCommand) -> None:
        """A Command for an outer graph ends the graphs on its way, and LangGraph saves no writes for their tasks."""
        call.error, call.output = None, command.args[0]
        if command.args[0].graph not in (call.namespace, call.task.key.node):
            self.recorder.record_apart(call, self._thread.tracker.freeze(call.output))

    def _repeat_hand_over(self, level: Level, task_id: str, outer: Call | None) -> None:
        """A stop among its siblings kept a task's Command from the outer graph, so LangGraph starts the task again."""
        if (progress := level.progress.get(task_id)) is None or progress.handed_over is None:
            return
        if [task.key for task in self._position.unfinished(level)] != [END]:
            self._stop_inside(outer)
        raise ParentCommand(thaw(progress.handed_over, self._program.hints))

    def _is_handled(self, call: Call) -> bool:
        return bool(self._program.graphs[call.scope.path].nodes[call.task.key.node].error_handler_node)

    def _let_siblings_finish(self, run_id: UUID, failed: Call) -> None:
        """Once LangGraph has seen a failure, it cancels them or may lose what they return."""
        graph, namespace = self._program.graphs[failed.scope.path], failed.task.namespace
        node = graph.nodes[failed.task.key.node]
        if self._is_handled(failed):
            return
        if not (node.retry_policy or graph.retry_policy):
            self.gate.hold_back(namespace)
        unrecorded = (each for each in self.recorder.calls.values() if each.task.namespace == namespace)
        if siblings := [each for each in unrecorded if each is not failed]:
            self._failing[run_id] = siblings

    def wait_for_siblings(self, run_id: UUID) -> None:
        if not (siblings := self._failing.pop(run_id, None)):
            return
        with (recorder := self.recorder).lock:
            recorder.lock.wait_for(lambda: recorder.is_closed or all(each.is_over for each in siblings))
            recorder.lock.wait_for(
                lambda: recorder.is_closed or all(each.error or each.writes is not None for each in siblings),
                _WRITES_SECONDS,
            )

    def _end_graph(self, namespace: str) -> None:
        if (turn := self._turn_of_end(namespace)) is not None:
            if not self._takes(turn):
                self._stop_inside(self.recorder.owner_of(namespace)[0])
            self.recorder.record_end(TaskCall(self._position, turn.task))
            self.recorder.lock.notify_all()

    def _stop_inside(self, outer: Call | None) -> None:
        if self.standstill is not None:
            self.standstill.give_up()
        while outer is not None:
            outer.has_stop_inside, outer = True, outer.outer
        raise Stopped

    # Whose turn it is

    def _turn_of(self, namespace: str, scope: Address, key: TaskKey) -> Turn | None:
        """None for an error handler, which belongs to the task that failed."""
        # Start does not wait for the checkpoint that holds its input.
        superstep = [self._program.task(namespace, scope, key)] if key == START else self.recorder.superstep(namespace)
        task = _task_with(key, superstep)
        return None if task is None else Turn(task, partial(self.gate.opens_for, task, superstep))

    def _turn_of_end(self, namespace: str) -> Turn | None:
        level = self._thread.levels.get(namespace)
        if level is None or not level.is_watched or level.is_ended or self.recorder.is_closed:
            return None
        end = TaskCall(self._position, self._program.task(namespace, level.scope, END))
        return Turn(end.task, partial(self.gate.admits, end))

    def _takes(self, turn: Turn | None) -> bool:
        return turn is not None and (turn.has_come() if self.standstill is None else self.standstill.wait_for(turn))

    def _admits_start(self, task: Task) -> bool:
        return self._takes(self._turn_of(task.namespace, task.address.scope, START))

    def _note_error(self, error: BaseException) -> None:
        """After a failure, a call that is ready may never start."""
        is_question = isinstance(error, GraphInterrupt) and error.args[0]
        if self.standstill is not None and not (is_question or isinstance(error, ParentCommand)):
            self.standstill.give_up()

    def wait_before_checkpoint(self, namespace: str) -> Wait | None:
        if self.standstill is None:
            return None
        with self.recorder.lock:
            level = self._thread.levels.get(namespace)
            is_due = level is not None and self.recorder.is_at_quiet_start(level)
            return self._wait_for(self._turn_of(namespace, level.scope, START) if level and is_due else None)

    def _wait_during_rest(self) -> Wait | None:
        """A function may go on beside a graph that it has called. The loop is every run's, and must not be blocked."""
        return self._wait_for_lock if self._position.is_resting else None

    def _wait_for_lock(self) -> None:
        with self.recorder.lock:
            pass

    def _wait_before_task(self, details: dict[str, Any]) -> Wait | None:
        if self._root is None or not _is_task(details):
            return None
        own, key = details["metadata"]["langgraph_checkpoint_ns"], _key_of(details["metadata"])
        namespace = own.rpartition(NAMESPACE_SEPARATOR)[0]
        with self.recorder.lock:
            scope = self._watched_scope(namespace, key, details["parent_run_id"])
            if scope is None or own in self.recorder.calls or namespace in self.recorder.undone:
                return None
            return self._wait_for(self._turn_of(namespace, scope, key))

    def _wait_before_end(self, run_id: UUID) -> Wait | None:
        if run_id not in self._graphs:
            return None
        with self.recorder.lock:
            return self._wait_for(self._turn_of_end(self._graphs[run_id]))

    def _wait_for(self, turn: Turn | None) -> Wait | None:
        def wait() -> None:
            with self.recorder.lock:
                self._takes(turn)

        return None if turn is None or self.recorder.is_closed or turn.has_come() else wait

    # What the recorder reports

    def _recorded(self, version: Version) -> None:
        if self._watcher is not None:
            self._watcher.recorded(version)

    def _saw(self, call: Call) -> None:
        if self._position.changed_nodes:
            self._position.changed_nodes -= {call.path}
        if self._rule is not None:
            self._rule.saw(call)
        self._announce()

    def _new_superstep(self, level: Level, before: Sequence[Task], ahead: Sequence[Task]) -> None:
        if self.standstill is not None:
            self.recorder.lock.notify_all()
        if not is_only_start(ahead):
            self.gate.new_superstep(level.namespace)
        graph = self._program.graphs[level.scope.path]
        if self._rule is None or not (graph.interrupt_after_nodes or graph.interrupt_before_nodes):
            return
        for moment, nodes, tasks in (
            ("after", graph.interrupt_after_nodes, before),
            ("before", graph.interrupt_before_nodes, ahead),
        ):
            met = (task for task in tasks if task.key != START and (nodes == "*" or task.key.node in nodes))
            if (task := next(met, None)) is not None:
                self._rule.request(Stop("breakpoint", f"Paused {moment} {task.address}, by interrupt_{moment}"))

    def _announce(self, *_: object) -> None:
        if self._watcher is not None:
            self._watcher.announce()


def _task_with(key: TaskKey, superstep: Sequence[Task]) -> Task | None:
    """A Send is at its own place, unless an earlier one names no node."""
    if (place := key.send or 0) < len(superstep) and superstep[place].key == key:
        return superstep[place]
    return next((each for each in superstep if each.key == key), None)


def _is_task(details: dict[str, Any]) -> bool:
    return any(tag.startswith("graph:step:") for tag in details["tags"] or ())


def _key_of(metadata: dict[str, Any]) -> TaskKey:
    return TaskKey.of((metadata["langgraph_node"], *metadata["langgraph_path"]))
