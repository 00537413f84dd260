"""Stores, which save each step of a run so that any process can resume it. Begin with `SQLiteStore`."""

from designer.store.base import Run, Store
from designer.store.decoding import Unsaved
from designer.store.errors import (
    ConflictError,
    CorruptStoreError,
    FormatError,
    LoadError,
    RunBusyError,
    RunExistsError,
    StoreError,
    UnknownRunError,
    UnknownVersionError,
    UnsupportedValueError,
)
from designer.store.exceptions import StoredError
from designer.store.history import History
from designer.store.memory import MemoryStore
from designer.store.opening import open_store
from designer.store.redis import RedisStore
from designer.store.serializers import JsonSerializer, PickleSerializer, Serializer
from designer.store.sqlite import SQLiteStore
from designer.store.version import SlotKey, Version

__all__ = [
    "ConflictError",
    "CorruptStoreError",
    "FormatError",
    "History",
    "JsonSerializer",
    "LoadError",
    "MemoryStore",
    "PickleSerializer",
    "RedisStore",
    "Run",
    "RunBusyError",
    "RunExistsError",
    "SQLiteStore",
    "Serializer",
    "SlotKey",
    "Store",
    "StoreError",
    "StoredError",
    "UnknownRunError",
    "UnknownVersionError",
    "Unsaved",
    "UnsupportedValueError",
    "Version",
    "open_store",
]
