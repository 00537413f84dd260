"""Take an httpx request along the path of an `Exchange`. A live response reaches its client just as it came."""

import asyncio
import json
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import timedelta
from functools import partial
from threading import get_ident
from time import perf_counter
from typing import TYPE_CHECKING, Any

from designer.chat.calls import ABANDONED, Exchange, fault_of
from designer.chat.errors import ModelError, ReplayMiss
from designer.chat.exchange import Reply
from designer.chat.failures import NEVER_CONNECTED, NEVER_SENT
from designer.chat.watching.reading import BodyReader, is_event_stream
from designer.chat.watching.recognising import ModelRequest, api_at, other_api_at, recognise, recognise_verbatim
from designer.chat.wire.common import error_text
from designer.engine.watching import EVERYWHERE, IS_SENDING, WATCHES, note_stray_request
from designer.keys import without_quoted_keys
from designer.runs.requests import LIMITS, setting
from designer.runs.trace import RequestFailure

if TYPE_CHECKING:
    from httpx import Request, Response

_KEY_HEADER = re.compile("auth|key|token|secret|cookie")
_LONGEST_FAULT = 2000
_RETRY_COUNT = "x-stainless-retry-count"
_LEFT = "The reply was not read to its end."
_ONLY_BEGINNING = "The recording has only the beginning of this reply, since no more of it was read then."


def send(httpx: Any, request: "Request", onward: Callable[[], "Response"]) -> "Response":
    if (call := _call_for(httpx, request)) is None:
        return onward()
    if (response := call.answer()) is not None:
        return response
    with call.sending():
        return call.follow(onward())


async def async_send(httpx: Any, request: "Request", onward: Callable[[], Awaitable["Response"]]) -> "Response":
    if (call := _call_for(httpx, request)) is None:
        return await onward()
    if (response := call.answer()) is not None:
        return response
    with call.sending():
        return call.follow(await onward())


def _call_for(httpx: Any, request: "Request") -> "_Call | _UnreadCall | None":
    path, watches = request.url.path, WATCHES.get()
    content = request.content if isinstance(request.stream, httpx.ByteStream) else b""
    if (api := api_at(path)) is not None:
        found = recognise(api, content)
    elif name := other_api_at(path):
        found = recognise_verbatim(name, path, content)
        if found is None and not name.startswith("/api/"):  # Any web service may have an /api/chat.
            return _UnreadCall(httpx, request, name)
    else:
        return None
    if found is None:
        return None
    if not watches:
        note_stray_request()
        if not EVERYWHERE:
            return None
    # Whether a failure is final shows only in what its caller does next.
    failed = watches[-1].unnoted.pop(_caller(), None) if watches else None
    if isinstance(failed, _Failure) and failed.is_retried_by(request, found):
        failed.exchange.note("log", "Trying again.")
        if failed.exchange.is_cut_off:
            failed.exchange.note("unseen", "A try that was cut off, and then repeated, may have been charged for.")
            failed.exchange.is_cut_off = False
        return _Call(httpx, request, found, failed)
    if failed is not None:
        failed()
    return _Call(httpx, request, found)


def _caller() -> object:
    with suppress(RuntimeError):
        return asyncio.current_task()
    return get_ident()


class _Failure:
    """An attempt that the SDK may repeat. Calling it notes that it was the last."""

    def __init__(self, exchange: Exchange, fault: str) -> None:
        self.exchange, self.fault, self._ended = exchange, fault, perf_counter()

    def is_retried_by(self, request: "Request", found: ModelRequest) -> bool:
        return request.headers.get(_RETRY_COUNT, "0") != "0" and found.request == self.exchange.request

    def __call__(self) -> None:
        self.exchange.close(self.fault, self._ended)


class _UnreadCall:
    """A model request that cannot be kept, such as an upload of audio. A replay or a limit still holds it back."""

    def __init__(self, httpx: Any, request: "Request", api_name: str) -> None:
        self._httpx, self._request, self._api_name = httpx, request, api_name

    def answer(self) -> "Response | None":
        try:
            if any(watcher.is_offline for watcher in EVERYWHERE):
                raise ReplayMiss(f"This request to {self._api_name} cannot be recorded, so a replay has no reply.")
            for check in LIMITS.get():
                check()
        except Exception as error:
            return _refusal(self._httpx, self._request, error)
        for watch in WATCHES.get():
            watch.trace.note("unseen", f"It sent a request to {self._api_name}, which cannot be read.")
        return None

    def sending(self) -> AbstractContextManager[None]:
        return nullcontext()

    def follow(self, response: "Response") -> "Response":
        return response


class _Call:
    """One attempt at a request. Those of an SDK's own retries share an exchange, and so make one model call."""

    def __init__(self, httpx: Any, request: "Request", found: ModelRequest, last: _Failure | None = None) -> None:
        self._httpx, self._request, self._last = httpx, request, last
        self._exchange = last.exchange if last else Exchange(found.request, str(request.url))
        self._reader = BodyReader(found.api, self._exchange.on_text)
        self._unnoted = self._exchange.unnoted
        self._status = 200
        self._is_over = self._is_reading = False

    def answer(self) -> "Response | None":
        """None if the request is to be sent."""
        exchange = self._exchange
        exchange.streams = bool(exchange.request.get("stream"))
        if self._last is not None:
            if exchange.is_live or exchange.failure is None:
                exchange.failure = None
                return None
            return self._fail_again(self._last.fault, exchange.failure)
        try:
            reply = exchange.answer()
        except Exception as error:
            if exchange.failure is not None:
                return self._fail_again(str(error), exchange.failure)
            exchange.close(fault_of(error))
            return _refusal(self._httpx, self._request, error)
        if reply is None:
            return None
        exchange.is_cut_off = reply.finish_reason == ABANDONED
        exchange.close(_LEFT if exchange.is_cut_off else None)
        assert reply.response is not None
        return self._response_of(reply.response, error=ReplayMiss(_ONLY_BEGINNING) if exchange.is_cut_off else None)

    def _fail_again(self, fault: str, failure: RequestFailure) -> "Response":
        """The client meets what it met then, and so raises its own error."""
        error = None
        if "exception" in failure:
            name, _, message = failure["exception"].partition(": ")
            error = getattr(self._httpx, name)(message, request=self._request)
            if "response" not in failure:
                self._fail(fault)
                raise error
        self._exchange.close(fault)
        return self._response_of(failure.get("response", ""), failure.get("status") or 200, error)

    @contextmanager
    def sending(self) -> Iterator[None]:
        try:
            with setting(IS_SENDING, True):
                yield
        except BaseException as error:
            self._exchange.is_cut_off = type(error).__name__ not in NEVER_CONNECTED + NEVER_SENT
            self._exchange.failure = self._connection_failure(error)
            self._fail(fault_of(error))
            raise

    def follow(self, response: "Response") -> "Response":
        self._status = response.status_code
        if response.is_closed:
            self._reader.feed(response.content)
            self._end()
            return response
        self._unnoted[self] = self._leave
        # Every way of reading a body goes through these, after it has been decompressed.
        vars(response).update(
            iter_bytes=partial(self._read, response.iter_bytes),
            aiter_bytes=partial(self._read_async, response.aiter_bytes),
            close=partial(self._close, response.close),
            aclose=partial(self._close, response.aclose),
        )
        return response

    def _read(self, read: Callable[..., Iterator[bytes]], *args: Any, **options: Any) -> Iterator[bytes]:
        with self._reading():
            for piece in read(*args, **options):
                self._reader.feed(piece)
                self._is_reading = False
                yield piece
                self._is_reading = True

    async def _read_async(
        self, read: Callable[..., AsyncIterator[bytes]], *args: Any, **options: Any
    ) -> AsyncIterator[bytes]:
        with self._reading():
            async for piece in read(*args, **options):
                self._reader.feed(piece)
                self._is_reading = False
                yield piece
                self._is_reading = True

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """httpx itself closes a response whose reading fails or ends, which is not the client's leaving it."""
        self._is_reading = True
        try:
            yield
        except BaseException as error:
            if self._is_reading and not self._is_over:
                self._is_over, self._exchange.is_cut_off = True, True
                if failure := self._connection_failure(error):
                    self._exchange.failure = self._failed_response() | failure
                self._fail(fault_of(error))
            raise
        else:
            self._end()
        finally:
            self._is_reading = False

    def _close(self, close: Callable[[], object]) -> object:
        if not self._is_reading:
            self._leave()
            self._is_over = True
        return close()

    def _leave(self) -> None:
        """The client has stopped reading, or its node has returned. A stream may be read further by a later node."""
        if self._is_over:
            return
        is_whole = self._reader.has_finish_reason and self._exchange.request.get("n") in (None, 1)
        if self._status >= 300 or self._reader.has_ended or is_whole:
            self._end()
            return
        exchange = self._exchange
        exchange.is_cut_off = True
        exchange.received(Reply(exchange.text_so_far, finish_reason=ABANDONED, response=self._reader.body))
        exchange.close(_LEFT)

    def _end(self) -> None:
        if self._is_over:
            return
        self._is_over = True
        self._unnoted.pop(self, None)
        if self._status >= 300:
            self._exchange.failure = self._failed_response()
            self._fail(f"The server answered {self._status}: {_said(self._reader.body)}".removesuffix(": "))
            return
        try:
            reply = self._reader.reply()
        except ModelError as error:
            self._exchange.is_cut_off, self._exchange.failure = True, self._failed_response()
            self._exchange.close(self._without_keys(str(error))[:_LONGEST_FAULT])
        else:
            self._exchange.is_cut_off = False
            self._exchange.received(reply)
            self._exchange.close()

    def _fail(self, fault: str) -> None:
        fault = self._without_keys(fault)[:_LONGEST_FAULT]
        if _RETRY_COUNT in self._request.headers:  # The SDK may now wait for a minute, and the pane should say why.
            self._exchange.note("log", fault)
        if (earlier := self._unnoted.pop(_caller(), None)) is not None:
            earlier()
        self._unnoted[_caller()] = _Failure(self._exchange, fault)

    def _connection_failure(self, error: BaseException) -> RequestFailure | None:
        """An SDK may already have wrapped httpx's error in its own."""
        cause = next((each for each in (error, error.__cause__) if isinstance(each, self._httpx.RequestError)), None)
        return None if cause is None else RequestFailure(exception=self._without_keys(fault_of(cause)))

    def _failed_response(self) -> RequestFailure:
        return RequestFailure(status=self._status, response=self._without_keys(self._reader.body))

    def _without_keys(self, text: str) -> str:
        url = self._request.url
        keys = [
            value.split()[-1] for name, value in self._request.headers.items() if value and _KEY_HEADER.search(name)
        ]
        in_query = [value for name, value in url.params.items() if _KEY_HEADER.search(name)]
        return without_quoted_keys(text, [*keys, url.password, *in_query])

    def _response_of(self, body: str, status: int = 200, error: Exception | None = None) -> "Response":
        """`error` is raised in a client that reads on past the body."""
        kind = "text/event-stream" if is_event_stream(body) else "application/json"
        headers = {"content-type": f"{kind}; charset=utf-8", "x-should-retry": "false"}
        if error is None:
            return _response(self._httpx, self._request, status, headers, content=body.encode())
        stream = _beginning_only(self._httpx, body.encode(), error)
        return _response(self._httpx, self._request, status, headers, stream=stream)


def _refusal(httpx: Any, request: "Request", error: Exception) -> "Response":
    """Raised from `send`, the error would be taken by an SDK for a bad connection, and be retried and wrapped."""
    if "x-stainless-lang" not in request.headers:
        raise error
    if "anthropic-version" in request.headers:
        raise _also_a(sys.modules["anthropic"].AnthropicError, error) from None

    def refuse() -> None:
        raise error

    response = _response(httpx, request, 400, {"x-should-retry": "false"}, json={"error": {"message": str(error)}})
    vars(response).update(raise_for_status=refuse)
    return response


def _response(httpx: Any, request: "Request", status: int, headers: dict[str, str], **body: object) -> "Response":
    response: Response = httpx.Response(status, headers=headers, request=request, **body)
    response.elapsed = timedelta()
    return response


def _also_a(base: type[Exception], error: Exception) -> Exception:
    """A copy that the anthropic SDK lets through as one of its own. It pickles as the original."""
    kind = type(error)
    members = {"__module__": kind.__module__, "__reduce__": lambda _: error.__reduce__()}
    copy: Exception = Exception.__new__(type(kind.__name__, (kind, base), members), *error.args)
    vars(copy).update(vars(error))
    return copy


def _said(body: str) -> str:
    try:
        return error_text(json.loads(body))
    except ValueError:
        return body


def _beginning_only(httpx: Any, body: bytes, error: Exception) -> object:
    class Beginning(httpx.SyncByteStream, httpx.AsyncByteStream):  # type: ignore[misc]
        def __iter__(self) -> Iterator[bytes]:
            yield body
            raise error

        async def __aiter__(self) -> AsyncIterator[bytes]:
            yield body
            raise error

    return Beginning()
