"""Hear of each line that the user's code is about to run: through `sys.monitoring`, or `sys.settrace` in Python 3.11.

Nothing is traced while nobody listens. Coverage and other debuggers go on hearing all that they did.
"""

import sys
import threading
from collections.abc import Callable, Set
from contextvars import ContextVar
from functools import cache, lru_cache, partial, wraps
from types import CodeType, FrameType
from typing import Any, Protocol

from designer.debug.frames import is_own, own_stack, real_path
from designer.errors import UsageError
from designer.runs.handed_on import HANDED_ON

Line = tuple[str, int]
"""A file's real path, and a line in it."""


class Listener(Protocol):
    @property
    def lines(self) -> Set[Line] | None:
        """Those that it needs to hear of. None for all."""

    def at_line(self, frame: FrameType) -> None:
        """Called on the thread that runs the line. It may block, or raise into that code."""


LISTENER: ContextVar[Listener | None] = ContextVar("designer_line_listener", default=None)
"""Who hears of the lines that run in this context."""
HANDED_ON.append(LISTENER)

_listening: set[Listener] = set()
_lock = threading.Lock()


def listen(listener: Listener) -> None:
    """Call it on each thread that is to be heard, and again when the listener's `lines` have changed."""
    with _lock:
        _listening.add(listener)
        _source.switch_on(listener.lines)


def stop_listening(listener: Listener) -> None:
    with _lock:
        if listener in _listening:
            _listening.remove(listener)
            if not _listening:
                _source.switch_off()


if sys.version_info >= (3, 12):

    class _Monitoring:
        """A line that no listener needs is switched off when it first runs, and is then as fast as ever."""

        _UNRESERVED_TOOLS = (4, 3)

        def __init__(self) -> None:
            self._tool: int | None = None
            self._still_on: set[Line] = set()

        def switch_on(self, lines: Set[Line] | None) -> None:
            events = sys.monitoring.events
            if self._tool is None:
                self._tool = self._free_tool()
                sys.monitoring.use_tool_id(self._tool, "designer")
                sys.monitoring.register_callback(self._tool, events.LINE, self._on_line)
                sys.monitoring.register_callback(self._tool, events.PY_START, self._on_start)
            sys.monitoring.set_events(self._tool, events.LINE | events.PY_START)
            if lines is None or not lines <= self._still_on:
                self._still_on |= lines or set()
                sys.monitoring.restart_events()

        def switch_off(self) -> None:
            assert self._tool is not None
            sys.monitoring.set_events(self._tool, 0)

        def mend(self) -> None:
            """A callback that raises stays registered."""

        def _free_tool(self) -> int:
            for tool in self._UNRESERVED_TOOLS:
                if sys.monitoring.get_tool(tool) is None:
                    return tool
            taken = " and ".join(str(sys.monitoring.get_tool(tool)) for tool in self._UNRESERVED_TOOLS)
            raise UsageError(f"The debugger cannot stop at lines while {taken} use the free places in sys.monitoring.")

        def _is_needed(self, code: CodeType, number: int) -> bool:
            if not is_own(code):
                return False
            line = (real_path(code.co_filename), number)
            if any((lines := each.lines) is None or line in lines for each in list(_listening)):
                return True
            self._still_on.discard(line)
            return False

        def _on_start(self, code: CodeType, offset: int) -> object:
            """Since 3.13, a body on the line of its `lambda` or `def` has a LINE event only while this one is on."""
            return None if self._is_needed(code, code.co_firstlineno) else sys.monitoring.DISABLE

        def _on_line(self, code: CodeType, number: int) -> object:
            if not self._is_needed(code, number):
                return sys.monitoring.DISABLE
            if (listener := LISTENER.get()) is not None:
                listener.at_line(sys._getframe(1))
            return None

    _source = _Monitoring()

else:

    class _Tracing:
        """A thread has one trace function, so ours passes each event on to the one that it replaced."""

        def __init__(self) -> None:
            self._this_thread = threading.local()
            self._for_new_threads: Any = None

        def switch_on(self, lines: Set[Line] | None) -> None:
            if threading.gettrace() != self._on_new_thread:
                self._for_new_threads = threading.gettrace()
                threading.settrace(self._on_new_thread)
            _trace_pools()
            self.trace_this_thread()

        def trace_this_thread(self) -> None:
            if not isinstance(sys.gettrace(), _ThreadTracer):
                self._this_thread.tracer = _ThreadTracer(sys.gettrace())
                sys.settrace(self._this_thread.tracer)
            for frame in own_stack(sys._getframe()):
                if not isinstance(frame.f_trace, _FrameTracer):
                    frame.f_trace = _FrameTracer(frame.f_trace)

        def switch_off(self) -> None:
            """Each thread's tracer removes itself at its next event."""
            if threading.gettrace() == self._on_new_thread:
                threading.settrace(self._for_new_threads)

        def mend(self) -> None:
            if sys.gettrace() is None:
                sys.settrace(getattr(self._this_thread, "tracer", None))

        def _on_new_thread(self, frame: FrameType, event: str, arg: object) -> Any:
            self._this_thread.tracer = tracer = _ThreadTracer(self._for_new_threads)
            sys.settrace(tracer)
            return tracer(frame, event, arg)

    @cache
    def _trace_pools() -> None:
        """Only a thread itself can set its trace function, and a pool's threads may be older than the listener."""
        from concurrent.futures import ThreadPoolExecutor

        plain_submit: Any = ThreadPoolExecutor.submit

        @wraps(plain_submit)
        def submit(pool: object, work: Callable[..., object], /, *args: object, **kwargs: object) -> object:
            if LISTENER.get() in _listening:
                _source.trace_this_thread()  # A step off the pool's thread ends in a frame that waits on this one.
                work = partial(_traced, work)
            return plain_submit(pool, work, *args, **kwargs)

        ThreadPoolExecutor.submit = submit  # type: ignore[method-assign,assignment]

    def _traced(work: Callable[..., object], /, *args: object, **kwargs: object) -> object:
        _source.trace_this_thread()
        return work(*args, **kwargs)

    class _ThreadTracer:
        def __init__(self, replaced: Any) -> None:
            self.replaced = replaced

        def __call__(self, frame: FrameType, event: str, arg: object) -> Any:
            theirs = None
            if self.replaced is not None:
                theirs = self.replaced(frame, event, arg)
                if sys.gettrace() is not self:  # Coverage installs itself anew whenever it is called.
                    self.replaced = sys.gettrace()
                    sys.settrace(self)
            if not _listening:
                sys.settrace(self.replaced)
            elif (listener := LISTENER.get()) is not None and is_own(code := frame.f_code):
                lines = listener.lines
                if lines is None or not lines.isdisjoint(_lines_in(code, code.co_filename)):
                    return _FrameTracer(theirs)
            return theirs

    @lru_cache(maxsize=4096)
    def _lines_in(code: CodeType, file: str) -> frozenset[Line]:
        """Equal code in two files is equal, so the file is part of the key."""
        return frozenset((real_path(file), line) for _, _, line in code.co_lines() if line)

    class _FrameTracer:
        def __init__(self, replaced: Any) -> None:
            self._replaced = replaced

        def __call__(self, frame: FrameType, event: str, arg: object) -> Any:
            if self._replaced is not None:
                self._replaced = self._replaced(frame, event, arg) or self._replaced
            if event == "line" and (listener := LISTENER.get()) is not None:
                listener.at_line(frame)
            if _listening:
                return self
            if isinstance(tracer := sys.gettrace(), _ThreadTracer):
                sys.settrace(tracer.replaced)
            frame.f_trace = self._replaced
            return self._replaced

    _source = _Tracing()


def mend() -> None:
    """After a listener has raised on this thread, which makes Python 3.11 remove the thread's trace function."""
    _source.mend()
