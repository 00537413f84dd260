"""A compiled LangGraph graph as a `Target`."""

import asyncio
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from time import time
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langgraph.channels import LastValue
from langgraph.errors import GraphRecursionError
from langgraph.runtime import RunControl
from langgraph.types import Command

from designer.debug import commands as do
from designer.debug.target import Adjustment, StopRule, TakeFirst, Target, ToBranch
from designer.engine.cost_limit import within_budget
from designer.engine.parallel.pools import background_loop
from designer.engine.watching import Watch
from designer.errors import UsageError, listing
from designer.graph import Graph
from designer.interrupts import interruptibly
from designer.runs.address import Address, NodePath
from designer.runs.budget import Budget
from designer.runs.errors import CallAbandoned, Dropped, Outlived, RunError
from designer.runs.reuse import paid_before_stop
from designer.runs.view import failure_at
from designer.state.access import check_key_name
from designer.store import UnsupportedValueError, Version
from designer.targets.langgraph import editing, travel
from designer.targets.langgraph.calls import Call
from designer.targets.langgraph.compiled import Compiled, state_keys
from designer.targets.langgraph.invocation import Invocation
from designer.targets.langgraph.position import TaskCall, ThreadPosition
from designer.targets.langgraph.program import END, Program
from designer.targets.langgraph.recorder import from_users_code
from designer.targets.langgraph.saver import Saver
from designer.targets.langgraph.standstill import WORKERS, Standstill
from designer.targets.langgraph.thread import Thread
from designer.values.copying import copy_value


@dataclass(frozen=True)
class Settings:
    """What every invocation is given."""

    config: Mapping[str, Any]
    context: object = None
    use_async: bool | None = None
    """None uses `ainvoke` only if a node, a router or a tool needs it."""

    @property
    def starts_from(self) -> tuple[object, object]:
        given = self.config.get("configurable", {})
        return given.get("thread_id"), given.get("checkpoint_id")


def settings_from(
    config: Mapping[str, Any] | None = None, context: object = None, use_async: bool | None = None, **others: object
) -> Settings:
    if given := [name for name, value in others.items() if value not in (None, (), [], False)]:
        raise UsageError(f"A LangGraph graph does not take {listing(given)}. It takes config, context and use_async.")
    if not isinstance(config, Mapping | None):
        raise UsageError(f"config is a dict, such as {{'configurable': {{'thread_id': '1'}}}}, not {config!r}.")
    return Settings(config or {}, context, use_async)


class LangGraphTarget(Target):
    position: ThreadPosition
    budget: Budget
    abilities = frozenset(["rewind", "edit", "reload"])

    def __init__(self, program: Program, thread: Thread, settings: Settings, max_cost: float | None) -> None:
        self.settings, self.budget = settings, Budget(max_cost)
        self.position = ThreadPosition(self._set_up(program), thread)
        self.misfit: UsageError | RunError | None = None
        """Why a stored run can only be looked at."""
        self._invocation: Invocation | None = None
        self._cancel: Any = None
        self._stand_in: tuple[Address, Compiled] | None = None

    @property
    def code(self) -> Compiled:
        return self.position.program.compiled

    @property
    def library_options(self) -> dict[str, object]:
        return dict(vars(self.settings))

    @property
    def wants_to_rest(self) -> bool:
        """LangGraph's timeouts would count the time of a rest."""
        return bool(self.position.program.callers) and not self.position.program.has_timeout

    def take_options(self, options: dict[str, Any]) -> bool:
        settings = replace(settings_from(**options), use_async=self.settings.use_async)
        if is_same_run := settings.starts_from == self.settings.starts_from:
            self.settings = settings
        return is_same_run

    def graph_at(self, path: NodePath) -> Graph | None:
        return self.position.program.graph_at(path)

    def check_can_go_on(self) -> None:
        if self.misfit is not None:
            raise self.misfit

    def check_state_key(self, path: NodePath, key: str) -> None:
        graph = self.position.program.graphs[path]
        check_key_name(key, state_keys(graph), graph.builder.state_schema.__name__, takes_any=False)

    def check_output_can_change(self, address: Address) -> None:
        editing.with_stand_in(self.position, address, None)

    def advance(self, rule: StopRule) -> None:
        for invocation in self._invocations(rule):
            with self._ending(invocation):
                self._invoke(invocation, None)

    async def advance_async(self, rule: StopRule) -> None:
        for invocation in self._invocations(rule):
            with self._ending(invocation):
                if self.position.program.needs_loop:
                    await self._ainvoke(invocation, None)
                else:
                    self._invoke(invocation, None)

    @staticmethod
    def check_input(input: object) -> None:
        if input is None or isinstance(input, Command):
            given = "None" if input is None else "a Command"
            raise UsageError(f"A turn of this graph needs an input, such as a dict of its state's keys, not {given}.")

    def begin_turn(self, input: object) -> None:
        self.check_input(input)
        self.settle(copy_value(input))

    def settle(self, input: object = None) -> None:
        """Let LangGraph take in an input, or writes that wait, with no task let through."""
        before = self.position.thread.head
        with self._changing():
            if input is not None:
                editing.forget_untracked(self.position)
            try:
                self._invoke(Invocation(self.position, self.watcher, None, None), input)
            except Exception:
                if input is None or self.position.thread.head == before:
                    raise
                # The input is recorded. If it is at fault, Start will fail on it when it is let through.

    def adjust(self, adjustment: Adjustment) -> None:
        position, thread = self.position, self.position.thread
        match adjustment:
            case do.RewindTo(step, branch, asks_again):
                assert branch is not None
                self.go_to(travel.version_before(thread.history, step, asks_again=asks_again), branch)
                position.first = step.address
            case ToBranch(number):
                if number is not None and number != thread.branch:
                    self.go_to(thread.history.branches[number], number)
            case do.Refresh():
                thread.history.refresh()
                branch_number = thread.branch
                if isinstance(branch_number, int) and thread.history.branches[branch_number] != thread.head:
                    self.go_to(thread.history.branches[branch_number], branch_number)
            case do.Respond(value, is_next_turn=True):
                self.begin_turn(value)
            case do.Respond(value):
                with self._changing():
                    self._recorded(editing.answer(position, str(adjustment.question), value))
            case do.Reload():
                self._reload(adjustment)
            case do.ReplaceState(scope, key, value):
                self.check_state_key(scope.path, key)
                with self._changing():
                    self._recorded(editing.replace_state(position, scope, key, value))
            case do.ReplaceInput(port, value):
                with self._changing():
                    self._recorded(editing.replace_input(position, port, value))
            case do.ReplaceOutput(step, value):
                self._stand_in = step.address, editing.with_stand_in(position, step.address, value)
            case TakeFirst(address):
                position.first = address

    def go_to(self, version: int, branch: int | str) -> None:
        """Stand at the call that failed there, or else at the next one."""
        position = self.position
        position.thread.go_to(version, branch)
        position.error = position.first = self._stand_in = None
        failed = failure_at(position.history, version) if isinstance(branch, int) else None
        if failed is not None and failed.error is not None and failed.address in position.ready:
            position.error, position.first = RunError(failed.error.message, ".".join(failed.path)), failed.address

    def abandon(self) -> bool:
        invocation = self._invocation
        if invocation is None or not self.position.calls or self.position.is_resting:
            return False
        with invocation.recorder.lock:
            invocation.recorder.record_last()
            self._invocation, left = None, invocation.close()
            innermost = [call for call in left if not any(each.outer is call for each in left)]
            for call in innermost:
                call.ended = time()
                self.position.error = invocation.recorder.fail(call, CallAbandoned("the call was abandoned."))
                self.position.first = call.address
        self._cancel_tasks()
        return True

    def close(self) -> None:
        if (invocation := self._invocation) is not None:
            self._invocation = None
            invocation.shut()
            self._cancel_tasks()

    # Running

    def _invocations(self, rule: StopRule) -> Iterator[Invocation]:
        """One goes on for as long as the move reaches. Another is needed only after a task that was held back."""
        position = self.position
        position.error, watch = None, Watch
        while (call := position.next_call) is not None and (call.stage == "open" or rule.admits(call)):
            position.first, before = None, position.version
            if self.budget.limit is not None and watch is Watch:
                self.budget.count_history(position.history)
                watch = partial(within_budget, self.budget, paid_before_stop(position.history, before))  # type: ignore[assignment]
            invocation = Invocation(position, self.watcher, rule, call, watch, self._config().get("recursion_limit"))
            if call.task.key == END and not self._has_unapplied_writes(call):
                with self._changing(), invocation.recorder.lock:
                    invocation.recorder.record_end(call)
                continue
            if rule.can_rest and self.wants_to_rest:
                invocation.standstill = self._standstill(invocation, rule)
            yield invocation
            if position.version == before and position.ready[:1] == [call.address]:
                position.error = RunError(f"LangGraph did not run {call.address}, which was next.", str(call.address))
                raise position.error

    def _standstill(self, invocation: Invocation, rule: StopRule) -> Standstill:
        settings, is_free = self.settings, self.budget.limit is None

        def is_outdated() -> bool:
            return self.settings is not settings or (is_free and self.budget.limit is not None)

        workers = self._config().get("max_concurrency") or WORKERS
        return Standstill(invocation.recorder, invocation.gate, rule, workers, is_outdated)

    def _has_unapplied_writes(self, end: TaskCall) -> bool:
        return bool(self.position.thread.levels[end.task.namespace].progress)

    @contextmanager
    def _ending(self, invocation: Invocation) -> Iterator[None]:
        position, recorder = self.position, invocation.recorder
        self._invocation, raised = invocation, None
        try:
            yield
        except BaseException as error:
            raised = error
        if self._invocation is not invocation:
            raise Outlived
        try:
            with self._changing(), recorder.lock:
                invocation.close()
                if recorder.unsaved is not None:
                    raise recorder.unsaved
                recorder.record_last()
                if isinstance(raised, Exception):
                    raised = self._failure(invocation, raised)
                recorder.commit("pause")
        except UnsupportedValueError as error:
            raised = error
            with self._changing(), recorder.lock:
                position.first = recorder.record_refusal()
        except Exception as error:
            raised = error
        finally:
            self._invocation = self._stand_in = None
        if isinstance(raised, Exception):
            position.error = raised
        if raised is not None or invocation.was_dropped:
            raise raised or Dropped

    def _failure(self, invocation: Invocation, raised: Exception) -> BaseException:
        position, recorder, thread = self.position, invocation.recorder, self.position.thread
        if isinstance(raised, GraphRecursionError):  # Retry allows as many supersteps again.
            for level in list(thread.levels.values()):
                thread.put(level._replace(counted_from=level.step - 1))
        ready = position.ready
        blamed = [(address, error) for cause, address, error in recorder.failures if cause is raised]
        if blamed and blamed[0][0] in ready:
            position.first, error = blamed[0]
            from_users_code(raised)
            return error
        if (call := position.next_call) is None:
            return raised
        recorder.failures.clear()
        failed = Call(call.task, "", None, thread.history.run_id, call.read_ports().get(0), None)
        return recorder.fail(failed, raised) or raised

    def _invoke(self, invocation: Invocation, input: object) -> None:
        if not self.position.program.needs_loop:
            invoke = partial(self._graph(invocation).invoke, input, **self._arguments(invocation, input))
            interruptibly(copy_context().run, invoke)
            return
        loop = background_loop()
        # Python 3.11 reports lines only on threads that began after it was asked to.
        loop.set_default_executor(ThreadPoolExecutor(WORKERS if invocation.standstill else None, "designer nodes"))
        running = asyncio.run_coroutine_threadsafe(self._ainvoke(invocation, input), loop)
        try:
            interruptibly(running.result)
        finally:
            running.cancel()

    async def _ainvoke(self, invocation: Invocation, input: object) -> None:
        task = asyncio.ensure_future(self._graph(invocation).ainvoke(input, **self._arguments(invocation, input)))
        self._cancel = partial(task.get_loop().call_soon_threadsafe, task.cancel)
        try:
            await task
        finally:
            self._cancel = None

    def _cancel_tasks(self) -> None:
        if (cancel := self._cancel) is not None:
            cancel()

    def _graph(self, invocation: Invocation) -> Compiled:
        graph = self.code
        if self._stand_in is not None:
            invocation.edited, graph = self._stand_in
        saver = Saver(invocation.recorder, invocation.wait_before_checkpoint)
        # A cache would finish tasks that the debugger has not let through.
        changes = {"checkpointer": saver, "cache": None, "auto_validate": False}
        # A stop must not lose what LangGraph keeps for only one invocation.
        tracked: dict[str, Any] = {key: LastValue(Any, key) for key in self.position.program.untracked_keys}
        return graph.copy(changes | {"channels": graph.channels | tracked})

    def _config(self) -> RunnableConfig:
        return merge_configs(self.code.config, cast(RunnableConfig, self.settings.config))

    def _arguments(self, invocation: Invocation, input: object) -> dict[str, Any]:
        config = dict(self.settings.config)
        given = {key: value for key, value in config.get("configurable", {}).items() if key != "checkpoint_id"}
        config["configurable"] = {"thread_id": self.position.history.run_id} | given
        if invocation.gate.is_shut:
            config.pop("callbacks", None)
        if invocation.standstill is not None and not self.position.program.needs_loop:
            config["max_concurrency"] = self._config().get("max_concurrency") or WORKERS
        config = dict(merge_configs(cast(RunnableConfig, config), {"callbacks": invocation.handlers}))
        # What it would stream or return is read from the checkpoints instead.
        arguments = {"config": config, "context": self.settings.context, "durability": "sync", "stream_mode": []}
        if input is not None:
            arguments["control"] = control = RunControl()
            control.request_drain()  # It raises as soon as it has saved the input.
        return arguments

    # Changing

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """If what is done inside cannot be saved, the thread goes back to its last version."""
        thread = self.position.thread
        try:
            with thread.history.ownership.held():
                yield
        except BaseException:
            if thread.head is not None:
                thread.go_to(thread.head, thread.branch)
            raise

    def _recorded(self, version: Version) -> None:
        if self.watcher is not None:
            self.watcher.recorded(version)

    def _set_up(self, program: Program) -> Program:
        if self.settings.use_async is not None:
            program.needs_loop = self.settings.use_async
        return program

    def _reload(self, reload: do.Reload) -> None:
        position, after = self.position, reload.after
        old, new = position.program, self._set_up(Program(reload.code))
        travel.check_fit(position, new, position.version if after is None else after.version)
        position.program, self.misfit = new, None
        position.changed_nodes |= frozenset(travel.changed_nodes(old, new))
        if after is not None:
            assert reload.branch is not None
            self.go_to(after.version, reload.branch)
