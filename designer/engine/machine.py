"""The stepping core. `run`, `arun`, `step`, halts, streams and the debugger all drive `Machine.drive`."""

from collections import deque
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Sequence
from functools import partial
from heapq import heappop
from time import time
from typing import TYPE_CHECKING, Any

from designer.engine.around import (
    ATTACHED,
    CURRENT_CALL,
    NEVER_AWAITABLE,
    CallWrapper,
    attached_wrappers,
    call_within,
    discard,
    is_awaitable,
)
from designer.engine.calling import Submit, call
from designer.engine.catching import fallback_of
from designer.engine.cost_limit import CostLimit, within_budget
from designer.engine.cursor import Cursor
from designer.engine.drive import Drive, Gate
from designer.engine.errors import NodeError, PortError, RouteError, StepLimitError
from designer.engine.hooks import CallHook, Hook
from designer.engine.instance import Callee
from designer.engine.parallel.pools import AsyncPool, Delivery, GiveUp, HeldFailure, Outcome, Pool
from designer.engine.parallel.throttle import Throttle
from designer.engine.recovering import TRY_AGAIN, raise_cost_limit, recover, try_again_or_raise
from designer.engine.stopping import fail_as_abandoned, stop_calls
from designer.engine.tasks import Task
from designer.engine.undoing import Attempts
from designer.engine.watching import EVERYWHERE, Watch
from designer.errors import UsageError
from designer.graph.ports import as_arguments, unwrap
from designer.interrupts import (
    interruptibly,
    interruptibly_on,
    let_cancellation_in,
    put_off,
    uninterrupted_between_yields,
)
from designer.runs.budget import Budget
from designer.runs.errors import Outlived, ResumeError
from designer.runs.trace import Event, Trace

if TYPE_CHECKING:
    from designer.engine.recording.recorder import Recorder


class Machine:
    """Calls the nodes of one turn. With an executor, `OrderedMachine` takes its place.

    `recovering.py` has what it does when a call fails, and `stopping.py` what it does when a drive ends.
    """

    def __init__(
        self,
        cursor: Cursor,
        run_uid: str,
        hooks: Sequence[Hook],
        recorder: "Recorder | None",
        max_steps: int | None,
        budget: Budget,
    ) -> None:
        self.cursor = cursor
        self.run_uid = run_uid
        self.hooks = hooks
        self.recorder = recorder
        self.max_steps = max_steps
        self.cost_limit = CostLimit(budget)
        self.running: dict[Task, Trace] = {}
        self.arrived: deque[Delivery] = deque()
        self.failed: Task | None = None
        self.on_note: Callable[[Trace, str, object], None] | None = None
        self.is_busy = False
        self.drives = 0
        self.is_left = False
        """Whether the latest drive was a stream, and its reader left in the middle of the turn."""
        self.throttle = Throttle(cursor.ready)
        self.attempts = Attempts(recorder)
        for task in cursor.walk():
            if task.stage == "open":
                self.attempts.begin_whole(task)
        self._has_executor = False
        self._drive: Drive | None = None
        self._is_in_run = False
        """True between the hooks' `before_run` and `after_run`."""
        self._steps = 0

    @uninterrupted_between_yields
    def drive(
        self,
        pool: Pool,
        gate: Gate | None = None,
        *,
        one_step: bool = False,
        stream: bool = False,
        trace_nested: bool = True,
    ) -> Generator[Any, None, None]:
        """Go on from the cursor, yielding each trace (with `stream`, each event), and None to wait on an AsyncPool."""
        self.interrupt()
        drive = self._drive = Drive(pool, gate, one_step, stream)
        self.is_busy, self.is_left, self.failed = True, False, None
        self.drives += 1
        cursor, error = self.cursor, None
        try:
            self._begin(drive)
            while not pool.is_cancelled:
                try:
                    item = self._advance(drive)
                except NodeError as fault:
                    if not (item := recover(self, drive, fault)):
                        raise
                if type(item) is Trace:
                    if not trace_nested and item.scope:
                        continue
                    if stream:
                        item = Event("finished", item)
                elif item is True:
                    continue
                elif item is False:
                    if not self.running:
                        if cursor.waiting and drive.is_open and self.throttle.make_room():
                            continue
                        break
                    if not pool.is_blocking:
                        yield None
                    continue
                self.is_busy = False
                yield item
                if one_step:
                    return
                if self._drive is not drive:
                    raise UsageError("This run was replaced by a later one on the same instance.")
                self.is_busy = True
                if self.recorder is not None and not self.recorder.ownership.is_held:
                    self._take_run()
            drive.has_ended = True
            if drive.is_open and not (cursor.is_over or cursor.waiting or pool.is_cancelled):
                raise ResumeError("No node can run from this position: the graph has changed since it was reached.")
        except BaseException as caught:
            error = None if isinstance(caught, GeneratorExit) else caught
            raise
        finally:
            if self._drive is drive and not isinstance(error, Outlived):
                ends_run = not one_step or cursor.is_over or error is not None or cursor.is_waiting
                self._wind_down(drive, error, ends_run=ends_run)
                # Calls that were still running may have readied nodes that are declared before it.
                if drive.stopped_for is not None and error is None and not cursor.is_over:
                    cursor.promote(drive.stopped_for)

    async def adrive(self, gate: Gate | None = None, **options: bool) -> AsyncGenerator[Any, None]:
        import asyncio

        pool, caller = AsyncPool(), asyncio.current_task()
        steps = self.drive(pool, gate, **options)
        try:
            for item in steps:
                if item is None:
                    await pool.wait()
                    continue
                yield item
                # `asyncio.run` and a kernel turn Ctrl-C into a cancellation, which plain nodes would never let in.
                if put_off or (caller is not None and caller.cancelling()):
                    await let_cancellation_in()
        finally:
            steps.close()
            await pool.cleaned_up()

    def settle(self) -> None:
        """Ask the conditions that are due, so that the cursor is on the next node."""
        try:
            self.cursor.settle()
        except Exception:
            self.failed = self.cursor.unrouted[0]
            raise
        if self.recorder is not None:
            self.recorder.settled()

    def open(self, task: Task) -> None:
        """Enter a ready batch or nested graph, calling no node."""
        self.cursor.promote(task)
        self._start(task, task.frame.instance.callees[task.node.name])

    def interrupt(self) -> None:
        """End a drive whose caller has stopped iterating."""
        if self.is_busy:
            raise UsageError("This instance is already running. Make one instance for each concurrent run.")
        if self._drive is not None:
            self._wind_down(self._drive, None, ends_run=True)

    def leave_turn(self) -> None:
        """Nobody waits for the rest of this turn, so a new input may take its place."""
        if self._drive is None and not (self.cursor.is_over and self.cursor.frame.instance.turn.finished):
            self.is_left = True
            if self.recorder is not None and self.recorder.cursor is self.cursor:
                self.recorder.left()

    def abandon(self) -> None:
        """From any thread: cancel async calls, and drop the result of a blocking one when it comes."""
        for trace in list(self.running.values()):
            if trace.context is not None:
                trace.context.revoke()
        if (drive := self._drive) is not None:
            drive.pool.cancel()

    def give_up(self) -> BaseException | None:
        """From any thread: fail the calls under way, and keep those that have finished.

        A blocking call keeps its thread, so then the drive is ended from this one, and its error is returned.
        """
        if (drive := self._drive) is None:
            return None
        try:
            task = drive.blocked_in.pop()
        except IndexError:
            drive.pool.post(GiveUp())
            return None
        error = fail_as_abandoned(self, drive.pool, task)
        self._wind_down(drive, error, ends_run=True)
        return error

    def is_blocked(self) -> bool:
        return (drive := self._drive) is not None and bool(drive.blocked_in)

    def _begin(self, drive: Drive) -> None:
        if self.recorder is not None:
            self._take_run()
            self.recorder.sync()
        limit = self.cost_limit
        limit.begin(self.recorder)
        hooked: list[CallWrapper] = [hook._around_call_ for hook in self.hooks if isinstance(hook, CallHook)]
        if drive.gate is not None and (around := drive.gate.around_code):
            self.cursor.around_condition = around
            hooked.insert(0, lambda trace: around(trace.address, trace.note))
        if hooked or limit.applies or self.recorder is not None:
            drive.wrappers = (*hooked, partial(within_budget, limit.budget, limit.paid) if limit.applies else Watch)
        drive.is_bare = not (drive.wrappers or drive.stream or self._has_executor)
        if not self._is_in_run and not self.cursor.is_over:
            self._is_in_run, self._steps = True, 0
            for hook in self.hooks:
                hook.before_run(self.cursor.frame.instance)

    def _take_run(self) -> None:
        if self.recorder is not None and not self.cursor.is_over:
            self.recorder.ownership.take(is_working=lambda: self.is_busy or bool(self.running))

    def _advance(self, drive: Drive) -> Trace | Event | bool:
        """Do the next thing. Returns what there is to hand over, or else whether there was anything to do."""
        if drive.announced is not None:
            announced, drive.announced = drive.announced, None
            return self._call(drive, *announced) or True
        cursor = self.cursor
        if cursor.unrouted:
            self.settle()
        if not (cursor.ready and drive.is_open) or (drive.one_step and self.running):
            self._look_for_results(drive, block=not cursor.leaving and drive.pool.is_blocking)
            return self._take_result(drive)
        task = cursor.ready[0][1]
        callee = task.stand_in or task.frame.instance.callees[task.node.name]
        if self.running and not callee.is_async:  # Async calls all start before any result is looked at.
            self._look_for_results(drive, block=False)
        if cursor.leaving or self.arrived:
            return self._take_result(drive)
        if task.inquiry and task.inquiry.failures and not task.stand_in and task.node.declared.fallback is not None:
            callee = fallback_of(task)
        if (self._has_executor or task.node.has_policy) and self._is_held(task, callee):
            return True
        if drive.gate is not None and not drive.gate.admits(task):
            drive.is_open, drive.stopped_for = False, task if drive.gate.stops_for(task) else None
            return True
        trace = self._start(task, callee)
        if trace is None:
            return True
        if drive.stream:
            trace.listener = partial(_stream_note, drive.pool)
            drive.announced = None if callee.is_nested else (task, trace, callee)
            return Event("started", trace)
        return callee.is_nested or self._call(drive, task, trace, callee) or True

    def _look_for_results(self, drive: Drive, *, block: bool) -> None:
        if calls := self.running.values():
            if self.cost_limit.stopped and all(each.error or each.ended != each.started for each in calls):
                raise_cost_limit(self)
            self.collect(drive.pool, block=block)

    def _take_result(self, drive: Drive) -> Trace | Event | bool:
        if self.cursor.leaving:
            return self._leave(self.cursor.leaving[0])
        return bool(self.arrived) and (self._receive(drive, self.arrived.popleft()) or True)

    def _is_held(self, task: Task, callee: Callee) -> bool:
        limit, is_call = task.node.policy.concurrency, task.batch is not None or not task.node.for_each
        return limit is not None and is_call and self.throttle.holds(task, limit)

    def _start(self, task: Task, callee: Callee) -> Trace | None:
        """Take a ready task. Returns its trace, or None for a batch, which has only its items' traces."""
        node, self.failed = task.node, task
        is_call = not (callee.is_nested or (node.for_each and task.batch is None))
        if self.max_steps is not None and is_call and self._steps >= self.max_steps:
            fault = f"The run reached max_steps={self.max_steps} before {task.name!r}."
            raise task.error(StepLimitError, f"{fault} Raise the limit, or go on with iterate().")
        try:
            ports = task.ports()
            if self.cursor.used_up:
                self.cursor.refuse_used_up(task, ports)
            if not is_call:
                (self.cursor.open_batch if node.for_each and task.batch is None else self.cursor.enter)(task, ports)
                self.attempts.begin_whole(task)
        except Exception:
            task.reads = None
            raise
        # What a task opens ranks just after it, so it is still the first.
        heappop(self.cursor.ready)
        self.failed = None
        if not is_call and task.inner is None:
            return None
        trace = task.trace = Trace(task.frame.scope, node.facts, task.index, callee.func, self.run_uid, ports, time())
        if task.inquiry is not None:
            trace.replace_notes(task.inquiry.notes())
        if is_call:
            task.stage = "running"
            self.running[task] = trace
            self._steps += 1
        if self.recorder is not None:
            trace.listener = self.on_note
            self.recorder.started(task, trace)
        if self.hooks:  # Even an empty loop costs a plain step 1%.
            for hook in self.hooks:
                hook.before_step(trace)
        return trace

    def _call(self, drive: Drive, task: Task, trace: Trace, callee: Callee) -> Trace | None:
        """Call the node. Returns its trace, or None if the result will come through the pool."""
        func, ports = callee.func, trace.input_
        if func is None:
            return self._returned(task, trace, unwrap(ports))
        try:
            if not (callee.is_plain and task.node.is_plain) or self._has_executor:
                self.attempts.begin(task, callee, ports)
                output = self._call_watched(drive, task, trace, callee)
            elif not drive.is_bare or self.hooks or EVERYWHERE or attached_wrappers():
                output = self._call_watched(drive, task, trace, callee)
            elif len(ports) == 1 and 0 in ports:
                output = interruptibly_on(func, ports[0])
            else:
                output = call(task, trace, callee, self.cursor.frame.instance, None, streams=False)
        except Outlived:
            raise
        except BaseException as error:
            trace.ended = time()
            self._call_failed(drive, task, trace, error)
            return None
        if type(output) not in NEVER_AWAITABLE and is_awaitable(output):
            self._call_went_on(task, callee)
            drive.pool.start(task, trace, output)
            return None
        trace.ended = time()
        if drive.pool.is_cancelled:
            return None
        return self._returned(task, trace, output) if self._has_executor else self.complete(task, trace, output)

    def _call_watched(self, drive: Drive, task: Task, trace: Trace, callee: Callee) -> Any:
        wrappers, attached = drive.wrappers or ((Watch,) if EVERYWHERE else ()), attached_wrappers()
        token, output, attaching = CURRENT_CALL.set(trace), None, None
        drive.blocked_in.append(task)
        try:
            if callee.is_plain and not (task.node.has_policy or self._has_executor):
                args, kwargs = as_arguments(trace.input_)
                func, around = partial(callee.func, **kwargs) if kwargs else callee.func, attached + wrappers
                work = partial(interruptibly, func, *args)
                output = call_within(around, trace, work, callee.is_async) if around else work()
            else:
                attaching = ATTACHED.set(attached + wrappers) if wrappers else None
                submit = self._submitter(task, callee) if self._has_executor else None
                output = call(task, trace, callee, self.cursor.frame.instance, submit, streams=drive.stream)
        finally:
            if attaching is not None:
                ATTACHED.reset(attaching)
            CURRENT_CALL.reset(token)
            try:
                drive.blocked_in.pop()
            except IndexError:
                discard(output)
                raise Outlived from None
        return output

    def _submitter(self, task: Task, callee: Callee) -> Submit | None:
        """What takes the call, if it is not to be made here."""
        return None

    def _call_went_on(self, task: Task, callee: Callee) -> None:
        """The call has given an awaitable, and the machine turns to other tasks."""

    def _call_failed(self, drive: Drive, task: Task, trace: Trace, cause: BaseException) -> None:
        try_again_or_raise(self, drive, task, trace, cause)

    def handled(self, failed: Task, handler: Task, gone: list[Task]) -> None:
        """The run goes on after a failure, without the tasks that are `gone`."""

    def collect(self, pool: Pool, *, block: bool) -> None:
        inbox = pool.inbox
        if block and not self.arrived:
            pool.block()
        while not inbox.empty():
            if (item := inbox.get()) is not None:
                self.arrived.append(item)

    def _receive(self, drive: Drive, item: Delivery) -> Trace | Event | None:
        if type(item) is not Outcome:
            return self._receive_news(drive, item)
        task, trace, output, error = item
        if task.stage == "gone":
            return None
        if error is not None:
            self._call_failed(drive, task, trace, error)
            return None
        if output is TRY_AGAIN:
            try:
                self.cursor.refuse_used_up(task, trace.input_)
            except PortError as refusal:
                self.failed, trace.error = task, refusal
                raise
            callee = fallback_of(task) if trace.handled_errors else task.frame.instance.callees[task.node.name]
            return self._call(drive, task, trace, callee)
        return self._returned(task, trace, output)

    def _receive_news(self, drive: Drive, item: Delivery) -> Event | None:
        if isinstance(item, HeldFailure):
            self.failed = item.task
            raise item.error
        if isinstance(item, GiveUp) and self.running:
            hung = (task for task, trace in self.running.items() if trace.ended == trace.started)
            raise fail_as_abandoned(self, drive.pool, next(hung, next(iter(self.running))))
        return item if isinstance(item, Event) else None

    def trace_of_whole(self, task: Task) -> Trace:
        """A batch has none of its own, and nor has a nested graph that was opened in another turn or process."""
        func = task.frame.instance.callees[task.node.name].func
        return task.trace or Trace(
            task.frame.scope, task.node.facts, task.index, func, self.run_uid, task.opened_with or {}, time()
        )

    def _leave(self, task: Task) -> Trace:
        trace = self.trace_of_whole(task)
        trace.ended = time()
        return self.complete(task, trace, task.output)

    def complete(self, task: Task, trace: Trace, output: object) -> Trace:
        """Write the state and commit the output, unless it leaves by an error edge. No condition has been asked yet."""
        node, cursor = task.node, self.cursor
        if task.caught is None:
            trace.output = task.output = output
        try:
            if task.batch is not None and node.declared.flat and not isinstance(output, Iterable):
                raise task.error(PortError, f"{task.name!r} has flat=True but gave a {type(output).__name__}.")
            if node.writes and task.caught is None:
                # One write alone is made or it is not, but a call beside it must not undo it.
                if len(node.writes) > 1 or self.attempts.open or self.attempts.wholes:
                    self.attempts.begin_writes(task)
                cursor.write_state(task)
        except RouteError:
            pass  # A write's condition failed. The output is kept, and `settle` meets the fault again.
        except Exception as error:
            task.unwritten = None
            self.failed, trace.error = task, error
            raise
        if task.attempt is not None:
            self.attempts.finished(task)
        if task.inner is None:
            del self.running[task]
        else:
            cursor.leaving.popleft()
            trace.error = None
        if cursor.on_finish is not None:
            cursor.on_finish(task)
        cursor.finish(task)
        if node.has_policy:
            self.throttle.finished(task)
        if self.recorder is not None:
            self.recorder.finished(task, trace)
        if self.hooks:
            for hook in self.hooks:
                hook.after_step(trace)
        if (drive := self._drive) is not None and drive.gate is not None:
            drive.gate.saw(trace)
        return trace

    def _returned(self, task: Task, trace: Trace, output: object) -> Trace | None:
        return self.complete(task, trace, output)

    def _wind_down(self, drive: Drive, error: BaseException | None, *, ends_run: bool) -> None:
        drive.gate = None
        try:
            undone = stop_calls(self, drive.pool, error)
            if drive.stream and error is None and not drive.has_ended:
                self._drive = None
                self.leave_turn()
            for trace in undone:
                for hook in self.hooks:
                    hook.after_step(trace)
        finally:
            self._drive, self.is_busy, self.cursor.around_condition = None, False, None
            if self.recorder is not None:
                self.recorder.ownership.release()
            if ends_run and self._is_in_run:
                self._is_in_run = False
                for hook in self.hooks:
                    hook.after_run(self.cursor.frame.instance, error)


def _stream_note(pool: Pool, trace: Trace, kind: str, payload: object) -> None:
    if kind == "chunk":
        pool.post(Event("chunk", trace, payload))
