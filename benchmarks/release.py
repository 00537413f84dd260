"""The same work on this tree and on the first release, each in a process of its own, taking turns.

`python -m benchmarks.release WORD...` measures only the rows whose names have one of those words.
"""

import compileall
import multiprocessing
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from itertools import count, cycle
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

import designer
from benchmarks import scale, source
from benchmarks.engines import ours
from benchmarks.first_runs import FIRST_RUNS
from designer.store import SQLiteStore
from tests.released.write import RELEASE, unpack_release

PROCESSES, TURNS = 4, 15
Samples = Iterator[float]
Pairs = Iterator[tuple[float, float]]
timed = partial(scale.seconds, clock=process_time)


def working(size: int, work: scale.Work, folder: Path) -> Samples:
    return (timed(work(size, folder / f"{number}.db")) for number in count())


def rewinding(_: Path) -> Samples:
    debugger = scale.debugging(ours.writing(scale.LONG))
    traces = debugger.traces
    return (timed(partial(debugger.rewind, traces[at])) for at in cycle(scale.PICKS))


def opening(folder: Path) -> Samples:
    schema, path = ours.writing(scale.LONG), folder / "runs.db"
    with SQLiteStore(path) as store:
        versions = scale.debugging(schema, store).traces.numbers
    for at in cycle(scale.PICKS):
        yield timed(lambda at=at: schema.resume(SQLiteStore(path), "run", version=versions[at]))


def reading(folder: Path) -> Samples:
    diagram = ours.writing(2 * scale.LONG, reads=True).create(SQLiteStore(folder / "runs.db"), "run")
    diagram.start(scale.LONG, {"messages": [*map(ours.message, range(scale.LONG))]})
    steps = diagram.iterate()
    while True:
        yield timed(lambda: [next(steps) for _ in range(10)]) / 10


def editing(case: str, _: Path) -> Samples:
    while True:
        yield timed(source.cases(500)[case])


def starting(column: int, _: Path) -> Samples:
    command, tree = [sys.executable, "-c", FIRST_RUNS["designer"].script], Path(designer.__file__).parents[1]
    while True:
        yield float(subprocess.check_output(command, cwd=tree).split()[column])


ROWS: dict[str, Callable[[Path], Samples]] = {
    **{name: partial(working, size, work) for name, (size, work) in scale.WORKS.items()},
    "rewind, in memory": rewinding,
    "open the file, and go to a step": opening,
    "a step that reads all the messages": reading,
    **{f"source: {case}": partial(editing, case) for case in source.cases(20) if "libcst" not in case},
    "import": partial(starting, 0),
    "import and first run": partial(starting, 1),
}


@cache
def samples_of(row: str, folder: Path) -> Samples:
    samples = ROWS[row](folder)
    next(samples)  # The first pays for imports and caches.
    return samples


def sample(tree: Path, row: str, folder: Path) -> float:
    assert Path(designer.__file__).is_relative_to(tree)
    return next(samples_of(row, folder))


@contextmanager
def sampler(tree: Path, row: str) -> Iterator[Callable[[], float]]:
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        # A spawned process takes over the path that its parent has when it starts.
        with patch.object(sys, "path", [str(tree), *sys.path]):
            process.submit(int).result()
        yield lambda: process.submit(sample, tree, row, Path(folder)).result()


def in_turns(released: Callable[[], float], present: Callable[[], float], turns: int) -> Pairs:
    return ((released(), present()) if turn % 2 else (present(), released())[::-1] for turn in range(turns))


def pairs(row: str, trees: tuple[Path, Path]) -> Pairs:
    for _ in range(PROCESSES):
        with sampler(trees[0], row) as released, sampler(trees[1], row) as present:
            yield from ((then * 1000, now * 1000) for then, now in in_turns(released, present, TURNS))


@contextmanager
def both_trees() -> Iterator[tuple[Path, Path]]:
    with TemporaryDirectory() as folder:
        unpack_release(folder, "designer", "kernel_ext")
        trees = Path(folder), Path(designer.__file__).parents[1]
        for tree in trees:
            compileall.compile_dir(tree / "designer", quiet=1)
        print(f"\n{f'Beside {RELEASE}, ms':40}{'then':>8}{'now':>8}{'ratio':>8}  middle half", end="")
        yield trees


def report(row: str, milliseconds: Pairs) -> None:
    taken = list(milliseconds)
    then, now = map(median, zip(*taken, strict=True))
    low, ratio, high = quantiles(now / then for then, now in taken)
    print(f"\n  {row:38}{then:8.1f}{now:8.1f}{ratio:8.2f}  {low:.2f} to {high:.2f}", end="", flush=True)


def main(*words: str) -> None:
    with both_trees() as trees:
        for row in ROWS:
            if not words or any(word in row for word in words):
                report(row, pairs(row, trees))
    print()


if __name__ == "__main__":
    main(*sys.argv[1:])
