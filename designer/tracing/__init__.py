"""Send runs to a tracing backend. This needs the `otel` extra."""

try:
    from designer.tracing.hook import OpenTelemetry
except ModuleNotFoundError as error:
    if error.name == "opentelemetry":
        error.add_note('designer.tracing needs the "otel" extra: pip install "jupyter-graph-designer[otel]"')
    raise

__all__ = ["OpenTelemetry"]
