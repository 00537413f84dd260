import asyncio
from collections.abc import Callable

from workflows import Workflow, step
from workflows.events import Event, StartEvent, StopEvent


class Counted(Event):
    n: int


def counter(steps: int) -> Callable[[], int]:
    class Counter(Workflow):
        @step
        async def add(self, event: StartEvent | Counted) -> Counted | StopEvent:
            n = event.n + 1
            return StopEvent(result=n) if n >= steps else Counted(n=n)

    async def run() -> int:
        return await Counter(timeout=None).run(n=0)

    return lambda: asyncio.run(run())
