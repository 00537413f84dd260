"""What a call gave, and what it reported (printed text, chunks, model and tool calls, attempts), made fit to show."""

from collections.abc import Callable, Sequence
from itertools import groupby, islice
from typing import Any

from designer.editor.previews.inspector import ValueHandles, freeze
from designer.editor.previews.rich import LONGEST_TEXT, fields_of
from designer.editor.previews.summary import clip, inline, printable
from designer.editor.protocol.conversation import ToolCallView, ToolOutline
from designer.editor.protocol.history import ModelCallView, Printed
from designer.editor.protocol.values import ChatLine
from designer.errors import and_more
from designer.runs.conversation import text_of
from designer.runs.spending import dollars
from designer.runs.step import Step
from designer.runs.tool_use import ToolUse
from designer.runs.trace import ModelCall, Note, chunks_in, is_cost_unknown

PRINTED = ("stdout", "stderr", "log")
_LIVE_TAIL = 160


def summary(step: Step) -> str:
    output, error = step.frozen_output, step.error
    if error is not None or output is None:
        return clip(error.message.partition(" raised ")[2] or error.message, 120) if error else ""
    if calls := step.tool_calls:
        call = next((each for each in calls if each.error), calls[0])
        return clip(f"{_spelt(call, 60)}{and_more(len(calls), 1)} → {call.error or inline(freeze(call.result))}", 160)
    reply = fields_of(output)
    if reply.keys() >= {"role", "tool_calls"} and not step.is_edited and (replies := step.model_replies):
        asked = ", ".join(f"{each['name']}({each['arguments']})" for each in replies[-1]["tool_calls"])
        if asked:
            return clip(f"asks for {asked}", 160)
    return inline(reply["content"] if reply.keys() == {"role", "content", "meta"} else output)


def printed(notes: Sequence[Note]) -> list[Printed]:
    """Of very long output, the end."""
    said = ((kind, f"{text}\n" if kind == "log" else text) for kind, text in notes if kind in PRINTED)
    runs = [(kind, "".join(text for _, text in run)) for kind, run in groupby(said, key=lambda each: each[0])]
    kept: list[Printed] = []
    room = LONGEST_TEXT
    for kind, text in reversed(runs):
        kept.append(Printed.model_validate({"kind": kind, "text": printable(text[-room:])}))
        room -= len(text)
        if room <= 0:
            kept.append(Printed(kind="log", text="(earlier output is left out)\n"))
            break
    return kept[::-1]


def streamed(notes: Sequence[Note]) -> str:
    return clip("".join(map(_chunk_text, chunks_in(notes))), LONGEST_TEXT)


def live_tail(notes: Sequence[Note]) -> str:
    recent = notes[-_LIVE_TAIL:]
    live = "chunk" if any(kind == "chunk" for kind, _ in recent) else "streamed"
    tail = ""
    for kind, note in recent:
        if kind == "log":
            tail = "{}\n{}\n".format(tail.removesuffix("\n"), note[-_LIVE_TAIL:])
        elif kind in (live, *PRINTED):
            tail += _chunk_text(note)[-_LIVE_TAIL:]
    return printable(tail.strip()[-_LIVE_TAIL:])


def attempts(notes: Sequence[Note]) -> list[str]:
    """Why each attempt before the last one failed."""
    return [clip(text, 500) for kind, text in notes if kind == "attempt"]


def _chunk_text(chunk: object) -> str:
    return chunk if isinstance(chunk, str) else f"{inline(freeze(chunk))}\n"


def tool_outline(call: ToolUse) -> ToolOutline:
    return ToolOutline(
        call=_spelt(call, 500),
        seconds=call.seconds,
        outcome="error" if call.error is not None else "declined" if call.is_declined else "result",
        is_edited=call.is_edited,
    )


def tool_call(call: ToolUse, values: ValueHandles, with_cell_names: Callable[[str], str]) -> ToolCallView:
    arguments = call.arguments if isinstance(call.arguments, dict) else {"as written": call.arguments}
    return ToolCallView(
        outline=tool_outline(call),
        arguments=[values.entry(name, freeze(value)) for name, value in islice(arguments.items(), 200)],
        result=values.value(freeze(call.result)),
        traceback=call.traceback and with_cell_names(call.traceback[-LONGEST_TEXT:]),
    )


def _spelt(call: ToolUse, width: int) -> str:
    """As Python would write the call."""
    given = call.arguments
    named = [(f"{name}=", value) for name, value in given.items()] if isinstance(given, dict) else [("", given)]
    arguments = ", ".join(name + inline(freeze(value), width) for name, value in named[:20])
    return f"{clip(call.name, 80)}({clip(arguments, width)})"


def model_call(call: ModelCall) -> ModelCallView:
    reply = [_line({"role": "assistant", "content": call["content"], "tool_calls": call["tool_calls"]})]
    facts = list(dict.fromkeys([call["model"], call["source"]]))
    if call["input_tokens"] is not None:
        facts.append(f"{call['input_tokens']:,} tokens in, {call['output_tokens'] or 0:,} out")
    facts.append(f"{call['seconds']:.2f} s")
    if call["cost"] is not None:
        facts.append(f"${call['cost']:.6f}".rstrip("0").rstrip("."))
    elif is_cost_unknown(call):
        facts.append("cost unknown")
    if saved := call.get("saved"):
        facts.append(f"{dollars(saved)} saved")
    if call["error"]:
        reply = [*(reply if reply[0].text else ()), ChatLine(role="error", text=clip(call["error"], 2_000))]
    return ModelCallView(
        messages=[*map(_line, call["messages"])], reply=reply, facts=[clip(each, 80) for each in facts]
    )


def _line(message: dict[str, Any]) -> ChatLine:
    lines = [text] if (text := text_of(message.get("content"))) else []
    for call in message.get("tool_calls") or ():
        function = call.get("function", call)
        lines.append(f"→ {function.get('name')}({function.get('arguments')})")
    return ChatLine(role=clip(str(message.get("role")), 60), text=clip("\n".join(lines), LONGEST_TEXT))
