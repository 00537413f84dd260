"""Which node's call a model request belongs to, whatever client makes it.

The openai and anthropic SDKs, and so LangChain, send through httpx or httpx2. Their `send` is wrapped once the user
has imported them, and passes straight on unless a `Watch` is open or something watches the whole process.
"""

import os
import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cache, partial, wraps
from importlib.machinery import ModuleSpec
from threading import current_thread, main_thread
from types import ModuleType
from typing import Any, Protocol

from designer.runs.handed_on import HANDED_ON

SWITCH = "DESIGNER_WATCH_MODELS"


class Noting(Protocol):
    """As much of a `Trace` as watching needs."""

    @property
    def name(self) -> str: ...

    def note(self, kind: str, payload: object) -> None: ...


class ProcessWatcher(Protocol):
    @property
    def is_offline(self) -> bool:
        """Whether it forbids every live request."""


WATCHES: ContextVar[tuple["Watch", ...]] = ContextVar("designer_watches", default=())
"""The outermost comes first. There are several when a node runs a graph of its own."""
IS_SENDING: ContextVar[bool] = ContextVar("designer_is_sending", default=False)
"""Set while a request that is already accounted for goes out."""
EVERYWHERE: list[ProcessWatcher] = []
"""While this holds anything, such as a recording, every request in the process is seen."""
_LISTENERS: list[Callable[[str], None]] = []
_OPEN: set["Watch"] = set()
HANDED_ON.append(WATCHES)


class Watch:
    """A wrapper for `around_call`: the model requests made inside it are noted in the trace."""

    __slots__ = ("_token", "trace", "unnoted")

    def __init__(self, trace: Noting) -> None:
        self.trace = trace
        self.unnoted: dict[object, Callable[[], None]] = {}
        """For each request that is not yet noted, how to note it as it stands. A later entry knows more."""

    def __enter__(self) -> None:
        attach_to_clients()
        outer = WATCHES.get()
        self._token = WATCHES.set(outer if outer and outer[-1].trace is self.trace else (*outer, self))
        _OPEN.add(self)

    def __exit__(self, *exception: object) -> None:
        _OPEN.discard(self)
        WATCHES.reset(self._token)
        if self.unnoted:
            self.note_the_rest()

    def note_the_rest(self) -> None:
        for key in reversed(list(self.unnoted)):
            if note := self.unnoted.pop(key, None):
                note()


def give_up_on(trace: Noting) -> None:
    """Note the requests of a call that is being left to run on, since they may be charged for."""
    for watch in list(_OPEN):
        if watch.trace is trace:
            watch.note_the_rest()


def is_asking_a_model(trace: Noting) -> bool:
    return any(watch.trace is trace and watch.unnoted for watch in list(_OPEN))


def is_switched_on() -> bool:
    return os.environ.get(SWITCH, "").strip().lower() not in ("0", "false", "no", "off")


def note_stray_request() -> None:
    """For a request outside every watch. Any running node may have started its thread."""
    if current_thread() is not main_thread():
        for watch in list(_OPEN):
            watch.trace.note("unseen", "While it ran, a model request was made on a thread that belongs to no node.")


def listen_outside_runs(listener: Callable[[str], None]) -> None:
    """Have the path of each POST that belongs to no watched node told to `listener`. The request is left as it is."""
    _LISTENERS.append(listener)
    if is_switched_on():
        attach_to_clients()


def _tell_listeners(request: Any) -> None:
    if _LISTENERS and request.method == "POST" and not WATCHES.get() and is_switched_on():
        for listener in _LISTENERS:
            listener(request.url.path)


@cache
def attach_to_clients() -> None:
    sys.meta_path.insert(0, _AfterImport())
    for name, patch in _PATCHES.items():
        if name in sys.modules:
            __import__(name)  # Waits, if another thread is still importing it.
            patch(sys.modules[name])


class _AfterImport:
    """Patches a module when it is first imported, so that a graph with no client never pays for loading one."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _PATCHES:
            return None
        finders = (each for each in sys.meta_path if not isinstance(each, _AfterImport))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _PatchingLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _PatchingLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _PATCHES[module.__name__](module)


def _concerns_us(request: Any) -> bool:
    is_near_a_run = WATCHES.get() or EVERYWHERE or (_OPEN and current_thread() is not main_thread())
    return bool(is_near_a_run) and request.method == "POST" and not IS_SENDING.get() and is_switched_on()


def _patch_httpx(httpx: Any) -> None:
    plain_send, plain_async_send = httpx.Client.send, httpx.AsyncClient.send
    if hasattr(plain_send, "is_watched"):  # One module can go by both names.
        return

    @wraps(plain_send)
    def send(client: object, request: Any, **options: object) -> object:
        _tell_listeners(request)
        if not _concerns_us(request):
            return plain_send(client, request, **options)
        from designer.chat.watching import sending

        return sending.send(httpx, request, partial(plain_send, client, request, **options))

    @wraps(plain_async_send)
    async def async_send(client: object, request: Any, **options: object) -> object:
        _tell_listeners(request)
        if not _concerns_us(request):
            return await plain_async_send(client, request, **options)
        from designer.chat.watching import sending

        return await sending.async_send(httpx, request, partial(plain_async_send, client, request, **options))

    send.is_watched = True  # type: ignore[attr-defined]
    httpx.Client.send, httpx.AsyncClient.send = send, async_send


def _patch_thread_pools(module: Any) -> None:
    """A pool's threads do not inherit context variables, and nodes often hand their requests to one."""
    plain_submit = module.ThreadPoolExecutor.submit

    @wraps(plain_submit)
    def submit(pool: object, work: Callable[..., object], /, *args: object, **kwargs: object) -> object:
        if WATCHES.get():
            work = partial(_with_values, {each: each.get() for each in HANDED_ON}, work)
        return plain_submit(pool, work, *args, **kwargs)

    module.ThreadPoolExecutor.submit = submit


def _with_values(values: dict[Any, object], work: Callable[..., object], /, *args: object, **kwargs: object) -> object:
    tokens = [variable.set(value) for variable, value in values.items()]
    try:
        return work(*args, **kwargs)
    finally:
        for token in tokens:
            token.var.reset(token)


_PATCHES = {"httpx": _patch_httpx, "httpx2": _patch_httpx, "concurrent.futures.thread": _patch_thread_pools}
