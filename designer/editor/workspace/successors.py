"""Which of a compiled graph's functions the notebook has defined again. None of them is run.

Notebooks often give one name to the nodes of one graph after another, so only a function's own cell can renew it.
"""

import re
from functools import partial
from types import FunctionType
from typing import Any

from designer.debug.functions import functions_behind
from designer.editor.workspace.texts import OpenTexts
from designer.host import Cell
from designer.values.code import same_code


def latest(texts: OpenTexts, held: Any) -> Any:
    """What a later run of its cell made in the place of a function, a partial of one or a tool. Otherwise itself."""
    if type(held) is partial:
        function = latest(texts, held.func)
        return held if function is held.func else partial(function, *held.args, **held.keywords)
    for old in functions_behind(held)[:1]:
        value, new = _namesake(texts, old)
        if new is None or _wrapping_of(value) != _wrapping_of(held):
            continue
        then, now = (texts.host.cell_of(each.__code__.co_filename) for each in (old, new))
        if then and now and is_run_again(texts, then, now) and _defines_once(then, old.__name__):
            return value
    return held


def is_left_behind(texts: OpenTexts, function: FunctionType) -> bool:
    """Whether its name now stands for other code."""
    _, new = _namesake(texts, function)
    return new is not None and not same_code(function, new)


def is_run_again(texts: OpenTexts, then: Cell, now: Cell) -> bool:
    """Never judged by the text, since the cells of one graph after another are often almost the same."""
    id = texts.id_of(then)
    return then == now or (id is not None and id == texts.id_of(now))


def _namesake(texts: OpenTexts, old: FunctionType) -> tuple[object, FunctionType | None]:
    """The variable of the function's name, and the function in it if another text defined that."""
    value = texts.host.namespace.get(old.__qualname__) if old.__globals__ is texts.host.namespace else None
    new = next((each for each in functions_behind(value) if each.__qualname__ == old.__qualname__), None)
    return value, new if new is not None and new.__code__.co_filename != old.__code__.co_filename else None


def _wrapping_of(value: object) -> object:
    """A wrapper that was put on as the graph was built must not be lost."""
    return value.__code__.co_qualname if type(value) is FunctionType else type(value)


def _defines_once(cell: Cell, name: str) -> bool:
    """The functions that a loop makes under one name are no versions of each other."""
    return re.findall(rf"(?m)^([ \t]*)(?:async +)?def +{name}\b", cell.text) == [""]
