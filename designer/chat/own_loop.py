"""The two halves of an agent loop that a user draws: a reply that may call tools, and the answers to its calls."""

from collections.abc import Mapping
from typing import Any

from designer.chat.exchange import Message, Reply, ToolCall
from designer.chat.forms import Text
from designer.chat.model import as_text
from designer.chat.tool_calling import ToolRun
from designer.chat.tools import Tool, resolve
from designer.errors import UsageError
from designer.state.context import Context


class AnswerOrCalls(Text):
    """It reads a reply as a message. Calls are not checked here, since each has to be answered under its own id."""

    def __init__(self, tools: Mapping[str, Tool], answer: Text) -> None:
        self.tools, self._answer = tools, answer

    def fields(self) -> dict[str, object]:
        # No "tool_choice": "auto" is every server's default, and some refuse the field.
        offered = {"tools": [tool.definition for tool in self.tools.values()]} if self.tools else {}
        return self._answer.fields() | offered

    def read(self, reply: Reply) -> Message:
        message = reply.as_message()
        return message if reply.tool_calls else message | {"content": self._answer.read(reply), "tool_calls": []}


async def answer_calls(tools: Mapping[str, Tool], reply: object, context: Context | None) -> list[Message]:
    return [await _answer(tools, call, context) for call in _calls_in(reply)]


def _calls_in(reply: Any) -> list[ToolCall]:
    try:
        functions = [(call["id"], call["function"]) for call in reply["tool_calls"] or ()]
        return [ToolCall(id=id, name=each["name"], arguments=as_text(each["arguments"])) for id, each in functions]
    except (KeyError, TypeError):
        wanted = "the whole reply of a Chat with tool_choice='auto', which has 'tool_calls'"
        raise UsageError(f"run_tools takes {wanted}, not {str(reply)[:80]!r}.") from None


async def _answer(tools: Mapping[str, Tool], call: ToolCall, context: Context | None) -> Message:
    run = ToolRun.of(call)
    try:
        tool, arguments = resolve(tools, call)
    except ValueError as fault:
        run.refuse(fault)
    else:
        await run.make_off_the_loop(tool, arguments, context)
    text = run.report(run.outcome)
    return {"role": "tool", "tool_call_id": call["id"], "content": text}
