"""Send runs to a tracing backend, with the hook `OpenTelemetry`. This needs the `otel` extra."""

from designer.errors import missing_extra

try:
    from designer.tracing.hook import OpenTelemetry
except ModuleNotFoundError as error:
    if error.name == "opentelemetry":
        error.add_note(missing_extra("designer.tracing", "otel", "opentelemetry-api"))
    raise

__all__ = ["OpenTelemetry"]
