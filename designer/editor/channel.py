"""The kernel's end of the link to the browser. Every method may be called from any thread.

The server drops messages that come too fast, so everything travels in numbered frames at a bounded rate, and a page
that misses one asks for all the topics again. In between, a frame has only what has changed in them.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from designer.editor.differences import JsonChange, differences
from designer.editor.protocol import PageEvent, PageRequest, Sync, Topic
from designer.errors import DesignerError, UsageError, describe
from designer.values.collector import collector_paused

_FRAME_SECONDS = 0.02
_GATHER_SECONDS = 0.01
# Longer than the window over which the server measures its rate limit.
_QUIET_SECONDS = 3.5

_R = TypeVar("_R", bound=PageRequest[Any])
_T = TypeVar("_T", bound=Topic)

log = logging.getLogger("designer.widget")


class Channel:
    def __init__(self, send: Callable[[dict[str, object]], None]) -> None:
        self._send = send
        self._handlers: dict[str, tuple[type[PageRequest[Any]], Callable[[Any], object]]] = {}
        self._providers: dict[str, Callable[[], Topic]] = {}
        self._pending = threading.Condition(threading.Lock())
        self._changed: set[str] = set()
        self._timer: threading.Thread | None = None
        self._deadline: float | None = None
        self._due = False
        self._closed = False
        self._sending = threading.RLock()
        self._frames = 0
        self._sent_at = 0.0
        self._latest: dict[str, tuple[Topic, object]] = {}
        """Each topic's last value, and its JSON form."""
        self._sent: dict[str, object] = {}
        self._has_page = self._resends = False
        self.handle(Sync, self._sync)

    def handle(self, kind: type[_R], handler: Callable[[_R], object]) -> None:
        """Answer requests of one kind. A slow handler returns a `Future`; one that raises refuses with its message."""
        self._handlers[kind.__name__] = (kind, handler)

    def provide(self, kind: type[_T], provider: Callable[[], _T]) -> None:
        """Say how to get a topic's value. It is asked for once a frame at most, after `touch`."""
        self._providers[kind.__name__] = provider
        self.touch(kind)

    def touch(self, *kinds: type[Topic]) -> None:
        """Note that topics have changed. Cheap enough for every step of a run."""
        with self._pending:
            self._changed.update([kind.__name__ for kind in kinds])
            if not self._due:
                self._due = True
                self._start_timer(max(_GATHER_SECONDS, self._sent_at + _FRAME_SECONDS - time.monotonic()))

    def emit(self, event: PageEvent) -> None:
        """Send an event at once, without waiting for the topics. It is for a request's handler, not for bursts."""
        with self._sending:
            self._send_frame(events=[[type(event).__name__, _jsonable(event)]])
        # A kernel sends from another thread, which a busy one starves. Flushing its stream waits for that thread.
        with suppress(Exception):  # The stream is the user's to replace.
            sys.stdout.flush()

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
            self._pending.notify()
        self._handlers.clear()

    def _sync(self, _: Sync) -> None:
        with self._pending:
            self._resends = True

    def _dispatch(self, name: str, params: object) -> object:
        if name not in self._handlers:
            raise UsageError(f"The kernel does not know the request {name!r}. Run the cell again.")
        kind, handler = self._handlers[name]
        return handler(kind.model_validate(params))

    def _start_timer(self, seconds: float) -> None:
        """One thread serves a whole burst: starting one for each frame would hold up the frame."""
        self._deadline = time.monotonic() + seconds
        self._pending.notify()
        if self._timer is None and not self._closed:
            self._timer = threading.Thread(target=self._flush_when_due, name="designer-frames", daemon=True)
            self._timer.start()

    def _flush_when_due(self) -> None:
        while self._wait_for_deadline():
            try:
                self._flush()
            except Exception:
                log.exception("A frame could not be sent.")

    def _wait_for_deadline(self) -> bool:
        with self._pending:
            while self._deadline is not None and not self._closed:
                if (left := self._deadline - time.monotonic()) <= 0:
                    self._deadline = None
                    return True
                self._pending.wait(left)
            self._timer = None
            return False

    @collector_paused()
    def _flush(self, reply: dict[str, object] | None = None) -> None:
        with self._sending:
            with self._pending:
                if self._closed:
                    return
                changed, self._changed = self._changed, set()
                resends, self._resends, self._due = self._resends, False, False
                self._sent_at = time.monotonic()
                if changed or reply:
                    # An empty frame follows the last of a burst, so that its loss shows as a gap too.
                    self._start_timer(_QUIET_SECONDS)
            # Until a page asks, topics are only made ready, which overlaps with its loading.
            fresh = [name for name in sorted(changed & self._providers.keys()) if self._refresh(name)]
            self._has_page |= resends or reply is not None
            if not self._has_page or (changed and not (fresh or reply or resends)):
                return
            topics: dict[str, object] = {}
            changes: dict[str, list[JsonChange]] = {}
            for name in self._latest if resends else fresh:
                value = self._latest[name][1]
                if resends or name not in self._sent:
                    topics[name] = value
                else:
                    changes[name] = list(differences(self._sent[name], value))
                self._sent[name] = value
            self._send_frame(topics=topics, changes=changes, reply=reply)

    def _send_frame(self, **parts: object) -> None:
        self._frames += 1
        self._send({"frame": self._frames, "topics": {}, "changes": {}, "events": [], "reply": None} | parts)

    def _refresh(self, name: str) -> bool:
        """Whether the topic has a new value."""
        try:
            topic = self._providers[name]()
            if name in self._latest and topic == self._latest[name][0]:
                return False
            self._latest[name] = topic, _jsonable(topic)
        except Exception:
            log.exception("The topic %s could not be sent.", name)
            return False
        return True


def _jsonable(value: object) -> object:
    return to_jsonable_python(value, inf_nan_mode="null")


def _reply(request_id: str, outcome: Future[object]) -> dict[str, object]:
    try:
        return {"id": request_id, "value": _jsonable(outcome.result())}
    except DesignerError as error:
        return {"id": request_id, "error": str(error)}
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return {"id": request_id, "error": f"{error.title} is not valid. {faults}"}
    except Exception as error:
        log.debug("A request failed.", exc_info=True)
        return {"id": request_id, "error": describe(error)}
