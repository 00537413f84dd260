"""Condition: a test on a node's output, with a mapping, a name, and & and |."""

import re
from collections.abc import Callable
from typing import Any

from designer.dsl.labels import condition_label
from designer.errors import UsageError
from designer.graph.grammar import parse_mapping
from designer.graph.ports import PathError, Ports, as_arguments, compile_mapping
from designer.state.context import Context, context_parameter, with_context


class Condition:
    """Build a condition for an edge, from a function or a regular expression. Combine several with ``&`` and ``|``.

    A regular expression is true if it is found anywhere in the node's output, and false if that is not a string.
    `mapping` picks the arguments of `func` from the output, as an edge's brackets do: ``"0=result.score"``. If that
    part is missing, the condition is false. `name` is the edge's label.
    """

    def __init__(self, func: Callable[..., Any] | str, mapping: str | None = None, name: str | None = None) -> None:
        self.func = func
        self.mapping = mapping
        self.name = name or (func if isinstance(func, str) else condition_label(func)) or ""
        self._test = _search(func) if isinstance(func, str) else func
        if not callable(self._test):
            raise UsageError(f"A Condition takes a function or a regular expression, not a {type(func).__name__}.")
        self._deliver = None if mapping is None else compile_mapping(parse_mapping(mapping))
        self._with_context = with_context(self._test)
        self._context_parameter = context_parameter(self._test) if self._with_context else None
        self.wants_context = self._with_context is not None

    def _settings_(self) -> dict[str, object]:
        return {"func": self.func, "mapping": self.mapping}

    def __call__(self, value: object, ctx: Context | None = None) -> Any:
        if self._deliver is None:
            return self._with_context(value, ctx) if self._with_context else self._test(value)
        ports: Ports = {}
        try:
            self._deliver(value, ports)
        except PathError:
            return False
        args, kwargs = as_arguments(ports)
        if self._context_parameter is not None and ctx is not None:
            self._context_parameter.insert(ctx, args, kwargs)
        return self._test(*args, **kwargs)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"Condition({self.name})"

    def __and__(self, other: Callable[..., object]) -> "Condition":
        return _combine(self, "&", other)

    def __or__(self, other: Callable[..., object]) -> "Condition":
        return _combine(self, "|", other)

    def __rand__(self, other: Callable[..., object]) -> "Condition":
        return _combine(other, "&", self)

    def __ror__(self, other: Callable[..., object]) -> "Condition":
        return _combine(other, "|", self)


def _combine(one: Callable[..., object], operator: str, other: Callable[..., object]) -> Condition:
    left, right = (each if isinstance(each, Condition) else Condition(each) for each in (one, other))

    def test(value: object, ctx: Context | None = None) -> Any:
        first = left(value, ctx)
        # Anything but a bool is passed on, for the engine to refuse.
        return right(value, ctx) if first is (operator == "&") else first

    wants_context = left.wants_context or right.wants_context
    return Condition(test if wants_context else lambda value: test(value), name=f"({left} {operator} {right})")


def _search(pattern: str) -> Callable[..., bool]:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise UsageError(f"{pattern!r} is not a regular expression: {error}. re.escape() makes text literal.") from None

    def found(*args: object, **kwargs: object) -> bool:
        (text,) = *args, *kwargs.values()
        return isinstance(text, str) and compiled.search(text) is not None

    return found
