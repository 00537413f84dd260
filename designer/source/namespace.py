"""Look at live objects, and answer the parser's questions from them, without running any of the user's code.

That rules out `getattr`, `isinstance`, `repr` and `eval` on their objects: each can reach a property, a `__getattr__`
or a `__class__` of theirs. Everything here reads dictionaries and compares types.
"""

import builtins
import functools
import inspect
from collections.abc import Mapping
from types import BuiltinFunctionType, FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, Final, TypeGuard, TypeVar

from pydantic import BaseModel

from designer.engine import Diagram, DiagramSchema
from designer.errors import DesignerError
from designer.graph import Graph
from designer.source.chats import is_live_agent, is_live_chat
from designer.source.prompts import live_prompt
from designer.source.resolver import Signature, Symbol
from designer.state.context import is_context

MISSING: Final = object()

_T = TypeVar("_T")
_CLASS_DICT, bases_of = (vars(type)[name].__get__ for name in ("__dict__", "__mro__"))


def is_a(value: object, *kinds: type[_T]) -> TypeGuard[_T]:
    return any(kind is base for base in bases_of(type(value)) for kind in kinds)


def namespaces_of(owner: object) -> list[Mapping[str, Any]]:
    """Where the attributes of an instance or a class are stored, nearest first."""
    # inspect.getattr_static would go through a metaclass's __getattribute__.
    homes = list(map(_CLASS_DICT, bases_of(class_of(owner))))
    slot = None if is_a(owner, type) else next((home["__dict__"] for home in homes if "__dict__" in home), None)
    return (
        [slot.__get__(owner), *homes] if is_a(slot, GetSetDescriptorType) or is_a(slot, MemberDescriptorType) else homes
    )


def attribute(owner: object, name: str) -> Any:
    """What is stored under the name, with no descriptor applied; `MISSING` if nothing is."""
    homes = [*namespaces_of(owner), *map(_CLASS_DICT, bases_of(type(owner)))]
    return next((home[name] for home in homes if name in home), MISSING)


def look_up(dotted: str, namespace: Mapping[str, object]) -> Any:
    """The object that a name such as `tools.search` stands for; `MISSING` if only running code could tell."""
    first, *rest = dotted.split(".")
    value = namespace.get(first, vars(builtins).get(first, MISSING))
    for name in rest:
        if value is MISSING:
            break
        owner, value = value, attribute(value, name)
        if is_a(value, staticmethod):
            value = value.__func__
        elif is_a(value, classmethod):
            value = MethodType(value.__func__, owner)
        elif is_a(value, FunctionType) and not is_a(owner, type) and attribute(type(owner), name) is value:
            value = MethodType(value, owner)
        elif not is_a(value, FunctionType) and attribute(type(value), "__get__") is not MISSING:
            value = MISSING
    return value


def class_of(value: object) -> type:
    """A class itself, or the class of an instance."""
    return value if is_a(value, type) else type(value)


def as_schema(value: object) -> DiagramSchema | None:
    return value if is_a(value, DiagramSchema) else None


def schema_in(value: object) -> DiagramSchema | None:
    """A schema itself, or that of an instance."""
    return as_schema(vars(value)["schema"] if is_a(value, Diagram) else value)


def graph_of(value: object) -> Graph | None:
    """A schema's graph as last built. Its `graph` property would first run an edited block."""
    try:
        return value.built if is_a(value, DiagramSchema) else None
    except DesignerError:
        return None


def is_model(value: object) -> bool:
    return is_a(value, type) and any(base is BaseModel for base in bases_of(value))


def module_of(value: object) -> str:
    module = value.__module__ if is_a(value, FunctionType, BuiltinFunctionType) else attribute(value, "__module__")
    return module if type(module) is str else ""


class NamespaceResolver:
    """A `Resolver` over a dict of names, such as a kernel's. It sees later changes to the dict."""

    def __init__(self, namespace: Mapping[str, object]) -> None:
        self._namespace = namespace
        self._functions: dict[str, tuple[object, Symbol]] = {}

    def resolve(self, name: str) -> Symbol | None:
        root, *attributes = name.split(".")
        value = self._namespace.get(root, vars(builtins).get(root, MISSING))
        for member in attributes:
            if value is MISSING:
                break
            if not is_a(value, ModuleType):
                return Symbol()  # Looking further could call a property.
            members = vars(value)
            if member not in members and "__getattr__" in members:
                return Symbol()
            value = members.get(member, MISSING)
        if type(value) is not FunctionType:
            return None if value is MISSING else _describe(value)
        # Reading a signature is slow, and a graph may name one function a thousand times.
        if name not in self._functions or self._functions[name][0] is not value:
            self._functions[name] = value, _describe(value)
        return self._functions[name][1]


def _describe(value: Any) -> Symbol:
    if schema := schema_in(value):
        lacks_model = is_live_agent(value) and not value._role.model.name
        return Symbol(is_callable=True, graph=graph_of(schema), lacks_model=lacks_model)
    model: Any = class_of(value)
    return Symbol(
        is_callable=callable(value),
        signature=_signature(value),
        state_keys=_state_keys(model) if is_model(model) else None,
        allows_extra_keys=is_model(model) and model.model_config.get("extra") == "allow",
        origin=_origin(value),
        is_model=is_model(model),
        prompt=live_prompt(value) if is_live_chat(value) else None,
        text=value if type(value) is str else None,
        is_none=value is None,
    )


def _origin(value: Any) -> tuple[str, str] | None:
    if type(value) not in (type, FunctionType):
        return None
    return str(value.__module__).partition(".")[0], value.__name__


def _state_keys(model: type[BaseModel]) -> frozenset[str]:
    own = (name for base in model.__mro__ if base not in BaseModel.__mro__ for name in vars(base))
    members = (name for name in own if not name.startswith("__") and name not in ("model_config", "_abc_impl"))
    return frozenset((*model.model_fields, *vars(model).get("__private_attributes__", ()), *members))


def _signature(value: Any) -> Signature | None:
    if type(value) is functools.partial:
        whole = _signature(value.func)
        return whole and whole.given(len(value.args), value.keywords)
    bound = is_a(value, MethodType)
    function = value.__func__ if bound else value
    if not is_a(function, FunctionType) and not is_a(value, type):
        function, bound = inspect.getattr_static(type(value), "__call__", None), True
    # A decorator may supply arguments itself, so what it wraps says nothing certain about its ports.
    if not is_a(function, FunctionType) or vars(function).keys() & {"__wrapped__", "__signature__"}:
        return None
    parameters = list(inspect.signature(function).parameters.values())
    contexts = {each.name for each in parameters if is_context(each.annotation, function)}
    ports = [each for each in parameters[bound:] if each.name not in contexts]
    return Signature.live(ports, takes_context=bool(contexts))
