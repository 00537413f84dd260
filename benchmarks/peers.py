"""Us and the peers on the same work. Each engine gets a fresh process; the peers have an environment of their own."""

import compileall
import json
import os
import subprocess
import sys
from collections.abc import Callable, Collection
from functools import partial
from statistics import median

from benchmarks.first_runs import FIRST_RUNS, FirstRun

PEERS_PYTHON = os.environ.get("PEERS_PYTHON", ".venv/peers/bin/python")
TRACING_OFF = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false", "BURR_TELEMETRY_ENABLED": "false"}
ROUNDS = 7
Sample = dict[str, float]


def output_of(is_peer: bool, *arguments: str) -> str:
    command = [PEERS_PYTHON if is_peer else sys.executable, *arguments]
    done = subprocess.run(command, env=os.environ | TRACING_OFF, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout.splitlines()[-1]


def measure(engine: str, work: str, size: int, repeats: int = 1) -> Sample:
    arguments = ["-m", "benchmarks.engines", engine, work, str(size), str(repeats)]
    return json.loads(output_of(engine.startswith("on_"), *arguments))


def first_run(engine: FirstRun) -> Sample:
    imported, ran = map(float, output_of(engine.is_peer, "-c", engine.script).split())
    return {"import": imported, "wall": ran}


def in_turns(rows: dict[str, Callable[[], Sample]], once: Collection[str] = ()) -> dict[str, Sample]:
    """Each row's medians. Taking turns keeps a slow spell of the machine from falling on one engine alone."""
    taken: dict[str, list[Sample]] = {name: [] for name in rows}
    for turn in range(ROUNDS):
        for name, sample in rows.items():
            if not (turn and name in once):
                taken[name].append(sample())
    return {name: {key: median(each[key] for each in own) for key in own[0]} for name, own in taken.items()}


def table(title: str, rows: dict[str, Sample], by: str, shown: Callable[[Sample], str]) -> None:
    print(f"\n{title}")
    for name, sample in rows.items():
        print(f"  {name:28}{shown(sample):>24}{sample[by] / rows['designer'][by]:9.2f} × ours", flush=True)


def main() -> None:
    engines = {
        "designer": "ours",
        "Burr": "on_burr",
        "stringdale": "on_stringdale",
        "LangGraph": "on_langgraph",
        "pydantic-graph": "on_pydantic_graph",
        "LlamaIndex Workflows": "on_llamaindex",
    }
    repeats = {"designer": 9, "Burr": 3}
    rows = in_turns({name: partial(measure, engines[name], "counter", 5_000, repeats.get(name, 1)) for name in engines})
    table("5,000 steps of a counter behind a condition", rows, "wall", lambda s: f"{s['wall'] * 200:.1f} µs a step")

    journals = {
        "designer, synchronous=FULL": ("ours", "journal_full"),
        "designer, reading it all": ("ours", "journal_reading"),
        "designer": ("ours", "journal"),
        "LangGraph, delta channel": ("on_langgraph", "journal_delta"),
        "LangGraph": ("on_langgraph", "journal"),
        "Burr": ("on_burr", "journal"),
        "bare inserts": ("bare", "journal"),
    }
    rows = in_turns({name: partial(measure, *how, 1_000) for name, how in journals.items()}, once=("LangGraph", "Burr"))
    title = "1,000 steps, each appending 1 KB and committed to SQLite"
    table(title, rows, "cpu", lambda s: f"{s['cpu']:.2f} s CPU {s['bytes'] / 1e6:6.2f} MB")

    fanning = {"bare gather": "bare"} | {name: engines[name] for name in ("designer", "stringdale", "LangGraph")}
    rows = in_turns({name: partial(measure, engine, "fan_out", 1_000, 3) for name, engine in fanning.items()})
    table("1,000 async calls of 50 ms", rows, "wall", lambda s: f"{s['wall'] * 1000:.0f} ms")

    compileall.compile_dir("designer", quiet=1)  # As pip has done for the others.
    rows = in_turns({name: partial(first_run, engine) for name, engine in FIRST_RUNS.items()})
    table(
        "Import and first run",
        rows,
        "wall",
        lambda s: f"{s['wall'] * 1000:.0f} ms ({s['import'] * 1000:.0f} to import)",
    )
