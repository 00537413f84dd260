"""Node functions that give data a new shape. Jinja is imported when a template is first used."""

from collections.abc import Iterator
from typing import Any

from designer.errors import UsageError
from designer.graph.grammar import parse_path
from designer.graph.ports import compile_path


class StructureJson:
    """A node's function that builds nested dicts from its ports. Each assignment is "result.path=port.path".

    >>> from designer import StructureJson
    >>> StructureJson("to.town=order.city")(order={"city": "Leeds"})
    {'to': {'town': 'Leeds'}}
    """

    def __init__(self, *assignments: str) -> None:
        self.assignments = assignments
        self._steps = []
        for assignment in assignments:
            target, equals, source = assignment.partition("=")
            if not equals:
                raise UsageError(f"{assignment!r} has no '='. Write it like 'to.town=order.city'.")
            self._steps.append(([step.key for step in parse_path(target)], compile_path(parse_path(source))))

    def __call__(self, /, *numbered: object, **ports: object) -> dict[Any, Any]:
        given = dict(enumerate(numbered)) | ports
        result: dict[Any, Any] = {}
        for (*parents, last), select in self._steps:
            target = result
            for key in parents:
                # Copied, because a dict that an earlier assignment put here belongs to the sender.
                target[key] = dict(target.get(key, {}))
                target = target[key]
            target[last] = select(given)
        return result

    def __repr__(self) -> str:
        return f"StructureJson({', '.join(map(repr, self.assignments))})"


class JsonRenderer:
    """A node's function that fills in every key and string of `obj` as a Jinja template.

    The variables are the node's ports and the keywords given here. Their values are never evaluated as templates.
    """

    def __init__(self, obj: object, /, **fixed: object) -> None:
        self.obj = obj
        self.fixed = fixed

    def __call__(self, /, **ports: object) -> Any:
        return render(self.obj, self.fixed | ports)

    def __repr__(self) -> str:
        return f"JsonRenderer({self.obj!r})"


def render(obj: Any, variables: dict[str, Any]) -> Any:
    if isinstance(obj, str):
        from designer.dsl.templates import fill

        return fill(obj, variables)
    if isinstance(obj, dict):
        return {render(key, variables): render(value, variables) for key, value in obj.items()}
    if type(obj) in (list, tuple):
        return type(obj)(render(item, variables) for item in obj)
    return obj


def variables_of(obj: object) -> set[str]:
    """Those that rendering `obj` would need. Raises UsageError if one of its templates is not valid."""
    from designer.dsl.templates import variables_in

    return {name for text in _texts(obj) for name in variables_in(text)}


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(part)
