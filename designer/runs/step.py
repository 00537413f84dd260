"""Steps read back from a history. Their values are copies, as they were at the time, made when first asked for."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice, takewhile
from typing import Any, cast, overload

from designer.graph.ports import Ports
from designer.runs import stored
from designer.runs.address import ROOT, NodePath
from designer.runs.stored import Arrival
from designer.runs.tool_use import ToolUse
from designer.runs.trace import Failure, ModelCall, NodeFacts, Note, RunType, Trace
from designer.store import History, Version
from designer.values.frozen import Frozen
from designer.values.thawing import thaw

FunctionAt = Callable[[NodePath], object]
Change = tuple[Frozen | None, Frozen | None]
"""A value before and after. None stands for no value."""


class Step(Trace):
    """A recorded call of a node, or an attempt at one that failed."""

    def __init__(self, history: History, version: Version, function_at: FunctionAt = lambda path: None) -> None:
        facts = self.recorded = stored.facts_of(version)
        self.history, self.version, self.saved = history, version.number, version.time
        self.scope, self.index = facts.address.scope, facts.address.item
        run_type = RunType.flow if facts.is_flow else RunType.decision
        self.facts = NodeFacts(facts.address.node, run_type, tuple(facts.state_reads))
        self.run_uid, self.started, self.ended = history.run_id, facts.started, facts.ended
        self.is_edited, self.has_failed = facts.is_edited, version.cause == "error"
        self.context = self.listener = None
        self._uid = f"{history.run_id}-{version.number}"
        self._record, self._function_at = version, function_at

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and other._record is self._record

    def __hash__(self) -> int:
        return hash(self._record)

    @property
    def route(self) -> Arrival | None:
        if self.recorded.arrival is not None:
            return self.recorded.arrival
        # A break's step begins a turn. The edge to it was taken in the turn before, after that turn's last step.
        earlier = islice(self.history.ancestry(self.version), 1, None)
        for version in takewhile(lambda each: each.cause != "step", earlier):
            for route in stored.routes_of(version):
                if route.scope.inner(route.target) == self.address:
                    return Arrival(route.source, route.why)
        return None

    @property
    def frozen_input(self) -> Frozen:
        ports = stored.part_of(self._record, "input")
        assert ports is not None
        return ports

    @property
    def frozen_output(self) -> Frozen | None:
        """None if the step failed."""
        return stored.part_of(self._record, "output")

    @cached_property
    def input_(self) -> Ports:  # type: ignore[override]
        ports: Ports = thaw(self.frozen_input)
        return ports

    @cached_property
    def output(self) -> Any:
        return self._thawed("output")

    @cached_property
    def error(self) -> Failure | None:
        return Failure(*self._thawed("error")) if self.has_failed else None

    @cached_property
    def node_func(self) -> Any:
        """The function that this node has now."""
        return self._function_at(self.path)

    @property
    def notes(self) -> list[Note]:
        return self._thawed("notes") or []

    @property
    def tool_calls(self) -> list[ToolUse]:
        return [ToolUse.from_note(thaw(note)) for _, note in self.frozen_notes("tool")]

    @property
    def handled_errors(self) -> list[Failure]:
        return [Failure(*thaw(note)) for _, note in self.frozen_notes("handled")]

    @property
    def model_replies(self) -> list[ModelCall]:
        """`model_calls` with their `messages` and `options` left empty, which in a long conversation is far quicker."""
        replies = []
        for _, note in self.frozen_notes("model"):
            reply = {name: thaw(part) for name, part in note.by_key().items() if name not in ("messages", "options")}
            replies.append(cast(ModelCall, reply | {"messages": [], "options": {}}))
        return replies

    def frozen_notes(self, *kinds: str) -> list[tuple[str, Frozen]]:
        """The notes of these kinds, in order. Nothing is copied, however long a request's history is."""
        notes = stored.part_of(self._record, "notes")
        pairs = (note.parts() for note in notes.parts()) if notes else ()
        return [(kind, Frozen.of(payload)) for kind, payload in pairs if kind in kinds]

    @cached_property
    def changes(self) -> dict[str, Change]:
        """Each state key that the step changed. In a nested graph, keys of the outermost state are ``"shared.key"``."""
        record, prefixes = self._record, {ROOT: "shared.", self.scope: ""}
        slots = [slot for slot in stored.changed_slots(record, "state") if slot.address in prefixes]
        if not slots or record.parent is None:
            return {}
        before, after = self.history.slots_at(record.parent), record.changes
        return {f"{prefixes[slot.address]}{slot.name}": (before.get(slot), after[slot]) for slot in slots}

    def _thawed(self, part: stored.StepPart) -> Any:
        frozen = stored.part_of(self._record, part)
        return None if frozen is None else thaw(frozen)

    def _through_context(self, access: str) -> set[str]:
        return set(self.recorded.context_reads if access == "reads" else self.recorded.context_writes)


class Steps(Sequence[Step]):
    """A fixed stretch of a list of version numbers that may still grow."""

    def __init__(self, numbers: list[int], read: Callable[[int], Step]) -> None:
        self.numbers = numbers
        """The same list object for as long as the branch is only added to."""
        self._read, self._length = read, len(numbers)

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        if isinstance(index, slice):
            return [self[at] for at in range(self._length)[index]]
        return self._read(self.numbers[range(self._length)[index]])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{self._length} traces{f', the last {self[-1].name}' if self._length else ''}>"
