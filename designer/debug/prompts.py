"""Make `input()`, `getpass()` and `breakpoint()` stop a debugged run in place. Anywhere else they do what they did."""

import builtins
import getpass
import os
import sys
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, field
from functools import partial, update_wrapper
from itertools import count
from typing import Any

from designer.debug.breakpoints import Stop
from designer.debug.holds import DebuggedCall, debugged_call
from designer.debug.line_stops import stop_at


@dataclass(eq=False)
class Prompt:
    """The `subject` of a call that waits in `input()`, or with `is_secret`, in `getpass()`."""

    text: str
    is_secret: bool
    original: Callable[[], str] = field(repr=False)
    answer: str = field(default="", repr=False)
    number: int = field(default_factory=count(1).__next__, repr=False)

    def try_outside(self) -> bool:
        """Ask where Python would have: at the terminal, or under the cell. False if there is nobody there to ask."""
        try:
            self.answer = self.original()
        except (EOFError, OSError, NotImplementedError):
            return False
        return True


Substitute = Callable[..., object]
"""Takes the debugged call, the original with its arguments bound, and those arguments."""


class _Routed:
    def __init__(self, original: Callable[..., object], substitute: Substitute) -> None:
        update_wrapper(self, original, updated=())
        self._original, self._substitute = original, substitute

    def __call__(self, *args: object, **kwargs: object) -> object:
        call = debugged_call()
        if call is None or not call.can_hold:
            return self._original(*args, **kwargs)
        return self._substitute(call, partial(self._original, *args, **kwargs), *args, **kwargs)

    def __reduce__(self) -> tuple[object, ...]:
        return partial, (self._original,)


def route_input(original: Callable[..., object]) -> Callable[..., object]:
    return original if isinstance(original, _Routed) else _Routed(original, _input)


def route_getpass(original: Callable[..., object]) -> Callable[..., object]:
    return original if isinstance(original, _Routed) else _Routed(original, _getpass)


def route_builtins() -> None:
    """Done for each call, because a notebook's kernel puts its own in their place for each cell."""
    builtins.input = route_input(builtins.input)  # type: ignore[assignment]
    getpass.getpass = route_getpass(getpass.getpass)  # type: ignore[assignment]
    if not isinstance(sys.breakpointhook, _Routed):
        sys.breakpointhook = _Routed(sys.breakpointhook, _breakpoint)


def route_imported_getpass(namespace: MutableMapping[str, Any]) -> None:
    """After ``from getpass import getpass``, a module no longer looks the function up."""
    found = namespace.get("getpass")
    if callable(found) and getattr(found, "__module__", None) != namespace.get("__name__"):
        namespace["getpass"] = route_getpass(found)


def _input(call: DebuggedCall, outside: Callable[[], str], prompt: object = "") -> str:
    return _ask(call, Prompt(str(prompt), False, outside))


def _getpass(call: DebuggedCall, outside: Callable[[], str], prompt: object = "Password: ", *_: Any, **__: Any) -> str:
    return _ask(call, Prompt(str(prompt), True, outside))


def _breakpoint(call: DebuggedCall, outside: Callable[[], object], /, *_: object, **__: object) -> object:
    if os.environ.get("PYTHONBREAKPOINT") == "0":
        return outside()
    call.hold(stop_at(call, sys._getframe(2)))  # The frame between is that of `_Routed`.
    return None


def _ask(call: DebuggedCall, prompt: Prompt) -> str:
    call.hold(Stop("input", f"Waiting for input in {call.address}"), prompt)
    if call.note is not None:
        call.note("stdout", f"{prompt.text}{'' if prompt.is_secret else prompt.answer}\n")
        if not prompt.is_secret:
            call.note("typed", [prompt.text, prompt.answer])
    return prompt.answer
