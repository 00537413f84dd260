import multiprocessing
import os
import random
import signal
import sys
from contextlib import suppress

from designer.store import History, SQLiteStore, UnknownRunError
from tests.store.agent import LINES, Bookkeeper


def run_until_killed(path, fatal_call, report):
    """Dies on its nth call of anything, SQLite's methods included. With no such call, reports how many there were."""
    calls = 0

    def count(frame, event, arg):
        nonlocal calls
        calls += 1
        if calls == fatal_call:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(count)
    d = Bookkeeper.create(SQLiteStore(path), "run")
    for trace in d.run():
        report.send((d.version, trace.name))
    sys.setprofile(None)
    report.send(calls)


def life_of(path, fatal_call):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pytest", __name__, "designer.engine.recording.durable"])
    received, report = context.Pipe(duplex=False)
    process = context.Process(target=run_until_killed, args=(path, fatal_call, report))
    process.start()
    report.close()
    reports = []
    with suppress(EOFError):
        while True:
            reports.append(received.recv())
    process.join()
    return process.exitcode, reports


def test_a_kill_at_any_of_100_points_loses_no_acknowledged_step(tmp_path):
    _, (*whole, total) = life_of(tmp_path / "whole.db", None)
    lengths = set()
    for point in random.Random(4).sample(range(1, total * 99 // 100), 100):
        path = tmp_path / f"{point}.db"
        exit_code, acknowledged = life_of(path, point)
        assert exit_code == -signal.SIGKILL and acknowledged == whole[: len(acknowledged)]
        lengths.add(len(acknowledged))

        with SQLiteStore(path) as store:
            try:
                saved = len(History.open(store, "run"))
            except UnknownRunError:
                saved = 0
            assert all(version < saved for version, _ in acknowledged)
            d = Bookkeeper.create(store, "run", if_exists="resume")
            if not d.has_next() and d.finished is None:
                d.start()
            rest = [trace.name for trace in d.iterate()]
            # The step in flight may have been saved before it could be acknowledged.
            assert len(whole) - len(acknowledged) - len(rest) in (0, 1)
            assert rest == [name for _, name in whole[len(whole) - len(rest) :]]
            assert d.run_all("Ada") == {"by": "Ada", "lines": LINES}
    assert len(lengths) > len(whole) // 2
