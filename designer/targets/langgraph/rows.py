"""The rows of a data set, on LangGraph. Each has its own copy of the thread, and the user's checkpointer gets none."""

import os
from typing import Any

from designer.debug.target import Target
from designer.engine.recording.row_identity import FUNCTIONS, FunctionDigests
from designer.runs.budget import Budget
from designer.store import History
from designer.targets.langgraph.compiled import state_keys
from designer.targets.langgraph.program import Program
from designer.targets.langgraph.target import LangGraphTarget, settings_from
from designer.targets.langgraph.thread import Thread
from designer.targets.langgraph.travel import check_fit, code_of
from designer.targets.langgraph.users_thread import copy_in, read_thread
from designer.targets.rows import Place, RowMaker
from designer.values.describing import Describer, digest


class LangGraphRows(RowMaker):
    def __init__(self, code: object, max_cost: float | None = None, **options: Any) -> None:
        self._program, self._settings = Program(code), settings_from(**options)
        self._saved = read_thread(self._program, self._settings.config)
        graph = self._program.graph_at(())
        assert graph is not None
        self.code, self.graph, self.budget = self._program.compiled, graph, Budget(max_cost)
        self.input_keys = state_keys(self._program.compiled)

    def debug_options(self) -> dict[str, object]:
        return dict(vars(self._settings))

    def settings(self) -> str:
        program, given = self._program, self._settings
        graphs = [graph for path in program.graphs if (graph := program.graph_at(path))]
        edges = [[(edge.source, edge.target) for edge in graph.edges] for graph in graphs]
        options = [dict(each or {}).get("configurable") for each in (program.compiled.config, given.config)]
        return digest(edges, Describer().describe([self._code(), options, given.context]).settings)

    def functions(self) -> FunctionDigests:
        describer = Describer()
        return {name: describer.describe(code).whole for name, code in self._code().items()}

    def begin(self, input: object, place: Place | None) -> Target:
        LangGraphTarget.check_input(input)
        store, run_id, partition = place or (None, os.urandom(16).hex(), None)
        history = History.create(store, run_id, partition, self.graph.name, self._program.hints)
        return self._started(Thread(history), input)

    def resume(self, input: object, place: Place, *, afresh: bool) -> Target:
        history = History.open(*place, self._program.hints)
        thread = Thread(history)
        if not afresh and any(version.cause == "input" for version in history):
            target = self.reopen(history)
            target.budget = self.budget
            check_fit(target.position, self._program, target.position.version)
            return target
        if len(history):
            thread.branch = f"branch {len(history.branches) + 1}"
        return self._started(thread, input)

    def note_functions(self, target: Target, functions: FunctionDigests) -> None:
        assert isinstance(target, LangGraphTarget)
        target.position.thread.keep(FUNCTIONS, functions)

    def reopen(self, history: History) -> LangGraphTarget:
        target, latest = LangGraphTarget(self._program, Thread(history), self._settings, None), len(history) - 1
        target.is_reopened = True
        target.go_to(latest, history[latest].branch)
        return target

    def _started(self, thread: Thread, input: object) -> Target:
        target = LangGraphTarget(self._program, thread, self._settings, None)
        target.budget = self.budget
        with thread.history.ownership.held():
            copy_in(target.position, self._saved, goes_on=False)
            target.begin_turn(input)
        return target

    def _code(self) -> dict[str, list[object]]:
        graphs = self._program.graphs.items()
        return {".".join((*path, node)): code_of(graph, node) for path, graph in graphs for node in graph.builder.nodes}
