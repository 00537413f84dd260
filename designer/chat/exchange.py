"""One request to a model and its reply, in the terms that live, replayed and scripted models have in common."""

from typing import Any, Literal, NamedTuple, TypedDict

Message = dict[str, Any]
Request = dict[str, Any]
"""The body of a Chat Completions request, less what concerns only its transport."""

SERVER_FIELDS = "server_fields"
"""The key of a message that holds what its server added, such as reasoning, until the message is sent back."""
RESPONSE_ITEMS = "response_items"
"""Among those fields, the output of the Responses API."""


class ToolCall(TypedDict):
    id: str
    name: str
    arguments: str
    """JSON, as the model wrote it, so it may not parse."""


class Reply(NamedTuple):
    content: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    finish_reason: str = "stop"
    refusal: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    source: Literal["live", "replayed", "scripted", "reused"] = "live"
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    """Those of `output_tokens` that went on reasoning."""
    server_fields: dict[str, Any] | None = None
    """What else the server's message had. Under "tool_calls" is what else each call had."""
    response: str | None = None
    """For another client's request, the body as it came, so that the client can be given it again."""

    def as_message(self) -> Message:
        fields = dict(self.server_fields or {})
        calls = [
            {"id": call["id"], "type": "function", "function": {"name": call["name"], "arguments": call["arguments"]}}
            for call in self.tool_calls
        ]
        for call, others in zip(calls, fields.pop("tool_calls", ()), strict=False):
            call.update(others)
        optional = {"tool_calls": calls, SERVER_FIELDS: fields}
        return {"role": "assistant", "content": self.content} | {key: each for key, each in optional.items() if each}
