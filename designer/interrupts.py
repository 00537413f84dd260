"""Let Ctrl-C stop a run only where the run can go on from.

While an `uninterrupted` function is under way, a first Ctrl-C is held. It is passed to the program's own handler at
the next safe point: when the user's code is called `interruptibly`, at a yield, or when the outermost such function
ends. A second one is never held. The handler reads where it is from the stack, so a step pays nothing to say so.
"""

import sys

# The functions of `signal` wrap these in enums, which takes longer than a whole step.
from _signal import SIGINT, getsignal, signal  # type: ignore[import-not-found]
from collections.abc import Callable, Generator, Iterator
from functools import wraps
from threading import get_ident
from types import CodeType, FrameType
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_GUARDED: set[CodeType] = set()
_held: list["_Handler"] = []
put_off: list[None] = []
"""Not empty if the program's handler has left a Ctrl-C to an event loop, which must then be given a turn."""
_TURNS_TO_CANCEL = 5
"""ipykernel goes through a chain of callbacks before it cancels the cell."""


def uninterrupted(func: Callable[P, T]) -> Callable[P, T]:
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            _install()
            return func(*args, **kwargs)
        finally:
            _leave(sys._getframe().f_back)

    _GUARDED.add(guarded.__code__)
    return wraps(func)(guarded)


def uninterrupted_inside(func: Callable[P, T]) -> Callable[P, T]:
    """For our own work, when a library that was called `interruptibly` calls back. It costs nothing."""
    _GUARDED.add(func.__code__)
    return func


def uninterrupted_between_yields(func: Callable[P, Generator[T, None, None]]) -> Callable[P, Generator[T, None, None]]:
    """For a generator function. An interrupt that was held is raised inside it, at its next yield."""

    @wraps(func)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> Generator[T, None, None]:
        steps = func(*args, **kwargs)
        try:
            hears_signals = _install()
            for item in steps:
                if _held:
                    _release()
                yield item
                # A notebook sets the handler anew for each cell.
                if hears_signals and type(getsignal(SIGINT)) is not _Handler:
                    _install()
        except BaseException as error:
            steps.throw(error)
        finally:
            _leave(sys._getframe())
            _release()

    _GUARDED.add(func.__code__)
    return guarded


def interruptibly(func: Callable[..., T], *args: Any) -> T:
    """Call what Ctrl-C must break into at once: a user's function, or a wait."""
    if _held:
        _release()
    return func(*args)


def interruptibly_on(func: Callable[[Any], T], value: object) -> T:
    """The same with one argument, which Python passes on much faster than `*args`."""
    if _held:
        _release()
    return func(value)


_UNGUARDED = {interruptibly.__code__, interruptibly_on.__code__}


async def let_cancellation_in() -> None:
    from asyncio import sleep

    put_off.clear()
    for _ in range(_TURNS_TO_CANCEL):
        await sleep(0)


class _Handler:
    def __init__(self, previous: Callable[[int, FrameType | None], object]) -> None:
        self.previous = previous
        self.thread = get_ident()
        self._is_stopping = False
        self._has_put_off = False

    def __call__(self, number: int, frame: FrameType | None) -> None:
        innermost = next((code for code in _stack(frame) if code in _GUARDED or code in _UNGUARDED), None)
        if innermost in _GUARDED and not (_held or self._is_stopping):
            _held.append(self)
            return
        _leave(frame)
        _release()
        is_second = self._has_put_off and bool(put_off)
        self.pass_on(frame)
        if is_second and innermost in _UNGUARDED:
            raise KeyboardInterrupt  # A call that blocks the loop keeps the cancellation out.

    def pass_on(self, frame: FrameType | None) -> None:
        self._is_stopping = True
        self.previous(SIGINT, frame)
        self._is_stopping = False  # It raised nothing. That of asyncio, for one, cancels a task instead.
        asyncio = sys.modules.get("asyncio")
        if asyncio is not None and (loop := asyncio._get_running_loop()) is not None:
            self._has_put_off = True
            put_off[:] = [None]
            # ipykernel schedules the cancellation without waking a loop that waits.
            loop.call_soon_threadsafe(bool)


def _install() -> bool:
    """False where no handler runs: off the main thread, or if the signal is ignored or fatal."""
    current = getsignal(SIGINT)
    return callable(current) and _set_handler(current if type(current) is _Handler else _Handler(current))


def _leave(caller: FrameType | None) -> None:
    """Give Ctrl-C back to the program, unless the caller is itself guarded."""
    if _GUARDED.isdisjoint(_stack(caller)):
        if type(current := getsignal(SIGINT)) is _Handler:
            _set_handler(current.previous)
        _release()


def _set_handler(handler: object) -> bool:
    try:
        signal(SIGINT, handler)
    except ValueError:  # This is not the main thread.
        return False
    return True


def _release() -> None:
    if [handler for handler in _held if handler.thread == get_ident()]:
        _held.pop().pass_on(sys._getframe())


def _stack(frame: FrameType | None) -> Iterator[CodeType]:
    while frame is not None:
        yield frame.f_code
        frame = frame.f_back
