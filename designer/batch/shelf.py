"""Keep the runs of rows that have no store, compressed and mostly out of memory, for `Row.debug`.

A store refuses what another process could not read. These runs never leave the process, so their records are pickled,
and whatever those only refer to, such as a class or a client, stays in memory as it is.
"""

import pickle
import weakref
import zlib
from collections.abc import Callable
from functools import partial
from io import BytesIO
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import Any

from designer.errors import UsageError
from designer.store import History, Version
from designer.store.version import DELETED
from designer.values.frozen import Frozen

MOST_IN_MEMORY = 16_000_000
MOST_BYTES = 2_000_000_000
_RECORDS = ("designer.values.", "designer.runs.", "datetime.", "decimal.", "uuid.")
"""The modules whose objects are copied."""


class Shelf:
    """Its temporary file has no name, and goes with the last row that needs it."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(MOST_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._size = 0
        self._referred: dict[int, object] = {}
        self._lock = Lock()

    def put(self, history: History) -> Callable[[], History]:
        """Each call of what this returns gives a history of its own."""
        if self._size >= MOST_BYTES:
            return partial(_refuse, f"the rows before it had filled the {MOST_BYTES / 1e9:g} GB that are allowed")
        versions = list(map(_spelt_out, history))
        kept, pickled = (history.run_id, history.graph, history.status, versions), BytesIO()
        try:
            _Packer(pickled, self._referred).dump(kept)
        except (RecursionError, pickle.PicklingError):
            return partial(_rebuilt, *kept)
        packed = zlib.compress(pickled.getbuffer(), 1)
        with self._lock:
            start = self._size
            try:
                self._file.seek(start)
                self._file.write(packed)
                self._file.flush()
            except OSError as error:
                return partial(_refuse, f"its temporary file could not be written: {error.strerror}")
            self._size += len(packed)
        return partial(self._take, start, len(packed))

    def _take(self, start: int, length: int) -> History:
        with self._lock:
            self._file.seek(start)
            packed = self._file.read(length)
        return _rebuilt(*_Unpacker(BytesIO(zlib.decompress(packed)), self._referred).load())


def _spelt_out(version: Version) -> tuple[object, ...]:
    """Plain tuples are far quicker to pickle than slots, which equal them."""
    changes = {tuple(slot): None if entry == DELETED else entry for slot, entry in version.entries.items()}
    return version.time, version.parent, version.branch, version.cause, changes, version.named_entries, version.meta


def _rebuilt(run_id: str, graph: str, status: str, versions: list[Any]) -> History:
    history = History.create(None, run_id, None, graph)
    for time, *parts in versions:
        history.commit(*parts, status=status).time = time  # type: ignore[misc]
    return history


def _refuse(reason: str) -> History:
    raise UsageError(f"This row's run was not kept, because {reason}. To keep every run, give run_many a store.")


def _referred_to(key: int) -> None:
    """Stands in a pickle for the look-up that `_Unpacker` makes."""


class _Packer(pickle.Pickler):
    def __init__(self, file: BytesIO, referred: dict[int, object]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._referred = referred

    def reducer_override(self, value: object) -> Any:
        """Pickle does not ask this about Python's own scalars and containers."""
        if type(value) is Frozen and value.base is None:  # Pickle's own way with slots is slow.
            return Frozen, (value.shape, value.cls, value.parts(), value.detail)
        if value is _referred_to or f"{type(value).__module__}.".startswith(_RECORDS):
            return NotImplemented
        self._referred[id(value)] = value
        return _referred_to, (id(value),)


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: BytesIO, referred: dict[int, object]) -> None:
        super().__init__(file)
        self._referred = referred

    def find_class(self, module: str, name: str) -> Any:
        return self._referred.__getitem__ if module == __name__ else super().find_class(module, name)
