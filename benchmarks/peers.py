"""Us and the peers on the same work. Each engine gets a fresh process; the peers have an environment of their own."""

import compileall
import json
import os
import subprocess
import sys
from collections.abc import Callable
from statistics import median

PEERS_PYTHON = os.environ.get("PEERS_PYTHON", ".venv/peers/bin/python")
TRACING_OFF = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false", "BURR_TELEMETRY_ENABLED": "false"}
SLOW = ("LangGraph", "pydantic-graph", "LlamaIndex Workflows")
Sample = dict[str, float]


def output_of(is_peer: bool, *arguments: str) -> str:
    command = [PEERS_PYTHON if is_peer else sys.executable, *arguments]
    done = subprocess.run(command, env=os.environ | TRACING_OFF, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout.splitlines()[-1]


def measure(engine: str, work: str, size: int, repeats: int) -> Sample:
    arguments = ["-m", "benchmarks.engines", engine, work, str(size), str(repeats)]
    return json.loads(output_of(engine.startswith("on_"), *arguments))


def import_time(statement: str, is_peer: bool) -> Sample:
    script = f"from time import perf_counter as now; start = now(); {statement}; print(now() - start)"
    return {"wall": median(float(output_of(is_peer, "-c", script)) for _ in range(7))}


def table(title: str, rows: dict[str, Sample], by: str, shown: Callable[[Sample], str]) -> None:
    print(f"\n{title}")
    for name, sample in rows.items():
        print(f"  {name:28}{shown(sample):>24}{sample[by] / rows['designer'][by]:9.2f} × ours", flush=True)


def main() -> None:
    names = {"Burr": "burr", "stringdale": "stringdale", "LangGraph": "langgraph", "pydantic-graph": "pydantic_graph"}
    engines = {"designer": "ours", **{name: f"on_{module}" for name, module in names.items()}}
    engines |= {"LlamaIndex Workflows": "on_llamaindex", "bare": "bare"}

    rows = {
        name: measure(engines[name], "counter", 5_000, 3 if name in SLOW else 15) for name in engines if name != "bare"
    }
    table("5,000 steps of a counter behind a condition", rows, "wall", lambda s: f"{s['wall'] * 200:.1f} µs a step")

    journals = {
        "designer": ("ours", "journal", 7),
        "designer, synchronous=FULL": ("ours", "journal_full", 3),
        "designer, reading it all": ("ours", "journal_reading", 3),
        "LangGraph, delta channel": ("on_langgraph", "journal_delta", 3),
        "LangGraph": ("on_langgraph", "journal", 1),
        "Burr": ("on_burr", "journal", 1),
        "bare inserts": ("bare", "journal", 7),
    }
    rows = {name: measure(engine, work, 1_000, repeats) for name, (engine, work, repeats) in journals.items()}
    title = "1,000 steps, each appending 1 KB and committed to SQLite"
    table(title, rows, "cpu", lambda s: f"{s['cpu']:.2f} s CPU {s['bytes'] / 1e6:6.2f} MB")

    rows = {
        name: measure(engines[name], "fan_out", 1_000, 9) for name in ("designer", "stringdale", "LangGraph", "bare")
    }
    table("1,000 async calls of 50 ms", rows, "wall", lambda s: f"{s['wall'] * 1000:.0f} ms")

    compileall.compile_dir("designer", quiet=1)  # As pip has done for the others.
    imports = {
        "designer": ("from designer import Define", False),
        "pydantic's BaseModel": ("from pydantic import BaseModel", False),
        "Burr": ("from burr.core import ApplicationBuilder", True),
        "LangGraph": ("from langgraph.graph import StateGraph", True),
        "stringdale": ("from stringdale import Define", True),
    }
    rows = {name: import_time(*how) for name, how in imports.items()}
    table("Import", rows, "wall", lambda s: f"{s['wall'] * 1000:.0f} ms")
