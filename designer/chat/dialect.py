"""Fit a request to a server by what it has refused, and not by who runs it.

Only what designer itself chose is given up. An option of the user's is sent as it is, and its refusal is an error.
"""

import json
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from designer.chat.exchange import Message, Reply, Request
from designer.chat.wire import completions, responses
from designer.chat.wire.common import Json

Api = Literal["completions", "responses"]

# What can be refused, besides a part of the body, which goes by its own name.
_COMPLETIONS = "Chat Completions"
_COMPLETIONS_WITH_TOOLS = "tools in Chat Completions"
_REASONING_WITH_TOOLS = "tools with reasoning"
_RESPONSES = "the Responses API"
UNSHOWN_SCHEMA = "a schema that no message shows"

_OTHER_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_ESSENTIAL = ("role", "content", "name", "tool_calls", "tool_call_id", "id", "type", "function")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_UNKNOWN_TO_IT = re.compile(
    r"unsupported|not support|not permitted|not allowed|unknown|unrecogni[sz]ed|unexpected|instead", re.IGNORECASE
)


class Attempt(NamedTuple):
    api: Api
    body: Json
    notices: list[str]
    """Where the model is asked something other than the request says."""


class Refusal(NamedTuple):
    status: int
    text: str

    def names(self, *words: str) -> bool:
        return any(re.search(rf"\b{re.escape(word)}\b", self.text) for word in words)

    def does_not_know(self, word: str) -> bool:
        """As opposed to finding fault with its value."""
        return self.names(word) and bool(_UNKNOWN_TO_IT.search(self.text))


class Dialect:
    """The ways to put one request. `ours` are the names of those of its options that the user did not write."""

    def __init__(
        self, request: Request, ours: frozenset[str], api: Api | None, refused: frozenset[str], *, stream: bool
    ) -> None:
        self.request, self.refused = request, set(refused)
        self._lasting: set[str] = set()
        self._ours, self._chosen_api, self._stream = ours, api, stream

    def attempt(self) -> Attempt:
        request, notices, api = dict(self.request), [], self._api()
        for name, other in _OTHER_LIMIT.items():
            if name in self.refused and name in request:
                request.setdefault(other, request.pop(name))
                break
        if "tool_choice" in self._ours & self.refused:
            del request["tool_choice"]
        if "response_format" in self._ours and self.refused & {"json_schema", UNSHOWN_SCHEMA}:
            request = self._with_schema_shown(request)
            notices.append("The reply's schema is added to the last user message.")
        if api == "completions" and request.get("tools") and self._may_stop_reasoning():
            request["reasoning_effort"] = "none"
            notices.append("reasoning_effort is set to 'none', since the server takes tools only so.")
        body = (responses if api == "responses" else completions).body_of(request, stream=self._stream)
        body = {name: value for name, value in body.items() if name in request or name not in self.refused}
        if api == "completions" and any(name.startswith("messages.") for name in self.refused):
            body["messages"] = [*map(self._without_refused_fields, body["messages"])]
        if _LONE_SURROGATE.search(json.dumps(body, ensure_ascii=False, default=str)):
            body = _encodable(body)
            notices.append("The prompt has half of a surrogate pair, which UTF-8 cannot hold. U+FFFD takes its place.")
        return Attempt(api, body, notices)

    def learn(self, refusal: Refusal, refused: Attempt) -> str | None:
        """What will be done differently now, in words. None if there is nothing more to try."""
        before = set(self.refused)
        self.refused.update(self._named_in(refusal, refused))
        following = self.attempt()
        if self.refused == before or following == refused:
            self.refused = before
            return None
        if "invalid schema" not in refusal.text.lower():  # That says nothing of the next schema.
            self._lasting |= self.refused - before
        if following.api != refused.api:
            return f"through {_RESPONSES if following.api == 'responses' else _COMPLETIONS}"
        return f"without {', '.join(sorted(self.refused - before))}"

    def lessons(self, reply: Reply) -> set[str]:
        """What later requests should do without, now that this one has its reply."""
        if "response_format" in self._ours and reply.finish_reason == "stop" and reply.content and not reply.tool_calls:
            # A server that held the model to the schema would have given an object.
            return self._lasting | (set() if reply.content.lstrip().startswith("{") else {UNSHOWN_SCHEMA})
        return self._lasting

    def _api(self) -> Api:
        is_sent_on = _COMPLETIONS in self.refused or (
            _COMPLETIONS_WITH_TOOLS in self.refused and self.request.get("tools")
        )
        return self._chosen_api or ("responses" if is_sent_on and _RESPONSES not in self.refused else "completions")

    def _may_stop_reasoning(self) -> bool:
        return _REASONING_WITH_TOOLS in self.refused and "reasoning_effort" not in self.request

    def _named_in(self, refusal: Refusal, refused: Attempt) -> Iterator[str]:
        body = refused.body
        if refused.api == "responses":
            if refusal.status in (404, 405, 501) and self._chosen_api is None:  # A gateway may not pass it on.
                yield _RESPONSES
            if refusal.names("include", "encrypted_content") or "encrypted content" in refusal.text.lower():
                yield "include"
            if refusal.does_not_know("store"):
                yield "store"
        else:
            if re.search(r"/responses\b|Responses API", refusal.text):
                yield _COMPLETIONS_WITH_TOOLS if "tools" in body else _COMPLETIONS
            if "tools" in body and refusal.names("reasoning_effort") and refusal.names("none"):
                yield _REASONING_WITH_TOOLS
            if "stream_options" in body and refusal.names("stream_options", "include_usage"):
                yield "stream_options"
            yield from (name for name in _OTHER_LIMIT if name in body and refusal.does_not_know(name))
            yield from (f"messages.{name}" for name in _other_fields(body["messages"]) if refusal.does_not_know(name))
        if "tool_choice" in self._ours and refusal.names("tool_choice"):
            yield "tool_choice"
        if "response_format" in self._ours and refusal.names(
            "response_format", "text.format", "json_schema", "json_object"
        ):
            yield "json_object" if "json_schema" in self.refused else "json_schema"

    def _with_schema_shown(self, request: Request) -> Request:
        schema = json.dumps(request["response_format"]["json_schema"]["schema"], ensure_ascii=False)
        messages = _with_text(request["messages"], f"Give your answer as JSON alone. It must fit this schema: {schema}")
        if "json_object" in self.refused:
            del request["response_format"]
        elif "json_schema" in self.refused:
            request["response_format"] = {"type": "json_object"}
        return request | {"messages": messages}

    def _without_refused_fields(self, message: Json) -> Json:
        """Another server may have written them, earlier in the conversation."""
        kept = {name: value for name, value in message.items() if f"messages.{name}" not in self.refused}
        if kept.get("tool_calls"):
            kept["tool_calls"] = [*map(self._without_refused_fields, kept["tool_calls"])]
        return kept


def _encodable(body: Json) -> Json:
    text = json.dumps(body, ensure_ascii=False, default=str)
    mended: Json = json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    return mended


def _other_fields(messages: list[Message]) -> set[str]:
    parts = (part for message in messages for part in (message, *(message.get("tool_calls") or ())))
    return {name for part in parts for name in part if name not in _ESSENTIAL}


def _with_text(messages: list[Message], text: str) -> list[Message]:
    """It joins the last user message, since some chat templates refuse two in a row."""
    at = max((at for at, message in enumerate(messages) if message["role"] == "user"), default=None)
    if at is None:
        return [*messages, {"role": "user", "content": text}]
    content = messages[at]["content"]
    content = [*content, {"type": "text", "text": text}] if isinstance(content, list) else f"{content}\n\n{text}"
    return [*messages[:at], messages[at] | {"content": content}, *messages[at + 1 :]]
