"""The kernel's end of the link to the browser. Every method may be called from any thread.

The server drops messages that come too fast, so everything travels in numbered frames at a bounded rate, and a page
that misses one asks for all the topics again.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from designer.errors import DesignerError, UsageError
from designer.widget.protocol import Event, Request, Sync, Topic

_FRAME_SECONDS = 0.025
# Longer than the window over which the server measures its rate limit.
_QUIET_SECONDS = 3.5

_R = TypeVar("_R", bound=Request[Any])
_T = TypeVar("_T", bound=Topic)

log = logging.getLogger("designer.widget")


class Channel:
    def __init__(self, send: Callable[[dict[str, Any]], None]) -> None:
        self._send = send
        self._handlers: dict[str, tuple[type[Request[Any]], Callable[[Any], object]]] = {}
        self._providers: dict[str, Callable[[], Topic]] = {}
        self._pending = threading.Lock()
        self._changed: set[str] = set()
        self._events: list[Event] = []
        self._timer: threading.Timer | None = None
        self._due = False
        self._closed = False
        self._sending = threading.RLock()
        self._frames = 0
        self._sent_at = 0.0
        self.handle(Sync, lambda _: self._schedule(topics=list(self._providers)))

    def handle(self, kind: type[_R], handler: Callable[[_R], object]) -> None:
        """Answer requests of one kind. A slow handler returns a `Future`; one that raises refuses with its message."""
        self._handlers[kind.__name__] = (kind, handler)

    def provide(self, kind: type[_T], provider: Callable[[], _T]) -> None:
        """Say how to get a topic's value. It is asked for once a frame at most, after `touch`."""
        self._providers[kind.__name__] = provider
        self.touch(kind)

    def touch(self, *kinds: type[Topic]) -> None:
        """Note that topics have changed. Cheap enough for every step of a run."""
        self._schedule(topics=[kind.__name__ for kind in kinds])

    def emit(self, event: Event) -> None:
        self._schedule(topics=[], event=event)

    def receive(self, message: dict[str, Any]) -> None:
        """Carry out one request from the browser."""
        outcome: Future[object] = Future()
        try:
            result = self._dispatch(message["name"], message["params"])
        except Exception as error:
            outcome.set_exception(error)
        else:
            if isinstance(result, Future):
                outcome = result
            else:
                outcome.set_result(result)
        outcome.add_done_callback(lambda done: self._flush(_reply(message["id"], done)))

    def close(self) -> None:
        with self._pending:
            self._closed = True
            if self._timer is not None:
                self._timer.cancel()
        self._handlers.clear()

    def _dispatch(self, name: str, params: object) -> object:
        if name not in self._handlers:
            raise UsageError(f"The kernel does not know the request {name!r}. Run the cell again.")
        kind, handler = self._handlers[name]
        return handler(kind.model_validate(params))

    def _schedule(self, topics: list[str], event: Event | None = None) -> None:
        with self._pending:
            self._changed.update(topics)
            if event is not None:
                self._events.append(event)
            if not self._due:
                self._due = True
                self._start_timer(max(0.002, self._sent_at + _FRAME_SECONDS - time.monotonic()))

    def _start_timer(self, seconds: float) -> None:
        if self._timer is not None:
            self._timer.cancel()
        if not self._closed:
            self._timer = threading.Timer(seconds, self._flush)
            self._timer.name, self._timer.daemon = "designer-frames", True
            self._timer.start()

    def _flush(self, reply: dict[str, Any] | None = None) -> None:
        with self._sending:
            with self._pending:
                if self._closed:
                    return
                changed, self._changed = self._changed, set()
                events, self._events = self._events, []
                self._due = False
                self._sent_at = time.monotonic()
                if changed or events or reply:
                    # An empty frame follows the last of a burst, so that its loss shows as a gap too.
                    self._start_timer(_QUIET_SECONDS)
            topics = {}
            for name in sorted(changed & self._providers.keys()):
                try:
                    topics[name] = _jsonable(self._providers[name]())
                except Exception:
                    log.exception("The topic %s could not be sent.", name)
            self._frames += 1
            listed = [[type(event).__name__, _jsonable(event)] for event in events]
            self._send({"frame": self._frames, "topics": topics, "events": listed, "reply": reply})


def _jsonable(value: object) -> Any:
    return to_jsonable_python(value, inf_nan_mode="null")


def _reply(request_id: str, outcome: Future[object]) -> dict[str, Any]:
    try:
        return {"id": request_id, "value": _jsonable(outcome.result())}
    except DesignerError as error:
        return {"id": request_id, "error": str(error)}
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return {"id": request_id, "error": f"{error.title} is not valid. {faults}"}
    except Exception as error:
        log.debug("A request failed.", exc_info=True)
        return {"id": request_id, "error": f"{type(error).__name__}: {error}"}
