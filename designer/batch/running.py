"""`run_many`: each row of a data set is a `Target`, which is advanced to its end and then measured and scored."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from threading import Event
from typing import Any

from designer.batch.columns import Columns, Example, examples_in
from designer.batch.keeping import Keeper, ShelvedRuns, StoredRuns, new_run
from designer.batch.measuring import Measurer
from designer.batch.results import Results
from designer.batch.row import Row
from designer.batch.scoring import Scorers, Scoring
from designer.debug import Debugger
from designer.debug.breakpoints import Stop
from designer.debug.target import NextCall, Note, StopRule, Target
from designer.engine.parallel.rows import run_rows
from designer.errors import UsageError
from designer.notebook import in_notebook
from designer.runs.address import ROOT, Address
from designer.runs.requests import ROW, setting
from designer.runs.trace import Trace
from designer.store import open_store
from designer.targets import rows_of
from designer.targets.rows import RowMaker

MOST_TRACEBACKS = 100
"""A traceback keeps its row's whole run in memory. The failed step has it as text in any case."""


def run_many(
    graph: object,
    inputs: Iterable[object],
    *,
    input: Columns | None = None,
    score: Scorers | None = None,
    concurrency: int = 8,
    state: object = None,
    store: Any = None,
    partition: str | None = None,
    progress: bool = True,
    redo: bool = False,
    **options: Any,
) -> Results:
    """Run each input through a schema or a compiled LangGraph graph. A row's failure stops no other.

    >>> from designer import Define, V
    >>> from designer.batch import run_many
    >>> with Define("voice") as Voice:
    ...     V("shout", str.upper, inputs=["Start"], outputs=["End"])
    >>> rows = [{"text": "hi", "expected": "HI"}, {"text": "bye", "expected": "Bye"}]
    >>> results = run_many(Voice, rows, input="text", score=lambda row: row.output == row.data["expected"])
    >>> results.outputs, results.totals.score
    (['HI', 'BYE'], 0.5)

    - `inputs` are plain inputs, or rows of a data set. `input` names the column, or columns, that the graph gets.
    - `score` is a function of a finished `Row`, sync or async, or a dict of such functions.
    - `concurrency` rows run at a time, and each begins with `state`. ``progress=False`` hides the progress.
    - With a `store`, calling this again repeats no finished row or step. The rows are kept under `partition`, by
      default the graph's name. If a prompt, `state` or `overrides` has changed, they are all run afresh. If only a
      function's code has, the stored rows are used with a warning, unless you give `redo`.
    - `max_cost` is a limit in dollars for all the rows together, stored ones too.
    - The other `options` are `executor`, `hooks`, `max_steps` and `overrides`, as for `DiagramSchema.create`. For
      LangGraph they are `config`, `context` and `use_async`.
    """
    if type(concurrency) is not int or concurrency < 1:
        raise UsageError(f"concurrency is a whole number from 1, not {concurrency!r}.")
    scoring, maker = Scoring(score), rows_of(graph, state, options)
    examples = examples_in(inputs, [input] if isinstance(input, str) and input in maker.input_keys else input)
    keeper: Keeper
    if store is None:
        keeper = ShelvedRuns(maker)
    else:
        values = [example.input for example in examples]
        keeper = StoredRuns(maker, open_store(store), partition or maker.graph.name, values, redo=redo)
    job = _Job(maker, keeper, scoring, debugs_from_start=input is None and score is None and store is None)
    results = Results(maker.code, maker.graph, len(examples), scoring.names, state)
    rows = [(job.key(index), partial(job.run, index, example)) for index, example in enumerate(examples)]
    with keeper.batching(), _progress_shown(results) if progress else nullcontext():
        try:
            run_rows(rows, concurrency, results.add)
        finally:
            results.close()
    keeper.warn_of_old_rows()
    scoring.warn_of_errors(results)
    return results


@contextmanager
def _progress_shown(results: Results) -> Iterator[None]:
    from tqdm.auto import tqdm  # It is slow to import, and the editor needs this package only for data sets.

    with tqdm(total=results.total, desc=results.graph.name, unit="row") as bar:
        failures = count(1)

        def show(row: Row | None) -> None:
            if row is not None:
                if row.status == "failed":
                    bar.set_postfix(failed=next(failures), refresh=False)
                bar.update()

        results.listen(show)
        if in_notebook():
            results._ipython_display_()
            bar.unpause()  # The time that it took to load the table is not the rows'.
        yield


@dataclass(frozen=True)
class _Job:
    maker: RowMaker
    keeper: Keeper
    scoring: Scoring
    debugs_from_start: bool
    """The default of `Row.debug`. Programs written for the first release count on it."""
    measurer: Measurer = field(default_factory=Measurer)
    failures: Iterator[int] = field(default_factory=count)

    def key(self, index: int) -> tuple[str, str] | None:
        place = self.keeper.place(index)
        return place and (place.partition, place.run_id)

    def run(self, index: int, example: Example, stopping: Event) -> Row:
        row = self._unscored(index, example, stopping)
        if row.error is not None and next(self.failures) >= MOST_TRACEBACKS:
            _drop_tracebacks(row.error)
        return row if stopping.is_set() else self.scoring.scored(row)

    def _unscored(self, index: int, example: Example, stopping: Event) -> Row:
        target, place = None, self.keeper.place(index)
        try:
            with setting(ROW, index):
                target = self.keeper.target(index, example.input)
                outcome = _advanced(target, stopping)
        except Exception as error:
            call = target and target.position.next_call
            outcome = {"status": "failed", "error": error, "failed_at": call and call.address.path}
        if target is not None:
            with suppress(Exception):  # A state that its class refuses may be the very reason why the row failed.
                outcome["state"] = target.position.state(ROOT)
            outcome |= self.measurer.measures(target)
        opener = self._opener(example.input, self.keeper.opener(index, example.input, target))
        return Row(index, example.input, run_id=place and place.run_id, _open=opener, data=example.data, **outcome)

    def _opener(self, input: object, open_own_run: Callable[[], Debugger]) -> Callable[[bool | None], Debugger]:
        def opened(from_start: bool | None) -> Debugger:
            is_new = self.debugs_from_start if from_start is None else from_start
            return new_run(self.maker, input) if is_new else open_own_run()

        return opened


def _advanced(target: Target, stopping: Event) -> dict[str, Any]:
    position = target.position
    if position.next_call is not None:
        with position.history.ownership.held():
            target.advance(_UntilStopped(stopping))
    elif position.error is not None:
        raise position.error
    questions = position.questions
    status = "finished" if position.next_call is None and not questions else "waiting"
    return {"status": status, "output": position.output, "questions": questions}


class _UntilStopped(StopRule):
    def __init__(self, stopping: Event) -> None:
        self._stopping = stopping

    def admits(self, call: NextCall) -> bool:
        return not self._stopping.is_set()

    def reaches(self, address: Address) -> bool:
        return not self._stopping.is_set()

    def request(self, stop: Stop) -> None:
        """A graph's own breakpoints are for a debugger."""

    def saw(self, trace: Trace) -> None:
        return

    def around_code(self, address: Address, note: Note | None = None) -> AbstractContextManager[None]:
        return nullcontext()


def _drop_tracebacks(error: BaseException) -> None:
    chain: list[BaseException] = [error]
    for each in chain:
        each.__traceback__ = None
        links = each.__cause__, each.__context__, *(each.exceptions if isinstance(each, BaseExceptionGroup) else ())
        chain += [link for link in links if link is not None and link not in chain]
