"""Undo what a failed call did. All is put back in place, so an object that two paths reach stays one object."""

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import count, repeat
from math import inf
from operator import itemgetter
from threading import RLock
from types import SimpleNamespace
from typing import Any, NamedTuple

from pydantic import BaseModel

from designer.state.access import accessor, write_key
from designer.state.errors import StateError
from designer.state.model import drop, is_record, put, stored_values
from designer.values.shapes import Shape, attributes_of, hidden_names, model_tables, shape_of, slot_names
from designer.values.walking import PLAIN, inside, within

_ABSENT = object()
_KEY_BY_KEY = object()
"""Marks a step back for many keys, which is told the contested ones and leaves them out."""
_clock = count()


class Append(NamedTuple):
    attempt: "Attempt"
    state: BaseModel
    key: str
    item: object


class SideBySide:
    """What the attempts of one turn share. Their calls may be on other threads."""

    def __init__(self, *, is_recorded: bool) -> None:
        self.lock = RLock()
        """Held to note an access and to undo, so that an undo either knows of a write or is over before it."""
        self.appends: deque[Append] = deque()
        """For the recorder to take."""
        self.is_recorded = is_recorded


class Attempt:
    """One try at one call. It is told of each access to the state, and copies only what that access exposes."""

    ended = inf
    in_history: frozenset[Hashable] = frozenset()
    """The keys that a history looked at while it was open. Going back to that would bring its writes back."""
    used_up: Collection[object] = ()
    """Iterators whose items an undone call has taken."""
    task: Any = None
    trace: Any = None
    """Of its call. The engine sets these two and reads them."""

    def __init__(self, room: float, side_by_side: SideBySide, *, is_data_only: bool) -> None:
        """It copies at most `room` items. With `is_data_only`, it leaves alone clients and other such objects."""
        self.began: float = next(_clock)
        self.touched: set[Hashable] = set()
        """The ids of the containers that it may have changed, and the keys that it may have set."""
        self.too_large: list[object] = []
        self._side_by_side, self._lock = side_by_side, side_by_side.lock
        self._room = self._whole_room = room
        self._is_data_only = is_data_only
        self._kept: set[Hashable] = set()
        self._handed_out: dict[int, object] = {}
        """Through these values it also reaches whatever another call puts into them later."""
        self._steps_back: list[tuple[int, Hashable, Callable[..., object]]] = []

    def keep(self, values: Iterable[object]) -> None:
        """Note what these values hold, outermost first. A container that does not fit is not entered."""
        waiting = [value for value in values if type(value) not in PLAIN] if self._whole_room else []
        if not waiting:
            return
        with self._lock:
            for value in waiting:
                self._handed_out[id(value)] = value
            for value in waiting:
                if type(value) not in PLAIN and self._is_first(id(value)):
                    waiting += self._keep_one(value)

    def keep_attributes(self, node: object) -> None:
        """A stateful node is no data, but its attributes are the run's."""
        if shape_of(type(node)) == "object" and self._is_first(id(node)):
            attributes = attributes_of(node)
            self.on_undo(partial(_set_attributes, node, attributes), id(node))
            self.keep(attributes.values())
        else:
            self.keep([node])

    def spares(self, model: BaseModel, key: str) -> bool:
        """A client in an excluded field must remember that its key was refused, or that its token has expired."""
        return key in hidden_names(type(model))

    def on_undo(self, step_back: Callable[[], object], of: Hashable = None) -> None:
        """With `of`, the step is left out if a call beside this one has touched the same thing."""
        self._steps_back.append((next(_clock), of, step_back))
        if of is not None:
            self.touched.add(of)

    def reading(self, state: BaseModel, key: str) -> None:
        if self.used_up and any(each is _value(state, key) for each in self.used_up):
            fault = f"State/{key} is a {type(_value(state, key)).__name__} that was already used"
            raise StateError(f"{fault}, and its items cannot be given back. Set the key anew, or keep a list in it.")
        if accessor(type(state), key).kind == "code":
            self.exposing(state)
        elif self._whole_room and type(_value(state, key)) not in PLAIN and not self.spares(state, key):
            with self._lock:
                self.keep([_value(state, key)])

    def exposing(self, state: BaseModel) -> None:
        """Any part of the state may change."""
        if not self._is_first(("whole", id(state))):
            return
        with self._lock:
            if 0 < self._whole_room < _size(state, "model"):
                self.too_large.append(state)
                return
            before, hidden = stored_values(state), hidden_names(type(state))
            self.replaced(state, before, before, state.__pydantic_fields_set__)
            self.keep([value for key, value in before.items() if key not in hidden] if hidden else before.values())
            self.on_undo(partial(_drop_others, state, before), id(state))

    def write(self, state: BaseModel, key: str, value: object) -> None:
        """The way back is noted first, since Ctrl-C may come at any line."""
        if key in hidden_names(type(state)):
            write_key(state, key, value)
            return
        kind = accessor(type(state), key).kind
        with self._lock:
            old = _value(state, key)
            if kind == "code":
                self.exposing(state)
            else:
                self.touched.add(id(state))
                self.on_undo(
                    partial(_rebind, state, key, old, key in state.__pydantic_fields_set__), key_of(state, key)
                )
            if kind == "append" and isinstance(old, list):
                self.on_undo(partial(old.__delitem__, slice(len(old), None)), id(old))
            elif kind == "setter":
                self._keep_one(old)
        write_key(state, key, value)
        if kind == "append":
            self.on_undo(partial(_take_out, old, value))
            self.on_undo(partial(_take_out_of_copy, state, key, old, value))
            if self._side_by_side.is_recorded:
                self._side_by_side.appends.append(Append(self, state, key, value))

    def replaced(
        self, state: BaseModel, keys: Iterable[str], before: Mapping[str, object], were_set: Collection[str]
    ) -> None:
        hidden = hidden_names(type(state))
        keys = [key for key in keys if key not in hidden] if hidden else list(keys)
        step_back = partial(_rebind_each, state, keys, before, set(were_set))
        with self._lock:
            self._steps_back.append((next(_clock), _KEY_BY_KEY, step_back))
            self.touched.add(id(state))
            self.touched.update(zip(repeat(id(state)), keys))

    def end(self, *, is_final: bool = True) -> None:
        """Unless it `is_final`, it can still be undone with the batch or nested graph that it is part of."""
        self.ended = next(_clock)
        if is_final:
            self._steps_back = []

    def take_over(self, others: Iterable["Attempt"]) -> None:
        """Undoing this one will undo those too, with the latest change first."""
        for other in others:
            self._steps_back += other._steps_back
            self.touched |= other.touched
            other._steps_back, other.touched = [], set()
        self._steps_back.sort(key=itemgetter(0))

    def undo(self, others: Iterable["Attempt"], uncopied: set[Hashable]) -> set[Hashable]:
        """What a call beside this one has touched too is left as it is, but for this one's appends. It is returned."""
        beside = [each for each in others if each.ended > self.began]
        contested = self.touched & uncopied
        contested.update(*(self.touched & each.touched for each in beside))
        shared = (value for each in beside for at, value in each._handed_out.items() if at in contested)
        contested |= self.touched.intersection(id(value) for value, _ in within(shared)) if contested else set()
        for _, of, step_back in reversed(self._steps_back):
            if of is _KEY_BY_KEY:
                step_back(contested)
            elif of not in contested:
                step_back()
        return contested

    def _is_first(self, access: Hashable) -> bool:
        is_first = access not in self._kept
        self._kept.add(access)
        return is_first

    def _keep_one(self, value: Any) -> Iterable[object]:
        """Returns the values inside it that are to be kept too."""
        shape = shape_of(type(value))
        size = _size(value, shape)
        if self._whole_room and size > self._room:
            self.too_large.append(value)
            return ()
        self._room -= size
        if shape == "model" or (self._is_data_only and shape == "object"):
            return self._keep_record(value, shape)
        if type(value) is list:
            self.on_undo(partial(_refill, value, items := value.copy()), id(value))
            return items
        if shape == "dict":
            self.on_undo(partial(_refill, value, entries := dict(value)), id(value))
            return entries.values()
        if shape == "list" or type(value) in (set, bytearray):
            self.on_undo(partial(_refill, value, value.copy()), id(value))
        elif shape == "object":
            self.on_undo(partial(_set_attributes, value, attributes_of(value)), id(value))
        elif shape == "array" and value.ndim and value.flags.writeable:
            self.on_undo(partial(value.__setitem__, ..., value.copy()), id(value))
        elif shape == "library" and _can_change(value):
            self._keep_library(value)
        return inside(value, shape)

    def _keep_library(self, value: Any) -> None:
        """Copying even a small frame takes longer than many steps, so it needs unlimited room."""
        if self._room == inf:
            with suppress(OSError, ValueError):  # An image's file may be closed or damaged.
                self.on_undo(_way_back(value), id(value))
                return
        if self._whole_room:
            self.too_large.append(value)

    def _keep_record(self, value: Any, shape: Shape) -> Iterable[object]:
        """An object of any other class, or one with a handle among its fields, is a client or the like."""
        if not (is_record(value) or type(value) is SimpleNamespace) or hasattr(type(value), "_sa_class_manager"):
            return ()
        if shape == "model":
            fields = {key: item for key, item in stored_values(value).items() if not self.spares(value, key)}
        else:
            fields = attributes_of(value)
        if any(shape_of(type(item)) == "live" for item in fields.values()):
            return ()
        if shape == "model":
            self.replaced(value, fields, fields, value.model_fields_set)
            self.on_undo(partial(_drop_others, value, stored_values(value)), id(value))
        else:
            self.on_undo(partial(_set_attributes, value, fields), id(value))
        return fields.values()


def _size(value: Any, shape: Shape) -> int:
    """How many items are directly inside a value, found without going through them."""
    if shape in ("dict", "list", "tuple", "set") or type(value) is bytearray:
        return len(value)
    if shape == "model":
        return len(value.__dict__) + len(getattr(value, "__pydantic_extra__", None) or ())
    if shape == "object":
        return len(getattr(value, "__dict__", ())) + len(slot_names(value.__class__))
    return value.size if shape == "array" else 0


def _can_change(value: object) -> bool:
    """A frame, a series or an image, unlike a timestamp or an index."""
    return hasattr(type(value), "iloc") or hasattr(type(value), "putpixel")


def _way_back(value: Any) -> Callable[[], object]:
    """Pickle's own protocol is the one public way to give a frame or an image other contents in place."""
    if hasattr(type(value), "iloc"):
        return partial(value.__setstate__, value.copy().__getstate__())
    pixels = value.__getstate__()
    # An image that is still as it was stays attached to its file.
    return lambda: value.__getstate__() == pixels or value.__setstate__(pixels)


def uncopied_keys(attempt: Attempt, state: BaseModel) -> list[str]:
    """The keys within which the attempt could change something that it had not copied."""
    too_large = set(map(id, attempt.too_large))
    return [
        key
        for key, value in (stored_values(state) if too_large else {}).items()
        if not attempt.spares(state, key)
        and (id(state) in too_large or any(id(each) in too_large for each, _ in within([value])))
    ]


def uncopied_by(attempts: Iterable[Attempt]) -> set[Hashable]:
    """What these may have touched within the values that were too large to copy."""
    values = {id(value): value for attempt in attempts for value in attempt.too_large}.values()
    keys = {key_of(each, key) for each in values if isinstance(each, BaseModel) for key in stored_values(each)}
    return keys | {id(value) for value, _ in within(values)}


def key_of(state: BaseModel, key: str) -> Hashable:
    """How `Attempt.touched` names a key."""
    return id(state), key


def overwrite(value: Any, earlier: Any) -> bool:
    """Give a container the contents of an earlier copy of it. False if it is of a kind that cannot take them."""
    shape = shape_of(type(value))
    if shape in ("dict", "list") or type(value) is set:
        _refill(value, earlier)
    elif shape == "object":
        _set_attributes(value, attributes_of(earlier))
    elif shape == "model" and not hasattr(type(value), "_sa_class_manager"):
        for table, contents in zip(model_tables(value), model_tables(earlier), strict=True):
            if table is not None:
                _refill(table, contents or ())
    else:
        return False
    return True


def _refill(container: Any, contents: Any) -> None:
    container.clear()
    (container.extend if isinstance(container, list | deque | bytearray) else container.update)(contents)


def _value(state: BaseModel, key: str) -> object:
    if key in (fields := state.__dict__):
        return fields[key]
    if key in (extra := state.__pydantic_extra__ or {}):
        return extra[key]
    return (state.__pydantic_private__ or {}).get(key, _ABSENT)


def _rebind(state: BaseModel, key: str, value: object, was_set: bool) -> None:
    if value is _ABSENT:
        drop(state, key)
    else:
        put(state, key, value)
    if not was_set:
        state.model_fields_set.discard(key)


def _rebind_each(
    state: BaseModel, keys: list[str], before: Mapping[str, object], were_set: set[str], contested: set[Hashable]
) -> None:
    for key in reversed(keys):
        if key_of(state, key) not in contested:
            _rebind(state, key, before.get(key, _ABSENT), key in were_set)


def _drop_others(state: BaseModel, keys: Iterable[str]) -> None:
    for key in stored_values(state).keys() - keys:
        drop(state, key)


def _take_out(items: Any, item: object) -> None:
    for at in reversed(range(len(items))):
        if items[at] is item:
            del items[at]
            return


def _take_out_of_copy(state: BaseModel, key: str, items: object, item: object) -> None:
    """A history that has undone another call meanwhile has put a copy in the place of `items`."""
    copy = _value(state, key)
    if copy is not items and isinstance(copy, list):
        for at in reversed(range(len(copy))):
            with suppress(TypeError, ValueError):  # Arrays do not say whether they are equal.
                if copy[at] is item or copy[at] == item:
                    del copy[at]
                    return


def _set_attributes(instance: object, attributes: dict[str, object]) -> None:
    for name in attributes_of(instance).keys() - attributes.keys():
        object.__delattr__(instance, name)
    for name, value in attributes.items():
        object.__setattr__(instance, name, value)
