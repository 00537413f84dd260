"""Whether two functions, or callable objects, would do the same."""

from functools import partial
from types import CodeType, FunctionType, MethodType

from designer.values.frozen import same
from designer.values.functions import bound_values
from designer.values.tracker import Tracker


def attributes(func: object) -> dict[str, object]:
    names = [name for cls in type(func).__mro__ for name in vars(cls).get("__slots__", ()) if not name.startswith("__")]
    return {**getattr(func, "__dict__", {}), **{name: getattr(func, name) for name in names if hasattr(func, name)}}


def same_code(one: object, other: object) -> bool:
    """Running a cell again makes new objects for unchanged text, and those are no change."""
    if one is other:
        return True
    if isinstance(one, MethodType) and isinstance(other, MethodType):
        return same_code(one.__func__, other.__func__) and same_code(one.__self__, other.__self__)
    if isinstance(one, FunctionType) and isinstance(other, FunctionType):
        ours, theirs = (list(bound_values(each).values()) for each in (one, other))
        return essence(one.__code__) == essence(other.__code__) and same_data(ours, theirs)
    if isinstance(one, partial) and isinstance(other, partial):
        return same_code(one.func, other.func) and same_data([one.args, one.keywords], [other.args, other.keywords])
    has_settings = type(one) is type(other) and hasattr(one, "__dict__") and not isinstance(one, type)
    return same_data(attributes(one), attributes(other)) if has_settings else same_data(one, other)


def essence(code: CodeType) -> tuple[object, ...]:
    """What the code does, without where it was written."""
    return code.co_code, tuple(map(_constant, code.co_consts)), code.co_names, code.co_varnames


def _constant(value: object) -> object:
    if isinstance(value, frozenset):  # Its order differs from one process to the next.
        return sorted(map(repr, value))
    return essence(value) if isinstance(value, CodeType) else repr(value)


def same_data(one: object, other: object) -> bool:
    tracker = Tracker()
    return one is other or same(tracker.freeze(one), tracker.freeze(other))
