"""What a version says of its step, besides the slots that changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from traceback import format_exception

from designer.engine.tasks import Task
from designer.runs.stored import Arrival, StepFacts, StepPart
from designer.runs.trace import RunType, Trace
from designer.values.frozen import Frozen
from designer.values.tracker import Tracker

_arrival = lru_cache(maxsize=4096)(Arrival)
_FLOW = RunType.flow  # An enum's member is slow to look up.


@dataclass(slots=True)
class Entry:
    """A version that is still to be committed. Its changes are whatever the capture holds by then."""

    cause: str
    step: StepFacts | None = None
    parts: Mapping[StepPart, Frozen] = field(default_factory=dict)
    task: Task | None = None


def call_entry(tracker: Tracker, cause: str, task: Task, trace: Trace, parts: dict[StepPart, Frozen]) -> Entry:
    via, context = task.via, trace.context
    facts = StepFacts(
        task.address,
        trace.started,
        trace.ended,
        trace.facts.run_type is _FLOW,
        task.node.read_keys,
        trace.context_reads if context else (),
        trace.context_writes if context else (),
        task.stand_in is not None,
        _arrival(via.source, via.why) if via else None,
    )
    if trace.notes:
        parts["notes"] = tracker.freeze(list(trace.notes))
    return Entry(cause, facts, parts, task)


def error_entry(tracker: Tracker, task: Task, trace: Trace, ports: Frozen | None, error: BaseException) -> Entry:
    cause = error.__cause__ or error
    shown = format_exception(cause) if error.__cause__ or not isinstance(error, Exception) else []
    failure = tracker.freeze((type(cause).__name__, str(error), "".join(shown)))
    return call_entry(tracker, "error", task, trace, {"input": ports or tracker.freeze({}), "error": failure})
