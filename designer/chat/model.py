"""A model with its settings. Every request goes through `Model.ask`, and from there along the path of an `Exchange`."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from pydantic import SecretStr
from pydantic_core import to_jsonable_python

from designer.chat.calls import Exchange
from designer.chat.dialect import UNSHOWN_SCHEMA
from designer.chat.errors import ReplyError
from designer.chat.exchange import SERVER_FIELDS, Message, Reply, Request
from designer.chat.live import REJECTED, Endpoint
from designer.chat.scripted import ScriptedModel
from designer.engine import current_call
from designer.errors import UsageError, choices
from designer.values.in_full import in_full

T = TypeVar("T")

SAMPLING = (
    *("seed", "stop", "temperature", "top_p", "max_tokens", "max_completion_tokens", "presence_penalty"),
    *("frequency_penalty", "logit_bias", "reasoning_effort", "extra_body"),
)
CONNECTION = ("base_url", "api_key", "api", "timeout", "max_retries", "stream", "allow_truncated")
MOST_REQUESTS = 4
_MESSAGE_KEYS = frozenset({"role", "content", "name", "tool_calls", "tool_call_id", "reasoning_content", SERVER_FIELDS})


class CheckedFormat(dict[str, object]):
    """A response format whose replies are validated here, so that a server that refuses it can do without."""


class Model:
    def __init__(self, name: str | ScriptedModel | None, options: Mapping[str, Any]) -> None:
        for option in options.keys() - {*SAMPLING, *CONNECTION}:
            raise UsageError(f"{option!r} is not a model option.{choices(option, [*SAMPLING, *CONNECTION], 'A model')}")
        if not isinstance(name, str | ScriptedModel | None):
            raise UsageError(f"model is a name, such as 'gpt-4o-mini', or a ScriptedModel, not {name!r}.")
        if options.get("api") not in (None, "completions", "responses"):
            raise UsageError(f"api is 'completions' or 'responses', not {options['api']!r}.")
        self.name = name
        self.options = {key: value for key, value in options.items() if value is not None and key != "api_key"}
        key, timeout, retries = options.get("api_key"), options.get("timeout"), options.get("max_retries")
        secret = SecretStr(key) if isinstance(key, str) else key
        self._endpoint = Endpoint(
            options.get("base_url"),
            (lambda: secret.get_secret_value()) if secret else None,
            120.0 if timeout is None else timeout,
            2 if retries is None else retries,
            options.get("api"),
        )

    def _settings_(self) -> dict[str, object]:
        return {"name": self.name, **{name: value for name, value in self.options.items() if name in SAMPLING}}

    def changed(self, name: str | ScriptedModel | None, options: Mapping[str, Any]) -> "Model":
        other = Model(name, self.options | dict(options))
        other._endpoint = other._endpoint._replace(key=self._endpoint.key)
        return other

    async def ask(self, messages: Iterable[object], *, avoid: frozenset[str] = frozenset(), **fields: object) -> Reply:
        """One request. `fields` are further parts of its body. A refusal, or a reply that is cut off, is an error.

        What is in `avoid` counts as refused by the server, this once.
        """
        request, ours = self._request(messages, fields), self._chosen_here(fields)
        script, call = self.name if isinstance(self.name, ScriptedModel) else None, current_call()
        with Exchange(request, self._endpoint.url, script) as exchange:
            exchange.streams = bool(self.options.get("stream", call is not None and call.listener is not None))
            reply = exchange.answer() or exchange.received(await self._endpoint.ask(exchange, ours, avoid))
            self._check(reply)
        return reply

    async def ask_until_valid(
        self, messages: Iterable[object], read: Callable[[Reply], T], **fields: object
    ) -> tuple[T, list[Reply]]:
        """What `read` makes of a reply, and all the replies that it took. A ValueError of its is shown to the model."""
        conversation = list(messages)
        replies: list[Reply] = []
        while True:
            # A server may ignore the response format without a word, so a correction shows the schema too.
            avoid = frozenset([UNSHOWN_SCHEMA] if replies else [])
            replies.append(reply := await self.ask(conversation, avoid=avoid, **fields))
            try:
                if reply.finish_reason == REJECTED:
                    raise ValueError("The server could not read it as a tool call, or as the form that was asked for.")
                return read(reply), replies
            except ValueError as error:
                fault = str(error)
            if len(replies) == MOST_REQUESTS:
                raise ReplyError(f"The model gave no usable reply in {MOST_REQUESTS} requests. Of the last: {fault}")
            said = reply.content or json.dumps(
                [{key: call[key] for key in ("name", "arguments")} for call in reply.tool_calls]
            )
            conversation += [
                {"role": "assistant", "content": said},
                {"role": "user", "content": f"That reply cannot be used: {fault}\nAnswer again, with this put right."},
            ]

    def _request(self, messages: Iterable[Any], fields: Mapping[str, Any]) -> Request:
        if not self.name:
            raise UsageError("No model is set. Give one: model='gpt-4o-mini'.")
        sampling = {name: self.options[name] for name in SAMPLING if name in self.options}
        if "max_completion_tokens" in sampling:
            sampling.pop("max_tokens", None)
        extra = sampling.pop("extra_body", {})
        plain = {name: dict(value) if isinstance(value, CheckedFormat) else value for name, value in fields.items()}
        return {"model": str(self.name), "messages": [*map(as_sent, messages)], **sampling, **plain, **extra}

    def _chosen_here(self, fields: Mapping[str, object]) -> frozenset[str]:
        """The fields that only help the model to a reply which is checked anyway."""
        names = (
            name
            for name, value in fields.items()
            if isinstance(value, CheckedFormat) or (name, value) == ("tool_choice", "required")
        )
        return frozenset(names).difference(self.options.get("extra_body", ()))

    def _check(self, reply: Reply) -> None:
        if reply.refusal:
            raise ReplyError(f"The model refused: {reply.refusal}")
        if reply.finish_reason == "content_filter":
            raise ReplyError("The server's content filter stopped the reply.")
        if reply.finish_reason == "length" and not self.options.get("allow_truncated"):
            raise ReplyError(
                "The reply was truncated at the token limit. Raise max_tokens, shorten the prompt, "
                "or accept such replies with allow_truncated=True."
            )


def as_sent(message: Any) -> Message:
    """A message as a server takes it. One that already is stays the same object, which history then stores once."""
    if not isinstance(message, Mapping) or not isinstance(message.get("role"), str):
        raise UsageError(f"A message is a dict with a 'role' and a 'content', not {str(message)[:80]!r}.")
    content = message.get("content")
    is_parts = isinstance(content, list) and bool(content) and all(isinstance(p, dict) and "type" in p for p in content)
    if not (is_parts or isinstance(content, str) or (content is None and message.get("tool_calls"))):
        message = {**message, "content": as_text(content)}
    # Servers refuse an empty list of tool calls.
    kept = {k: v for k, v in message.items() if k in _MESSAGE_KEYS and (v not in (None, []) or k == "content")}
    return message if type(message) is dict and len(kept) == len(message) else kept


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(to_jsonable_python(value, fallback=in_full, bytes_mode="base64"), ensure_ascii=False)
