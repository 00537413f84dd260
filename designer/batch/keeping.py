"""Where each row's run is: in the user's store, which may have it from an earlier call, or else on a `Shelf`."""

import sys
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

from designer.batch.shelf import Shelf
from designer.debug import Debugger
from designer.debug.driver import Driver
from designer.debug.target import Target
from designer.engine.recording.row_identity import FunctionDigests, changed_functions, first_release_ids, row_ids
from designer.errors import ChangedCodeWarning, listing
from designer.runs.errors import ResumeError
from designer.runs.view import RunView
from designer.store import History, Store
from designer.targets.rows import Place, RowMaker


class Keeper(Protocol):
    def place(self, index: int) -> Place | None:
        return None

    def target(self, index: int, input: object) -> Target:
        """The row's run, where it is to go on from."""

    def opener(self, index: int, input: object, target: Target | None) -> Callable[[], Debugger]:
        """Opens the row's own run. It must not keep the target alive, and a copy of the row shares it."""

    def batching(self) -> AbstractContextManager[None]:
        return nullcontext()

    def warn_of_old_rows(self) -> None:
        return


class ShelvedRuns(Keeper):
    def __init__(self, maker: RowMaker) -> None:
        self._maker, self._shelf = maker, Shelf()

    def target(self, index: int, input: object) -> Target:
        return self._maker.begin(input, None)

    def opener(self, index: int, input: object, target: Target | None) -> Callable[[], Debugger]:
        if target is None:
            return lambda: new_run(self._maker, input)
        take = self._shelf.put(target.position.history)
        return lambda: Debugger(Driver(self._maker.reopen(take())))


class StoredRuns(Keeper):
    def __init__(self, maker: RowMaker, store: Store, partition: str, inputs: list[object], *, redo: bool) -> None:
        self._maker, self._store, self._partition, self._redo = maker, store, partition, redo
        self._functions, self._ids = maker.functions(), row_ids(inputs, maker.settings())
        self._outdated: dict[int, FunctionDigests] = {}
        """For each stored row that was kept though other code made it, the nodes that have changed."""
        self._unverified: set[int] = set()
        """The rows that the first release stored, with no word of their settings or their code."""
        for index, former in enumerate(first_release_ids(inputs, store)):
            if not redo and store.find_run(former, partition) and not self._has(index):
                self._ids[index] = former
                self._unverified.add(index)
        for index in filter(self._has, range(len(inputs)) if maker.budget.limit is not None else ()):
            maker.budget.count_history(History.open(*self.place(index), hints=None))

    def place(self, index: int) -> Place:
        return Place(self._store, self._ids[index], self._partition)

    def target(self, index: int, input: object) -> Target:
        if self._has(index):
            target, changed = self._resumed(input, self.place(index))
        else:
            target, changed = self._maker.begin(input, self.place(index)), {}
        if changed:
            self._outdated[index] = changed
        if index not in self._unverified and target.position.next_call is not None:
            self._maker.note_functions(target, self._functions | changed)
        return target

    def opener(self, index: int, input: object, target: Target | None) -> Callable[[], Debugger]:
        position = target and target.position
        branch = position.history[position.version].branch if position else None
        return lambda: self._open(index, input, branch)

    def batching(self) -> AbstractContextManager[None]:
        return self._store.batching()

    def warn_of_old_rows(self) -> None:
        reasons = []
        if self._outdated:
            nodes = sorted({name for changed in self._outdated.values() for name in changed})
            reasons.append(f"The code of {listing(nodes)} has changed since {len(self._outdated):,} of them ran.")
        if count := len(self._unverified):
            reasons.append(
                f"An earlier release stored {count:,} of them, and noted no prompts, state or code to compare."
            )
        if reasons:
            text = f"run_many kept rows from the store. {' '.join(reasons)} To run those again, pass redo=True."
            caller: Any = sys._getframe()
            while caller.f_back and caller.f_globals.get("__name__", "").startswith("designer."):
                caller = caller.f_back
            # Unlike warn(), this says it every time.
            warnings.warn_explicit(text, ChangedCodeWarning, caller.f_code.co_filename, caller.f_lineno)

    def _has(self, index: int) -> bool:
        return self._store.find_run(self._ids[index], self._partition) is not None

    def _resumed(self, input: object, place: Place) -> tuple[Target, FunctionDigests]:
        """A row that is redone begins again in a new branch, so its earlier result stays in its history."""
        try:
            target = self._maker.resume(input, place, afresh=False)
        except ResumeError as error:
            if not self._redo:
                raise ResumeError(f"{error} run_many(..., redo=True) runs this row again.", error.node) from None
        else:
            changed = changed_functions(RunView(target.position.history).at(target.position.version), self._functions)
            if not (changed and self._redo):
                return target, changed
        return self._maker.resume(input, place, afresh=True), {}

    def _open(self, index: int, input: object, branch: int | None) -> Debugger:
        """On the row's own branch, though the run may have been redone on another since."""
        if not self._has(index):
            return new_run(self._maker, input)
        place, options = self.place(index), dict[str, Any](self._maker.debug_options())
        version = None if branch is None else History.open(*place, hints=None).head_of(branch)
        return Debugger.open(self._maker.code, *place, version=version, **options)


def new_run(maker: RowMaker, input: object) -> Debugger:
    """Paused before Start."""
    options: dict[str, Any] = maker.debug_options()
    return Debugger(maker.code, input, **options)
