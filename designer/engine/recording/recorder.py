"""Record a run as versions in a history: what each step changed, and enough of the step to show it again."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from time import time
from typing import TYPE_CHECKING, Any

from designer.engine.cursor import Cursor, Journal
from designer.engine.instance import Instance
from designer.engine.recording.capture import Capture, Changes
from designer.engine.recording.early_appends import EarlyAppends, take_out_early
from designer.engine.recording.entries import Entry, call_entry, error_entry
from designer.engine.recording.reach import edited_ports, look_at_call, look_at_conditions
from designer.engine.recording.restore import Supplied, restore, restore_state
from designer.engine.recording.rolling_back import changed_since, roll_back
from designer.engine.recording.secrets import Secrets
from designer.engine.recording.shared import SHARED, SharedObjects
from designer.engine.recording.taking_back import changes_of, take_back, versions_of_visit
from designer.engine.recording.unsaved import is_in_transit
from designer.engine.tasks import Task
from designer.errors import UsageError
from designer.runs import stored
from designer.runs.address import ROOT, Address
from designer.runs.errors import Dropped, ResumeError
from designer.runs.question import Question
from designer.runs.renames import NO_RENAMINGS
from designer.runs.requests import EarlierCalls
from designer.runs.reuse import paid_before_stop
from designer.runs.stored import STATE_KINDS, Slot, StepFacts
from designer.runs.trace import Trace
from designer.state.access import is_computed
from designer.state.attempts import key_of
from designer.state.context import appended_keys
from designer.state.model import stored_values
from designer.store import ConflictError, History, UnsupportedValueError, Version
from designer.values.collector import collector_paused
from designer.values.fitting import Fit, OnMisfit
from designer.values.frozen import Frozen
from designer.values.sharing import rejoin
from designer.values.thawing import ThawError, thaw
from designer.values.walking import one_shot_iterators

if TYPE_CHECKING:
    from designer.engine.diagram import Diagram

_STATUS_AFTER = {"create": "new", "reset": "new", "error": "failed", "pause": "paused", "abandon": "paused"}


class Recorder:
    def __init__(self, diagram: "Diagram", history: History) -> None:
        self.diagram = diagram
        self.history = history
        self.store, self.ownership = history.store, history.ownership
        self.head: int | None = None
        self.branch: int | None = 0
        """None after going back: the next version starts a branch, which is called `new_branch_name`."""
        self.new_branch_name: str | None = None
        self.renamings = NO_RENAMINGS
        self.supplied: Supplied = None
        """What resuming was given, which every stored version lacks alike."""
        self.on_misfit: OnMisfit = "accept"
        self.refusal: str | None = None
        """Why the run, which was opened to be looked at, cannot go on under this code."""
        self.journal = Journal()
        self.capture = Capture(diagram, {})
        self.shared = SharedObjects(self.capture, None)
        self._early_appends = EarlyAppends(self.capture)
        self._as_restored: Changes = {}
        self.on_version: Callable[[Version], None] | None = None
        self._inputs: dict[Task, Frozen] = {}
        self._unsaved: list[Entry] = []
        self._is_refused = False
        self.secrets = Secrets()

    @property
    def cursor(self) -> Cursor | None:
        return None if self.diagram.machine is None else self.diagram.machine.cursor

    @property
    def refused_task(self) -> Task | None:
        """The finished call whose step the store has refused. The step is kept, and offered again before any other."""
        return self._unsaved[0].task if self._is_refused else None

    # What the machine reports

    def started(self, task: Task, trace: Trace) -> None:
        instance, keys = task.frame.instance, task.node.read_keys
        assert self.diagram.machine is not None
        ports = trace.input_
        if (
            keys
            and self.diagram.machine.running.keys() == {task}
            and not any(is_computed(instance.state, key) for key in keys)
        ):
            # A change made between steps is nobody's step, and must outlive this one's failure.
            self.capture.keys(task.frame.scope, instance, task.node.read_usage)
            self._commit_if_state_changed()
            scope, slots, values = task.frame.scope, self.capture.slots, stored_values(instance.state)
            known = {id(values[key]): slots[Slot.of("state", scope, key)] for key in keys if key in values}
            ports = {port: known.get(id(value), value) for port, value in ports.items()}
        self._inputs[task] = self.capture.tracker.freeze_once(ports)

    def finished(self, task: Task, trace: Trace) -> None:
        capture, tracker, cursor = self.capture, self.capture.tracker, self.cursor
        ports = self._inputs.pop(task, None) or tracker.freeze(trace.input_)
        output = tracker.freeze(trace.output)
        capture.latest_output = (task, output) if task.caught is None else None
        if trace.node_func is not None and edited_ports(capture, task, trace, ports):
            # Whatever it was handed may also be part of any state, or of what another node has given or is to get.
            capture.everything(cursor)
            frames = {each.frame: None for each in (task, *task.ancestors())}
            self.journal.tasks.update({other: None for each in frames for other in each.tasks.values()})
        else:
            look_at_call(capture, cursor, task, trace)
        self._commit(call_entry(tracker, "step", task, trace, {"input": ports, "output": output}))

    def attempt_failed(self, task: Task, trace: Trace, contested: Collection[Hashable]) -> None:
        task.reads = None
        self._roll_back([(task, trace)], contested)

    def asked(self, task: Task) -> None:
        """Saved at once, since the call may have paid for replies."""
        self._inputs.pop(task, None)
        self._commit(Entry("question"))

    def gave_up(self, task: Task, gone: list[Task], followed_after: int, touched_beside: Collection[Hashable]) -> None:
        """Undo the steps of a batch or nested graph. That is saved with the step that handles its failure."""
        assert self.cursor is not None and self.head is not None
        for each in gone:
            self._inputs.pop(each, None)
        versions = versions_of_visit(self.history, self.head, task.address, self.renamings)
        changes = changes_of(self.history, versions, task.address, self.renamings, followed_after)
        take_back(self.capture, self.cursor, changes, touched_beside)
        self.capture.everything(self.cursor)

    def settled(self) -> None:
        cursor = self.cursor
        try:
            if cursor is not None and cursor.is_over and self.journal.tasks:
                self.sync("break" if self.diagram.finished is False else "change")
            elif cursor is not None and cursor.waiting and self._is_shown_as_running() and cursor.is_waiting:
                self.sync("break")
            elif self.journal.contexts:
                look_at_conditions(self.capture, self.journal)
                self._commit_if_state_changed()
        except ConflictError:
            if self.ownership.is_held:  # Whoever only asks what is next leaves the saving to the owner.
                raise

    def _is_latest(self) -> bool:
        return self.branch is not None and self.head == len(self.history) - 1

    def _is_shown_as_running(self) -> bool:
        return self._is_latest() and self.history.status != "waiting"

    def stopped(
        self,
        undone: list[tuple[Task, Trace]],
        contested: Collection[Hashable],
        failed: Task | None,
        error: BaseException | None,
    ) -> None:
        """A drive is over. Calls that did not finish leave no mark on the state."""
        if self._is_refused or not self._unsaved:
            # Every finished call is saved, so any other change is by these. Their appends are already taken out.
            contexts = [each for _, trace in undone if trace.context for each in (trace.context, trace.context.shared)]
            appended = {key_of(each.owner.state, key) for each in contexts for key in appended_keys(each)}
            self._roll_back(undone, appended.intersection(contested))
        inputs = {task: self._inputs.pop(task) for task, _ in undone if task in self._inputs}
        if self._unsaved:
            return
        # A call that the debugger dropped is on record only for the sake of replies that were paid for.
        paid = [(task, trace) for task, trace in undone if trace.model_calls]
        is_unpaid_drop, tracker = isinstance(error, Dropped) and not paid, self.capture.tracker
        if failed is not None and error is not None and not (isinstance(error, KeyboardInterrupt) or is_unpaid_drop):
            if failed.inquiry is not None and failed in dict(undone):
                failed.inquiry.mark_calls_recorded()
            self.capture.everything(self.cursor)
            for task, trace in paid:  # They can be reused.
                if task is not failed:
                    self._commit(error_entry(tracker, task, trace, inputs.get(task), trace.error))
            trace = dict(undone).get(failed) or Trace(
                failed.frame.scope, failed.node.facts, failed.index, None, self.diagram.run_id, {}, time()
            )
            self._commit(error_entry(tracker, failed, trace, inputs.get(failed), error))
        elif paid:  # It is no failure, so the run is left as paused.
            self.capture.everything(self.cursor)
            for task, trace in paid:
                if task.inquiry is not None:
                    task.inquiry.mark_calls_recorded()
                self._commit(error_entry(tracker, task, trace, inputs.get(task), trace.error))
            self.sync("pause")
        else:
            self.sync("pause" if self.journal.tasks or self.capture.changes or self.was_left() else None)

    def left(self) -> None:
        """A stream's reader has gone. If someone else has taken the run meanwhile, the turn is theirs."""
        if self._is_latest() and not self._unsaved:
            with suppress(ConflictError), self.ownership.held():
                self.sync("abandon")

    def was_left(self) -> bool:
        """Whether nobody has gone on since `left`, in whichever process that was. Looking may have found a break."""
        causes = (version.cause for version in self.history.ancestry(self.head or 0))
        return next((each for each in causes if each not in ("update", "change", "break")), None) == "abandon"

    def paid_before_stop(self) -> dict[str, EarlierCalls]:
        return {} if self.head is None else paid_before_stop(self.history, self.head)

    # What the diagram asks for

    def sync(self, cause: str | None = None) -> None:
        """Look at everything. Without a `cause`, a version is made only if more than the cursor has changed."""
        if self.refusal is not None:
            return
        self.capture.everything(self.cursor)
        if cause is None:
            self._commit_if_state_changed()
        else:
            self._commit(Entry(cause))

    def answer(self, question: Question, value: object, give: Callable[[], None]) -> None:
        """Give an answer within a turn and save it, or do neither."""
        self.sync()
        head, branch, now = self.head, self.branch, time()
        assert head is not None
        give()
        try:
            self.capture.everything(self.cursor)
            given = self.capture.tracker.freeze((question.id, value))
            self._commit(Entry("answer", StepFacts(question.address, now, now), {"input": given}))
        except UnsupportedValueError:
            self.go_to(head, branch)
            raise

    def update(self, edit: Callable[[], None]) -> None:
        """Make an edit and save it, or do neither."""
        machine = self.diagram.machine
        if machine is not None and machine.is_busy:
            raise UsageError("The state cannot be updated from outside while a node runs. A node has Context for that.")
        with self.ownership.held():
            if self._is_refused:
                edit()  # It stays even if another key is refused, so that they can be corrected one by one.
                self.sync("update")
                return
            self.sync()
            before = dict(self.capture.slots)
            try:
                edit()
                self.sync("update")
            except Exception:
                self._unsaved.clear()
                self.capture.everything(self.cursor)
                self.capture.undo(changed_since(self.capture, before), self.cursor)
                raise

    def save_refused(self, *, or_undo: bool = False) -> None:
        """Offer a refused step again. With `or_undo` the user has given it up, so it may be undone."""
        if not self._is_refused:
            return
        try:
            self.sync()
        except UnsupportedValueError:
            if not or_undo:
                raise
            assert self.head is not None
            self.go_to(self.head, self.branch)

    def require_fit(self) -> None:
        if self.refusal is not None:
            raise ResumeError(self.refusal)

    def expect(self, version: int) -> None:
        if version != self.head:
            raise ConflictError(
                f"Run {self.diagram.run_id!r} is at version {self.head}, not {version}. Nothing was changed."
            )

    def state_at(self, version: int | None, timestamp: datetime | float | None, scope: Address = ROOT) -> object:
        if version is not None and timestamp is not None:
            raise UsageError("Give state_at a version or a timestamp, not both.")
        if timestamp is not None:
            version = self.history.at_time(timestamp, self.head).number
        version = (self.head or 0) if version is None else version
        slots = stored.slots_at(self.history, version)
        own = {slot: frozen for slot, frozen in slots.items() if slot.kind in STATE_KINDS and slot.address == scope}
        instance = self.diagram.function_at(self.renamings.path(scope.path, version))
        if not isinstance(instance, Instance):
            raise UsageError(f"{scope} is no longer a nested graph, so its state cannot be built.")
        return restore_state(instance, self._thawed(own, version))

    def go_to(self, version: int, branch: int | None) -> None:
        """Make the diagram what it was at a version. If the graph does not fit that, nothing changes."""
        fit = Fit(f"Run {self.diagram.run_id!r}", "resume", self.on_misfit)
        with collector_paused():
            slots, journal = stored.slots_at(self.history, version), Journal()
            values = self._thawed(slots, version, fit)
            early = {slot: values.pop(slot) for slot in list(values) if slot.kind == "appended"}
            values.setdefault(Slot.of("layout", ROOT), (self.history.graph, None))
            cursor = restore(self.diagram, values, journal, self.supplied, fit)
        self.refusal = fit.refusal()
        if cursor is not None:
            cursor.used_up = self._used_up(values, is_elsewhere=branch is None or self.head not in (None, version))
        self.head, self.branch, self.journal = version, branch, journal
        self._inputs, self._unsaved, self._is_refused = {}, [], False
        self.diagram.machine = None
        if cursor is not None:
            self.diagram.install(cursor)
        self.capture = Capture(self.diagram, slots)
        if self.store is not None:
            self.secrets.note_all(self.diagram, cursor)
        self.capture.all_tasks(cursor)
        self.shared = SharedObjects(self.capture, cursor, values.get(SHARED, ()))
        self._early_appends, self._as_restored = EarlyAppends(self.capture), {}
        if early:
            take_out_early(self.capture, cursor, early)
            self.take_as_restored()
        if (renamed := slots.keys() - values.keys() - early.keys()) or fit.is_altered:
            # Looking at everything brings back the slots of the nodes that are still there.
            self.capture.drop(renamed | {slot for slot in slots if slot.kind == "node"})
            self.capture.everything(cursor)

    def take_as_restored(self) -> None:
        """What has changed since `go_to` is part of getting there. By itself it makes no version, and so no branch."""
        self.capture.everything(self.cursor)
        self._as_restored = dict(self.capture.changes)

    def _used_up(self, values: Mapping[Slot, object], *, is_elsewhere: bool) -> list[object]:
        """A generator cannot be recorded, so at another version it is the very one that later steps have read."""
        held = [value for slot, value in values.items() if slot.kind == "task" or isinstance(value, Iterator)]
        found = one_shot_iterators(held) if is_elsewhere else []
        earlier = [] if self.cursor is None else self.cursor.used_up
        return earlier + [each for each in found if not self.capture.tracker.freeze(each).recorded]

    def _roll_back(self, calls: list[tuple[Task, Trace]], contested: Collection[Hashable]) -> None:
        roll_back(self.capture, self.cursor, calls, self._inputs, contested)
        self.journal.tasks.update((task, None) for task, _ in calls)

    def _thawed(self, slots: dict[Slot, Frozen], version: int, fit: Fit | None = None) -> dict[Slot, Any]:
        hints, values = self.diagram.schema.state_classes(), {}
        for slot, frozen in slots.items():
            try:
                values[slot] = thaw(frozen, hints, fit)
            except ThawError as error:
                name = slot.name or ".".join(slot.address.path) or slot.kind
                raise ThawError(f"Cannot restore {name!r}: {error}") from error.__cause__
        rejoin(values, values.get(SHARED, ()))
        return self.renamings.slots(values, version)

    # Committing

    def _commit_if_state_changed(self) -> None:
        if any(slot.kind != "task" and not self._is_remade(slot) for slot in self.capture.changes):
            self._commit(Entry("change"))
        elif self._unsaved:
            self._commit(None)

    def _is_remade(self, slot: Slot) -> bool:
        """What no store keeps is made anew by resuming, which is no reason for a version."""
        if slot in self._as_restored and self._as_restored[slot] is self.capture.changes[slot]:
            return True
        is_unstored = slot.kind == "layout" or slot in self.capture.transient
        return self.store is not None and is_unstored and self.capture.committed[slot] is None

    def _commit(self, entry: Entry | None) -> None:
        """A version that the store fails to take is kept, and offered again before anything else happens."""
        capture, journal, machine = self.capture, self.journal, self.diagram.machine
        cursor, touched, cause = None if machine is None else machine.cursor, journal.tasks, entry and entry.cause
        if entry is not None:
            self._unsaved.append(entry)
        if journal.contexts:
            look_at_conditions(capture, journal)
        has_ended = cursor is not None and cursor.is_over and cause == "step"
        if has_ended:
            capture.everything(cursor)
        if self.store is not None:
            for task in touched:
                if task.node.may_move_secrets:
                    self.secrets.note(task)
        capture.tasks(touched, cursor)
        capture.latest_output = None
        if capture.readers:
            capture.keep_replaced_reads()
        if machine is not None:
            self._early_appends.update(machine.attempts, touched)
        self.shared.update(touched, cursor, is_thorough=has_ended or cause in ("input", "break", "load"))
        touched.clear()
        while self._unsaved:
            try:
                self._save(self._unsaved[0], cursor)
            except UnsupportedValueError:
                # A step may have been paid for. The rest can be asked for again.
                self._unsaved = [each for each in self._unsaved if each.cause == "step"]
                self._is_refused = bool(self._unsaved)
                raise
            del self._unsaved[0]
            self._is_refused = False

    def _save(self, entry: Entry, cursor: Cursor | None) -> None:
        if not self.ownership.is_held:
            with self.ownership.held():
                self._save(entry, cursor)
            return
        capture, history, branch = self.capture, self.history, self.branch
        meta = stored.details(entry.step, self.journal.routes)
        if branch is None or history.head_of(branch) not in (None, self.head):
            branch = max(history.branches) + 1
            meta |= stored.opening(self.new_branch_name)
        version = history.commit(
            self.head,
            branch,
            entry.cause,
            capture.changes,
            entry.parts,
            meta,
            capture.transient,
            self._status(entry.cause, cursor),
            self.secrets.withheld_from if self.secrets.are_known else None,
            # A turn's input is refused at once, since nothing has been paid for yet.
            None if entry.cause in ("input", "answer") else is_in_transit,
        )
        capture.mark_committed()
        self._as_restored = {}
        self.journal.routes.clear()
        self.head, self.branch, self.new_branch_name = version.number, branch, None
        if self.on_version is not None:
            self.on_version(version)

    def _status(self, cause: str, cursor: Cursor | None) -> str | None:
        if cause in ("update", "change") and self.branch is not None and not (cursor and cursor.is_over):
            return None
        if cursor is not None and cursor.waiting and cause != "error" and cursor.is_waiting:
            return "waiting"
        if (cursor is not None and not cursor.is_over) or cause in ("error", "create", "reset"):
            return _STATUS_AFTER.get(cause, "running")
        return {None: "new", False: "waiting", True: "finished"}[self.diagram.finished]
