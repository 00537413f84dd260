"""Row: how one input of a data set fared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from designer.debug import Debugger
from designer.runs.address import NodePath
from designer.runs.question import Question
from designer.runs.spending import NOTHING, Spending

Edge = tuple[NodePath, str, str]
"""The path of the nested graph that it is in, which is empty for the outermost, then its source and its target."""
Score = bool | int | float | None
ONLY_SCORE = "score"
"""The name of a scorer that was given by itself, and not in a dict."""


class Costed:
    spending: Spending
    judging: Spending

    @property
    def cost(self) -> float | None:
        """What the model calls cost, in dollars. None if a price is unknown: `spending` then has the known part."""
        return None if self.spending.is_partial else self.spending.spent

    @property
    def judge_cost(self) -> float | None:
        """What the scorers' own model calls cost, in dollars. It is no part of `cost`."""
        return None if self.judging.is_partial else self.judging.spent

    @property
    def tokens(self) -> int:
        """How many tokens the model calls used, in and out."""
        return self.spending.tokens


@dataclass(frozen=True)
class Row(Costed):
    """How one input of `run_many` fared. Its `status` is "finished", "waiting" or "failed".

    - `index` is its place among the inputs. `input` is what the graph got, and `data` has all the row's columns.
    - `output` and `state` are what the run ended with. A row that waits has `questions`, and its output is the first
      one's value. A row that failed has an `error`, and the path of the node at fault as `failed_at`.
    - `score` is what the scorer gave, or a dict if there are several. `score_errors` has what any of them raised.
    - `path` lists the nodes that ran, in order, and `seconds` is for how long at least one of them was running.
    - `run_id` is its name in the store, if there is one.
    """

    index: int
    input: Any
    status: Literal["finished", "waiting", "failed"]
    output: Any = None
    error: Exception | None = None
    state: Any = field(default=None, repr=False)
    run_id: str | None = field(default=None, repr=False)
    """Its id in the store, if there is one."""
    _open: Callable[[bool | None], Debugger] | None = field(default=None, repr=False, compare=False)
    questions: Sequence[Question] = field(default=(), repr=False)
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """All the columns of the data set's row. Empty if the data set is a list of plain inputs."""
    score: Any = None
    """What the scorer gave, or for a dict of scorers a dict. A score that is missing is None."""
    score_errors: Mapping[str, Exception] = field(default_factory=dict, repr=False)
    spending: Spending = field(default=NOTHING, repr=False)
    judging: Spending = field(default=NOTHING, repr=False)
    """The model calls of its scorers, which are no part of `spending`."""
    seconds: float = field(default=0.0, repr=False, compare=False)
    """For how long at least one of its nodes was running."""
    path: tuple[str, ...] = field(default=(), repr=False)
    """The nodes whose steps succeeded, in order. A nested one is spelt "outer.inner"."""
    edges: frozenset[Edge] = field(default=frozenset(), repr=False)
    failed_at: NodePath | None = field(default=None, repr=False)
    """None also for a failure that is no node's, such as an input that the store refused."""

    @property
    def scores(self) -> Mapping[str, Score]:
        """By the scorer's name, however the scorers were given."""
        if isinstance(self.score, dict):
            return self.score
        return {} if self.score is None else {ONLY_SCORE: self.score}

    def debug(self, *, from_start: bool | None = None) -> Debugger:
        """Open this row in a `Debugger`, and run nothing. Give that to `Designer` to see it.

        ``from_start=False`` opens its own run where it stopped, and True a new run of its input, paused before Start.
        The default is its own run if `run_many` was given `input`, `score` or `store`, and otherwise a new one.
        """
        assert self._open is not None
        return self._open(from_start)
