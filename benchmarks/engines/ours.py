import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel

from benchmarks.engines import message, slow_call
from designer import Define, DiagramSchema, V
from designer.store import SQLiteStore


class Journal(BaseModel):
    messages: Annotated[list[Any], list.append] = []


def counting(steps: int) -> DiagramSchema:
    with Define("counter", type="decision") as Counter:
        V("add", lambda n: n + 1, inputs=["Start"], outputs=[("End", lambda n: n >= steps), "add"])
    return Counter


def writing(steps: int, *, reads: bool = False) -> DiagramSchema:
    def write(n: int, earlier: Any = ()) -> dict[str, Any]:
        return {"n": n + 1, "message": message(len(earlier) if reads else n)}

    with Define("journal", type="decision", state=Journal) as Writer:
        V(
            "write",
            write,
            inputs=["Start", *(["State/messages(earlier)"] if reads else ())],
            outputs=["State/messages(0=message)", ("End(_)", lambda made: made["n"] >= steps), "write(0=n)"],
        )
    return Writer


def counter(steps: int) -> Callable[[], int]:
    diagram = counting(steps)()
    return lambda: list(diagram.run(0))[-1].output


def journal(steps: int, path: Path, *, reads: bool = False, synchronous: Any = "NORMAL") -> Callable[[], int]:
    schema = writing(steps, reads=reads)

    def run() -> int:
        with SQLiteStore(path, synchronous=synchronous) as store:
            diagram = schema.create(store, "run")
            diagram.run_all(0)
            return len(diagram.state.messages)

    return run


journal_full = partial(journal, synchronous="FULL")
journal_reading = partial(journal, reads=True)


def fan_out(calls: int) -> Callable[[], list[int]]:
    with Define("fan") as Fan:
        V("call", slow_call, inputs=["Start"], for_each=[0], outputs=["End"])
    return lambda: asyncio.run(Fan().arun_all(list(range(calls))))
