"""Give the models that come from a store their excluded fields and private attributes, which no store keeps."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel

from designer.state.attempts import overwrite
from designer.state.model import stored_values
from designer.values.fitting import Fit, is_empty
from designer.values.shapes import Shape, attributes_of, hidden_names, take_apart
from designer.values.splices import identical
from designer.values.walking import within


def complete_models(fit: Fit, saved: object, *donors: object) -> None:
    """Take what they lack from the values at the same place in `donors`, of which the first that has it wins."""
    donors = tuple(each for each in donors if isinstance(each, BaseModel | dict | list | tuple) and each)
    if not fit.incomplete or not donors:
        return
    tables = [_parts(each) for each in donors]
    if isinstance(saved, BaseModel) and id(saved) in fit.incomplete:
        cls = type(saved)
        given = {name: value for table in reversed(tables) for name, value in table.items() if not is_empty(value)}
        given = {name: given[name] for name in hidden_names(cls) & given.keys()}
        vars(saved).update({name: value for name, value in given.items() if name in cls.model_fields})
        private = saved.__pydantic_private__ if cls.__private_attributes__ else None
        if private is not None:
            derived = _derived(saved)
            private.update({name: given[name] for name in cls.__private_attributes__ if name in given} | derived)
        _note_missing(fit, fit.incomplete.pop(id(saved)), given)
    for name, part in _parts(saved).items():
        complete_models(fit, part, *(table[name] for table in tables if name in table and table[name] is not part))


def finish_models(fit: Fit, loaded: Iterable[object]) -> None:
    """For those that nothing was supplied for. Of a model that several paths reach, only one copy is in use."""
    in_use = {id(each) for each, _ in within(loaded if fit.incomplete else ())}
    fit.incomplete = {key: model for key, model in fit.incomplete.items() if key in in_use}
    while fit.incomplete:
        _, model = fit.incomplete.popitem()
        if type(model).__private_attributes__ and model.__pydantic_private__ is not None:
            model.__pydantic_private__.update(_derived(model))
        _note_missing(fit, model, {})


@contextmanager
def kept_as_saved(cls: type[BaseModel], values: Mapping[str, object]) -> Iterator[None]:
    """Undo what a class's `model_post_init` or validators do to saved values, since they have done it once already.

    It is undone in place, so that what they derive can refer to those values. The excluded fields that they set stay.
    """
    found = list(within(value for key, value in values.items() if key not in hidden_names(cls)))
    earlier = [
        (each, shape, list(take_apart(each, shape)[0]), _contents(each, shape))
        for each, shape in found
        if shape in ("dict", "list", "set", "object")
    ]
    try:
        yield
    finally:
        hidden = [
            (table, {name: table[name] for name in hidden_names(each.__class__) & table.keys()})
            for each, shape in found
            if shape == "model"
            for table in (vars(each), getattr(each, "__pydantic_private__", None) or {})
        ]
        for each, shape, parts, contents in earlier:
            if not identical(parts, list(take_apart(each, shape)[0])):
                overwrite(each, contents)
        for table, kept in hidden:
            table.update(kept)


def _contents(container: object, shape: Shape) -> object:
    return SimpleNamespace(**attributes_of(container)) if shape == "object" else copy(container)


def _parts(value: object) -> dict[Any, object]:
    if isinstance(value, BaseModel):
        return stored_values(value) | (getattr(value, "__pydantic_private__", None) or {})
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return value if isinstance(value, dict) else {}


def _derived(model: BaseModel) -> dict[str, object]:
    """The private attributes that the class works out from the fields."""
    cls, made = type(model), {}
    # Writes are not validated, so the user's validators may refuse these values.
    with kept_as_saved(cls, stored_values(model)), suppress(Exception):
        values = getattr(model, "root") if cls.__pydantic_root_model__ else stored_values(model)  # noqa: B009
        made = cls.model_validate(values, by_name=True).__pydantic_private__ or {}
    specs = cls.__private_attributes__
    return {
        name: value
        for name, value in made.items()
        if not is_empty(value) and (name not in specs or value is not specs[name].default)
    }


def _note_missing(fit: Fit, model: BaseModel, given: dict[str, object]) -> None:
    cls = type(model)
    for name in sorted(hidden_names(cls) & model.model_fields_set - given.keys()):
        fit.note(f"{cls.__name__}.{name} is excluded, so it was not stored. Supply it with resume(..., state=...).")
