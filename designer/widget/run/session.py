"""A run under the widget's control. The kernel owns it, so it outlasts a page reload and a re-run of the cell."""

from collections.abc import Callable
from itertools import count
from threading import Event, RLock
from typing import Any, Literal, NamedTuple

from designer.debug import STEP_LIMIT, Breakpoints, Debugger, RecordedTrace, ReloadError
from designer.engine import DiagramSchema
from designer.engine.trace import NodePath
from designer.errors import UsageError
from designer.widget.document import Document
from designer.widget.host import Host
from designer.widget.protocol.run import RunStatus
from designer.widget.run.drift import Survey, survey
from designer.widget.run.inputs import Inputs
from designer.widget.run.worker import KernelWorker, Worker

_QUICK_SECONDS = 0.01


class RunOptions(NamedTuple):
    input: Any = None
    state: Any = None
    store: Any = None
    thread: Literal["worker", "kernel"] = "worker"
    step_limit: int | None = STEP_LIMIT
    executor: Any = None


class Session:
    """Hold `lock` to use it. It is never held while a node runs."""

    def __init__(self, document: Document, host: Host, options: RunOptions) -> None:
        self.lock = RLock()
        self.document, self.options = document, options
        self.inputs = Inputs(options.input, options.state, None)
        self.breakpoints = Breakpoints()
        self.debugger: Debugger | None = None
        self.code: Survey = {}
        """The nodes as they were written when the debugger last took the graph up."""
        self.stranded: ReloadError | None = None
        self.renames: list[tuple[NodePath, NodePath]] = []
        self.revision = 0
        self.on_change: Callable[[], None] | None = None
        """None while no widget shows the session."""
        self._host = host
        self._revisions = count(1)
        self._worker: Worker | None = None
        self._started_with: object = None
        self._action: object = None
        self._wants_pause = False

    def hand_to(self, document: Document, options: RunOptions) -> None:
        """Go on under the widget that a re-run of the cell has made."""
        moves = options.thread != self.options.thread
        self.document, self.options = document, options
        self.inputs = Inputs(options.input, options.state, self.inputs)
        if moves and self.debugger is not None and self._worker is not None:
            self._worker.rest()
            self._worker = self._new_worker(self.debugger)

    @property
    def status(self) -> RunStatus:
        if self.debugger is None:
            return "idle"
        return "running" if self._action is not None else self.debugger.status

    @property
    def is_over(self) -> bool:
        """There is nothing to go on with, so Run and Step begin a new run."""
        ended_by_failure = self.status == "failed" and not self.breakpoints.on_exception
        return self.status in ("idle", "finished") or ended_by_failure

    @property
    def is_pausing(self) -> bool:
        return self._wants_pause or bool(self.debugger and self.debugger.pausing)

    def existing(self) -> Debugger:
        if self.debugger is None:
            raise UsageError("There is no run yet. Choose Run or Step.")
        return self.debugger

    def at_rest(self) -> Debugger:
        if self.status == "running":
            raise UsageError("The run is under way. Pause it first.")
        return self.existing()

    def trace_at(self, step: int) -> RecordedTrace:
        timeline = self.existing().timeline
        if not 0 <= step < len(timeline):
            raise UsageError(f"This branch has no step {step + 1}.")
        return timeline[step]

    def restart(self) -> Debugger:
        """A new run, paused before Start. If it cannot be made, the old one stays."""
        options, namespace = self.options, self.document.root.buffer.namespace
        schema = self.document.fresh_schema()
        input, state = self.inputs.values(namespace)
        debugger = Debugger(schema, input, state, options.store, executor=options.executor, **self._shared())
        self._started_with = self.inputs.topic()
        return self.adopt(debugger)

    def open(self, run_id: str, partition: str | None) -> None:
        schema, options = self.document.fresh_schema(), self.options
        _, state = self.inputs.values(self.document.root.buffer.namespace)
        opened = Debugger.open(
            schema, options.store, run_id, partition, state=state, executor=options.executor, **self._shared()
        )
        self._started_with = None
        self.adopt(opened)

    def take_over(self, debugger: Debugger) -> None:
        """Show a run that was begun elsewhere, with its breakpoints."""
        if debugger is not self.debugger:
            self.breakpoints, self._started_with = debugger.breakpoints, None
            debugger.names = debugger.names or self.document.root.buffer.namespace
            self.adopt(debugger)

    def adopt(self, debugger: Debugger) -> Debugger:
        self.end()
        self.debugger = debugger
        self._worker = self._new_worker(debugger)
        debugger.listen(self._on_debugger_change)
        self._note_code()
        return debugger

    def go(self, action: str, *args: Any) -> None:
        """Begin one of the debugger's actions, on the latest code. A run is started if none is under way."""
        if self.is_over or self._has_unused_inputs():
            self.restart()
        self.catch_up()
        self.perform(action, *args)

    def perform(self, action: str, *args: Any) -> None:
        debugger, worker = self.at_rest(), self._worker
        assert worker is not None
        debugger.check(action, *args)

        is_done = Event()

        def done() -> None:
            if self._action is done:
                if debugger.status == "finished":
                    worker.rest()
                self._action, self._wants_pause = None, False
                self.changed()
            is_done.set()

        self._action = done
        try:
            worker.perform(action, args, done)
        except Exception:
            self._action = None
            raise
        # A quick step is then drawn once, where it stops, and not first as running.
        is_done.wait(_QUICK_SECONDS if self.options.thread == "worker" else 0)
        self.changed()

    def pause(self) -> None:
        # An action that its thread has not yet begun hears of this when it does.
        self._wants_pause = self._action is not None
        self.existing().pause()
        self.changed()

    def catch_up(self, after: RecordedTrace | None = None, branch: str | None = None) -> None:
        """Move the run onto the graph and the functions as they now are."""
        debugger = self.at_rest()
        schema: DiagramSchema = self.document.fresh_schema()
        if schema is debugger.schema and after is None:
            return
        try:
            debugger.reload(schema, after, branch)
        except ReloadError as error:
            self.stranded = error
            self.changed()
            raise
        self._note_code()

    def end(self) -> None:
        """Drop the run: async work is cancelled, and a blocking node's late result goes nowhere."""
        if self.debugger is not None and self._worker is not None:
            self.debugger.close()
            self._worker.rest()
        self.debugger = self._worker = self._action = self.stranded = None
        self._wants_pause = False

    def changed(self) -> None:
        self.revision = next(self._revisions)
        if (on_change := self.on_change) is not None:
            on_change()

    def _new_worker(self, debugger: Debugger) -> Worker:
        return (KernelWorker if self.options.thread == "kernel" else Worker)(debugger, self._host)

    def _shared(self) -> dict[str, Any]:
        names = self.document.root.buffer.namespace
        return {"breakpoints": self.breakpoints, "step_limit": self.options.step_limit, "names": names}

    def _has_unused_inputs(self) -> bool:
        """The Input pane was changed before the first step, and nothing else was."""
        debugger = self.at_rest()
        is_untouched = debugger.recorder.history[debugger.version].cause == "input" and len(debugger.branches) == 1
        return is_untouched and self._started_with not in (None, self.inputs.topic())

    def _note_code(self) -> None:
        with self.document.lock:
            self.code = survey(self.document.root)
        self.stranded = None
        self.changed()

    def _on_debugger_change(self) -> None:
        debugger = self.debugger
        if self._wants_pause and debugger is not None and debugger.status == "running":
            self._wants_pause = False
            debugger.pause()
        self.changed()
