"""The plain snapshot of `dump_state()`: a dict that is JSON if its values are, taken at the start of a turn."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from designer.engine.instance import Instance, Turn, saves_itself
from designer.errors import choices, listing
from designer.runs.errors import ResumeError
from designer.state.model import stored_values, validate
from designer.values.copying import copy_value
from designer.values.fitting import Fit, by_present_name

_KEYS = ("state", "output", "finished", "next_node", "run_uid", "node_state")


def dump_plain(instance: Instance) -> dict[str, object]:
    own = {name: instance.callees[name].func for name in instance.own_nodes}
    return {
        "state": None if instance.state is None else copy_value(instance.state.model_dump()),
        "output": copy_value(instance.turn.output),
        "finished": instance.turn.finished,
        "next_node": instance.turn.start,
        "run_uid": getattr(instance, "run_id", None),
        "node_state": {name: copy_value(func.dump_state()) for name, func in own.items() if saves_itself(func)},
    }


def load_plain(instance: Instance, saved: object, fit: Fit) -> str:
    """Returns the snapshot's run id."""
    if not isinstance(saved, Mapping) or not set(_KEYS) <= saved.keys():
        lacks = listing(key for key in _KEYS if key not in saved) if isinstance(saved, Mapping) else "keys"
        raise ResumeError(f"This is no snapshot from dump_state(): it has no {lacks}. Was it made with a serializer?")
    loaded = instance.twin()
    for name in filter(None, (saved["next_node"], *saved["node_state"])):
        if name not in loaded.callees:
            known = choices(name, loaded.callees, repr(instance.schema.name))
            raise ResumeError(f"The snapshot names the node {name!r}, which is not in this graph.{known}", name)
    for name, node_state in saved["node_state"].items():
        if name in loaded.own_nodes and saves_itself(func := loaded.callees[name].func):
            func.load_state(copy_value(node_state))
    if saved["state"] is not None:
        loaded.state = _state(instance, copy_value(saved["state"]))
        _check_fields(loaded.state, saved["state"], fit)
    if refusal := fit.refusal():
        raise ResumeError(refusal)
    fit.warn()
    loaded.turn = Turn(saved["next_node"], copy_value(saved["output"]), saved["finished"])
    loaded.has_run = saved["finished"] is not None
    instance.take_over(loaded)
    return str(saved["run_uid"])


def _check_fields(loaded: object, dumped: object, fit: Fit) -> None:
    """Find, at any depth, the keys that validation has ignored."""
    if isinstance(loaded, BaseModel) and isinstance(dumped, dict):
        cls, values = type(loaded), stored_values(loaded)
        if cls.__pydantic_root_model__ or cls.__pydantic_decorators__.model_serializers:
            return
        own = {key: value for key, value in dumped.items() if key not in cls.model_computed_fields}
        fit.fields(cls, own, dict.fromkeys(own), ())
        loaded, dumped = values, by_present_name(cls, own)
    if isinstance(loaded, dict) and isinstance(dumped, dict):
        for key in loaded.keys() & dumped.keys():
            _check_fields(loaded[key], dumped[key], fit)
    elif isinstance(loaded, list | tuple) and isinstance(dumped, list | tuple):
        for item, dumped_item in zip(loaded, dumped, strict=False):
            _check_fields(item, dumped_item, fit)


def _state(instance: Instance, dumped: dict[str, Any]) -> BaseModel:
    cls = instance.state_class
    values = {key: value for key, value in dumped.items() if key not in cls.model_computed_fields}
    excluded = [key for key, field in cls.model_fields.items() if field.exclude]
    current = {} if instance.state is None else stored_values(instance.state)
    return validate(cls, {key: current[key] for key in excluded if key in current} | values)
