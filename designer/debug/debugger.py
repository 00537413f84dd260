"""Debugger: the public face of a `Driver`."""

import weakref
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from pydantic import BaseModel

from designer.debug import commands as do
from designer.debug import looking
from designer.debug.breakpoints import ANY_TOOL, Breakpoint, Breakpoints, Stop
from designer.debug.driver import STEP_LIMIT, Driver, Status
from designer.debug.frames import Frame
from designer.debug.known_tools import ToolName, find_tool
from designer.debug.lines import Located
from designer.debug.open_tool_call import OpenToolCall
from designer.errors import UsageError
from designer.graph.mapping import Port
from designer.graph.ports import Ports
from designer.runs.address import ROOT, NodeName, NodePath, find_graph, find_node
from designer.runs.comparison import Comparison, compare
from designer.runs.question import Question
from designer.runs.step import Step, Steps
from designer.runs.view import EdgesTaken

if TYPE_CHECKING:
    from designer.engine import Hook

T = TypeVar("T")


class _OfDriver(Generic[T]):
    """The driver's attribute of the same name."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, debugger: "Debugger | None", owner: type) -> T:
        value: T = self if debugger is None else getattr(debugger.driver, self._name)  # type: ignore[assignment]
        return value

    def __set__(self, debugger: "Debugger", value: T) -> None:
        setattr(debugger.driver, self._name, value)


class Debugger:
    """A run that you can stop, inspect, change and rewind from Python. It begins paused before Start.

    >>> from designer import Debugger, Define, V
    >>> with Define("voice") as Voice:
    ...     V("shout", str.upper, inputs=["Start"], outputs=["End"])
    >>> debugger = Debugger(Voice, "hello")
    >>> debugger.break_at("shout")
    >>> debugger.run()
    >>> debugger.next_input
    {0: 'hello'}
    >>> debugger.edit_input(0, "bye")
    >>> debugger.run()
    >>> debugger.output
    'BYE'

    A method that moves the run returns when it has stopped again. A node's failure stops the run, and is in `error`.
    Any thread may call the methods; `pause`, `abandon` and `close` are meant for a second one.

    Name a nested node as "outer.inner". A method's `path` names the nested graph whose state is meant, and its `trace`
    is one of `traces`. If it starts a branch, `branch` is the name to give that.
    """

    status = _OfDriver[Status]('"paused", "running", "waiting", "failed" or "finished".')
    stop = _OfDriver[Stop | None]("Why the run has stopped, or None while it is running.")
    path = _OfDriver[NodePath | None]('`node` as a tuple, such as ``("outer", "inner")``.')
    node = _OfDriver[str | None]("The node that is next, is running, waits or has failed. None at the end.")
    questions = _OfDriver[list[Question]]("Each `Question` that can be answered now.")
    running = _OfDriver[list[NodePath]]("The paths of the nodes whose calls are under way.")
    branch = _OfDriver[str]("The name of the current branch.")
    branches = _OfDriver[list[str]]("The names of all the branches, oldest first.")
    breakpoints = _OfDriver[Breakpoints]("The `Breakpoints` that are set.")
    step_limit = _OfDriver[int | None]("How many steps one move takes before it pauses by itself.")
    memory_limit = _OfDriver[int | None]("By how many bytes the history may grow before the run pauses.")
    names = _OfDriver[Mapping[str, Any]]("More variables for conditions and `evaluate`.")
    tool_call = _OfDriver[OpenToolCall | None]("The call that a tool's breakpoint has stopped at, or None.")
    frames = _OfDriver[list[Frame]]("Your functions' frames at a stop inside a node or a failure, outermost first.")

    def __init__(
        self,
        schema: object,
        input: object = None,
        state: BaseModel | Mapping[str, object] | None = None,
        store: Any = None,
        *,
        breakpoints: Breakpoints | None = None,
        hooks: Iterable["Hook"] = (),
        step_limit: int | None = STEP_LIMIT,
        names: Mapping[str, object] | None = None,
        **options: object,
    ) -> None:
        """Begin a run of a schema or a compiled LangGraph graph, on `input` and a copy of `state`.

        A `store` saves the run. One move pauses by itself after `step_limit` steps. `names` are more variables for
        conditions and `evaluate`. `options` are those of `DiagramSchema.create`, or for LangGraph, `config` and
        `context`.
        """
        from designer.targets import start_target

        if not isinstance(schema, Driver):
            target = start_target(schema, input, state, store, hooks=hooks, **options)
            schema = Driver(target, breakpoints, step_limit, names)
            # A call that stands still has a thread, which would keep the run for good.
            weakref.finalize(self, _close_if_held, weakref.ref(schema)).atexit = False
        self.driver = schema

    @classmethod
    def open(
        cls,
        schema: object,
        store: Any,
        run_id: str,
        partition: str | None = None,
        *,
        breakpoints: Breakpoints | None = None,
        step_limit: int | None = STEP_LIMIT,
        names: Mapping[str, object] | None = None,
        **options: Any,
    ) -> Self:
        """Open a stored run where it last was. `options` are those of `DiagramSchema.resume`.

        A run that no longer fits the code can be looked at, but refuses to go on.
        """
        from designer.targets import open_target

        return cls(Driver(open_target(schema, store, run_id, partition, **options), breakpoints, step_limit, names))

    def __repr__(self) -> str:
        return f"<Debugger {self.driver.run.history.graph!r}: {self.stop.message if self.stop else 'running'}>"

    # Breakpoints

    def break_at(
        self, node: NodeName, after: bool = False, when: str | None = None, visit: int | None = None
    ) -> Breakpoint:
        """Stop before a node, or `after` it. With `visit`, stop only at that visit to it, counted from 1.

        `when` is a condition, as Python text such as ``"state.tries > 2"``. It can use `state`, the state's keys,
        `input`, the node's named ports, `output` and `visit`.
        """
        return self.breakpoints.break_at(find_node(self.driver.target.graph_at, node), after, when, visit)

    def break_on_change(self, key: str, path: NodeName = (), when: str | None = None) -> Breakpoint:
        """Stop after each step that changes a key of the state. `when` is a condition, as for `break_at`."""
        target = self.driver.target
        found = find_graph(target.graph_at, path)
        target.check_state_key(found, key)
        return self.breakpoints.break_on_change(key, found, when)

    def break_at_line(self, function: Located, line: int, when: str | None = None) -> Breakpoint:
        """Stop inside a node, before a line of a function or of the file at a path.

        `line` is counted as in a traceback. `when` is a condition, as Python text, over the variables at that line.
        """
        added = self.breakpoints.break_at_line(function, line, when)
        self.driver.follow_lines()
        return added

    def break_at_tool(self, tool: ToolName = ANY_TOOL, after: bool = False, when: str | None = None) -> Breakpoint:
        """Stop just before a tool runs, or with `after`, before the model gets its result.

        `tool` is a name or a function, and by default any tool. `when` is a condition, as Python text, over the tool's
        arguments and `output`.
        """
        return self.breakpoints.break_at_tool(find_tool(self.driver.target, tool), after, when)

    def break_on_tool_error(self, tool: ToolName = ANY_TOOL, when: str | None = None) -> Breakpoint:
        """Stop before a tool's error goes back to the model, with its `frames`. `when` can also use `error`."""
        return self.breakpoints.break_on_tool_error(find_tool(self.driver.target, tool), when)

    # Moving

    def step(self) -> None:
        """Run the next node, with all of its nested graph or batch."""
        self.driver.perform(do.StepOver())

    def step_into(self) -> None:
        """Stop at the first call inside a nested graph or batch. At any other node, `step`."""
        self.driver.perform(do.StepInto())

    def step_line(self, into: bool = False) -> None:
        """Go to the next line of your own code; with `into`, also if that is in a function that this line calls.

        Before a node, go to its first line. From its last line, go back to the graph.
        """
        self.driver.perform(do.StepLine(into))

    def step_out(self) -> None:
        """Finish the nested graph or batch that the next node is in; or inside a node, the function."""
        self.driver.perform(do.StepOut())

    def run(self) -> None:
        """Go on until a breakpoint, a question, a failure or the end."""
        self.driver.perform(do.Continue())

    def run_to(self, node: NodeName) -> None:
        """Go on as `run` does, and also stop before this node."""
        self.driver.perform(do.RunUntil(find_node(self.driver.target.graph_at, node)))

    def answer(self, value: object, run: bool | Question | str = True, question: Question | str | None = None) -> None:
        """Answer a question, and go on to the next stop unless `run` is False.

        If several questions wait, `question` is one of `questions`, or its id. It may also be the second argument.
        """
        if isinstance(run, Question | str):
            question, run = run, True
        self.driver.perform(
            do.Respond(value, run, question=question.id if isinstance(question, Question) else question)
        )

    def next_turn(self, input: object, run: bool = True) -> None:
        """Give a finished run another input. It goes in at Start, with the state as the last turn left it."""
        self.driver.perform(do.Respond(input, run, is_next_turn=True))

    def retry(self, reuse: bool = False) -> None:
        """Try the failed step again, then pause. With `reuse`, a model request that it made before is not sent."""
        self.driver.perform(do.Retry(reuse))

    def pause(self) -> None:
        """Ask the run to pause, and return at once. Calls under way finish, and no other starts."""
        self.driver.pause()

    def abandon(self) -> None:
        """Stop waiting for the calls under way. The run fails there, with every finished step kept, ready for `retry`.

        An async call is cancelled. A blocking one keeps its thread until it returns, and its result is dropped.
        """
        self.driver.abandon()

    def close(self) -> None:
        """End the run. You can still look at it afterwards.

        Async calls are cancelled, and the result of a blocking one is dropped when it comes.
        """
        self.driver.close()

    # Changing

    def edit_state(self, key: str, value: object, path: NodeName = ()) -> None:
        """Replace the value of a state key, without calling its setter. The value is validated, and saved at once."""
        self.driver.perform(do.ReplaceState(looking.locate(self.driver, None, path)[0], key, value))

    def edit_input(self, port: Port, value: object) -> None:
        """Replace one port of the next node's input, checked against its signature. Before a tool, an argument."""
        self.driver.perform(do.ReplaceInput(port, value))

    def edit_tool_result(self, value: object) -> None:
        """At a stop after a tool, replace the result or the error that the model is about to get."""
        self.driver.perform(do.ReplaceToolResult(value))

    def edit_output(self, trace: Step, value: object, branch: str | None = None) -> None:
        """Start a branch in which a step gave this output. Its state writes are made again, and it is not called."""
        self.driver.perform(do.ReplaceOutput(trace, value, branch))

    def reload(self, schema: object, after: Step | None = None, branch: str | None = None) -> None:
        """Go on with a new version of the graph, from the same place. Nothing is run.

        With `after`, which is one of `traces`, it goes on from just after that step, on a new branch.
        """
        self.driver.perform(do.Reload(schema, after, branch))

    # Time travel

    def rewind(self, trace: Step, branch: str | None = None, reuse: bool = False) -> None:
        """Go back to just before a step ran. What follows is a new branch, and the old one stays.

        With `reuse`, a model request that this run has made before gets the same reply, and is not sent again.
        """
        self.driver.perform(do.RewindTo(trace, branch, reuse=reuse))

    def step_back(self) -> None:
        """Go to before the last step; or inside a node, to before that node, with its changes undone."""
        if self.driver.held is not None:
            self.driver.perform(do.DropCall())
            if (call := self.driver.position.next_call) is not None and call.stage == "ready":
                return
        if not self.traces:
            raise UsageError("No step has run yet, so there is none to go back over.")
        self.rewind(self.traces[-1])

    def checkout(self, branch: str) -> None:
        """Go to where a branch last was."""
        self.driver.perform(do.SwitchBranch(branch))

    def refresh(self) -> bool:
        """Follow what another process has added to this branch of a stored run. True if there was anything."""
        before = self.version
        self.driver.perform(do.Refresh())
        return self.version != before

    def compare(self, a: str, b: str) -> Comparison:
        """Compare two branches, given by name, from the step where they part."""
        return compare((a, b), self.driver.view_of(a), self.driver.view_of(b))

    # Looking

    @property
    def max_cost(self) -> float | None:
        """The most that all branches together may spend, in dollars. After a `CostLimitError`, raise it and `run`."""
        budget = self.driver.target.budget
        return None if budget is None else budget.limit

    @max_cost.setter
    def max_cost(self, dollars: float | None) -> None:
        if (budget := self.driver.target.budget) is None:
            raise UsageError("A run of this kind of graph cannot have a max_cost.")
        budget.limit = dollars

    @property
    def schema(self) -> Any:
        """The graph that is being run."""
        return self.driver.target.code

    @property
    def run_id(self) -> str:
        """The run's name in its store."""
        return self.driver.run.history.run_id

    @property
    def version(self) -> int:
        """The number of the saved version that the run is at."""
        return self.driver.position.version

    @property
    def state(self) -> Any:
        """The live state of the current branch."""
        return self.driver.position.state(ROOT)

    @property
    def output(self) -> Any:
        """The value that reached End. At a break, the output of the node before it."""
        return self.driver.position.output

    @property
    def question(self) -> Any:
        """The value of the first of `questions`: at a break, the output of the node before it."""
        return next((each.value for each in self.questions), None)

    @property
    def error(self) -> BaseException | None:
        """Why the run has failed, or None."""
        return self.driver.position.error

    @property
    def next_input(self) -> Ports | None:
        """The ports that the next node will get, if there is one and they can be built. At a tool, its arguments."""
        if (call := self.tool_call) is not None:
            return dict(call.arguments.items())
        return self.driver.position.next_input

    @property
    def batches(self) -> Mapping[NodePath, tuple[int, int]]:
        """For each batch under way, how many of its calls are done, and how many there are."""
        return self.driver.position.batches

    @property
    def traces(self) -> Steps:
        """A `Trace` for each step of this branch that succeeded, in order."""
        return self.driver.run.steps

    @property
    def timeline(self) -> Steps:
        """The steps, and between them the attempts that failed, each with its `error`."""
        return self.driver.run.timeline

    @property
    def visits(self) -> dict[NodePath, int]:
        """How often each node has been visited on this branch, by its path."""
        return dict(self.driver.run.visits)

    @property
    def edges_taken(self) -> EdgesTaken:
        """Why each edge was last taken: its condition, "else", or nothing if there was no choice."""
        return looking.edges_taken(self.driver)

    def state_at(self, trace: Step | None = None, path: NodeName = ()) -> Any:
        """A copy of the state after a trace, or now."""
        return self.driver.position.state(*looking.locate(self.driver, trace, path))

    def last_write(self, key: str, trace: Step | None = None, path: NodeName = ()) -> Step | None:
        """The step that gave a key the value it has after `trace`. None if it was supplied or edited."""
        return self.driver.run.last_write(key, *looking.locate(self.driver, trace, path))

    def evaluate(
        self,
        expression: str,
        trace: Step | None = None,
        path: NodeName = (),
        names: Mapping[str, object] | None = None,
        *,
        frame: int | None = None,
    ) -> Any:
        """Evaluate a Python expression now, or as things were after `trace`. It works on copies of the run's values.

        It can use what a condition of `break_at` can, and `names`. At a breakpoint after a step, `input`, `output` and
        `visit` are that step's. Inside a node, the innermost frame's locals are there too. With `frame`, an index into
        `frames`, the variables are those of that frame.
        """
        if frame is not None:
            return looking.evaluate_in(self.driver, expression, frame, names)
        return looking.evaluate(self.driver, expression, trace, path, names)


def _close_if_held(driver: "weakref.ref[Driver]") -> None:
    if (alive := driver()) is not None and (alive.held is not None or alive.is_resting):
        alive.close()
