"""The record of one call of one node."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from enum import Enum
from functools import lru_cache
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from designer.graph.mapping import Port
from designer.graph.ports import Ports
from designer.runs.address import Address, NodePath
from designer.runs.tool_use import ToolUse
from designer.state.context import Context

Note = tuple[str, Any]
"""Something that a call reported while it ran: ("chunk", "Hel"), ("model", {...}) and the like."""


class Route(NamedTuple):
    """An edge that was taken. `why` is the condition that held, "else", or empty if there was no choice."""

    scope: Address
    source: str
    target: str
    why: str


class Failure(NamedTuple):
    """`type` and `traceback` are those of the user's own exception, and `message` names the node too."""

    type: str
    message: str
    traceback: str


class RequestFailure(TypedDict, total=False):
    """How a server or a connection failed a request, in enough detail to fail it in the same way again."""

    status: int | None
    response: str
    """As much of the body as a client other than Chat was given."""
    exception: str
    """The type and text of the error that httpx raised in such a client."""


class ModelCall(TypedDict):
    """One request to a model, and its reply. `source` is "live", "replayed", "scripted" or "reused"."""

    model: str
    messages: list[dict[str, Any]]
    options: dict[str, Any]
    content: str | None
    tool_calls: Sequence[Mapping[str, str]]
    finish_reason: str
    refusal: str | None
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int
    source: str
    seconds: float
    cost: float | None
    error: str | None
    # The first release noted none of these.
    started: NotRequired[float]
    is_cut_off: NotRequired[bool]
    """The reply did not arrive whole, and may have been charged for all the same."""
    response: NotRequired[str | None]
    """The body that a client other than Chat was given."""
    failure: NotRequired[RequestFailure]
    saved: NotRequired[float | None]
    """Of a reused call, what the original cost."""
    origin: NotRequired[str]
    """Of a reused call, where the original is in the run's history."""


def is_cost_unknown(call: ModelCall) -> bool:
    """Whether it may have cost something that `cost` does not say. A request that was turned away costs nothing."""
    was_served = not call["error"] or call.get("is_cut_off") or call["finish_reason"] != "stop" or call["refusal"]
    return call["source"] == "live" and call["cost"] is None and bool(was_served)


def chunks_in(notes: Sequence[Note]) -> list[Any]:
    """What a call emitted. If it emitted nothing, the text that was streamed to its own model client."""
    emitted = [payload for kind, payload in notes if kind == "chunk"]
    return emitted or [payload for kind, payload in notes if kind == "streamed"]


class RunType(Enum):
    flow = "flow"
    decision = "decision"


class NodeFacts(NamedTuple):
    """What all the traces of one node have in common."""

    name: str
    run_type: RunType
    state_keys: tuple[str, ...] = ()
    state_ports: tuple[Port, ...] = ()


_address = lru_cache(maxsize=4096)(Address.inner)


class Trace:
    """The record of one step: one call of one node.

    `input_` is a dict of the node's ports, and `output` is what it returned. In a plain run they are the objects
    themselves, and not copies. `error` is None unless the call failed.
    """

    __slots__ = (
        "_notes",
        "_uid",
        "context",
        "ended",
        "error",
        "facts",
        "index",
        "input_",
        "listener",
        "node_func",
        "output",
        "run_uid",
        "scope",
        "started",
    )

    _uid: str

    def __init__(
        self,
        scope: Address,
        facts: NodeFacts,
        index: int | None,
        node_func: Any,
        run_uid: str,
        input_: Ports,
        started: float,
    ) -> None:
        self.scope = scope
        self.facts = facts
        self.index = index
        self.node_func = node_func
        self.run_uid = run_uid
        self.input_ = input_
        self.started = self.ended = started
        self.output: Any = None
        self._notes: list[Note] | None = None
        self.error: Any = None
        self.context: Context | None = None
        self.listener: Callable[[Trace, str, Any], None] | None = None

    def __repr__(self) -> str:
        return f"<Trace {self.name}{' (failed)' if self.error else ''}>"

    @property
    def node(self) -> str:
        """The node's own name, without those of the graphs around it."""
        return self.facts.name

    @property
    def run_type(self) -> RunType:
        return self.facts.run_type

    @property
    def input_state_keys(self) -> set[str]:
        return set(self.facts.state_keys)

    @property
    def address(self) -> Address:
        return _address(self.scope, self.facts.name, self.index)

    @property
    def path(self) -> NodePath:
        """The node's name after those of the graphs around it, such as ``("outer", "inner")``."""
        return self.address.path

    @property
    def node_name(self) -> list[str]:
        """The `path`, as a list."""
        return list(self.path)

    @property
    def input_idx(self) -> list[int | None]:
        return [*(index for _, index in self.scope), self.index]

    @property
    def name(self) -> str:
        """The dotted path with the item of each batch, such as ``"row[0].cell[1]"``."""
        return str(self.address)

    def pretty_name(self) -> str:
        return self.name

    @property
    def node_uid(self) -> str:
        if not hasattr(self, "_uid"):
            self._uid = os.urandom(16).hex()
        return self._uid

    @property
    def start_time(self) -> datetime:
        """When the call began, in local time."""
        return datetime.fromtimestamp(self.started)

    @property
    def end_time(self) -> datetime:
        """When the call ended, in local time."""
        return self.start_time + self.duration

    @property
    def duration(self) -> timedelta:
        """How long the call took."""
        return timedelta(seconds=max(0.0, self.ended - self.started))

    @property
    def notes(self) -> list[Note]:
        return self._notes or []

    @property
    def chunks(self) -> list[Any]:
        """What the node sent with `ctx.emit`, or else the pieces of text that its model streamed."""
        return chunks_in(self.notes)

    @property
    def failed_attempts(self) -> list[str]:
        """For a node with `retries`, why each attempt before this one failed."""
        return [payload for kind, payload in self.notes if kind == "attempt"]

    @property
    def handled_errors(self) -> list[Failure]:
        """The failure that its fallback or an error edge dealt with. There are two if the fallback failed too."""
        return [Failure(*payload) for kind, payload in self.notes if kind == "handled"]

    @property
    def model_calls(self) -> list[ModelCall]:
        """Each request to a model: its `messages`, `content`, `tool_calls`, token counts, `seconds` and `source`."""
        return [payload for kind, payload in self.notes if kind == "model"]

    @property
    def unseen(self) -> list[str]:
        """Reasons to think that the node made model calls which are missing from `model_calls`."""
        return list(dict.fromkeys(payload for kind, payload in self.notes if kind == "unseen"))

    @property
    def tool_calls(self) -> list[ToolUse]:
        """Each tool that it called for a model: `name`, `arguments`, `result`, `error`, `traceback` and `seconds`."""
        return [ToolUse.from_note(payload) for kind, payload in self.notes if kind == "tool"]

    @property
    def context_reads(self) -> set[str]:
        """The keys read through Context. In a nested graph, those of the shared state are ``"shared.key"``."""
        return self._through_context("reads")

    @property
    def context_writes(self) -> set[str]:
        """The keys written through Context, spelt as in `context_reads`."""
        return self._through_context("writes")

    def note(self, kind: str, payload: object) -> None:
        if self._notes is None:
            self._notes = []
        self._notes.append((kind, payload))
        if self.listener is not None:
            self.listener(self, kind, payload)

    def replace_notes(self, notes: list[Note]) -> None:
        self._notes = notes

    def emit(self, chunk: object) -> None:
        self.note("chunk", chunk)

    def pformat(self, **options: Any) -> str:
        """The node's name, input and output as text.

        - ``show_input=False`` and ``show_output=False`` leave those out, and ``show_input_state=False`` leaves out the
          ports that were read from the state.
        - `add_keys` lists more attributes to show, `extra_keys` is a dict to add, and `drop_keys` lists keys to omit.
        - `str_max_lines` (10 by default) and `str_max_length` cut long strings.
        - `width`, `depth` and `indent` are as for Python's `pprint`.
        - With `skip_passthrough`, the text is empty for a node that has no function.
        """
        from designer.runs.printing import format_trace

        return format_trace(self, **options)

    def pprint(self, *, file: "str | os.PathLike[str] | None" = None, **options: object) -> None:
        """Print the node's name, input and output, or append them to `file`. The options are those of `pformat`."""
        text = self.pformat(**options)
        if text and file is None:
            print(text)
        elif text and file is not None:
            with open(file, "a", encoding="utf-8") as stream:
                print(text, file=stream)

    def _through_context(self, access: str) -> set[str]:
        context = self.context
        if context is None:
            return set()
        shared = () if context.shared is context else getattr(context.shared.usage, access)
        return {*getattr(context.usage, access), *(f"shared.{key}" for key in shared)}


class Event(NamedTuple):
    """What `stream()` yields. Its `kind` is "started", "chunk" or "finished".

    `trace` is the step's `Trace`, which has its output once the node has finished. `chunk` is the piece of a result
    that a "chunk" event carries.
    """

    kind: Literal["started", "chunk", "finished"]
    trace: Trace
    chunk: Any = None

    @property
    def node(self) -> str:
        """The step's name, as in `Trace.name`."""
        return self.trace.name

    def to_json(self) -> str:
        """The event as a line of JSON, with `kind`, `node`, `run_id`, and any `chunk` or `output`. It never fails."""
        from designer.values.json_text import as_json

        carried = {"chunk": {"chunk": self.chunk}, "finished": {"output": self.trace.output}}.get(self.kind, {})
        return as_json(
            {"kind": self.kind, "node": self.node, "run_id": self.trace.run_uid, **carried}, spares_iterators=True
        )
