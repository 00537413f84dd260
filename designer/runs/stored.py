"""How slots and steps are spelt in a history. This is the format of a stored run, and no other module knows it.

An address is written flat, as name, item, name, item, with -1 for no item. A slot is its kind, such an address, and
for the first four kinds a name:

    state      a field or extra key
    private    a private attribute; in memory only
    node       a stateful node's dump_state()
    vars       for one without dump_state, the attributes changed since reset(); in memory only
    model      the state's class name, and which fields were set
    class      the class itself; in memory only
    layout     the graph's name, and its state's fields with their types; only outermost, or if there are fields
    functions  in a row of run_many, a digest of each node's code
    turn       how the last turn ended, and whether there was one
    closed     for each address, how many of its questions no longer wait; only outermost
    task       one call's place in the cursor
    appended   the items that a call under way has so far added to the state: whether to its own graph's, key, item
    shared     for each object that several paths reach, those paths: a slot, then keys, indexes and names

A run of another library's graph has only `state`, `class` and `task` of those, and two named kinds of its own:

    checkpoint what that library needs in order to go on with one call of a graph
    progress   how far one of its tasks has got since then

A version's `cause` is "create", "input", "answer", "step", "error", "pause", "break", "question", "update", "reset",
"load", "abandon" when a stream's reader has left, or "change" for what was changed through some other reference or by a
condition. An answer that begins no turn has the address of the call that asked, and as its input the question's id and
the value.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypedDict

from designer.graph.ports import Ports
from designer.runs.address import ROOT, Address, NodePath
from designer.runs.trace import ModelCall, Route
from designer.store import History, Version
from designer.store.version import DELETED
from designer.values.frozen import Frozen
from designer.values.thawing import thaw

SlotKind = Literal[
    "state", "private", "node", "vars", "model", "class", "layout", "functions", "turn", "closed", "task", "shared",
    "appended", "checkpoint", "progress",
]  # fmt: skip
STATE_KINDS: tuple[SlotKind, ...] = ("state", "private", "model", "class")
"""Together, these describe one state."""
StepPart = Literal["input", "output", "error", "notes"]
_NAMED = ("state", "private", "node", "vars", "checkpoint", "progress")


class Slot(tuple[Any, ...]):
    """One versioned value of a run. It equals the plain tuple that a store keeps."""

    __slots__ = ()

    @staticmethod
    @lru_cache(maxsize=4096)
    def of(kind: SlotKind, address: Address, name: str | None = None) -> "Slot":
        return Slot((kind, *_flat(address)) if name is None else (kind, *_flat(address), name))

    @property
    def kind(self) -> SlotKind:
        kind: SlotKind = self[0]
        return kind

    @property
    def address(self) -> Address:
        """Of a task or what it has appended, its own. Of any other slot, the scope that it belongs to."""
        return _address(self[1:-1] if self[0] in _NAMED else self[1:])

    @property
    def name(self) -> str | None:
        return self[-1] if self[0] in _NAMED else None


class InquiryRecord(TypedDict, total=False):
    """Part of a task's record, as the engine's `Inquiry` describes. That of a break has only the question."""

    question: object
    type: Any
    answers: list[tuple[object, object]]
    model_calls: list[ModelCall]
    failures: list[tuple[str, Any]]


class TaskRecord(TypedDict, total=False):
    """The value of a task slot. The attributes of the engine's `Task` say what each part means."""

    stage: Literal["ready", "waiting", "open", "finished", "done"]
    output: object
    unwritten: int
    via: str
    value: object
    given: Ports
    reads: dict[str, object]
    extra: Ports
    items: Ports
    inquiry: InquiryRecord
    caught: str
    """The target of the error edge that it leaves by."""
    via_error: bool
    visits: dict[str, int]
    """Those of its whole graph. Where two tasks disagree, the higher count is the later."""


class Withheld(NamedTuple):
    """Stands in a store for what was read from an excluded field or a private attribute."""

    graph: NodePath
    key: tuple[str | int, ...]
    """The state key, then the names and indexes that lead into its value."""


class Arrival(NamedTuple):
    """The decision edge that led to a step. `why` is the condition that held, "else", or empty."""

    source: str
    why: str


@dataclass(slots=True)
class StepFacts:
    """All of a step but its values."""

    address: Address
    started: float
    ended: float
    is_flow: bool = False
    state_reads: Sequence[str] = ()
    context_reads: Iterable[str] = ()
    context_writes: Iterable[str] = ()
    is_edited: bool = False
    """Its output was typed in, and the node was not called."""
    arrival: Arrival | None = None


# Writing


def details(step: StepFacts | None, routes: Sequence[Route]) -> dict[str, object]:
    """A version's `meta`. What is at its default is left out."""
    meta: dict[str, object] = {}
    if step is not None:
        meta = {"at": _flat(step.address), "times": (step.started, step.ended)}
        if step.is_flow or step.state_reads or step.context_reads or step.context_writes or step.is_edited:
            spelt = (step.is_flow, step.state_reads, sorted(step.context_reads), sorted(step.context_writes))
            names = ("flow", "reads", "context_reads", "context_writes", "edited")
            meta |= {name: value for name, value in zip(names, (*spelt, step.is_edited), strict=True) if value}
        if step.arrival is not None:
            meta["via"] = tuple(step.arrival)
    if routes:
        meta["routes"] = tuple(map(_route, routes))
    return meta


def opening(branch: str | None) -> dict[str, object]:
    """What the first version of a branch adds to its `meta`."""
    return {"branch": branch}


# Reading


def facts_of(version: Version) -> StepFacts:
    meta = version.meta
    return StepFacts(
        _address(meta["at"]),
        meta["times"][0],
        meta["times"][1],
        is_flow=meta.get("flow", False),
        state_reads=meta.get("reads", ()),
        context_reads=meta.get("context_reads", ()),
        context_writes=meta.get("context_writes", ()),
        is_edited=meta.get("edited", False),
        arrival=Arrival(*meta["via"]) if "via" in meta else None,
    )


def address_of(version: Version) -> Address:
    return _address(version.meta["at"])


def path_of(version: Version) -> NodePath:
    return tuple(version.meta["at"][::2])


def routes_of(version: Version) -> list[Route]:
    return [Route(_address(scope), *rest) for scope, *rest in version.meta.get("routes", ())]


def edges_of(version: Version) -> Iterator[tuple[tuple[NodePath, str, str], str]]:
    """Its routes without the items of batches, which is all that a picture needs and is quicker to read."""
    for scope, source, target, why in version.meta.get("routes", ()):
        yield (tuple(scope[::2]), source, target), why


def part_of(version: Version, part: StepPart) -> Frozen | None:
    entry = version.named_entries.get(part)
    return None if entry is None else version.read(entry, part)


def branch_name(history: History, branch: int) -> str | None:
    line = history.ancestry(history.branches[branch])
    name: str | None = next(each.meta["branch"] for each in line if each.branch == branch and "branch" in each.meta)
    return name


def slots_at(history: History, version: int) -> dict[Slot, Frozen]:
    return {Slot(key): frozen for key, frozen in history.slots_at(version).items()}


def changed_slots(version: Version, kind: SlotKind) -> list[Slot]:
    return [Slot(key) for key in version.entries if key[0] == kind]


def begins_turn(version: Version) -> bool:
    return version.cause in ("input", "answer") and "at" not in version.meta


def answers_in_turn(version: Version) -> bool:
    """Whether it answers a question that left its turn open."""
    return version.cause == "answer" and "at" in version.meta


def answer_of(version: Version) -> tuple[str, object]:
    """Of a version that answers in a turn: the question's id, and the value."""
    given = part_of(version, "input")
    assert given is not None
    question, value = thaw(given)
    return question, value


def _task_parts(history: History, version: int) -> Iterator[tuple[Address, dict[object, Frozen]]]:
    """The record of each task, with its values left unread."""
    for slot in map(Slot, history.keys_at(version)):
        if slot.kind == "task":
            yield slot.address, history.value_at(version, slot).by_key()


def calls_before_questions(history: History, version: int) -> Iterator[tuple[str, list[ModelCall]]]:
    """For each call that has asked and is not yet a step, its name and the model calls that it had made."""
    for address, parts in _task_parts(history, version):
        if "inquiry" in parts:
            yield str(address), thaw(parts["inquiry"]).get("model_calls", [])


def question_at(history: History, version: int) -> Frozen | None:
    """What the first call that waits has asked. None at a break that ends its turn."""
    waiting = (parts for _, parts in _task_parts(history, version) if parts["stage"].scalar == "waiting")
    inquiries = (task["inquiry"].by_key() for task in waiting if "inquiry" in task)
    return next((each["question"] for each in inquiries if "question" in each), None)


def turn_input(version: Version) -> Ports:
    """What the turn that begins with this version was given."""
    ports: Ports = thaw(frozen_turn_input(version))
    return ports


def frozen_turn_input(version: Version) -> Frozen:
    entries = (version.entries[slot] for slot in changed_slots(version, "task"))
    tasks = (version.read(entry, "input").by_key() for entry in entries if entry != DELETED)
    return next(task["given"] for task in tasks if "given" in task)


def waiting_at(history: History, version: int) -> NodePath:
    """A call that has asked, or else the break where the next turn starts, which each graph's turn leads to."""
    for address, parts in _task_parts(history, version):
        if parts["stage"].scalar == "waiting":
            return address.path
    slots, scope = set(history.keys_at(version)), ROOT
    while (slot := Slot.of("turn", scope)) in slots:
        [(_, start)] = history.value_at(version, slot).children(0, 1)
        if start.scalar is None:
            break
        scope = scope.inner(start.scalar)
    return scope.path


# A run spells the same few slots, addresses and routes at every step.
@lru_cache(maxsize=4096)
def _flat(address: Address) -> tuple[str | int, ...]:
    flat: tuple[str | int, ...] = ()
    for name, item in address:
        flat += (name, -1 if item is None else item)
    return flat


@lru_cache(maxsize=4096)
def _route(route: Route) -> tuple[object, ...]:
    return _flat(route.scope), *route[1:]


def _address(flat: Sequence[Any]) -> Address:
    return Address([(flat[at], None if flat[at + 1] < 0 else flat[at + 1]) for at in range(0, len(flat), 2)])
