"""The pieces of a cursor: a frame for each open graph, and a task for each node that control has reached."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from designer.engine.asking import Inquiry
from designer.engine.errors import PortError, RouteError
from designer.engine.instance import Callee, Instance
from designer.engine.plan import ConditionPlan, EdgePlan, NodePlan
from designer.errors import describe, without_frames_of
from designer.graph.ports import PathError, Ports
from designer.runs.address import ROOT, Address, NodePath
from designer.runs.errors import RunError
from designer.runs.trace import Trace
from designer.state.access import read_key
from designer.state.attempts import Attempt
from designer.state.errors import StateError, StateKeyError

if TYPE_CHECKING:
    from designer.engine.cursor import Cursor

Stage = Literal["ready", "running", "waiting", "open", "finished", "done", "gone"]
"""waiting: for an answer. open: its batch or nested graph is under way. finished: it has an output, but no edge yet.
done: kept for a join.
"""


class Frame:
    def __init__(self, instance: Instance, parent: "Task | None" = None) -> None:
        self.instance = instance
        self.plan = instance.schema.plan
        self.parent = parent
        self.scope: Address = ROOT if parent is None else parent.address
        self.rank: tuple[int, ...] = () if parent is None else parent.rank
        self.tasks: dict[str, Task] = {}
        self.senders_done: dict[str, int] = {}
        self.visits = dict.fromkeys(self.plan.counted_nodes, 0)
        """How often control has left each node whose visits are counted."""
        if instance.overrides and self.plan.can_loop:
            self.visits |= dict.fromkeys(instance.overrides, 0)


class Task:
    __slots__ = (
        *("attempt", "batch", "caught", "extra", "frame", "given", "index", "inner", "inquiry", "items", "items_left"),
        *("node", "opened_with", "output", "rank", "reads", "stage", "stand_in", "trace", "unwritten", "value", "via"),
    )

    def __init__(self, frame: Frame, node: NodePlan, via: EdgePlan | None = None, value: object = None) -> None:
        self.frame = frame
        self.node = node
        self.rank: tuple[int, ...] = frame.rank + node.rank
        self.stage: Stage = "ready"
        self.via = via
        """The decision edge that led here. `value` is the output that came along it."""
        self.value = value
        self.given: Ports | None = None
        """Ports that stand in for the edges': a run's input, or one call's share of a batch."""
        self.opened_with: Ports | None = None
        """The whole input of a batch or a nested graph that is under way."""
        self.reads: dict[str, object] | None = None
        self.extra: Ports | None = None
        self.output: Any = None
        self.unwritten: int | None = None
        """The first state write still to be made, if its condition failed."""
        self.index: int | None = None
        self.batch: Task | None = None
        self.items: list[Task] | None = None
        self.items_left = 0
        self.inner: Frame | None = None
        self.trace: Trace | None = None
        self.stand_in: Callee | None = None
        """Called once in place of the node's function."""
        self.attempt: Attempt | None = None
        """How to undo its call, in a run with no history. None if the call can change nothing."""
        self.inquiry: Inquiry | None = None
        self.caught: EdgePlan | None = None
        """The error edge that it leaves by. Its `output` is then what that edge carries."""

    @property
    def visit(self) -> int:
        return self.frame.visits.get(self.node.name, 0) + 1

    @property
    def address(self) -> Address:
        if self.index is None and self.frame.parent is None:
            return self.node.outermost_address
        return self.frame.scope.inner(self.node.name, self.index)

    @property
    def path(self) -> NodePath:
        return self.address.path

    @property
    def name(self) -> str:
        return str(self.address)

    def ancestors(self) -> Iterator["Task"]:
        """The batches and nested nodes that this task is part of, innermost first."""
        task = self
        while (outer := task.batch or task.frame.parent) is not None:
            yield outer
            task = outer

    def error(self, kind: type[RunError], message: str) -> RunError:
        location = self.node.declared.location
        return kind(f"{location}: {message}" if location else message, ".".join(self.path))

    def state_error(self, error: StateError | StateKeyError) -> Exception:
        return type(error)(f"At node {self.name!r}: {error}")

    def read_state(self) -> dict[str, object]:
        """The values of the keys that the node reads. Each is read once, however often this is asked."""
        if self.reads is None:
            state = self.frame.instance.state
            try:
                self.reads = {key: read_key(state, key) for key in self.node.read_keys}
            except (StateError, StateKeyError) as error:
                raise self.state_error(error) from error.__cause__
        return self.reads

    def ports(self, reads: dict[str, object] | None = None) -> Ports:
        """The node's input: edges in the order declared, then state reads, then extra ports.

        With `reads`, the state is not read, and keys missing from them deliver nothing.
        """
        link = self.via
        if link is not None and link.is_whole and self.extra is None:
            return {0: self.value}
        node = self.node
        ports: Ports = {} if self.given is None else dict(self.given)
        try:
            if link is not None:
                link.deliver(self.value, ports)
            elif self.given is None:
                for link in node.incoming.values():
                    link.deliver(self.frame.tasks[link.source].output, ports)
        except PathError as error:
            source = link.source if link else ""
            raise self.error(PortError, f"On the edge from {source!r} to {self.name!r}, {error}") from None
        if node.reads and self.batch is None:
            values = self.read_state() if reads is None else reads
            for key, deliver in node.reads:
                try:
                    if key in values:
                        deliver(values[key], ports)
                except PathError as error:
                    raise self.error(PortError, f"Where {self.name!r} reads State/{key}, {error}") from None
        if self.extra:
            ports.update(self.extra)
        return ports

    def passes(self, test: ConditionPlan, cursor: "Cursor") -> bool:
        try:
            if (around := cursor.around_condition) is None:
                result = test.call(self.output, cursor.context(self)) if test.wants_context else test.call(self.output)
            else:
                given = (self.output, cursor.context(self)) if test.wants_context else (self.output,)
                with around(self.address):
                    result = test.call(*given)
        except Exception as error:
            message = f"The condition {test.label} from {self.name!r} to {test.target} raised {describe(error)}"
            raise self.error(RouteError, message) from without_our_frames(error)
        if result is True or result is False:
            return result
        hint = "Wrap its result in bool(), or compare it."
        if hasattr(result, "__await__"):
            hint = "A condition cannot be async: do the waiting in a node."
            getattr(result, "close", bool)()
        message = f"The condition {test.label} from {self.name!r} to {test.target} gave a {_type(result)}, not a bool."
        raise self.error(RouteError, f"{message} {hint}")


def without_our_frames(error: BaseException) -> BaseException:
    """Start the traceback at the user's code."""
    return without_frames_of(("designer.engine", "designer.interrupts"), error)


def _type(value: object) -> str:
    cls = type(value)
    return cls.__name__ if cls.__module__ == "builtins" else f"{cls.__module__}.{cls.__name__}"
