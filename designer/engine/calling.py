"""Make one call of a node's function: here, on a thread, or on an executor, and within its time limit.

Whatever is not called on the spot becomes an awaitable, which the machine's pool sees through to its end.
"""

import threading
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from functools import partial
from typing import TYPE_CHECKING, Any

from designer.engine.around import attached_wrappers, inside, resolved, wrapped
from designer.engine.asking import Asker
from designer.engine.errors import NodeError, NodeTimeout, ShippingError
from designer.engine.instance import Callee, Instance
from designer.engine.tasks import Task, without_our_frames
from designer.engine.watching import give_up_on
from designer.errors import describe, listing
from designer.graph.ports import PathError, as_arguments
from designer.interrupts import interruptibly
from designer.runs.errors import CallAbandoned
from designer.runs.pauses import PAUSES
from designer.runs.trace import Trace
from designer.state.context import Context

if TYPE_CHECKING:
    from concurrent.futures import Future

Submit = Callable[[Trace, partial[object]], Awaitable[object]]

_SHORTEST_WAIT_SECONDS = 0.01


class AwaitableFuture:
    """A future as an awaitable. Closing it, as one closes a coroutine that never began, cancels the future."""

    def __init__(self, future: "Future[Any]", unpack: Callable[[Any], Any] | None = None) -> None:
        self._future, self._unpack = future, unpack

    def __await__(self) -> Any:
        from asyncio import wrap_future

        result = yield from wrap_future(self._future).__await__()
        return result if self._unpack is None else self._unpack(result)

    def close(self) -> None:
        self._future.cancel()


def call(task: Task, trace: Trace, callee: Callee, root: Instance, submit: Submit | None, *, streams: bool) -> object:
    """The output, or an awaitable of it. `submit`, if given, takes the call."""
    args, kwargs = as_arguments(trace.input_)
    asker = None
    if callee.context is not None:
        asker = Asker(task, trace)
        trace.context = Context(task.frame.instance, root, trace.emit, task.attempt, asker.ask, task.visit)
        callee.context.insert(trace.context, args, kwargs)
    work, timeout = partial(callee.func, *args, **kwargs), task.node.policy.timeout
    if submit is None and timeout is None and not streams and not attached_wrappers():
        return interruptibly(work) if asker is None else inside(asker, work)
    if asker is not None:
        work = partial(inside, asker, work)
    if submit is not None:
        output: object = submit(trace, work)
    elif needs_own_thread(task, callee, streams=streams):
        output = on_thread(wrapped(trace, work), trace)
    else:
        output = wrapped(trace, work if asker else partial(interruptibly, work), is_async=callee.is_async)()
    return output if timeout is None else _within(timeout, output)


def needs_own_thread(task: Task, callee: Callee, *, streams: bool) -> bool:
    """Only from another thread can a blocking call be given up on, or its chunks be passed on while it runs."""
    return not callee.is_async and (task.node.policy.timeout is not None or (streams and callee.context is not None))


def failure(task: Task, trace: Trace, cause: BaseException) -> BaseException:
    """The error to raise for what a call raised. An interrupt stays as it is."""
    if not (isinstance(cause, Exception) or type(cause).__name__ == "CancelledError"):
        return cause
    give_up_on(trace)
    cause = without_our_frames(cause)
    message = f"Node {task.name!r} raised {describe(cause)}"
    if isinstance(cause, ShippingError | NodeTimeout | CallAbandoned):
        message = f"Node {task.name!r} failed: {cause}"
    elif isinstance(cause, PathError) and cause.__traceback__ and not cause.__traceback__.tb_next:
        message = f"Node {task.name!r} cannot be called: {cause}"
    elif isinstance(cause, TypeError) and cause.__traceback__ is None:
        ports = f"the ports {listing(trace.input_)}" if trace.input_ else "no ports"
        message += f". It was given {ports}; edges name them, as in 'a->{task.node.name}(x=field)'."
    if handled := trace.handled_errors:
        message += f" in its fallback, which was called for a {handled[0].type}"
    elif attempts := len(trace.failed_attempts):
        message += f" (attempt {attempts + 1} of {attempts + 1})"
    error = task.error(NodeError, message)
    error.__cause__ = cause
    return error


async def after(seconds: float, value: object) -> object:
    from asyncio import sleep

    return await sleep(seconds, value)


async def _within(seconds: float, output: object) -> object:
    import asyncio

    loop, pauses = asyncio.get_running_loop(), PAUSES.get()
    clock = loop.time if pauses is None else pauses.clock
    limit, deadline = asyncio.timeout(None), clock() + seconds
    timer: asyncio.TimerHandle

    def expire_if_due() -> None:
        nonlocal timer
        if (left := deadline - clock()) > 0:  # The run has stood still in the debugger, and perhaps still does.
            timer = loop.call_later(max(left, _SHORTEST_WAIT_SECONDS), expire_if_due)
        else:
            limit.reschedule(loop.time())

    timer = loop.call_later(seconds, expire_if_due)
    try:
        async with limit:
            return await resolved(output)
    except TimeoutError:
        if not limit.expired():
            raise
        raise NodeTimeout(f"it gave no result within its timeout of {seconds:g} s.") from None
    finally:
        timer.cancel()


def for_a_future(work: Callable[[], object]) -> object:
    """An asyncio future refuses to hold a StopIteration, and then never ends."""
    try:
        return work()
    except StopIteration as error:
        raise RuntimeError("the function raised StopIteration") from error


def on_thread(work: Callable[[], object], trace: Trace) -> Awaitable[object]:
    from concurrent.futures import Future

    future: Future[object] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(for_a_future(work))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), name=f"designer {trace.name}", daemon=True).start()
    return AwaitableFuture(future)
