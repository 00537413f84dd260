"""A call that asks a person. It is unwound and undone, and runs again once there is an answer.

Nothing of a waiting call lives on a stack, so any process can answer it. What only a question needs is imported
when one is asked.
"""

import inspect
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from designer.engine.watching import Watch
from designer.errors import UsageError
from designer.runs.question import IF_ASKED
from designer.runs.requests import EarlierCalls, is_answered, reusing
from designer.runs.tool_use import tools_called_by
from designer.runs.trace import ModelCall, Note, Trace
from designer.state.context import context_parameter
from designer.values.copying import copy_value
from designer.values.functions import closure_of, names_used

if TYPE_CHECKING:
    from designer.engine.tasks import Task
    from designer.runs.answer_types import SavedType
    from designer.runs.stored import InquiryRecord

_FROM_BEFORE_THE_QUESTION = "asked"


def seems_to_ask(func: Any) -> bool:
    """Whether it, or a tool or helper that it hands its Context to, names `ask`. Such a call is worth copying for."""
    waiting: list[Any] = [func, *tools_called_by(func).values()]
    met = set()
    for each in waiting:
        each = inspect.unwrap(each.func if isinstance(each, partial) else each)
        function = each if hasattr(each, "__code__") else type(each).__call__
        if (code := getattr(function, "__code__", None)) is None or code in met:
            continue
        met.add(code)
        if "ask" in (names := names_used(code)):
            return True
        waiting += _helpers(function, names, getattr(each, "__self__", each))
    return False


def _helpers(function: Any, names: list[str], owner: object) -> list[FunctionType]:
    """The functions that it names, also as members of what it names: those of its module, and any that take Context."""
    named = [owner, *(function.__globals__.get(name) for name in names), *closure_of(function).values()]
    members = [inspect.getattr_static(each, name, None) for each in named if each is not None for name in names]
    found = [each for each in (*named, *members) if type(each) is FunctionType]
    return [each for each in found if each.__globals__ is function.__globals__ or context_parameter(each)]


class Asked(BaseException):
    """Unwinds a call whose question has no answer yet. ``except Exception`` lets it pass."""

    def __init__(self, question: object, wanted: Any) -> None:
        from designer.runs.answer_types import save_type

        super().__init__("The call waits for an answer.")
        self.question, self.wanted = copy_value(question), wanted
        self.saved_type = None if wanted is None else save_type(wanted)


class Answered(NamedTuple):
    question: object
    answer: object


@dataclass(eq=False, repr=False)
class Inquiry:
    """What a task has asked and been told. A break has only the question."""

    question: object
    is_break: bool = False
    wanted: Any = None
    saved_type: "SavedType | None" = None
    answers: list[Answered] = field(default_factory=list)
    model_calls: list[ModelCall] = field(default_factory=list)
    """Those made before the question. They join the step when the call is made again."""
    failures: list[Note] = field(default_factory=list)
    """If it is the node's fallback that asks, what went wrong before. Only the fallback is called again."""

    @classmethod
    def after(cls, asked: Asked, trace: Trace, earlier: "Inquiry | None") -> "Inquiry":
        answers = earlier.answers if earlier else []
        failures = [note for note in trace.notes if note[0] in ("attempt", "handled")] if trace.handled_errors else []
        return cls(asked.question, False, asked.wanted, asked.saved_type, answers, trace.model_calls, failures)

    @classmethod
    def restored(cls, record: "InquiryRecord") -> "Inquiry":
        from designer.runs.answer_types import load_type

        saved, answers = record.get("type"), [Answered(*each) for each in record.get("answers", ())]
        is_break, calls = "answers" not in record, record.get("model_calls", [])
        failures = record.get("failures", [])
        return cls(record["question"], is_break, saved and load_type(saved), saved, answers, calls, failures)

    def record(self) -> "InquiryRecord":
        if self.is_break:
            return {"question": self.question}
        answers = [(each.question, each.answer) for each in self.answers]
        return {
            "question": self.question,
            "type": self.saved_type,
            "answers": answers,
            "model_calls": self.model_calls,
            "failures": self.failures,
        }

    def notes(self) -> list[Note]:
        """Those that the step begins with, when the call is made again."""
        return [*(("model", call) for call in self.model_calls), *self.failures]

    def mark_calls_recorded(self) -> None:
        """A failed attempt has them in the history, so the next step must not count their cost again."""
        self.model_calls = [
            call | {"source": "reused", "cost": 0.0, "saved": call.get("saved", call["cost"])}
            for call in self.model_calls
            if is_answered(call)
        ]


class Asker(Watch):
    """Serves `ctx.ask` in one attempt at a call, and goes around the node's code to see the requests to reuse."""

    __slots__ = ("_outer_steps", "_reuse", "_steps_back", "_unanswered")

    def __init__(self, task: "Task", trace: Trace) -> None:
        Watch.__init__(self, trace)
        self._unanswered: Asked | None = None
        self._steps_back: list[Callable[[], object]] = []
        self._reuse = None if task.inquiry is None or task.inquiry.is_break else EarlierReplies(task.inquiry, trace)

    def ask(self, question: object, wanted: Any) -> Any:
        """An answer goes only to a question equal to the one that the person saw."""
        from designer.runs.answer_types import checked_answer
        from designer.values.code import same_data

        unused = {} if self._reuse is None else self._reuse.answers
        for at, (asked, answer) in unused.copy().items():
            if same_data(asked, question):
                with suppress(UsageError):  # The code has changed, or only a stand-in for the type has checked it.
                    value = checked_answer(copy_value(answer), wanted)
                    if unused.pop(at, None):  # Another thread of the call may have taken it.
                        self.trace.note("answer", (asked, answer))
                        return value
        self._unanswered = self._unanswered or Asked(question, wanted)
        raise self._unanswered

    def __enter__(self) -> None:
        if self._reuse is not None:
            self._reuse.__enter__()
        self._outer_steps = IF_ASKED.get()
        IF_ASKED.set(self._steps_back)
        Watch.__enter__(self)

    def __exit__(self, kind: object = None, error: object = None, *rest: object) -> None:
        Watch.__exit__(self)
        IF_ASKED.set(self._outer_steps)
        while self._unanswered is not None and self._steps_back:
            self._steps_back.pop()()
        if self._reuse is not None:
            self._reuse.__exit__()
        # The call waits even if its code has caught the question, or wrapped it in another error.
        if self._unanswered is not None and (error is None or isinstance(error, Exception | BaseExceptionGroup)):
            raise self._unanswered from None


class EarlierReplies:
    """Gives a call the replies that it had before its question. Its step lists each request once, as it was made."""

    def __init__(self, inquiry: Inquiry, trace: Trace) -> None:
        self.answers = dict(enumerate(inquiry.answers))
        """Those of a person that it has not yet taken."""
        self._trace, self._open = trace, ExitStack()
        marked = (call | {"origin": _FROM_BEFORE_THE_QUESTION} for call in inquiry.model_calls)
        self._earlier = EarlierCalls((trace.name, call) for call in marked)

    def __enter__(self) -> None:
        self._open.enter_context(reusing(self._earlier))

    def __exit__(self, *exception: object) -> None:
        self._open.close()
        notes = self._trace.notes
        repeats = [kind == "model" and each.get("origin") == _FROM_BEFORE_THE_QUESTION for kind, each in notes]
        self._trace.replace_notes([note for note, is_repeat in zip(notes, repeats, strict=True) if not is_repeat])
