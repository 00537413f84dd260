"""What surrounds a node's code while it runs: which call it is, and the wrappers that `around_call` attaches."""

from collections.abc import Awaitable, Callable, Generator
from contextlib import AbstractContextManager, ExitStack
from contextvars import ContextVar
from functools import partial
from types import CoroutineType
from typing import Any

from designer.interrupts import interruptibly
from designer.runs.requests import setting
from designer.runs.trace import Trace

CallWrapper = Callable[[Trace], AbstractContextManager[object]]

ATTACHED: ContextVar[tuple[CallWrapper, ...]] = ContextVar("designer_call_wrappers", default=())
CURRENT_CALL: ContextVar[Trace | None] = ContextVar("designer_current_call", default=None)

# Python is slow to call a method of an imported name, and each step asks this.
attached_wrappers = ATTACHED.get

# Looking these up is quicker than asking each output whether it is awaitable.
NEVER_AWAITABLE = frozenset({int, str, dict, list, bool, float, tuple, type(None)})


def current_call() -> Trace | None:
    """Always set in an async node or one that takes Context; in any other, only if something watches the run."""
    return CURRENT_CALL.get()


def around_call(wrapper: CallWrapper) -> AbstractContextManager[None]:
    """Put ``with wrapper(trace):`` around each attempt at a node that is driven from within this block.

    It is entered where the node's code runs: on its thread or in its asyncio task, but it is not sent to another
    process. A plain function that returns an awaitable is wrapped once for each half. A run that a node makes is
    part of that node's call.
    """
    return setting(ATTACHED, (*ATTACHED.get(), wrapper))


def wrapped(trace: Trace, work: Callable[[], object], *, is_async: bool = False) -> Callable[[], object]:
    """The work with what is attached around it. If nothing is, the work itself."""
    return partial(call_within, wrappers, trace, work, is_async) if (wrappers := ATTACHED.get()) else work


def call_within(wrappers: tuple[CallWrapper, ...], trace: Trace, work: Callable[[], object], is_async: bool) -> object:
    """What is attached to a run does not pass on to the runs that its nodes make."""
    attached = ATTACHED.set(()) if attached_wrappers() else None
    try:
        # Calling an async function runs none of its code.
        output: Any = work() if is_async else _nested(wrappers, trace, work)
    finally:
        if attached is not None:
            ATTACHED.reset(attached)
    return _WrappedAwaitable(output, partial(_entered, wrappers, trace)) if is_awaitable(output) else output


def inside(block: AbstractContextManager[object], work: Callable[[], object]) -> object:
    """Do the work in a block that can be entered twice, since an awaitable output is awaited in it too."""
    with block:
        output: Any = interruptibly(work)
    return _WrappedAwaitable(output, lambda: block) if is_awaitable(output) else output


def is_awaitable(output: object) -> bool:
    return type(output) not in NEVER_AWAITABLE and hasattr(type(output), "__await__")


async def resolved(output: Any) -> object:
    while is_awaitable(output):
        output = await output
    return output


def discard(output: object) -> None:
    """Close a coroutine that will not be awaited, or Python warns of it."""
    if isinstance(output, CoroutineType | _WrappedAwaitable):
        output.close()


def _nested(wrappers: tuple[CallWrapper, ...], trace: Trace, work: Callable[[], object]) -> object:
    """An `ExitStack` would take longer than the rest of the step."""
    with wrappers[0](trace):
        if len(wrappers) == 1:
            return work()
        with wrappers[1](trace):  # Two at a time, as a debugged call has.
            return _nested(wrappers[2:], trace, work) if len(wrappers) > 2 else work()


def _entered(wrappers: tuple[CallWrapper, ...], trace: Trace) -> ExitStack:
    with ExitStack() as stack:
        stack.callback(ATTACHED.reset, ATTACHED.set(()))
        for wrapper in wrappers:
            stack.enter_context(wrapper(trace))
        return stack.pop_all()


class _WrappedAwaitable:
    def __init__(self, awaitable: Awaitable[object], enter: Callable[[], AbstractContextManager[object]]) -> None:
        self.awaitable, self.enter = awaitable, enter

    def __await__(self) -> Generator[object, None, object]:
        with self.enter():
            return (yield from resolved(self.awaitable).__await__())

    def close(self) -> None:
        discard(self.awaitable)
