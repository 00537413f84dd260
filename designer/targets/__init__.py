"""What can be debugged. This is the one place that chooses a kind of `Target` for what the user gave."""

from typing import Any

from designer.debug.target import Target
from designer.engine import DiagramSchema
from designer.engine.recording.durable import create_run, resume_run
from designer.errors import UsageError
from designer.interrupts import uninterrupted
from designer.state.model import copy_containers
from designer.targets.describing import is_langgraph
from designer.targets.engine.rows import EngineRows
from designer.targets.engine.target import EngineTarget
from designer.targets.rows import RowMaker
from designer.values.copying import copy_value


@uninterrupted
def start_target(code: object, input: object, state: Any, store: Any, **options: Any) -> Target:
    """A new run, before its first call."""
    if isinstance(code, DiagramSchema):
        diagram = code.create(**options)
        diagram.supply_state(copy_value(state))
        create_run(diagram, store, resume=False)
        diagram.start(copy_containers(input))
        return EngineTarget(diagram)
    if isinstance(code, Target):
        return code
    _require_langgraph(code)
    from designer.targets.langgraph.starting import start

    return start(code, input, store, state=state, **options)


def open_target(
    code: object,
    store: Any,
    run_id: str,
    partition: str | None,
    version: int | None = None,
    state: Any = None,
    accept_changes: bool = False,
    **options: Any,
) -> Target:
    """A stored run, where it last was. If it no longer fits the code, it can be looked at and does not go on."""
    if not isinstance(code, DiagramSchema):
        _require_langgraph(code)
        from designer.targets.langgraph.starting import reopen

        return reopen(code, store, run_id, partition, version, state=state, **options)
    diagram = code.create(None, run_id, partition, **options)
    resume_run(diagram, store, version, state, "accept" if accept_changes else "look")
    return EngineTarget(diagram, is_reopened=True)


def rows_of(code: object, state: Any, options: dict[str, Any]) -> RowMaker:
    """A bad option is raised here, as the caller's mistake and not a failure of every row."""
    if isinstance(code, DiagramSchema):
        return EngineRows(code.current(), state, options)
    _require_langgraph(code, "run_many")
    from designer.targets.langgraph.rows import LangGraphRows

    return LangGraphRows(code, state=state, **options)


def _require_langgraph(code: object, taker: str = "Debugger") -> None:
    """No library is imported for a value that cannot be its own."""
    if not (is_langgraph(code) or is_langgraph(getattr(code, "bound", None))):
        wanted = "a compiled LangGraph graph, or the schema that `with Define(...) as Schema` binds"
        raise UsageError(f"{taker} takes {wanted}, not {code!r}.")
