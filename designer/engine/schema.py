"""DiagramSchema: a graph as `Define` leaves it, from which instances are made."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from threading import RLock
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from designer.engine.diagram import Blocking, Diagram
from designer.engine.hooks import Hook
from designer.engine.instance import Callee, Instance, Nestable
from designer.engine.plan import Plan
from designer.errors import UsageError, choices
from designer.graph import Graph, GraphError, Problem, check
from designer.graph.failures import error_text
from designer.graph.mapping import format_mapping
from designer.interrupts import uninterrupted
from designer.state.model import declared_class, validate
from designer.values.copying import copy_value

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from designer.batch import Results
    from designer.batch.scoring import Scorers

_REBUILDING = RLock()


class DiagramSchema(Nestable):
    """The description of a graph, which ``with Define(...) as Schema`` gives.

    ``Schema()`` makes a `Diagram`: an instance with a state of its own, ready to run. ``Schema(node=other_function)``
    makes one in which that node has another function. For a store or other options, use `create`.
    """

    breaks_approve = False
    """Its breaks ask for approval, so an input that replaces an abandoned turn must not be given to one."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._graph: Graph | None = None
        self._problems: list[Problem] = []
        self._is_checked = False
        self._plan: Plan | None = None
        self._callees: dict[str, Callee] | None = None
        self._rebuild: Callable[[], DiagramSchema] | None = None
        self._is_rebuilding = False
        self._successor: DiagramSchema | None = None

    def __repr__(self) -> str:
        return f"<DiagramSchema {self.name!r}>"

    def __call__(self, /, **overrides: object) -> Diagram:
        return Diagram(self, overrides)

    def __deepcopy__(self, memo: object) -> "DiagramSchema":
        return self

    def _settings_(self) -> dict[str, object]:
        """What decides a run's result. Retries, time-outs and labels do not."""
        graph, fields = self.graph, self.current().state_class.model_fields
        defaults = {name: each.default for name, each in fields.items() if not each.is_required() and not each.exclude}
        handlers = [(name, node.fallback) for name, node in graph.nodes.items() if node.fallback is not None]
        handlers += [(f"{e.source}->{e.target}", error_text(e.on_error)) for e in graph.edges if e.on_error]
        return {
            **({"failures": handlers} if handlers else {}),
            "graph": (graph.name, graph.start, graph.end, graph.first_match),
            "nodes": {name: (n.func, n.is_break, n.for_each, n.filter, n.flat) for name, n in graph.nodes.items()},
            "edges": [(e.source, e.target, e.kind, format_mapping(e.mapping), e.cond) for e in graph.edges],
            "bindings": [(b.node, b.key, b.access, format_mapping(b.mapping), b.cond) for b in graph.bindings],
            "state": self.current().initial_state() or defaults,
        }

    def new_instance(self) -> Diagram:
        return Diagram(self)

    @property
    def graph(self) -> Graph:
        """The graph's structure, read-only: its `nodes`, its `edges`, and its reads and writes as `bindings`."""
        return self.current().built

    @uninterrupted
    def create(
        self,
        store: Any = None,
        run_id: str | None = None,
        partition: str | None = None,
        hooks: Iterable[Hook] = (),
        executor: "Executor | None" = None,
        max_steps: int | None = None,
        overrides: Mapping[str, object] | None = None,
        if_exists: Literal["error", "resume"] = "error",
        max_cost: float | None = None,
        blocking: Blocking = "inline",
    ) -> Diagram:
        """Make an instance with options.

        - `store` saves every step, so that the run can be resumed. It is a `Store`, a file's path or a Redis URL.
        - `run_id` names the run, and is random by default. `partition` keeps a group of runs apart in the store.
        - ``if_exists="resume"`` resumes a stored run that has this id. By default that is an error.
        - `hooks` are instances of `Hook`. `overrides` gives nodes other functions, by name.
        - With an `executor`, the plain functions of flows and batches run side by side on it.
        - `max_steps` limits the steps of one call of `run` or `iterate`. `max_cost` limits the run, in dollars.
        - With ``blocking="thread"``, an async run calls plain functions on a thread, and so leaves its loop free.
        """
        if if_exists not in ("error", "resume"):
            raise UsageError(f"if_exists is 'error' or 'resume', not {if_exists!r}.")
        diagram = Diagram(self, overrides, run_id, partition, hooks, executor, max_steps, max_cost, blocking)
        if store is not None:
            from designer.engine.recording.durable import create_run

            create_run(diagram, store, resume=if_exists == "resume")
        return diagram

    @uninterrupted
    def resume(
        self,
        store: Any,
        run_id: str,
        partition: str | None = None,
        version: int | None = None,
        state: BaseModel | Mapping[str, object] | None = None,
        hooks: Iterable[Hook] = (),
        executor: "Executor | None" = None,
        max_steps: int | None = None,
        overrides: Mapping[str, object] | None = None,
        accept_changes: bool = False,
        max_cost: float | None = None,
        blocking: Blocking = "inline",
    ) -> Diagram:
        """Load a stored run. Then answer it with `run_all`, or go on from a failure or a crash with `iterate`.

        - `version` picks an earlier version than the latest. Going on from there starts a branch.
        - `state` supplies what no store keeps: excluded fields, such as a database engine.
        - A run that no longer fits the graph or its classes is a `ResumeError`. With `accept_changes`, changed classes
          only give a warning.

        The other options are those of `create`.
        """
        from designer.engine.recording.durable import resume_run

        diagram = Diagram(self, overrides, run_id, partition, hooks, executor, max_steps, max_cost, blocking)
        resume_run(diagram, store, version, state, "accept" if accept_changes else "refuse")
        return diagram

    def run_many(
        self,
        inputs: Iterable[object],
        *,
        input: str | Sequence[str] | None = None,
        score: "Scorers | None" = None,
        concurrency: int = 8,
        state: BaseModel | Mapping[str, object] | None = None,
        store: Any = None,
        partition: str | None = None,
        executor: "Executor | None" = None,
        progress: bool = True,
        hooks: Iterable[Hook] = (),
        max_steps: int | None = None,
        overrides: Mapping[str, object] | None = None,
        redo: bool = False,
        max_cost: float | None = None,
    ) -> "Results":
        """Run each input on an instance of its own, and return the `Results`. A row's failure stops no other.

        `designer.batch.run_many` explains the arguments, and has an example.
        """
        from designer.batch import run_many

        return run_many(
            self,
            inputs,
            input=input,
            score=score,
            concurrency=concurrency,
            state=state,
            store=store,
            partition=partition,
            progress=progress,
            redo=redo,
            max_cost=max_cost,
            executor=executor,
            hooks=list(hooks),
            max_steps=max_steps,
            overrides=overrides,
        )

    def draw(
        self,
        return_dot: bool = False,
        direction: str | None = None,
        recursive: bool | str | Iterable[str] = False,
        factored: bool = False,
        **options: Any,
    ) -> Any:
        """Show a still picture in a notebook. With `return_dot`, return an object whose `source` is DOT text instead.

        `direction` is "LR" (left to right) or "TB" (top to bottom). `recursive` adds the nested graphs: all of them, or
        those of the nodes whose names match these regular expressions. `factored` outlines the scopes.
        ``conditions=False`` and ``state=False`` leave out the edges' labels and the state's keys.
        """
        from designer.export import draw

        return draw(self.graph, return_dot, direction, recursive, factored, **options)

    def to_cytoscape(self) -> Any:
        """The graph as an ipycytoscape widget."""
        from designer.widget.cytoscape_view import to_cytoscape

        return to_cytoscape(self.graph)

    @property
    def built(self) -> Graph:
        """The graph that this schema's own block built, even if it has since been edited."""
        if self._graph is None:
            raise UsageError(f"The graph {self.name!r} cannot be used until its `with Define` block has ended.")
        return self._graph

    def complete(self, graph: Graph, problems: Iterable[Problem] = ()) -> None:
        self._graph, self._problems = graph, list(problems)

    def validate(self) -> None:
        """Raise a GraphError that lists all that stops the graph from running."""
        if not self._is_checked:
            self._problems, self._is_checked = self._problems or check(self.built), True
        if self._problems:
            raise GraphError(*self._problems, graph=self.name)

    def supersede(self, rebuild: Callable[[], "DiagramSchema"]) -> None:
        """Mark the schema stale: its next use calls `rebuild`, and from then on stands for the schema returned."""
        self._rebuild, self._successor = rebuild, None

    def current(self) -> "DiagramSchema":
        """This schema, or the one that an edit has replaced it with."""
        schema = self
        while schema._rebuild is not None or schema._successor is not None:
            with _REBUILDING:
                if schema._is_rebuilding:  # By this thread: the block that is being run names its own schema.
                    break
                if (rebuild := schema._rebuild) is not None:
                    schema._is_rebuilding = True
                    try:
                        successor = rebuild()
                    finally:
                        schema._is_rebuilding = False
                    schema._successor = None if successor is schema else successor
                    if schema._rebuild is rebuild:
                        schema._rebuild = None
            schema = schema._successor or schema
        return schema

    @property
    def plan(self) -> Plan:
        if self._plan is None:
            self.validate()
            self._plan = Plan(self.built)
        return self._plan

    @property
    def state_class(self) -> type[BaseModel]:
        return declared_class(self.built.state)

    def state_classes(self) -> list[type[BaseModel]]:
        """Its state class and those of the graphs nested in it. Stored values find their classes through these."""
        inner = (schema_of(node.func).current() for node in self.built.nodes.values() if node.nested is not None)
        return list(dict.fromkeys([self.state_class, *(cls for schema in inner for cls in schema.state_classes())]))

    def initial_state(self) -> BaseModel | None:
        declared, cls = self.built.state, self.state_class
        if isinstance(declared, BaseModel):
            copied: BaseModel = copy_value(declared)
            return copied
        return None if any(field.is_required() for field in cls.model_fields.values()) else validate(cls, {})

    def callees(self, overrides: Mapping[str, object]) -> Mapping[str, Callee]:
        """Each node's function, before an instance has taken its own copy of the stateful and nested ones."""
        graph = self.built
        if self._callees is None:
            self._callees = {name: Callee.of(node.func) for name, node in graph.nodes.items()}
        for name, func in overrides.items():
            if name not in graph.nodes:
                known = choices(name, graph.nodes, repr(self.name))
                raise UsageError(f"There is no node {name!r} to override.{known} Options go to create().")
            if not (func is None or callable(func) or isinstance(func, Nestable)):
                raise UsageError(f"The override of {name!r} is a {type(func).__name__}, which cannot be called.")
        if not overrides:
            return self._callees
        return self._callees | {name: Callee.of(func) for name, func in overrides.items()}


def schema_of(given: DiagramSchema | Instance) -> DiagramSchema:
    return given.schema if isinstance(given, Instance) else given


def graph_of(func: object) -> Graph | None:
    """The graph that a node's function nests, if it is a schema or an instance."""
    return schema_of(func).graph if isinstance(func, DiagramSchema | Instance) else None
