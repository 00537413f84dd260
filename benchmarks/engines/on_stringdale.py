import asyncio
from collections.abc import Callable

from stringdale import Define, V

from benchmarks.engines import slow_call


def counter(steps: int) -> Callable[[], int]:
    with Define("counter", type="decision") as Counter:
        V("add", lambda n: n + 1, inputs=["Start"], outputs=[("End", lambda n: n >= steps), "add"])
    return lambda: Counter().run_all(0, progress_bars=False)


def fan_out(calls: int) -> Callable[[], list[int]]:
    with Define("fan") as Fan:
        V("call", slow_call, inputs=["Start"], for_each=[0], outputs=["End"])

    async def run() -> list[int]:
        diagram = Fan()
        async for _ in diagram.arun(list(range(calls)), progress_bars=False):
            pass
        return sorted(diagram.output)

    return lambda: asyncio.run(run())
