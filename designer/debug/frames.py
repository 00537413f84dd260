"""The user's own frames, of a live call or of an exception. Those of libraries, this one included, are left out."""

import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from traceback import walk_stack, walk_tb
from types import CodeType, FrameType, SimpleNamespace
from typing import Any

from designer.state.context import Context
from designer.values.copying import copy_to_look_at

_COMPREHENSIONS = frozenset({"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"})
_INSTALLED = frozenset({"site-packages", "dist-packages"})
_GENERATED = ("<frozen ", "<attrs ", "<cattrs ", "<decorator-gen-", "<template>", "<expression>")


@dataclass(frozen=True, eq=False)
class Frame:
    """One call of one of your functions, as `Debugger.frames` lists them.

    `function`, `file` and `line` are as in a traceback. `locals` and `globals` hold its variables, by name.
    """

    code: CodeType
    line: int
    locals: dict[str, Any]
    globals: Mapping[str, Any] = field(repr=False)

    def __repr__(self) -> str:
        return f"<Frame {self.function} at {self.file}:{self.line}>"

    @property
    def function(self) -> str:
        return self.code.co_name

    @property
    def file(self) -> str:
        return self.code.co_filename


def is_own(code: CodeType) -> bool:
    """Whether the user wrote it: it is in a cell, or in a file that is not installed."""
    if code.co_filename == "<string>":
        # Libraries compile code from strings, as for a dataclass or a named tuple. So does `python -c`.
        return sys.argv[:1] == ["-c"] and not code.co_name.startswith(("__", "<lambda>"))
    return is_own_file(code.co_filename)


@lru_cache(maxsize=8192)
def is_own_file(file: str) -> bool:
    if file.startswith("<"):
        return not file.startswith(_GENERATED)
    path = real_path(file)
    return not path.startswith(_library_folders()) and _INSTALLED.isdisjoint(path.split(os.sep))


@lru_cache(maxsize=8192)
def real_path(file: str) -> str:
    return file if file.startswith("<") else os.path.realpath(file)


def is_comprehension(code: CodeType) -> bool:
    return code.co_name in _COMPREHENSIONS


def own_stack(innermost: FrameType) -> list[FrameType]:
    """Outermost first."""
    return [frame for frame, _ in walk_stack(innermost) if is_own(frame.f_code)][::-1]


def frames_at(stack: list[FrameType]) -> list[Frame]:
    """Their locals are the live objects."""
    return [_read(frame, frame.f_lineno) for frame in stack]


def frames_of(error: BaseException) -> list[Frame]:
    """Outermost first. Their locals are copies, so they stay as they are when a failed call's changes are undone."""
    frames = [_read(frame, line) for frame, line in _raised_through(error) if is_own(frame.f_code)]
    copies = copied([frame.locals for frame in frames])
    return [replace(frame, locals=each) for frame, each in zip(frames, copies, strict=True)]


def copied(scopes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Copies of variables, which share what the originals share. A Context is cut off from its run, with its states."""
    values = [{name: _data_of(value) for name, value in each.items()} for each in scopes]
    with suppress(RecursionError, RuntimeError):  # Too deep to copy, or being changed by another thread.
        values = copy_to_look_at(values)
    return [
        {
            name: _cut_off(value, *copies[name]) if type(value) is Context else copies[name]
            for name, value in scope.items()
        }
        for scope, copies in zip(scopes, values, strict=True)
    ]


def _data_of(value: object) -> Any:
    return [value.owner.state, value.shared.owner.state] if type(value) is Context else value


def _cut_off(context: Context, state: object, shared: object) -> Context:
    owner = SimpleNamespace(state=state)
    return Context(owner, owner if shared is state else SimpleNamespace(state=shared), visit=context.visit)


def _raised_through(error: BaseException) -> Iterator[tuple[FrameType, int]]:
    """An error that a library raised in the place of the user's, such as a task group's, leads on to theirs."""
    seen: set[int] = set()
    link: BaseException | None = error
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        entries = list(walk_tb(link.__traceback__))
        yield from entries
        if entries and is_own(entries[-1][0].f_code):
            return
        link = link.exceptions[0] if isinstance(link, BaseExceptionGroup) else link.__cause__


def _read(frame: FrameType, line: int | None) -> Frame:
    variables = {} if frame.f_locals is frame.f_globals else dict(frame.f_locals)
    named = {name: value for name, value in variables.items() if name.isidentifier()}
    return Frame(frame.f_code, line or frame.f_code.co_firstlineno, named, frame.f_globals)


@cache
def _library_folders() -> tuple[str, ...]:
    project = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    ours = (os.path.join(project, package) for package in ("designer", "kernel_ext"))
    folders = [sysconfig.get_path("stdlib"), *ours]
    return tuple(os.path.join(real_path(folder), "") for folder in folders)
