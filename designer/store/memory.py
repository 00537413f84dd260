"""A store that lasts as long as the process."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from threading import RLock

from designer.store.base import Run, Store
from designer.store.serializers import Serializer


@dataclass
class _Log:
    run: Run
    records: list[bytes] = field(default_factory=list)
    blobs: dict[str, bytes] = field(default_factory=dict)


class MemoryStore(Store):
    """Keep runs in this process's memory. They are serialized as in any store, so what works here works there.

    Use it as you would a `SQLiteStore`, which has an example.
    """

    def __init__(self, *, serializer: Serializer | None = None) -> None:
        super().__init__(serializer)
        self._lock = RLock()
        self._logs: dict[tuple[str, str | None], _Log] = {}

    def _log(self, run: Run) -> _Log | None:
        log = self._logs.get((run.run_id, run.partition))
        return log if log and log.run.token == run.token else None

    def add_run(self, run: Run) -> bool:
        with self._lock:
            return self._logs.setdefault((run.run_id, run.partition), _Log(run)).run is run

    def find_run(self, run_id: str, partition: str | None = None) -> Run | None:
        log = self._logs.get((run_id, partition))
        return log.run if log else None

    def all_runs(self) -> list[Run]:
        with self._lock:
            return [log.run for log in self._logs.values()]

    def remove_run(self, run: Run) -> None:
        with self._lock:
            if self._log(run):
                del self._logs[run.run_id, run.partition]

    def append(
        self, run: Run, number: int, record: bytes, blobs: Mapping[str, bytes], status: str, time: float
    ) -> None:
        with self._lock:
            log = self._log(run)
            if log is None or len(log.records) != number:
                raise self.conflict(run, number)
            log.blobs.update(blobs)
            log.records.append(record)
            log.run = replace(log.run, status=status, updated=datetime.fromtimestamp(time, UTC), versions=number + 1)

    def read(self, run: Run, start: int = 0) -> list[bytes]:
        log = self._log(run)
        return log.records[start:] if log else []

    def read_range(self, run: Run, start: int, stop: int) -> dict[int, bytes]:
        log = self._log(run)
        return dict(enumerate(log.records[start:stop], start)) if log else {}

    def set_format(self, run: Run, format: int) -> bool:
        with self._lock:
            if log := self._log(run):
                log.run = replace(log.run, format=format)
        return True

    def read_blob(self, run: Run, digest: str) -> bytes | None:
        log = self._log(run)
        return log.blobs.get(digest) if log else None
