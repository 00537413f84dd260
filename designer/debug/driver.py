"""Driver: carry out commands on a target, and keep track of where and why its run has stopped."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from threading import RLock
from typing import Literal

from designer.debug import commands as do
from designer.debug import refusals
from designer.debug.advancing import Advance
from designer.debug.anchors import follow
from designer.debug.branch_names import branch_number, new_branch_name
from designer.debug.breakpoints import Breakpoints, Stop
from designer.debug.frames import Frame, frames_of
from designer.debug.functions import callables_in
from designer.debug.half_writes import half_written
from designer.debug.hits import Hit, Reports
from designer.debug.holds import Hold
from designer.debug.inside import ELSEWHERE, ON_A_LOOP, Inside
from designer.debug.line_stops import LineStep
from designer.debug.memory import MEMORY_LIMIT, MemoryWatch
from designer.debug.open_tool_call import OpenToolCall
from designer.debug.post_mortem import PostMortem
from designer.debug.prompts import Prompt
from designer.debug.stepper import Reach, Stepper, reach_of
from designer.debug.target import TakeFirst, Target, ToBranch
from designer.errors import UsageError, and_more, describe
from designer.interrupts import interruptibly, uninterrupted
from designer.runs.address import NodePath
from designer.runs.errors import Dropped, Outlived
from designer.runs.question import Question, question_meant
from designer.runs.requests import reusing
from designer.runs.reuse import Reuse, was_cut_short
from designer.runs.step import Step
from designer.runs.trace import Trace
from designer.runs.view import RunView
from designer.state.model import copy_containers
from designer.store import Version

Status = Literal["paused", "running", "waiting", "failed", "finished"]

STEP_LIMIT = 200_000
"""How many steps one move takes before it pauses by itself."""

_UNWINDING_SECONDS = 2.0
"""How long a dropped call has for its `finally` clauses, before it is abandoned."""

_DROPS_THE_CALL = (do.DropCall, do.Retry, do.RewindTo, do.SwitchBranch, do.ReplaceOutput)
_KEEPS_THE_REST = (do.Continue, do.StepOver, do.StepInto, do.StepOut, do.StepLine, do.RunUntil, do.Refresh)


class Driver:
    """A move blocks until the next stop. Any thread may ask for one, and a second may pause, abandon or close."""

    def __init__(
        self,
        target: Target,
        breakpoints: Breakpoints | None = None,
        step_limit: int | None = STEP_LIMIT,
        names: Mapping[str, object] | None = None,
    ) -> None:
        self.target, self.position = target, target.position
        self.breakpoints = Breakpoints() if breakpoints is None else breakpoints
        self.step_limit = step_limit
        self.memory_limit: int | None = MEMORY_LIMIT
        self._memory = MemoryWatch()
        self.names: Mapping[str, object] = {} if names is None else names
        """What expressions and conditions can use besides the run's own values."""
        self.status: Status = "paused"
        self.stop: Stop | None = None
        self.run = RunView(self.position.history, self.position.function_at)
        """Of the current branch, kept up to date."""
        self.reports = Reports()
        self._lock = RLock()
        self._listeners: list[Callable[[], None]] = []
        self.inside = Inside(target)
        self._advance: Advance | None = None
        self._resting: Advance | None = None
        self._reuse: Reuse | None = None
        self.post_mortem = PostMortem()
        self._is_closed = False
        target.watcher = self
        self._arrive(Stop("start", "Paused in a stored run" if target.is_reopened else "Paused before Start"))

    # Where it stands

    @property
    def path(self) -> NodePath | None:
        """The node that is about to run, is running, waits for input or has failed. None at the end."""
        if (held := self.held) is not None:
            return held.address.path
        if self.status == "running" and (running := self.position.running):
            return running[-1].path
        call = self.position.next_call
        here = call or next(iter(self.questions), None)
        return here.address.path if here else None

    @property
    def questions(self) -> list[Question]:
        """Those that can be answered. Inside a call that is only its `input()`, since the target is busy."""
        if (held := self.held) is None:
            return list(self.position.questions)
        if not isinstance(held.subject, Prompt):
            return []
        return [Question(f"{held.address}:input-{held.subject.number}", held.address, held.subject.text, str)]

    @property
    def node(self) -> str | None:
        return ".".join(self.path or ()) or None

    @property
    def running(self) -> list[NodePath]:
        return list(dict.fromkeys(trace.path for trace in self.position.running))

    @property
    def hit(self) -> Hit | None:
        """The breakpoint that it has stopped at."""
        hit = self.reports.latest
        return hit if hit is not None and hit.stop is self.stop else None

    @property
    def held(self) -> Hold | None:
        """The call that it has stopped inside."""
        advance = self._advance
        return advance.holds.shown if advance and advance.holds else None

    @property
    def is_resting(self) -> bool:
        """It has stopped between calls, and the target's advance waits on its thread for the next move."""
        return self._resting is not None

    @property
    def tool_call(self) -> OpenToolCall | None:
        """The one that a tool's breakpoint has stopped it at."""
        held = self.held
        return held.subject if held and isinstance(held.subject, OpenToolCall) else None

    @property
    def frames(self) -> list[Frame]:
        """The user's own, outermost first: of the call that it has stopped inside, or of the failure."""
        return list((self.held or self.post_mortem).frames)

    @property
    def can_retry(self) -> bool:
        """The next call has failed, stands still, or was cut short after a model had answered it."""
        is_cut_short = self.status == "paused" and bool(self.run.timeline) and self.run.timeline[-1].has_failed
        return self.status == "failed" or self.held is not None or is_cut_short

    @property
    def why_not_by_line(self) -> str | None:
        call = None if self.held else self.position.next_call
        if call is None or not self.target.is_remote(call):
            return None
        return f"{call.address} cannot be stepped by line, because {ELSEWHERE}. Debug it without that executor."

    @property
    def is_pausing(self) -> bool:
        """A stop has been asked for, and running calls are being left to finish."""
        stop = advance.stepper.stop if (advance := self._advance) and self.held is None else None
        return stop is not None and stop.reason != "step"

    @property
    def branch(self) -> str:
        own = self.position.branch
        return own if isinstance(own, str) else next(name for name, each in self.run.branches.items() if each == own)

    @property
    def branches(self) -> list[str]:
        """Oldest first. The one that a rewind starts is kept only once something happens on it."""
        return list(dict.fromkeys([*self.run.branches, self.branch]))

    @property
    def reuses(self) -> bool:
        """Whether an earlier retry or rewind has asked for the model's replies to be reused."""
        return self._reuse is not None

    def view_of(self, branch: str) -> RunView:
        return (
            self.run
            if branch == self.branch
            else self.run.at(self.run.history.branches[branch_number(self.run, branch)])
        )

    def own(self, step: Step) -> Step:
        if not isinstance(step, Step) or step.history is not self.run.history:
            raise UsageError(f"{step!r} is not one of this debugger's traces. Take one from its `traces`.")
        return step

    def listen(self, callback: Callable[[], None]) -> None:
        """Call back after every change, on whichever thread made it. It must be quick."""
        self._listeners.append(callback)

    # Commands

    def check(self, command: do.RunCommand) -> None:
        """Raise what a command would be refused with. Nothing is done."""
        refusals.check(self, command)

    @uninterrupted
    def perform(self, command: do.RunCommand) -> None:
        if self.is_resting and not isinstance(command, _KEEPS_THE_REST):
            with self._at_rest():
                self.check(command)
                self._end_rest()
        was_inside = self.held is not None and isinstance(command, _DROPS_THE_CALL)
        if was_inside:
            self.check(command)
            calls = list(self.position.running)
            self._drop_calls()
            if isinstance(command, do.DropCall | do.Retry) and self._rewind_past_half_writes(calls):
                return
        if isinstance(command, do.Move):
            with self._lock:
                self._move(command, is_checked=was_inside)
            return
        with self._at_rest():
            if not was_inside:
                self.check(command)
            if isinstance(command, do.Jump):
                left = self.run.version
                self._jump(command)
                if isinstance(command, do.RewindTo | do.SwitchBranch):
                    self._reuse = Reuse(left) if isinstance(command, do.RewindTo) and command.reuse else None
            else:
                self._edit(command)

    async def perform_async(self, move: do.Move) -> None:
        """On the caller's loop, where no call can stand still."""
        with self._at_rest():
            if isinstance(move, do.StepLine) or self.held is not None:
                raise UsageError(f"It cannot step inside a node, because {ON_A_LOOP}.")
            self.check(move)
            self._end_rest()
            self.follow_lines()
            advance = self._begin(move, why_no_holds=ON_A_LOOP)
        if advance is not None:
            with self._ending(advance):
                await self.target.advance_async(advance)

    def pause(self) -> None:
        if (advance := self._advance) is not None and self.held is None:
            advance.stepper.request(Stop("pause", "Paused"))
            self.announce()

    def abandon(self) -> None:
        if self.held is not None:
            self._drop_calls()
            return
        advance = self._advance
        self.pause()
        if advance is not None:
            advance.close()
        if self.target.abandon():
            self._lock = RLock()  # The blocked thread holds the old one.
            self.inside.rest()
            self._come_to_rest(None)
            if advance is not None and advance.holds is not None:
                advance.holds.end()
            self.announce()

    def reuse_failed_calls(self, reuse: bool) -> None:
        """Say whether the moves to come get the replies of the failed steps so far. A rewind's choice comes first."""
        if self._reuse is None or self._reuse.only_failed:
            self._reuse = Reuse(self.run.version, only_failed=True) if reuse else None

    def follow_lines(self) -> None:
        """Move line breakpoints into the functions that have been defined again."""
        if (graph := self.target.graph_at(())) is not None:
            follow(self.breakpoints, callables_in(graph), self.names)

    def close(self) -> None:
        self._is_closed = True
        self._listeners.clear()
        self.post_mortem.free()
        self._end_rest()
        self.target.close()
        if (advance := self._advance) is not None:
            advance.stepper.request(Stop("pause", "Paused"))
            advance.close()
        self.inside.rest()

    # What the target reports

    def recorded(self, version: Version) -> None:
        self.run.follow(version)
        self._memory.note(version)
        if self._advance is not None:
            self._advance.stepper.note(version)

    def announce(self) -> None:
        for listener in self._listeners:
            with suppress(Exception):  # A broken view must not fail the node that it is showing.
                listener()

    # Inside

    @contextmanager
    def _at_rest(self) -> Iterator[None]:
        if self._is_closed:
            raise UsageError("This debugger is closed.")
        while self.status == "running" or not self._lock.acquire(timeout=0.01):
            if self.status == "running":
                raise UsageError("The run is under way. Pause it first.")
        try:
            yield
        finally:
            self._lock.release()
            self.announce()

    def _move(self, move: do.Move, *, is_checked: bool) -> None:
        with self._at_rest():
            if not is_checked:
                self.check(move)
            self.follow_lines()
            if (advance := self._advance) is not None:
                self.status, self.stop = "running", None
                advance.go_on(move)
            elif (advance := self._begin(move)) is not None and advance.holds is not None:
                if advance.holds.is_resting:
                    advance.holds.wake()
                else:
                    self.inside.start(partial(self._run_apart, advance))
        if advance is not None and advance.holds is not None:
            self._await_stop(advance)
        elif advance is not None:
            with self._ending(advance):
                advance.run(self.target)

    def _begin(self, move: do.Move, why_no_holds: str | None = None) -> Advance | None:
        """None if there is nothing to run."""
        left, reach = self.run.version, self._prepare(move)
        if reach is None:
            return None
        limits = self.step_limit, partial(self._memory.stop_past, self.memory_limit)
        stepper = Stepper(self.target, self.run, reach, self.breakpoints, self.reports, self.names, *limits)
        call = self.position.next_call if isinstance(move, do.StepLine) else None
        step = LineStep.entering(call.address) if call else None
        if (advance := self._resting) is not None:
            advance.take_up(stepper, step)
        else:
            is_stepping = not isinstance(move, do.Continue | do.Respond)
            can_hold = why_no_holds is None and self.inside.needs_thread(
                self.breakpoints, steps_by_line=bool(call), is_stepping=is_stepping
            )
            missed = partial(self.inside.missed_stop, self.breakpoints, why_no_holds)
            advance = Advance(stepper, self.breakpoints, self.names, missed, can_hold=can_hold, step=step)
            advance.reusing = self._reusing(move, left)
            # Here a refusal leaves the debugger as it was, and is no failure of the run.
            self.run.history.ownership.take()
        self.post_mortem.clear()
        self._advance, self._resting, self.status, self.stop = advance, None, "running", None
        return advance

    def _run_apart(self, advance: Advance) -> None:
        """On the run's own thread."""
        assert advance.holds is not None
        try:
            with self._ending(advance):
                advance.run(self.target)
        except BaseException as error:
            advance.raised = error
        finally:
            advance.holds.end()

    def _await_stop(self, advance: Advance) -> None:
        assert advance.holds is not None
        try:
            while hold := interruptibly(advance.holds.show_next, self._stand_inside):
                prompt = hold.subject if isinstance(hold.subject, Prompt) and not self.inside.always else None
                if prompt is None or not interruptibly(prompt.try_outside):
                    self.announce()
                    return
                self.status, self.stop = "running", None
                advance.holds.release()
        except BaseException:
            self._drop_calls()
            raise
        if advance.holds.is_resting:
            self._resting = advance
            self._come_to_rest(advance.stepper.stop)
            self.announce()
        raised, advance.raised = advance.raised, None
        if raised is not None:
            raise raised

    def _stand_inside(self, hold: Hold) -> None:
        self.stop, self.status = hold.stop, "waiting" if isinstance(hold.subject, Prompt) else "paused"

    def _end_rest(self) -> None:
        """The run stays where it is, and the calls that waited there will be started again."""
        advance, self._resting = self._resting, None
        if advance is not None and advance.holds is not None:
            advance.holds.drop()
            if not advance.holds.wait_until_over(_UNWINDING_SECONDS):
                self.abandon()

    def _drop_calls(self) -> None:
        """Unwind the calls that stand still, which undoes their changes. One that does not end is abandoned."""
        if (advance := self._advance) is None or advance.holds is None:
            return
        self.status = "running"
        advance.stepper.request(Stop("pause", "Paused"))
        advance.close()
        if not advance.holds.wait_until_over(_UNWINDING_SECONDS):
            self.abandon()
            advance.holds.wait_until_over(_UNWINDING_SECONDS)

    def _rewind_past_half_writes(self, calls: list[Trace]) -> bool:
        """True if it has rewound. Finished calls are then due again, so the user must be the one to go on."""
        if (found := half_written(self.run, [each for each in calls if each.error is not None])) is None:
            return False
        with self._at_rest():
            left = self.run.version
            self._jump(do.RewindTo(found.first, asks_again=False))
            self._reuse, self.stop = Reuse(left), Stop("entangled", found.message)
        return True

    @contextmanager
    def _ending(self, advance: Advance) -> Iterator[None]:
        try:
            with advance.reusing:
                yield
        except Outlived:
            pass
        except Dropped:
            # Calls that ran beside it were cancelled, and may be declared before it.
            if (call := self.position.next_call) and call.address in self.position.ready:
                self.target.adjust(TakeFirst(call.address))
            self._end_move(Stop("pause", "Paused"))
        except Exception:
            self._end_move(None)
            if not self.breakpoints.on_exception:
                raise
        except BaseException:
            self._end_move(Stop("pause", "Interrupted"))
            raise
        else:
            self._end_move(advance.stepper.stop)
        finally:
            self.announce()

    def _reusing(self, move: do.Move, head: int) -> AbstractContextManager[None]:
        if isinstance(move, do.Retry):
            reuse = Reuse(head, *(self._reuse.heads if self._reuse else ())) if move.reuse else None
            self.reuse_failed_calls(move.reuse)
        else:
            is_mended = self.status == "failed" and self.path in self.position.changed_nodes
            if is_mended or was_cut_short(self.run.history, self.run.version):
                self.reuse_failed_calls(True)
            reuse = self._reuse
        return nullcontext() if reuse is None else reusing(reuse.earlier_calls(self.run))

    def _end_move(self, stop: Stop | None) -> None:
        self.run.history.ownership.release()
        self._come_to_rest(stop)

    def _prepare(self, move: do.Move) -> Reach | None:
        """Do what comes before advancing, and say which calls the move covers. None if there is nothing to run."""
        if isinstance(move, do.Respond):
            question = None if move.is_next_turn else question_meant(self.questions, move.question).id
            self.target.adjust(replace(move, question=question))
            return Reach(None, lambda address: move.goes_on)
        call = self.position.next_call
        if isinstance(move, do.ReplaceOutput):
            self._jump(do.RewindTo(move.step, move.branch, asks_again=False))
            self.target.adjust(move)
        elif call and call.stage == "returned" and (path := call.address.path) in self.position.changed_nodes:
            # A condition failed on this output, which the node's new code may no longer give.
            stale = next(step for step in reversed(self.run.steps) if step.path == path)
            self._jump(do.RewindTo(stale, asks_again=False))
        if (call := self.position.next_call) is None:
            return None
        if call.stage == "ready":
            self.reports.shown.add(call.address)
        return reach_of(move, call)

    def _edit(self, edit: do.ReplaceState | do.ReplaceInput | do.ReplaceToolResult) -> None:
        match edit, self.tool_call:
            case do.ReplaceInput(name, value), OpenToolCall() as call:
                call.replace_argument(str(name), copy_containers(value))
            case do.ReplaceToolResult(value), OpenToolCall() as call:
                call.replace_result(copy_containers(value))
            case _ if not isinstance(edit, do.ReplaceToolResult):
                self.target.adjust(edit)

    def _jump(self, jump: do.Jump) -> None:
        match jump:
            case do.RewindTo(step, branch):
                self.run.history.refresh()
                self.target.adjust(replace(jump, branch=new_branch_name(self.run, self.position, branch)))
                self._arrive(Stop("rewind", f"Paused before {self.run.renamings.address(step.address, step.version)}"))
            case do.SwitchBranch(name):
                is_unsaved = name == self.position.branch
                self.target.adjust(ToBranch(None if is_unsaved else branch_number(self.run, name)))
                self._arrive(Stop("rewind", f"Paused on {name}"))
            case do.Refresh() if self.held is None and not self.is_resting:
                self.target.adjust(jump)
                if self.position.version != self.run.version:
                    self._arrive(Stop("start", "Paused in a stored run"))
            case do.Reload(after=after, branch=branch):
                after, branch = after and self.own(after), new_branch_name(self.run, self.position, branch)
                self.target.adjust(replace(jump, after=after, branch=branch))
                self.reports.rename(jump.renamed)
                self._arrive(self.stop if after is None else Stop("rewind", f"Paused after {after.name}"))

    def _arrive(self, stop: Stop | None) -> None:
        """Take up a position that was not reached by running."""
        position = self.position
        if self.run.renamings != position.renamings:
            self.run = RunView(position.history, position.function_at, position.renamings)
        self.run = self.run.at(position.version)
        if stop is not self.stop:  # New code at the same position keeps the stops that are still to be shown.
            self.reports = Reports()
        self.reports.shown.clear()
        self.inside.forget_code()
        self._come_to_rest(stop)

    def _come_to_rest(self, stop: Stop | None) -> None:
        position, advance = self.position, self._advance
        error = position.error
        if error is None:
            self.post_mortem.clear()
        elif error is not self.post_mortem.error:
            self.post_mortem.keep(error, advance.frames_of(error) if advance else frames_of(error))
            self.inside.forget_code()
        status: Status = "paused"
        if error is not None:
            self.run = self.run.at(position.version)
            self.reports.keep_after_failure(advance.stepper.stop if advance else None, position.next_call)
            status, stop = "failed", Stop("error", describe(error.__cause__ or error))
        elif position.next_call is None:
            self.reports.waiting.clear()
            status, stop = "finished", Stop("end", "Finished")
            if questions := position.questions:
                more = and_more(len(questions), 1)
                status, stop = "waiting", Stop("break", f"Waiting for input at {questions[0].address}{more}")
        else:
            # The next call is one of the item that stopped the run, though others have finished calls since.
            if (hit := self.reports.latest) and hit.stop is stop and (first := hit.first_of(position.ready)):
                self.target.adjust(TakeFirst(first))
            assert position.next_call is not None
            address = position.next_call.address
            if stop is None or stop.reason in ("pause", "step", "error", "break", "end"):
                stop = Stop("pause" if stop and stop.reason == "pause" else "step", f"Paused before {address}")
            elif stop.breakpoint is not None and not stop.breakpoint.after:
                self.reports.shown.add(address)
        if status == "finished":
            self.inside.rest()
        self._advance, self.stop, self.status = None, stop, status
