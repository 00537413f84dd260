"""Answer the parser's questions from live objects, without running any code of theirs."""

import builtins
import inspect
import re
import sys
import types
from collections.abc import Mapping
from typing import Any, get_args

from pydantic import BaseModel

from designer.graph import Graph
from designer.source.names import LANGUAGE
from designer.source.resolver import Parameter, Signature, Symbol

_MISSING: Any = object()
_CONTEXT = re.compile(r"""(?:Optional\[|Annotated\[|None\s*\|\s*|['"])*(?:\w+\.)*Context\b""")


def names_context(annotation: str) -> bool:
    """Whether an annotation, as text, asks for the run's `Context`."""
    return _CONTEXT.match(annotation) is not None


class NamespaceResolver:
    """A `Resolver` over a dict of names, such as a kernel's. It sees later changes to the dict."""

    def __init__(self, namespace: Mapping[str, object]) -> None:
        self._namespace = namespace

    def resolve(self, name: str) -> Symbol | None:
        root, *attributes = name.split(".")
        value = self._namespace.get(root, vars(builtins).get(root, _MISSING))
        for attribute in attributes:
            if value is _MISSING:
                break
            if not _is(value, types.ModuleType):
                return Symbol()  # Looking further could call a property.
            members = vars(value)
            if attribute not in members and "__getattr__" in members:
                return Symbol()
            value = members.get(attribute, _MISSING)
        return None if value is _MISSING else _describe(value)


def _is(value: object, kind: type) -> bool:
    """Unlike isinstance, this never asks the value for its ``__class__``."""
    return issubclass(type(value), kind)


def _describe(value: Any) -> Symbol:
    ours = vars(sys.modules["designer"])
    graph = inspect.getattr_static(value, "graph", None)
    if _is(graph, types.MemberDescriptorType) and not _is(value, type):
        graph = inspect.getattr_static(value, "graph").__get__(value) if _is_ours(type(value)) else None
    model = value if _is(value, type) else type(value)
    is_model = any(base is BaseModel for base in inspect.getmro(model))
    return Symbol(
        is_callable=callable(value),
        signature=_signature(value),
        graph=graph if _is(graph, Graph) else None,
        state_keys=_state_keys(model) if is_model else None,
        allows_extra_keys=is_model and model.model_config.get("extra") == "allow",
        export=next((name for name in LANGUAGE if ours.get(name, _MISSING) is value), None),
    )


def _is_ours(cls: type) -> bool:
    return cls.__module__.partition(".")[0] == "designer"


def _state_keys(model: type[BaseModel]) -> frozenset[str]:
    own = (name for base in model.__mro__ if base not in BaseModel.__mro__ for name in vars(base))
    members = (name for name in own if not name.startswith("__") and name not in ("model_config", "_abc_impl"))
    return frozenset((*model.model_fields, *model.__private_attributes__, *members))


def _signature(value: Any) -> Signature | None:
    bound = _is(value, types.MethodType)
    function = value.__func__ if bound else value
    if not _is(function, types.FunctionType) and not _is(value, type):
        function, bound = inspect.getattr_static(type(value), "__call__", None), True
    # A decorator may supply arguments itself, so what it wraps says nothing certain about its ports.
    if not _is(function, types.FunctionType) or vars(function).keys() & {"__wrapped__", "__signature__"}:
        return None
    parameters = list(inspect.signature(function).parameters.values())
    kinds = {each.kind for each in parameters}
    ports = tuple(
        Parameter(
            each.name, each.default is each.empty, each.kind != each.KEYWORD_ONLY, each.kind != each.POSITIONAL_ONLY
        )
        for each in parameters[bound:]
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and not _is_context(each.annotation)
    )
    return Signature(ports, inspect.Parameter.VAR_POSITIONAL in kinds, inspect.Parameter.VAR_KEYWORD in kinds)


def _is_context(annotation: Any) -> bool:
    if _is(annotation, str):
        return names_context(annotation)
    if _is(annotation, type):
        return any(base.__name__ == "Context" and _is_ours(base) for base in inspect.getmro(annotation))
    is_typing = type(annotation).__module__ in ("typing", "types")
    return is_typing and any(map(_is_context, (getattr(annotation, "__origin__", None), *get_args(annotation))))
