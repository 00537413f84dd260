"""Ask an OpenAI-compatible server, and again if a fault may pass or a refusal can be met.

The retrying is done here and not by the SDK, so that each try is noted in the trace as it happens.
"""

import asyncio
import json
import os
import random
from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from designer.chat.calls import Exchange
from designer.chat.clients import client_for
from designer.chat.dialect import Api, Attempt, Dialect, Refusal
from designer.chat.errors import ModelError
from designer.chat.exchange import Reply
from designer.chat.failures import Failure, failure_of
from designer.chat.wire import completions, responses
from designer.keys import without_quoted_keys

OPENAI = "https://api.openai.com/v1"
REJECTED = "rejected"
"""The finish reason of a reply that the server itself found malformed, and reported as an error."""
# The SDK refuses an empty key, even for a server that wants none.
_NO_KEY = "none"
# Some servers answer 500 to a request that fails their validation.
_REFUSING = (400, 404, 405, 422, 500, 501)
_FIRST_WAIT, _LONGEST_BACKOFF, _LONGEST_WAIT = 0.5, 8, 120
# The user may have seeded the module's own generator, and a retry should not move it on.
_jitter = random.Random()

REFUSED: dict[tuple[str, str], frozenset[str]] = {}
"""What each address has refused for each model, for as long as the process lives."""


class Endpoint(NamedTuple):
    """The key is behind a function, so that no repr, preview or copy of the settings can show it."""

    base_url: str | None
    key: Callable[[], str] | None
    timeout: float
    max_retries: int
    api: Api | None = None

    @property
    def url(self) -> str:
        return self.base_url or os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI

    async def ask(self, exchange: Exchange, ours: frozenset[str], avoid: frozenset[str]) -> Reply:
        """Send the exchange's request. If it `streams`, the reply is streamed to its `on_text`.

        `ours` names the options that the user did not write. What is in `avoid` counts as refused, this once.
        """
        key = (self.key() if self.key else os.environ.get("OPENAI_API_KEY", "")).strip()
        if not key and self.url.rstrip("/") == OPENAI:
            raise ModelError(
                "There is no API key. Set OPENAI_API_KEY, or point base_url at a server that needs none. "
                "A ScriptedModel or a Recording needs no key either."
            )
        place = self.url, exchange.request["model"]
        refused = REFUSED.get(place, frozenset()) | avoid
        dialect = Dialect(exchange.request, ours, self.api, refused, stream=exchange.streams)
        reply = await _Tries(self, key, exchange).until_answered(dialect)
        # Only now is it known that the refusals were understood.
        REFUSED[place] = REFUSED.get(place, frozenset()) | dialect.lessons(reply)
        return reply


class _Tries:
    def __init__(self, endpoint: Endpoint, key: str, exchange: Exchange) -> None:
        self._endpoint, self._url, self._key = endpoint, endpoint.url, key
        self._exchange = exchange
        self._started, self._failed = monotonic(), 0
        self._has_shown_text = self._is_in_listener = False

    async def until_answered(self, dialect: Dialect) -> Reply:
        noted = set()
        while True:
            attempt = dialect.attempt()
            for notice in attempt.notices:
                if notice not in noted:
                    noted.add(notice)
                    self._note(notice)
            try:
                return _marked_if_truncated(await self._send(attempt), attempt)
            except Exception as error:
                if self._is_in_listener:  # It is no fault of the server's.
                    raise
                # Ours is raised outside, unlinked: the SDK's error holds the request's headers, and cannot be pickled.
                failure = failure_of(error, timeout=self._endpoint.timeout, has_key=bool(self._key))
            if failure.may_be_billed or failure.written is not None:
                self._exchange.is_cut_off = True
            if failure.written is not None:
                return Reply(failure.written, finish_reason=REJECTED)
            if change := self._meet(failure, dialect, attempt):
                self._note(f"{self._account(failure)}\nAsking again {change}.")
            else:
                await self._wait_or_give_up(failure)

    async def _send(self, attempt: Attempt) -> Reply:
        from openai import AsyncStream

        path, read, events = (
            (responses.PATH, responses.read, responses.Stream())
            if attempt.api == "responses"
            else (completions.PATH, completions.read, completions.Stream())
        )
        client = await client_for(self._url, self._key or _NO_KEY)
        answer: Any = await client.post(
            path,
            body=attempt.body,
            cast_to=object,
            options={"timeout": self._endpoint.timeout},
            stream=self._exchange.streams,
            stream_cls=AsyncStream[object],
        )
        if not self._exchange.streams:
            return read(answer)
        async with answer:
            if "application/json" in answer.response.headers.get("content-type", ""):  # It does not stream.
                reply = read(json.loads(await answer.response.aread()))
                self._show(reply.content)
                return reply
            async for event in answer:
                self._show(events.feed(event))
        return events.reply()

    def _show(self, text: str | None) -> None:
        if text:
            self._has_shown_text = self._is_in_listener = True
            self._exchange.on_text(text)
            self._is_in_listener = False

    def _meet(self, failure: Failure, dialect: Dialect, attempt: Attempt) -> str | None:
        if failure.status not in _REFUSING or self._has_shown_text:
            return None
        param = failure.error.get("param") if isinstance(failure.error, dict) else None
        refusal = Refusal(failure.status, f"{param or ''} {failure.detail}")
        return dialect.learn(refusal, attempt)

    async def _wait_or_give_up(self, failure: Failure) -> None:
        self._failed += 1
        most = self._endpoint.max_retries + 1
        backoff = min(_FIRST_WAIT * 2 ** min(self._failed - 1, 10), _LONGEST_BACKOFF) * _jitter.uniform(0.75, 1)
        wait = backoff if failure.wait is None else failure.wait
        # Text that has been streamed cannot be taken back.
        if failure.is_passing and self._failed < most and wait <= _LONGEST_WAIT and not self._has_shown_text:
            self._note(f"{self._account(failure)}\nTry {self._failed + 1} of {most} follows in {wait:.1f} s.")
            return await asyncio.sleep(wait)
        seconds = monotonic() - self._started
        in_all = f", {seconds:.0f} s in all" if seconds >= 10 else ""
        tries = f" ({self._failed} tries{in_all})" if self._failed > 1 else ""
        pause = f"It asks for a pause of {wait:.0f} s." if wait > _LONGEST_WAIT else ""
        raise ModelError(" ".join(filter(None, [self._account(failure, tries), pause, failure.advice])), failure.status)

    def _account(self, failure: Failure, tries: str = "") -> str:
        address = urlsplit(self._url)
        server = address.netloc.rpartition("@")[2] or "The server"
        text = f"{server} {failure.event}{tries}{': ' if failure.detail else ''}{failure.detail}".strip()
        text = without_quoted_keys(text, [self._key, address.password])[:1800]
        return text if text.endswith((".", "!", "?")) else f"{text}."

    def _note(self, text: str) -> None:
        self._exchange.note("log", text)


def _marked_if_truncated(reply: Reply, attempt: Attempt) -> Reply:
    """Some servers of the Responses API, llama.cpp among them, call a reply that ran into its limit complete."""
    limit = attempt.body.get("max_output_tokens")
    is_at_limit = isinstance(limit, int) and (reply.output_tokens or 0) >= limit
    return reply._replace(finish_reason="length") if is_at_limit and reply.finish_reason == "stop" else reply
