"""The Responses API. A `Request` is in the terms of Chat Completions, so it is translated on its way out."""

from collections.abc import Iterator
from typing import Any

from designer.chat.errors import ModelError
from designer.chat.exchange import RESPONSE_ITEMS, SERVER_FIELDS, Message, Reply, Request, ToolCall
from designer.chat.wire.common import Json, arguments_text, cut_short, expecting, reported, text_of, tokens_of

PATH = "/responses"
_KIND = "a response of the Responses API"
_CALLS = ("function_call", "custom_tool_call")
_ENDS = ("response.completed", "response.incomplete", "response.failed")


def body_of(request: Request, *, stream: bool = False) -> Json:
    # As with Chat Completions, the server keeps nothing. So reasoning has to come here, sealed, to be sent back.
    body: Json = {"store": False, "include": ["reasoning.encrypted_content"]}
    for name, value in request.items():
        match name:
            case "messages":
                body["input"] = [item for message in value for item in _items_of(message)]
            case "max_tokens" | "max_completion_tokens":
                body["max_output_tokens"] = value
            case "reasoning_effort":
                body["reasoning"] = body.get("reasoning", {}) | {"effort": value}
            case "response_format":
                body["text"] = body.get("text", {}) | {"format": _loosened(value, "json_schema")}
            case "verbosity":
                body["text"] = body.get("text", {}) | {"verbosity": value}
            case "reasoning" | "text":
                body[name] = body.get(name, {}) | value
            case "tools":
                body[name] = [_loosened(tool, "function") for tool in value]
            case "tool_choice" if isinstance(value, dict):
                body[name] = _flattened(value)
            case _:
                body[name] = value
    return body | {"stream": True} if stream else body


def _flattened(tagged: Json) -> Json:
    """Chat Completions nests a thing's fields under the name of its type."""
    kind = tagged.get("type", "")
    return {"type": kind, **tagged[kind]} if isinstance(tagged.get(kind), dict) else tagged


def _loosened(tagged: Json, kind: str) -> Json:
    """Here a schema may be strict unless it says otherwise, which would make every field required."""
    return {"strict": False} | _flattened(tagged) if kind in tagged else tagged


def _items_of(message: Message) -> Iterator[Json]:
    content, calls = message.get("content"), message.get("tool_calls") or ()
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": _input_parts(content)}
    elif message["role"] != "assistant":
        yield {"type": "message", "role": message["role"], "content": _input_parts(content)}
    elif (items := message.get(SERVER_FIELDS, {}).get(RESPONSE_ITEMS)) and _is_unedited(message, items):
        yield from items
    else:
        if text := text_of(content):
            yield {"type": "message", "role": "assistant", "content": text}
        for call in calls:
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _is_unedited(message: Message, items: list[Json]) -> bool:
    said = _said(items).as_message()
    return all((message.get(name) or None) == said.get(name) for name in ("content", "tool_calls"))


def _input_parts(content: str | list[Json] | None) -> str | list[Json]:
    return [*map(_input_part, content)] if isinstance(content, list) else content or ""


def _input_part(part: Json) -> Json:
    match part:
        case {"type": "text", "text": text}:
            return {"type": "input_text", "text": text}
        case {"type": "image_url", "image_url": {"url": url} as image}:
            return {"type": "input_image", "image_url": url, "detail": image.get("detail", "auto")}
        case {"type": "image_url", "image_url": url}:
            return {"type": "input_image", "image_url": url, "detail": "auto"}
        case {"type": "file", "file": file}:
            return {"type": "input_file", **file}
    return part


def request_of(body: Json) -> Request:
    """A body with its input as `messages`, to be read by a person. Reasoning items are left out."""
    given = body.get("input") or []
    messages = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
    for item in [{"role": "user", "content": given}] if isinstance(given, str) else given:
        if item.get("type") in _CALLS:
            messages.append(_said([item]).as_message())
        elif "call_id" in item and "output" in item:
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
        elif "role" in item:
            content = item.get("content")
            is_text = isinstance(content, list) and all(part.get("type", "").endswith("put_text") for part in content)
            messages.append({"role": item["role"], "content": text_of(content) if is_text else content})
    options = {name: value for name, value in body.items() if name not in ("input", "instructions", "stream")}
    return {"model": body.get("model", ""), "messages": messages} | options


def read(body: Any) -> Reply:
    with expecting(_KIND, body):
        if body.get("error"):
            raise reported(body["error"])
        items, status = body["output"], body.get("status") or "completed"
        if status not in ("completed", "incomplete"):
            raise ModelError(f"The server gave no finished reply: its status is {status!r}.")
        said = _said(items)
        finish_reason = "tool_calls" if said.tool_calls else "stop"
        if status == "incomplete":
            is_filtered = (body.get("incomplete_details") or {}).get("reason") == "content_filter"
            finish_reason = "content_filter" if is_filtered else "length"
        return said._replace(
            finish_reason=finish_reason,
            **tokens_of(body.get("usage"), "input", "output"),
            server_fields={RESPONSE_ITEMS: items} if items else None,
        )


def _said(items: list[Json]) -> Reply:
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    calls = tuple(
        ToolCall(
            id=str(item.get("call_id") or item["id"]),
            name=str(item["name"]),
            arguments=arguments_text(item.get("arguments", item.get("input"))) or "{}",
        )
        for item in items
        if item["type"] in _CALLS
    )
    refusal = "".join(part["refusal"] for part in parts if part["type"] == "refusal")
    return Reply(text_of(parts) or None, calls, refusal=refusal or None)


class Stream:
    """Joins the events of a streamed reply. Feed it each one, parsed, and then take its `reply()`."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._items: list[Json] = []
        self._last: Json | None = None

    def feed(self, event: Any) -> str:
        """The text that this event adds to the answer."""
        with expecting(_KIND, event):
            kind = event.get("type")
            if kind == "response.output_text.delta":
                self._texts.append(text := text_of(event["delta"]))
                return text
            if kind == "response.output_item.done":
                self._items.append(event["item"])
            elif kind in _ENDS:  # Not every server repeats the output here.
                self._last = event["response"] | {"output": event["response"].get("output") or self._items}
            elif kind == "error" or event.get("error"):
                self._last = {"error": event.get("error") or event}
            return ""

    def reply(self) -> Reply:
        if self._last is None:
            raise cut_short("".join(self._texts))
        return read(self._last)
