"""Find out at the speed of C that none of many small containers has changed."""

from collections.abc import Callable, Sequence
from gc import get_referents
from itertools import chain
from operator import eq
from typing import Any

from designer.values.frozen import Frozen, FrozenPart
from designer.values.shapes import model_tables, shape_of, slot_names, take_apart
from designer.values.splices import identical

NUMBERS = frozenset({int, float, bool, type(None)})
_CONTAINERS_A_VALUE = 32
SIMPLE = NUMBERS | {str}


def watch_over(values: list[Any], pieces: Sequence[FrozenPart]) -> "ValueWatch":
    is_flat = set(map(type, values)) == {dict} and SIMPLE.issuperset(map(type, get_referents(*values)))
    return (_FlatWatch if is_flat else DeepWatch)(values, pieces)


class ValueWatch:
    """Remembers the identity of everything within some values.

    The garbage collector's traversal lists children at twice the speed of iteration. It may skip a dict's keys.
    """

    __slots__ = ("_same_pieces", "_values", "pieces")

    def __init__(self, values: list[Any], pieces: Sequence[FrozenPart]) -> None:
        self._values = values
        self.pieces = list(pieces)
        """What the values were frozen to."""
        # == on lists takes identical items for equal at a tenth of the cost of `is`. It serves where it means as much.
        self._same_pieces = eq if set(map(type, pieces)) == {Frozen} else identical

    def vouches_for(self, values: list[Any], pieces: Sequence[FrozenPart]) -> bool:
        """True if these are the watched values, and still freeze to these pieces. False may mean "cannot tell"."""
        is_same = self._same_pieces(self.pieces, pieces if type(pieces) is list else list(pieces))
        return is_same and identical(values, self._values) and self._is_unchanged()

    def worth_renewing(self, pieces: Sequence[FrozenPart]) -> bool:
        """False if these very pieces have already proved impossible to watch."""
        return True

    def _is_unchanged(self) -> bool:
        raise NotImplementedError


class _FlatWatch(ValueWatch):
    """Over dicts of scalars, such as a conversation."""

    __slots__ = ("_children", "_copies", "_dicts", "_keys", "_repeating")

    def __init__(self, values: list[Any], pieces: Sequence[FrozenPart]) -> None:
        super().__init__(values, pieces)
        self._dicts = tuple(values)
        self._children = get_referents(*values)
        self._copies = list(map(dict.copy, values))
        # The order of a dict's values gives away that of its keys, unless two of them are equal.
        self._repeating = [each for each in values if len(set(each.values())) < len(each)]
        self._keys = list(chain.from_iterable(self._repeating))

    def _is_unchanged(self) -> bool:
        return (
            identical(get_referents(*self._dicts), self._children)
            and self._values == self._copies
            and list(chain.from_iterable(self._repeating)) == self._keys
        )


class DeepWatch(ValueWatch):
    """The lengths of all containers within the values, and their keys and children."""

    __slots__ = ("_children", "_dicts", "_holders", "_keys", "_lengths", "_same_keys", "_sized")

    def __init__(self, values: list[Any], pieces: Sequence[FrozenPart]) -> None:
        super().__init__([], ())
        self._same_pieces = eq
        self._same_keys: Callable[[Any, Any], bool] = eq
        self._holders: list[Any] | None = []
        self._sized: list[Any] = []
        self._lengths: list[int] = []
        self._dicts: list[dict[Any, Any]] = []
        self._keys: list[object] = []
        self._children: list[object] = []
        self.extend(values, pieces)

    def extend(self, values: list[Any], pieces: Sequence[FrozenPart]) -> None:
        """Watch these as well, after the others."""
        self._values += values
        self.pieces += pieces
        if not {Frozen}.issuperset(map(type, pieces)):
            self._same_pieces = identical
        sized: list[Any] = []
        if self._holders is None or (holders := _holders_within(values, sized)) is None:
            self._holders = None
            return
        dicts = [container for container in sized if isinstance(container, dict)]
        keys = list(chain.from_iterable(dicts))
        if not {str}.issuperset(map(type, keys)):
            self._same_keys = identical
        self._holders += holders
        self._sized += sized
        self._lengths += map(len, sized)
        self._dicts += dicts
        self._keys += keys
        self._children += get_referents(*holders)

    def worth_renewing(self, pieces: Sequence[FrozenPart]) -> bool:
        return self._holders is not None or not identical(pieces, self.pieces)

    def _is_unchanged(self) -> bool:
        return (
            self._holders is not None
            and list(map(len, self._sized)) == self._lengths
            and identical(get_referents(*self._holders), self._children)
            and self._same_keys(list(chain.from_iterable(self._dicts)), self._keys)
        )


def _holders_within(values: list[Any], sized: list[Any]) -> list[Any] | None:
    """Every container and instance within the values, those with a length also in `sized`.

    None if there are too many, or if one can change in ways that lengths and identities do not show.
    """
    holders: list[Any] = []
    waiting = list(values)
    for value in waiting:
        cls: Any = type(value)
        if cls in SIMPLE or (shape := shape_of(cls)) in ("scalar", "held", "live"):
            continue
        if shape in ("list", "tuple", "set", "dict"):
            sized.append(value)
            if value:
                waiting += take_apart(value, shape)[0]
        elif shape == "model" and not hasattr(cls, "_sa_class_manager"):
            waiting += model_tables(value)
        elif shape == "object" and not cls.__dictoffset__:
            parts = take_apart(value, shape)[0]
            if len(parts) < 2 * len(slot_names(cls)):
                return None
            waiting += parts
        elif shape == "object" and not slot_names(cls):
            waiting.append(object.__getattribute__(value, "__dict__"))
        else:
            return None
        holders.append(value)
        if len(holders) > _CONTAINERS_A_VALUE * len(values):
            return None
    return holders
