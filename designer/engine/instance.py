"""What one instance of a graph holds between runs: its state, its own functions, and where its next turn starts."""

import inspect
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from pydantic import BaseModel

from designer.engine.asking import seems_to_ask
from designer.errors import UsageError
from designer.graph import Graph
from designer.runs.address import ROOT, Address, NodePath
from designer.state.context import ContextParameter, context_parameter
from designer.state.model import fill_gaps, first_state, validate
from designer.values.copying import copy_value

if TYPE_CHECKING:
    from designer.engine.schema import DiagramSchema


class Turn(NamedTuple):
    """How the last turn ended. `start` is the break, or the nested graph holding it, where the next one begins."""

    start: str | None = None
    output: Any = None
    finished: bool | None = None


@dataclass(slots=True, eq=False, repr=False)
class Callee:
    """A node's function, with what the engine needs to know before calling it."""

    func: Any
    is_nested: bool = False
    is_stateful: bool = False
    is_async: bool = False
    context: ContextParameter | None = None
    is_plain: bool = True
    """It can reach nothing of the run but its input."""
    seems_to_ask: bool = False

    @classmethod
    def of(cls, func: Any) -> "Callee":
        if func is None:
            return cls(None)
        if isinstance(func, Nestable):
            return cls(func, is_nested=True)
        is_class = isinstance(func, type)
        is_async = inspect.iscoroutinefunction(func) or inspect.iscoroutinefunction(type(func).__call__)
        is_stateful = not is_class and callable(getattr(func, "reset", None))
        context = context_parameter(func)
        is_plain, asks = context is None and not is_stateful, context is not None and seems_to_ask(func)
        return cls(func, False, is_stateful, is_async, context, is_plain, asks)


def saves_itself(func: object) -> bool:
    return callable(getattr(func, "dump_state", None)) and callable(getattr(func, "load_state", None))


class Nestable:
    """A schema or an instance: as a node's function, either one nests a graph."""

    def new_instance(self) -> "Instance":
        raise NotImplementedError


class Instance(Nestable):
    _state: Any
    turn: Turn
    has_run: bool
    questions_closed: dict[str, int]
    """How many questions each address has asked that no longer wait. Only the outermost instance counts."""
    callees: dict[str, Callee]

    def __init__(self, schema: "DiagramSchema", overrides: Mapping[str, object] | None = None) -> None:
        self.schema = schema.current()
        self.overrides = dict(overrides or {})
        self._templates = self.schema.callees(self.overrides)
        self._renew()

    def _settings_(self) -> dict[str, object]:
        return {"schema": self.schema, "overrides": self.overrides}

    def new_instance(self) -> Self:
        return type(self)(self.schema, self.overrides)

    def twin(self) -> Self:
        """A new instance of the very code that this one runs. `new_instance` would take up the edits made since."""
        twin = copy(self)
        twin._renew(like=self)
        return twin

    @property
    def state(self) -> Any:
        """The live state model. None until a run supplies the fields that its class requires."""
        return self._state

    @state.setter
    def state(self, state: BaseModel | Mapping[str, object] | None) -> None:
        if state is not None and not isinstance(state, BaseModel):
            state = first_state(self.state_class, None, _checked(state))
        self._state = state

    @property
    def state_class(self) -> type[BaseModel]:
        return type(self._state) if isinstance(self._state, BaseModel) else self.schema.state_class

    def existing_state(self) -> BaseModel:
        """The state, or an error that names the fields it still needs."""
        if self._state is None:
            self._state = validate(self.state_class, {})
        state: BaseModel = self._state
        return state

    def supply_state(self, given: BaseModel | Mapping[str, object] | None) -> None:
        """Take a run's ``state=``, and make sure that there is a state."""
        current = self.state
        if given is None or given is current:
            self.existing_state()
        elif self.has_run and current is not None:
            fill_gaps(current, _checked(given))
        elif isinstance(given, BaseModel):
            self._state = given
        else:
            self._state = first_state(self.state_class, current, _checked(given))
        self.has_run = True

    def lasting(self, scope: Address = ROOT) -> Iterator[tuple[Address, "Instance"]]:
        """This instance, then the nested ones that last across visits, outermost first."""
        yield scope, self
        for name in self.own_nodes:
            callee = self.callees[name]
            if callee.is_nested and not self.schema.plan.nodes[name].in_flow:
                yield from callee.func.lasting(scope.inner(name))

    def function_at(self, path: NodePath) -> object:
        """None if there is no such node."""
        func: object = self
        for name in path:
            callee = func.callees.get(name) if isinstance(func, Instance) else None
            func = callee and callee.func
        return func

    def graph_at(self, path: NodePath) -> Graph | None:
        inner = self.function_at(path)
        return inner.schema.built if isinstance(inner, Instance) else None

    def take_over(self, other: "Instance") -> None:
        """Become what a scratch instance of the same schema is, which makes loading all or nothing."""
        self._state, self.turn, self.has_run, self.callees = other.state, other.turn, other.has_run, other.callees
        self.questions_closed = other.questions_closed

    def _renew(self, like: "Instance | None" = None) -> None:
        self._state = self.schema.initial_state()
        self.turn = Turn()
        self.has_run = False
        self.questions_closed = {}
        self.callees = dict(self._templates)
        self.own_nodes = [name for name, each in self.callees.items() if each.is_nested or each.is_stateful]
        """The nodes whose function object belongs to this instance alone."""
        for name in self.own_nodes:
            callee = self.callees[name]
            func = like.callees[name].func.twin() if like and callee.is_nested else self.pristine(name)
            self.callees[name] = replace(callee, func=func)

    def template(self, name: str) -> object:
        """A node's function as the graph or an override gave it."""
        return self._templates[name].func

    def pristine(self, name: str) -> object:
        """A nested or stateful node's function as a new instance would have it."""
        template = self._templates[name]
        if template.is_nested:
            return template.func.new_instance()
        own = copy_value(template.func)
        own.reset()
        return own


def _checked(state: object) -> Any:
    if not isinstance(state, BaseModel | Mapping):
        raise UsageError(f"A state is a dict or a pydantic model, not a {type(state).__name__}.")
    return state
