"""Where a debugger's actions run, so that the kernel stays free to hear Pause."""

from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from designer.debug import commands as do
from designer.debug.driver import Driver
from designer.host import Host

Done = Callable[[], None]
"""Called when an action is over. A failure of the run is the debugger's `error`, and is not raised."""


class Worker:
    """One thread for all of a run, since what one node opens may be tied to the thread that opened it."""

    has_own_thread = True

    def __init__(self, driver: Driver, host: Host) -> None:
        self._driver, self._host = driver, host
        driver.inside.always = self.has_own_thread
        self._jobs: SimpleQueue[tuple[do.Move, Done] | None] | None = None

    def perform(self, move: do.Move, done: Done) -> None:
        if self._jobs is None:
            self._jobs = SimpleQueue()
            Thread(target=self._work, args=(self._jobs,), name="designer-run", daemon=True).start()
        self._jobs.put((move, done))

    def rest(self) -> None:
        """End the thread once it is free. A later action starts another."""
        self._driver.inside.rest()
        jobs, self._jobs = self._jobs, None
        if jobs is not None:
            jobs.put(None)

    def _work(self, jobs: "SimpleQueue[tuple[do.Move, Done] | None]") -> None:
        while job := jobs.get():
            move, done = job
            with suppress(BaseException), self._host.capture_output():
                self._driver.perform(move)
            done()


class KernelWorker(Worker):
    """Runs on the kernel's own thread and loop, which hears the page only between steps."""

    has_own_thread = False

    def perform(self, move: do.Move, done: Done) -> None:
        async def act() -> None:
            with suppress(BaseException), self._host.capture_output():
                await self._driver.perform_async(move)
            done()

        self._host.call_on_kernel(act)
