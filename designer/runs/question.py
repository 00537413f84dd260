"""A question that waits for a person, whichever engine asks it."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from designer.errors import UsageError, listing
from designer.runs.address import Address

IF_ASKED: ContextVar[list[Callable[[], object]] | None] = ContextVar("designer_if_asked", default=None)
"""What to take back if the call ends at a question, so that it makes the same requests when it runs again."""

_MOST_LISTED = 10


@dataclass(frozen=True)
class Question:
    """A question that waits for a person: a break, or a call of `ctx.ask`. Give its answer to `answer`.

    `value` is what was asked, which at a break is the output of the node before it. `type` is what the answer must be,
    or None for anything. `id` names the question, and is the same in every process.
    """

    id: str
    """The same in every process, and never that of an earlier question on the same branch."""
    address: Address = field(repr=False)
    value: Any = field(compare=False)
    """What was asked. At a break, the output of the node before it."""
    type: Any = field(default=None, compare=False)
    """What the answer must be. None takes anything."""

    @property
    def node(self) -> str:
        """The dotted path of the node that asks."""
        return ".".join(self.address.path)


def question_meant(waiting: Sequence[Question], named: Question | str | None) -> Question:
    """The question that an answer is for. It need not be named if it is the only one."""
    wanted = named.id if isinstance(named, Question) else named
    if not waiting:
        raise UsageError("No question is waiting for an answer.")
    if wanted is None and len(waiting) == 1:
        return waiting[0]
    for question in waiting:
        if question.id == wanted:
            return question
    ids = listing(each.id for each in waiting[:_MOST_LISTED]) + (" and more" if len(waiting) > _MOST_LISTED else "")
    if wanted is None:
        raise UsageError(f"{len(waiting):,} questions are waiting, so the answer must name its question: {ids}.")
    raise UsageError(f"No question {wanted!r} is waiting. It may have been answered already. Waiting now: {ids}.")
