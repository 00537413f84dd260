"""One task of LangGraph's while it runs, and what surrounds its code."""

from collections.abc import Iterable
from contextlib import ExitStack
from contextvars import Context, Token
from functools import lru_cache
from time import time

from designer.engine.around import ATTACHED, CURRENT_CALL, CallWrapper
from designer.runs.address import Address
from designer.runs.trace import ModelCall, NodeFacts, RunType, Trace
from designer.targets.langgraph.checkpoints import NAMESPACE_SEPARATOR, Write
from designer.targets.langgraph.program import Task
from designer.values.frozen import Frozen


@lru_cache(maxsize=1024)
def _facts_of(node: str) -> NodeFacts:
    return NodeFacts(node, RunType.decision)


class Call(Trace):
    __slots__ = (
        "_context",
        "_entered",
        "_tokens",
        "earlier_calls",
        "frozen_input",
        "frozen_output",
        "has_stop_inside",
        "is_edited",
        "is_over",
        "namespace",
        "outer",
        "task",
        "task_id",
        "writes",
    )

    def __init__(
        self, task: Task, task_id: str, func: object, run_id: str, input: object, outer: "Call | None"
    ) -> None:
        node, item = task.address[-1]
        super().__init__(task.address.scope, _facts_of(node), item, func, run_id, {0: input}, time())
        self.task, self.task_id, self.outer = task, task_id, outer
        own = f"{task.key.node}:{task_id}"
        self.namespace = f"{task.namespace}{NAMESPACE_SEPARATOR}{own}" if task.namespace else own
        """LangGraph's name for the task, which the graphs that it runs take as theirs."""
        self.earlier_calls: list[ModelCall] = []
        """What it had been answered when it last stopped half-way."""
        self.frozen_input: Frozen | None = None
        self.frozen_output: Frozen | None = None
        self.writes: list[Write] | None = None
        """None until LangGraph hands them to its checkpointer, which it may do on another thread."""
        self.is_over = self.has_stop_inside = self.is_edited = False
        self._entered: ExitStack | None = None

    @property
    def address(self) -> Address:
        return self.task.address

    def note(self, kind: str, payload: object) -> None:
        # An async function goes on in the context of the last node of a graph that it has awaited.
        if self.is_over and self.outer is not None and not self.outer.is_over:
            self.outer.note(kind, payload)
        else:
            super().note(kind, payload)

    def enter(self, base: Context, wrappers: Iterable[CallWrapper]) -> None:
        """Begin a `with` of each wrapper, and lend its context variables to the task.

        LangChain reports the end of an async task in another context, where they could not be reset.
        """
        self.is_over, self._context = False, base.copy()
        self._context.run(self._enter_each, wrappers)
        self._tokens: list[Token[object]] = [
            variable.set(value) for variable, value in self._context.items() if base.get(variable, base) is not value
        ]

    def _enter_each(self, wrappers: Iterable[CallWrapper]) -> None:
        self._entered = ExitStack()
        for wrapper in wrappers:
            self._entered.enter_context(wrapper(self))
        # These need no resetting, since the context is the call's own.
        CURRENT_CALL.set(self)
        ATTACHED.set(())

    def leave(self, error: BaseException | None) -> None:
        """A wrapper may raise in place of the call's outcome."""
        entered, self._entered = self._entered, None
        try:
            if entered is not None:
                outcome = (None, None, None) if error is None else (type(error), error, error.__traceback__)
                self._context.run(entered.__exit__, *outcome)
        finally:
            self.ended = time()
            try:
                while entered is not None and self._tokens:
                    token = self._tokens.pop()
                    token.var.reset(token)
            except ValueError:  # They were lent to another context, which ends with the task.
                pass
