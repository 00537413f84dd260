"""Find the line of code that a line breakpoint means. Source is compiled here, never run."""

import inspect
import linecache
import os
from ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from collections.abc import Callable
from dis import get_instructions
from functools import partial
from types import CodeType

from designer.debug.frames import is_own_file
from designer.errors import UsageError, describe

Located = Callable[..., object] | CodeType | str | os.PathLike[str]
"""A function or its code, or the path of a file."""


def code_line(where: Located, line: int) -> tuple[str, int]:
    """The file and the line to stop at. A line that has no code, such as a comment, stands for the next that has."""
    if type(line) is not int:
        raise UsageError(f"A line is a number, as in a traceback, not {line!r}.")
    if isinstance(where, str | os.PathLike):
        name = os.fspath(where)
        module = _compiled(name)
        file, first, lines = module.co_filename, 1, lines_inside(module)
    else:
        code = _code_of(where)
        name, file, first, lines = code.co_qualname, code.co_filename, code.co_firstlineno, lines_of(code)
    if not is_own_file(file):
        raise UsageError(f"{name} is part of an installed library, and the debugger stops only in your own code.")
    if not lines:
        raise UsageError(f"{name} has no function to stop in.")
    if not first <= line <= max(lines):
        span = f"{name} has code on lines {min(lines)} to {max(lines)}"
        raise UsageError(f"{span}, so it cannot stop at line {line}. Lines are counted as in a traceback.")
    return file, min(each for each in lines if each >= line)


def lines_of(code: CodeType) -> set[int]:
    """Those at which a function, or one that it defines, can stop."""
    body = list(get_instructions(code))
    # What comes before the first RESUME sets the call up, and is no line.
    start = next(at for at, each in enumerate(body) if each.opname == "RESUME") + 1
    own = {each.positions.lineno for each in body[start:] if each.positions and each.positions.lineno}
    return own | lines_inside(code)


def lines_inside(code: CodeType) -> set[int]:
    """A module's or a class's own statements ran long before any node."""
    found: set[int] = set()
    for each in code.co_consts:
        if isinstance(each, CodeType):
            found |= lines_of(each) if each.co_flags & inspect.CO_NEWLOCALS else lines_inside(each)
    return found


def _compiled(file: str) -> CodeType:
    linecache.checkcache(file)
    if not (source := "".join(linecache.getlines(file))):
        raise UsageError(f"There is no Python source at {file!r}. Give a function, or the path of its file.")
    try:
        whole = os.path.abspath(file) if os.path.exists(file) else file
        code: CodeType = compile(source, whole, "exec", PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"{file} is not valid Python: {describe(error)}") from None
    return code


def _code_of(function: object) -> CodeType:
    inner = inspect.unwrap(function) if callable(function) else function
    if isinstance(inner, partial):
        return _code_of(inner.func)
    if isinstance(code := getattr(inner, "__code__", inner), CodeType):
        return code
    # A tool keeps its function as `func`.
    if callable(wrapped := getattr(inner, "func", None)):
        return _code_of(wrapped)
    if inspect.isfunction(call := inspect.getattr_static(inner, "__call__", None)):
        return _code_of(call)
    raise UsageError(f"{function!r} is not a function written in Python. Give one, or the path of its file.")
