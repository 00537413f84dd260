"""The code that a run is on: the compiled graph, those inside it, and what their checkpoints mean."""

import dataclasses
import operator
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from langgraph import constants
from langgraph.channels import BinaryOperatorAggregate, EphemeralValue, LastValue, UntrackedValue
from langgraph.checkpoint.serde.types import TASKS
from pydantic import BaseModel

from designer.graph import Graph
from designer.runs.address import Address, NodePath
from designer.runs.trace import Route
from designer.targets.langgraph.checkpoints import Level, TaskKey, Write
from designer.targets.langgraph.compiled import Compiled, defaults_of, function_of, graphs_in, our_name, state_keys
from designer.targets.langgraph.picture import describe
from designer.targets.langgraph.support import needs_loop, supported
from designer.values.classes import Classes
from designer.values.frozen import Frozen
from designer.values.thawing import thaw
from designer.values.tracker import Tracker

START, END = TaskKey(constants.START), TaskKey(constants.END)
_ENDS = (constants.START, constants.END)
_SAVED_AS_THEY_ARE = (LastValue, BinaryOperatorAggregate, UntrackedValue)


class Task(NamedTuple):
    """A call that a checkpoint leads to. End is ours: LangGraph has no task for it."""

    namespace: str
    key: TaskKey
    address: Address


def is_only_start(superstep: Sequence[Task]) -> bool:
    return len(superstep) == 1 and superstep[0].key == START


class Program:
    def __init__(self, code: object) -> None:
        self.compiled = supported(code)
        self.graphs = dict(graphs_in(self.compiled))
        self.needs_loop = needs_loop(self.compiled)
        self.callers = {
            path
            for path, graph in self.graphs.items()
            if path and self.graphs[path[:-1]].nodes[path[-1]].bound is not graph
        }
        """The nodes whose function calls a graph."""
        self.untracked_keys = [key for key, each in self.compiled.channels.items() if type(each) is UntrackedValue]
        self.hints = Classes(schema for graph in self.graphs.values() for schema in graph.builder.schemas)
        """Where to seek the classes of saved values."""
        self._picture = describe(self.compiled).graph
        self._defaults = {
            path: {key: Tracker().freeze(value) for key, value in defaults_of(graph).items()}
            for path, graph in self.graphs.items()
        }
        self._unwritten = {path: _unwritten_state(graph) for path, graph in self.graphs.items()}
        self._functions = {
            (*path, node): function_of(graph, node)
            for path, graph in self.graphs.items()
            for node in graph.builder.nodes
        }
        self._routes = lru_cache(4096)(self._routes_to)
        self._labels = {path: _labels_in(self.graph_at(path)) for path in self.graphs}

    @property
    def has_timeout(self) -> bool:
        graphs = self.graphs.values()
        return any(each.step_timeout or any(node.timeout for node in each.nodes.values()) for each in graphs)

    def graph_at(self, path: NodePath) -> Graph | None:
        graph: Graph | None = self._picture
        for name in path:
            graph = graph.nodes[name].nested if graph is not None and name in graph.nodes else None
        return graph

    def function_at(self, path: NodePath) -> object:
        return self._functions.get(path)

    def task(self, namespace: str, scope: Address, key: TaskKey, item: int | None = None) -> Task:
        name = our_name(self.graphs[scope.path], key.node) if key.node in _ENDS else key.node
        return Task(namespace, key, Address((*scope, (name, item))))

    def superstep(self, level: Level) -> list[Task]:
        """The tasks that LangGraph will make of a checkpoint, finished or not: the Sends, then nodes as declared."""
        graph, namespace, scope = self.graphs[level.scope.path], level.namespace, level.scope
        tasks: list[Task] = []
        items: dict[str, int] = {}
        for place, node in enumerate(_nodes_sent_to(level) if TASKS in level.values else ()):
            if node in graph.nodes:
                items[node] = items.get(node, -1) + 1
                tasks.append(self.task(namespace, scope, TaskKey(node, place), items[node]))
        versions, seen, woken = level.header["channel_versions"], level.header["versions_seen"], set()
        for channel, frozen in level.values.items():
            for node in graph.trigger_to_nodes.get(channel, ()):
                if versions[channel] > seen.get(node, {}).get(channel, 0) and _is_set(graph.channels[channel], frozen):
                    woken.add(node)
        for node in woken if len(woken) < 2 else filter(woken.__contains__, graph.nodes):
            tasks.append(self.task(namespace, scope, TaskKey(node)))
        return tasks

    def state_of(self, level: Level, tracker: Tracker) -> dict[str, Frozen]:
        """At its checkpoint. A key with a reducer has a value before anything is written to it."""
        path, state = level.scope.path, {}
        for key, channel in self.graphs[path].builder.channels.items():
            if (saved := level.values.get(key)) is None:
                if key in self._unwritten[path]:
                    state[key] = self._unwritten[path][key]
            elif type(channel) in _SAVED_AS_THEY_ARE:
                state[key] = saved
            elif (filled := channel.from_checkpoint(thaw(saved))).is_available():
                state[key] = tracker.freeze(filled.get(), saved)
        return state

    def with_defaults(self, path: NodePath, state: dict[str, Frozen]) -> dict[str, Frozen]:
        """As nodes see it. LangGraph has no value for a key until it is written, so the class fills it in."""
        if not self._defaults[path]:
            return state
        merged = {**self._defaults[path], **state}
        return {key: merged[key] for key in state_keys(self.graphs[path]) if key in merged}

    def reduced(
        self, path: NodePath, state: Mapping[str, Frozen], writes: Iterable[tuple[str, Frozen]], tracker: Tracker
    ) -> dict[str, Frozen]:
        """The state to show after one task of several. The reducers get copies, and the run never sees the result."""
        state, channels = dict(state), self.graphs[path].builder.channels
        for key, value in writes:
            if key in state and (longer := _added_to(channels.get(key), state[key], value)):
                state[key] = longer
            elif key in channels:
                with suppress(Exception):  # LangGraph will raise it, when it applies the writes itself.
                    channel = channels[key].from_checkpoint(thaw(state[key])) if key in state else channels[key].copy()
                    channel.update([thaw(value)])
                    state[key] = tracker.freeze(channel.get(), state.get(key))
        return state

    def input_of(self, level: Level, key: TaskKey, state: Mapping[str, Frozen]) -> object:
        graph = self.graphs[level.scope.path]
        if key.send is not None:
            return thaw(sends_in(level)[key.send]["arg"], self.hints)
        if key == START:
            return thaw(level.values[constants.START], self.hints)
        if key == END:
            return self.output_of(level.scope.path, state)
        schema = graph.builder.nodes[key.node].input_schema
        return self.as_state(schema, {name: state[name] for name in graph.builder.schemas[schema] if name in state})

    def output_of(self, path: NodePath, state: Mapping[str, Frozen]) -> object:
        keys = self.graphs[path].output_channels
        if isinstance(keys, str):
            return thaw(state[keys], self.hints) if keys in state else None
        return {key: thaw(state[key], self.hints) for key in keys if key in state} or None

    def as_state(self, schema: Any, state: Mapping[str, Frozen]) -> object:
        """A copy, of the class that nodes get. No validator runs."""
        values = {key: thaw(frozen, self.hints) for key, frozen in state.items()}
        if isinstance(schema, type) and issubclass(schema, BaseModel):
            return schema.model_construct(**values)
        if isinstance(schema, type) and dataclasses.is_dataclass(schema):
            with suppress(TypeError):  # A field has no value yet.
                return schema(
                    **{each.name: values[each.name] for each in dataclasses.fields(schema) if each.name in values}
                )
        return values

    def routes(self, scope: Address, node: str, writes: Iterable[Write]) -> Sequence[Route]:
        """The edges that a task took, as its writes tell."""
        return self._routes(scope, node, *{(key, each.node if key == TASKS else None): None for key, each in writes})

    def _routes_to(self, scope: Address, node: str, *written: tuple[str, str | None]) -> Sequence[Route]:
        graph, labels = self.graphs[scope.path], self._labels[scope.path]
        source, targets = our_name(graph, node), list[str]()
        for channel, sent_to in written:
            targets += graph.trigger_to_nodes.get(channel, ()) if sent_to is None else [sent_to]
        if not targets or (node, constants.END) in graph.builder.edges:
            targets.append(our_name(graph, constants.END))
        return [Route(scope, source, target, labels.get((source, target), "")) for target in dict.fromkeys(targets)]


def _labels_in(picture: Graph | None) -> dict[tuple[str, str], str]:
    """Why each edge is taken, by its ends. The picture has one edge at most for each pair."""
    assert picture is not None
    return {(edge.source, edge.target): edge.cond_label for edge in picture.edges if edge.cond_label}


def _unwritten_state(graph: Compiled) -> dict[str, Frozen]:
    channels, tracker = graph.builder.channels, Tracker()
    return {key: tracker.freeze(channel.get()) for key, channel in channels.items() if channel.is_available()}


def _added_to(channel: object, items: Frozen, more: Frozen) -> Frozen | None:
    """What `operator.add` makes of two lists, without the copy that each of many Sends would otherwise need."""
    if type(channel) is not BinaryOperatorAggregate or channel.operator is not operator.add:
        return None
    if not (more.count and items.cls is more.cls is list and items.shape == more.shape == "list"):
        return None
    return items.extended(more.parts())


def _is_set(channel: Any, saved: Frozen) -> bool:
    """The channel of a plain edge, like that of the input, is saved only while it is set."""
    return type(channel) is EphemeralValue or bool(channel.from_checkpoint(thaw(saved)).is_available())


def _nodes_sent_to(level: Level) -> list[str]:
    """The node is the first value in the record of a Send, unless that holds itself."""
    sends = level.values[TASKS].parts()
    if level.values[TASKS].shape == "list" and all(send.shape == "dict" for send in sends):
        return [send.parts()[1] for send in sends]
    return [send["node"].scalar for send in sends_in(level)]


def sends_in(level: Level) -> list[dict[str, Frozen]]:
    if TASKS not in level.values:
        return []
    sends = level.values[TASKS].children()
    return [send.by_key() for _, send in sends]
