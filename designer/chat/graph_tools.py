"""A graph as a model's tool. Its parameters are found from what its Start takes, without running any of its code."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from inspect import Parameter
from keyword import iskeyword
from typing import Any

from designer.dsl import Define, E, V
from designer.engine.instance import Instance
from designer.engine.schema import DiagramSchema, schema_of
from designer.errors import UsageError
from designer.graph import Graph
from designer.graph.mapping import DISCARD, SPREAD, WHOLE, PathStep, Port, named_ports
from designer.state.context import is_context
from designer.values.functions import annotation_of

Wanted = Parameter | list[Parameter] | None
"""One value, or a dict with these fields. None if nothing says."""

_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class GraphFunction:
    """The function of such a tool. An agent nests the graph, and `Chat` calls this."""

    def __init__(self, given: DiagramSchema | Instance, parameters: Mapping[str, Any] | None) -> None:
        """`parameters` is the tool's JSON Schema, if it has been given one."""
        self.given, schema = given, schema_of(given)
        schema.current().validate()
        self._name, wanted = schema.name, _wanted_by(schema.graph)
        listed = wanted if isinstance(wanted, list) else [wanted or _keyword("input", Any)]
        self.__signature__ = inspect.Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in listed])
        self.__doc__ = getattr(schema, "description", "") or f"Give a task to {schema.name}, and get its result."
        has_one = parameters is None or len(parameters.get("properties", ())) == 1
        self._takes_one_value = has_one and not isinstance(wanted, list)
        self._needs_ports = isinstance(wanted, list) and schema.graph.nodes[schema.graph.start].func is not None

    def _settings_(self) -> dict[str, object]:
        return {"graph": self.given}

    async def __call__(self, /, **arguments: object) -> object:
        run: Any = self.as_node().new_instance()
        output = await run.arun_all({0: self.input_for(arguments)})
        if not run.finished:
            raise UsageError(f"The graph {self._name!r} waits for an answer. For that, it must be an Agent's tool.")
        return output

    def input_for(self, arguments: Mapping[str, object]) -> object:
        return next(iter(arguments.values()), None) if self._takes_one_value else dict(arguments)

    def as_node(self) -> DiagramSchema | Instance:
        """A graph that takes `input_for` as one value, which is all that an item of a batch gets."""
        if not self._needs_ports:
            return self.given
        with Define(self._name) as spreading:
            V("run", self.given, outputs=["End"])
            E("Start->run(**)")
        return spreading


def _wanted_by(graph: Graph) -> Wanted:
    """A run's input can feed every parameter of Start's function, where an edge's value feeds only one."""
    start = graph.nodes[graph.start]
    if start.func is None:
        return _wanted_at(graph, graph.start, 0)
    if start.nested is not None:
        return _wanted_by(start.nested)
    own = _parameters_of(graph, graph.start)
    if own and own[0].kind is Parameter.VAR_POSITIONAL:
        return _keyword("input", str)
    named = [each for each in own if each.kind not in _VARIADIC]
    return named[0] if len(named) == 1 and named[0].kind is not Parameter.KEYWORD_ONLY else named


def _wanted_at(graph: Graph, name: str, port: Port) -> Wanted:
    node = graph.nodes[name]
    if port in node.for_each:
        return _keyword("input", list)
    if node.nested is not None:
        return _wanted_at(node.nested, node.nested.start, port)
    if node.func is not None:
        own = _parameters_of(graph, name)
        fed = own[port : port + 1] if isinstance(port, int) else [each for each in own if each.name == port]
        return next((_keyword("input", each.annotation) for each in fed if each.annotation is not each.empty), None)
    return _wanted_after(graph, name) if name == graph.start and port == 0 else None


def _wanted_after(graph: Graph, name: str) -> Wanted:
    """What the edges and the writes of a passthrough take from its value."""
    fields: dict[str, Parameter] = {}
    whole: Wanted = None
    terms = [(edge.target, term) for edge in graph.outgoing[name] for term in edge.mapping]
    for target, term in [*terms, *(("", term) for write in graph.writes[name] for term in write.mapping)]:
        if term.port == DISCARD:
            continue
        key, fed = term.path[0].key, _wanted_at(graph, target, term.port) if target else None
        if term.path == WHOLE and term.port == SPREAD and target:
            fields |= {each.name: each for each in _parameters_of(graph, target) if each.kind not in _VARIADIC}
        elif term.path == WHOLE:
            whole = whole or fed
        elif isinstance(key, str) and key.isidentifier() and not iskeyword(key):
            annotation = fed.annotation if isinstance(fed, Parameter) and term.path == (PathStep(key),) else Any
            fields.setdefault(key, _keyword(key, annotation))
    return list(fields.values()) or whole


def _parameters_of(graph: Graph, name: str) -> list[Parameter]:
    """Those that neither the state nor the engine feeds."""
    func = graph.nodes[name].func
    from_state = {port for read in graph.reads[name] for port in named_ports(read.mapping)}
    with suppress(TypeError, ValueError):  # A passthrough has no signature, and nor have many built-ins.
        own = [each for each in inspect.signature(func).parameters.values() if not is_context(each.annotation, func)]
        own = [each for at, each in enumerate(own) if from_state.isdisjoint({at, each.name})]
        return [
            each if each.annotation is each.empty else each.replace(annotation=annotation_of(func, each))
            for each in own
        ]
    return []


def _keyword(name: str, annotation: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation)
