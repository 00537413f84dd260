"""Look at a graph's functions and conditions without running any of their code, such as a property."""

import ast
from inspect import getattr_static
from types import FunctionType, MethodType
from typing import cast


class Written:
    """In a graph that was parsed and not run, what stands for a function."""

    node: ast.expr | None


def attribute(thing: object, name: str, default: object = None) -> object:
    if type(thing) is MethodType:
        thing = thing.__func__
    # These two are most of what there is to look at, and getattr_static is slow.
    if thing is None or type(thing) is str:
        return default
    if type(thing) is FunctionType:
        return thing.__name__ if name == "__name__" else vars(thing).get(name, default)
    return getattr_static(thing, name, default)


def expression_of(thing: object) -> ast.expr | None:
    return cast(Written, thing).node if issubclass(type(thing), Written) else None
