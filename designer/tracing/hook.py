"""OpenTelemetry: a hook that gives each run and each call of a node its span.

A span's parent comes from the call's address, and never from what is current on the thread that drives the run. That
thread starts and ends the calls of parallel branches in any order.
"""

from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import replace
from typing import Self

from opentelemetry import trace
from opentelemetry.trace import Span, TracerProvider

from designer.engine import Diagram
from designer.engine.errors import Cancelled
from designer.engine.hooks import CallHook
from designer.engine.instance import Instance
from designer.errors import UsageError
from designer.runs.address import ROOT, Address
from designer.runs.trace import Trace
from designer.tracing import conventions
from designer.tracing.conventions import Attributes
from designer.tracing.spans import NodeSpan, SpanWriter


class OpenTelemetry(CallHook):
    """A hook that makes spans for runs, nodes, tools and model calls: ``Schema.create(hooks=[OpenTelemetry()])``.

    One hook can serve any number of runs at once. With no `tracer_provider` it uses the global one. Prompts, replies,
    the arguments and results of tools, and the messages of errors are left out unless `content` is true.
    """

    _diagram: Diagram

    def __init__(self, tracer_provider: TracerProvider | None = None, *, content: bool = False) -> None:
        if not isinstance(tracer_provider, TracerProvider | None):
            raise UsageError(f"tracer_provider is a TracerProvider or None, not a {type(tracer_provider).__name__}.")
        if not isinstance(content, bool):
            raise UsageError(f"content is True or False, not {content!r}.")
        self._writer = SpanWriter(trace.get_tracer("designer", tracer_provider=tracer_provider), content)
        self._open: dict[Address, NodeSpan] = {}
        """The run's own is at the root. Each comes after those around it."""
        self._failed: list[Trace] = []

    def _for_instance_(self) -> Self:
        own = copy(self)
        own._open, own._failed = {}, []
        return own

    def before_run(self, diagram: Diagram) -> None:
        self._end_within(ROOT, "paused")  # Of a turn that was left between two calls of step().
        self._diagram, self._writer = diagram, replace(self._writer, run_id=diagram.run_id)
        span = self._writer.start(*conventions.of_graph(diagram.schema), trace.get_current_span())
        self._open[ROOT] = NodeSpan(self._writer, span, None)

    def after_run(self, diagram: Diagram, error: BaseException | None) -> None:
        if isinstance(error, Exception):
            failed = next((step.address for step in self._failed if step.error is error), ROOT)
            for address in reversed(self._open.copy()):
                is_at_fault = address.covers(failed)
                self._open.pop(address).end("failed" if is_at_fault else "cancelled", error if is_at_fault else None)
        self._end_within(ROOT, "cancelled" if error else _status_of(diagram))
        self._failed.clear()

    def before_step(self, step: Trace) -> None:
        if ROOT in self._open and step.node_func is not None and step.address not in self._open:
            self._begin(step.address, step.node_func, step)

    def _around_call_(self, step: Trace) -> AbstractContextManager[object]:
        node = self._open.get(step.address)
        return nullcontext() if node is None else node.current()

    def after_step(self, step: Trace) -> None:
        address, error = step.address, step.error
        if ROOT in self._open and address not in self._open and isinstance(step.node_func, Instance):
            self._begin(address, step.node_func, step)
        if (node := self._open.pop(address, None)) is None:
            return
        if attempts := len(step.failed_attempts):
            node.span.set_attribute("designer.node.failed_attempts", attempts)
        if handled := step.handled_errors:
            node.span.set_attribute("designer.node.handled_errors", [each.type for each in handled])
            self._end_within(address, "cancelled")
        if error is None:  # On an executor, a result may have waited for its turn.
            node.end("finished", ended=step.ended if step.ended > step.started else None)
        elif isinstance(error, Cancelled) or not isinstance(error, Exception):
            node.end("waiting" if self._has_just_asked(address) else "cancelled")
        else:
            self._failed.append(step)
            node.end("failed", error)

    def _begin(self, address: Address, func: object, step: Trace | None) -> None:
        attributes: Attributes
        name, attributes = conventions.of_graph(func.schema) if isinstance(func, Instance) else (address.node, {})
        attributes["designer.node.path"] = ".".join(address.path)
        if address.item is not None:
            attributes["designer.node.item"] = address.item
        span = self._writer.start(name, attributes, self._span_of_graph(address.scope))
        self._open[address] = NodeSpan(self._writer, span, step)

    def _span_of_graph(self, scope: Address) -> Span:
        if scope not in self._open:  # The run has been resumed inside it.
            self._begin(scope, self._diagram.function_at(scope.path), None)
        return self._open[scope].span

    def _end_within(self, scope: Address, status: str) -> None:
        for address in [each for each in reversed(self._open) if scope.covers(each)]:
            self._open.pop(address).end(status)

    def _has_just_asked(self, address: Address) -> bool:
        cursor = self._diagram.cursor
        return cursor is not None and bool(cursor.waiting) and next(reversed(cursor.waiting)).address == address


def _status_of(diagram: Diagram) -> str:
    machine = diagram.machine
    assert machine is not None
    if machine.cursor.is_over or machine.cursor.is_waiting:
        return "finished" if diagram.finished else "waiting"
    return "abandoned" if machine.is_left else "paused"
