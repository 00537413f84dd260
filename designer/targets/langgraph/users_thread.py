"""Copy a thread out of the user's own checkpointer, which is only ever read."""

import asyncio
from collections.abc import Iterator, Mapping
from time import time
from typing import Any, NamedTuple

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.serde.types import ERROR, INTERRUPT, RESUME
from langgraph.types import PregelTask

from designer.engine.parallel.pools import background_loop
from designer.errors import UsageError
from designer.runs.address import ROOT, Address
from designer.runs.stored import StepFacts
from designer.targets.langgraph.checkpoints import (
    NAMESPACE_SEPARATOR,
    Level,
    Progress,
    TaskKey,
    plain_value,
    plain_writes,
)
from designer.targets.langgraph.position import TaskCall, ThreadPosition
from designer.targets.langgraph.program import Program, Task


class Saved(NamedTuple):
    """The latest checkpoint of one call of a graph, and LangGraph's own account of its tasks."""

    checkpoint: CheckpointTuple
    tasks: tuple[PregelTask, ...]


def read_thread(program: Program, config: Mapping[str, Any]) -> dict[str, Saved]:
    """By namespace: the outermost graph, and those under way in it. Empty if there is no such thread."""
    given, saver = config.get("configurable", {}), program.compiled.checkpointer
    if not isinstance(saver, BaseCheckpointSaver) or given.get("thread_id") is None:
        return {}
    if given.get("checkpoint_ns"):
        raise UsageError("A config with a checkpoint_ns is not supported. Give that of the outermost graph.")
    thread_id, found = str(given["thread_id"]), {}
    places = [
        {"thread_id": thread_id, "checkpoint_ns": ""} | {key: given[key] for key in given.keys() & {"checkpoint_id"}}
    ]
    for place in places:
        if (saved := _read(program, saver, {"configurable": place})) is not None:
            found[place["checkpoint_ns"]] = saved
            inner = (task.state for task in saved.tasks if isinstance(task.state, dict))
            places += [dict(each["configurable"]) for each in inner if "checkpoint_id" not in given]
    if "checkpoint_id" in given and not found:
        raise UsageError(f"The thread {thread_id!r} has no checkpoint {given['checkpoint_id']!r}.")
    if "checkpoint_id" in given:  # As in LangGraph, the tasks of an earlier checkpoint all run again.
        return {"": Saved(found[""].checkpoint._replace(pending_writes=[]), ())}
    return found


def copy_in(position: ThreadPosition, saved: Mapping[str, Saved], *, goes_on: bool) -> None:
    """Make the first version of a run. A task that had failed is recorded as a failed attempt."""
    thread = position.thread
    failures = list(_copy_level(position, saved, "", ROOT, goes_on=goes_on)) if saved else []
    if goes_on:
        for _, asked, address in position.asking():
            thread.mark(address, {"stage": "waiting", "inquiry": {"question": asked.question}})
        if not position.program.superstep(thread.levels[""]):
            thread.put(thread.levels[""]._replace(is_ended=True))
    thread.commit("create", "new")
    for task, error in failures[:1]:
        text = error if isinstance(error, str) else repr(error)
        failure = (text.partition("(")[0], f"Node {str(task.address)!r} raised {text}", "")
        values = {"input": position.freeze(TaskCall(position, task).read_ports()), "error": position.freeze(failure)}
        thread.commit("error", "failed", StepFacts(task.address, time(), time()), values)


def _read(program: Program, saver: BaseCheckpointSaver[Any], place: RunnableConfig) -> Saved | None:
    async def read() -> Saved | None:
        checkpoint = await saver.aget_tuple(place)
        return checkpoint and Saved(checkpoint, (await program.compiled.aget_state(place)).tasks)

    # A checkpointer that is async only, such as AsyncSqliteSaver, does its work on the loop that made it.
    own_loop = getattr(saver, "loop", None)
    if own_loop is not None and own_loop is asyncio._get_running_loop():
        raise UsageError(
            f"{type(saver).__name__} cannot be read from its own event loop's thread. "
            "Make the debugger with `await asyncio.to_thread(...)`, or use the checkpointer's sync version."
        )
    try:
        checkpoint = saver.get_tuple(place)
        return checkpoint and Saved(checkpoint, program.compiled.get_state(place).tasks)
    except NotImplementedError:
        return asyncio.run_coroutine_threadsafe(read(), background_loop()).result()


def _copy_level(
    position: ThreadPosition, saved: Mapping[str, Saved], namespace: str, scope: Address, *, goes_on: bool
) -> Iterator[tuple[Task, object]]:
    """Yields the tasks that had failed, the innermost first."""
    thread, program, freeze = position.thread, position.program, position.freeze
    found, step = saved[namespace].checkpoint, saved[namespace].checkpoint.metadata["step"]
    header: dict[str, Any] = {name: part for name, part in found.checkpoint.items() if name != "channel_values"}
    header["channel_versions"] = _as_numbers(header["channel_versions"])
    header["versions_seen"] = {node: _as_numbers(seen) for node, seen in header["versions_seen"].items()}
    values = {key: freeze(plain_value(key, value)) for key, value in found.checkpoint["channel_values"].items()}
    level = Level(namespace, scope, True, header, step, step - 1, values)
    thread.put(level)
    thread.show(scope, program.with_defaults(scope.path, program.state_of(level, thread.tracker)))
    tasks = {task.key: task for task in program.superstep(level)}
    for theirs in saved[namespace].tasks if goes_on else ():
        task = tasks[TaskKey.of((theirs.name, *theirs.path))]
        writes = [(channel, value) for task_id, channel, value in found.pending_writes or () if task_id == theirs.id]
        control = {channel: value for channel, value in writes if channel in (ERROR, INTERRUPT, RESUME)}
        output = [write for write in writes if write[0] not in control]
        progress = Progress(theirs.id, task.key, answers=tuple(map(freeze, control.get(RESUME, ()))))
        inner = NAMESPACE_SEPARATOR.join(filter(None, (namespace, f"{theirs.name}:{theirs.id}")))
        # An error stays among the writes of a task that a later attempt has finished.
        if output and (ERROR not in control or not program.graphs[scope.path].builder.branches.get(theirs.name)):
            progress = progress._replace(writes=freeze(plain_writes(output)))
            written = [(key, freeze(value)) for key, value in plain_writes(output)]
            thread.show(scope, program.reduced(scope.path, thread.states[scope], written, thread.tracker))
        elif inner in saved and task.address.path in program.graphs:
            yield from _copy_level(position, saved, inner, task.address, goes_on=True)
        elif ERROR in control:
            yield task, control[ERROR]
        elif theirs.interrupts:
            progress = progress._replace(
                question_id=theirs.interrupts[0].id, question=freeze(theirs.interrupts[0].value)
            )
        if writes:
            thread.put_progress(namespace, progress)


def _as_numbers(versions: Mapping[str, object]) -> dict[str, int]:
    """Some checkpointers add a random fraction to a channel's version."""
    return {channel: int(str(version).partition(".")[0]) for channel, version in versions.items()}
