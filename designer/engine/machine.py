"""The stepping core. `run`, `arun`, `step`, halts, streams and the debugger all drive `Machine.drive`."""

from collections import deque
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from heapq import heappop
from time import time
from typing import TYPE_CHECKING, Any

from designer.engine.around import ATTACHED, CURRENT_CALL, CallWrapper, discard, watched
from designer.engine.asking import Asked, Inquiry
from designer.engine.calling import Submit, after, call, failure
from designer.engine.catching import carried_by, fallback_of, find_handler, is_of, is_recoverable, note_handled
from designer.engine.cost_limit import PaidCalls, within_budget
from designer.engine.cursor import Cursor
from designer.engine.drive import Drive, Gate
from designer.engine.errors import Cancelled, NodeError, PortError, RouteError, ShippingError, StepLimitError
from designer.engine.hooks import CallHook, Hook
from designer.engine.instance import Callee
from designer.engine.parallel.pools import AsyncPool, Delivery, GiveUp, HeldFailure, Outcome, Pool
from designer.engine.parallel.throttle import Throttle
from designer.engine.recovering import give_up_inside
from designer.engine.tasks import Task
from designer.engine.undoing import Attempts
from designer.engine.watching import EVERYWHERE, Watch
from designer.errors import UsageError, describe
from designer.graph.ports import as_arguments, unwrap
from designer.interrupts import interruptibly, let_cancellation_in, put_off, uninterrupted_between_yields
from designer.runs.budget import Budget, CostLimitError
from designer.runs.errors import CallAbandoned, Outlived, ResumeError
from designer.runs.requests import EarlierCalls, setting
from designer.runs.trace import Event, Trace

if TYPE_CHECKING:
    from designer.engine.recording.recorder import Recorder

# Looking these up is quicker than asking each output whether it is awaitable.
_NEVER_AWAITABLE = frozenset({int, str, dict, list, bool, float, tuple, type(None)})
_TRY_AGAIN = object()


class Machine:
    """Calls the nodes of one turn. With an executor, `OrderedMachine` takes its place."""

    _has_executor = False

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
        self.budget = budget
        self.running: dict[Task, Trace] = {}
        self.arrived: deque[Delivery] = deque()
        self.failed: Task | None = None
        self.on_note: Callable[[Trace, str, object], None] | None = None
        self.is_busy = False
        self.drives = 0
        self.is_left = False
        """Whether the latest drive was a stream, and its reader left in the middle of the turn."""
        self._throttle = Throttle(cursor.ready)
        self.attempts = Attempts(recorder)
        for task in cursor.walk():
            if task.stage == "open":
                self.attempts.begin_whole(task)
        self._paid: PaidCalls = {}
        self._within_budget: CallWrapper | None = None
        self._hook_wrappers: tuple[CallWrapper, ...] = ()
        self._over_budget: list[Task] = []
        """The running tasks that `max_cost` has stopped. They wait for the rest, whose requests are paid for."""
        self._drive: Drive | None = None
        self._steps: int | None = None
        """Calls since `before_run`; None between runs."""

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
                    if not (item := self._recover(drive, fault)):
                        raise
                if type(item) is Trace:
                    if item.scope and not trace_nested:
                        continue
                    if stream:
                        item = Event("finished", item)
                elif item is True:
                    continue
                elif item is False:
                    if not self.running:
                        if cursor.waiting and drive.is_open and self._throttle.make_room():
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
        if self._drive is None and not (self.cursor.is_over or self.cursor.is_waiting):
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
        error = self._abandoned(drive.pool, task)
        self._wind_down(drive, error, ends_run=True)
        return error

    def is_blocked(self) -> bool:
        return (drive := self._drive) is not None and bool(drive.blocked_in)

    def _abandoned(self, pool: Pool, task: Task) -> BaseException:
        pool.leave_loop_if_blocked()
        trace = self.running[task]
        error = failure(task, trace, CallAbandoned("the call was abandoned."))
        self.failed, trace.error, trace.ended = task, error, time()
        return error

    def _begin(self, drive: Drive) -> None:
        if self.recorder is not None:
            self._take_run()
            self.recorder.sync()
            self._paid |= self.recorder.paid_before_stop()
            if self.budget.limit is not None:
                self.budget.count_history(self.recorder.history)
        is_limited = self.budget.limit is not None or self._paid
        self._within_budget = partial(within_budget, self.budget, self._paid) if is_limited else None
        self._hook_wrappers = tuple(hook._around_call_ for hook in self.hooks if isinstance(hook, CallHook))
        if self._steps is None and not self.cursor.is_over:
            self._steps = 0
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
        cursor, running = self.cursor, self.running
        if cursor.unrouted:
            self.settle()
        task = cursor.ready[0][1] if cursor.ready and drive.is_open and not (running and drive.one_step) else None
        callee = (task.stand_in or task.frame.instance.callees[task.node.name]) if task else None
        # Async calls all start before any result is looked at.
        if running and not (callee and callee.is_async):
            if self._over_budget:
                self._stop_once_calls_are_back()
            self._collect(drive.pool, block=task is None and not cursor.leaving and drive.pool.is_blocking)
        if cursor.leaving:
            return self._leave(cursor.leaving[0])
        if self.arrived:
            return self._receive(drive, self.arrived.popleft()) or True
        if task is None or callee is None:
            return False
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

    def _is_held(self, task: Task, callee: Callee) -> bool:
        limit, is_call = task.node.policy.concurrency, task.batch is not None or not task.node.for_each
        return limit is not None and is_call and self._throttle.holds(task, limit)

    def _start(self, task: Task, callee: Callee) -> Trace | None:
        """Take a ready task. Returns its trace, or None for a batch, which has only its items' traces."""
        node, self.failed = task.node, task
        is_batch = node.for_each and task.batch is None
        if self.max_steps is not None and (self._steps or 0) >= self.max_steps and not (is_batch or callee.is_nested):
            fault = f"The run reached max_steps={self.max_steps} before {task.name!r}."
            raise task.error(StepLimitError, f"{fault} Raise the limit, or go on with iterate().")
        try:
            ports = task.ports()
            if self.cursor.used_up:
                self.cursor.refuse_used_up(task, ports)
            if is_batch:
                self.cursor.open_batch(task, ports)
                self.attempts.begin_whole(task)
            elif callee.is_nested:
                self.cursor.enter(task, ports)
                self.attempts.begin_whole(task)
        except Exception:
            task.reads = None
            raise
        # What a task opens ranks just after it, so it is still the first.
        heappop(self.cursor.ready)
        self.failed = None
        if is_batch:
            return None
        trace = task.trace = Trace(task.frame.scope, node.facts, task.index, callee.func, self.run_uid, ports, time())
        if task.inquiry is not None:
            trace.replace_notes(task.inquiry.notes())
        if not callee.is_nested:
            task.stage = "running"
            self.running[task] = trace
            self._steps = (self._steps or 0) + 1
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
        is_plain = callee.is_plain and task.node.is_plain and not self._has_executor
        try:
            if (
                not is_plain
                or self.recorder
                or self.hooks
                or drive.stream
                or ATTACHED.get()
                or EVERYWHERE
                or self._within_budget
            ):
                if not is_plain:
                    self.attempts.begin(task, callee, ports)
                output = self._call_watched(drive, task, trace, callee)
            elif len(ports) == 1 and 0 in ports:
                output = interruptibly(func, ports[0])
            else:
                output = call(task, trace, callee, self.cursor.frame.instance, None, streams=False)
        except Outlived:
            raise
        except BaseException as error:
            trace.ended = time()
            self._call_failed(drive.pool, task, trace, error)
            return None
        if type(output) not in _NEVER_AWAITABLE and hasattr(type(output), "__await__"):
            self._call_went_on(task, callee)
            drive.pool.start(task, trace, output)
            return None
        trace.ended = time()
        if drive.pool.is_cancelled:
            return None
        return self._returned(task, trace, output) if self._has_executor else self._complete(task, trace, output)

    def _call_watched(self, drive: Drive, task: Task, trace: Trace, callee: Callee) -> Any:
        ports, hooked, limit = trace.input_, self._hook_wrappers, self._within_budget
        attached = hooked or ATTACHED.get()
        token = CURRENT_CALL.set(trace)
        is_watched = self.recorder is not None or bool(EVERYWHERE)
        drive.blocked_in.append(task)
        output = None
        try:
            is_bare = callee.is_plain and not (attached or limit or task.node.has_policy or self._has_executor)
            if is_bare and len(ports) == 1 and 0 in ports:
                output = watched(trace, callee.func, ports[0]) if is_watched else interruptibly(callee.func, ports[0])
            elif is_bare and is_watched:
                args, kwargs = as_arguments(ports)
                output = watched(trace, partial(callee.func, *args, **kwargs))
            else:
                is_wrapped = is_watched or limit or hooked
                with setting(ATTACHED, (*ATTACHED.get(), *hooked, limit or Watch)) if is_wrapped else nullcontext():
                    submit = self._submitter(task, callee)
                    output = call(task, trace, callee, self.cursor.frame.instance, submit, streams=drive.stream)
        finally:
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

    def _call_failed(self, pool: Pool, task: Task, trace: Trace, cause: BaseException) -> None:
        """Raise, unless the node has a retry or its fallback left: then that is called for."""
        if isinstance(cause, Asked):
            self._wait_for_answer(task, trace, cause)
            return
        if isinstance(cause, CostLimitError) and self._drive is not None:
            trace.error, self._drive.is_open = cause, False
            self._over_budget.append(task)
            return
        failures, node, was_fallback = len(trace.failed_attempts) + 1, task.node.declared, bool(trace.handled_errors)
        has_retry = failures <= (node.policy.retries or 0) and not was_fallback and not isinstance(cause, ShippingError)
        if has_retry and isinstance(cause, Exception) and is_of(cause, node.retry_on or Exception):
            trace.note("attempt", describe(cause))
            self._undo_to_go_on(task, trace)
            pool.start(task, trace, after(node.policy.delay(failures), _TRY_AGAIN))
        elif node.fallback is not None and not was_fallback and is_recoverable(cause):
            note_handled(trace, cause, task, None)
            self._undo_to_go_on(task, trace)
            self.arrived.appendleft(Outcome(task, trace, _TRY_AGAIN))
        else:
            self.failed, trace.error = task, failure(task, trace, cause)
            raise trace.error

    def _recover(self, drive: Drive, error: NodeError) -> Trace | bool:
        """Go on by an error edge, or by the fallback of a nested graph. False if nothing handles the failure."""
        failed = self.failed
        if failed not in self.running or (handler := find_handler(failed, error)) is None:
            return False
        task, edge = handler
        gone: list[Task] = []
        if task is failed:
            trace = self.running[task]
            self._undo_to_go_on(task, trace)
        else:
            trace, gone = self._give_up_inside(drive, task, failed, error)
        self._handled(failed, task, gone)
        self.failed = trace.error = None
        note_handled(trace, error, failed, edge)
        if edge is not None:
            task.caught, task.output = edge, carried_by(edge, error, trace.input_)
            return self._complete(task, trace, None)
        self.arrived.appendleft(Outcome(task, trace, _TRY_AGAIN))
        return True

    def _give_up_inside(self, drive: Drive, task: Task, failed: Task, error: NodeError) -> tuple[Trace, list[Task]]:
        """Make of a batch or a nested graph one call that is still running."""
        if self._over_budget:
            self.failed = self._over_budget[0]
            raise self.running[self.failed].error
        self._throttle.release()
        gone = give_up_inside(
            task,
            failed,
            error,
            cursor=self.cursor,
            running=self.running,
            pool=drive.pool,
            attempts=self.attempts,
            recorder=self.recorder,
            hooks=self.hooks,
        )
        if drive.stopped_for in gone:
            drive.stopped_for = None
        is_new, trace = task.trace is None, self._trace_of_whole(task)
        task.stage, task.trace, self.running[task] = "running", trace, trace
        trace.input_, trace.ended, trace.listener = task.ports(), time(), self.on_note
        for hook in self.hooks if is_new else ():
            hook.before_step(trace)
        return trace, gone

    def _handled(self, failed: Task, handler: Task, gone: list[Task]) -> None:
        """The run goes on after a failure, without the tasks that are `gone`."""

    def _undo_to_go_on(self, task: Task, trace: Trace) -> None:
        self._undo_attempt(task, trace)
        if self.recorder is not None:
            trace.input_ = task.ports()

    def _wait_for_answer(self, task: Task, trace: Trace, asked: Asked) -> None:
        self._undo_attempt(task, trace)
        del self.running[task]
        task.reads, trace.error = None, Cancelled("The call waits for an answer.")
        self.cursor.wait(task, Inquiry.after(asked, trace, task.inquiry))
        self._throttle.finished(task)
        if self.recorder is not None:
            self.recorder.asked(task)
        for hook in self.hooks:
            hook.after_step(trace)

    def _undo_attempt(self, task: Task, trace: Trace) -> None:
        if trace.context is not None:
            trace.context.revoke()
        self.cursor.note_used_up(task, trace.input_)
        contested = self.attempts.undo([task])
        if self.recorder is not None:
            self.recorder.attempt_failed(task, trace, contested)

    def _stop_once_calls_are_back(self) -> None:
        if all(trace.error or trace.ended != trace.started for trace in self.running.values()):
            self.failed = self._over_budget[0]
            raise self.running[self.failed].error

    def _collect(self, pool: Pool, *, block: bool) -> None:
        inbox = pool.inbox
        if block and not self.arrived:
            pool.block()
        while not inbox.empty():
            if (item := inbox.get()) is not None:
                self.arrived.append(item)

    def _receive(self, drive: Drive, item: Delivery) -> Trace | Event | None:
        if isinstance(item, Event):
            return item
        if isinstance(item, GiveUp):
            if self.running:
                hung = (task for task, trace in self.running.items() if trace.ended == trace.started)
                raise self._abandoned(drive.pool, next(hung, next(iter(self.running))))
            return None
        if isinstance(item, HeldFailure):
            self.failed = item.task
            raise item.error
        task, trace, output, error = item
        if task.stage == "gone":
            return None
        if error is not None:
            self._call_failed(drive.pool, task, trace, error)
            return None
        if output is _TRY_AGAIN:
            try:
                self.cursor.refuse_used_up(task, trace.input_)
            except PortError as refusal:
                self.failed, trace.error = task, refusal
                raise
            callee = fallback_of(task) if trace.handled_errors else task.frame.instance.callees[task.node.name]
            return self._call(drive, task, trace, callee)
        return self._returned(task, trace, output)

    def _trace_of_whole(self, task: Task) -> Trace:
        """A batch has none of its own, and nor has a nested graph that was opened in another turn or process."""
        func = task.frame.instance.callees[task.node.name].func
        return task.trace or Trace(
            task.frame.scope, task.node.facts, task.index, func, self.run_uid, task.opened_with or {}, time()
        )

    def _leave(self, task: Task) -> Trace:
        trace = self._trace_of_whole(task)
        trace.ended = time()
        return self._complete(task, trace, task.output)

    def _complete(self, task: Task, trace: Trace, output: object) -> Trace:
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
            self._throttle.finished(task)
        if self.recorder is not None:
            self.recorder.finished(task, trace)
        if self.hooks:
            for hook in self.hooks:
                hook.after_step(trace)
        if (drive := self._drive) is not None and drive.gate is not None:
            drive.gate.saw(trace)
        return trace

    def _returned(self, task: Task, trace: Trace, output: object) -> Trace | None:
        return self._complete(task, trace, output)

    def _wind_down(self, drive: Drive, error: BaseException | None, *, ends_run: bool) -> None:
        """Leave nothing in flight: what has finished is committed, and the rest is ready to run again."""
        pool, drive.gate = drive.pool, None
        failed, was_abandoned = self.failed, pool.is_cancelled
        try:
            if self.running:
                pool.cancel(wait=True)
                self._collect(pool, block=False)
                self._keep_arrivals(was_abandoned)
                self.failed = failed
            self._throttle.release()
            undone = self._put_back_running()
            if self._over_budget and self.recorder is None:
                self._paid |= {trace.name: EarlierCalls.of(trace) for _, trace in undone}
            self._over_budget.clear()
            contested = self.attempts.undo(list(self.attempts.open))
            if self.recorder is not None and self.recorder.ownership.is_held and not was_abandoned:
                self.recorder.stopped(undone, contested, failed, error)
            if drive.stream and error is None and not drive.has_ended:
                self._drive = None
                self.leave_turn()
            for _, trace in undone:
                for hook in self.hooks:
                    hook.after_step(trace)
        finally:
            self._drive, self.is_busy = None, False
            if self.recorder is not None:
                self.recorder.ownership.release()
            if ends_run and self._steps is not None:
                self._steps = None
                for hook in self.hooks:
                    hook.after_run(self.cursor.frame.instance, error)

    def _keep_arrivals(self, was_abandoned: bool) -> None:
        while self.arrived:
            item = self.arrived.popleft()
            if was_abandoned or not isinstance(item, Outcome) or item.output is _TRY_AGAIN:
                continue
            if item.task.stage == "gone":
                continue
            try:
                if isinstance(item.error, Asked):
                    self._wait_for_answer(item.task, item.trace, item.error)
                elif item.error is None:
                    self._complete(item.task, item.trace, item.output)
            except Exception:  # It is run again, and fails in its own turn.
                continue

    def _put_back_running(self) -> list[tuple[Task, Trace]]:
        undone = list(self.running.items())
        self.running.clear()
        for task, trace in undone:
            trace.error = trace.error or Cancelled("The call was cancelled.")
            if trace.context is not None:
                trace.context.revoke()
            task.reads = None
            self.cursor.note_used_up(task, trace.input_)
            self.cursor.put_back(task)
        return undone


def _stream_note(pool: Pool, trace: Trace, kind: str, payload: object) -> None:
    if kind == "chunk":
        pool.post(Event("chunk", trace, payload))
