"""Change a thread where it stands. Each change is one version, so it stays on its own branch."""

from time import time
from typing import Any

from langchain_core.runnables import RunnableLambda
from langgraph import constants
from langgraph.checkpoint.serde.types import TASKS
from pydantic import BaseModel, ValidationError

from designer.errors import UsageError
from designer.graph.mapping import Port
from designer.runs.address import ROOT, Address, NodePath
from designer.runs.stored import StepFacts
from designer.state.parts import adapter_for
from designer.store import Version
from designer.targets.langgraph.checkpoints import Level
from designer.targets.langgraph.compiled import Compiled, subgraph_of
from designer.targets.langgraph.position import ThreadPosition
from designer.targets.langgraph.program import START, sends_in
from designer.values.copying import copy_value
from designer.values.frozen import Frozen
from designer.values.thawing import thaw


def answer(position: ThreadPosition, question_id: str, value: object) -> Version:
    thread = position.thread
    level, asked, address = next(each for each in position.asking() if each[1].question_id == question_id)
    answers = (*asked.answers, thread.tracker.freeze(value))
    thread.put_progress(level.namespace, asked._replace(question_id=None, question=None, answers=answers))
    for each in list(thread.levels.values()):  # As with Command(resume=), `recursion_limit` counts afresh.
        thread.put(each._replace(counted_from=each.step - 1))
    forget_untracked(position)
    if address not in position.waiting():
        thread.mark(address, None)
    position.first, given = address, {"input": thread.tracker.freeze((question_id, value))}
    return thread.commit("answer", _status(position), StepFacts(address, time(), time()), given)


def forget_untracked(position: ThreadPosition) -> None:
    """Where the user would have begun another invocation, which starts without these keys."""
    thread, keys = position.thread, position.program.untracked_keys
    if keys and (level := thread.levels.get("")) is not None:
        thread.put(level._replace(values={key: each for key, each in level.values.items() if key not in keys}))
        thread.show(ROOT, {key: each for key, each in thread.states[ROOT].items() if key not in keys})


def replace_state(position: ThreadPosition, scope: Address, key: str, value: object) -> Version:
    """The reducer is bypassed, and so are the writes to that key which still wait for their superstep to end."""
    thread, graph = position.thread, position.program.graphs[scope.path]
    level = next((each for each in reversed(thread.levels.values()) if each.is_watched and each.scope == scope), None)
    if level is None:
        where = ".".join(scope.path)
        raise UsageError(f"The graph at {where!r} gets a new state for each call, and no call is under way.")
    frozen = thread.tracker.freeze(_validated(graph.builder.state_schema, key, value), level.values.get(key))
    level = _with_value(level, key, frozen)
    given = thaw(level.values[constants.START]) if constants.START in level.values else None
    if isinstance(given, dict) and key in given:
        rest = {name: each for name, each in given.items() if name != key}
        level = _with_value(level, constants.START, thread.tracker.freeze(rest))
    thread.put(level)
    for each in level.progress.values():
        if each.writes is not None and each.handed_over is None:
            others = [write for write in thaw(each.writes) if write[0] != key] or [(_NO_WRITES, None)]
            thread.put_progress(level.namespace, each._replace(writes=thread.tracker.freeze(others)))
    thread.show(scope, thread.states.get(scope, {}) | {key: frozen})
    return thread.commit("update", _status(position))


def replace_input(position: ThreadPosition, port: Port, value: object) -> Version:
    call, thread = position.next_call, position.thread
    if call is None or call.stage != "ready":
        raise UsageError("No node is about to be called. Answer the question with answer(), or rewind first.")
    level, key = thread.levels[call.task.namespace], call.task.key
    if key != START and key.send is None:
        raise UsageError(f"The input of {str(call.address)!r} is the graph's state. Edit the state instead.")
    if port != 0:
        raise UsageError(f"{str(call.address)!r} has no port {port!r}. Its whole input is port 0.")
    if key.send is None:
        thread.put(_with_value(level, constants.START, thread.tracker.freeze(value)))
    else:
        sends: list[dict[str, object]] = [dict(each) for each in sends_in(level)]
        sends[key.send]["arg"] = value
        thread.put(_with_value(level, TASKS, thread.tracker.freeze(sends)))
    return thread.commit("update", _status(position))


def with_stand_in(position: ThreadPosition, address: Address, output: object) -> Compiled:
    """A copy of the graph in which one node gives this output. LangGraph then reduces it and asks the routers."""
    if position.function_at(address.path) is None:
        raise UsageError(f"{str(address)!r} has no output of its own. Edit its input, or the state.")
    output = copy_value(output)
    return _replaced(position.program.compiled, address.path, RunnableLambda(lambda _: output))


_NO_WRITES = "__no_writes__"
"""LangGraph runs a task again unless it has written something."""


def _replaced(graph: Compiled, path: NodePath, runnable: Any) -> Compiled:
    name, node = path[0], graph.nodes[path[0]]
    if len(path) > 1:
        inner = subgraph_of(graph, name)
        if inner is None or inner is not node.bound:
            raise UsageError(f"The function of {name!r} calls its graph itself, so no output in there can be edited.")
        runnable = _replaced(inner, path[1:], runnable)
    return graph.copy({"nodes": {**graph.nodes, name: node.copy({"bound": runnable, "subgraphs": None})}})


def _with_value(level: Level, channel: str, value: Frozen) -> Level:
    versions = {channel: 1} | level.header["channel_versions"]  # LangGraph saves no channel that has none.
    return level._replace(
        values={**level.values, channel: value}, header={**level.header, "channel_versions": versions}
    )


def _validated(schema: Any, key: str, value: object) -> object:
    """LangGraph checks only a pydantic state, and would blame the next node."""
    if not (isinstance(schema, type) and issubclass(schema, BaseModel) and key in schema.model_fields):
        return value
    try:
        return adapter_for(schema.model_fields[key].annotation).validate_python(value)
    except ValidationError as error:
        raise UsageError(f"The key {key!r} refused the value: {error.errors()[0]['msg']}.") from None


def _status(position: ThreadPosition) -> str:
    if position.thread.levels[""].is_ended:
        return "finished"
    return "waiting" if position.waiting() else "paused"
