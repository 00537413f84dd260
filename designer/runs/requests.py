"""What governs the model requests made within a block, by any client: earlier replies to reuse, and limits."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock
from typing import Any, Self, TypeVar

from designer.runs.trace import ModelCall, Trace

T = TypeVar("T")

SENT_TO = "sent_to"
"""The key that marks a request as another client's, and not Chat's. Its value is the path of the API."""

REUSING: ContextVar[tuple["EarlierCalls", ...]] = ContextVar("designer_earlier_calls", default=())
LIMITS: ContextVar[tuple[Callable[[], object], ...]] = ContextVar("designer_request_limits", default=())
ROW: ContextVar[int | None] = ContextVar("designer_row", default=None)
"""The row of a data set that is being run."""


class EarlierCalls:
    """Model calls whose replies can each be given once more, to an equal request."""

    def __init__(self, calls: Iterable[tuple[str, ModelCall]]) -> None:
        """Each call comes with the name of the step that made it, and the most wanted comes first."""
        self._unused = dict(enumerate(each for each in calls if is_answered(each[1])))
        self._queues: dict[tuple[str, str | None], deque[int]] = defaultdict(deque)
        self._of_step: dict[str, list[int]] = defaultdict(list)
        self._lock = Lock()
        for number, (step, call) in self._unused.items():
            key = request_key(request_of(call))
            self._queues[key, step].append(number)
            self._queues[key, None].append(number)
            self._of_step[step].append(number)

    @classmethod
    def of(cls, *traces: Trace) -> Self:
        return cls((trace.name, call) for trace in traces for _, call in in_order_of_reuse(trace))

    def take(self, key: str, step: str | None) -> ModelCall | None:
        """The step's own come first, so that equal requests in a batch each get their own item's reply."""
        with self._lock:
            for queue in (self._queues.get((key, step)), self._queues.get((key, None))):
                while queue:
                    if found := self._unused.pop(queue.popleft(), None):
                        return found[1]
        return None

    def hand_over(self, step: str) -> list[ModelCall]:
        """Give up all of a step's own, for it to take to another process."""
        with self._lock:
            return [self._unused.pop(number)[1] for number in self._of_step.pop(step, ()) if number in self._unused]


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def reusing(earlier: EarlierCalls) -> Iterator[None]:
    """Answer from `earlier` where it has an equal request. Blocks nest, and the innermost is asked first."""
    with setting(REUSING, (earlier, *REUSING.get())):
        yield


@contextmanager
def limiting(check: Callable[[], object]) -> Iterator[None]:
    """Call `check` before each request that would go to a server. What it raises stops the request."""
    with setting(LIMITS, (*LIMITS.get(), check)):
        yield


def in_order_of_reuse(trace: Trace) -> list[tuple[int, ModelCall]]:
    """Each call with its place among the notes: the last attempt's first, and within one, in the order they began."""
    attempts: list[list[tuple[int, ModelCall]]] = [[]]
    for place, (kind, payload) in enumerate(trace.notes):
        if kind == "attempt":
            attempts.append([])
        elif kind == "model":
            attempts[-1].append((place, payload))
    return [each for calls in reversed(attempts) for each in sorted(calls, key=lambda each: each[1].get("started", 0))]


def request_of(call: ModelCall) -> dict[str, Any]:
    return {"model": call["model"], "messages": call["messages"], **call["options"]}


def request_key(request: Mapping[str, Any]) -> str:
    """JSON that is the same for equal requests."""
    import json

    if SENT_TO not in request:  # The first release's Chat added a seed of 42, and renamed max_tokens.
        request = {
            "max_tokens" if name == "max_completion_tokens" else name: value
            for name, value in request.items()
            if name != "seed" or value != 42
        }
    return json.dumps(json.loads(json.dumps(request, default=repr), parse_float=_plain_number), sort_keys=True)


def _plain_number(text: str) -> float:
    """JSON has one kind of number, and a tool that reformats a file may write 1.0 as 1."""
    number = float(text)
    return int(number) if number.is_integer() else number


def is_answered(call: ModelCall) -> bool:
    """Whether a whole reply came. One that Chat refused, such as a truncated one, was paid for all the same."""
    has_come = not call["error"] or call["finish_reason"] != "stop" or bool(call["refusal"])
    return has_come and not call.get("is_cut_off")
