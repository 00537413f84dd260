import pytest
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider

from designer.tracing import OpenTelemetry


class Spans(SpanProcessor):
    """What the real SDK has seen."""

    def __init__(self):
        self.started, self.ended = [], []
        self.provider = TracerProvider(shutdown_on_exit=False)
        self.provider.add_span_processor(self)
        self.own = self.provider.get_tracer("user").start_as_current_span
        self.hooks = [OpenTelemetry(self.provider)]

    def on_start(self, span, parent_context=None):
        self.started.append(span)

    def on_end(self, span):
        self.ended.append(span)

    def named(self, name):
        (span,) = [span for span in self.ended if span.name == name]
        return span

    def paths(self):
        """Each span below its ancestors, with its item and any status but "finished"."""
        by_id = {span.context.span_id: span for span in self.ended}

        def path(span):
            item, status = map(span.attributes.get, ("designer.node.item", "designer.status"))
            own = span.name.removeprefix("invoke_workflow ") + ("" if item is None else f"[{item}]")
            own += "" if status in (None, "finished") else f" ({status})"
            return f"{path(by_id[span.parent.span_id])} > {own}" if span.parent else own

        return sorted(map(path, self.ended))


@pytest.fixture
def spans(caplog):
    yield (spans := Spans())
    assert len(spans.started) == len(spans.ended)
    # The SDK only logs a bad attribute, a second end, or a context that is detached in the wrong place.
    assert not [each.message for each in caplog.get_records("call") if each.name.startswith("opentelemetry")]
