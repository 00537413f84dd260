"""One drive of the machine: what its caller asked for, and how far it has got."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from designer.engine.around import CallWrapper
from designer.engine.instance import Callee
from designer.engine.parallel.pools import Pool
from designer.engine.tasks import Task
from designer.runs.trace import Trace


class Gate(Protocol):
    """Decides where a drive stops. After the first refusal nothing more starts, and running calls finish."""

    @property
    def around_code(self) -> Callable[..., AbstractContextManager[object]] | None:
        """Goes around each call and each condition. It is given the address, and for a call also the trace's `note`."""
        return None

    def admits(self, task: Task) -> bool: ...

    def stops_for(self, task: Task) -> bool:
        """Whether the task that was refused is itself the reason, and so must be the next to run."""

    def saw(self, trace: Trace) -> None: ...


@dataclass(slots=True, eq=False, repr=False)
class Drive:
    pool: Pool
    gate: Gate | None
    one_step: bool
    stream: bool
    wrappers: tuple[CallWrapper, ...] = ()
    """What goes around each call, inside what `around_call` has attached."""
    is_bare: bool = False
    """Nothing about the drive stands between a plain node and its call."""
    is_open: bool = True
    """False once the gate has refused a task."""
    has_ended: bool = False
    """It has run as far as it could, and was not left by its caller."""
    stopped_for: Task | None = None
    announced: tuple[Task, Trace, Callee] | None = None
    """The call whose "started" event is being handed over. It is made next."""
    blocked_in: list[Task] = field(default_factory=list)
    """The blocking call under way. Of the driving thread and `give_up`, whichever pops it owns the machine."""
