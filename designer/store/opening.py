"""Open a store from the text that a user would type."""

import os
import re
from typing import Any

from designer.errors import UsageError
from designer.store.base import Store
from designer.store.memory import MemoryStore
from designer.store.redis import RedisStore
from designer.store.serializers import Serializer
from designer.store.sqlite import SQLiteStore


def open_store(
    location: str | os.PathLike[str] | Store, *, serializer: Serializer | None = None, create: bool = True
) -> Store:
    """The store at a path, `sqlite:///relative.db`, `sqlite:////absolute.db`, `redis://...` or `memory://`.

    With `create=False` a missing file is an error. A store is returned as it is.
    """
    if isinstance(location, Store):
        return location
    text = os.fspath(location)
    url = re.match(r"\s*([a-z][a-z0-9+]+)://(.*?)\s*$", text, re.IGNORECASE)
    if url is None:
        return SQLiteStore(text, serializer=serializer, create=create)
    scheme, rest = url[1].lower(), url[2]
    if scheme == "sqlite":
        return SQLiteStore(rest.removeprefix("/"), serializer=serializer, create=create)
    if scheme in ("redis", "rediss", "unix"):
        return RedisStore(f"{scheme}://{rest}", serializer=serializer)
    if scheme == "memory":
        return MemoryStore(serializer=serializer)
    raise UsageError(
        f"There is no store for {scheme}:// URLs. Give a file's path, sqlite:///FILE or redis://HOST:PORT."
    )


def opened(store: Any) -> Any:
    """Open a path or a URL. Anything else is left for `History` to take or refuse."""
    return open_store(store) if isinstance(store, str | os.PathLike) else store
