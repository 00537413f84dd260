"""Find out at the speed of C that none of many small containers has changed."""

from collections.abc import Sequence
from gc import get_referents
from itertools import chain
from operator import eq
from typing import Any

from designer.state.values.frozen import Frozen, Piece
from designer.state.values.shapes import model_tables, shape_of, slot_names, take_apart
from designer.state.values.small import NUMBERS
from designer.state.values.splices import identical

_MOST_CONTAINERS = 2048
_SIMPLE = NUMBERS | {str}


class Watch:
    """The lengths of all containers within some values, and the identity of their keys and children.

    The garbage collector's traversal lists children at twice the speed of iteration. It may skip a dict's keys.
    """

    __slots__ = (
        "_children",
        "_dicts",
        "_holders",
        "_keys",
        "_lengths",
        "_plain_keys",
        "_plain_pieces",
        "_sized",
        "pieces",
    )

    def __init__(self, values: list[Any], pieces: Sequence[Piece]) -> None:
        self.pieces = list(pieces)
        """What the values were frozen to."""
        self._holders: list[Any] | None
        if set(map(type, values)) == {dict} and _SIMPLE.issuperset(map(type, get_referents(*values))):
            self._holders = self._sized = self._dicts = values
        else:
            sized: list[Any] = []
            self._holders = _holders_within(values, sized)
            self._sized = sized if self._holders is not None else []
            self._dicts = [container for container in self._sized if isinstance(container, dict)]
        self._lengths = list(map(len, self._sized))
        self._keys = list(chain.from_iterable(self._dicts))
        # == on lists takes identical items for equal at a tenth of the cost of `is`. It serves where it means as much.
        self._plain_keys = set(map(type, self._keys)) <= {str}
        self._plain_pieces = set(map(type, pieces)) == {Frozen}
        self._children = get_referents(values, *self._holders or ())

    def vouches_for(self, values: list[Any], pieces: Sequence[Piece]) -> bool:
        """True if these are the watched values, and still freeze to these pieces. False may mean "cannot tell"."""
        return (
            self._holders is not None
            and (eq if self._plain_pieces else identical)(self.pieces, pieces if type(pieces) is list else list(pieces))
            and list(map(len, self._sized)) == self._lengths
            and identical(get_referents(values, *self._holders), self._children)
            and (eq if self._plain_keys else identical)(list(chain.from_iterable(self._dicts)), self._keys)
        )

    def worth_renewing(self, pieces: Sequence[Piece]) -> bool:
        """False if these very pieces have already proved impossible to watch."""
        return self._holders is not None or not identical(pieces, self.pieces)


def _holders_within(values: list[Any], sized: list[Any]) -> list[Any] | None:
    """Every container and instance within the values, those with a length also in `sized`.

    None if there are too many, or if one can change in ways that lengths and identities do not show.
    """
    holders: list[Any] = []
    waiting = list(values)
    for value in waiting:
        cls: Any = type(value)
        if cls is str or (shape := shape_of(cls)) in ("scalar", "held", "live"):
            continue
        if shape in ("list", "tuple", "set", "dict"):
            sized.append(value)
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
        if len(holders) > _MOST_CONTAINERS:
            return None
    return holders
