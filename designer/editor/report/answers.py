"""Ask beforehand all that the panes may ask about a run, of the same code that answers the widget."""

from itertools import permutations

from designer.editor.previews.summary import clip, inline
from designer.editor.protocol.history import BranchComparison, ModelCallView, Moment
from designer.editor.protocol.report import (
    Report,
    ReportedBranch,
    ReportedComparison,
    ReportedDifference,
    ReportedStep,
)
from designer.editor.protocol.run import RunState
from designer.editor.protocol.values import ChatLine, Difference, DiffLine
from designer.editor.report.graphs import pictures
from designer.editor.report.hiding import Hider
from designer.editor.report.packing import Packer
from designer.editor.report.subject import Subject
from designer.editor.report.values import KeptValues
from designer.editor.run import recorded
from designer.editor.run.comparing import side_by_side
from designer.editor.run.conversation_pane import line_view
from designer.editor.run.status import trail
from designer.editor.run.timeline_index import TimelineIndex
from designer.host import current_host
from designer.runs.address import ROOT, Address
from designer.runs.comparison import compare
from designer.runs.conversation import Conversation
from designer.runs.renames import Renaming
from designer.runs.view import RunView, take

_STEPS_AT_EACH_END = 500
_MOST_MESSAGES = 400
_MOST_BRANCHES_PAIRED = 6
"""With more, each is compared only with the branch that the report opens on."""
_MOST_STEPS_DIFFED = 30
_MOST_DIFF_LINES = 300
_SAME_NAMES = Renaming()

_CLIPPED = "Some values are too large to be here in full. Each says so where it is cut."
_HIDDEN = "Texts that may be keys or passwords are hidden."
_STEPS_LEFT_OUT = f"Only the first and last {_STEPS_AT_EACH_END} steps of a branch have their details and state."


class Answers:
    def __init__(self, subject: Subject, hider: Hider, packer: Packer) -> None:
        self._subject, self._hider, self._packer = subject, hider, packer
        self._values = KeptValues()
        run = RunView(hider.copy_of(subject.history), renamings=subject.renamings)
        self._runs = {name: run.at(end.version) for name, end in subject.ends.items()}
        self._steps: dict[int, ReportedStep] = {}
        """By version, since branches share their first steps."""

    def report(self) -> Report:
        subject = self._subject
        branches = [*map(self._branch, self._runs)]
        comparisons = [*map(self._comparison, self._pairs())]
        diffed = dict.fromkeys(pair for each in comparisons for pair in _worth_a_diff(each.comparison))
        differences = [self._difference(*pair) for pair in diffed]
        taken = {edge: why for run in self._runs.values() for edge, why in run.edges.items()}
        graphs = list(pictures(subject.description, taken))
        self._packer.add([graphs, branches, comparisons, differences])
        values = self._values.opened(self._packer)
        applies = {
            _HIDDEN: self._hider.has_hidden,
            _CLIPPED: self._values.is_clipped,
            _STEPS_LEFT_OUT: any(step is None for branch in branches for step in branch.steps),
        }
        return Report(
            name=subject.description.graph.name,
            notes=[*subject.notes, *(note for note, is_so in applies.items() if is_so)],
            graphs=graphs,
            branch=subject.branch,
            branches=branches,
            comparisons=comparisons,
            differences=differences,
            values=values,
        )

    def _branch(self, name: str) -> ReportedBranch:
        run, end = self._runs[name], self._subject.ends[name]
        timeline = run.timeline
        index, conversation = TimelineIndex(timeline, run.renamings), Conversation(timeline)
        index.update(timeline)
        conversation.update(timeline)
        left_out = range(_STEPS_AT_EACH_END, len(timeline) - _STEPS_AT_EACH_END)
        place = len(timeline) - 1 if timeline else None
        is_inside = timeline and end.status != "finished" and timeline[-1].scope in run.states()
        # In order, so that a value which grows takes only the room of what each step adds.
        steps = [None if at in left_out else self._step(run, index, at) for at in range(len(timeline))]
        return ReportedBranch(
            state=self._state(name),
            rows=[recorded.trace_row(index, row) for row in index.outline.rows((), None, "")],
            totals=recorded.totals(index),
            end=self._moment(run, index, place, timeline[-1].scope if is_inside else ROOT),
            steps=steps,
            conversation=[line_view(line, timeline[line.step]) for line in conversation.lines],
        )

    def _state(self, name: str) -> RunState:
        run, end = self._runs[name], self._subject.ends[name]
        last = run.last_step() if end.status == "finished" else None
        failed = (step for step in reversed(run.timeline) if step.has_failed)
        failure = next(failed, None) if end.status == "failed" else None
        node = None if end.status == "finished" else end.node or (failure and failure.path)
        message = end.status.capitalize() + (f" at {'.'.join(node)}" if node else "")
        if end.status == "waiting" and end.question is not None:
            message += f": {inline(self._hider.record(end.question))}"
        number = list(self._runs).index(name)
        return RunState(
            status=end.status,
            message=message,
            timeline=number,
            revision=number,
            steps=len(run.timeline),
            node=node,
            trail=trail(run.visits, take(run.edges.copy(), end.routes), _SAME_NAMES),
            output=last and last.frozen_output and self._values.value(last.frozen_output),
            failure=failure and failure.error and clip(failure.error.message, 2_000),
            branch=name,
            branches=list(self._runs),
        )

    def _step(self, run: RunView, index: TimelineIndex, place: int) -> ReportedStep:
        step = index.timeline[place]
        if step.version not in self._steps:
            then = run.at(step.version)
            past = {
                "node": run.renamings.path(step.path, step.version),
                "trail": trail(then.visits, then.edges, _SAME_NAMES),
            }
            detail = recorded.step_detail(step, place, self._values, current_host())
            self._steps[step.version] = ReportedStep(
                detail=detail.model_copy(update={"model_calls": [*map(_shortened, detail.model_calls)]}),
                moment=self._moment(then, index, place, step.scope).model_copy(update=past),
            )
        return self._steps[step.version]

    def _moment(self, run: RunView, index: TimelineIndex, place: int | None, scope: Address) -> Moment:
        scopes = [scope.outermost(depth) for depth in reversed(range(len(scope) + 1))]
        return Moment(
            step=place,
            stopped_after=None,
            node=None,
            states=[recorded.graph_state(run, each, run.version, self._values, with_writers=True) for each in scopes],
            next_name=None,
            next_input=None,
            trail=None,
            context=recorded.context_uses(index),
            outputs=[],
            usage=[] if place is None else [*index.usage.after(place, _SAME_NAMES)],
        )

    def _pairs(self) -> list[tuple[str, str]]:
        pairs = [*permutations(self._runs, 2), *((name, name) for name in self._runs)]
        return [pair for pair in pairs if len(self._runs) <= _MOST_BRANCHES_PAIRED or self._subject.branch in pair]

    def _comparison(self, names: tuple[str, str]) -> ReportedComparison:
        left, right = names
        found = compare(names, self._runs[left], self._runs[right])
        return ReportedComparison(left=left, right=right, comparison=side_by_side(found, slice(None), self._values))

    def _difference(self, left: int, right: int) -> ReportedDifference:
        found = self._values.difference(left, right)
        lines = [*map(self._whole_if_secret, found.lines[:_MOST_DIFF_LINES])]
        is_cut = len(lines) < len(found.lines) or (lines and found.note)
        note = "The rest is left out of this report." if is_cut else found.note
        return ReportedDifference(left=left, right=right, difference=Difference(lines=lines, note=note))

    def _whole_if_secret(self, line: DiffLine) -> DiffLine:
        """A key in a table or a `repr` is hidden only in the finished text, where it must be in one piece."""
        text = line.start + line.change + line.end
        return line if self._hider.shown(text) == text else DiffLine(side=line.side, start=text)


def _shortened(call: ModelCallView) -> ModelCallView:
    if (extra := len(call.messages) - _MOST_MESSAGES) <= 0:
        return call
    gap = ChatLine(role="…", text=f"{extra:,} of the messages are left out here. Conversation has them all.")
    return call.model_copy(update={"messages": [call.messages[0], gap, *call.messages[extra + 1 :]]})


def _worth_a_diff(comparison: BranchComparison) -> list[tuple[int, int]]:
    """The handles of the keys that differ, and of the first steps that do."""
    steps = [(row.result, row.counterpart) for row in comparison.left.rows if row.differs and row.counterpart]
    keys = [(key.left.handle, key.right.handle) for key in comparison.keys if key.left and key.right]
    return [*keys, *steps[:_MOST_STEPS_DIFFED]]
