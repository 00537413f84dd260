"""Ask an OpenAI-compatible server. The SDK is imported on first use, and does the retrying."""

import asyncio
import os
import re
from collections.abc import AsyncGenerator, Callable
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from designer.chat.errors import ModelError
from designer.chat.exchange import OnText, Reply, Request, ToolCall
from designer.errors import describe

if TYPE_CHECKING:
    from openai import AsyncOpenAI

OPENAI = "https://api.openai.com/v1"
# The SDK refuses an empty key, even for a server that wants none.
_NO_KEY = "none"
_LOOKS_LIKE_A_KEY = re.compile(r"\bsk-[\w*-]{6,}")
_ADVICE = {
    401: "Check the key: OPENAI_API_KEY, or api_key=.",
    403: "The key has no access to this model.",
    404: "Check the model's name, and that base_url ends in /v1 if the server expects it.",
    429: "Wait, or lower the node's concurrency. If the quota is spent, waiting does not help.",
}

_clients: dict[tuple[asyncio.AbstractEventLoop, str, str], tuple["AsyncOpenAI", object]] = {}


class Endpoint(NamedTuple):
    """The key is behind a function, so that no repr, preview or copy of the settings can show it."""

    base_url: str | None
    key: Callable[[], str] | None
    timeout: float
    max_retries: int

    @property
    def url(self) -> str:
        return self.base_url or os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI

    async def ask(self, request: Request, on_text: OnText) -> Reply:
        """With `on_text`, the reply is streamed to it."""
        key = (self.key() if self.key else os.environ.get("OPENAI_API_KEY", "")).strip()
        if not key and self.url.rstrip("/") == OPENAI:
            raise ModelError(
                "There is no API key. Set OPENAI_API_KEY, or point base_url at a server that needs none. "
                "A ScriptedModel or a Recording needs no key either."
            )
        client = (await _client(self.url, key or _NO_KEY)).with_options(
            timeout=self.timeout, max_retries=self.max_retries
        )
        body = {name: value for name, value in request.items() if name not in ("model", "messages")}
        arguments = {"model": request["model"], "messages": request["messages"], "extra_body": body}
        failure: Exception
        try:
            if on_text is None:
                return _whole(await client.chat.completions.create(**arguments))
            return await _streamed(client, arguments, on_text)
        except Exception as error:
            failure = error
        # Raised out here to leave the SDK's error unlinked: it holds the request's headers, and cannot be pickled.
        raise self._explained(failure, key)

    def _explained(self, error: Exception, key: str) -> ModelError:
        import openai

        address, status = urlsplit(self.url), None
        server = address.netloc.rpartition("@")[2] or "The server"
        tries = f" ({self.max_retries + 1} tries)" if self.max_retries else ""
        if isinstance(error, ModelError):
            text = f"{server} {error}"
        elif isinstance(error, openai.APIStatusError):
            status = error.status_code
            said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            was_retried = status in (408, 409, 429) or status >= 500
            advice = "No key is set: give OPENAI_API_KEY." if status == 401 and not key else _ADVICE.get(status, "")
            text = f"{server} answered {status}{tries if was_retried else ''}: {said or error.message} {advice}"
        elif isinstance(error, openai.APITimeoutError) or "Timeout" in type(error).__name__:
            text = f"{server} timed out after {self.timeout:g} s. Raise timeout= if the model is slow."
        elif isinstance(error, openai.APIConnectionError):
            text = f"{server} could not be reached{tries}: {describe(error.__cause__ or error)}"
        else:
            text = f"{server} broke off its reply: {describe(error)}"
        for secret in filter(None, (key, address.password)):
            text = text.replace(secret, "[key]") if len(secret) > 3 else text
        return ModelError(_LOOKS_LIKE_A_KEY.sub("[key]", text).strip()[:2000], status)


async def _client(url: str, key: str) -> "AsyncOpenAI":
    """One for each event loop, since its connections belong to that loop."""
    from openai import AsyncOpenAI

    place = (asyncio.get_running_loop(), url, key)
    if place not in _clients:
        client = AsyncOpenAI(base_url=url, api_key=key)

        # A loop that is shutting down closes its unfinished async generators, and offers no other notice.
        async def until_the_loop_ends() -> AsyncGenerator[None, None]:
            try:
                yield
            finally:
                _clients.pop(place, None)
                await client.close()

        closer = until_the_loop_ends()
        _clients[place] = client, closer
        await anext(closer)
    return _clients[place][0]


def _whole(completion: Any) -> Reply:
    choices = getattr(completion, "choices", None)
    if not choices or choices[0].message is None:
        raise ModelError(f"did not answer with a chat completion, but with: {str(completion)[:200]}")
    message = choices[0].message
    calls = tuple(
        ToolCall(id=call.id or f"call_{at}", name=call.function.name, arguments=call.function.arguments or "{}")
        for at, call in enumerate(message.tool_calls or ())
    )
    return Reply(message.content, calls, choices[0].finish_reason or "stop", message.refusal, *_usage(completion.usage))


async def _streamed(client: "AsyncOpenAI", arguments: dict[str, Any], on_text: Callable[[str], None]) -> Reply:
    texts: list[str] = []
    calls: dict[int, ToolCall] = {}
    refusal, finish_reason, usage = "", None, None
    chunks = await client.chat.completions.create(**arguments, stream=True, stream_options={"include_usage": True})
    async with chunks:
        async for chunk in chunks:
            usage = chunk.usage or usage
            for choice in chunk.choices or ():
                finish_reason = choice.finish_reason or finish_reason
                if (delta := choice.delta) is None:
                    continue
                if delta.content:
                    texts.append(delta.content)
                    on_text(delta.content)
                refusal += delta.refusal or ""
                for part in delta.tool_calls or ():
                    call = calls.setdefault(part.index, ToolCall(id=f"call_{len(calls)}", name="", arguments=""))
                    call["id"] = part.id or call["id"]
                    if part.function is not None:
                        call["name"] += part.function.name or ""
                        call["arguments"] += part.function.arguments or ""
    if finish_reason is None:
        raise ModelError(f"cut its reply short: the stream ended after {sum(map(len, texts))} characters.")
    whole = tuple(call | {"arguments": call["arguments"] or "{}"} for call in calls.values())
    return Reply("".join(texts) or None, whole, finish_reason, refusal or None, *_usage(usage))


def _usage(usage: Any) -> tuple[int | None, int | None, int]:
    if usage is None:
        return None, None, 0
    return usage.prompt_tokens, usage.completion_tokens, getattr(usage.prompt_tokens_details, "cached_tokens", 0) or 0
