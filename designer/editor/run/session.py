"""The runs under a widget's control. The kernel owns them, so they outlast a page reload and a re-run of the cell."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from threading import RLock
from typing import Any, Literal, NamedTuple

from designer.debug import STEP_LIMIT, Breakpoints, Debugger, ReloadError, Target
from designer.debug import commands as do
from designer.debug.driver import Driver
from designer.editor.document import Document
from designer.editor.protocol.run import RunStatus
from designer.editor.run.driven import DrivenRun
from designer.editor.run.inputs import Inputs
from designer.editor.run.node_code import NodeCodes, node_codes, renaming_between
from designer.editor.run.worker import KernelWorker, Worker
from designer.errors import UsageError
from designer.host import Host
from designer.runs.address import NodePath
from designer.runs.renames import Renaming
from designer.runs.step import Step
from designer.store import ConflictError, RunBusyError
from designer.store.deferred import DeferredStore
from designer.targets import open_target, start_target

MOST_EARLIER_RUNS = 20
MOST_EARLIER_BYTES = 500 * 2**20


class RunOptions(NamedTuple):
    input: object = None
    state: object = None
    store: Any = None
    thread: Literal["worker", "kernel"] = "worker"
    step_limit: int | None = STEP_LIMIT
    executor: Any = None
    max_cost: float | None = None
    for_library: Mapping[str, object] = {}
    """What another library's graph is invoked with, such as LangGraph's `config`."""

    @property
    def for_target(self) -> dict[str, Any]:
        return {"executor": self.executor, "max_cost": self.max_cost, **self.for_library}


class Session:
    """Hold `lock` to use it. It is never held while a node runs."""

    def __init__(self, document: Document, host: Host, options: RunOptions) -> None:
        self.lock = RLock()
        self.document, self.options = document, options
        self.inputs = Inputs(options.input, options.state, document)
        self.breakpoints = Breakpoints()
        self.run: DrivenRun | None = None
        self.earlier: list[DrivenRun] = []
        """The runs that are not on show, the one that was last on show first."""
        self.forgotten = 0
        """How many were dropped to stay within the limits."""
        self.renames: list[tuple[NodePath, NodePath]] = []
        self.passwords: set[str] = set()
        """The answers to `getpass()`, kept only so that they can be masked in locals."""
        self.revision = 0
        self.on_change: Callable[[], None] | None = None
        """None while no widget shows the session."""
        self.is_displayed = False
        """Whether a cell has put out the widget that now has the session."""
        self._host = host
        self._revisions, self._numbers = count(1), count(1)

    def hand_to(self, document: Document, options: RunOptions) -> None:
        """Go on under the widget that a re-run of the cell has made."""
        for run in self.runs if options.max_cost != self.options.max_cost else ():
            run.debugger.max_cost = options.max_cost
        moves = options.thread != self.options.thread
        self.document, self.options = document, options
        self.inputs = Inputs(options.input, options.state, document)
        for run in self.runs if moves else ():
            run.leave_call()
            run.worker.rest()
            run.worker = self._new_worker(run.driver)

    @property
    def runs(self) -> list[DrivenRun]:
        return [] if self.run is None else [self.run, *self.earlier]

    @property
    def driver(self) -> Driver | None:
        return None if self.run is None else self.run.driver

    @property
    def status(self) -> RunStatus:
        return "idle" if self.run is None else self.run.status

    @property
    def is_over(self) -> bool:
        """There is nothing to go on with, so Run and Step begin a new run."""
        return self.status in ("idle", "finished")

    @property
    def why_no_line_stops(self) -> str | None:
        if self.options.thread == "kernel":
            return 'With thread="kernel", a run cannot stop inside a node. Leave that option out to step by line.'
        return None if self.driver is None or self.status == "running" else self.driver.why_not_by_line

    def shown(self) -> DrivenRun:
        if self.run is None:
            raise UsageError("There is no run yet. Choose Run or Step.")
        return self.run

    def existing(self) -> Driver:
        return self.shown().driver

    def at_rest(self) -> Driver:
        if self.status == "running":
            raise UsageError("The run is under way. Pause it first.")
        return self.existing()

    def step_at(self, place: int) -> Step:
        timeline = self.existing().run.timeline
        if not 0 <= place < len(timeline):
            raise UsageError(f"This branch has no step {place + 1}.")
        return timeline[place]

    def restart(self) -> DrivenRun:
        """A new run, paused before Start. If it cannot be made, the old one stays on show."""
        # The input is read as the page has just described it, which was before any rebuilding.
        wanted = self.inputs.wanted_by(self.document.root.built)
        options, schema = self.options, self.document.fresh_code()
        input, state = self.inputs.first_input(wanted, self.names), self.inputs.first_state(schema, self.names)
        store = None if options.store is None else DeferredStore(options.store)
        run = self._drive(start_target(schema, input, state, store, **options.for_target))
        run.started_with = self.inputs.topic()
        return run

    def open(self, run_id: str, partition: str | None) -> None:
        options, schema = self.options, self.document.fresh_code()
        state = self.inputs.first_state(schema, self.names)
        self._drive(open_target(schema, options.store, run_id, partition, state=state, **options.for_target))

    def take_over(self, debugger: Debugger) -> None:
        """Show a run that was begun elsewhere, with its breakpoints."""
        self.breakpoints = debugger.breakpoints
        if self.options.max_cost is not None:
            debugger.max_cost = self.options.max_cost
        debugger.names = debugger.names or self.names
        if known := next((run for run in self.runs if run.debugger is debugger), None):
            self._show(known)
        else:
            self._adopt(debugger)

    def take_library_options(self) -> None:
        """The run on show goes on with what the cell now gives. A thread that it names is shown, and nothing is run."""
        given = dict(self.options.for_library)
        if (run := self.run) is not None and not run.driver.target.take_options(given):
            self.run = None
            self._put_aside(run)
            self.changed()
        if self.run is None and "config" in given and self.options.input is None and not self.inputs.input.is_typed:
            with suppress(UsageError):  # There is no such thread yet. Run says so, unless it is given an input.
                self.restart()

    def show(self, number: int) -> None:
        self.at_rest()
        run = next((each for each in self.runs if each.number == number), None)
        if run is None:
            raise UsageError(f"Run {number} is no longer kept.")
        self._show(run)

    def forget_earlier(self) -> None:
        while self.earlier:
            self.earlier.pop().end()
        self.forgotten = 0
        self.changed()

    def go(self, move: do.Move) -> None:
        """Begin a move, in a new run if none is under way."""
        if self.is_over or self._has_unused_inputs():
            self.restart()
        self.perform(move)

    def perform(self, move: do.Move) -> None:
        """Begin a move, on the latest code. A call that goes on from where it stands keeps its own."""
        run = self.shown()
        run.overtaken = None
        try:
            if run.driver.held is not None and self._begins_anew_on_other_code(move):
                run.leave_call()
                if isinstance(move, do.Retry) and run.driver.stop and run.driver.stop.reason == "entangled":
                    return
                move = do.StepOver() if isinstance(move, do.Retry) and not run.driver.can_retry else move
            if run.driver.held is None:
                self.catch_up()
            run.perform(move)
        except ConflictError as error:
            run.overtaken = _why_not(move, error, has_moved_on=bool(run.driver.run.history.refresh()))
            run.driver.perform(do.Refresh())
            raise UsageError(run.overtaken) from error

    def jump(self, jump: do.Jump) -> None:
        self.at_rest().perform(jump)
        self.shown().lost = self.shown().overtaken = None

    def go_back(self) -> None:
        """To before the last step, or the node that the run stands inside. A condition counts as part of its node."""
        driver = self.at_rest()
        if driver.held is not None:
            self.shown().leave_call()
            if (call := driver.position.next_call) is not None and call.stage == "ready":
                return
        if steps := driver.run.steps:
            self.jump(do.RewindTo(steps[-1]))

    def pause(self) -> None:
        if self.run is not None:
            self.run.pause()

    def renaming(self, now: NodeCodes) -> Renaming:
        """What has been renamed since the run last took the graph up."""
        return renaming_between(self.shown().code, now, self.renames)

    def catch_up(self, after: Step | None = None, branch: str | None = None) -> None:
        """Move the run onto the graph and the functions as they now are."""
        driver, run = self.at_rest(), self.shown()
        schema = self.document.fresh_code()
        if (schema is driver.target.code and after is None) or "reload" not in driver.target.abilities:
            return
        now = self._node_codes()
        try:
            driver.perform(do.Reload(schema, after, branch, self.renaming(now)))
        except ReloadError as error:
            run.lost = error
            raise
        else:
            run.code, run.lost = now, None
        finally:
            self.changed()

    def end(self) -> None:
        for run in self.runs:
            run.end()
        self.run, self.earlier = None, []

    def changed(self) -> None:
        self.revision = next(self._revisions)
        if (on_change := self.on_change) is not None:
            on_change()

    @property
    def names(self) -> dict[str, Any]:
        return self.document.root.buffer.namespace

    def _drive(self, target: Target) -> DrivenRun:
        return self._adopt(Debugger(Driver(target, self.breakpoints, self.options.step_limit, self.names)))

    def _adopt(self, debugger: Debugger) -> DrivenRun:
        number = self.run.number if self.run is not None and self.run.is_untouched else next(self._numbers)
        run = DrivenRun(number, debugger, self._new_worker(debugger.driver), self.changed)
        run.code = self._node_codes()
        self._show(run)
        return run

    def _show(self, run: DrivenRun) -> None:
        last, self.run = self.run, run
        run.driver.breakpoints, run.lost = self.breakpoints, None
        self.earlier = [each for each in self.earlier if each is not run]
        if last is not None and last is not run:
            self._put_aside(last)
        self.changed()

    def _put_aside(self, run: DrivenRun) -> None:
        if run.is_untouched:
            run.end()
            return
        if run.status == "running":
            run.abandon(insist=True)
        run.leave_call()
        run.driver.post_mortem.free()
        run.worker.rest()
        earlier = self.earlier = [run, *self.earlier]
        while len(earlier) > MOST_EARLIER_RUNS or (
            len(earlier) > 1 and sum(each.memory() for each in earlier) > MOST_EARLIER_BYTES
        ):
            earlier.pop().end()
            self.forgotten += 1

    def _new_worker(self, driver: Driver) -> Worker:
        return (KernelWorker if self.options.thread == "kernel" else Worker)(driver, self._host)

    def _begins_anew_on_other_code(self, move: do.Move) -> bool:
        code = self.at_rest().target.code
        return isinstance(move, do.Retry | do.ReplaceOutput) and self.document.fresh_code() is not code

    def _has_unused_inputs(self) -> bool:
        """The Input pane was changed before the first step, and nothing else was."""
        run = self.shown()
        return run.started_with not in (None, self.inputs.topic()) and run.is_untouched

    def _node_codes(self) -> NodeCodes:
        with self.document.lock:
            return node_codes(self.document.graphs, self.document.root)


def _why_not(move: do.Move, error: ConflictError, *, has_moved_on: bool) -> str:
    outcome = "Your answer was not taken" if isinstance(move, do.Respond) else "Nothing was run"
    if isinstance(error, RunBusyError):
        return f"{outcome}: someone else is running this run. To watch it, choose Follow under Stored runs."
    if has_moved_on:
        return f"{outcome}: this run has moved on elsewhere. It is now shown as it stands."
    return f"{outcome}. {error}"
