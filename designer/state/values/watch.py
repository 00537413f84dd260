"""Find out at the speed of C that none of many small containers has changed."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter, is_
from typing import Any

from designer.state.values.frozen import Piece
from designer.state.values.shapes import model_tables, shape_of, slot_names
from designer.state.values.splices import identical

_MOST_CONTAINERS = 2048
_attributes = attrgetter("__dict__")


class Watch:
    """The lengths of all containers within some values, and the identity of their keys and children."""

    __slots__ = ("_children", "_containers", "_lengths", "_owners", "_tables", "pieces")

    def __init__(self, values: list[Any], pieces: Sequence[Piece]) -> None:
        self.pieces = pieces
        """What the values were frozen to."""
        self._containers: list[Any] = [values]
        self._owners: list[Any] = []
        if not all(self._add(child) for container in self._containers for child in container):
            self._containers, self._owners = [], []
        self._tables = list(map(_attributes, self._owners))
        self._lengths = list(map(len, self._containers))
        self._children = list(chain.from_iterable(self._containers))

    def _add(self, value: Any) -> bool:
        """Watch one more value. False if it can change in ways that lengths and identities do not show."""
        cls: Any = type(value)
        shape = shape_of(cls)
        if shape in ("list", "tuple", "set"):
            self._containers.append(value)
        elif shape == "dict":
            self._containers += value, value.values()
        elif shape == "model":
            self._owners.append(value)
            fields, names_set, *others = model_tables(value)
            self._containers += names_set, fields.values()
            self._containers += [view for table in others if table is not None for view in (table, table.values())]
        elif shape == "object" and cls.__dictoffset__ and not slot_names(cls):
            self._owners.append(value)
            self._containers += vars(value), vars(value).values()
        elif shape not in ("scalar", "held", "live"):
            return False
        return len(self._containers) <= _MOST_CONTAINERS

    def vouches_for(self, values: list[Any]) -> bool:
        """True if these are the watched values and nothing in them has changed. False may only mean "cannot tell"."""
        containers = self._containers
        return (
            bool(containers)
            and identical(values, containers[0])
            and list(map(len, containers)) == self._lengths
            and all(map(is_, map(_attributes, self._owners), self._tables))
            and all(map(is_, chain.from_iterable(containers), self._children))
        )

    def worth_renewing(self, pieces: Sequence[Piece]) -> bool:
        """False if these very pieces have already proved impossible to watch."""
        return bool(self._containers) or not identical(pieces, self.pieces)
