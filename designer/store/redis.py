"""A store on a Redis server. Each change is one script, so it happens whole or not at all."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

from designer.errors import UsageError, missing_extra
from designer.store.base import Run, Store, run_name
from designer.store.errors import CorruptStoreError, RunBusyError, StoreError
from designer.store.format import FORMAT, check_format
from designer.store.redis_leases import Leases
from designer.store.serializers import Serializer

# Every script has the keys: index of runs, this run's head, its log, its blobs, its lease.
# The client sends a command again if its connection breaks, so each script may run twice.
_ADD = """
if redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2]) == 1 then
    redis.call('HSET', KEYS[2], 'status', 'new', 'time', ARGV[3])
end
return redis.call('HGET', KEYS[1], ARGV[1]) == ARGV[2]"""
_APPEND = """
if redis.call('EXISTS', KEYS[1], KEYS[2]) < 2 then return false end
if ARGV[5] ~= '' and (redis.call('GET', KEYS[5]) or ARGV[5]) ~= ARGV[5] then return false end
if redis.call('LLEN', KEYS[3]) ~= tonumber(ARGV[1]) then return redis.call('LINDEX', KEYS[3], ARGV[1]) == ARGV[2] end
for at = 6, #ARGV, 2 do redis.call('HSET', KEYS[4], ARGV[at], ARGV[at + 1]) end
redis.call('RPUSH', KEYS[3], ARGV[2])
redis.call('HSET', KEYS[2], 'status', ARGV[3], 'time', ARGV[4])
return true"""
_REPLACE = """
if redis.call('EXISTS', KEYS[2]) == 1 then redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) end"""
_REMOVE = """
local entry = redis.call('HGET', KEYS[1], ARGV[1])
if entry and string.find(entry, ARGV[2], 1, true) then redis.call('HDEL', KEYS[1], ARGV[1]) end
redis.call('UNLINK', KEYS[2], KEYS[3], KEYS[4])"""
_DAMAGED = "damaged"
"""The status of a run that has lost a key. It can still be listed and deleted."""
_EVICTION = (
    "A server that is short of memory evicts keys, unless its maxmemory-policy is noeviction. Restore it from a backup"
)
_LARGEST_VALUE = 512 * 2**20


class RedisStore(Store):
    """Keep runs on a Redis server, for several machines to share. This needs the `redis` extra.

    Use ``RedisStore("redis://localhost:6379/0")`` as you would a `SQLiteStore`, which has an example. The URL may also
    be `rediss://` or `unix://`. Every key begins with `prefix`. `timeout` is how many seconds to wait for the server.
    If the process that is running a run dies, another can take it over after `lease` seconds.
    """

    def __init__(
        self,
        url: str,
        *,
        serializer: Serializer | None = None,
        prefix: str = "designer",
        timeout: float = 10.0,
        lease: float = 10.0,
    ) -> None:
        super().__init__(serializer)
        if not isinstance(lease, int | float) or not 1 <= lease <= 86_400:
            raise UsageError(f"lease is a number of seconds from 1 to 86400, not {lease!r}.")
        try:
            import redis
            from redis.backoff import NoBackoff
            from redis.retry import Retry
        except ImportError as error:
            raise StoreError(missing_extra("RedisStore", "redis", "redis")) from error
        self._errors = redis.exceptions
        self._prefix = prefix
        self._index = f"{prefix}:runs"
        try:
            parts = urlsplit(url)
            self._address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"  # without the password
            self._client: Any = redis.Redis.from_url(
                url,
                socket_timeout=timeout,
                socket_connect_timeout=timeout,
                retry=Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,)),
            )
        except ValueError as error:
            raise StoreError(f"RedisStore needs a URL such as 'redis://host:6379/0': {error}") from error
        # In the URL this would win over a keyword, and records are bytes.
        self._client.connection_pool.connection_kwargs["decode_responses"] = False
        self._leases = Leases(self._using, lease)
        with self._using() as client:
            format = client.get(f"{prefix}:format") or b"0"
        check_format(int(format) if format.isdigit() else format, repr(self))

    def __repr__(self) -> str:
        return f"RedisStore({self._address!r})"

    def add_run(self, run: Run) -> bool:
        created = run.created.timestamp()
        entry = json.dumps([run.run_id, run.partition, run.graph, run.token, run.format, created])
        with self._using() as client:
            self._check_index()
            client.setnx(f"{self._prefix}:format", FORMAT)
        return self._script(_ADD, run, _field(run.run_id, run.partition), entry, created)

    def find_run(self, run_id: str, partition: str | None = None) -> Run | None:
        with self._using() as client:
            entry = client.hget(self._index, _field(run_id, partition))
            if entry is None:
                self._check_index()
            return next(self._runs([entry] if entry else []), None)

    def all_runs(self) -> list[Run]:
        with self._using() as client:
            self._check_index()
            return list(self._runs(client.hvals(self._index)))

    def remove_run(self, run: Run) -> None:
        self._script(_REMOVE, run, _field(run.run_id, run.partition), json.dumps(run.token))

    def append(
        self, run: Run, number: int, record: bytes, blobs: Mapping[str, bytes], status: str, time: float
    ) -> None:
        if max(map(len, [record, *blobs.values()])) > _LARGEST_VALUE:
            raise StoreError(f"{self!r} cannot hold a value of more than 512 MB. Keep its path in the state instead.")
        owner = self._leases.name_on(self._key(run.token, "lease"))
        if not self._script(_APPEND, run, number, record, status, time, owner, *chain.from_iterable(blobs.items())):
            raise self.conflict(run, number)

    def read(self, run: Run, start: int = 0) -> list[bytes]:
        return self._records(run, start, -1)

    def read_range(self, run: Run, start: int, stop: int) -> dict[int, bytes]:
        return dict(enumerate(self._records(run, start, stop - 1), start))

    def set_format(self, run: Run, format: int) -> bool:
        field = _field(run.run_id, run.partition)
        with self._using() as client:
            entry = client.hget(self._index, field)
        if entry:
            row = json.loads(entry)
            self._script(_REPLACE, run, field, json.dumps([*row[:4], format, *row[5:]]))
        return True

    def read_blob(self, run: Run, digest: str) -> bytes | None:
        with self._using() as client:
            blob: bytes | None = client.hget(self._key(run.token, "blobs"), digest)
            return blob

    def claim_run(self, run: Run) -> bool:
        return self._leases.take(self._key(run.token, "lease"))

    def release_run(self, run: Run) -> None:
        self._leases.give_up(self._key(run.token, "lease"))

    def is_running(self, run: Run) -> bool:
        with self._using() as client:
            return bool(client.exists(self._key(run.token, "lease")))

    def conflict(self, run: Run, number: int) -> StoreError:
        now = self._check_whole(run)
        if now is not None and now.versions == number:
            return RunBusyError(
                f"Another process has taken over the {run_name(run.run_id, run.partition)} in {self!r}, because this "
                "one was silent for longer than its lease. The step was not saved."
            )
        return super().conflict(run, number)

    def close(self) -> None:
        self._client.connection_pool.disconnect()

    def _key(self, token: str, part: str) -> str:
        return f"{self._prefix}:run:{token}:{part}"

    def _script(self, script: str, run: Run, *arguments: object) -> bool:
        keys = self._index, *(self._key(run.token, part) for part in ("head", "log", "blobs", "lease"))
        with self._using() as client:
            return bool(client.eval(script, len(keys), *keys, *arguments))

    def _runs(self, entries: list[bytes]) -> Iterator[Run]:
        rows = list(map(json.loads, entries))
        batch = self._client.pipeline()
        for run_id, partition, _, token, *_ in rows:
            batch.hget(self._index, _field(run_id, partition))
            batch.hmget(self._key(token, "head"), "status", "time").llen(self._key(token, "log"))
        replies = iter(batch.execute())
        for row, entry, (status, time), versions in zip(rows, replies, replies, replies, strict=True):
            if entry and row[3].encode() in entry:  # otherwise it was deleted just now
                run_id, partition, graph, token, format, created = row
                updated = created if time is None else float(time)
                is_whole = status is not None and (versions or (status, updated) == (b"new", created))
                times = datetime.fromtimestamp(created, UTC), datetime.fromtimestamp(updated, UTC)
                status = status.decode() if is_whole else _DAMAGED
                yield Run(run_id, partition, graph, token, format, *times, status, versions)

    def _records(self, run: Run, first: int, last: int) -> list[bytes]:
        with self._using() as client:
            records: list[bytes] = client.lrange(self._key(run.token, "log"), first, last)
        if run.status == _DAMAGED or not records:
            self._check_whole(run)
        return records

    def _check_whole(self, run: Run) -> Run | None:
        """The run as it is now, or None if it has been deleted."""
        now = self.find_run(run.run_id, run.partition)
        if now is None or now.token != run.token:
            return None
        if now.status == _DAMAGED:
            name = run_name(run.run_id, run.partition)
            raise CorruptStoreError(f"{self!r} has lost a key of the {name}. {_EVICTION}, or delete the run.")
        return now

    def _check_index(self) -> None:
        """Without this, a store that has lost its list of runs would pass for an empty one."""
        client = self._client
        if client.exists(self._index) or not client.exists(f"{self._prefix}:format"):
            return
        pattern = re.sub(r"([][*?\\])", r"\\\1", self._prefix) + ":run:*:log"
        for log in client.scan_iter(pattern, count=10_000):
            if client.pipeline().exists(self._index).exists(log).execute() == [0, 1]:
                raise CorruptStoreError(
                    f"{self!r} has runs, but has lost the key {self._index!r} that lists them. {_EVICTION}, or "
                    "begin again with another prefix."
                )

    @contextmanager
    def _using(self) -> Iterator[Any]:
        try:
            yield self._client
        except self._errors.AuthenticationError as error:
            raise StoreError(f"{self!r} refused the URL's user name or password: {error}") from error
        except (self._errors.ConnectionError, self._errors.TimeoutError) as error:
            raise StoreError(
                f"{self!r} cannot be reached ({error}). Check the URL and that the server is running, then try again."
            ) from error
        except self._errors.RedisError as error:
            if isinstance(error, self._errors.ClusterCrossSlotError | self._errors.AskError):
                raise StoreError(
                    f"{self!r} is part of a cluster, where a store's keys must be on one node ({error}). Put the "
                    "prefix in braces, as in prefix='{designer}', and give the URL of the node that has its slot."
                ) from error
            raise StoreError(f"{self!r} refused a command: {error}") from error


def _field(run_id: str, partition: str | None) -> str:
    return json.dumps([partition, run_id])
