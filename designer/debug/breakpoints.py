"""Breakpoints. They name nodes and keys, not objects, so they last across edits, reloads and debuggers."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from operator import attrgetter
from typing import Literal, NamedTuple

from designer.debug.anchors import Anchor
from designer.debug.expressions import compile_expression
from designer.debug.lines import Located, code_line
from designer.errors import UsageError, describe
from designer.runs.address import Address, NodeName, NodePath

_SETTINGS = attrgetter("path", "after", "when", "visit", "key", "file", "line", "tool", "on_error")
ANY_TOOL = "*"

StopReason = Literal[
    "start", "step", "pause", "breakpoint", "change", "bad-condition", "limit", "rewind", "break", "error", "end",
    "line", "input", "unreachable", "entangled",
]  # fmt: skip


class Stop(NamedTuple):
    """Why the debugger is not running.

    `message` says it in a sentence, and `reason` in a word, such as "step", "breakpoint", "error" or "end".
    `breakpoint` is the `Breakpoint` that stopped the run, if one did.
    """

    reason: StopReason
    message: str
    breakpoint: "Breakpoint | None" = None


@dataclass(eq=False)
class Breakpoint:
    """A place to stop, as `Debugger.break_at` and the like return it. Set `enabled` to False to switch it off.

    It stops before the node `path`, or `after` it, if the condition `when` and the number `visit` allow. With `key`, it
    stops at a change to that state key instead. With `file`, it stops at that `line`. With `tool`, it stops at each
    call of that tool, or with `on_error` too, at each that fails.
    """

    id: int
    path: NodePath
    after: bool = False
    when: str | None = None
    visit: int | None = None
    key: str | None = None
    enabled: bool = True
    file: str | None = None
    line: int | None = None
    tool: str | None = None
    on_error: bool = False
    anchor: Anchor | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return self._described(".".join(self.path))

    @property
    def is_inside(self) -> bool:
        """Whether it stops a call half-way."""
        return self.file is not None or self.tool is not None

    def check(self, place: Address, names: Callable[[str], dict[str, object]]) -> Stop | None:
        """The stop that it makes at one call of its node or graph. `names` gives what an expression can use there."""
        try:
            if self.when and not eval(compile_expression(self.when), names(self.when)):
                return None
        except Exception as error:
            message = f"Paused {self._described(str(place))}, which raised {describe(error)}"
            return Stop("bad-condition", message, self)
        if self.key is not None:
            return Stop("change", f"Paused: {place.inner(self.key)} changed", self)
        return Stop("breakpoint", f"Paused {self._described(str(place))}", self)

    def _described(self, name: str) -> str:
        if self.file is not None:
            place = f"{f'in {name}, ' if name else ''}at line {self.line} of {os.path.basename(self.file)}"
        elif self.tool is not None:
            moment = "on an error of" if self.on_error else "after" if self.after else "before"
            tool = "any tool" if self.tool == ANY_TOOL else f"the tool {self.tool}"
            place = f"{f'in {name}, ' if name else ''}{moment} {tool}"
        elif self.key is not None:
            place = f"when {name}{'.' if name else ''}{self.key} changes"
        else:
            place = f"{'after' if self.after else 'before'} {name}"
        visit = f" on visit {self.visit}" if self.visit else ""
        return f"{place}{visit}{f': {self.when}' if self.when else ''}"


class Breakpoints:
    """The breakpoints of a debugger. Iterate over them, `remove` one, or `clear` them all.

    They can be changed from any thread, also during a run. If you set `on_exception` to False, a node's failure is also
    raised to the caller of `run` or `step`.
    """

    def __init__(self) -> None:
        self.on_exception = True
        """If False, a node's failure is also raised to the caller of the action."""
        self._all: dict[int, Breakpoint] = {}
        self._ids = count(1)
        self.ids = self._all.keys()
        """Those in use, at any moment. Each step asks whether there are any, and this answers sooner than `len`."""

    def __iter__(self) -> Iterator[Breakpoint]:
        return iter(list(self._all.values()))

    def __len__(self) -> int:
        return len(self._all)

    def __getitem__(self, position: int) -> Breakpoint:
        return list(self)[position]

    def __repr__(self) -> str:
        return f"<Breakpoints: {'; '.join(map(str, self)) or 'none'}>"

    def get(self, id: int) -> Breakpoint:
        if id not in self._all:
            raise UsageError(f"There is no breakpoint with the id {id!r}.")
        return self._all[id]

    def break_at(
        self, node: NodeName, after: bool = False, when: str | None = None, visit: int | None = None
    ) -> Breakpoint:
        """`when` is an expression over `state`, its keys, `input`, the named ports, `output` and `visit`."""
        if visit is not None and (type(visit) is not int or visit < 1):
            raise UsageError(f"Visits are counted from 1, so visit cannot be {visit!r}.")
        return self._add(Breakpoint(0, _path(node), after, when or None, visit))

    def break_on_change(self, key: str, path: NodeName = (), when: str | None = None) -> Breakpoint:
        return self._add(Breakpoint(0, _path(path), True, when or None, key=key))

    def break_at_line(self, function: Located, line: int, when: str | None = None) -> Breakpoint:
        """`when` is an expression over the names that the line's own code can use."""
        file, line = code_line(function, line)
        return self._add(Breakpoint(0, (), when=when or None, file=file, line=line))

    def break_at_tool(self, tool: str = ANY_TOOL, after: bool = False, when: str | None = None) -> Breakpoint:
        """`when` is an expression over the tool's arguments, `output`, `error` and the state."""
        return self._add(Breakpoint(0, (), after, when or None, tool=_tool_name(tool)))

    def break_on_tool_error(self, tool: str = ANY_TOOL, when: str | None = None) -> Breakpoint:
        return self._add(Breakpoint(0, (), True, when or None, tool=_tool_name(tool), on_error=True))

    def remove(self, breakpoint: Breakpoint | int) -> None:
        """Remove a breakpoint, given itself or its id."""
        del self._all[self.get(breakpoint if isinstance(breakpoint, int) else breakpoint.id).id]

    def clear(self) -> None:
        """Remove all the breakpoints."""
        self._all.clear()

    def _add(self, new: Breakpoint) -> Breakpoint:
        if new.when is not None:
            compile_expression(new.when)
        for old in self:
            if _SETTINGS(old) == _SETTINGS(new):
                old.enabled = True
                return old
        new.id = next(self._ids)
        self._all[new.id] = new
        return new


def _tool_name(tool: object) -> str:
    if not isinstance(tool, str) or not re.fullmatch(r"[\w-]+|\*", tool):
        raise UsageError(f"{tool!r} is not the name of a tool. Give one, or {ANY_TOOL!r} for any.")
    return tool


def _path(node: NodeName) -> NodePath:
    return tuple(node.split(".")) if isinstance(node, str) else tuple(node)
