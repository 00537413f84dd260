"""Find the model calls in a run's history that a retry or a rewind may reuse."""

from itertools import takewhile

from designer.runs import stored
from designer.runs.requests import EarlierCalls, in_order_of_reuse
from designer.runs.step import Step
from designer.runs.trace import ModelCall
from designer.runs.view import RunView
from designer.store import History

_STOPS = ("CostLimitError", "KeyboardInterrupt", "Cancelled")
_GIVEN_UP = ("CallAbandoned", "Dropped")
"""These happen only in the debugger, where a retry can choose to ask afresh."""


class Reuse:
    """Offers every call of the run, on any branch, that no step on the way to the present version has used.

    Those of the branches that ended at `heads` come first. Within a branch, steps that succeeded come in their order,
    and then attempts that failed, the latest first.
    """

    def __init__(self, *heads: int, only_failed: bool = False) -> None:
        """`only_failed` offers no more than the failed attempts on the way to `heads`."""
        self.heads, self.only_failed = heads, only_failed
        self._calls: dict[int, list[tuple[str, ModelCall]]] = {}

    def earlier_calls(self, run: RunView) -> EarlierCalls:
        history = run.history
        taken = {call["origin"] for number in run.steps.numbers for _, call in self._calls_at(run, number)}
        offered, read = [], set[int]()
        others = [] if self.only_failed else sorted(history.branches.values(), reverse=True)
        for head in (*self.heads, *others):
            line = [version for version in history.ancestry(head) if version.number not in read]
            read.update(version.number for version in line)
            steps = [version for version in reversed(line) if version.cause == "step" and not self.only_failed]
            for version in (*steps, *(version for version in line if version.cause == "error")):
                for step, call in self._calls_at(run, version.number):
                    if call["origin"] not in taken:
                        taken.add(call["origin"])
                        offered.append((step, call))
        return EarlierCalls(offered)

    def _calls_at(self, run: RunView, number: int) -> list[tuple[str, ModelCall]]:
        if number not in self._calls:
            self._calls[number] = []
            if stored.part_of(run.history[number], "notes") is not None:
                step = run.step(number)
                name = str(run.renamings.address(step.address, number))
                self._calls[number] = [(name, call) for call in calls_with_origins(step)]
        return self._calls[number]


def calls_with_origins(step: Step) -> list[ModelCall]:
    """In the order to reuse them. A reply and its reused copies have one origin."""
    calls = in_order_of_reuse(step)
    for place, call in calls:
        call.setdefault("origin", f"{step.version}.{place}")
    return [call for _, call in calls]


def was_cut_short(history: History, head: int) -> bool:
    """Whether the last attempt since the last step was ended from outside, so that its replies are not at fault."""
    return _ended_by(_failed_since_last_step(history, head), (*_STOPS, *_GIVEN_UP))


def paid_before_stop(history: History, head: int) -> dict[str, EarlierCalls]:
    """If `max_cost` or an interrupt has stopped the run since its last step, the replies that each call had got."""
    failed = _failed_since_last_step(history, head)
    if not _ended_by(failed, _STOPS):
        return {}
    return {
        step.name: EarlierCalls((step.name, call) for call in calls_with_origins(step)) for step in reversed(failed)
    }


def _failed_since_last_step(history: History, head: int) -> list[Step]:
    """The latest first."""
    since = takewhile(lambda each: each.cause not in ("step", "input", "answer"), history.ancestry(head))
    return [Step(history, each) for each in since if each.cause == "error"]


def _ended_by(failed: list[Step], error_types: tuple[str, ...]) -> bool:
    return bool(failed) and (error := failed[0].error) is not None and error.type in error_types
