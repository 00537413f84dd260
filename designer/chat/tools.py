"""A model's tool: described by its function's signature or by a JSON Schema, and called with checked values."""

import inspect
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any
from unicodedata import normalize
from zlib import crc32

from pydantic import BaseModel, Field, PydanticUserError, ValidationError, create_model
from pydantic.fields import FieldInfo

from designer.chat import langchain_tools
from designer.chat.exchange import ToolCall
from designer.chat.generator_tools import run_to_end
from designer.chat.graph_tools import GraphFunction
from designer.engine.instance import Instance
from designer.engine.schema import DiagramSchema, schema_of
from designer.errors import UsageError, choices
from designer.state.context import Context, context_parameter
from designer.values.functions import annotation_of

if TYPE_CHECKING:
    from designer.chat.schema_arguments import SchemaArguments

Functions = Mapping[str, object] | Iterable[object]
"""Functions, `Tool`s, graphs and LangChain tools. A list may hold further lists, such as `mcp_tools` gives."""


class Tool:
    """Give a function or a schema the name, description and parameters that a model is shown.

    By default, the function's docstring and signature describe it. `parameters` is a JSON Schema to use instead of the
    signature. The model's arguments are checked against it, and passed as keywords.
    """

    _schema: "SchemaArguments | None" = None
    _runs_generators = True
    _renamed_from: "Tool | None" = None

    def __init__(
        self, name: str, func: Callable[..., object], description: str = "", parameters: Mapping[str, Any] | None = None
    ) -> None:
        if isinstance(func, DiagramSchema | Instance):
            func = GraphFunction(func, parameters)
        if not callable(func):
            raise UsageError(f"The tool {name!r} cannot be called: it is a {type(func).__name__}.")
        if not isinstance(description, str):
            raise UsageError(f"The description of {name!r} is a text. Give a JSON Schema as parameters=.")
        self._take_name(name)
        self.func = func
        self.description = description or _docstring_of(func.func if isinstance(func, partial) else func)
        self._context = context_parameter(func)
        if parameters is None:
            self._read_signature()
        else:
            from designer.chat.schema_arguments import SchemaArguments  # jsonschema is slow to import.

            self._schema = SchemaArguments(name, parameters)
            self.parameters = self._schema.schema
            self._parameters: list[inspect.Parameter] = []

    def _take_name(self, name: str) -> None:
        if not isinstance(name, str) or not re.fullmatch(r"[\w-]{1,64}", name):
            raise UsageError(f"{name!r} cannot be a tool's name. Give tools as a dict: {{'search': function}}.")
        self.name = name
        self.sent_name = name if name.isascii() else _in_ascii(name)
        """Servers take only ASCII."""

    def _read_signature(self) -> None:
        name, func = self.name, self.func
        self._parameters = [
            each
            for each in inspect.signature(func).parameters.values()
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            and not (self._context and each.name == self._context.name)
            # What the user has bound is not the model's to choose.
            and each.name not in getattr(func, "keywords", ())
        ]
        # Fields are numbered, since a parameter may have a name that a pydantic field cannot: "json", "_id".
        fields: dict[str, Any] = {f"p{at}": _field(func, each) for at, each in enumerate(self._parameters)}
        try:
            self._arguments: type[BaseModel] = create_model(name, __config__={"extra": "forbid"}, **fields)
            self.parameters = self._arguments.model_json_schema()
        except PydanticUserError as error:
            fault = error.message.splitlines()[0]
            raise UsageError(f"A parameter of the tool {name!r} cannot be described in JSON: {fault}") from None

    def __deepcopy__(self, memo: object) -> "Tool":
        return self

    def __repr__(self) -> str:
        return f"<Tool {self.name}({', '.join(self.parameters['properties'])})>"

    def renamed(self, name: str) -> "Tool":
        if name == self.name:
            return self
        other = copy(self)
        other._take_name(name)
        other._renamed_from = self
        return other

    def leaving_generators(self) -> "Tool":
        """For a result that goes to the user's code, which may want to read a generator at its own pace."""
        other = copy(self)
        other._runs_generators = False
        return other

    def is_named_by(self, wanted: object) -> bool:
        """Whether that is its name, or what was given as this tool."""
        if isinstance(wanted, str):
            return wanted == self.name
        wrapped = self.func.tool if isinstance(self.func, langchain_tools.Invoke) else self
        wrapped = self.func.given if isinstance(self.func, GraphFunction) else wrapped
        return any(wanted is each for each in (self, self._renamed_from or self, wrapped)) or wanted == self.func

    @property
    def definition(self) -> dict[str, object]:
        function = {"name": self.sent_name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}

    @property
    def is_async(self) -> bool:
        functions = (self.func, type(self.func).__call__)
        return any(inspect.iscoroutinefunction(each) or inspect.isasyncgenfunction(each) for each in functions)

    @property
    def defaults(self) -> dict[str, object]:
        if self._schema:
            return self._schema.defaults
        optional = (each for each in self._parameters if each.default is not each.empty)
        return {each.name: each.default for each in optional if not isinstance(each.default, FieldInfo)}

    def check(self, arguments: Mapping[str, object] | Sequence[object]) -> dict[str, object]:
        """The arguments by name, converted to their types. Raises a ValueError that a model can act on."""
        if self._schema:
            bound = getattr(self.func, "keywords", {}).keys() - self.parameters["properties"].keys()
            return {name: value for name, value in self._schema.check(arguments).items() if name not in bound}
        names = [each.name for each in self._parameters]
        if not isinstance(arguments, Mapping):
            if len(arguments) > len(names):
                raise ValueError(f"{self.name} takes {len(names)} arguments, not {len(arguments)}.")
            arguments = dict(zip(names, arguments, strict=False))
        optional = {each.name for each in self._parameters if each.default is None}
        given = {name: value for name, value in arguments.items() if value is not None or name not in optional}
        try:
            checked = self._arguments.model_validate(given)
        except ValidationError as error:
            raise ValueError(f"The arguments of {self.name} are wrong: {faults_of(error)}") from None
        return {
            each.name: getattr(checked, f"p{at}")
            for at, each in enumerate(self._parameters)
            if each.name in given or isinstance(each.default, FieldInfo)
        }

    def check_argument(self, name: str, value: object) -> object:
        """One argument, converted to its type."""
        if self._schema:
            return self._schema.check_argument(name, value)
        names = [each.name for each in self._parameters]
        if name not in names:
            raise UsageError(f"The tool {self.name} has no argument {name!r}.{choices(name, names, 'It')}")
        if value is None and self._parameters[names.index(name)].default is None:
            return None
        field, blank = f"p{names.index(name)}", self._arguments.model_construct()
        try:
            return getattr(self._arguments.__pydantic_validator__.validate_assignment(blank, field, value), field)
        except ValidationError as error:
            raise UsageError(f"{name!r} of {self.name} refused the value: {error.errors()[0]['msg']}.") from None

    def call(self, arguments: Mapping[str, Any], context: Context | None) -> Any:
        """The function's result, which may be awaitable."""
        kwargs = dict(arguments)
        args = [kwargs.pop(each.name, each.default) for each in self._parameters if each.kind is each.POSITIONAL_ONLY]
        if self._context is not None:
            if context is None:
                raise UsageError(f"The tool {self.name!r} takes Context, so it can be used only by a graph's node.")
            self._context.insert(context, args, kwargs)
        result = self.func(*args, **kwargs)
        return run_to_end(result) if self._runs_generators else result


def tools_of(functions: Functions | None) -> dict[str, Tool]:
    if isinstance(functions, Mapping):
        return {name: _as_tool(name, func) for name, func in functions.items()}
    is_one = (
        callable(functions) or isinstance(functions, Tool | Instance) or langchain_tools.is_langchain_tool(functions)
    )
    named = [(_name_of(func), func) for func in flattened([functions] if is_one else functions or ())]
    if isinstance(functions, set | frozenset):  # Otherwise the prompt would change from one process to the next.
        named.sort(key=lambda pair: pair[0])
    tools = {name: _as_tool(name, func) for name, func in named}
    if len(tools) < len(named):
        names = [name for name, _ in named]
        twice = next(name for name in names if names.count(name) > 1)
        raise UsageError(f"Two tools have the same name, {twice!r}. Give them as a dict: {{'search': function}}.")
    return tools


def usable_name(name: str) -> str:
    """Other libraries allow names that model servers refuse, such as "files.read"."""
    plain = re.sub(r"[^\w-]", "_", name)
    return plain if 0 < len(plain) <= 64 else _in_ascii(name)


def flattened(items: Iterable[object]) -> Iterator[object]:
    for item in items:
        yield from flattened(item) if isinstance(item, list | tuple) else [item]


def _as_tool(name: str, given: Any) -> Tool:
    if isinstance(given, Tool):
        return given.renamed(name)
    if langchain_tools.is_langchain_tool(given):
        return Tool(name, langchain_tools.function_of(given), given.description, langchain_tools.parameters_of(given))
    return Tool(name, given)


def tool_called(tools: Mapping[str, Tool], name: object) -> Tool | None:
    return next((tool for tool in tools.values() if name in (tool.name, tool.sent_name)), None)


def resolve(tools: Mapping[str, Tool], call: ToolCall) -> tuple[Tool, dict[str, object]]:
    """The tool that a model called, and its checked arguments. Raises a ValueError that the model can act on."""
    if (tool := tool_called(tools, call["name"])) is None:
        raise ValueError(f"There is no tool {call['name']!r}.{choices(call['name'], tools, 'The list')}")
    try:
        arguments = json.loads(call["arguments"])
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The arguments of {call['name']} are not JSON: {error}") from None
    if not isinstance(arguments, dict | list):
        raise ValueError(f"The arguments of {call['name']} are not a JSON object.")
    return tool, tool.check(arguments)


def faults_of(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, each['loc'])) or 'the reply'}: {each['msg']}" for each in error.errors()[:10])


def _docstring_of(func: object) -> str:
    """A `Chat`'s docstring is its class's manual, which tells a model nothing about this one."""
    from designer.chat.chat import Chat  # It imports this module.

    return "" if func.__doc__ == Chat.__doc__ else inspect.getdoc(func) or ""


def _in_ascii(name: str) -> str:
    """What can be kept of a name, and a checksum that tells it from others."""
    kept = re.sub(r"[^A-Za-z0-9_-]", "", normalize("NFKD", name))
    return f"{kept[:55] or 'tool'}_{crc32(name.encode()):08x}"


def _name_of(func: Any) -> str:
    if isinstance(func, Tool) or langchain_tools.is_langchain_tool(func):
        return usable_name(func.name)
    if isinstance(func, DiagramSchema | Instance):
        return usable_name(schema_of(func).name)
    return str(getattr(func.func if isinstance(func, partial) else func, "__name__", type(func).__name__))


def _field(func: Any, parameter: inspect.Parameter) -> tuple[Any, Any]:
    title = parameter.name.replace("_", " ").strip().title()
    default = ... if parameter.default is parameter.empty else parameter.default
    return Annotated[annotation_of(func, parameter), Field(alias=parameter.name, title=title)], default
