"""Move a recorded run to an earlier moment, or onto new code. No node is called."""

from collections.abc import Iterator
from itertools import islice

from langgraph import constants

from designer.debug.target import ReloadError, way_on
from designer.runs import stored
from designer.runs.address import NodePath
from designer.runs.step import Step
from designer.runs.view import RunView
from designer.store import History
from designer.targets.langgraph.compiled import Compiled, function_in, function_of
from designer.targets.langgraph.position import ThreadPosition
from designer.targets.langgraph.program import Program, sends_in
from designer.targets.langgraph.thread import Thread
from designer.values.code import same_code

_MOST_TRIES = 50
_WAKES = "branch:to:"


def version_before(history: History, step: Step, *, asks_again: bool) -> int:
    """Just before a step's call began: before the graphs that it ran, and with `asks_again` before its answers."""
    address, first = step.address, history[step.version]
    for version in islice(history.ancestry(step.version), 1, None):
        saved = {slot.address for slot in stored.changed_slots(version, "checkpoint")}
        if version.cause == "input" or (version.cause == "step" and stored.address_of(version) == address):
            break
        is_answer = asks_again and stored.answers_in_turn(version) and stored.address_of(version) == address
        if is_answer or (address in saved and not step.has_failed):
            first = version
    assert first.parent is not None
    return first.parent


def check_fit(position: ThreadPosition, program: Program, version: int) -> None:
    """Raise a ReloadError unless the run can go on from a version with this code."""
    if (lost := _lost_node(position.history, program, version)) is None:
        return
    steps = RunView(position.history, position.function_at).at(position.version).steps
    fitting = (
        step for step in islice(reversed(steps), _MOST_TRIES) if not _lost_node(step.history, program, step.version)
    )
    last = next(fitting, None)
    raise ReloadError(f"The run stands at {lost!r}, and the graph no longer has that node. {way_on(last)}", lost, last)


def changed_nodes(old: Program, new: Program) -> Iterator[NodePath]:
    """The nodes, at any depth, whose function or routers differ."""
    for path, graph in new.graphs.items():
        before = old.graphs.get(path)
        for node in graph.builder.nodes:
            if before is None or node not in before.nodes:
                continue
            then, now = code_of(before, node), code_of(graph, node)
            if len(then) != len(now) or not all(map(same_code, then, now)):
                yield from ((*path, node)[:depth] for depth in range(1, len(path) + 2))


def code_of(graph: Compiled, node: str) -> list[object]:
    function, routers = function_of(graph, node), graph.builder.branches.get(node, {}).values()
    own = [] if any(function is each for each in graph.nodes[node].subgraphs) else [function]
    return [*own, *(function_in(router.path) for router in routers)]


def _lost_node(history: History, program: Program, version: int) -> str | None:
    thread = Thread(history)
    thread.go_to(version, 0)
    for level in (each for each in thread.levels.values() if each.is_watched):
        if (graph := program.graphs.get(level.scope.path)) is None:
            return ".".join(level.scope.path)
        woken = [channel.removeprefix(_WAKES) for channel in level.values if channel.startswith(_WAKES)]
        for node in (*woken, *(send["node"].scalar for send in sends_in(level))):
            if node not in graph.nodes and node != constants.END:
                return ".".join((*level.scope.path, node))
    return None
