"""Results: the rows of one `run_many`, which can be read while they come in."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, overload

from designer.batch.comparing import ResultsComparison
from designer.batch.flat import flat_rows
from designer.batch.row import Edge, Row
from designer.batch.scoring import Scorers, Scoring
from designer.batch.showing import ShownAsTable
from designer.batch.totals import Totals
from designer.engine.parallel.rows import run_rows
from designer.errors import UsageError
from designer.graph import Graph
from designer.runs.address import NodePath

if TYPE_CHECKING:
    import pandas


class Results(Sequence[Row], ShownAsTable):
    """What `run_many` returns: a sequence with a `Row` for each input, in order. A notebook shows it as a table.

    Any thread may read it while it fills, and sees the rows that are done.
    """

    def __init__(
        self, code: object, graph: Graph, total: int, score_names: Sequence[str] = (), first_state: object = None
    ) -> None:
        self.schema, self.graph = code, graph
        """What was run, and its structure."""
        self.first_state = first_state
        """The `state` that every row began with."""
        self.total = total
        """How many rows there will be."""
        self.score_names = tuple(score_names)
        self.is_running = True
        self._arrived: list[Row] = []
        self._in_order: list[Row] = []
        self._listeners: list[Callable[[Row | None], None]] = []

    def __len__(self) -> int:
        return len(self._arrived)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        return self._rows()[index]

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows())

    def __repr__(self) -> str:
        counts = Counter(row.status for row in self)
        text = ", ".join(f"{count:,} {status}" for status, count in counts.items()) or "no rows"
        totals = self.totals
        for name, mean in totals.scores.items():
            of_some = "" if totals.scored[name] == totals.rows else f" over {totals.scored[name]:,}"
            text += f"; no {name}" if mean is None else f"; {name} {mean:.3g}{of_some}"
        return f"<Results: {text}>"

    @property
    def outputs(self) -> list[Any]:
        """Each row's output, with None for a row that failed."""
        return [row.output for row in self]

    @property
    def failed(self) -> list[Row]:
        """The rows that failed. Each has its `error`."""
        return [row for row in self if row.status == "failed"]

    @property
    def totals(self) -> Totals:
        """The counts, mean scores, cost and time of all the rows."""
        return Totals.of(self._rows(), self.score_names)

    @property
    def edge_counts(self) -> Counter[Edge]:
        """How many rows took each edge. A row that loops counts once."""
        return Counter(edge for row in self for edge in row.edges)

    @property
    def failure_counts(self) -> Counter[NodePath]:
        """How many rows failed at each node."""
        return Counter(row.failed_at for row in self if row.failed_at)

    def compare(self, other: "Results") -> ResultsComparison:
        """What has changed from these rows to the `other` ones."""
        if not isinstance(other, Results):
            raise UsageError(f"compare takes what another run_many returned, not a {type(other).__name__}.")
        return ResultsComparison(self, other)

    def scored(self, score: Scorers, *, concurrency: int = 8) -> "Results":
        """The same rows, scored afresh by `score`, which is as for `run_many`. No node runs."""
        scoring = Scoring(score)
        again = Results(self.schema, self.graph, len(self), scoring.names, self.first_state)

        def work(row: Row, stopping: object) -> Row:
            return scoring.scored(replace(row, score=None, score_errors={}, judging=Row.judging))

        run_rows([(None, partial(work, row)) for row in self], concurrency, again.add)
        again.close()
        scoring.warn_of_errors(again)
        return again

    def to_frame(self) -> "pandas.DataFrame":
        """The data set's columns, then each row's output, scores, cost and time. This needs pandas."""
        import pandas

        return pandas.DataFrame(flat_rows(self, self.score_names), index=[row.index for row in self])

    # Filling

    def listen(self, callback: Callable[[Row | None], None]) -> None:
        """Call back with each row as it is added, and with None when no more will come. It must be quick."""
        self._listeners.append(callback)

    def add(self, row: Row) -> None:
        self._arrived.append(row)
        for listener in self._listeners:
            listener(row)

    def close(self) -> None:
        self.is_running = False
        while self._listeners:
            self._listeners.pop(0)(None)

    def _rows(self) -> list[Row]:
        rows = self._in_order
        if len(rows) != len(self._arrived):
            rows = self._in_order = sorted(self._arrived, key=lambda row: row.index)
        return rows
