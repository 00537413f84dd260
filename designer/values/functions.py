"""What a function holds and names. Its body is never run."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any, get_type_hints


def defaults_of(func: FunctionType) -> dict[str, object]:
    parameters = func.__code__.co_varnames[: func.__code__.co_argcount]
    positional = zip(reversed(parameters), reversed(func.__defaults__ or ()), strict=False)
    return dict(positional) | (func.__kwdefaults__ or {})


def annotation_of(func: Any, parameter: inspect.Parameter) -> Any:
    """Evaluated by itself, so that a name which only a type checker knows spoils no other. `Any` if it says nothing."""
    target = inspect.unwrap(func.func if isinstance(func, partial) else func)
    if not inspect.isroutine(target):
        target = getattr(target, "__init__" if isinstance(target, type) else "__call__")
    alone = SimpleNamespace(__annotations__={parameter.name: parameter.annotation})
    try:
        annotation = get_type_hints(alone, getattr(target, "__globals__", {}), include_extras=True)[parameter.name]
    except (NameError, AttributeError, SyntaxError, TypeError):
        return Any
    return Any if annotation is parameter.empty else annotation


def closure_of(func: FunctionType) -> dict[str, object]:
    values = {}
    for name, cell in zip(func.__code__.co_freevars, func.__closure__ or (), strict=True):
        with suppress(ValueError):  # Not yet assigned.
            values[name] = cell.cell_contents
    return values


def bound_values(func: FunctionType) -> dict[str, object]:
    return defaults_of(func) | closure_of(func)


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of the functions, lambdas and comprehensions written inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def names_used(code: CodeType) -> list[str]:
    """The globals and attributes that it names at any depth, each once."""
    return list(dict.fromkeys(name for each in codes_in(code) for name in each.co_names))
