"""A value with no stored form may travel along edges. The store has an `Unsaved` in its place."""

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache

from designer.engine.plan import EdgePlan, NodePlan
from designer.graph.ports import PathError, Ports
from designer.runs.stored import Slot, TaskRecord
from designer.store import Unsaved
from designer.store.version import SlotKey
from designer.values.walking import within


@lru_cache(maxsize=4096)
def is_in_transit(key: SlotKey) -> bool:
    """Whether a slot has only what is on its way between nodes, unlike the state and the run's own output."""
    slot = Slot(key)
    return slot.kind == "task" or (slot.kind == "turn" and bool(slot.address))


def unsaved_in(value: object) -> Unsaved | None:
    for each, shape in within([value]):
        found = unsaved_in(list(each)) if shape == "dict" else each
        if type(found) is Unsaved:
            return found
    return None


def still_needed(
    node: NodePlan, record: TaskRecord, reached: Collection[str], *, is_item: bool
) -> Iterator[tuple[str, Unsaved]]:
    """What a task lacks to go on, each with whose value it is. The nodes in `reached` need no more input."""
    ports: Mapping[str, object] = record
    if lost := unsaved_in([ports.get(part) for part in ("given", "reads", "extra", "items")]):
        yield f"the input of {node.name!r}", lost
    if lost := unsaved_in([answer for _, answer in record.get("inquiry", {}).get("answers", ())]):
        yield f"an answer to {node.name!r}", lost
    link = node.incoming.get(record.get("via", ""))
    if link is not None and (lost := _taken_by(link, record["value"])):
        yield f"the output of {link.source!r}", lost
    if whole := unsaved_in(record.get("output")):
        is_routed = record["stage"] == "done"
        is_looked_at = is_item or "unwritten" in record or (not is_routed and bool(node.conditional or node.is_end))
        links = [link for link in node.outgoing if not (is_routed and link.target.name in reached)]
        if "caught" in record:
            links = [link for link in node.error_edges if link.target.name == record["caught"] and not is_routed]
            is_looked_at = False
        taken = (_taken_by(link, record["output"]) for link in links)
        if lost := whole if is_looked_at else next(filter(None, taken), None):
            yield f"the output of {node.name!r}", lost


def _taken_by(link: EdgePlan, output: object) -> Unsaved | None:
    if (whole := unsaved_in(output)) is None:
        return None
    ports: Ports = {}
    try:
        link.deliver(output, ports)
    except PathError:
        return whole
    return unsaved_in(ports)
