"""Updates to a state in four formats. Each is validated, and applies wholly or not at all."""

from collections.abc import Mapping
from copy import copy
from operator import methodcaller
from typing import Any, Literal, get_args

from pydantic import BaseModel

from designer.errors import choices
from designer.state.errors import StateError
from designer.state.model import assign, copy_containers, is_record, stored_values

PatchFormat = Literal["merge", "replace", "json_patch", "jmespath"]

_ABSENT = object()


def apply_patch(state: BaseModel, patch: object, format: PatchFormat = "merge") -> list[str]:
    """Change the state in place, bypassing its setters. Returns the keys that were set or removed."""
    if format not in get_args(PatchFormat):
        raise StateError(f"{format!r} is not a format of update.{choices(format, _PATCHERS, 'The engine')}")
    if isinstance(patch, BaseModel):
        patch = {k: v for k, v in stored_values(patch).items() if format == "replace" or k in patch.model_fields_set}
    expected: Any = list if format == "json_patch" else Mapping
    if not isinstance(patch, expected):
        wanted = "a list of operations" if format == "json_patch" else "a dict"
        raise StateError(f"A {format} update is {wanted}, not a {type(patch).__name__}.")

    before = stored_values(state)
    after = _PATCHERS[format](before, copy_containers(patch))
    if format == "merge":
        after |= _cleared_fields(state, patch)
    changes = {key: value for key, value in after.items() if before.get(key, _ABSENT) is not value}
    removed = [key for key in before if key not in after]
    if format == "replace":
        # An excluded field holds a live handle, which no replacement is expected to repeat.
        fields = type(state).model_fields
        removed = [key for key in removed if not (key in fields and fields[key].exclude)]
    assign(state, changes, removed)
    return [*changes, *removed]


def _opened(value: Any) -> Any:
    """A shallow copy whose children can be assigned by subscript."""
    if isinstance(value, BaseModel):
        return stored_values(value)
    if is_record(value):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    return list(value) if isinstance(value, tuple) else copy(value)


def _closed(original: Any, opened: Any) -> Any:
    """Undo `_opened`, so that a patched model or tuple keeps its type."""
    if isinstance(original, BaseModel):
        model, before = original.__copy__(), stored_values(original)
        assign(model, {k: v for k, v in opened.items() if before.get(k, _ABSENT) is not v}, before.keys() - opened)
        return model
    if is_record(original):
        try:
            return type(original)(**{k: v for k, v in opened.items() if _is_init_field(original, k)})
        except TypeError as error:
            raise StateError(f"The update does not fit {type(original).__name__}: {error}") from error
    if isinstance(original, tuple):
        return getattr(original, "_make", tuple)(opened)
    return opened


def _is_init_field(record: Any, name: str) -> bool:
    return name not in record.__dataclass_fields__ or record.__dataclass_fields__[name].init


def _merged(target: object, patch: object) -> Any:
    """JSON Merge Patch (RFC 7396): dicts merge at any depth, and None removes a key."""
    if not isinstance(patch, Mapping):
        return patch
    target = target if isinstance(target, dict) or is_record(target) else {}
    opened = _opened(target)
    for key, value in patch.items():
        if value is None:
            opened.pop(key, None)
        else:
            opened[key] = _merged(opened.get(key), value)
    return _closed(target, opened | _cleared_fields(target, patch))


def _cleared_fields(target: object, patch: Mapping[str, object]) -> dict[str, None]:
    """A declared field cannot be removed, so None in a merge sets it to None."""
    fields = type(target).model_fields if isinstance(target, BaseModel) else getattr(target, "__dataclass_fields__", ())
    return {key: None for key, value in patch.items() if value is None and key in fields}


def _rewritten(container: object, parents: list[Any], change: Any) -> Any:
    """A copy of `container` in which `change` has edited the child at `parents`. What is off that path is shared."""
    opened = _opened(container)
    if not parents:
        change(opened)
    else:
        key = _key_in(opened, parents[0])
        opened[key] = _rewritten(opened[key], parents[1:], change)
    return _closed(container, opened)


def _key_in(container: Any, part: Any) -> Any:
    """A pointer's parts are all text, while list indexes and some dict keys are integers."""
    is_number = isinstance(part, str) and part.isdecimal()
    if is_number and (isinstance(container, list) or (isinstance(container, dict) and int(part) in container)):
        return int(part)
    return part


def _at(container: object, parts: list[Any]) -> object:
    for part in parts:
        opened = _opened(container)
        container = opened[_key_in(opened, part)]
    return container


def _json_patch(values: dict[str, Any], operations: list[Any]) -> dict[str, object]:
    """JSON Patch (RFC 6902), reaching into models, dataclasses and tuples too."""
    from jsonpatch import JsonPatchException
    from jsonpointer import JsonPointerException

    for number, operation in enumerate(operations):
        try:
            values = _operate(values, operation)
        except (JsonPatchException, JsonPointerException, LookupError, TypeError, AttributeError) as error:
            named = {k: v for k, v in operation.items() if k != "value"} if isinstance(operation, dict) else operation
            reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
            raise StateError(f"Operation {number} of the JSON Patch, {named!r}, failed: {reason}") from error
    return values


def _operate(values: dict[str, Any], operation: dict[str, Any]) -> dict[str, object]:
    from jsonpatch import apply_patch as apply_to_json
    from jsonpointer import JsonPointer

    def edit(document: dict[str, Any], pointer: str, step: dict[str, Any]) -> dict[str, object]:
        parts = JsonPointer(pointer).parts
        if not parts:
            return dict(apply_to_json(dict(document), [step | {"path": ""}], in_place=True))

        def change(parent: object) -> None:
            key, last = _key_in(parent, parts[-1]), [step | {"path": JsonPointer.from_parts(parts[-1:]).path}]
            if isinstance(parent, dict) and key != parts[-1]:
                entry = apply_to_json({parts[-1]: parent[key]}, last, in_place=True)
                parent.update({key: entry[parts[-1]]}) if entry else parent.pop(key)
            else:
                apply_to_json(parent, last, in_place=True)

        edited: dict[str, Any] = _rewritten(document, parts[:-1], change)
        return edited

    if operation["op"] in ("move", "copy"):
        moved = copy_containers(_at(values, JsonPointer(operation["from"]).parts))
        if operation["op"] == "move":
            values = edit(values, operation["from"], {"op": "remove"})
        return edit(values, operation["path"], {"op": "add", "value": moved})
    edited = edit(values, operation["path"], operation)
    return values if operation["op"] == "test" else edited


def _jmespath(values: dict[str, Any], patch: Mapping[str, object]) -> dict[str, object]:
    """Set every place that each expression addresses."""
    from jmespath import compile as compile_expression
    from jmespath.exceptions import JMESPathError

    for expression, value in patch.items():
        try:
            places = _places(compile_expression(expression).parsed, values, [[]])
            if not places:
                raise LookupError("it matches nothing")
            for *parents, last in places:
                values = _rewritten(values, parents, methodcaller("__setitem__", last, copy_containers(value)))
        except StateError:
            raise
        except (JMESPathError, LookupError, TypeError, ValueError) as error:
            reason = f"{error} is missing" if isinstance(error, KeyError) else error
            raise StateError(f"The update at {expression!r} failed: {reason}") from error
    return values


def _places(tree: dict[str, Any], root: object, starts: list[list[Any]]) -> list[list[object]]:
    """The paths from `root` that a parsed expression selects, evaluated at each of `starts`."""
    kind, children = tree["type"], tree["children"]
    if kind in ("field", "index"):
        return [[*start, tree["value"]] for start in starts]
    if kind in ("identity", "current"):
        return starts
    if kind in ("subexpression", "index_expression"):
        for child in children:
            starts = _places(child, root, starts)
        return starts
    if kind in ("projection", "value_projection", "filter_projection"):
        collection = children[0]["children"][0] if children[0]["type"] == "flatten" else children[0]
        items = [[*path, key] for path in _places(collection, root, starts) for key in _keys(_at(root, path))]
        if kind == "filter_projection":
            items = [path for path in items if _passes(children[2], _at(root, path))]
        return _places(children[1], root, items)
    raise TypeError(f"a {kind.replace('_', ' ')} is not a place to write to; use keys, indexes, [*] and [?filters]")


def _keys(collection: object) -> list[Any]:
    opened = _opened(collection)
    return list(opened if isinstance(opened, dict) else range(len(opened)))


def _passes(condition: dict[str, Any], item: object) -> bool:
    from jmespath.visitor import TreeInterpreter

    found = TreeInterpreter().visit(condition, _as_json(item))
    return found is not False and found not in (None, "", [], {})


def _as_json(value: object) -> Any:
    if isinstance(value, dict) or is_record(value):
        return {key: _as_json(child) for key, child in _opened(value).items()}
    return [_as_json(child) for child in value] if isinstance(value, list | tuple) else value


_PATCHERS: dict[str, Any] = {
    "merge": _merged,
    "replace": lambda values, patch: dict(patch),
    "json_patch": _json_patch,
    "jmespath": _jmespath,
}
