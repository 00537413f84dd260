"""The expressions that a user types. A breakpoint's condition and the State box see the same names."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from types import CodeType

from designer.errors import UsageError
from designer.graph.ports import Ports
from designer.state.model import values_by_key
from designer.values.functions import names_used


@lru_cache(maxsize=256)
def compile_expression(text: str) -> CodeType:
    if not isinstance(text, str):
        raise UsageError(f"An expression is a string, such as 'state.tries > 1', not a {type(text).__name__}.")
    try:
        return compile(text.strip(), "<expression>", "eval")
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"{text!r} is not a Python expression: {getattr(error, 'msg', error)}.") from None


def names_for(
    expression: str,
    outer: Mapping[str, object],
    state: object,
    ports: Ports | None,
    *,
    output: Callable[[], object],
    visit: Callable[[], int | None],
) -> dict[str, object]:
    """A key hides a name of the notebook, and a port hides a key. `output` and `visit` are found only if used."""
    used = used_names(expression)
    return {
        **outer,
        **values_by_key(state),
        **{port: value for port, value in (ports or {}).items() if isinstance(port, str)},
        "state": state,
        "input": ports,
        **{name: find() for name, find in (("output", output), ("visit", visit)) if name in used},
    }


def used_names(expression: str) -> set[str]:
    return set(names_used(compile_expression(expression)))
