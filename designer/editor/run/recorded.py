"""What the panes show of recorded steps and states. It needs no live run, so a report is made of it too."""

import re
from functools import partial

from designer.editor.previews.inspector import ValueHandles
from designer.editor.previews.rich import LONGEST_TEXT
from designer.editor.previews.summary import printable
from designer.editor.protocol.history import ContextUse, GraphState, StateKey, StepDetail, Totals, TraceRow, Writer
from designer.editor.run import notes
from designer.editor.run.node_usage import bill_of
from designer.editor.run.outline import Group, OutlineRow, step_of
from designer.editor.run.timeline_index import TimelineIndex
from designer.host import Host
from designer.runs.address import Address
from designer.runs.spending import NOTHING
from designer.runs.step import Step
from designer.runs.view import RunView

MOST_KEYS = 200


def trace_row(index: TimelineIndex, row: OutlineRow) -> TraceRow:
    place, group = step_of(row), row.id if isinstance(row, Group) else None
    if place is None:
        assert isinstance(row, Group)
        return TraceRow(step=None, name=printable(_own_name(row.scope)), depth=len(row.scope) - 1, group=group)
    step = index.timeline[place]
    (start, seconds), spending = index.span(step), index.spending.get(place, NOTHING)
    return TraceRow(
        step=place,
        name=printable(_own_name(step.address)),
        depth=len(step.scope),
        group=group,
        summary=notes.summary(step),
        failed=step.error is not None,
        has_tool_error=place in index.tool_errors,
        has_handled_error=bool(step.handled_errors),
        printed=place in index.printed,
        start=start,
        seconds=seconds,
        tokens=spending.tokens or None,
        bill=None if spending is NOTHING else bill_of(spending),
    )


def totals(index: TimelineIndex) -> Totals:
    return Totals(
        tool_errors=sum(index.tool_errors.values()),
        seconds=index.seconds,
        tokens=index.total.tokens,
        bill=bill_of(index.total),
    )


def context_uses(index: TimelineIndex) -> list[ContextUse]:
    return [ContextUse(path=path, key=key, access=access) for path, key, access in index.context]


def step_detail(step: Step, place: int, values: ValueHandles, host: Host) -> StepDetail:
    said, error, with_cell_names = step.notes, step.error, partial(_with_cell_names, host)
    return StepDetail(
        step=place,
        name=printable(step.name),
        input=[values.entry(port, value) for port, value in step.frozen_input.children(0, MOST_KEYS)],
        output=None if step.frozen_output is None else values.value(step.frozen_output),
        route=_route(step),
        printed=notes.printed(said),
        streamed=notes.streamed(said),
        changes=values.changed_entries(step.changes),
        traceback=error and with_cell_names((error.traceback or error.message)[-LONGEST_TEXT:]),
        handled=[
            with_cell_names(f"{each.message[:LONGEST_TEXT]}\n\n{each.traceback[-LONGEST_TEXT:]}")
            for each in step.handled_errors
        ],
        model_calls=[*map(notes.model_call, step.model_calls)],
        tool_calls=[notes.tool_call(call, values, with_cell_names) for call in step.tool_calls],
        attempts=notes.attempts(said),
    )


def graph_state(run: RunView, scope: Address, version: int, values: ValueHandles, *, with_writers: bool) -> GraphState:
    keys = []
    for key, (before, after) in list(run.state_changes(scope, version).items())[:MOST_KEYS]:
        writer = run.last_write(key, scope, version) if with_writers else None
        keys.append(
            StateKey(
                entry=values.changed_entry(key, before, after),
                length=after.length if after and after.kind in ("list", "tuple", "set", "dict") else None,
                writer=writer and Writer(step=run.place_in_timeline(writer), name=printable(writer.name)),
            )
        )
    current = run.renamings.address(scope, version)
    return GraphState(graph=current.path, name=printable(str(current)), keys=keys)


def _with_cell_names(host: Host, traceback: str) -> str:
    def named(found: re.Match[str]) -> str:
        cell = host.cell_of(found[1])
        return f"Cell {cell.number}," if cell and cell.number else found[0]

    return printable(re.sub(r'File "([^"\n]+)",', named, traceback))


def _own_name(address: Address) -> str:
    return str(Address(address[-1:]))


def _route(step: Step) -> str | None:
    if step.is_edited:
        return "This output was typed in. The node was not called."
    if step.route is None or not step.route.why:
        return None
    if step.route.why.startswith("on "):
        return printable(f"Reached from {step.route.source}, by its error edge {step.route.why}.")
    why = "no condition held" if step.route.why == "else" else f"{step.route.why} held"
    return printable(f"Reached from {step.route.source}, because {why}.")
