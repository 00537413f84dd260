"""A stand-in for a model, for tests and examples. It understands nothing: it says what its script says."""

import json
import re
from collections.abc import Callable, Iterable

from pydantic_core import to_json

from designer.chat.calls import Exchange
from designer.chat.errors import ModelError
from designer.chat.exchange import Message, Reply, Request, ToolCall
from designer.chat.stand_ins import StandIn


def tool_call(name: str, /, **arguments: object) -> Reply:
    """A reply for a `ScriptedModel`, in which it calls the tool or transition `name` with these arguments."""
    return Reply(None, (ToolCall(id="", name=name, arguments=json.dumps(arguments)),), "tool_calls")


class ScriptedModel(StandIn):
    """A stand-in for a model, which replies from a script and needs no key.

    Give it as a `model`, or use it in a ``with`` block to stand in for every Chat. The script is a list of replies,
    used up in order, or a function from the messages to a reply. A reply is a text, data to be sent as JSON, a
    `tool_call`, or an exception to raise. Use a function if the run will be rewound.
    """

    source = "scripted"

    def __init__(self, script: Iterable[object] | Callable[[list[Message]], object]) -> None:
        self._script = script if callable(script) else [script] if isinstance(script, str) else list(script)
        self.requests: list[Request] = []
        """All that it has been asked."""

    def __str__(self) -> str:
        return "scripted"

    def __repr__(self) -> str:
        return "ScriptedModel(...)"

    def answer(self, exchange: Exchange) -> Reply | None:
        if not exchange.is_from_chat:
            return None
        self.requests.append(request := exchange.request)
        if callable(self._script):
            line = self._script(request["messages"])
        elif len(self.requests) <= len(self._script):
            line = self._script[len(self.requests) - 1]
        else:
            raise ModelError(f"The script has {len(self._script)} replies, and this is request {len(self.requests)}.")
        if isinstance(line, BaseException):
            raise line
        reply = line if isinstance(line, Reply) else Reply(line if isinstance(line, str) else to_json(line).decode())
        if exchange.streams:
            for word in re.findall(r"\s*\S+\s*|\s+", reply.content or ""):
                exchange.on_text(word)
        place = len(request["messages"])
        calls = tuple(call | {"id": call["id"] or f"call_{place}_{at}"} for at, call in enumerate(reply.tool_calls))
        return reply._replace(tool_calls=calls)
