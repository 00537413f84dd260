"""What the parser may ask about names that a text uses but does not define."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from designer.graph import Graph


class Parameter(NamedTuple):
    name: str
    required: bool = True
    by_position: bool = True
    by_name: bool = True


class Signature(NamedTuple):
    """The ports of a callable. A parameter annotated `Context` is not among them."""

    parameters: tuple[Parameter, ...]
    more_by_position: bool = False
    more_by_name: bool = False


@dataclass(frozen=True, slots=True)
class Symbol:
    """What is known about a defined name. Whatever is None is unknown, and is not checked."""

    is_callable: bool | None = None
    signature: Signature | None = None
    graph: Graph | None = None
    state_keys: frozenset[str] | None = None
    """The keys of a state model, or of an instance of one."""
    allows_extra_keys: bool = False
    export: str | None = None
    """The name under which `designer` exports this object, such as "V"."""


class Resolver(Protocol):
    def resolve(self, name: str) -> Symbol | None:
        """Describe a name, which may be dotted, without running anything. None means that it is undefined."""
