"""An agent's messages: which tool calls are still open, how one is amended, and what part is sent to the model."""

from collections.abc import Mapping

from designer.chat.exchange import Message, ToolCall
from designer.chat.model import as_text
from designer.chat.prompts import is_instruction
from designer.chat.tool_calling import written_arguments
from designer.errors import UsageError
from designer.state.context import Context


def unanswered(messages: list[Message]) -> list[ToolCall]:
    for answered, message in enumerate(reversed(messages)):
        if message["role"] != "tool":
            calls = (message.get("tool_calls") or [])[answered:]
            return [ToolCall(id=call["id"], **call["function"]) for call in calls]  # type: ignore[typeddict-item]
    return []


def answer(ctx: Context, call: ToolCall, text: str) -> None:
    ctx.set("messages", {"role": "tool", "tool_call_id": call["id"], "content": text})


def as_shown(call: ToolCall) -> dict[str, object]:
    """The call as a person sees it, and may change it."""
    return {"name": call["name"], "input": written_arguments(call)}


def as_written(shown: Mapping[str, object]) -> ToolCall:
    return ToolCall(id="", name=str(shown["name"]), arguments=as_text(shown["input"]))


def take_up(shown: object, ctx: Context, place: int = 0) -> ToolCall:
    """The open call at that place. If it was edited, the history is amended, so that the model knows what was done."""
    messages = list(ctx.get("messages"))
    call, *later = unanswered(messages)[place:]
    if shown == as_shown(call):
        return call
    if not (isinstance(shown, Mapping) and shown.keys() == {"name", "input"}):
        raise UsageError(f"A tool call is a dict with 'name' and 'input', such as {as_shown(call)}, not {shown!r}.")
    function = {"name": str(shown["name"]), "arguments": as_text(shown["input"])}
    at = max(at for at, message in enumerate(messages) if message["role"] != "tool")
    calls = list(messages[at]["tool_calls"])
    calls[-1 - len(later)] = calls[-1 - len(later)] | {"function": function}
    messages[at] = messages[at] | {"tool_calls": calls}
    ctx.update({"messages": messages})
    return unanswered(messages)[place]


def latest(messages: list[Message], limit: int | None) -> list[Message]:
    """The last `limit` messages at most, beginning with a user's. A reply and its tools' results stay together.

    What the user said last and the last reply are kept even beyond the limit. Instructions are kept and not counted.
    """
    if limit is None or len(messages) <= limit:
        return messages
    groups: list[list[int]] = []
    for at, message in enumerate(messages):
        if message["role"] == "tool" and groups:
            groups[-1].append(at)
        elif not is_instruction(message):
            groups.append([at])
    said = [group[0] for group in groups if messages[group[0]]["role"] == "user"]
    kept = set(said[-1:])
    for group in reversed(groups):
        if len(kept.union(group)) > limit and group is not groups[-1]:
            break
        kept.update(group)
    first = min(kept.intersection(said), default=0)  # Some servers refuse a history that begins with a reply.
    return [each for at, each in enumerate(messages) if is_instruction(each) or (at in kept and at >= first)]
