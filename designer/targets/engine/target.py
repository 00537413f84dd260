"""A `Diagram` as a `Target`."""

from collections.abc import Iterator
from contextlib import aclosing, contextmanager

from designer.debug import commands as do
from designer.debug.target import Adjustment, NextCall, ReloadError, StopRule, TakeFirst, Target, ToBranch, way_on
from designer.engine import Diagram, DiagramSchema, Hook, ResumeError, RunError
from designer.engine.cursor import Cursor
from designer.engine.machine import Machine
from designer.engine.parallel.pools import Pool
from designer.engine.tasks import Task
from designer.errors import UsageError
from designer.graph import Graph
from designer.runs import stored
from designer.runs.address import Address, NodePath
from designer.runs.errors import CallAbandoned
from designer.runs.trace import Trace
from designer.runs.view import RunView, failure_at
from designer.state.access import check_state_key
from designer.state.model import copy_containers
from designer.store import UnsupportedValueError, Version
from designer.targets.engine.editing import replace_input, replace_state, stand_in
from designer.targets.engine.position import DiagramPosition, TaskCall
from designer.targets.engine.travel import changed_nodes, go_before, known_routes, last_valid_step, moved_to
from designer.values.collector import collector_paused


class EngineTarget(Target, Hook):
    position: DiagramPosition
    abilities = frozenset(["rewind", "edit", "reload"])

    def __init__(self, diagram: Diagram, *, is_reopened: bool = False) -> None:
        self.position, self.is_reopened = DiagramPosition(diagram), is_reopened
        self.budget = diagram.budget
        diagram.add_hook(self)
        self._take_up()

    @property
    def code(self) -> DiagramSchema:
        return self.position.diagram.schema

    def graph_at(self, path: NodePath) -> Graph | None:
        return self.position.diagram.graph_at(path)

    def check_can_go_on(self) -> None:
        self.position.recorder.require_fit()

    def check_state_key(self, path: NodePath, key: str) -> None:
        graph = self.graph_at(path)
        assert graph is not None
        check_state_key(graph, self.position.state(Address.of(path)), key)

    def is_remote(self, call: NextCall) -> bool:
        workers = self.position.diagram.workers
        return workers is not None and isinstance(call, TaskCall) and call.is_sent_away_by(workers)

    def advance(self, rule: StopRule) -> None:
        with self._advancing() as machine:
            for _ in machine.drive(Pool(), _Gate(rule, machine.cursor)):
                pass

    async def advance_async(self, rule: StopRule) -> None:
        import asyncio

        with self._advancing() as machine:
            async with aclosing(machine.adrive(_Gate(rule, machine.cursor))) as steps:
                async for _ in steps:
                    await asyncio.sleep(0)

    def adjust(self, adjustment: Adjustment) -> None:
        position = self.position
        recorder, cursor = position.recorder, position.recorder.cursor
        match adjustment:
            case do.RewindTo(step, branch, asks_again):
                with collector_paused():
                    recorder.save_refused(or_undo=True)
                    recorder.sync()
                    go_before(recorder, step, asks_again=asks_again)
                    recorder.new_branch_name = branch
                    self._take_up()
            case ToBranch(number):
                recorder.save_refused(or_undo=True)
                recorder.sync()
                if number is None or number == recorder.branch:
                    self._go_to(position.version, recorder.branch)
                else:
                    self._go_to(recorder.history.branches[number], number)
            case do.Refresh():
                recorder.history.refresh()
                head = position.version if recorder.branch is None else recorder.history.branches[recorder.branch]
                if head != position.version:
                    self._go_to(head, recorder.branch)
            case do.Respond(value, is_next_turn=True):
                position.diagram.start(copy_containers(value))
            case do.Respond(value, question=question):
                position.diagram.answer(copy_containers(value), question)
            case do.Reload():
                self._reload(adjustment)
            case do.ReplaceState(scope, key, value):
                replace_state(position.diagram, scope, key, value)
            case do.ReplaceInput(port, value):
                replace_input(position, port, value)
            case do.ReplaceOutput(step, value):
                task, output = position.task, copy_containers(value)
                path = recorder.renamings.path(step.path, step.version)
                if task is None or task.stage != "ready" or task.path != path:
                    raise UsageError(f"{step.name!r} failed after it gave its output. Edit the step that gave it.")
                task.stand_in = stand_in(position.function_at(path), step, output)
            case TakeFirst(address) if cursor is not None:
                cursor.promote(next(task for _, task in cursor.ready if task.address == address))

    def abandon(self) -> bool:
        machine = self.position.diagram.machine
        error = machine.give_up() if machine else None
        if error is not None:
            self._fail(error)
        return error is not None

    def close(self) -> None:
        if (machine := self.position.diagram.machine) is not None:
            machine.abandon()

    # What the engine reports

    def before_step(self, step: Trace) -> None:
        if self.watcher is not None:
            self.watcher.announce()

    after_step = before_step

    def _recorded(self, version: Version) -> None:
        position = self.position
        if position.changed_nodes and version.cause == "step":
            position.changed_nodes -= {stored.path_of(version)}
        if self.watcher is not None:
            self.watcher.recorded(version)

    # Inside

    @contextmanager
    def _advancing(self) -> Iterator[Machine]:
        machine = self.position.diagram.machine
        assert machine is not None
        machine.on_note = lambda trace, *_: self.before_step(trace)
        self.position.error = None
        try:
            yield machine
        except Exception as error:
            self._fail(error)
            raise

    def _fail(self, error: BaseException) -> None:
        self.position.error = error
        if (machine := self.position.diagram.machine) and (refused := self.position.recorder.refused_task):
            machine.failed = refused
        if isinstance(error.__cause__, CallAbandoned):
            # The call may go on changing what it was given, so the run goes on with copies.
            self._go_to(self.position.version, self.position.recorder.branch, error)

    def _go_to(self, version: int, branch: int | None, error: BaseException | None = None) -> None:
        self.position.recorder.go_to(version, branch)
        self._take_up(error)

    def _take_up(self, error: BaseException | None = None) -> None:
        """After restoring a version: stand at the call that failed there, or else at the next one."""
        position = self.position
        recorder, machine = position.recorder, position.diagram.machine
        recorder.on_version = self._recorded
        failed = failure_at(position.history, position.version)
        if error is None and failed is not None and failed.error is not None and recorder.branch is not None:
            error = RunError(failed.error.message, ".".join(failed.path))
        if machine is not None and error is not None:
            address = failed and recorder.renamings.address(failed.address, failed.version)
            machine.failed = next((task for task in position.tasks() if task.address == address), None)
            if machine.failed is not None and machine.failed.stage == "ready":
                machine.cursor.promote(machine.failed)
        elif machine is not None:
            try:
                machine.cursor.settle()
            except Exception as fault:
                error = fault
        position.error = error

    def _reload(self, reload: do.Reload) -> None:
        position, after, renamed = self.position, reload.after, reload.renamed
        old, recorder = position.diagram, position.recorder
        refusal = None
        try:
            recorder.sync("pause" if recorder.journal.tasks and recorder.branch is not None else None)
            recorder.sync()
        except UnsupportedValueError as error:
            if recorder.refused_task is None:
                raise
            refusal = error
        version, branch = (position.version, recorder.branch) if after is None else (after.version, None)
        try:
            new = moved_to(old, reload.code, version, branch, renamed)
        except ResumeError as error:
            steps = RunView(position.history, position.function_at).at(position.version).steps
            last = last_valid_step(old, reload.code, steps, renamed)
            raise ReloadError(f"{error} {way_on(last)}", error.node, last) from None
        refused = recorder.refused_task
        if refused is not None and after is None and refused.path not in changed_nodes(old, new):
            fault = f"{refused.name!r} has finished, and would be called again, since its step is not saved yet."
            raise ReloadError(f"{fault} {refusal}", ".".join(refused.path), None)
        position.diagram = new
        position.changed_nodes = frozenset([*map(renamed.path, position.changed_nodes), *changed_nodes(old, new)])
        if branch is None:
            position.recorder.new_branch_name = reload.branch
        elif renamed:
            position.recorder.sync("update")
        if after is None and new.machine is not None:
            new.machine.cursor.known_routes = known_routes(map(renamed.route, recorder.journal.routes))
        self._take_up(position.error if after is None else None)


class _Gate:
    """A `StopRule`, as the machine asks it."""

    def __init__(self, rule: StopRule, cursor: Cursor) -> None:
        self._rule, self._cursor, self.saw, self.around_code = rule, cursor, rule.saw, rule.around_code

    def admits(self, task: Task) -> bool:
        return self._rule.admits(TaskCall(task, self._cursor))

    def stops_for(self, task: Task) -> bool:
        return False
