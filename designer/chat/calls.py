"""The one path that a model request takes, from any client: reuse, stand-ins, limits, the server, and then a note."""

from collections.abc import Callable
from functools import cached_property
from time import perf_counter, time
from typing import Any, Self

from designer.chat.errors import ModelError, ReplayMiss
from designer.chat.exchange import Reply, Request
from designer.chat.prices import cost_of
from designer.chat.stand_ins import StandIn, stand_ins
from designer.engine import current_call
from designer.engine.watching import IS_SENDING, WATCHES, Noting, note_stray_request
from designer.errors import DesignerError, describe
from designer.runs.observing import OBSERVER
from designer.runs.requests import LIMITS, REUSING, ROW, SENT_TO, request_key
from designer.runs.trace import ModelCall, RequestFailure

ABANDONED = "abandoned"
"""The `finish_reason` of a stream that its reader left before the end."""


class Exchange:
    """One request and what becomes of it. It sends nothing, so it serves sync and async callers alike.

    Ask `answer` first. If that gives None, send the request and hand its reply to `received`. `close`, or the end of
    a ``with`` block, notes the call.
    """

    def __init__(self, request: Request, url: str, script: StandIn | None = None) -> None:
        """`url` only finds the price. `script` answers if no other stand-in does."""
        self.request, self._url, self.script = request, url, script
        self.is_from_chat = SENT_TO not in request
        self._own_trace = current_call() if self.is_from_chat else None
        watches = WATCHES.get()
        traces = [watch.trace for watch in watches] + ([self._own_trace] if self._own_trace else [])
        self._traces: list[Noting] = list({id(trace): trace for trace in traces}.values())
        self.unnoted = watches[-1].unnoted if watches else {}
        self.row = ROW.get()
        self._tell_observer = observer.model_request(url) if (observer := OBSERVER.get()) else None
        self.streams = False
        """Whether the reply is passed to `on_text`, even one that comes whole from a stand-in."""
        self.is_cut_off = False
        """Whether the request may have been charged for, though its reply did not arrive whole."""
        self.failure: RequestFailure | None = None
        """Of the latest try. It is noted only if no reply comes."""
        self.on_reply: list[Callable[[Reply], None]] = []
        self._reply: Reply | None = None
        self._earlier: ModelCall | None = None
        self._source: Any = "live"
        self._pieces: list[str] = []
        self._is_noted = False
        self._started, self._clock = time(), perf_counter()

    @cached_property
    def key(self) -> str:
        return request_key(self.request)

    @property
    def step(self) -> str | None:
        """The name of the outermost call that it is part of."""
        return self._traces[0].name if self._traces else None

    @property
    def is_live(self) -> bool:
        return bool(self._source == "live")

    @property
    def text_so_far(self) -> str:
        return "".join(self._pieces)

    def answer(self) -> Reply | None:
        """A reply that costs nothing, if there is one. If not, the limits are asked whether the request may go."""
        for earlier in REUSING.get():
            if call := earlier.take(self.key, self.step):
                self._earlier = call
                return self._answered(reply_of(call)._replace(source="reused"))
        for stand_in in [*stand_ins(), *([self.script] if self.script else ())]:
            self._source = stand_in.source
            if (reply := stand_in.answer(self)) is not None:
                return self._answered(reply._replace(source=stand_in.source))
        self._source, self._is_noted = "live", True  # A request that a limit holds back is no call.
        for check in LIMITS.get():
            check()
        self._is_noted = False
        self.unnoted[self] = self._give_up
        return None

    def received(self, reply: Reply) -> Reply:
        self._reply = reply
        for keep in self.on_reply:
            keep(reply)
        return reply

    def on_text(self, text: str) -> None:
        self._pieces.append(text)
        for trace in self._traces:
            # Only Chat's are chunks of `stream()`, since a node with its own client may be emitting them itself.
            trace.note("chunk" if trace is self._own_trace else "streamed", text)

    def note(self, kind: str, payload: object) -> None:
        for trace in self._traces:
            trace.note(kind, payload)

    def close(self, fault: str | None = None, ended: float | None = None) -> None:
        """Only the first call counts. `ended` is by `perf_counter`."""
        self.unnoted.pop(self, None)
        if self._is_noted or not self._traces:
            return
        self._is_noted, seconds = True, (ended or perf_counter()) - self._clock
        request, reply = self.request, self._reply or Reply(self.text_so_far, source=self._source)
        call: Any = {
            "model": request["model"],
            "messages": request["messages"],
            "options": {name: value for name, value in request.items() if name not in ("model", "messages")},
            **reply._asdict(),
            "started": self._started,
            "seconds": seconds,
            "cost": cost_of(reply, request["model"], self._url),
            "error": fault,
            "is_cut_off": self.is_cut_off or (self._reply is None and bool(self._pieces)),
        }
        if self._reply is None and self.failure is not None:
            call["failure"] = self.failure
        if (earlier := self._earlier) is not None:
            call["saved"] = earlier.get("saved", earlier["cost"])
            call |= {"origin": earlier["origin"]} if "origin" in earlier else {}
        self.note("model", call)
        if self._tell_observer is not None:
            self._tell_observer(call)

    def __enter__(self) -> Self:
        if not self._traces:
            note_stray_request()
        self._token = IS_SENDING.set(True)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        IS_SENDING.reset(self._token)
        if error is not None and not isinstance(error, Exception):
            self.is_cut_off = self._reply is None
        if isinstance(error, ModelError) and not isinstance(error, ReplayMiss):
            self.failure = RequestFailure(status=error.status)
        self.close(None if error is None else fault_of(error))

    def _give_up(self) -> None:
        self.is_cut_off = True
        self.close("The node ended while this request was under way.")

    def _answered(self, reply: Reply) -> Reply:
        if self.streams and reply.content and not self._pieces:
            self.on_text(reply.content)
        return self.received(reply)


def reply_of(call: ModelCall) -> Reply:
    fields: dict[str, Any] = {name: value for name, value in call.items() if name in Reply._fields}
    return Reply(**fields)._replace(tool_calls=tuple(fields["tool_calls"]))


def fault_of(error: BaseException) -> str:
    return str(error) if isinstance(error, DesignerError) else describe(error)
