"""Send what a debugged node prints, logs or displays to its trace, and to no cell.

Capture follows the context, not the process: other cells and plain runs print as before, even while a node runs.
"""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any, TextIO

from IPython.core.getipython import get_ipython

from designer.engine import around_call
from designer.runs.requests import setting

_note: ContextVar[Callable[[str, object], None] | None] = ContextVar("designer_note", default=None)
"""What takes the output of the code now running, if it is a captured node."""
_LOG_FORMAT = logging.Formatter("%(levelname)s %(name)s: %(message)s")


@contextmanager
def capture_output() -> Iterator[None]:
    """Capture the output of every node that is called from this context."""
    from kernel_ext.prompts import route_kernel_prompts  # It loads the debugger, which `import designer` must not.

    for kind in ("stdout", "stderr"):
        # Checked each time, because `%%capture` and test runners swap the streams.
        if not isinstance(stream := getattr(sys, kind), _Stream):
            setattr(sys, kind, _Stream(stream, kind))
    _capture_logs()
    route_kernel_prompts()
    if (shell := get_ipython()) is not None:
        _capture_displays(shell.display_pub)
    with around_call(lambda call: setting(_note, call.note)):
        yield


class _Stream:
    def __init__(self, stream: TextIO, kind: str) -> None:
        self.uncaptured = stream
        self._kind = kind

    def write(self, text: str) -> int:
        note = _note.get()
        if note is None or not isinstance(text, str):  # The real stream refuses bytes, and click relies on that.
            return self.uncaptured.write(text)
        if text:
            note(self._kind, text)
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        if _note.get() is None:
            self.uncaptured.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.uncaptured, name)


@cache
def _capture_logs() -> None:
    """Take records as they are made. A handler on the root logger would turn `logging.basicConfig` into a no-op."""
    make_record = logging.getLogRecordFactory()

    def make_and_note(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        note = _note.get()
        if note is not None and record.name is not None:
            note("log", _describe(record))
            for handler in _console_handlers(logging.getLogger(record.name)):
                handler.addFilter(_is_uncaptured)
        return record

    logging.setLogRecordFactory(make_and_note)


def _describe(record: logging.LogRecord) -> str:
    try:
        return _LOG_FORMAT.format(record)
    except Exception:  # As in logging itself, a wrong format string must not fail the caller.
        return f"{record.levelname} {record.name}: {record.msg} (its arguments do not fit this format)"


def _is_uncaptured(_: logging.LogRecord) -> bool:
    return _note.get() is None


def _console_handlers(logger: logging.Logger | None) -> Iterator[logging.Handler]:
    consoles = [sys.stdout, sys.stderr, *(getattr(each, "uncaptured", each) for each in (sys.stdout, sys.stderr))]
    handlers = [logging.lastResort]
    while logger is not None:
        handlers += logger.handlers
        logger = logger.parent
    return (each for each in handlers if isinstance(each, logging.StreamHandler) and each.stream in consoles)


@cache
def _capture_displays(publisher: Any) -> None:
    publish, clear = publisher.publish, publisher.clear_output

    @wraps(publish)
    def publish_or_note(data: Mapping[str, Any], *args: Any, **kwargs: Any) -> None:
        if (note := _note.get()) is None:
            publish(data, *args, **kwargs)
        else:
            note("stdout", f"{data.get('text/plain', '<a display with no text>')}\n")

    @wraps(clear)
    def clear_unless_captured(*args: Any, **kwargs: Any) -> None:
        if _note.get() is None:
            clear(*args, **kwargs)

    publisher.publish, publisher.clear_output = publish_or_note, clear_unless_captured
