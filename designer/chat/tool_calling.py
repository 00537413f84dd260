"""Call a tool for a model. Both agents and `Chat` come through here, so each call is recorded and can be stopped at."""

import asyncio
import inspect
import json
import reprlib
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from time import time
from traceback import format_exception
from typing import Any, Self

from designer.chat.exchange import ToolCall
from designer.chat.model import as_text
from designer.chat.tools import Tool
from designer.debug.open_tool_call import OpenToolCall
from designer.engine import current_call
from designer.engine.around import inside
from designer.errors import describe, without_frames_of
from designer.interrupts import interruptibly
from designer.runs.observing import OBSERVER, ObservedTool
from designer.runs.pauses import running_clock
from designer.runs.tool_use import ToolUse
from designer.state.context import Context
from designer.values.walking import within

_CALLERS = ("designer.chat.", "designer.engine.around", "designer.interrupts", "asyncio.", "concurrent.futures.")


class ToolRun:
    """One call. It is made or refused, and then `report` notes it in the step."""

    def __init__(self, name: str, written: object, id: str = "") -> None:
        """`written` are the arguments as the model gave them."""
        self.call = OpenToolCall(name, written if isinstance(written, dict) else {})
        self.arguments = written
        """As JSON data, taken before the tool could change them in place."""
        if (trace := current_call()) is not None and trace.context is not None:
            self.call.state = trace.context.owner.state
        self._id, self._started, self._seconds = id, time(), 0.0
        self._has_raised = self._is_declined = False
        self._observed: ObservedTool | None = None

    @classmethod
    def of(cls, call: ToolCall) -> Self:
        return cls(call["name"], written_arguments(call), call["id"])

    def make(self, tool: Tool, arguments: dict[str, object], context: Context | None, then: Callable[[], Any]) -> Any:
        """What `then` gives afterwards. A plain tool stays on this thread; for an async one, this is awaitable."""
        return self._make(tool, arguments, lambda: tool.call(self.call.arguments, context), then)

    async def make_off_the_loop(self, tool: Tool, arguments: dict[str, object], context: Context | None) -> None:
        """A blocking tool gets a thread, or it would hold up every other call on this loop."""

        async def work() -> object:
            given = self.call.arguments
            result = tool.call(given, context) if tool.is_async else await asyncio.to_thread(tool.call, given, context)
            return await result if inspect.isawaitable(result) else result

        await self._make(tool, arguments, work, lambda: None)

    def begin(self, tool: Tool, arguments: dict[str, object]) -> None:
        """Just before the tool. A debugger may stop here, and change `call.arguments`."""
        call = self.call
        call.name, call.arguments = tool.name, arguments
        call.defaults, call.check_argument = tool.defaults, tool.check_argument
        call.show()
        self.arguments, self._started = _as_data(call.arguments), time()

    def end(self, result: object, error: Exception | None = None) -> None:
        """Just after it. A debugger may stop here, and change `call.result`."""
        self.call.result, self.call.error, self.call.is_over = result, error, True
        self.call.show()

    def refuse(self, fault: Exception) -> None:
        """The model named no tool that there is, or its arguments do not fit."""
        self.call.error, self.call.is_over = fault.with_traceback(None), True
        self.call.show()

    def decline(self, why: str) -> None:
        self.call.result, self._is_declined = why, True

    def take_typed(self, result: object) -> None:
        """The step's output was edited, so the tool is not called."""
        self.call.is_over = True
        self.call.replace_result(result)

    @property
    def fault(self) -> str | None:
        error = self.call.error
        return None if error is None else describe(error) if self._has_raised else str(error)

    @property
    def outcome(self) -> object:
        return self.call.result if self.fault is None else f"Error: {self.fault}"

    def report(self, told: object) -> str:
        """Note the call, with what the model is to be told of it. Returns that as text."""
        call, text, raised = self.call, result_text(told), self.call.error if self._has_raised else None
        use = ToolUse(
            call.name,
            _as_data(self.arguments),
            text,
            self._id,
            is_json=not isinstance(told, str) and _is_json(text),
            error=self.fault,
            traceback=None if raised is None else "".join(format_exception(raised)),
            started=self._started,
            seconds=self._seconds,
            is_declined=self._is_declined,
            is_edited=call.has_new_arguments or call.has_new_result,
        )
        if (trace := current_call()) is not None:
            trace.note("tool", use.as_note())
        if observed := self._observed or self._observe():
            observed.end(use, raised)
        return text

    def _observe(self) -> ObservedTool | None:
        if (observer := OBSERVER.get()) is not None:
            self._observed = observer.tool_call(self.call.name, self._id)
        return self._observed

    def _make(self, tool: Tool, arguments: dict[str, object], work: Callable[[], Any], then: Callable[[], Any]) -> Any:
        self.begin(tool, arguments)
        if observed := self._observe():
            work = partial(inside, observed, work)
        clock = running_clock()
        began = clock()

        def finish(result: object, error: Exception | None = None) -> Any:
            self._seconds, self._has_raised = clock() - began, error is not None
            if error is not None:
                without_frames_of(_CALLERS, error)
            self.end(result, error)
            return then()

        async def later(pending: Awaitable[object]) -> Any:
            try:
                result = await pending
            except Exception as error:
                return finish(None, error)
            return finish(result)

        try:
            result = interruptibly(work)
        except Exception as error:
            return finish(None, error)
        return later(result) if inspect.isawaitable(result) else finish(result)


async def chat_tool_output(tool: Tool, arguments: dict[str, object], context: Context | None) -> dict[str, object]:
    """The `input` and `output` of the tool that a `Chat` calls."""
    run = ToolRun(tool.name, arguments)
    await run.make_off_the_loop(tool.leaving_generators(), arguments, context)
    output = run.call.result if run.call.error is None else f"Error: {run.call.error}"
    run.report(_unspent(output))
    return {"input": run.call.arguments, "output": output}


def result_text(result: object) -> str:
    """What the model is told of a result. It cannot fail, or a function that has had its effect would run again."""
    try:
        return as_text(result)
    except Exception:
        return reprlib.repr(result)


def _unspent(value: object) -> object:
    """Writing an iterator as JSON would use it up before whoever it is meant for has read it."""
    return reprlib.repr(value) if any(isinstance(each, Iterator) for each, _ in within([value])) else value


def _as_data(value: object) -> object:
    text = result_text(readable := _unspent(value))
    return json.loads(text) if not isinstance(readable, str) and _is_json(text) else text


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return True
    return False


def written_arguments(call: ToolCall) -> object:
    """As data, or as the model's own text if that is not JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(call["arguments"])
    return call["arguments"]
