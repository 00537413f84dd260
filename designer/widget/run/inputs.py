"""Turn what the user types into a run's input, its first state, or an answer."""

import ast
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from designer.errors import DesignerError, UsageError, did_you_mean
from designer.state.values.frozen import same
from designer.widget.previews.inspector import freeze, literal_of
from designer.widget.previews.summary import counted, summarize
from designer.widget.protocol.run import RunInputs, Typed

_OPENS_A_LITERAL = ("{", "[")


@contextmanager
def evaluating(expression: str, names: object = ()) -> Iterator[None]:
    """Report whatever a typed expression raises as a refusal that quotes it."""
    try:
        yield
    except DesignerError:
        raise
    except SyntaxError as error:
        raise UsageError(f"{expression!r} is not a Python expression: {error.msg}. Text needs quotes.") from error
    except NameError as error:
        near = did_you_mean(error.name, names) if isinstance(names, dict) else ""
        raise UsageError(f"NameError: {error}.{near or ' Text needs quotes.'}") from error
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        raise UsageError(f"{type(error).__name__}: {error}") from error


def read(typed: Typed, namespace: dict[str, Any]) -> Any:
    if typed.mode != "python":
        return typed.text if typed.mode == "text" else _literal_or_text(typed.text)
    with evaluating(typed.text, namespace):
        return eval(typed.text.strip(), dict(namespace))


def describe(typed: Typed) -> str:
    """How `read` will take the text. Runs none of it."""
    if typed.mode == "python":
        with evaluating(typed.text):
            ast.parse(typed.text.strip(), mode="eval")
        return "evaluated when it is used"
    value = read(typed, {})
    if isinstance(value, dict):
        return f"a dict: {counted(len(value), 'key')}"
    return "text" if isinstance(value, str) else type(value).__name__


def _literal_or_text(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=_not_a_number)
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        if not text.lstrip().startswith(_OPENS_A_LITERAL):
            return text
        reason = error.msg if isinstance(error, SyntaxError) else "it holds more than plain values"
        raise UsageError(f"This is not a complete literal: {reason}. Mend it, or choose Text or Python.") from error


def _not_a_number(word: str) -> float:
    raise ValueError(word)  # "NaN" and "Infinity" are words to whoever typed them.


class Field:
    """One box of the Input pane, and the value from the cell that stands in when it is blank."""

    def __init__(self, given: Any, earlier: "Field | None") -> None:
        self.given = given
        self._frozen = freeze(given)
        self._shown = Typed(text="" if given is None else literal_of(self._frozen) or "")
        if isinstance(given, str) and self._shown.text:
            with suppress(UsageError):
                self._shown = Typed(text=given) if _literal_or_text(given) == given else self._shown
        # What was typed outlasts a re-run of the cell, unless the cell now gives something else.
        self.typed: Typed = earlier.typed if earlier and same(earlier._frozen, self._frozen) else self._shown

    @property
    def placeholder(self) -> str | None:
        return None if self.given is None else f"From the cell: {summarize(self._frozen)}"

    def value(self, namespace: dict[str, Any]) -> Any:
        return self.given if not self.typed.text or self.typed == self._shown else read(self.typed, namespace)


class Inputs:
    def __init__(self, input: Any, state: Any, earlier: "Inputs | None") -> None:
        self.input: Field = Field(input, earlier.input if earlier else None)
        self.state: Field = Field(state, earlier.state if earlier else None)

    def values(self, namespace: dict[str, Any]) -> tuple[Any, Any]:
        found = []
        for name, field in (("run input", self.input), ("initial state", self.state)):
            try:
                found.append(field.value(namespace))
            except UsageError as error:
                raise UsageError(f"The {name}, under Input, cannot be read. {error}") from error
        return found[0], found[1]

    def topic(self) -> RunInputs:
        return RunInputs(
            input=self.input.typed,
            state=self.state.typed,
            given_input=self.input.placeholder,
            given_state=self.state.placeholder,
        )
