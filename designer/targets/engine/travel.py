"""Move a recorded run to an earlier moment, or onto new code. No node is called."""

from collections.abc import Iterable, Iterator
from itertools import islice

from designer.engine.diagram import Diagram
from designer.engine.instance import Instance
from designer.engine.recording.recorder import Recorder
from designer.engine.recording.taking_back import is_part_of, versions_of_visit
from designer.engine.schema import DiagramSchema
from designer.errors import DesignerError
from designer.runs import stored
from designer.runs.address import Address, NodePath
from designer.runs.renames import Renaming
from designer.runs.step import Step, Steps
from designer.runs.trace import Route
from designer.state.model import accepts
from designer.store import Version
from designer.values.code import same_code

# Each try rebuilds the whole state, so the search for a step to go on from is bounded.
_MOST_TRIES = 50


def go_before(recorder: Recorder, step: Step, *, asks_again: bool) -> None:
    """Go to just before a step ran, and make its task the next. With `asks_again`, to before its answers."""
    address = recorder.renamings.address(step.address, step.version)
    first = _first_version_of(recorder, step, address)
    assert first.parent is not None
    if asks_again and (answer := _first_answer_for(recorder, first)) and answer.parent is not None:
        recorder.go_to(answer.parent, None)
        for waiting in recorder.cursor.waiting if recorder.cursor else ():
            if waiting.inquiry is not None and address.covers(waiting.address):
                waiting.inquiry.mark_calls_recorded()
                recorder.journal.tasks[waiting] = None
        return
    recorder.go_to(first.parent, None)
    machine = recorder.diagram.machine
    if machine is None:
        return
    cursor = machine.cursor
    # The edges that led to the step were recorded with it. Asking their conditions again might cost, or differ.
    cursor.known_routes = known_routes(recorder.renamings.routes(stored.routes_of(first), first.number))
    try:
        while not (cursor.unrouted and cursor.unrouted[0].address == address and step.has_failed):
            cursor.settle()
            task = next((each for _, each in cursor.ready if each.address.covers(address)), None)
            if task is None:
                return
            cursor.promote(task)
            if task.address == address:
                return
            machine.open(task)
            if task.inner is not None:
                recorder.take_as_restored()
    finally:
        cursor.known_routes = {}


def _first_answer_for(recorder: Recorder, version: Version) -> Version | None:
    """The earliest answer that a step was given. Other branches may have taken steps since."""
    step, found, is_first_of_turn = Step(recorder.history, version), None, True
    path = recorder.renamings.path(step.path, step.version)
    graph = recorder.diagram.graph_at(path[:-1])
    node = graph.nodes.get(path[-1]) if graph else None
    has_asked = bool(step.frozen_notes("answer")) or (node is not None and node.is_break)
    for earlier in islice(recorder.history.ancestry(version.number), 1, None):
        if stored.begins_turn(earlier):
            return earlier if earlier.cause == "answer" and is_first_of_turn else found
        if earlier.cause == "step":
            is_first_of_turn = False
            if not has_asked or stored.address_of(earlier) == step.address:
                break
        elif stored.answers_in_turn(earlier) and stored.address_of(earlier) == step.address:
            found = earlier
    return found


def known_routes(routes: Iterable[Route]) -> dict[tuple[Address, str], str]:
    return {(each.scope, each.source): each.target for each in routes}


def _first_version_of(recorder: Recorder, step: Step, address: Address) -> Version:
    """A nested node's step comes after those of its graph, and it began with the first of them."""
    first, graph = recorder.history[step.version], recorder.diagram.graph_at(address.path)
    if step.handled_errors and not step.has_failed and first.parent is not None:
        visit = versions_of_visit(recorder.history, step.version, address, recorder.renamings)
        return [each for each in visit if is_part_of(each, address, recorder.renamings)][-1]
    if graph is not None and not step.is_edited and not step.has_failed:
        for version in recorder.history.ancestry(step.version):
            if version.cause == "step":
                at = recorder.renamings.address(stored.address_of(version), version.number)
                first = version if at.outermost(len(address)) == address and at != address else first
                if at in (address.inner(graph.start), address.inner(graph.start, 0)):
                    break
    return first


def moved_to(old: Diagram, schema: DiagramSchema, version: int, branch: int | None, renamed: Renaming) -> Diagram:
    """An instance of another schema, at a version of the old one's history."""
    assert old.recorder is not None
    named = {renamed.path((name,))[0]: func for name, func in old.overrides.items()}
    overrides = {name: func for name, func in named.items() if name in schema.graph.nodes}
    new = Diagram(schema, overrides, old.run_id, old.partition, old.hooks, old.workers, old.max_steps, old.budget)
    new.schema.validate()
    new.recorder = Recorder(new, old.recorder.history)
    new.recorder.new_branch_name = old.recorder.new_branch_name
    new.recorder.renamings = old.recorder.renamings.then(renamed, len(old.recorder.history))
    new.recorder.on_misfit = "accept" if old.recorder.refusal is None else "look"
    if (supplied := old.recorder.supplied) is not None:
        # As a dict, since a model would be of the old class.
        new.recorder.supplied = {key: value for key, value in dict(supplied).items() if accepts(new.state_class, key)}
    new.recorder.go_to(version, branch)
    if new.machine is not None and old.machine is not None:
        new.machine.cursor.used_up += old.machine.cursor.used_up
    return new


def last_valid_step(old: Diagram, schema: DiagramSchema, traces: Steps, renamed: Renaming) -> Step | None:
    candidates = (trace for trace in reversed(traces) if renamed.path(trace.path)[0] in schema.graph.nodes)
    for trace in islice(candidates, _MOST_TRIES):
        try:
            moved_to(old, schema, trace.version, None, renamed)
        except DesignerError:
            continue
        return trace
    return None


def changed_nodes(old: Instance, new: Instance, path: NodePath = ()) -> Iterator[NodePath]:
    """The nodes, at any depth, whose code or settings differ between two instances."""
    for name, callee in new.callees.items():
        before = old.callees.get(name)
        if before is None:
            continue
        if callee.is_nested and before.is_nested:
            if inner := list(changed_nodes(before.func, callee.func, (*path, name))):
                yield from [(*path, name), *inner]
        elif not same_code(old.template(name), new.template(name)):
            yield (*path, name)
