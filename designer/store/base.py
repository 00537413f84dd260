"""The protocol of a store: for each run, an append-only log of opaque records, and blobs by hash."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from types import EllipsisType
from typing import Self

from designer.errors import choices, listing
from designer.store.errors import ConflictError, StoreError, UnknownRunError
from designer.store.serializers import JsonSerializer, Serializer


@dataclass(frozen=True, slots=True)
class Run:
    """An entry in a store's list of runs, as it was when it was looked up. To go on with it, use `Schema.resume`.

    It has the `run_id` and `partition`, the name of its `graph`, the times when it was `created` and `updated`, its
    last saved `status`, such as "waiting" or "finished", and its number of `versions`.
    """

    run_id: str
    partition: str | None
    graph: str
    token: str
    """Unique for all time, unlike the id, which can be used again once its run is deleted."""
    format: int
    created: datetime
    updated: datetime
    status: str = "new"
    versions: int = 0


def run_name(run_id: str, partition: str | None) -> str:
    return f"run {run_id!r}" + ("" if partition is None else f" in partition {partition!r}")


_claims: dict[str, object] = {}
"""By token, for stores that have no claims of their own."""


class Store(ABC):
    """Where runs are kept. A store may be used from any thread.

    To write your own, implement the abstract methods and test them with `designer.store.contract.StoreContract`.
    If processes share it, also override `claim_run`, `release_run` and `is_running`, which here see only this process.
    """

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        # A subclass that reads in its own way, perhaps to decrypt, must not be passed by.
        if "read" in vars(cls) and "read_range" not in vars(cls):
            cls.read_range = Store.read_range  # type: ignore[method-assign]

    def __init__(self, serializer: Serializer | None = None) -> None:
        self.serializer = serializer or JsonSerializer()

    @abstractmethod
    def add_run(self, run: Run) -> bool:
        """Add a run with an empty log. False, changing nothing, if its id is taken in its partition."""

    @abstractmethod
    def find_run(self, run_id: str, partition: str | None = None) -> Run | None:
        """The run with this id, if there is one."""

    @abstractmethod
    def all_runs(self) -> list[Run]:
        """Every run, in any order."""

    @abstractmethod
    def remove_run(self, run: Run) -> None:
        """Remove the run that has this token, with its log and its blobs."""

    @abstractmethod
    def append(
        self, run: Run, number: int, record: bytes, blobs: Mapping[str, bytes], status: str, time: float
    ) -> None:
        """Add a record and its blobs, and set the run's status and time (in epoch seconds): all of it or none.

        Raises `self.conflict(run, number)` unless the run with this token has exactly `number` records.
        """

    @abstractmethod
    def read(self, run: Run, start: int = 0) -> list[bytes]:
        """The records from number `start` on."""

    @abstractmethod
    def read_blob(self, run: Run, digest: str) -> bytes | None:
        """The blob that was appended under this hash."""

    def read_range(self, run: Run, start: int, stop: int) -> dict[int, bytes]:
        """By their numbers, at least the records from `start` up to `stop`. Giving no others makes resuming quick."""
        return dict(enumerate(self.read(run)))

    def set_format(self, run: Run, format: int) -> bool:
        """Note that an older run goes on in a newer format, so that older releases refuse it. False if it cannot."""
        return False

    def claim_run(self, run: Run) -> bool:
        """Become the run's only owner, or return False if it has one. A dead process's claim must lapse by itself."""
        claim = object()
        return _claims.setdefault(run.token, claim) is claim

    def release_run(self, run: Run) -> None:
        """Give up a claim, from any thread. It must not raise because the store cannot be reached."""
        _claims.pop(run.token, None)

    def is_running(self, run: Run) -> bool:
        """Whether anyone owns the run now. Its `status` is only what was last saved, and stays after a crash."""
        return run.token in _claims

    @contextmanager
    def batching(self) -> Iterator[None]:
        """Many runs are about to follow each other, so whatever tidies up after one can wait for the last."""
        yield

    def close(self) -> None:  # noqa: B027
        """Let go of connections. A later use opens them again."""

    def runs(self, partition: str | EllipsisType | None = ...) -> list[Run]:
        """The runs of one partition, or by default of all, the most recently changed first."""
        runs = [run for run in self.all_runs() if partition is ... or run.partition == partition]
        return sorted(runs, key=lambda run: run.updated, reverse=True)

    def run(self, run_id: str, partition: str | None = None) -> Run:
        """The run with this id. Raises `UnknownRunError` if there is none."""
        if found := self.find_run(run_id, partition):
            return found
        runs = self.runs()
        if elsewhere := [run.partition for run in runs if run.run_id == run_id]:
            advice = f" That id is in another partition: pass partition={listing(elsewhere[:1])}."
        else:
            ids = [run.run_id for run in runs if run.partition == partition]
            advice = choices(run_id, ids, "The store" if partition is None else "The partition")
        raise UnknownRunError(f"{self!r} has no {run_name(run_id, partition)}.{advice}")

    def delete(self, run_id: str, partition: str | None = None) -> None:
        """Delete a run and all its versions. Raises `UnknownRunError` if there is none."""
        self.remove_run(self.run(run_id, partition))

    def conflict(self, run: Run, number: int) -> StoreError:
        """The error for a record that cannot be appended as `number`."""
        now = self.find_run(run.run_id, run.partition)
        name = run_name(run.run_id, run.partition)
        if now is None or now.token != run.token:
            return ConflictError(f"The {name} has been removed from {self!r}, so nothing more can be saved to it.")
        return ConflictError(
            f"Version {number} of {name} was not saved: the run has moved on. Another process or instance has taken "
            f"it to version {now.versions - 1} in {self!r}, where it is {now.status}. Nothing was overwritten. "
            "Resume the run, or refresh its debugger, to go on from what is stored."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"
