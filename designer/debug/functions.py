"""Find the user's own functions behind a node, and those that they call, by looking at objects and running nothing."""

import gc
from collections.abc import Iterable, Iterator, Mapping
from inspect import getattr_static
from itertools import islice
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, TypeGuard

from designer.debug.frames import is_own
from designer.graph import Graph
from designer.values.functions import closure_of, codes_in, names_used

_MOST_OBJECTS = 3_000
_DEEPEST_IN_A_LIBRARY = 6
"""From an agent's bound method to a tool's function."""
_DEEPEST_IN_A_VARIABLE = 3
"""From a dict of tools to a decorated tool's function."""
_METHOD_KINDS = (FunctionType, staticmethod, classmethod, property)


def functions_behind(called: object) -> list[FunctionType]:
    """A function itself; or those that a decorator, a partial or a library's object, such as an agent, holds."""
    return _held_by(called, _DEEPEST_IN_A_LIBRARY)


def conditions_of(graph: Graph, node: str) -> list[object]:
    conditions = [each.cond for each in graph.outgoing[node]] + [each.cond for each in graph.writes[node]]
    return [each for each in (*conditions, *graph.nodes[node].unknown_exits) if each is not None]


def callables_in(graph: Graph) -> Iterator[object]:
    """What its nodes and conditions call, at every depth."""
    for name, node in graph.nodes.items():
        yield from [node.func] if node.nested is None else callables_in(node.nested)
        yield from [] if node.fallback is None else [node.fallback]
        yield from conditions_of(graph, name)


def functions_reached(callables: Iterable[object]) -> list[FunctionType]:
    """The functions behind these, then those that they name, nearest first."""
    callables = list({id(each): each for each in callables}.values())
    found = list(dict.fromkeys(function for each in callables for function in functions_behind(each)))
    selves = [each.__self__ if type(each) is MethodType else each for each in callables]
    selves = [each for each in selves if type(each) is not FunctionType]
    known, opened = set(found), set[int]()
    for function in found:
        for value in _named_by(function, selves):
            if id(value) not in opened:
                opened.add(id(value))
                helpers = [each for each in _held_by(value, _DEEPEST_IN_A_VARIABLE) if each not in known]
                known.update(helpers)
                found += helpers
    return found


def span_of(code: CodeType) -> range:
    """From its first decorator to its last bracket."""
    ends = (end for each in codes_in(code) for _, end, _, _ in each.co_positions() if end)
    return range(code.co_firstlineno, max(ends, default=code.co_firstlineno) + 1)


def _named_by(function: FunctionType, selves: list[object]) -> list[object]:
    """Its variables from outside, and the methods by any name in it that they or its own object have."""
    names = names_used(function.__code__)
    values = list(closure_of(function).values())
    values += [function.__globals__[name] for name in names if name in function.__globals__]
    owners = [*values, *(selves if "." in function.__qualname__ else ())]
    members = [home[name] for owner in owners for home in _homes_of(owner) for name in names if name in home]
    members += [getattr_static(each, "__init__") for each in values if issubclass(type(each), type)]
    return [*values, *(each for each in members if type(each) in _METHOD_KINDS)]


def _homes_of(owner: Any) -> list[Mapping[str, object]]:
    """Where the functions of a module, a class or an instance are kept."""
    if type(owner) is ModuleType:
        return [vars(owner)]
    return [vars(base) for base in type.mro(owner if issubclass(type(owner), type) else type(owner))]


def _is_users(value: object) -> TypeGuard[FunctionType]:
    return type(value) is FunctionType and is_own(value.__code__)


def _held_by(holder: object, deepest: int) -> list[FunctionType]:
    found: list[FunctionType] = []
    level, seen = [holder], {id(holder)}
    for _ in range(deepest + 1):
        found += [each for value in level if _is_users(value) for each in _unwrapped(value)]
        parts = (part for value in level if not _is_users(value) for part in _parts_of(value))
        fresh = (part for part in islice(parts, _MOST_OBJECTS) if gc.is_tracked(part) and id(part) not in seen)
        level = list(fresh)
        seen.update(map(id, level))
    return list(dict.fromkeys(found))


def _unwrapped(function: FunctionType) -> list[FunctionType]:
    """What the user's own decorator wraps comes before the wrapper."""
    chain = [function]
    while type(inner := vars(chain[0]).get("__wrapped__")) is FunctionType and inner not in chain:
        chain.insert(0, inner)
    return list(filter(_is_users, chain))


def _parts_of(value: object) -> list[object]:
    if type(value) is FunctionType:
        return [*vars(value).values(), *closure_of(value).values()]
    if type(value) is MethodType:
        return [value.__func__] if _is_users(value.__func__) else [value.__func__, value.__self__]
    if issubclass(type(value), type | ModuleType | FrameType) or (type(value) is dict and "__builtins__" in value):
        return []
    call = getattr_static(type(value), "__call__", None) if callable(value) else None
    return [call] if _is_users(call) else gc.get_referents(value)
