"""The rows of a data set, on our engine."""

from inspect import signature
from typing import Any

from designer.debug.target import Target
from designer.engine import Diagram, DiagramSchema
from designer.engine.parallel.workers import Workers
from designer.engine.recording.durable import create_run
from designer.engine.recording.recorder import Recorder
from designer.engine.recording.row_identity import FUNCTIONS, FunctionDigests, functions_of, settings_of
from designer.errors import UsageError, listing
from designer.runs.budget import Budget
from designer.state.model import copy_containers
from designer.store import History
from designer.targets.engine.target import EngineTarget
from designer.targets.rows import Place, RowMaker
from designer.values.copying import copy_value


class EngineRows(RowMaker):
    code: DiagramSchema

    def __init__(self, schema: DiagramSchema, state: Any, options: dict[str, Any]) -> None:
        if unknown := options.keys() - signature(schema.resume).parameters.keys():
            raise UsageError(f"run_many does not take {listing(sorted(unknown))} for the graph {schema.name!r}.")
        schema.validate()
        self.code, self.graph, self.budget = schema, schema.graph, Budget(options.get("max_cost"))
        self._state = state
        self._options: dict[str, Any] = options | {"max_cost": self.budget}
        if options.get("executor") is not None:
            self._options["executor"] = Workers(options["executor"], takes_all=True)
        self._sample = schema.create(**self._options)

    def debug_options(self) -> dict[str, object]:
        return {"state": copy_value(self._state), "overrides": self._options.get("overrides")}

    def settings(self) -> str:
        return settings_of(self._sample, self._state)

    def functions(self) -> FunctionDigests:
        return functions_of(self._sample)

    def begin(self, input: object, place: Place | None) -> Target:
        diagram = self.code.create(*place or (), **self._options)
        if place is None:
            create_run(diagram, None, resume=False)
        return self._started(diagram, input)

    def resume(self, input: object, place: Place, *, afresh: bool) -> Target:
        version, state = 0 if afresh else None, copy_value(self._state)
        return self._started(self.code.resume(*place, version, state, accept_changes=afresh, **self._options), input)

    def note_functions(self, target: Target, functions: FunctionDigests) -> None:
        assert isinstance(target, EngineTarget)
        target.position.recorder.capture.keep(FUNCTIONS, functions)

    def reopen(self, history: History) -> Target:
        diagram = self.code.create(run_id=history.run_id, overrides=self._options.get("overrides"))
        recorder = diagram.recorder = Recorder(diagram, history)
        recorder.on_misfit, latest = "look", history[len(history) - 1]
        recorder.go_to(latest.number, latest.branch)
        return EngineTarget(diagram, is_reopened=True)

    def _started(self, diagram: Diagram, input: object) -> Target:
        cursor = diagram.cursor
        if (cursor is None or cursor.is_over) and diagram.finished is None:
            diagram.start(copy_containers(input), copy_value(self._state))
        return EngineTarget(diagram)
