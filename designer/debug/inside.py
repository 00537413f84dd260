"""When a run can stop inside a call: it needs a thread of its own, so that a move can return while the call waits.

A run that has no use for one stays on the thread of whoever moves it.
"""

import weakref
from collections.abc import Callable, Iterable
from contextvars import copy_context
from dis import get_instructions
from functools import lru_cache, partial
from queue import SimpleQueue
from threading import Thread
from types import CodeType, FunctionType

from designer.debug.breakpoints import ANY_TOOL, Breakpoint, Breakpoints, Stop
from designer.debug.frames import real_path
from designer.debug.functions import callables_in, functions_reached
from designer.debug.lines import lines_of
from designer.debug.prompts import route_imported_getpass
from designer.debug.target import NextCall, Target
from designer.runs.address import NodePath
from designer.runs.tool_use import tools_called_by
from designer.values.functions import codes_in

Job = Callable[[], object]

ON_A_LOOP = 'this run shares the thread of an event loop, as with thread="kernel"'
ELSEWHERE = "it runs in another process"


class Inside:
    def __init__(self, target: Target) -> None:
        self.always = False
        """Whether every move takes the run's own thread, and `input()` never asks at the terminal."""
        self._target = target
        self._has_moved_out = False
        self._code_stops: bool | None = None
        self._told: set[tuple[NodePath, tuple[Breakpoint, ...]]] = set()
        self._jobs: SimpleQueue[Job | None] | None = None

    def needs_thread(self, breakpoints: Breakpoints, *, steps_by_line: bool, is_stepping: bool) -> bool:
        """Once it has one it keeps it, since what a node opens may be tied to the thread that opened it."""
        if self._code_stops is None:
            graph = self._target.graph_at(())
            assert graph is not None
            self._code_stops = _prepare_stops_in(functions_reached(callables_in(graph)))
        is_wanted = self.always or steps_by_line or self._code_stops or _set_inside(breakpoints)
        self._has_moved_out |= bool(is_wanted or ((is_stepping or breakpoints) and self._target.wants_to_rest))
        return self._has_moved_out

    def forget_code(self) -> None:
        """The user may be about to change it."""
        self._code_stops = None

    def start(self, job: Job) -> None:
        if self._jobs is None:
            self._jobs = SimpleQueue()
            self._end_thread = weakref.finalize(self, self._jobs.put, None)
            Thread(target=_work, args=(self._jobs,), name="designer nodes", daemon=True).start()
        self._jobs.put(partial(copy_context().run, job))

    def rest(self) -> None:
        """End the thread once it is free. A later move starts another."""
        if self._jobs is not None:
            self._jobs = None
            self._end_thread()

    def missed_stop(self, breakpoints: Breakpoints, why: str | None, call: NextCall) -> Stop | None:
        """Say, once for each node, that it will not stop where the user expects. `why` holds for every call."""
        if why is None and not self._target.is_remote(call):
            return None
        path, wanted = call.address.path, _set_inside(breakpoints)
        if call.is_batch or (path, wanted) in self._told or self._target.graph_at(path) is not None:
            return None
        self._told.add((path, wanted))
        called = self._target.position.function_at(path)
        offered = tools_called_by(called)
        if offered and any(each.tool in (*offered, ANY_TOOL) for each in wanted):
            message = f"Paused before {call.address}. It cannot stop at a tool, because {why or ELSEWHERE}."
            return Stop("unreachable", message)
        for function in functions_reached([called]):
            met = next((each for each in wanted if _is_in(function, each)), None)
            if met or "breakpoint" in _stopping_names(function.__code__):
                missed = f"{f'line {met.line}' if met else 'the breakpoint()'} of {function.__name__}"
                message = f"Paused before {call.address}. It cannot stop at {missed}, because {why or ELSEWHERE}."
                return Stop("unreachable", message)
        return None


def _set_inside(breakpoints: Breakpoints) -> tuple[Breakpoint, ...]:
    return tuple(each for each in breakpoints if each.enabled and each.is_inside)


def _is_in(function: FunctionType, breakpoint: Breakpoint) -> bool:
    code, file = function.__code__, breakpoint.file
    return file is not None and real_path(file) == real_path(code.co_filename) and breakpoint.line in lines_of(code)


def _prepare_stops_in(functions: Iterable[FunctionType]) -> bool:
    """True if any of them stops by itself."""
    stopping = [each for each in functions if _stopping_names(each.__code__)]
    for each in stopping:
        route_imported_getpass(each.__globals__)
    return bool(stopping)


@lru_cache(maxsize=4096)
def _stopping_names(function: CodeType) -> frozenset[str]:
    """Which of `breakpoint`, `input` and `getpass` it uses."""
    found: set[str] = set()
    for code in codes_in(function):
        found |= {"getpass"}.intersection(code.co_names)
        if wanted := {"breakpoint", "input"}.intersection(code.co_names):
            found |= wanted & {each.argval for each in get_instructions(code) if each.opname == "LOAD_GLOBAL"}
    return frozenset(found)


def _work(jobs: "SimpleQueue[Job | None]") -> None:
    while job := jobs.get():
        job()
        del job  # It holds the run, which must be free to go while this thread waits.
