"""Context: how a node, condition or tool reaches the state without an edge."""

import inspect
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, get_args

from pydantic import BaseModel

from designer.errors import UsageError
from designer.state.access import accessor, has_key, read_key, write_key
from designer.state.attempts import Attempt
from designer.state.model import stored_values
from designer.state.patches import PatchFormat, apply_patch

_REQUIRED: Any = object()
_NAMES_CONTEXT = re.compile(r"(?:\w+\.)*Context\b")


class StateOwner(Protocol):
    @property
    def state(self) -> Any: ...


@dataclass(slots=True)
class Usage:
    """What one call did to one state through its Context."""

    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    replaced: frozenset[str] = frozenset()
    """The writes that bypassed a setter."""
    whole: bool = False
    """The model itself was handed out, so any key may have changed."""


class Context:
    """A node's way to the state without an edge. Annotate a parameter with it: ``def count(text, ctx: Context)``.

    It works in nodes, conditions and tools. The parameter is not a port, and none of the methods is awaited. `shared`
    is a Context for the state of the outermost graph, which all the graphs nested in it can reach.
    """

    def __init__(
        self,
        owner: StateOwner,
        outermost: StateOwner,
        emit: Callable[[Any], None] | None = None,
        attempt: Attempt | None = None,
        ask: Callable[[object, Any], Any] | None = None,
        visit: int = 1,
    ) -> None:
        self._visit = visit
        self.usage = Usage()
        self.owner: Any = owner
        self._emit = emit
        self._attempt = attempt
        self._ask = ask
        self._is_open = True
        self.shared: Context = self if owner is outermost else Context(outermost, outermost, emit, attempt, ask, visit)
        """The same for the outermost graph's state, which all graphs nested in it have in common."""

    @property
    def visit(self) -> int:
        """1 on the node's first visit of this turn, 2 on its second, and so on. A retry is no new visit."""
        return self._visit

    @property
    def state(self) -> Any:
        """The live state of the graph that this node belongs to."""
        state = self._state()
        self.usage.whole = True
        if self._attempt is not None:
            self._attempt.exposing(state)
        return state

    def get(self, key: str, default: object = _REQUIRED) -> Any:
        """Read a key of the state, as an edge from ``State/key`` does. Without a default, a missing key is an error."""
        state = self._state()
        self.usage.reads.add(key)
        if self._attempt is not None:
            self._attempt.reading(state, key)
        return default if default is not _REQUIRED and not has_key(state, key) else read_key(state, key)

    def set(self, key: str, value: object) -> None:
        """Write a key of the state, as an edge to ``State/key`` does: through the key's setter, if it has one."""
        state = self._state()
        self.usage.writes.add(key)
        (write_key if self._attempt is None else self._attempt.write)(state, key, value)

    def update(self, patch: object, format: PatchFormat = "merge") -> None:
        """Change several keys, validated and all or none. See `Diagram.update_state` for the formats."""
        state = self._state()
        before, were_set = stored_values(state), set(state.model_fields_set)

        def note(keys: Collection[str]) -> None:
            self.usage.writes.update(keys)
            self.usage.replaced = self.usage.replaced.union(keys)
            if self._attempt is not None:
                self._attempt.replaced(state, keys, before, were_set)

        try:
            note(apply_patch(state, patch, format))
        except KeyboardInterrupt:
            note(before | stored_values(state))
            raise

    def emit(self, chunk: object) -> None:
        """Send a piece of the result to `stream()` and the trace. The return value is still the node's output."""
        if self._emit is not None and self._is_open:
            self._emit(chunk)

    def ask(self, question: object, type: Any = None) -> Any:
        """Ask a person, and return the answer. `question` is any value, and `type` is what the answer must be.

        Until there is an answer, the call ends here, its changes are undone and the run waits. The node then runs again
        from its first line, and its earlier answers and model calls are reused.
        """
        self._state()
        if self._ask is None:
            raise UsageError("Only a node or a tool can ask. A condition cannot wait: ask in the node before it.")
        return self._ask(question, type)

    def revoke(self) -> None:
        """Cut off a call that was cancelled, so that a thread which is still in it cannot write to a later run."""
        self._is_open = self.shared._is_open = False

    def drop_attempt(self) -> None:
        """Its call can no longer be undone. The trace keeps this Context, and should not keep the copies with it."""
        self._attempt = self.shared._attempt = None

    def _state(self) -> BaseModel:
        if not self._is_open:
            raise UsageError("This Context belongs to a call that was cancelled.")
        state: BaseModel = self.owner.state
        return state


def appended_keys(context: Context) -> set[str]:
    """Those that it has only appended to, with `set`."""
    model, usage = type(context.owner.state), context.usage
    return {key for key in usage.writes - usage.replaced if accessor(model, key).kind == "append"}


class ContextParameter(NamedTuple):
    """Where a function takes its Context. `position` is None for a keyword-only parameter."""

    name: str
    position: int | None
    positional_only: bool = False

    def insert(self, context: Context, args: list[Any], kwargs: dict[str, Any]) -> None:
        if self.position is not None and (self.position < len(args) or self.positional_only):
            args.insert(self.position, context)
        else:
            kwargs[self.name] = context


def context_parameter(func: Callable[..., object]) -> ContextParameter | None:
    if inspect.isfunction(func) and not (func.__annotations__ or vars(func)):
        return None  # As for every lambda. Its signature would take longer than a step.
    try:
        parameters = inspect.signature(func).parameters.values()
    except (TypeError, ValueError):  # Many built-ins have no signature.
        return None
    for position, each in enumerate(parameters):
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and is_context(each.annotation, func):
            at = None if each.kind is each.KEYWORD_ONLY else position
            return ContextParameter(each.name, at, each.kind is each.POSITIONAL_ONLY)
    return None


def with_context(condition: Callable[..., object]) -> Callable[[Any, Any], Any] | None:
    """A condition as a function of a value and a Context, or None if it takes no Context."""
    if hasattr(condition, "wants_context"):
        return condition if condition.wants_context else None
    parameter = context_parameter(condition)
    if parameter is None:
        return None
    takes_value = len(inspect.signature(condition).parameters) > 1

    def call(value: object, context: Context) -> Any:
        args = [value] if takes_value else []
        kwargs: dict[str, Any] = {}
        parameter.insert(context, args, kwargs)
        return condition(*args, **kwargs)

    return call


def is_context(annotation: object, func: object = None) -> bool:
    """Whether an annotation means Context: the class, a union with it, or a string, which is not evaluated."""
    if not isinstance(annotation, str):
        is_union = type(None) in get_args(annotation)
        return annotation is Context or (is_union and Context in get_args(annotation))
    namespace = getattr(inspect.unwrap(func) if callable(func) else None, "__globals__", {})
    text = re.sub(r"^['\"]?(?:typing\.)?(?:Optional\[|None\s*\|\s*)?", "", annotation)
    name = re.split(r"[^\w.]", text)[0]
    return namespace[name] is Context if name in namespace else _NAMES_CONTEXT.fullmatch(name) is not None
