"""A compiled LangGraph graph as a `Graph`. None of the user's code is run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from types import BuiltinFunctionType, FunctionType
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from langchain_core.messages import AnyMessage
from langgraph.channels import BaseChannel, BinaryOperatorAggregate, LastValue
from langgraph.constants import END, START
from langgraph.graph import add_messages

from designer.graph import Binding, Edge, Graph, Node
from designer.targets.description import Description, StateKey
from designer.targets.langgraph.compiled import Compiled, function_in, function_of, our_name, subgraph_of
from designer.targets.langgraph.reading import Exit, read_node, read_router

_UNNAMED = "LangGraph"


def describe(app: Compiled) -> Description:
    return _Drawing(app, app.get_name()).description


class _Way(NamedTuple):
    """One reason for an edge. Several may join the same two nodes."""

    label: str = ""
    why: str = ""
    router: object = None


class _Drawing:
    def __init__(self, app: Compiled, name: str) -> None:
        self._app, self._builder = app, app.builder
        # The builder may have been given more nodes since it was compiled.
        self._specs = {node: spec for node, spec in app.builder.nodes.items() if node in app.nodes}
        self._functions = {node: function_of(app, node) for node in self._specs}
        self._readings = {node: read_node(function) for node, function in self._functions.items()}
        self._inner: dict[str, _Drawing] = {
            node: _Drawing(inner, node if inner.get_name() == _UNNAMED else inner.get_name())
            for node in self._specs
            if (inner := subgraph_of(app, node)) is not None
        }
        self._ways: defaultdict[tuple[str, str], list[_Way]] = defaultdict(list)
        self._sent_to: set[str] = set()
        self._unknown: dict[str, list[object]] = {}
        """The nodes that may go elsewhere than is drawn, each with the functions that decide it."""
        self.exits_to_parent: list[Exit] = []
        self._plain_targets: defaultdict[str, list[str]] = defaultdict(list)
        places = {node: place for place, node in enumerate(self._specs)}
        for source, target in sorted(self._builder.edges, key=lambda edge: places.get(edge[1], len(places))):
            self._plain_targets[source].append(target)
        for node in (START, *self._specs):
            self._connect(node)
        keys = {key: StateKey(_type_of(each), _reducer_of(each)) for key, each in self._builder.channels.items()}
        nodes = map(self._node, (START, *self._specs, END))
        graph = Graph(
            name,
            "flow",
            {node.name: node for node in nodes},
            tuple(_edge(*pair, ways) for pair, ways in self._ways.items()),
            tuple(self._bindings(keys)),
            start=our_name(app, START),
            end=our_name(app, END),
            state=self._builder.state_schema,
        )
        taken_in = self._builder.schemas[self._builder.input_schema]
        chat_key = next((key for key in taken_in if key in keys and keys[key].reducer == "add_messages"), None)
        nested = {node: drawing.description for node, drawing in self._inner.items()}
        self.description: Description = Description("LangGraph", graph, keys, nested, chat_key)

    def _connect(self, node: str) -> None:
        before = len(self._ways)
        for target in self._plain_targets[node]:
            self._add(node, target, _Way())
        for sources, target in sorted(self._builder.waiting_edges):
            if node in sources:
                self._add(node, target, _Way("join", f"all of {', '.join(sources)} have run"))
        for name, branch in self._builder.branches.get(node, {}).items():
            self._follow_router(node, name, function_in(branch.path), branch.ends)
        if node == START:
            return
        self._follow_commands(node)
        if len(self._ways) == before and node not in self._unknown:
            if self._readings[node].is_opaque and node not in self._inner:
                self._unknown[node] = [self._functions[node]]
            elif not any(each.leaves_graph for each in self._readings[node].exits):
                self._add(node, END, _Way())
        if handler := self._specs[node].error_handler_node:
            self._add(node, handler, _Way("on error", f"{node} raises"))

    def _follow_router(self, node: str, name: str, router: object, path_map: Mapping[Any, str] | None) -> None:
        reading = read_router(router)
        sent = [each.target for each in reading.exits if each.is_send]
        if path_map is None:
            path_map = {each.target: each.target for each in reading.exits if not each.is_send}
            if reading.has_computed_exit:
                self._unknown.setdefault(node, []).append(router)
        named = {each.target for each in reading.exits if not each.is_send}
        for choice, target in path_map.items():
            if target not in sent or choice in named:
                label = "end" if choice == END else str(getattr(choice, "value", choice))
                self._add(node, target, _Way(label, f"{name} returns {choice!r}", router))
        for target in sent:
            self._sent_to.add(target)
            self._add(node, target, _Way("Send", f"{name} returns Send({target!r}, …)", router))

    def _follow_commands(self, node: str) -> None:
        reading, declared = self._readings[node], self._specs[node].ends or ()
        from_inside = self._inner[node].exits_to_parent if node in self._inner else []
        self.exits_to_parent += [each for each in reading.exits if each.leaves_graph]
        found = [*(each for each in reading.exits if not each.leaves_graph), *from_inside]
        sent = {each.target for each in found if each.is_send}
        self._sent_to |= sent
        labels = declared if isinstance(declared, dict) else {}
        for target in dict.fromkeys([*declared, *(each.target for each in found)]):
            label = labels.get(target) or ("Send" if target in sent else "goto")
            self._add(node, target, _Way(label, f"{node} returns Command(goto={target!r})"))
        if reading.has_computed_exit and not declared:
            self._unknown.setdefault(node, []).append(self._functions[node])

    def _add(self, source: str, target: str, way: _Way) -> None:
        if target == END or target in self._specs:
            self._ways[our_name(self._app, source), our_name(self._app, target)].append(way)

    def _node(self, name: str) -> Node:
        spec, inner = self._specs.get(name), self._inner.get(name)
        remarks = {
            "pauses before": spec and _is_among(name, self._app.interrupt_before_nodes),
            "pauses after": spec and _is_among(name, self._app.interrupt_after_nodes),
            "runs last": spec and spec.defer,
            "next: unknown": name in self._unknown,
        }
        return Node(
            our_name(self._app, name),
            func=self._functions.get(name),
            label=", ".join(remark for remark, holds in remarks.items() if holds) or None,
            nested=inner.description.graph if inner else None,
            for_each=(0,) if name in self._sent_to else (),
            declared=True,
            unknown_exits=tuple(self._unknown.get(name, ())),
        )

    def _bindings(self, keys: Mapping[str, StateKey]) -> Iterator[Binding]:
        for node, reading in self._readings.items():
            # What a `Send` hands over is not the state.
            for key in dict.fromkeys(() if node in self._sent_to else reading.reads):
                if key in keys:
                    yield Binding(node, key, "read")
            yield from (Binding(node, key, "write") for key in dict.fromkeys(reading.writes) if key in keys)


def _edge(source: str, target: str, ways: list[_Way]) -> Edge:
    if _Way() in ways:
        return Edge(source, target, "flow", label="")
    label = ", ".join(dict.fromkeys(way.label for way in ways))
    why = ", or ".join(dict.fromkeys(way.why for way in ways))
    router = next((way.router for way in ways if way.router is not None), None)
    is_join = all(way.label == "join" and way.router is None for way in ways)
    return Edge(source, target, "flow" if is_join else "decision", cond=router, cond_label=why, label=label)


def _type_of(channel: BaseChannel[Any, Any, Any]) -> object:
    """Spelt out, `AnyMessage` is a union of a dozen classes."""
    hint = get_args(channel.typ)[0] if get_origin(channel.typ) is Annotated else channel.typ
    return "list[AnyMessage]" if hint == list[AnyMessage] else hint


def _reducer_of(channel: BaseChannel[Any, Any, Any]) -> str:
    if not isinstance(channel, BinaryOperatorAggregate):
        return "" if isinstance(channel, LastValue) else type(channel).__name__
    reducer = channel.operator
    if reducer is add_messages:
        return "add_messages"
    if type(reducer) is BuiltinFunctionType:
        return f"{reducer.__module__.lstrip('_')}.{reducer.__name__}"
    return reducer.__name__ if type(reducer) is FunctionType else type(reducer).__name__


def _is_among(node: str, nodes: object) -> bool:
    return nodes == "*" or (isinstance(nodes, list | tuple) and node in nodes)
