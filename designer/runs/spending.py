"""What model calls have cost. Every total that is shown or limited is summed here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from designer.runs.trace import ModelCall, Note, is_cost_unknown

if TYPE_CHECKING:
    from designer.runs.step import Step


@dataclass(frozen=True, slots=True)
class Spending:
    """Amounts are in dollars. Add two with ``+``."""

    spent: float = 0.0
    saved: float = 0.0
    """What the reused calls cost when they were made."""
    calls: int = 0
    reused: int = 0
    tokens: int = 0
    gaps: frozenset[str] = frozenset()
    """Each reason why more may have been spent, as a sentence."""

    @property
    def is_partial(self) -> bool:
        return bool(self.gaps)

    def __add__(self, other: "Spending") -> "Spending":
        return Spending(
            self.spent + other.spent,
            self.saved + other.saved,
            self.calls + other.calls,
            self.reused + other.reused,
            self.tokens + other.tokens,
            self.gaps | other.gaps,
        )

    @classmethod
    def of(cls, notes: Iterable[Note]) -> "Spending":
        """Of a trace's `notes`."""
        total = NOTHING
        for kind, payload in notes:
            if kind == "model":
                total += cls._of_call(payload)
            elif kind == "unseen":
                total += cls(gaps=frozenset([payload]))
        return total

    @classmethod
    def of_step(cls, step: "Step") -> "Spending":
        """Found without reading its prompts."""
        if not step.frozen_notes("model", "unseen"):
            return NOTHING
        unseen = step.unseen if step.frozen_notes("unseen") else ()
        return cls.of([*(("model", call) for call in step.model_replies), *(("unseen", why) for why in unseen)])

    @classmethod
    def _of_call(cls, call: ModelCall) -> Self:
        gap = f"The price of {call['model']!r} is unknown. Set it in designer.chat.PRICES."
        if call["input_tokens"] is None or call["output_tokens"] is None:
            gap = f"No token counts were found in a reply of {call['model']!r}, so its price is unknown."
        return cls(
            spent=call["cost"] or 0.0,
            saved=call.get("saved") or 0.0,
            calls=1,
            reused=int(call["source"] == "reused"),
            tokens=(call["input_tokens"] or 0) + (call["output_tokens"] or 0),
            gaps=frozenset([gap] if is_cost_unknown(call) else ()),
        )


NOTHING = Spending()


def dollars(amount: float) -> str:
    """To the cent, or to two figures where that is finer."""
    decimals = max(2, 1 - int(f"{amount:e}".partition("e")[2]))
    whole, _, fraction = f"{amount:,.{decimals}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"
