"""Define, V, E and Scope: check each call's arguments, note its place in the source, and pass it to the builder."""

import reprlib
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from types import TracebackType
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from designer.dsl.labels import condition_label, label_of
from designer.dsl.locations import Locator
from designer.engine.instance import Nestable
from designer.engine.schema import DiagramSchema, graph_of
from designer.errors import describe
from designer.graph import GraphBuilder, GraphError, Kind, Location, Node, Problem
from designer.graph.builder import raise_problem
from designer.graph.failures import ErrorTypes, error_text, is_error_types
from designer.graph.mapping import Port
from designer.graph.policy import Policy
from designer.runs.requests import setting

Predicate = Callable[..., Any]
HalfEdge = str | tuple[str] | tuple[str, Predicate | None]


class _Block(NamedTuple):
    builder: GraphBuilder
    locator: Locator


_OPEN_BLOCKS: ContextVar[tuple[_Block, ...]] = ContextVar("designer_open_blocks", default=())
_CHECKS_DEFERRED: ContextVar[bool] = ContextVar("designer_checks_deferred", default=False)


def deferred_checks() -> AbstractContextManager[None]:
    """Inside, a ``Define`` keeps all its problems for the first run, even those that V and E would raise."""
    return setting(_CHECKS_DEFERRED, True)


class Define:
    """Define a graph, from the `V` and `E` calls in a ``with`` block. The name after ``as`` is a `DiagramSchema`.

    >>> from designer import Define, V
    >>> with Define("voice") as Voice:
    ...     V("shout", str.upper, inputs=["Start"], outputs=["End"])
    >>> Voice().run_all("hello")
    'HELLO'

    A run's input enters at the node "Start", and what reaches "End" is its output.

    - `type` is the default kind of the edges. In a "flow", every edge is taken and there are no loops. In a "decision"
      graph, only one of a node's edges is taken, and edges may form loops.
    - `state` is a pydantic class, or a model that each instance gets a copy of. By default the state takes any key.
    - ``validate=False`` puts off checking the graph from the end of the block until the first run.
    - With `first_match`, the first true condition wins. Without it, two true conditions are an error.
    """

    def __init__(
        self,
        diagram_name: str,
        type: Kind = "flow",
        state: BaseModel | type[BaseModel] | None = None,
        validate: bool = True,
        first_match: bool = False,
    ) -> None:
        self._name, self._kind, self._state = diagram_name, type, state
        self._validate, self._first_match = validate, first_match

    def __enter__(self) -> DiagramSchema:
        caller = sys._getframe(1)
        locator = Locator(caller)
        location = locator.locate(caller)
        state = self._state
        is_class = isinstance(state, type) and issubclass(state, BaseModel)
        if not (state is None or is_class or isinstance(state, BaseModel)):
            message = f"The state of {self._name!r} is not a pydantic class or model: {_brief(state)}."
            raise GraphError(Problem("bad-state", message, "Values go to run(input, state={...}).", location))
        self._problems: list[Problem] = []
        self._is_deferred = _CHECKS_DEFERRED.get()
        report = self._problems.append if self._is_deferred else raise_problem
        self._builder = GraphBuilder(str(self._name), self._kind, location=location, report=report)
        self._schema = DiagramSchema(self._builder.name)
        self._token = _OPEN_BLOCKS.set((*_OPEN_BLOCKS.get(), _Block(self._builder, locator)))
        return self._schema

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        _OPEN_BLOCKS.reset(self._token)
        graph = self._builder.build(state=self._state, first_match=self._first_match)
        if error is not None:
            # The name after `as` is bound all the same. It can be drawn and mended, but must never run.
            message = f"Its block stopped at {describe(error)}"
            self._problems.append(Problem("block-raised", message, location=graph.location))
        self._schema.complete(graph, self._problems)
        if error is None and self._validate and not self._is_deferred:
            self._schema.validate()


class Scope:
    """Give the edges in a ``with`` block another `type` than the rest of the graph: "flow" or "decision"."""

    def __init__(self, type: Kind) -> None:
        self._kind = type

    def __enter__(self) -> None:
        self._builder, location = _open_block("Scope")
        self._builder.enter_scope(self._kind, location)

    def __exit__(self, *_: object) -> None:
        self._builder.leave_scope()


def V(
    name: str,
    func: object = None,
    inputs: Iterable[HalfEdge] | None = None,
    outputs: Iterable[HalfEdge] | None = None,
    func_name: str | None = None,
    is_break: bool = False,
    for_each: Iterable[Port] | None = None,
    filter: bool = False,
    flat: bool = False,
    as_start: bool = False,
    as_end: bool = False,
    concurrency: int | None = None,
    retries: int | None = None,
    backoff: float | None = None,
    timeout: float | None = None,
    retry_on: ErrorTypes | None = None,
    fallback: Callable[..., Any] | None = None,
) -> str:
    """Add a node to the graph that is being defined, and return its name. A second `V` of that name adds to the first.

    >>> from designer import Define, V
    >>> with Define("lengths") as Lengths:
    ...     V("measure", len, inputs=["Start"], outputs=["End"], for_each=[0])
    >>> Lengths().run_all(["a", "abc"])
    [1, 3]

    - `func` is any callable, sync or async, or a schema to nest. A node without one passes its input on.
    - `inputs` and `outputs` list its edges, each written as for `E` with only the other end: ``"review(text)"``. An
      edge with a condition is a pair: ``("End", is_done)``.
    - `func_name` is its label in pictures. `as_start` and `as_end` make it the graph's Start or End.
    - With `is_break`, the run stops before this node and waits for a person. The answer is the node's input.
    - `for_each` names the ports (argument numbers or names) that hold lists. The node is called for each item, and
      gives a list of the results. `filter` drops the false results, and `flat` joins results that are lists.
    - `concurrency` is the most calls of this node that one run makes at once.
    - A call that fails, or takes over `timeout` seconds, is made up to `retries` more times. The first wait is
      `backoff` seconds (1 by default), and it doubles each time. `retry_on` limits this to some types of exception.
    - If the call still fails, the function `fallback` is called in its place, with the same arguments.
    """
    builder, location = _open_block("V")
    if not isinstance(name, str):
        message = f"A node's name is a string, not {_brief(name)}."
        raise GraphError(Problem("bad-name", message, "Write V('name', function).", location))
    if not (func is None or callable(func) or isinstance(func, Nestable)):
        message = f"The function of {name!r} cannot be called: it is {_brief(func)}."
        raise GraphError(Problem("not-callable", message, "Pass the function, not its result.", location, (name,)))
    if fallback is not None and (isinstance(fallback, Nestable) or not callable(fallback)):
        is_graph = isinstance(fallback, Nestable)
        message = f"The fallback of {name!r} must be a function, not {'a graph' if is_graph else _brief(fallback)}."
        hint = "Make the graph a node, and lead an error edge to it." if is_graph else "For a value: lambda *_: value."
        raise GraphError(Problem("not-callable", message, hint, location, (name,)))
    _check_error_types(retry_on, f"The retry_on of {name!r}", location)
    node = Node(
        name,
        func,
        label=func_name or label_of(func),
        nested=graph_of(func),
        is_break=is_break,
        for_each=(for_each,) if isinstance(for_each, str | int) else tuple(for_each or ()),
        filter=filter,
        flat=flat,
        policy=Policy(concurrency, retries, backoff, timeout),
        location=location,
        retry_on=retry_on,
        fallback=fallback,
        fallback_label=label_of(fallback),
    )
    builder.add_node(node, as_start=as_start, as_end=as_end)
    sides: dict[Literal["inputs", "outputs"], Any] = {"inputs": inputs, "outputs": outputs}
    for side, entries in sides.items():
        for entry in [entries] if isinstance(entries, str) else entries or ():
            text, cond = _half_edge(name, side, entry, location)
            builder.add_half_edge(
                name, side, text, cond, cond_label=_checked_label(cond, text, location), location=location
            )
    return name


def E(
    edge_string: str, cond: Predicate | None = None, type: Kind | None = None, on_error: ErrorTypes | None = None
) -> None:
    """Add an edge to the graph that is being defined. An edge to or from "State/key" writes or reads that key.

    >>> from designer import Define, E, V
    >>> with Define("shout", type="decision") as Shout:
    ...     V("more", lambda text: text + "!")
    ...     E("Start->more(text=word)")
    ...     E("more->End", cond=lambda text: text.endswith("!!!"))
    ...     E("more->more")
    >>> Shout().run_all({"word": "Hi"})
    'Hi!!!'

    The brackets say how the sender's value becomes the receiver's arguments:

        a->b                      The whole value is the first argument.
        a->b(text)                The whole value is the argument `text`.
        a->b(text=reply.content)  That part of the value is the argument `text`.
        a->b(**)                  Each key of the value is an argument.
        a->b(_)                   Nothing is passed, and b only runs after a.

    - `cond` is a function of the sender's output. A decision takes the edge whose condition is true, or else the edge
      that has none.
    - `type` is "flow" or "decision", if this edge differs from its graph or `Scope`.
    - With `on_error`, the edge is taken only when the sender raises that type of exception.
    """
    builder, location = _open_block("E")
    if not isinstance(edge_string, str):
        message = f"An edge is a string, not {_brief(edge_string)}."
        raise GraphError(Problem("bad-edge", message, "Write E('draft->review').", location))
    label = _checked_label(cond, edge_string, location)
    _check_error_types(on_error, f"The on_error of {edge_string!r}", location)
    builder.add_edge(edge_string, cond, cond_label=label, kind=type, location=location, on_error=on_error)


def _check_error_types(types: object, subject: str, location: Location) -> None:
    if types is not None and not is_error_types(types):
        message = f"{subject} must be a subclass of Exception, or a tuple of them, not {_brief(types)}."
        raise GraphError(Problem("bad-error-type", message, "Ctrl-C and the like are never caught.", location))


def _open_block(call: str) -> tuple[GraphBuilder, Location]:
    caller = sys._getframe(2)
    blocks = _OPEN_BLOCKS.get()
    if not blocks:
        location = Location(caller.f_code.co_filename, caller.f_lineno)
        hint = "Put it inside `with Define('name') as Schema:`."
        raise GraphError(Problem("no-define", f"{call} was called outside a Define block.", hint, location))
    return blocks[-1].builder, blocks[-1].locator.locate(caller)


def _half_edge(node: str, side: str, entry: object, location: Location) -> tuple[str, object]:
    parts = entry if isinstance(entry, tuple | list) else (entry,)
    if len(parts) not in (1, 2) or not isinstance(parts[0], str):
        message = f"An entry in the {side} of {node!r} is {_brief(entry)}."
        hint = "Each is a string, or a string and a condition in parentheses: [('End', is_done), 'retry']."
        raise GraphError(Problem("bad-edge", message, hint, location, (node,)))
    return parts[0], parts[1] if len(parts) == 2 else None


def _checked_label(cond: object, edge: str, location: Location) -> str | None:
    if is_error_types(cond):
        message = f"The condition on {edge!r} is a type of exception."
        hint = f"Write E(..., on_error={error_text(cond)})."
        raise GraphError(Problem("not-callable", message, hint, location))
    if cond is not None and not callable(cond):
        message = f"The condition on {edge!r} cannot be called: it is {_brief(cond)}."
        hint = "Pass a function of the node's output, or Condition('regex'). A second edge needs an entry of its own."
        raise GraphError(Problem("not-callable", message, hint, location))
    return condition_label(cond)


def _brief(value: object) -> str:
    return f"the {type(value).__name__} {reprlib.repr(value)}"
