"""No engine: the floor."""

import asyncio
import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.engines import message, slow_call


def journal(steps: int, path: Path) -> Callable[[], int]:
    def run() -> int:
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.executescript("pragma journal_mode=wal; pragma synchronous=normal; create table messages (text)")
            for number in range(steps):
                db.execute("insert into messages values (?)", [json.dumps(message(number))])
            return db.execute("select count(*) from messages").fetchone()[0]

    return run


def fan_out(calls: int) -> Callable[[], list[int]]:
    async def run() -> list[int]:
        return await asyncio.gather(*map(slow_call, range(calls)))

    return lambda: asyncio.run(run())
