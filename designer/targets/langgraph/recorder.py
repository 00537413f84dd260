"""Turn what LangGraph tells its checkpointer, during one invocation, into versions of the run.

LangGraph applies the writes of a superstep all together. So the step that ends one waits for the new checkpoint, and
is recorded with it. A step that leaves siblings running is shown with its own writes reduced into the state.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from traceback import format_exception
from typing import Any

from langgraph import constants
from langgraph.checkpoint.base import Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.serde.types import ERROR, INTERRUPT, RESUME, TASKS
from langgraph.errors import GraphBubbleUp

from designer.debug.frames import is_own
from designer.engine.asking import Inquiry
from designer.engine.errors import Cancelled, NodeError
from designer.errors import describe
from designer.runs.address import ROOT, Address
from designer.runs.errors import CallAbandoned, RunError
from designer.runs.stored import Arrival, StepFacts
from designer.runs.trace import Route
from designer.store import UnsupportedValueError, Version
from designer.targets.langgraph.calls import Call
from designer.targets.langgraph.checkpoints import (
    HANDLED_ERROR,
    NAMESPACE_SEPARATOR,
    Level,
    Progress,
    Write,
    plain_value,
    plain_writes,
)
from designer.targets.langgraph.growing import GrowingLists
from designer.targets.langgraph.locking import TaskLock
from designer.targets.langgraph.position import TaskCall, ThreadPosition
from designer.targets.langgraph.program import END, START, Task, is_only_start
from designer.targets.langgraph.records import Notes, dict_from, list_of_pairs
from designer.values.frozen import Frozen
from designer.values.thawing import thaw

_LONGEST_WAIT_SECONDS = 5.0
_SET = Frozen.of(None)
"""What the channel of an edge holds."""


class Recorder:
    """Hold `lock` to use it. Those of its methods that LangGraph calls take the lock themselves."""

    def __init__(
        self,
        position: ThreadPosition,
        on_version: Callable[[Version], None],
        on_step: Callable[[Call], None],
        on_superstep: Callable[[Level, Sequence[Task], Sequence[Task]], None],
        admits_start: Callable[[Task], bool],
    ) -> None:
        self.position, self.thread, self.program = position, position.thread, position.program
        self.lock = TaskLock()
        self.calls: dict[str, Call] = {}
        """Those that have begun and are not yet recorded, by their namespace."""
        self.failures: list[tuple[BaseException, Address, BaseException]] = []
        """What was raised, in which call, and the error that the user gets for it."""
        self.is_closed = False
        self.unsaved: Exception | None = None
        """Why the store refused a version. Nothing is recorded after it."""
        self._refused: tuple[Call, Exception] | None = None
        self._on_version, self._on_step, self._on_superstep = on_version, on_step, on_superstep
        self._admits_start = admits_start
        self.undone: set[str] = set()
        """The graphs that LangGraph took past Start without leave. Nothing more of theirs is kept, or may run."""
        self._states: dict[str, dict[str, Frozen]] = {}
        self._lists = GrowingLists(self.thread.tracker)
        self._notes = Notes(self.thread.tracker)
        self._last: dict[str, Call] = {}
        """For each graph, the call that has ended its superstep."""
        self._early: dict[str, list[tuple[str, str, Sequence[Write]]]] = {}
        """Writes that came before their checkpoint."""
        self._arrivals: dict[str, dict[str, Sequence[str]]] = {}

    def superstep(self, namespace: str) -> list[Task]:
        return self.position.superstep(self.thread.levels[namespace])

    def state_at_checkpoint(self, level: Level) -> dict[str, Frozen]:
        if level.namespace not in self._states:
            self._states[level.namespace] = self.program.state_of(level, self.thread.tracker)
        return self._states[level.namespace]

    def owner_of(self, namespace: str) -> tuple[Call | None, bool]:
        """The nearest call around a graph, and whether it runs that graph itself."""
        rest, is_direct = namespace, True
        while rest and rest not in self.calls:
            rest, _, last = rest.rpartition(NAMESPACE_SEPARATOR)
            is_direct &= last.isdigit()  # LangGraph numbers the further graphs that one function calls.
        return self.calls.get(rest), is_direct

    # What LangGraph tells its checkpointer

    def latest(self, namespace: str, thread_id: object) -> CheckpointTuple | None:
        level = self.thread.levels.get(namespace)
        return None if level is None else level.for_langgraph(thread_id, self.program.hints)

    def keep_checkpoint(self, namespace: str, checkpoint: Checkpoint, metadata: CheckpointMetadata) -> None:
        is_input = metadata["source"] == "input"
        with self.lock:
            if not is_input and not self.program.needs_loop and self._awaits_writes(namespace):
                self.lock.wait_for(lambda: not self._awaits_writes(namespace), _LONGEST_WAIT_SECONDS)
            if self.is_closed or namespace in self.undone:
                return
            last, old = self._last.pop(namespace, None), self.thread.levels.get(namespace)
            before = self.superstep(namespace) if old is not None and old.is_watched else []
            if old is not None and not is_input and self.is_at_quiet_start(old):
                if not self._admits_start(before[0]):
                    self.undone.add(namespace)
                    return
                last = self._quiet_start(before[0], old, checkpoint)
            routes = [] if last is None else self._finish(last)
            level = self._level(namespace, checkpoint, metadata["step"], is_input=is_input)
            self.thread.put(level)
            self._states.pop(namespace, None)
            if level.is_watched:
                self.thread.show(
                    level.scope, self.program.with_defaults(level.scope.path, self.state_at_checkpoint(level))
                )
                if is_input:
                    self._begin(level)
                elif last is not None:
                    self._commit_step(last, routes, old)
                else:
                    self.commit("change")
                self._on_superstep(level, before, self.superstep(namespace))
            elif last is not None:
                self._commit_step(last, routes, old)
            for early in self._early.pop(namespace, ()):
                self.keep_writes(namespace, *early)

    def keep_writes(self, namespace: str, checkpoint_id: str, task_id: str, writes: Sequence[Write]) -> None:
        with self.lock:
            self.lock.notify_all()
            level = self.thread.levels.get(namespace)
            if level is None or level.header["id"] < checkpoint_id:
                self._early.setdefault(namespace, []).append((checkpoint_id, task_id, writes))
            elif level.header["id"] == checkpoint_id and not (self.is_closed or self.is_at_quiet_start(level)):
                call, special = self._call_of(task_id), dict(writes)
                output = [write for write in writes if write[0] != RESUME] if RESUME in special else list(writes)
                if INTERRUPT in special:
                    self._ask(level, task_id, call, special[INTERRUPT])
                elif ERROR in special and call is not None:
                    self.fail(call, special[ERROR], is_handled=HANDLED_ERROR in special)
                elif call is not None:
                    call.writes = output
                    self._end(call)
                elif ERROR not in special:
                    frozen = self.thread.tracker.freeze(plain_writes(output))
                    self.thread.put_progress(namespace, Progress(task_id, None, frozen))

    # What the invocation tells it

    def record_last(self, namespace: str | None = None) -> None:
        """Record the step that waits for a checkpoint, in one graph or in all, since none is coming soon."""
        for each in list(self._last) if namespace is None else [namespace]:
            if (call := self._last.pop(each, None)) is not None:
                self.record_apart(call)

    def record_apart(self, call: Call, handed_over: Frozen | None = None) -> None:
        thread, namespace = self.thread, call.task.namespace
        writes, routes = self._frozen_writes(call), self._finish(call)
        thread.put_progress(namespace, Progress(call.task_id, call.task.key, list_of_pairs(writes), None, handed_over))
        if (arrivals := self._arrivals.get(namespace)) and arrivals != thread.levels[namespace].arrivals:
            thread.put(thread.levels[namespace]._replace(arrivals=dict(arrivals)))
        state = thread.states.get(call.scope, {})
        thread.show(call.scope, self.program.reduced(call.scope.path, state, writes, thread.tracker))
        self._commit_step(call, routes, thread.levels[namespace])

    def record_end(self, end: TaskCall) -> None:
        thread, level = self.thread, self.thread.levels[end.task.namespace]
        output = self.program.output_of(level.scope.path, self.state_at_checkpoint(level))
        call = Call(end.task, "", None, thread.history.run_id, output, None)
        call.output, call.frozen_output = output, self._frozen_output(level)
        call.frozen_input = thread.tracker.freeze({0: call.frozen_output})
        thread.put(level._replace(is_ended=True))
        self._commit_step(call, [], level)

    def record_stop(self, call: Call) -> None:
        """A call was left half-way, and LangGraph will run it again from the top."""
        if self.calls.pop(call.namespace, None) is not None:
            self.record_paid(call)

    def record_paid(self, call: Call) -> None:
        """Keep the replies that a call has had, in case it is started again."""
        known = self.thread.levels[call.task.namespace].progress.get(call.task_id)
        if len(call.model_calls) > (0 if known is None else len(known.model_calls)):
            self.thread.put_progress(call.task.namespace, self._progress_of(call))
            self.commit("pause")

    def fail_graph(self, namespace: str, error: BaseException) -> None:
        """An error of no node, such as a reducer's, is that of the step whose writes were being applied."""
        if (last := self._last.pop(namespace, None)) is not None:
            self.fail(last, error)

    def fail(self, call: Call, cause: BaseException, *, is_handled: bool = False) -> BaseException | None:
        """Record a failed attempt, unless its cause is on record already, and return the error for the user."""
        self.calls.pop(call.namespace, None)
        known = next((error for raised, _, error in self.failures if raised is cause), None)
        if is_handled:
            self.thread.put_progress(call.task.namespace, self._progress_of(call)._replace(handled_error=repr(cause)))
        if not isinstance(cause, Exception) or isinstance(cause, GraphBubbleUp):
            if not call.model_calls:
                return None
            cause = Cancelled("it was cut short.")
        elif known is not None and not call.model_calls:
            return known
        error = known or _error_for(call, cause)
        self.failures.append((cause, call.address, error))
        shown = "".join(format_exception(from_users_code(cause))) if cause.__traceback__ else ""
        values = self._values(call) | {"error": self.thread.tracker.freeze((type(cause).__name__, str(error), shown))}
        self._mark_paid(call)
        self._save("error", "failed", self._facts(call, None), values)
        return error

    def record_refusal(self) -> Address | None:
        """Once the thread is back at its last version: the step that the store refused, as a failed attempt.

        So are the calls that were lost with it, if they were paid for.
        """
        if self._refused is None:
            return None
        (refused, error), self.failures = self._refused, []
        for call in list(self.calls.values()):
            if call is not refused and call.model_calls:
                self.fail(call, Cancelled("its step could not be saved."))
        with suppress(UnsupportedValueError):
            self.fail(refused, error)
        return refused.address

    def commit(self, cause: str) -> None:
        if self.thread.has_changes:
            self._save(cause, "paused")

    # Inside

    def _save(
        self,
        cause: str,
        status: str,
        step: StepFacts | None = None,
        values: dict[str, Frozen] | None = None,
        routes: Sequence[Route] = (),
    ) -> None:
        try:
            version = self.thread.commit(cause, status, step, values, routes)
        except Exception as error:
            self.is_closed, self.unsaved = True, error
            self.lock.notify_all()
            raise
        self._on_version(version)

    def is_at_quiet_start(self, level: Level) -> bool:
        """A Start with no router is announced to no callback. It only reduces the input, so it can be done again."""
        return (
            level.is_watched
            and constants.START in level.values
            and is_only_start(self.superstep(level.namespace))
            and not self.program.graphs[level.scope.path].builder.branches.get(START.node)
        )

    def _quiet_start(self, task: Task, level: Level, after: Checkpoint) -> Call:
        given = level.values[constants.START]
        call = Call(task, "", None, self.thread.history.run_id, thaw(given, self.program.hints), None)
        call.output, call.frozen_output, call.ended = call.input_[0], given, call.started
        call.frozen_input, call.writes = self.thread.tracker.freeze({0: given}), []
        # The checkpoint also holds what earlier turns left, such as the channel of a join.
        known = level.header["channel_versions"]
        for channel, value in after["channel_values"].items():
            if channel not in (constants.START, TASKS) and after["channel_versions"].get(channel) != known.get(channel):
                call.writes.append((channel, value))
        return call

    def _call_of(self, task_id: str) -> Call | None:
        for call in self.calls.values():
            if call.task_id == task_id:
                return call
        return None

    def _awaits_writes(self, namespace: str) -> bool:
        for call in self.calls.values():
            if call.writes is None and call.task.namespace == namespace:
                return not self.is_closed
        return False

    def _level(self, namespace: str, checkpoint: Checkpoint, step: int, *, is_input: bool) -> Level:
        old, freeze = self.thread.levels.get(namespace), self._lists.freeze
        scope, is_watched = ROOT, not namespace
        if namespace and (owner := self.owner_of(namespace))[0] is not None:
            scope = owner[0].address
            graph = self.program.graphs.get(scope.path) if owner[1] and (old is None or old.is_watched) else None
            # A function may call another graph than the one that its picture shows.
            is_watched = graph is not None and checkpoint["channel_versions"].keys() <= graph.channels.keys()
        like = {} if old is None else old.values
        values = {
            channel: _SET if value is None else freeze(channel, plain_value(channel, value), like.get(channel))
            for channel, value in checkpoint["channel_values"].items()
        }
        header = dict(checkpoint)
        del header["channel_values"]
        counted_from = step if old is None or is_input else old.counted_from
        return Level(
            namespace, scope, is_watched, header, step, counted_from, values, self._arrivals.pop(namespace, {})
        )

    def _begin(self, level: Level) -> None:
        self.thread.mark_class(level.scope, self.program.graphs[level.scope.path].builder.state_schema)
        if level.namespace:
            self.commit("pause")
            return
        [start] = self.superstep("")
        self.thread.mark(start.address, {"stage": "ready", "given": {0: level.values[constants.START]}})
        self.commit("input")

    def _end(self, call: Call) -> None:
        namespace = call.task.namespace
        if namespace in self._last:
            self.record_last(namespace)
        begun, siblings = self.thread.levels[namespace].progress.values(), len(self.superstep(namespace)) - 1
        if not siblings or (len(begun) >= siblings and sum(each.writes is not None for each in begun) >= siblings):
            self._last[namespace] = call
        else:
            self.record_apart(call)

    def _frozen_writes(self, call: Call) -> list[tuple[str, Frozen]]:
        """What the node wrote by returning it is frozen already."""
        output, frozen, known = call.output, call.frozen_output, {}
        if type(output) is dict and frozen is not None and frozen.shape == "dict":
            parts = frozen.parts()
            known = dict(zip(parts[::2], parts[1::2], strict=True))
        freeze = self.thread.tracker.freeze
        return [
            (key, Frozen.of(known[key]) if key in known and output.get(key) is value else freeze(value))
            for key, value in plain_writes(call.writes or [])
        ]

    def _finish(self, call: Call) -> Sequence[Route]:
        namespace = call.task.namespace
        self.calls.pop(call.namespace, None)
        for inner in self.thread.forget_inside(call.namespace):
            self._states.pop(inner, None)
            self._arrivals.pop(inner, None)
        if self.thread.has_marks:
            self.thread.mark(call.address, None)
        routes = [] if call.writes is None else self.program.routes(call.scope, call.task.key.node, call.writes)
        level = self.thread.levels[namespace]
        arrivals = self._arrivals.setdefault(namespace, dict(level.arrivals) if level.progress else {})
        for route in routes:
            if route.why:
                arrivals[route.target] = route.source, route.why
        return routes

    def _ask(self, level: Level, task_id: str, call: Call | None, interrupts: Sequence[Any]) -> None:
        asked = {each.question_id for _, each, _ in self.position.asking()}
        # The calls around the one that asked all report its question too.
        new = next((each for each in interrupts if each.id not in asked), None)
        if new is None:
            if call is not None:
                self.record_stop(call)
            return
        earlier = level.progress.get(task_id, Progress(task_id, None)) if call is None else self._progress_of(call)
        question = self.thread.tracker.freeze(new.value)
        self.thread.put_progress(level.namespace, earlier._replace(question_id=new.id, question=question))
        address = level.scope if call is None else self.calls.pop(call.namespace).address
        self.thread.mark(address, {"stage": "waiting", "inquiry": {"question": question}})
        self._save("question", "waiting")

    def _mark_paid(self, call: Call) -> None:
        """The failed attempt has the calls from before a stop, so the next step must not count their cost again."""
        level = self.thread.levels.get(call.task.namespace)
        if level is not None and (progress := level.progress.get(call.task_id)) and progress.model_calls:
            inquiry = Inquiry(None, model_calls=[thaw(each) for each in progress.model_calls])
            inquiry.mark_calls_recorded()
            calls = tuple(map(self.thread.tracker.freeze, inquiry.model_calls))
            self.thread.put_progress(level.namespace, progress._replace(model_calls=calls))

    def _progress_of(self, call: Call) -> Progress:
        earlier = self.thread.levels[call.task.namespace].progress.get(call.task_id)
        paid = tuple(self.thread.tracker.freeze(each) for each in call.model_calls)
        return Progress(call.task_id, call.task.key, answers=earlier.answers if earlier else (), model_calls=paid)

    def _frozen_output(self, level: Level) -> Frozen:
        keys, state = self.program.graphs[level.scope.path].output_channels, self.state_at_checkpoint(level)
        if not isinstance(keys, str) and (values := {key: state[key] for key in keys if key in state}):
            return dict_from(values)
        return self.thread.tracker.freeze(state.get(keys) if isinstance(keys, str) else None)

    def _commit_step(self, call: Call, routes: Sequence[Route], level: Level | None) -> None:
        values = self._values(call)
        values["output"] = call.frozen_output or self.thread.tracker.freeze(call.output)
        status = "finished" if call.task.key == END and not call.scope else "paused"
        if self.thread.has_marks and self.position.waiting():
            status = "waiting"
        try:
            self._save("step", status, self._facts(call, level), values, routes)
        except UnsupportedValueError as error:
            self._refused = call, error
            raise
        self._on_step(call)

    def _facts(self, call: Call, level: Level | None) -> StepFacts:
        arrival = None if level is None else level.arrivals.get(call.node)
        via = None if arrival is None else Arrival(*arrival)
        return StepFacts(call.address, call.started, call.ended, is_edited=call.is_edited, arrival=via)

    def _values(self, call: Call) -> dict[str, Frozen]:
        values = {"input": call.frozen_input or self.thread.tracker.freeze(call.input_)}
        if notes := call.notes:
            values["notes"] = self._notes.freeze(call.path, list(notes))
        return values


def _error_for(call: Call, cause: BaseException) -> BaseException:
    if isinstance(cause, RunError):
        return cause
    verb = f"failed: {cause}" if isinstance(cause, CallAbandoned | Cancelled) else f"raised {describe(cause)}"
    error = NodeError(f"Node {call.name!r} {verb}", ".".join(call.path))
    error.__cause__ = cause
    return error


def from_users_code(error: BaseException) -> BaseException:
    """Start the traceback at the user's first frame, if it has one."""
    frames = error.__traceback__
    while frames is not None and not is_own(frames.tb_frame.f_code):
        frames = frames.tb_next
    return error.with_traceback(frames or error.__traceback__)
