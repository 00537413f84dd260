"""Stores that cannot do their job say why, and lose nothing that they acknowledged."""

import multiprocessing
import resource
import signal
import sqlite3
import sys
from contextlib import closing

import pytest
import redis

from designer.errors import UsageError
from designer.store import (
    CorruptStoreError,
    FormatError,
    History,
    MemoryStore,
    RedisStore,
    SQLiteStore,
    StoreError,
    open_store,
)
from designer.values.thawing import thaw
from designer.values.tracker import Tracker
from tests.store.redis_server import RedisServer


def step(history, padding=1000):
    n = len(history)
    history.commit(n - 1 if n else None, 0, "step", {("key",): Tracker().freeze((n, b"%d" % n * padding))})


def steps_in(store):
    history = History.open(store, "run")
    return [thaw(history.slots_at(n)["key",])[0] for n in range(len(history))]


def started(store, steps=3):
    history = History.create(store, "run")
    for _ in range(steps):
        step(history)
    return history


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


@pytest.mark.parametrize("padding", [1000, 70_000])
def test_a_full_disk_refuses_the_step_until_there_is_room(path, padding):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        history = started(SQLiteStore(path))
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, before[1]))
        with pytest.raises(StoreError, match="runs.db cannot be written.*disk is full"):
            for _ in range(1000):
                step(history, padding)
        assert steps_in(history.store) == list(range(len(history)))
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        step(history, padding)
        acknowledged.value = len(history)

    forks = multiprocessing.get_context("fork")
    acknowledged, child = forks.Value("i"), forks.Process(target=fill_the_disk)
    child.start()
    child.join()
    assert child.exitcode == 0
    assert steps_in(SQLiteStore(path)) == list(range(acknowledged.value))


def test_a_locked_file_can_be_read_and_is_written_once_it_is_free(path):
    history = started(SQLiteStore(path, timeout=0.05))
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StoreError, match="runs.db is locked"):
            step(history)
        assert steps_in(SQLiteStore(path)) == [0, 1, 2]
    step(history)
    assert steps_in(history.store) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"name,age\n" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192] + b"\xff" * (len(data) - 8192),
        lambda data: data.replace(b'"tuple",null,1,', b'"tuple",null,7,'),
    ],
    ids=["another file", "cut short", "overwritten", "one digit changed"],
)
def test_a_damaged_file_is_an_error_and_is_left_alone(path, damage):
    started(SQLiteStore(path)).store.close()
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(CorruptStoreError, match=r"runs.db.*damaged"):
        steps_in(SQLiteStore(path))
    assert path.read_bytes() == damaged


@pytest.mark.parametrize(
    "statement", ["DELETE FROM records WHERE id & 0xFF = 1", "UPDATE blobs SET data = x'00'", "DELETE FROM blobs"]
)
def test_a_lost_record_or_blob_is_noticed(path, statement):
    step(started(SQLiteStore(path)), padding=70_000)
    run_sql(path, statement)
    with pytest.raises(CorruptStoreError, match="run 'run'"):
        steps_in(SQLiteStore(path))


def test_a_newer_file_is_refused_untouched(path):
    started(SQLiteStore(path)).store.close()
    run_sql(path, "PRAGMA user_version = 3")
    before = path.read_bytes()
    with pytest.raises(FormatError, match="format 3.*Upgrade"):
        SQLiteStore(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_newer_run_is_refused(path):
    started(SQLiteStore(path))
    run_sql(path, "UPDATE runs SET format = 3")
    with pytest.raises(FormatError, match="run 'run' is in format 3"):
        steps_in(SQLiteStore(path))


def test_another_programs_database_is_refused_untouched(path):
    run_sql(path, "CREATE TABLE customers (name)")
    before = path.read_bytes()
    with pytest.raises(FormatError, match="another program's database"):
        SQLiteStore(path)
    assert path.read_bytes() == before


def test_processes_can_make_one_new_file_at_once(path):
    def begin(n):
        together.wait()
        step(History.create(SQLiteStore(path), f"run {n}"))

    forks = multiprocessing.get_context("fork")
    together = forks.Barrier(6)
    children = [forks.Process(target=begin, args=[n]) for n in range(6)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [run.versions for run in SQLiteStore(path).runs()] == [1] * 6


def test_a_location_is_a_path_or_a_url(tmp_path, monkeypatch, redis_url):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    file = tmp_path / "new folder" / "é #1?.db"
    for location in file, "new folder/é #1?.db", "~/new folder/é #1?.db", f"sqlite:///{file}":
        assert open_store(location).path == file
    assert open_store("sqlite:///runs.db").path == tmp_path / "runs.db"
    assert [type(open_store(url)) for url in ("memory://", redis_url)] == [MemoryStore, RedisStore]


def test_a_location_that_cannot_be_a_store_is_explained(tmp_path, path):
    with pytest.raises(StoreError, match="no store at"):
        open_store(path, create=False)
    assert not path.exists()
    with pytest.raises(StoreError, match="is a folder"):
        open_store(tmp_path)
    with pytest.raises(UsageError, match="postgres://"):
        open_store("postgres://")
    with pytest.raises(UsageError, match="MemoryStore"):
        open_store(":memory:")
    with pytest.raises(StoreError, match="needs a URL"):
        RedisStore("runs.db")


def test_a_redis_that_goes_away_is_an_error_until_it_is_back(tmp_path):
    with RedisServer(tmp_path, "--appendonly", "yes", "--appendfsync", "always", "--requirepass", "hush") as server:
        history = started(RedisStore(server.url.replace("//", "//:hush@")))
        server.kill()
        with pytest.raises(StoreError, match=f"127.0.0.1:{server.port}.*cannot be reached") as failure:
            step(history)
        assert "hush" not in str(failure.value)
        server.start()
        step(history)
        assert steps_in(history.store) == [0, 1, 2, 3]
        with pytest.raises(StoreError, match="password"):
            RedisStore(server.url)


def test_a_redis_that_stops_answering_is_given_up_on(tmp_path):
    with RedisServer(tmp_path) as server:
        history = started(RedisStore(server.url, timeout=0.5))
        server.process.send_signal(signal.SIGSTOP)
        with pytest.raises(StoreError, match="cannot be reached"):
            step(history)


def test_a_redis_that_comes_back_empty_is_not_written_to_as_if_nothing_happened(tmp_path):
    with RedisServer(tmp_path) as server:
        history = started(RedisStore(server.url))
        server.kill()
        server.start()
        with pytest.raises(StoreError, match="run 'run' has been removed"):
            step(history)


def test_a_full_redis_refuses_the_whole_step(tmp_path):
    with RedisServer(tmp_path, "--maxmemory", "3mb") as server:
        history = started(RedisStore(server.url))
        with pytest.raises(StoreError, match="maxmemory"):
            for _ in range(100):
                step(history, padding=100_000)
        assert steps_in(history.store) == list(range(len(history)))


def test_a_newer_redis_store_is_refused_untouched(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        client.set("designer:format", 3)
        with pytest.raises(FormatError, match="format 3"):
            RedisStore(redis_url)
        assert (client.keys(), client.get("designer:format")) == ([b"designer:format"], b"3")


def test_without_the_redis_package_the_error_says_what_to_install(redis_url, monkeypatch):
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(StoreError, match="pip install redis"):
        RedisStore(redis_url)
