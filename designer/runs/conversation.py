"""A run read as a chat: what its models were sent, what they replied, and the tools that were called.

Each request sends the history again, so only what is new in it becomes a line. A step is read once.
"""

import json
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from designer.runs.step import Steps
from designer.runs.tool_use import ToolUse
from designer.values.frozen import Frozen
from designer.values.thawing import thaw


class CallRequest(NamedTuple):
    """A model's request for a tool."""

    id: str
    name: str
    arguments: str


class Line(NamedTuple):
    step: int
    """The place in the timeline of the step that sent it, received it or made the call."""
    role: str
    """A message's own, or "error" for a request that failed."""
    text: str
    requests: tuple[CallRequest, ...] = ()
    tool_name: str = ""
    tool: ToolUse | None = None
    """None for a result that is known only from a later request, as when a node has a tool loop of its own."""


class _Message(NamedTuple):
    role: str
    text: str
    requests: tuple[CallRequest, ...] = ()
    answers: str = ""

    @property
    def identity(self) -> Hashable:
        """Clients write a call's arguments anew when they send it back, so those do not count."""
        return self.role, self.text.strip(), tuple(each[:2] for each in self.requests), self.answers


class Conversation:
    """Of one branch. `update` costs only what the new steps add."""

    def __init__(self, timeline: Steps) -> None:
        self.lines: list[Line] = []
        self._numbers, self._steps_read = timeline.numbers, 0
        self._messages: list[_Message] = []
        self._by_identity: dict[Hashable, int] = {}
        self._by_record: dict[object, int] = {}
        """Requests share the records of the messages that they repeat, which are therefore read only once."""
        self._shown: set[int] = set()
        self._tool_names: dict[str, str] = {}
        self._told_as_text: ToolUse | None = None
        """The latest call with no id. It goes back to a model as ordinary messages, which would only repeat it."""
        self.update(timeline)

    def follows(self, timeline: Steps) -> bool:
        return timeline.numbers is self._numbers

    def update(self, timeline: Steps) -> None:
        for place in range(self._steps_read, len(timeline)):
            for kind, note in timeline[place].frozen_notes("model", "tool"):
                if kind == "tool":
                    self._add_tool(place, ToolUse.from_note(thaw(note)))
                else:
                    self._add_exchange(place, note.by_key())
            self._steps_read = place + 1

    def _add_tool(self, place: int, use: ToolUse) -> None:
        self.lines.append(Line(place, "tool", use.text, tool_name=use.name, tool=use))
        self._shown.add(self._number(_Message("tool", use.text, answers=use.id)))
        self._told_as_text = None if use.id else use

    def _add_exchange(self, place: int, call: Mapping[str, Frozen]) -> None:
        sent = self._numbered(call["messages"].parts())
        for number in self._new_in(sent):
            if not self._restates_call(message := self._messages[number]):
                self._add(place, message)
        self._shown.update(sent)
        reply = _read({"role": "assistant", "content": thaw(call["content"]), "tool_calls": thaw(call["tool_calls"])})
        if reply.text or reply.requests:
            self._add(place, reply)
            self._shown.add(self._number(reply))
        if error := call["error"].scalar:
            self._add(place, _Message("error", error))
        self._told_as_text = None

    def _new_in(self, sent: list[int]) -> list[int]:
        """What has not been shown, and whatever the user says since the last reply, even if it was said before."""
        roles = ((at, self._messages[sent[at]].role) for at in reversed(range(len(sent))))
        since = next((at + 1 for at, role in roles if role == "assistant"), max(len(sent) - 1, 0))
        unseen = set(sent) - self._shown
        latest = [each for each in sent[since:] if each in unseen or self._messages[each].role == "user"]
        return [*filter(unseen.__contains__, sent[:since]), *latest]

    def _restates_call(self, message: _Message) -> bool:
        if (use := self._told_as_text) is None:
            return False
        if message.role == "assistant":
            return message.text.rpartition("\n")[2].startswith(f"{use.name}(")
        return message.text == use.text

    def _add(self, place: int, message: _Message) -> None:
        self._tool_names |= {each.id: each.name for each in message.requests}
        name = self._tool_names.get(message.answers, "") if message.role == "tool" else ""
        self.lines.append(Line(place, message.role, message.text, message.requests, name))

    def _numbered(self, records: Sequence[object]) -> list[int]:
        known = self._by_record
        for record in set(records).difference(known):
            known[record] = self._number(_read(thaw(Frozen.of(record))))
        return list(map(known.__getitem__, records))

    def _number(self, message: _Message) -> int:
        number = self._by_identity.setdefault(message.identity, len(self._messages))
        if number == len(self._messages):
            self._messages.append(message)
        return number


def text_of(content: object) -> str:
    """A message's content as text. A part of another kind, such as an image, is only named."""
    if isinstance(content, list) and all(isinstance(part, dict) and "type" in part for part in content):
        return "\n".join(part["text"] if isinstance(part.get("text"), str) else f"[{part['type']}]" for part in content)
    if content is None or isinstance(content, str):
        return content or ""
    return json.dumps(content, ensure_ascii=False, default=str)


def _read(message: Any) -> _Message:
    if not isinstance(message, Mapping):
        return _Message("user", text_of(message))
    calls = ((call.get("id"), call.get("function", call)) for call in message.get("tool_calls") or ())
    requests = [CallRequest(str(id or ""), str(call.get("name")), text_of(call.get("arguments"))) for id, call in calls]
    answers = str(message.get("tool_call_id") or "")
    return _Message(str(message.get("role")), text_of(message.get("content")), tuple(requests), answers)
