"""Four concurrent async runs of a plain node that blocks for half a second, and what a thread costs each step."""

import asyncio
from time import perf_counter, sleep

from designer import Define, DiagramSchema, V
from designer.engine.diagram import Blocking

STEPS = 2_000

with Define("slow", type="decision") as Slow:
    V("wait", sleep, inputs=["Start"], outputs=["End"])
with Define("count", type="decision") as Count:
    V("add", lambda n: n + 1, inputs=["Start"], outputs=[("End", lambda n: n >= STEPS), "add"])


async def seconds(schema: DiagramSchema, input: object, runs: int, blocking: Blocking) -> float:
    began = perf_counter()
    await asyncio.gather(*(schema.create(blocking=blocking).arun_all(input) for _ in range(runs)))
    return perf_counter() - began


def main() -> None:
    print(f"\n  {'blocking':<10}{'4 × 0.5 s, s':>14}{'a step, µs':>12}")
    for blocking in "inline", "thread":
        together = asyncio.run(seconds(Slow, 0.5, 4, blocking))
        step = min(asyncio.run(seconds(Count, 0, 1, blocking)) for _ in range(5)) / STEPS
        print(f"  {blocking:<10}{together:>14.2f}{step * 1e6:>12.0f}", flush=True)
