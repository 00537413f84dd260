"""Describe live objects without running any of the user's code, by the rules of `designer.source.namespace`."""

import inspect
import re
import typing
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from types import (
    BuiltinFunctionType,
    FunctionType,
    GenericAlias,
    MethodDescriptorType,
    MethodType,
    NoneType,
    UnionType,
)
from typing import Any

from designer.editor.protocol.catalog import CallableInfo, OutputField, ParameterInfo, StateInfo, StateMember
from designer.graph import Graph
from designer.graph.mapping import named_ports
from designer.source import Code
from designer.source.chats import is_live_chat
from designer.source.namespace import (
    MISSING,
    attribute,
    bases_of,
    class_of,
    graph_of,
    is_a,
    is_model,
    look_up,
    module_of,
)
from designer.source.resolver import Signature
from designer.state.access import setter_among
from designer.state.context import is_context

_LONGEST_DEFAULT = 24
_LONGEST_DOC = 600
_DEEPEST_FIELD = 3
_MOST_WRAPPERS = 20
_KIND = inspect.Parameter
_CLASS_NAME = vars(type)["__name__"].__get__


def code_text(value: object, fallback: str) -> str:
    """A function, condition or state as it is written. Where there is no source, its own name."""
    if value is None or is_a(value, Code):
        return str(value or "")
    function = unwrap(value)[0] if is_a(value, FunctionType, MethodType, partial) else None
    return function.__name__.strip("_<>") if function else fallback


def describe_callable(name: str, value: object) -> CallableInfo | None:
    """None for what cannot be a node's function."""
    if (graph := graph_of(value)) is not None:
        return describe_graph(name, graph)
    if value is MISSING or not callable(value):
        return None
    if is_a(value, type):
        return _describe_class(name, value)
    if is_live_chat(value):
        return _describe_chat(name, value)
    is_function = is_a(value, FunctionType, MethodType, BuiltinFunctionType)
    info = CallableInfo(name=name, kind="function" if is_function else "callable", doc=_doc(value))
    function, taken, supplied = unwrap(value)
    if function is None:
        return info
    if is_a(value, partial) or not info.doc:
        info.doc = _doc(function)
    return _with_signature(info, function, taken, supplied)


def _describe_chat(name: str, chat: Any) -> CallableInfo:
    """Its ports are its prompt's variables."""
    keys = sorted(chat.required_keys) if chat.messages else ["messages"]
    inside = output_fields(chat.output_schema, {}, "content.") if chat.output_schema is not None else []
    beside = []
    if chat.tool_choice == "auto":
        beside = [OutputField(path=key) for key in ("tool_calls", "tool_results")[: 1 + chat.call_function]]
    elif chat.tools and not inside:
        inside = [OutputField(path=f"content.{key}") for key in ("name", "input", "output")[: 2 + chat.call_function]]
    return CallableInfo(
        name=name,
        kind="callable",
        signature=f"({', '.join(keys)})",
        doc=f"Asks the model {chat.model}.",
        parameters=[ParameterInfo(name=key, by_position=len(keys) == 1) for key in keys],
        fields=[OutputField(path="content"), *inside, *beside],
    )


def describe_graph(name: str, graph: Graph) -> CallableInfo:
    """A graph takes what its Start hands on by name, and gives what reaches its End."""
    handed_on = [*graph.outgoing.get(graph.start, ()), *graph.writes.get(graph.start, ())]
    keys = dict.fromkeys(str(term.path[0].key) for link in handed_on for term in link.mapping)
    return CallableInfo(
        name=name,
        kind="graph",
        doc=f"{graph.name}: a {graph.kind} graph of {len(graph.nodes)} nodes.",
        parameters=[ParameterInfo(name=key, by_position=False) for key in keys if key.isidentifier()],
        fields=passed_fields(graph, graph.end),
    )


def passed_fields(graph: Graph, node: str) -> list[OutputField]:
    """The output of a node without a function: its ports."""
    links = [*graph.incoming.get(node, ()), *graph.reads.get(node, ())]
    ports = dict.fromkeys(port for link in links for port in named_ports(link.mapping))
    return [] if list(ports) == [0] else [OutputField(path=str(port)) for port in ports]


def describe_state(name: str, value: object) -> StateInfo | None:
    """The keys of a state class, or of an instance's class. None for anything else."""
    model = class_of(value)
    if not is_model(model):
        return None
    members = {}
    for base in reversed(bases_of(model)):
        if base.__module__.partition(".")[0] in ("pydantic", "sqlmodel", "builtins", "typing"):
            continue
        for key, member in vars(base).items():
            if is_a(member, FunctionType, staticmethod, classmethod):
                members[key] = StateMember(name=key, role="method")
            elif is_a(member, property) or attribute(member, "attrname") == key:
                members[key] = StateMember(name=key, role="property")
    own = inspect.get_annotations(model)
    fields = attribute(model, "__pydantic_fields__")
    declared = {
        key: StateMember(
            name=key,
            role="field",
            inherited=key not in own,
            annotation=type_text(hint),
            fields=output_fields(hint, {}),
            setter=setter_name(fields[key].metadata),
        )
        for key, hint in _fields(model).items()
    }
    public = [member for key, member in members.items() if not key.startswith(("_", "model_")) and key not in declared]
    return StateInfo(name=name, members=[*declared.values(), *public])


def setter_name(metadata: Sequence[object]) -> str:
    """What to call the setter among a field's annotations. Empty if there is none."""
    setter = setter_among(metadata)
    if is_a(setter, FunctionType) or is_a(setter, BuiltinFunctionType) or is_a(setter, MethodDescriptorType):
        return setter.__qualname__.rpartition("<locals>.")[2]
    return "" if setter is None else f"{type_text(type(setter))}(...)"


def output_fields(hint: object, namespace: Mapping[str, object], prefix: str = "", depth: int = 1) -> list[OutputField]:
    """The paths into a value of this type, parents first."""
    hint = _inner_type(hint, namespace)
    origin, arguments = _generic(hint)
    if origin is list and len(arguments) == 1:
        return output_fields(arguments[0], namespace, f"{prefix[:-1] or '.'}[].", depth)
    is_record = origin is tuple and not any(argument is ... for argument in arguments)
    fields = {str(index): each for index, each in enumerate(arguments)} if is_record else _fields(hint)
    found = []
    for name, inner in fields.items():
        found.append(OutputField(path=prefix + name, annotation=type_text(inner)))
        if depth < _DEEPEST_FIELD:
            found += output_fields(inner, namespace, f"{prefix}{name}.", depth + 1)
    return found


def type_text(hint: object) -> str:
    """An annotation as one would type it."""
    if hint is _KIND.empty:
        return ""
    if is_a(hint, typing.ForwardRef):
        hint = hint.__forward_arg__
    if type(hint) is str:
        return hint
    origin, arguments = _generic(hint)
    if origin is typing.Annotated:
        return type_text(arguments[0])
    if origin is typing.Union or origin is UnionType:
        return " | ".join(map(type_text, arguments))
    if origin is not None and arguments:
        text = _literal if origin is typing.Literal else type_text
        return f"{type_text(origin)}[{', '.join(map(text, arguments))}]"
    if hint is None or hint is NoneType:
        return "None"
    if is_a(hint, type):
        return str(_CLASS_NAME(hint))
    return repr(hint).removeprefix("typing.") if _is_typing(hint) else "..."


def _is_typing(hint: object) -> bool:
    return is_a(hint, GenericAlias, UnionType) or attribute(type(hint), "__module__") == "typing"


def _generic(hint: object) -> tuple[object, tuple[object, ...]]:
    return (typing.get_origin(hint), typing.get_args(hint)) if _is_typing(hint) else (None, ())


def _inner_type(hint: object, namespace: Mapping[str, object]) -> object:
    """The type inside quotes, `Annotated` or `Optional`."""
    if is_a(hint, typing.ForwardRef):
        hint = hint.__forward_arg__
    if type(hint) is str:
        text = hint.strip("'\"").removesuffix(" | None")
        listed = re.fullmatch(r"list\[(.+)\]", text)
        return GenericAlias(list, listed[1]) if listed else look_up(text, namespace)
    origin, arguments = _generic(hint)
    options = [argument for argument in arguments if argument is not NoneType]
    if origin is typing.Annotated or ((origin is typing.Union or origin is UnionType) and len(options) == 1):
        return _inner_type(options[0], namespace)
    return hint


def _fields(kind: object) -> dict[str, object]:
    """The annotated fields of a pydantic model, dataclass, named tuple or typed dict."""
    if not is_a(kind, type):
        return {}
    if is_model(kind):
        fields = attribute(kind, "__pydantic_fields__")
        return {name: field.annotation for name, field in fields.items()} if type(fields) is dict else {}
    if type(fields := attribute(kind, "__dataclass_fields__")) is dict:
        return {name: field.type for name, field in fields.items()}
    if any(attribute(kind, mark) is not MISSING for mark in ("_fields", "__required_keys__")):
        return dict(inspect.get_annotations(kind))
    return {}


def _literal(value: object) -> str:
    kind = type(value)
    is_plain = any(kind is each for each in (str, bytes, bool, float, NoneType)) or (
        type(value) is int and abs(value) < 1e18
    )
    is_empty = any(kind is each for each in (list, tuple, dict)) and not value
    text = repr(value) if is_plain or is_empty else "..."
    return text if len(text) <= _LONGEST_DEFAULT else "..."


def _doc(value: object) -> str:
    if is_a(value, MethodType):
        return _doc(value.__func__)
    doc = value.__doc__ if is_a(value, FunctionType, BuiltinFunctionType) else attribute(value, "__doc__")
    return inspect.cleandoc(doc)[:_LONGEST_DOC] if type(doc) is str else ""


def unwrap(value: Any) -> tuple[Any, int, set[str]]:
    """The plain function behind a callable, how many of its positions are taken, and which keywords are supplied."""
    taken, supplied = 0, set[str]()
    for _ in range(_MOST_WRAPPERS):
        if is_a(value, MethodType):
            value, taken = value.__func__, taken + 1
        elif type(value) is partial:
            value, taken, supplied = value.func, taken + len(value.args), supplied | set(value.keywords)
        elif is_a(value, FunctionType, BuiltinFunctionType):
            # A decorator may supply some arguments itself, so only a wrapper that passes all of them on is opened.
            if not (is_a(value, FunctionType) and _passes_everything_on(value)):
                return value, taken, supplied
            value = attribute(value, "__wrapped__")
        elif is_a(call := attribute(type(value), "__call__"), FunctionType):
            value, taken = call, taken + 1
        elif (value := attribute(value, "__wrapped__")) is MISSING:
            break
    return None, 0, supplied


def _passes_everything_on(function: FunctionType) -> bool:
    code, is_wrapper = function.__code__, "__wrapped__" in vars(function)
    return is_wrapper and not code.co_argcount and bool(code.co_flags & inspect.CO_VARARGS)


def _describe_class(name: str, kind: type) -> CallableInfo:
    info = CallableInfo(name=name, kind="class", doc=_doc(kind))
    if is_model(kind):
        info.signature = f"({', '.join(f'{key}: {type_text(hint)}' for key, hint in _fields(kind).items())})"
        # Aliases and validators decide what a model accepts, so these are offered and never required.
        info.parameters = [
            ParameterInfo(name=key, annotation=type_text(hint), required=False, by_position=False)
            for key, hint in _fields(kind).items()
        ]
    elif is_a(initialiser := attribute(kind, "__init__"), FunctionType):
        info = _with_signature(info, initialiser, 1, set())
    info.returns, info.fields = type_text(kind), output_fields(kind, {})
    return info


def _with_signature(info: CallableInfo, function: FunctionType, taken: int, supplied: set[str]) -> CallableInfo:
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (ValueError, TypeError, NameError):
        return info
    namespace = function.__globals__ if is_a(function, FunctionType) else {}
    kept = list(_open_parameters(signature, taken, namespace))
    info.returns = type_text(signature.return_annotation)
    info.fields = output_fields(signature.return_annotation, namespace)
    texts, kinds = list(map(_parameter_text, kept)), [each.kind for each in kept]
    if _KIND.KEYWORD_ONLY in kinds and _KIND.VAR_POSITIONAL not in kinds:
        texts.insert(kinds.index(_KIND.KEYWORD_ONLY), "*")
    info.signature = f"({', '.join(texts)})" + (f" -> {info.returns}" if info.returns else "")
    annotations = {each.name: type_text(each.annotation) for each in kept}
    return with_ports(info, Signature.live(kept), annotations, supplied)


def with_ports(
    info: CallableInfo, signature: Signature, annotations: Mapping[str, str], supplied: Collection[str] = ()
) -> CallableInfo:
    info.more_by_position, info.more_by_name = signature.more_by_position, signature.more_by_name
    info.parameters = [
        ParameterInfo(
            name=name,
            annotation=annotations[name],
            required=required and name not in supplied,
            by_position=by_position,
            by_keyword=by_name,
        )
        for name, required, by_position, by_name in signature.parameters
    ]
    return info


def _open_parameters(
    signature: inspect.Signature, taken: int, namespace: Mapping[str, object]
) -> Iterator[inspect.Parameter]:
    """The parameters that are left for ports."""
    for index, parameter in enumerate(signature.parameters.values()):
        is_taken = index < taken and parameter.kind in (_KIND.POSITIONAL_ONLY, _KIND.POSITIONAL_OR_KEYWORD)
        if not is_taken and not _is_context(parameter.annotation, namespace):
            yield parameter


def _is_context(hint: object, namespace: Mapping[str, object]) -> bool:
    kind = _inner_type(hint, namespace)
    kind = _generic(kind)[0] or kind
    if kind is MISSING:
        return is_context(type_text(hint))
    return is_a(kind, type) and type_text(kind) == "Context" and module_of(kind).startswith("designer.")


def _parameter_text(parameter: inspect.Parameter) -> str:
    stars = "*" if parameter.kind is _KIND.VAR_POSITIONAL else "**" if parameter.kind is _KIND.VAR_KEYWORD else ""
    hint = type_text(parameter.annotation)
    text = f"{stars}{parameter.name}: {hint}" if hint else stars + parameter.name
    if parameter.default is _KIND.empty:
        return text
    return f"{text}{' = ' if hint else '='}{_literal(parameter.default)}"
