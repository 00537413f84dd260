"""RowMaker: how `run_many` gets a `Target` for each row of a data set, whichever engine runs it."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from designer.debug.target import Target
from designer.engine.recording.row_identity import FunctionDigests
from designer.graph import Graph
from designer.runs.budget import Budget
from designer.store import History, Store


class Place(NamedTuple):
    """Where a row's run is stored."""

    store: Store
    run_id: str
    partition: str


class RowMaker(Protocol):
    """A graph with its options. Rows ask for their targets from several threads at once."""

    code: object
    graph: Graph
    budget: Budget
    """Shared by all the rows."""
    input_keys: Collection[str] = ()
    """A column with one of these names goes in as a dict with that key, and not as a bare value."""

    def debug_options(self) -> dict[str, object]:
        """What `Debugger` and `Debugger.open` need to go on with a row."""

    def settings(self) -> str:
        """A digest of what decides a result, apart from the input and the code."""

    def functions(self) -> FunctionDigests: ...

    def begin(self, input: object, place: Place | None) -> Target:
        """Without a place, the run is recorded in memory."""

    def resume(self, input: object, place: Place, *, afresh: bool) -> Target:
        """`afresh` begins again on a new branch. Otherwise a run that no longer fits is a `ResumeError`."""

    def note_functions(self, target: Target, functions: FunctionDigests) -> None:
        """They are saved with the row's next version."""

    def reopen(self, history: History) -> Target:
        """A run that was recorded in memory, at its latest version."""
