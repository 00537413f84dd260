"""Target: whatever can be stepped. It runs the graph and records the run, and the debugger tells it where to stop."""

from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

from designer.debug.breakpoints import Stop
from designer.debug.commands import Refresh, Reload, ReplaceInput, ReplaceOutput, ReplaceState, Respond, RewindTo
from designer.graph import Graph
from designer.graph.ports import Ports
from designer.runs.address import Address, NodePath
from designer.runs.budget import Budget
from designer.runs.errors import ResumeError
from designer.runs.question import Question
from designer.runs.renames import NO_RENAMINGS, Renamings
from designer.runs.step import Step
from designer.runs.trace import Route, Trace
from designer.store import History, Version
from designer.values.frozen import Frozen
from designer.values.tracker import Tracker

Ability = Literal["rewind", "edit", "reload"]
Note = Callable[[str, object], None]


class ReloadError(ResumeError):
    """The run's position is not in the new graph. ``reload(schema, after=error.last_valid)`` finds one that is."""

    def __init__(self, message: str, node: str = "", last_valid: Step | None = None) -> None:
        super().__init__(message, node)
        self.last_valid = last_valid


def way_on(last_valid: Step | None) -> str:
    """The sentence that ends a `ReloadError`."""
    return f"The last step that it can go on from is {last_valid.name!r}." if last_valid else "Start it again."


class NotRead(NamedTuple):
    """Stands for a port that a method or property of the state will fill. Looking does not call those."""

    key: str

    def __repr__(self) -> str:
        return f"<State/{self.key}, computed at the call>"


@dataclass
class ToBranch:
    """Go to the newest version of a branch. None is the one that a rewind has just started."""

    number: int | None


@dataclass
class TakeFirst:
    """Make one of the calls that are ready the next."""

    address: Address


Adjustment = RewindTo | Refresh | Reload | Respond | ReplaceState | ReplaceInput | ReplaceOutput | ToBranch | TakeFirst


class NextCall(Protocol):
    address: Address
    stage: Literal["ready", "open", "returned"]
    """Only the call that a run has failed at can be past being ready: its graph has run, or its edges were asked."""
    is_batch: bool
    """It only opens a batch, whose items are calls of their own."""

    @property
    def is_plumbing(self) -> bool:
        """It is a batch that the user did not write, such as an agent's calls of one tool. Only its items are stops."""

    def read_ports(self) -> Ports:
        """As the call will get them, which may run the state's getters. Empty if they cannot be built."""


class StopRule(Protocol):
    """Decides where an advance stops. After the first refusal nothing more starts, and running calls finish."""

    can_rest: bool = False
    """Whether the advance is on a thread of its own, which `rest` needs."""

    def admits(self, call: NextCall) -> bool: ...

    def rest(self) -> bool:
        """After a refusal, with nothing running: end the move but not the advance, and block until the next.

        The rule is then that move's. False if the advance must end instead, since the run is about to be changed.
        """
        return False

    def reaches(self, address: Address) -> bool:
        """Whether the move covers a call. Unlike a refusal by `admits`, a no does not end the move."""

    def request(self, stop: Stop) -> None:
        """Stop as soon as the calls under way have finished, as the graph itself asks."""

    def saw(self, trace: Trace) -> None:
        """A call has finished, and its step is recorded."""

    def around_code(self, address: Address, note: Note | None = None) -> AbstractContextManager[None]:
        """Put this around each call of the user's code, on its thread or in its task. It is all that lines need.

        It may block, or raise `Dropped`, which must undo the call and end the advance. `note` adds to the call's step.
        """


class Watcher(Protocol):
    def recorded(self, version: Version) -> None: ...

    def announce(self) -> None:
        """A call has begun, ended or reported something."""


class Position(Protocol):
    """Where a target stands, read from any thread without running the user's code. The defaults suit a plain one."""

    history: History

    @property
    def version(self) -> int: ...

    @property
    def next_call(self) -> NextCall | None:
        """The call that has failed, or else the one to come. None at the end, and while only questions are left."""

    @property
    def output(self) -> object:
        """End's output, or the value of the first question that waits."""

    def state(self, scope: Address, version: int | None = None) -> Any:
        """The live state of one call of a graph, or a copy of it as it was at a version."""

    @property
    def branch(self) -> int | str:
        """Its number; or after a rewind, the name of the one that the next version will start."""
        return 0

    @property
    def error(self) -> BaseException | None:
        return None

    @property
    def questions(self) -> Sequence[Question]:
        """Those that wait, in declared order. Other calls may be ready beside them."""
        return ()

    @property
    def next_input(self) -> Ports | None:
        return None

    @property
    def ready(self) -> Sequence[Address]:
        """The calls that could start now, in the order that they would."""
        return ()

    @property
    def running(self) -> Sequence[Trace]:
        """The calls under way, with their notes so far."""
        return ()

    @property
    def is_blocked(self) -> bool:
        """Whether one of them holds the thread that advances the run."""
        return False

    @property
    def open_graphs(self) -> Sequence[Address]:
        """The nested graphs under way."""
        return ()

    @property
    def batches(self) -> Mapping[NodePath, tuple[int, int]]:
        """For each batch under way, how many of its calls are done, and how many there are."""
        return {}

    @property
    def unrecorded_routes(self) -> Sequence[Route]:
        return ()

    @property
    def changed_nodes(self) -> Set[NodePath]:
        """Those that a reload gave new code, until they next run."""
        return frozenset()

    @property
    def renamings(self) -> Renamings:
        return NO_RENAMINGS

    def function_at(self, path: NodePath) -> object:
        return None

    def freeze(self, value: object) -> Frozen:
        """A record of a live value. What the run has already recorded need not be copied again."""
        return Tracker().freeze(value)


@runtime_checkable
class Target(Protocol):
    """It is made with its input and stands before its first call, unless it is a stored run that was opened again.

    A plain one needs only `position`, `graph_at`, `advance` and `adjust`.
    """

    position: Position
    is_reopened: bool = False
    abilities: Set[Ability] = frozenset()
    budget: Budget | None = None
    """None if its runs cannot have a `max_cost`."""
    watcher: Watcher | None = None
    """Set by the driver."""
    first_input: object = None
    """What a restart is given, if the target has kept that."""

    @property
    def code(self) -> object:
        """What the user gave, such as a schema."""
        return self

    @property
    def library_options(self) -> dict[str, object]:
        """What another library's graph is invoked with, such as LangGraph's `config`."""
        return {}

    @property
    def wants_to_rest(self) -> bool:
        """Whether ending an advance can cost work that `StopRule.rest` would keep."""
        return False

    def take_options(self, options: dict[str, Any]) -> bool:
        """Go on with other `library_options`. False, with nothing changed, if they ask for another run."""
        return True

    def graph_at(self, path: NodePath) -> Graph | None:
        """The graph that the node at a path nests, and for the empty path the outermost."""

    def check_can_go_on(self) -> None:
        """Raise if this run can only be looked at."""
        return

    def check_state_key(self, path: NodePath, key: str) -> None:
        """Raise unless the state of the graph at a path can hold a value under this key."""
        return

    def check_output_can_change(self, address: Address) -> None:
        """Raise unless the output of this call can be edited."""
        return

    def is_remote(self, call: NextCall) -> bool:
        """Whether the call will be made in another process, where `around_code` does not reach."""
        return False

    def advance(self, rule: StopRule) -> None:
        """Make calls until the rule refuses one. A node's failure is raised, and is then the position's `error`."""

    async def advance_async(self, rule: StopRule) -> None:
        """The same on the caller's loop, where other work may get its turn between steps."""
        self.advance(rule)

    def adjust(self, adjustment: Adjustment) -> None:
        """Restore another version, or change or answer this one. Nothing is run, and an error changes nothing."""

    def abandon(self) -> bool:
        """From any thread: fail the calls under way. True if `advance` is stuck in one, and will raise `Outlived`."""
        return False

    def close(self) -> None:
        """From any thread: cancel the calls under way, and record nothing more."""
        return
