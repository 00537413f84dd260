"""Under `ainvoke`, a wait takes a thread of its own, since the tasks that it waits for need the loop."""

import asyncio
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler

Wait = Callable[[], object]


async def off_the_loop(wait: Wait | None) -> None:
    if wait is not None:
        own = ThreadPoolExecutor(1)  # The others may need all of the loop's threads.
        waiting = own.submit(copy_context().run, wait)
        own.shutdown(wait=False)
        await asyncio.wrap_future(waiting)


class _OfChains(BaseCallbackHandler):
    raise_error = run_inline = True
    ignore_agent = ignore_llm = ignore_chat_model = ignore_retriever = ignore_retry = ignore_custom_event = True


class WaitsForSiblings(_OfChains):
    """It comes after the invocation's own handler."""

    def __init__(self, failing: Collection[UUID], wait: Callable[[UUID], None]) -> None:
        self._failing, self._wait = failing, wait

    @property
    def ignore_chain(self) -> bool:
        return not self._failing

    async def on_chain_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        if run_id in self._failing:
            await off_the_loop(lambda: self._wait(run_id))


class WaitsForItsTurn(_OfChains):
    """It comes before the invocation's own handler, which then has no need to wait."""

    def __init__(
        self,
        during_rest: Callable[[], Wait | None],
        before_task: Callable[[dict[str, Any]], Wait | None],
        before_end: Callable[[UUID], Wait | None],
    ) -> None:
        self._during_rest, self._before_task, self._before_end = during_rest, before_task, before_end

    async def on_chain_start(self, serialized: Any, inputs: Any, **details: Any) -> None:
        await off_the_loop(self._during_rest())
        await off_the_loop(self._before_task(details))

    async def on_chain_end(self, outputs: Any, *, run_id: UUID, **details: Any) -> None:
        await off_the_loop(self._during_rest())
        await off_the_loop(self._before_end(run_id))

    async def on_chain_error(self, error: BaseException, **details: Any) -> None:
        await off_the_loop(self._during_rest())
