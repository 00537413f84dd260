"""Record requests with their replies, and replay them with no key and at no cost.

The file is JSON Lines: a header, then one call on each line. It holds no address, header or key.
"""

import json
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from io import StringIO
from itertools import zip_longest
from pathlib import Path
from threading import RLock
from typing import Any, Literal, NamedTuple, Self

from pydantic import TypeAdapter

from designer.chat.calls import ABANDONED, Exchange
from designer.chat.errors import ModelError, ReplayMiss
from designer.chat.exchange import Reply, Request
from designer.chat.stand_ins import StandIn
from designer.engine.watching import EVERYWHERE, attach_to_clients
from designer.errors import InputError, UsageError
from designer.files import StrPath, parse_json, read_text, write_text
from designer.runs.requests import SENT_TO, request_key
from designer.runs.trace import RequestFailure

_HEADER = {"format": "designer-recording", "version": 1}
_EXCERPT = 40
# Shared, so that a Replay can be pickled. Reentrant, as the garbage collector may close a stream at any moment.
_LOCK = RLock()
_SAVED_TYPES = TypeAdapter(
    tuple[str | None, list[dict[str, str]], str | None, int, str | None, int | None, dict[str, object] | None]
)


class _Saved(NamedTuple):
    turn: int
    """Orders equal requests by when they began, since the file has them as they finished."""
    step: str | None
    row: int | None
    reply: Reply
    failure: RequestFailure | None = None
    """If there is one, the reply holds only the error's message."""


_Group = tuple[str, str | None, int | None]
"""A request, the step that made it, and the row of a data set. None stands for any."""


class Replay(StandIn):
    """Answer the model requests in a ``with`` block from a list, with no model. `Recording` does so from a file.

    Each of `calls` is ``{"request": ..., "reply": ...}``, and equal requests get their replies in turn. A call that
    also names its ``"step"`` or ``"row"`` is kept for that one, so the items of a batch and the rows of a data set each
    get their own. One with an ``"error"`` and a ``"failure"`` in place of its reply fails again.
    """

    source = "replayed"

    def __init__(self, calls: Iterable[Mapping[str, object]] = ()) -> None:
        self._saved: dict[_Group, list[_Saved]] = {}
        self._served: Counter[_Group] = Counter()
        self._origin = "The recording"
        for call in calls:
            self._add(call)

    @property
    def is_offline(self) -> bool:
        return True

    def start(self) -> Self:
        """Answer every model call until `stop` is called. In a notebook, this lasts across cells."""
        attach_to_clients()
        EVERYWHERE.append(self)
        return super().start()

    def stop(self) -> None:
        """Let model calls go to their models again."""
        if self in EVERYWHERE:
            EVERYWHERE.remove(self)
        super().stop()

    def answer(self, exchange: Exchange) -> Reply | None:
        if (saved := self._next_saved(exchange)) is None:
            nearest = self._nearest(json.loads(exchange.key))
            raise ReplayMiss(f"{self._origin} has no reply to this request. {nearest}")
        if saved.failure is not None:
            exchange.failure = saved.failure
            raise ModelError(saved.reply.content or "", saved.failure.get("status"))
        return saved.reply

    def _next_saved(self, exchange: Exchange) -> _Saved | None:
        if not (groups := self._groups_on_file(exchange)):
            return None
        with _LOCK:
            saved, served = self._saved[groups[0]], self._served[groups[0]]
            self._served.update(groups)
        return saved[served % len(saved)]

    def _groups_on_file(self, exchange: Exchange) -> list[_Group]:
        return [group for group in _groups(exchange.key, exchange.step, exchange.row) if group in self._saved]

    def _add(self, call: Any) -> None:
        failure = call.get("failure")
        reply = Reply(**call["reply"]) if failure is None else Reply(call["error"])
        turn, step, row = call.get("turn", 0), call.get("step"), call.get("row")
        _SAVED_TYPES.validate_python((reply.content, reply.tool_calls, reply.response, turn, step, row, failure))
        key, new = request_key(dict(call["request"])), _Saved(int(turn), step, row, reply, failure)
        if SENT_TO in call["request"] and reply.response is None and failure is None:
            raise UsageError("The reply to another client's request needs the server's own `response`.")
        for group in _groups(key, step, row):
            saved = self._saved.setdefault(group, [])
            end = bisect_right(saved, new.turn, key=lambda each: each.turn)
            # A stream that outlived its node is written as far as it had come, and again when it is whole.
            is_rest = "turn" in call and end and saved[end - 1][:3] == new[:3] and _is_abandoned(saved[end - 1].reply)
            saved[end - bool(is_rest) : end] = [new._replace(reply=reply._replace(tool_calls=tuple(reply.tool_calls)))]

    def _nearest(self, request: Request) -> str:
        keys = dict.fromkeys(key for key, _, _ in self._saved)
        options = [list(_differences(json.loads(key), request, "")) for key in keys]
        if not options:
            return "It is empty."
        nearest = min(options, key=lambda found: (len(found), -sum(likeness for _, likeness in found)))
        texts = [text for text, _ in nearest]
        telling = [text for text in texts if not text.startswith("digest ")]
        return f"From the nearest one, it differs in: {'; '.join((telling or texts)[:3])}."


class Recording(Replay):
    """Record model calls in a file, and replay them later with no key and at no cost.

    Use it in a ``with`` block, or in a notebook call `start()` once. `mode` is "replay", "record" (a new file),
    "extend" (replay what is there, and record the rest), or by default "once": record if there is no file yet, and
    otherwise replay.
    """

    def __init__(self, path: StrPath, mode: Literal["once", "replay", "record", "extend"] = "once") -> None:
        if mode not in ("once", "replay", "record", "extend"):
            raise UsageError(f"mode is 'once', 'replay', 'record' or 'extend', not {mode!r}.")
        super().__init__()
        self.path = Path(path).expanduser().absolute()
        self.mode = ("replay" if self.path.exists() else "record") if mode == "once" else mode
        self._origin = str(path)
        self._turns: Counter[str] = Counter()
        self._given: set[tuple[str, int]] = set()
        """The replies on file that extending has used, by request and place."""
        self._kept: list[str] | None = []
        """The lines that the file starts with when it is first written to. None after that."""
        if self.mode == "replay" or (self.mode == "extend" and self.path.exists()):
            self._read()

    def __repr__(self) -> str:
        return f"Recording({self._origin!r}, mode={self.mode!r})"

    @property
    def is_offline(self) -> bool:
        return self.mode == "replay"

    def answer(self, exchange: Exchange) -> Reply | None:
        if self.mode == "replay":
            return super().answer(exchange)
        with _LOCK:
            on_file = self._saved.get((exchange.key, None, None), [])
            if (reply := self._unused_reply(exchange, on_file)) is not None:
                return reply
            turn = self._turns[exchange.key] + (on_file[-1].turn + 1 if on_file else 0)
            self._turns[exchange.key] += 1
        fields = {"request": exchange.request, "step": exchange.step, "row": exchange.row, "turn": turn}
        call = {name: value for name, value in fields.items() if value is not None}
        exchange.on_reply.append(lambda reply: self._append(json.dumps(call | {"reply": saved_parts(reply)})))
        return None

    def _unused_reply(self, exchange: Exchange, on_file: list[_Saved]) -> Reply | None:
        groups = self._groups_on_file(exchange)
        for place, saved in enumerate(on_file):
            if (exchange.key, place) not in self._given and groups[0] in _groups(exchange.key, saved.step, saved.row):
                self._given.add((exchange.key, place))
                if saved.failure is None:
                    return saved.reply
        return None

    def _append(self, line: str) -> None:
        with _LOCK:
            if self._kept is None:
                with self.path.open("a", encoding="utf-8", newline="") as file:
                    file.write(f"{line}\n")
            else:  # Written anew, since an editor may have left it in another encoding.
                self.path.parent.mkdir(parents=True, exist_ok=True)
                write_text(self.path, "\n".join([json.dumps(_HEADER), *self._kept, line, ""]), overwrite=True)
                self._kept = None

    def _read(self) -> None:
        # splitlines would also cut at the separators that a JSON string may hold, such as U+2028.
        every_line = StringIO(read_text(self.path), newline=None).read().split("\n")
        lines = [(number, line) for number, line in enumerate(every_line, 1) if line.strip()]
        header = parse_json(lines[0][1], f"{self._origin}, line {lines[0][0]},") if lines else None
        if not isinstance(header, dict) or header.get("format") != _HEADER["format"]:
            raise InputError(f"{self._origin} is not a recording: it does not begin with {json.dumps(_HEADER)}.")
        if header.get("version") != _HEADER["version"]:
            raise InputError(f"{self._origin} has format version {header.get('version')!r}; this release reads 1.")
        for number, line in lines[1:]:
            call = parse_json(line, f"{self._origin}, line {number},")
            try:
                self._add(call)
            except (KeyError, TypeError, ValueError, UsageError):
                raise InputError(f"{self._origin}, line {number}, is not a request with its reply.") from None
        self._kept = [line.strip() for _, line in lines[1:]]


def saved_parts(reply: Reply) -> dict[str, object]:
    """Those that `Replay` needs to give the same reply."""
    usual = Reply._field_defaults
    return {name: part for name, part in reply._asdict().items() if name != "source" and part != usual[name]}


def _groups(key: str, step: str | None, row: int | None) -> list[_Group]:
    """The narrowest first."""
    return list(dict.fromkeys([(key, step, row), (key, step, None), (key, None, None)]))


def _is_abandoned(reply: Reply) -> bool:
    return reply.finish_reason == ABANDONED


def _differences(recorded: object, asked: object, path: str) -> Iterator[tuple[str, float]]:
    """Each place where two requests differ, in words, with how alike they are there from 0 to 1."""
    if isinstance(recorded, dict) and isinstance(asked, dict):
        for key in recorded | asked:
            yield from _differences(recorded.get(key), asked.get(key), f"{path}.{key}".lstrip("."))
    elif isinstance(recorded, list) and isinstance(asked, list):
        for at, pair in enumerate(zip(recorded, asked, strict=False)):
            yield from _differences(*pair, f"{path}[{at}]")
        if len(recorded) != len(asked):
            yield f"{path} (had {len(recorded)} items, now {len(asked)})", 0
    elif isinstance(recorded, str) and isinstance(asked, str) and recorded != asked:
        first = next(at for at, (one, other) in enumerate(zip_longest(recorded, asked)) if one != other)
        start = max(0, first - _EXCERPT // 2)
        was, now = (f"{'…' if start else ''}{text[start : start + 2 * _EXCERPT]}" for text in (recorded, asked))
        yield f"{path} (was {was!r}, now {now!r})", SequenceMatcher(None, recorded, asked).quick_ratio()
    elif recorded != asked:
        yield f"{path} (was {str(recorded)[: 2 * _EXCERPT]}, now {str(asked)[: 2 * _EXCERPT]})", 0
