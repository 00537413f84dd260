"""Have LangGraph call our checkpointer on the thread that waits for it.

It hands each save to a pool, and then waits. For a quick node, changing threads costs more than all of the recording.
Only speed depends on this: a job that is not recognised goes to the pool, where the recorder expects it too.
"""

from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, wraps
from types import MethodType
from typing import Any, cast

from langchain_core.runnables.config import ContextThreadPoolExecutor

from designer.interrupts import interruptibly, uninterrupted_inside


@cache
def save_in_place(saver_class: type) -> None:
    plain_submit: Any = ContextThreadPoolExecutor.submit

    @wraps(plain_submit)
    def submit(pool: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        # A save is `Context.run`, and then a method of the checkpointer or of the loop that has it.
        owner: Any = args[1].__self__ if len(args) > 1 and type(args[1]) is MethodType else None
        if type(owner.checkpointer if type(owner).__name__ == "SyncPregelLoop" else owner) is not saver_class:
            return cast("Future[Any]", plain_submit(pool, *args, **kwargs))
        saved = _done(*args, **kwargs)
        return interruptibly(lambda: saved)

    ContextThreadPoolExecutor.submit = submit  # type: ignore[method-assign,assignment]


@uninterrupted_inside
def _done(job: Callable[..., object], /, *args: object, **kwargs: object) -> Future[object]:
    future: Future[object] = Future()
    try:
        future.set_result(job(*args, **kwargs))
    except Exception as error:
        future.set_exception(error)
    return future
