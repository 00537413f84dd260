"""The spans of one call of a node: its own, and those of the model requests and the tools inside it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from traceback import format_exception, format_tb
from typing import Any

from opentelemetry import context, trace
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer

from designer.engine.errors import NodeError
from designer.keys import without_secrets
from designer.runs.observing import OBSERVER
from designer.runs.requests import setting
from designer.runs.tool_use import ToolUse
from designer.runs.trace import ModelCall, Trace
from designer.tracing import conventions
from designer.tracing.conventions import Attributes
from designer.values.json_text import as_json


@dataclass(frozen=True)
class SpanWriter:
    tracer: Tracer
    has_content: bool
    run_id: str = ""

    def start(self, name: str, attributes: Attributes, parent: Span, **options: Any) -> Span:
        attributes = attributes | {"gen_ai.conversation.id": self.run_id}
        return self.tracer.start_span(name, trace.set_span_in_context(parent), attributes=attributes, **options)

    def fail(self, span: Span, error_type: str, message: str) -> None:
        """A message often quotes what it is about, so it counts as content."""
        span.set_attribute("error.type", error_type)
        span.set_status(StatusCode.ERROR, without_secrets(message) if self.has_content else None)

    def fail_with(self, span: Span, error: BaseException) -> None:
        cause = (isinstance(error, NodeError) and error.__cause__) or error
        self.fail(span, type(cause).__qualname__, str(error))
        lines = format_exception(cause) if self.has_content else format_tb(cause.__traceback__)
        told = {"type": type(cause).__qualname__, "stacktrace": "".join(lines)}
        told |= {"message": str(cause)} if self.has_content else {}
        span.add_event("exception", {f"exception.{name}": without_secrets(text) for name, text in told.items()})


class NodeSpan:
    """It is the `Observer` of its call."""

    def __init__(self, writer: SpanWriter, span: Span, step: Trace | None) -> None:
        """A nested graph that was entered before this run went on has no `step`."""
        self.span, self._writer, self._step = span, writer, step
        self._tools: list[ToolSpan] = []
        self._notes_before = len(step.notes) if step else 0
        self._was_entered = False

    @contextmanager
    def current(self) -> Iterator[None]:
        self._write_remote_calls()
        with setting(OBSERVER, self), trace.use_span(self.span, record_exception=False, set_status_on_exception=False):
            yield

    def model_request(self, url: str) -> Callable[[ModelCall], None]:
        return partial(self._write_model_call, self._innermost(), url)

    def tool_call(self, name: str, id: str) -> "ToolSpan":
        tool = ToolSpan(self._writer, self._writer.start(*conventions.of_tool(name, id), self._innermost()))
        self._tools.append(tool)
        return tool

    def end(self, status: str, error: BaseException | None = None, ended: float | None = None) -> None:
        self._write_remote_calls()
        for tool in self._tools.copy():
            tool.cut_short("waiting" if status == "waiting" else "cancelled")
        self.span.set_attribute("designer.status", status)
        if error is not None:
            self._writer.fail_with(self.span, error)
        self.span.end(None if ended is None else _nanoseconds(ended))

    def _innermost(self) -> Span:
        """A thread of the node's own pool has no current span."""
        span = trace.get_current_span()
        return span if span.get_span_context().is_valid else self.span

    def _write_model_call(self, parent: Span, url: str, call: ModelCall) -> None:
        if call["source"] == "reused":  # The request that was really made has its span already.
            return
        writer, started = self._writer, call["started"]
        name, attributes = conventions.of_model_call(call, url)
        kind = SpanKind.CLIENT if call["source"] == "live" else SpanKind.INTERNAL
        span = writer.start(name, attributes, parent, kind=kind, start_time=_nanoseconds(started))
        if writer.has_content and span.is_recording():
            span.set_attributes(conventions.content_of(call))
        if call["error"]:
            writer.fail(span, conventions.error_type_of(call), call["error"])
        span.end(_nanoseconds(started + call["seconds"]))

    def _write_remote_calls(self) -> None:
        """What was noted before any of the node's code ran here has come back from another process."""
        was_entered, self._was_entered = self._was_entered, True
        for kind, note in self._step.notes[self._notes_before :] if self._step and not was_entered else ():
            if kind == "model":
                self._write_model_call(self.span, "", note)
            elif kind == "tool":
                use = ToolUse.from_note(note)
                name, attributes = conventions.of_tool(use.name, use.id)
                span = self._writer.start(name, attributes, self.span, start_time=_nanoseconds(use.started))
                ToolSpan(self._writer, span).end(use, None, _nanoseconds(use.started + use.seconds))


class ToolSpan:
    def __init__(self, writer: SpanWriter, span: Span) -> None:
        self._writer, self._span = writer, span

    def __enter__(self) -> None:
        self._token = context.attach(trace.set_span_in_context(self._span))

    def __exit__(self, *exception: object) -> None:
        context.detach(self._token)

    def end(self, use: ToolUse, error: Exception | None, ended: int | None = None) -> None:
        writer, span = self._writer, self._span
        if not span.is_recording():
            return
        span.set_attribute("designer.status", "failed" if use.error else "declined" if use.is_declined else "finished")
        if writer.has_content:
            span.set_attribute("gen_ai.tool.call.arguments", as_json(use.arguments))
        if error is not None:
            writer.fail_with(span, error)
        elif use.error:
            writer.fail(span, "_OTHER", use.error)
        elif writer.has_content:
            span.set_attribute("gen_ai.tool.call.result", as_json(use.result))
        span.end(ended)

    def cut_short(self, status: str) -> None:
        if self._span.is_recording():
            self._span.set_attribute("designer.status", status)
            self._span.end()


def _nanoseconds(seconds: float) -> int:
    return int(seconds * 1e9)
