"""Four concurrent async runs of a plain node that blocks for half a second, and what a thread costs each step."""

import asyncio
from time import process_time, sleep

from benchmarks.scale import seconds
from designer import Define, DiagramSchema, V
from designer.engine.diagram import Blocking

STEPS = 500

with Define("slow", type="decision") as Slow:
    V("wait", sleep, inputs=["Start"], outputs=["End"])
with Define("count", type="decision") as Count:
    V("add", lambda n: n + 1, inputs=["Start"], outputs=[("End", lambda n: n >= STEPS), "add"])


async def together(schema: DiagramSchema, input: object, runs: int, blocking: Blocking) -> None:
    await asyncio.gather(*(schema.create(blocking=blocking).arun_all(input) for _ in range(runs)))


def measure(blocking: Blocking) -> None:
    waited = seconds(lambda: asyncio.run(together(Slow, 0.5, 4, blocking)))
    step = seconds(lambda: asyncio.run(together(Count, 0, 1, blocking)), process_time) / STEPS
    print(f"  {blocking:<10}{waited:>14.2f}{step * 1e6:>12.0f}", flush=True)


def main() -> None:
    print(f"\n  {'blocking':<10}{'4 × 0.5 s, s':>14}{'a step, µs':>12}")
    for blocking in "inline", "thread":
        measure(blocking)
