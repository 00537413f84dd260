"""Whether time and memory grow in step with the work, and how long it takes to go back in a long run."""

import gc
import random
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count, pairwise
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import Any

from pydantic import BaseModel

from benchmarks.engines import ours
from benchmarks.source import program
from designer import Context, Debugger, Define, DiagramSchema, E, V
from designer.source import parse
from designer.store import SQLiteStore

Work = Callable[[int, Path], Callable[[], object]]


def seconds(run: Callable[[], object], clock: Callable[[], float] = perf_counter) -> float:
    gc.collect()
    start = clock()
    run()
    return clock() - start


def peak_bytes(run: Callable[[], object]) -> int:
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def chain(nodes: int) -> DiagramSchema:
    with Define("chain") as Chain:
        names = [V(f"n{number}", lambda n: n + 1) for number in range(nodes)]
        for source, target in pairwise(["Start", *names, "End"]):
            E(f"{source}->{target}")
    return Chain


def running_a_chain(nodes: int, _: Path) -> Callable[[], object]:
    schema = chain(nodes)
    return lambda: schema().run_all(0)


def counting_through_context(steps: int, _: Path) -> Callable[[], object]:
    def add(n: int, ctx: Context) -> int:
        ctx.set("n", n)
        return n + 1

    with Define("counter", type="decision") as Counter:
        V("add", add, inputs=["Start"], outputs=[("End", lambda n: n >= steps), "add"])
    return lambda: Counter().run_all(0)


def debugging(schema: DiagramSchema, store: SQLiteStore | None = None) -> Debugger:
    debugger = Debugger(schema, 0, store=store, run_id="run")
    debugger.run()
    assert debugger.status == "finished"
    return debugger


WORKS: dict[str, tuple[int, Work]] = {
    "counter, keeping the traces": (5_000, lambda n, _: ours.counter(n)),
    "counter, keeping none": (100_000, lambda n, _: lambda: ours.counting(n)().run_all(0)),
    "counter, through Context": (5_000, counting_through_context),
    "counter in the debugger": (5_000, lambda n, _: lambda: debugging(ours.counting(n))),
    "journal on SQLite": (1_000, ours.journal),
    "journal, reading it all": (200, ours.journal_reading),
    "async calls of 50 ms": (1_000, lambda n, _: ours.fan_out(n)),
    "defining a chain": (200, lambda n, _: lambda: chain(n)),
    "parsing a chain": (200, lambda n, _: lambda: parse(program(n)).problems),
    "running a chain": (200, running_a_chain),
}


def growth() -> None:
    print(f"\n{'At ten times the size':30}{'size':>10}{'ms':>18}{'peak MB':>18}{'disk MB':>16}")
    for name, (size, work) in WORKS.items():
        with TemporaryDirectory() as folder:
            paths = (Path(folder, f"{number}.db") for number in count())
            # In turns, so that a slow spell of the machine falls on both sizes.
            rounds = [[seconds(work(amount, next(paths))) * 1000 for amount in (size, 10 * size)] for _ in range(5)]
            peak, peak10 = (peak_bytes(work(amount, next(paths))) / 1e6 for amount in (size, 10 * size))
            first_two = Path(folder, "0.db"), Path(folder, "1.db")
            disk, disk10 = (path.stat().st_size / 1e6 if path.exists() else 0 for path in first_two)
        time, time10 = map(median, zip(*rounds, strict=True))
        line = f"  {name:28}{size:>10,}{time:>9.0f} ×{time10 / time:<7.1f}{peak:>10.2f} ×{peak10 / peak:<6.1f}"
        print(line + (f"{disk:>9.2f} ×{disk10 / disk:.1f}" if disk else ""), flush=True)


LONG = 10_000
PICKS = [-1, *random.Random(1).sample(range(LONG), 14)]


def rewinding(_: Path) -> list[float]:
    debugger = debugging(ours.writing(LONG))
    traces = debugger.traces
    return [seconds(partial(debugger.rewind, traces[at])) for at in PICKS]


def opening(path: Path) -> list[float]:
    schema = ours.writing(LONG)
    with SQLiteStore(path) as store:
        versions = debugging(schema, store).traces.numbers
    return [seconds(lambda at=at: schema.resume(SQLiteStore(path), "run", version=versions[at])) for at in PICKS]


def reading(path: Path) -> list[float]:
    diagram = ours.writing(LONG + 200, reads=True).create(SQLiteStore(path), "run")
    diagram.start(LONG, {"messages": [*map(ours.message, range(LONG))]})
    ends = [perf_counter() for _ in diagram.iterate()]
    return [end - start for start, end in pairwise(ends[4:-1])]


def long_history() -> None:
    print(f"\nA journal of {LONG:,} steps")
    rows = {"a step that reads all the messages": reading, "open the file, and go to a step": opening}
    for title, measure in (rows | {"rewind, in memory": rewinding}).items():
        # A process for each, so that the collector has no other row's heap to walk.
        with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as process:
            times = process.submit(measure, Path(folder, "runs.db")).result()
        print(f"  {title:44}median {median(times) * 1000:6.1f} ms, worst {max(times) * 1000:6.1f} ms", flush=True)


def resuming() -> None:
    print(f"\n{'Resuming a state of fixed size':40}{'steps':>8}{'ms':>10}")
    for name, schema_of in {"a counter": ours.counting, "a brief and the last 100 messages": windowed}.items():
        for steps in 100, 1_000:
            with TemporaryDirectory() as folder, SQLiteStore(Path(folder, "runs.db")) as store:
                for size in steps, 10 * steps:
                    schema_of(size).create(store, str(size)).run_all(0)
                resume = [partial(schema_of(size).resume, store, str(size)) for size in (steps, 10 * steps)]
                rounds = [[seconds(each, process_time) for each in resume] for _ in range(15)]
            time, time10 = map(median, zip(*rounds, strict=True))
            print(f"  {name:38}{steps:>8,}{time * 1000:>10.1f} ×{time10 / time:.2f}", flush=True)


class Window(BaseModel):
    brief: str = "Be brief. " * 100
    messages: list[Any] = [*map(ours.message, range(-100, 0))]


def windowed(steps: int) -> DiagramSchema:
    def slide(n: int, messages: list[Any]) -> int:
        messages[:] = *messages[1:], ours.message(n)
        return n + 1

    with Define("window", type="decision", state=Window) as Sliding:
        V(
            "slide",
            slide,
            inputs=["Start", "State/messages(messages)"],
            outputs=[("End", lambda n: n >= steps), "slide"],
        )
    return Sliding


def filling(megabytes: int, steps: int = 200) -> tuple[DiagramSchema, dict[str, Any]]:
    import numpy
    import pandas

    def fill(n: int, frame: Any) -> int:
        frame.iloc[n * 7919 % len(frame), n % 4] = n
        return n + 1

    with Define("fill", type="decision") as Fill:
        V("fill", fill, inputs=["Start", "State/frame(frame)"], outputs=[("End", lambda n: n >= steps), "fill"])
    return Fill, {"frame": pandas.DataFrame(numpy.random.default_rng(megabytes).random((megabytes * 10**6 // 32, 4)))}


def frames() -> None:
    print(f"\n{'200 steps that each change a cell':36}{'ms a step':>10}{'file MB':>20}{'debugger MB':>20}")
    for megabytes in 1, 100:
        allowed = 3 * megabytes + 200 * 0.128
        schema, state = filling(megabytes)
        with TemporaryDirectory() as folder:
            with SQLiteStore(path := Path(folder, "runs.db")) as store:
                time = seconds(partial(schema.create(store).run_all, 0, state=state), process_time)
            disk = path.stat().st_size / 1e6
        schema, state = filling(megabytes)
        gc.collect()  # Or the debugger would share the chunks of the stored run.
        peak = peak_bytes(lambda schema=schema, state=state: Debugger(schema, 0, state=state).run()) / 1e6
        sizes = "".join(f"{size:>10.1f} {size / allowed:4.0%} used" for size in (disk, peak))
        print(f"  {f'a frame of {megabytes} MB':34}{time * 1000 / 200:>10.1f}{sizes}", flush=True)


def main() -> None:
    growth()
    resuming()
    frames()
    long_history()
