"""Send a call to another process and bring back its result, its error and its notes.

Both ways the payload is bytes of our own making. An executor then cannot take a port named `key` for its own option,
merge identical calls, or fail on a function from a notebook, and what cannot be sent is known before it is.
"""

import asyncio
import os
import pickle
from collections.abc import Callable
from contextvars import Context, ContextVar
from io import BytesIO
from time import time
from traceback import format_exception
from types import FunctionType

import cloudpickle

from designer.engine.around import CURRENT_CALL, is_awaitable, resolved, wrapped
from designer.engine.errors import RemoteError, ShippingError
from designer.engine.parallel.shipped_watching import ShippedWatching
from designer.engine.tasks import without_our_frames
from designer.errors import describe
from designer.runs.address import ROOT
from designer.runs.trace import NodeFacts, RunType, Trace

_SENT: ContextVar[list[object]] = ContextVar("designer_sent_definitions")
_HINT = "Open clients and locks inside the function, or use a ThreadPoolExecutor."


class Shipment:
    def __init__(self, work: Callable[[], object]) -> None:
        stream = BytesIO()
        pickler = _Outbound(stream)
        try:
            pickler.dump(work)
            self._definitions = list(pickler.definitions)
            pickler.dump((self._definitions, ShippedWatching.of_current_call()))
        except Exception as error:
            raise ShippingError(
                f"its function or input cannot be sent to a worker: {describe(error)}. {_HINT}"
            ) from None
        # The random part keeps Dask from taking two equal calls for one.
        self.payload = os.urandom(16) + stream.getvalue()

    def unpack(self, reply: bytes, trace: Trace) -> object:
        _SENT.set(self._definitions)
        output, failure, notes = pickle.loads(reply)
        for note in notes:
            trace.note(*note)
        if failure is None:
            return output
        packed, summary, traceback = failure
        try:
            error = pickle.loads(packed)
        except Exception:  # Many exception classes cannot be rebuilt from their arguments.
            error = RemoteError(summary)
        if traceback:
            error.add_note(f"On the worker:\n{traceback}")
        raise error


def call_shipped(payload: bytes) -> bytes:
    """What the worker runs. A forked one would otherwise keep the context of the call that it was started for."""
    return Context().run(_call, payload)


def _call(payload: bytes) -> bytes:
    unpickler = pickle.Unpickler(BytesIO(payload[16:]))
    work = unpickler.load()
    definitions, watching = unpickler.load()
    trace = Trace(ROOT, NodeFacts("", RunType.flow), None, work.func, "", {}, time())
    CURRENT_CALL.set(trace)
    try:
        with watching.on_the_worker():
            output = wrapped(trace, work)()
            if is_awaitable(output):
                output = asyncio.run(resolved(output))
    except Exception as error:
        traceback = "".join(format_exception(without_our_frames(error))) if error.__traceback__ else ""
        return _reply(error, traceback, trace, definitions)
    try:
        return _packed((output, None, trace.notes), definitions)
    except Exception as error:
        refusal = ShippingError(f"its result cannot be sent back from the worker: {describe(error)}.")
        return _reply(refusal, "", trace, definitions)


def _reply(error: Exception, traceback: str, trace: Trace, definitions: list[object]) -> bytes:
    try:
        packed = _packed(error, definitions)
    except Exception:
        packed = b""
    notes = [note for note in trace.notes if note[0] != "chunk"]
    return _packed((None, (packed, describe(error), traceback), notes), definitions)


def _packed(value: object, definitions: list[object]) -> bytes:
    stream = BytesIO()
    _Inbound(stream, definitions).dump(value)
    return stream.getvalue()


class _Outbound(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the classes and functions that travel by value."""

    def __init__(self, stream: BytesIO) -> None:
        super().__init__(stream)
        self.definitions: list[object] = []

    def reducer_override(self, value: object) -> object:
        reduced = super().reducer_override(value)
        if reduced is not NotImplemented and isinstance(value, type | FunctionType):
            self.definitions.append(value)
        return reduced


class _Inbound(cloudpickle.Pickler):  # type: ignore[misc]
    """Refers to those by number. A copy of a notebook's class would overwrite its methods with stale globals."""

    def __init__(self, stream: BytesIO, definitions: list[object]) -> None:
        super().__init__(stream)
        self._numbers = {id(each): number for number, each in enumerate(definitions)}

    def reducer_override(self, value: object) -> object:
        number = self._numbers.get(id(value))
        return super().reducer_override(value) if number is None else (_original, (number,))


def _original(number: int) -> object:
    return _SENT.get()[number]
