"""One request to a model and its reply, in the terms that live, replayed and scripted models have in common."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal, NamedTuple, Self, TypedDict

Message = dict[str, Any]
Request = dict[str, Any]
"""The body of a Chat Completions request, less what concerns only its transport."""
OnText = Callable[[str], None] | None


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
    source: Literal["live", "replayed", "scripted"] = "live"

    def as_message(self) -> Message:
        calls = [
            {"id": call["id"], "type": "function", "function": {"name": call["name"], "arguments": call["arguments"]}}
            for call in self.tool_calls
        ]
        return {"role": "assistant", "content": self.content} | ({"tool_calls": calls} if calls else {})


Ask = Callable[[Request, OnText], Awaitable[Reply]]

# Not a context variable: a stand-in begun in a cell must reach the widget's thread and a data set's workers.
_IN_USE: list["StandIn"] = []


class StandIn:
    """Answers in a model's place: for every model in the process, inside ``with`` or from `start` to `stop`."""

    async def reply(self, request: Request, on_text: OnText, onward: Ask) -> Reply:
        """`onward` asks whatever would have answered without this stand-in."""
        raise NotImplementedError

    def start(self) -> Self:
        _IN_USE.append(self)
        return self

    def stop(self) -> None:
        if self in _IN_USE:
            _IN_USE.remove(self)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __deepcopy__(self, memo: object) -> Self:
        return self


def stand_ins() -> list[StandIn]:
    """Those in use, the latest last."""
    return list(_IN_USE)
