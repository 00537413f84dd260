"""Diagram: one instance of a graph, and every way to run it."""

import inspect
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel

from designer.engine.cursor import Cursor
from designer.engine.halts import Halts
from designer.engine.hooks import Hook
from designer.engine.instance import Instance, Turn
from designer.engine.machine import Machine
from designer.engine.parallel.pools import Pool
from designer.engine.parallel.workers import Workers
from designer.engine.questions import close_questions, first_question, give_answer, question_named, waiting_questions
from designer.engine.streams import AsyncStream, Stream
from designer.errors import DesignerError, UsageError, checked_limit, choices
from designer.graph import Graph
from designer.graph.ports import Ports, as_ports
from designer.interrupts import uninterrupted
from designer.runs.address import NodeName, NodePath
from designer.runs.budget import Budget
from designer.runs.question import Question
from designer.runs.trace import Event, Trace
from designer.state.access import is_computed, read_key, write_key
from designer.state.patches import PatchFormat, apply_patch

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from designer.engine.recording.recorder import Recorder
    from designer.engine.schema import DiagramSchema

GivenState = BaseModel | Mapping[str, Any] | None
NodeNames = Iterable[NodeName]
Blocking = Literal["inline", "thread"]


class UnknownNodeError(DesignerError, KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


class Diagram(Instance):
    """An instance of a graph, with a state of its own. Get one from ``Schema()``, `create` or `resume`.

    `run_all` runs a turn: from Start or an answer, up to End or the next question. `run` does the same and yields each
    step. For finer control, call `start` and then `step`, `iterate` or `stream`. An instance serves one run at a time,
    and keeps its state from turn to turn. `run_id` is its name in a store.
    """

    def __init__(
        self,
        schema: "DiagramSchema",
        overrides: Mapping[str, object] | None = None,
        run_id: str | None = None,
        partition: str | None = None,
        hooks: Iterable[Hook] = (),
        executor: "Executor | Workers | None" = None,
        max_steps: int | None = None,
        max_cost: float | Budget | None = None,
        blocking: Blocking = "inline",
    ) -> None:
        if blocking not in ("inline", "thread"):
            raise UsageError(f"blocking is 'inline' or 'thread', not {blocking!r}.")
        if run_id is not None and not (isinstance(run_id, str) and run_id):
            raise UsageError(f"A run_id is a string that is not empty, not {run_id!r}.")
        super().__init__(schema, overrides)
        self.run_id = run_id or _new_id()
        self.partition = partition
        self.workers = executor if executor is None or isinstance(executor, Workers) else Workers(executor)
        self.blocking = blocking
        self.max_steps = checked_limit(max_steps, "max_steps")
        self.budget = max_cost if isinstance(max_cost, Budget) else Budget(max_cost)
        self.hooks: list[Hook] = []
        self.machine: Machine | None = None
        self.recorder: Recorder | None = None
        for hook in [hooks] if isinstance(hooks, Hook) else hooks:
            self.add_hook(hook)

    def __repr__(self) -> str:
        return f"<Diagram {self.schema.name!r}, run {self.run_id}>"

    def twin(self) -> Self:
        twin = super().twin()
        twin.run_id, twin.hooks, twin.machine, twin.recorder = _new_id(), [], None, None
        twin.budget = Budget(self.max_cost)
        return twin

    def __getitem__(self, name: str) -> Any:
        if name not in self.callees:
            raise UnknownNodeError(f"There is no node {name!r}.{choices(name, self.callees, repr(self.schema.name))}")
        return self.callees[name].func

    @property
    def funcs(self) -> dict[str, Any]:
        """The function that this instance has for each node, by the node's name."""
        return {name: callee.func for name, callee in self.callees.items()}

    @property
    def graph(self) -> Graph:
        """The read-only structure of the graph that this instance runs."""
        return self.schema.built

    @property
    def output(self) -> Any:
        """The value that reached End. While the run waits, it is the value of the first question."""
        return first_question(self, self.cursor).value if self.cursor and self.cursor.waiting else self.turn.output

    @property
    def finished(self) -> bool | None:
        """True at End, False while the run waits for an answer, and None before either."""
        return False if self.cursor and self.cursor.waiting else self.turn.finished

    @property
    def cursor(self) -> Cursor | None:
        return None if self.machine is None else self.machine.cursor

    @property
    def run_uid(self) -> str:
        return self.run_id

    @property
    def max_cost(self) -> float | None:
        """The most that the run may spend, in dollars. After a `CostLimitError`, raise it and call `iterate`."""
        return self.budget.limit

    @max_cost.setter
    def max_cost(self, dollars: float | None) -> None:
        self.budget.limit = dollars

    def add_hook(self, hook: Hook) -> None:
        for name in ("before_run", "after_run", "before_step", "after_step"):
            method = getattr(hook, name, None)
            if isinstance(hook, type) or not callable(method):
                raise UsageError(f"A hook is an instance of a subclass of designer.Hook, not {hook!r}.")
            if inspect.iscoroutinefunction(method):
                raise UsageError(f"{type(hook).__name__}.{name} is async, but hooks are not awaited.")
        self.hooks.append(hook._for_instance_() if isinstance(hook, Hook) else hook)

    # Whole turns

    def run(
        self, input: object = None, state: GivenState = None, progress_bars: bool = True, trace_nested: bool = True
    ) -> Iterator[Trace]:
        """Run a turn as `run_all` does, and yield a `Trace` for each step. No node runs until you ask for its trace.

        ``trace_nested=False`` leaves out the steps of nested graphs.
        """
        return self._started(input, state).drive(Pool(), trace_nested=trace_nested)

    def arun(
        self, input: object = None, state: GivenState = None, progress_bars: bool = True, trace_nested: bool = True
    ) -> AsyncIterator[Trace]:
        """The async form of `run`, for ``async for``."""
        return self._started(input, state).adrive(trace_nested=trace_nested)

    @uninterrupted
    def run_all(
        self, input: object = None, state: GivenState = None, progress_bars: bool = True, trace_nested: bool = True
    ) -> Any:
        """Run up to End or the next question, and return the `output`.

        `input` goes to Start, or answers the question that waits. The keys of a dict become named ports. `state` gives
        the state's first values, as a dict or a model. On later turns it only adds keys that have no value yet.
        `progress_bars` and `trace_nested` have no effect here.
        """
        with self._owning():
            for _ in self.run(input, state):
                pass
        return self.output

    async def arun_all(
        self, input: object = None, state: GivenState = None, progress_bars: bool = True, trace_nested: bool = True
    ) -> Any:
        """The async form of `run_all`. It runs on your event loop."""
        with self._owning():
            async for _ in self.arun(input, state):
                pass
        return self.output

    # Questions

    @property
    def questions(self) -> list[Question]:
        """Each `Question` that waits for an answer, breaks included, in the order that their nodes were declared."""
        self.has_next()
        return waiting_questions(self, self.cursor)

    @uninterrupted
    def answer(self, value: object, question: Question | str | None = None) -> None:
        """Answer a question, and run nothing: call `iterate` to go on.

        If several questions wait, `question` is one of `questions`, or its id.
        """
        from designer.runs.answer_types import checked_answer

        if self.machine is not None:
            self.machine.interrupt()
        with self._owning():
            self._save_refused()
            self.has_next()
            asked, cursor = question_named(self, self.cursor, question), self.cursor
            checked_answer(value, asked.type)
            if cursor is None or cursor.is_over:
                self._started(value, None, is_answer=True)
            elif self.recorder is None:
                give_answer(cursor, asked, value)
            else:
                self.recorder.answer(asked, value, partial(give_answer, cursor, asked, value))

    # Step by step

    def start(self, input: object = None, state: GivenState = None) -> None:
        """Take `input` and `state` as `run_all` does, but run nothing. Go on with `step`, `iterate` or `stream`."""
        self._started(input, state)

    def step(self, inputs: Ports | None = None) -> Trace | None:
        """Run one node and return its trace, or None at a break or the end. `inputs` are extra ports for the node."""
        traces = list(self._machine(inputs).drive(Pool(), one_step=True))
        return traces[0] if traces else None

    async def astep(self, inputs: Ports | None = None) -> Trace | None:
        """The async form of `step`."""
        traces = [trace async for trace in self._machine(inputs).adrive(one_step=True)]
        return traces[0] if traces else None

    def iterate(
        self, halt_before: NodeNames = (), halt_after: NodeNames = (), inputs: Ports | None = None
    ) -> Iterator[Trace]:
        """Go on from where the run is, and yield a `Trace` for each step. A step that had failed is tried again.

        `halt_before` and `halt_after` list nodes to stop at, with a nested one written as "outer.inner". To go on from
        a halt, make the same call again. `inputs` are extra ports for the first step only.
        """
        halts = Halts(self, halt_before, halt_after)
        return self._machine(inputs).drive(Pool(), halts or None)

    def aiterate(
        self, halt_before: NodeNames = (), halt_after: NodeNames = (), inputs: Ports | None = None
    ) -> AsyncIterator[Trace]:
        """The async form of `iterate`, for ``async for``."""
        halts = Halts(self, halt_before, halt_after)
        return self._machine(inputs).adrive(halts or None)

    def stream(
        self, halt_before: NodeNames = (), halt_after: NodeNames = (), inputs: Ports | None = None
    ) -> Generator[Event, None, None]:
        """As `iterate`, but yield an `Event` when a node starts, emits a chunk and finishes. Call `start` first.

        If the stream is closed, cancelled or dropped half-way, the run can either go on or take a new input.
        """
        halts, machine = Halts(self, halt_before, halt_after), self._machine(inputs)
        return Stream(machine, machine.drive(Pool(), halts or None, stream=True))

    def astream(
        self, halt_before: NodeNames = (), halt_after: NodeNames = (), inputs: Ports | None = None
    ) -> AsyncGenerator[Event, None]:
        """The async form of `stream`, for ``async for``."""
        halts, machine = Halts(self, halt_before, halt_after), self._machine(inputs)
        return AsyncStream(machine, machine.adrive(halts or None, stream=True))

    @property
    def next_node(self) -> str | None:
        """The dotted path of the node that runs next, or that waits for input. None at the end."""
        if self.has_next() and self.machine and (task := self.machine.cursor.peek()):
            return ".".join(task.path)
        return None if self.finished else ".".join(self.waiting_at or (self.graph.start,))

    @uninterrupted
    def has_next(self) -> bool:
        """Whether `step` would run a node. To find out, it calls the conditions that follow the last step."""
        machine = self.machine
        if machine is not None and machine.cursor.unrouted and not machine.is_busy:
            machine.settle()
        return machine is not None and not (machine.cursor.is_over or machine.cursor.is_waiting)

    @property
    def waiting_at(self) -> NodePath:
        """The path of the first question, or of the break where the next turn starts; empty if that is Start."""
        if self.cursor and self.cursor.waiting:
            return first_question(self, self.cursor).address.path
        return tuple(each.turn.start for _, each in self.lasting() if each.turn.start is not None)

    @uninterrupted
    def reset_to_start(self) -> None:
        """Give up the turn and any question that waits, so that the next input goes to Start. The state is kept."""
        with self._owning():
            self._save_refused(or_undo=True)
            self._give_up_turn(to_start=True)
            if self.recorder is not None:
                self.recorder.sync("reset")

    @uninterrupted
    def reset(self) -> None:
        """Return to the condition of a new instance, with a new run id. A stored run stays in its store."""
        self._drop_cursor()
        self._renew()
        self.run_id, self.budget = _new_id(), Budget(self.max_cost)
        if self.recorder is not None:
            from designer.engine.recording.durable import create_run

            create_run(self, self.recorder.store, resume=False)

    # State

    def get_state(self, key: str) -> Any:
        """Read a key of the state, as an edge from ``State/key`` does."""
        return read_key(self.existing_state(), key)

    def set_state(self, key: str, value: object) -> None:
        """Write a key of the state, as an edge to ``State/key`` does: through the key's setter, if it has one."""

        def write(state: BaseModel) -> list[str] | None:
            write_key(state, key, value)
            return None if is_computed(state, key) else [key]

        self.change_state(self, write)

    def update_state(self, patch: Any, format: PatchFormat = "merge", expect_version: int | None = None) -> None:
        """Change the state. The whole change is validated first, and on a stored run it is saved at once.

        `format` says what `patch` is: a dict to "merge" (JSON Merge Patch), a whole state to "replace" this one, a list
        of "json_patch" operations, or a dict from "jmespath" expressions to new values. With `expect_version`, it
        raises `ConflictError` unless the run is still at that `version`.
        """
        if expect_version is not None:
            self._recorder("expect_version").expect(expect_version)
        if self.state is None and format in ("merge", "replace"):
            self.state = patch
        self.change_state(self, lambda state: apply_patch(state, patch, format))

    @property
    def version(self) -> int | None:
        """The number of the stored version that this instance is at. None without a store."""
        return None if self.recorder is None else self.recorder.head

    def state_at(self, version: int | None = None, timestamp: datetime | float | None = None) -> Any:
        """A copy of a stored run's state as it was at a version, or at a time on this branch."""
        return self._recorder("state_at").state_at(version, timestamp)

    def dump_state(self, serializer: Any = None) -> Any:
        """Take a snapshot of the run, for `load_state`.

        With ``JsonSerializer()`` it is exact. Without a serializer it is a dict from `model_dump()`, which loses types.
        """
        if serializer is None and self._has_asked_in_turn():
            raise UsageError(
                "A plain snapshot cannot hold a question from inside a flow or a node. "
                "Use dump_state(JsonSerializer()), or give the run a store."
            )
        if serializer is None:
            from designer.engine.recording.snapshots import dump_plain

            return dump_plain(self)
        from designer.engine.recording.durable import dump_exact

        return dump_exact(self, serializer)

    @uninterrupted
    def load_state(self, saved: object, serializer: Any = None, *, accept_changes: bool = False) -> None:
        """Go on from what `dump_state` gave for any instance of this schema. Give the same kind of `serializer`.

        If the snapshot no longer fits the code, it is refused and nothing changes. With `accept_changes`, changed
        classes only give a warning.
        """
        from designer.engine.recording.snapshots import load_plain
        from designer.values.fitting import Fit

        fit = Fit("The snapshot", "load_state", "accept" if accept_changes else "refuse")
        if self.machine is not None:
            self.machine.interrupt()
        with self._owning():
            self._save_refused(or_undo=True)
            if serializer is None:
                run_id = load_plain(self, saved, fit)
                self._drop_cursor()
            else:
                from designer.engine.recording.durable import load_exact

                run_id = load_exact(self, saved, serializer, fit)
            if self.recorder is None:
                self.run_id = run_id
            else:
                self.recorder.sync("load")

    # Pictures

    def draw(self, *args: Any, **options: Any) -> Any:
        """Show a still picture of the graph. It takes the arguments of `DiagramSchema.draw`."""
        return self.schema.draw(*args, **options)

    def to_cytoscape(self) -> Any:
        """An ipycytoscape widget that highlights this instance's run."""
        from designer.widget.cytoscape_view import to_cytoscape

        return to_cytoscape(self.graph, follow=self)

    def install(self, cursor: Cursor) -> Machine:
        options = cursor, self.run_id, self.hooks, self.recorder, self.max_steps, self.budget
        is_inline = self.blocking == "inline"
        if self.workers is not None:
            from designer.engine.parallel.machine import OrderedMachine
            from designer.engine.parallel.threaded import ThreadedOrderedMachine

            self.machine = (OrderedMachine if is_inline else ThreadedOrderedMachine)(self.workers, *options)
        elif is_inline:
            self.machine = Machine(*options)
        else:
            from designer.engine.parallel.threaded import ThreadedMachine

            self.machine = ThreadedMachine(*options)
        return self.machine

    @uninterrupted
    def change_state(self, instance: Instance, change: Callable[[BaseModel], list[str] | None]) -> None:
        """Edit the state of this or a nested instance from outside a step. `change` returns the keys, if it knows."""

        def edit() -> None:
            keys = change(instance.existing_state())
            if self.machine is not None:
                self.machine.cursor.forget_reads(instance, keys)

        if self.recorder is None:
            edit()
        else:
            self.recorder.update(edit)

    @uninterrupted
    def _started(self, input: object, state: GivenState, *, is_answer: bool = False) -> Machine:
        if self.machine is not None:
            self.machine.interrupt()
        with self._owning():
            self._save_refused()
            if not is_answer and self._is_turn_left():
                self._give_up_left_turn()
            has_asked = self._has_asked_in_turn()
            if (has_asked or self.recorder is not None) and self.has_next():
                raise UsageError(
                    f"Run {self.run_id!r} stopped before {self.next_node!r}, in the middle of a turn. "
                    "Go on with iterate(), or give the turn up with reset_to_start()."
                )
            if self.machine is not None and self.machine.cursor.waiting:
                self.answer(input)
                self.supply_state(state)
                return self.machine
            cursor = Cursor(self, None if self.recorder is None else self.recorder.journal)
            self.supply_state(state)
            if self.turn.start:
                close_questions(self, waiting_questions(self, self.cursor))
            cursor.begin(as_ports(input))
            machine = self.install(cursor)
            if self.recorder is not None:
                self.recorder.sync("answer" if self.turn.start else "input")
        return machine

    def _is_turn_left(self) -> bool:
        is_left_here = self.machine is not None and self.machine.is_left
        return is_left_here or (self.recorder is not None and self.recorder.was_left())

    def _give_up_left_turn(self) -> None:
        """A break that has ended the turn stays, since its question was the last event. An approval never does."""
        is_under_way = self.has_next() or (self.cursor is not None and bool(self.cursor.waiting))
        is_at_approval = any(each.turn.start and each.schema.breaks_approve for _, each in self.lasting())
        if is_under_way or is_at_approval:
            self._give_up_turn(to_start=is_at_approval)

    def _give_up_turn(self, *, to_start: bool) -> None:
        """Unless `to_start`, the next turn begins where this one did."""
        close_questions(self, waiting_questions(self, self.cursor))
        self._drop_cursor()
        for _, instance in self.lasting() if to_start else ():
            instance.turn = Turn()

    def _has_asked_in_turn(self) -> bool:
        return self.cursor is not None and any(task.inquiry is not None for task in self.cursor.walk())

    def _owning(self) -> AbstractContextManager[None]:
        """Refuse, before anything has changed, if a stored run is someone else's or has moved on."""
        return nullcontext() if self.recorder is None else self.recorder.ownership.held()

    @uninterrupted
    def _machine(self, inputs: Ports | None) -> Machine:
        self._save_refused()
        if self.machine is None:
            if self.finished is None:
                raise UsageError("No turn has been started. Call start(input) first, or use run(input).")
            self.install(Cursor(self)).cursor.is_over = True
        assert self.machine is not None
        if inputs:
            self.machine.settle()
            self.machine.cursor.add_inputs(inputs)
        return self.machine

    def _save_refused(self, *, or_undo: bool = False) -> None:
        if self.recorder is not None:
            self.recorder.save_refused(or_undo=or_undo)

    def _drop_cursor(self) -> None:
        if self.machine is not None:
            self.machine.interrupt()
            self.machine.cursor.clear()
        self.machine = None

    def _recorder(self, feature: str) -> "Recorder":
        if self.recorder is None:
            raise UsageError(f"{feature} needs versions. Make the instance with Schema.create(store=MemoryStore()).")
        return self.recorder


def _new_id() -> str:
    return os.urandom(16).hex()
