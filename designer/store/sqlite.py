"""The embedded store: one SQLite file, shared safely by threads and processes.

An ordinary commit is a single INSERT into a single b-tree. A run's status and time are those of its last record.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from designer.errors import UsageError
from designer.store.base import Run, Store
from designer.store.errors import StoreError
from designer.store.serializers import Serializer
from designer.store.sqlite_file import FAULTS, SQLiteFile, transaction

_RECORDS_OF_RUN = "BETWEEN key << 32 AND (key << 32) + 0xFFFFFFFF"
_RUNS = f"""
    SELECT run_id, part, graph, token, format, created,
           ifnull(time, created), ifnull(status, 'new'), ifnull((id & 0xFFFFFFFF) + 1, 0)
    FROM runs LEFT JOIN records ON id = (SELECT max(id) FROM records WHERE id {_RECORDS_OF_RUN})"""
_KEY = "(SELECT key FROM runs WHERE token = ?)"
# Without its run, or the record before it, a record has no status and is ignored. INSERT ... SELECT would say that
# more plainly, but makes a temporary table each time. Parameters bind more slowly by name.
_APPEND = f"""
    INSERT OR IGNORE INTO records VALUES (({_KEY} << 32) + ?, (
        SELECT ? FROM runs WHERE token = ? AND (? = 0 OR EXISTS (SELECT 1 FROM records WHERE id = (key << 32) + ? - 1))
    ), ?, ?)"""


class SQLiteStore(Store):
    """Keep runs in a file, which any thread or process of one machine may use.

    >>> from designer import Define, V
    >>> from designer.store import SQLiteStore
    >>> with Define("order", type="decision") as Order:
    ...     V("ask", lambda item: f"How many {item}?", inputs=["Start"], outputs=["count"])
    ...     V("count", int, is_break=True, outputs=["End"])
    >>> store = SQLiteStore("runs.db")
    >>> Order.create(store, run_id="order-17").run_all("mugs")
    'How many mugs?'
    >>> Order.resume(store, "order-17").run_all("3")
    3

    The file is made, with its folders, unless `create` is false. `serializer` is a `JsonSerializer` by default.
    `timeout` is how many seconds to wait for another writer. With ``synchronous="full"`` every step waits for the disk,
    and so survives a power cut as well as a crash.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        serializer: Serializer | None = None,
        synchronous: Literal["normal", "full"] = "normal",
        timeout: float = 10.0,
        create: bool = True,
    ) -> None:
        super().__init__(serializer)
        if os.fspath(path) in ("", ":memory:"):
            raise UsageError(f"SQLiteStore needs the path of a file, not {path!r}. MemoryStore() keeps runs in memory.")
        if synchronous.lower() not in ("normal", "full"):
            raise UsageError(f"synchronous must be 'normal' or 'full', not {synchronous!r}.")
        self.path = Path(path).expanduser().absolute()
        self._file = SQLiteFile.shared(self.path, synchronous.lower(), timeout)
        with self._file.using(create=create):
            pass

    def __repr__(self) -> str:
        return f"SQLiteStore({str(self.path)!r})"

    def add_run(self, run: Run) -> bool:
        row = run.run_id, run.partition, run.graph, run.token, run.format, run.created.timestamp()
        with self._file.using() as db:
            return db.execute("INSERT OR IGNORE INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).rowcount == 1

    def find_run(self, run_id: str, partition: str | None = None) -> Run | None:
        with self._file.using() as db:
            rows = db.execute(f"{_RUNS} WHERE run_id = ? AND ifnull(part, x'') = ifnull(?, x'')", (run_id, partition))
            return next(map(_run, rows.fetchall()), None)

    def all_runs(self) -> list[Run]:
        with self._file.using() as db:
            return list(map(_run, db.execute(_RUNS)))

    def remove_run(self, run: Run) -> None:
        with self._file.using() as db, transaction(db):
            for (key,) in db.execute("SELECT key FROM runs WHERE token = ?", (run.token,)).fetchall():
                db.execute("DELETE FROM records WHERE id >= ? AND id < ?", (key << 32, key + 1 << 32))
                db.execute("DELETE FROM blobs WHERE run = ?", (key,))
                db.execute("DELETE FROM runs WHERE key = ?", (key,))

    def append(
        self, run: Run, number: int, record: bytes, blobs: Mapping[str, bytes], status: str, time: float
    ) -> None:
        row = run.token, number, status, run.token, number, number, time, record
        if blobs:
            with self._file.using() as db, transaction(db):
                if added := db.execute(_APPEND, row).rowcount:
                    rows = ((run.token, digest, data) for digest, data in blobs.items())
                    db.executemany(f"INSERT OR IGNORE INTO blobs VALUES ({_KEY}, ?, ?)", rows)
        else:
            with self._file.lock:  # `using`, spelt out to spare each step of a run a generator
                try:
                    db = self._file.connection_for_step(time) if status == "running" else self._file.connection()
                    added = db.execute(_APPEND, row).rowcount
                except FAULTS as error:
                    raise self._file.explain(error) from error
        if not added:
            raise self.conflict(run, number)

    def read(self, run: Run, start: int = 0) -> list[bytes]:
        query = """SELECT data FROM runs JOIN records ON id BETWEEN (key << 32) + ? AND (key << 32) + 0xFFFFFFFF
                   WHERE token = ? ORDER BY id"""
        with self._file.using() as db:
            return [data for (data,) in db.execute(query, (start, run.token))]

    def read_range(self, run: Run, start: int, stop: int) -> dict[int, bytes]:
        query = """SELECT id & 0xFFFFFFFF, data FROM runs JOIN records ON id >= (key << 32) + ? AND id < (key << 32) + ?
                   WHERE token = ?"""
        with self._file.using() as db:
            return dict(db.execute(query, (start, stop, run.token)).fetchall())

    def set_format(self, run: Run, format: int) -> bool:
        with self._file.using() as db:
            db.execute("UPDATE runs SET format = ? WHERE token = ?", (format, run.token))
        return True

    def read_blob(self, run: Run, digest: str) -> bytes | None:
        query = f"SELECT data FROM blobs WHERE run = {_KEY} AND digest = ?"
        with self._file.using() as db:
            rows = db.execute(query, (run.token, digest)).fetchall()
            return rows[0][0] if rows else None

    def claim_run(self, run: Run) -> bool:
        return self._file.claim(run.token)

    def release_run(self, run: Run) -> None:
        self._file.release(run.token)

    def is_running(self, run: Run) -> bool:
        with self._file.using() as db:
            return self._file.claims.is_taken(db, run.token)

    @contextmanager
    def batching(self) -> Iterator[None]:
        token = os.urandom(12).hex()  # Of no run. Any claim keeps the file open.
        try:
            with suppress(StoreError):  # Rows that are finished can still be read, and the others will say why not.
                self._file.claim(token)
            yield
        finally:
            self._file.release(token)

    def close(self) -> None:
        self._file.close()


def _run(row: tuple[Any, ...]) -> Run:
    run_id, partition, graph, token, format, created, updated, status, versions = row
    created, updated = datetime.fromtimestamp(created, UTC), datetime.fromtimestamp(updated, UTC)
    return Run(run_id, partition, graph, token, format, created, updated, status, versions)
