"""What LangGraph needs in order to go on, as values that never change, and how they are spelt in slots."""

import json
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, Self

from langgraph.checkpoint.base import Checkpoint, CheckpointTuple
from langgraph.checkpoint.serde.types import ERROR, RESUME, TASKS
from langgraph.types import Send
from pydantic_core import to_json

from designer.runs.address import Address
from designer.runs.stored import Slot
from designer.store.library_types import send_as_dict
from designer.targets.langgraph.records import dict_from, dict_of
from designer.values.frozen import Frozen
from designer.values.thawing import thaw
from designer.values.tracker import Tracker

NAMESPACE_SEPARATOR = "|"
HANDLED_ERROR = "__error_source_node__"
"""The write that sends a failed task to its node's `error_handler`."""

Write = tuple[str, Any]
_RARE_PARTS = ("handled_error", "handed_over", "question_id", "question", "answers", "model_calls")
_rare_parts_of = attrgetter(*_RARE_PARTS)


class TaskKey(NamedTuple):
    """One task of a superstep. `send` is its place among the superstep's Sends, if it is one."""

    node: str
    send: int | None = None

    @classmethod
    def of(cls, path: Sequence[Any]) -> Self:
        """From the node's name, followed by LangGraph's path of the task."""
        node, _, place, *_ = path
        return cls(node, place if isinstance(place, int) else None)


class Progress(NamedTuple):
    """How far one task of the present superstep has got."""

    task_id: str
    key: TaskKey | None
    """None in a graph that is not watched."""
    writes: Frozen | None = None
    """Set once it has finished."""
    handled_error: str | None = None
    handed_over: Frozen | None = None
    """The Command for an outer graph that it ended with. That takes effect once its siblings have finished."""
    question_id: str | None = None
    question: Frozen | None = None
    answers: tuple[Frozen, ...] = ()
    model_calls: tuple[Frozen, ...] = ()
    """What it had been answered when it stopped half-way. LangGraph will run it again from the top."""

    def frozen(self, tracker: Tracker) -> Frozen:
        node, send = self.key or (None, None)
        if _rare_parts_of(self) == (None, None, None, None, (), ()):
            return dict_of("task_id", self.task_id, "node", node, "send", send, "writes", self.writes)
        parts = {"task_id": self.task_id, "node": node, "send": send, "writes": self.writes}
        rare = {name: value for name in _RARE_PARTS if (value := getattr(self, name)) not in (None, ())}
        return tracker.freeze_once(parts | rare)

    @classmethod
    def read(cls, frozen: Frozen) -> Self:
        parts = frozen.by_key()

        def scalar(name: str) -> Any:
            return parts[name].scalar if name in parts else None

        def items(name: str) -> tuple[Frozen, ...]:
            return tuple(part for _, part in parts[name].children()) if name in parts else ()

        return cls(
            scalar("task_id"),
            None if scalar("node") is None else TaskKey(scalar("node"), scalar("send")),
            None if parts["writes"].kind == "scalar" else parts["writes"],
            scalar("handled_error"),
            parts.get("handed_over"),
            scalar("question_id"),
            parts.get("question"),
            items("answers"),
            items("model_calls"),
        )


class Level(NamedTuple):
    """One call of one graph, which LangGraph calls a namespace: its latest checkpoint, and the tasks since."""

    namespace: str
    scope: Address
    """The call that it runs in. For a graph that is not watched, the nearest one that is."""
    is_watched: bool
    header: Mapping[str, Any]
    """The checkpoint without its values."""
    step: int
    """The number of the superstep that made the checkpoint."""
    counted_from: int
    """The superstep from which `recursion_limit` counts."""
    values: Mapping[str, Frozen]
    arrivals: Mapping[str, Sequence[str]] = {}
    """For each node that a router has chosen, the router's node and the label."""
    is_ended: bool = False
    progress: Mapping[str, Progress] = {}

    @property
    def slot(self) -> Slot:
        return Slot.of("checkpoint", self.scope, self.namespace)

    def slot_of(self, task_id: str) -> Slot:
        return Slot.of("progress", self.scope, f"{self.namespace}{NAMESPACE_SEPARATOR}{task_id}")

    def frozen(self) -> Frozen:
        facts = (self.is_watched, self.header, self.step, self.counted_from, self.arrivals, self.is_ended)
        return dict_of("facts", to_json(facts).decode(), "values", dict_from(self.values))

    @classmethod
    def read(cls, slot: Slot, frozen: Frozen, progress: Mapping[str, Progress]) -> Self:
        facts, values = (part for _, part in frozen.children())
        is_watched, header, step, counted_from, arrivals, is_ended = json.loads(thaw(facts))
        named = values.by_key()
        return cls(
            str(slot.name), slot.address, is_watched, header, step, counted_from, named, arrivals, is_ended, progress
        )

    def for_langgraph(self, thread_id: object, hints: Iterable[object]) -> CheckpointTuple:
        """Every value is a new copy, so nothing that a node does can reach the history."""
        values = {channel: _from_plain(channel, thaw(frozen, hints)) for channel, frozen in self.values.items()}
        checkpoint: Checkpoint = json.loads(json.dumps(self.header)) | {"channel_values": values}
        pending: list[tuple[str, str, Any]] = []
        for task_id, each in self.progress.items():
            writes: list[Write] = [] if each.writes is None else thaw(each.writes, hints)
            if each.answers:
                writes.append((RESUME, [thaw(answer, hints) for answer in each.answers]))
            if each.handled_error is not None and each.key is not None:
                writes += [(ERROR, each.handled_error), (HANDLED_ERROR, each.key.node)]
            pending += [(task_id, name, Send(**value) if name == TASKS else value) for name, value in writes]
        place = {"thread_id": thread_id, "checkpoint_ns": self.namespace, "checkpoint_id": self.header["id"]}
        return CheckpointTuple(
            {"configurable": place}, checkpoint, {"source": "loop", "step": self.step}, None, pending
        )


def plain_value(channel: str, value: Any) -> object:
    """In this form, a Send's node can be read without thawing its argument."""
    return [send_as_dict(each) for each in value] if channel == TASKS else value


def plain_writes(writes: Sequence[Write]) -> list[Write]:
    return [(channel, send_as_dict(value) if channel == TASKS else value) for channel, value in writes]


def _from_plain(channel: str, value: Any) -> object:
    return [Send(**each) for each in value] if channel == TASKS else value
