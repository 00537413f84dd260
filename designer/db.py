"""A throwaway SQL database, for examples and tests."""

import os
import sqlite3
from typing import TYPE_CHECKING, Any

from designer.errors import UsageError, missing_extra

if TYPE_CHECKING:
    from sqlalchemy import Engine


def temp_sql_db(**create_engine_kwargs: Any) -> "Engine":
    """A SQLAlchemy engine on a new in-memory SQLite database, which its connections share across threads."""
    try:
        from sqlalchemy import QueuePool, create_engine
    except ImportError:
        raise UsageError(missing_extra("temp_sql_db", "db", "sqlmodel")) from None

    name = f"designer-{os.urandom(8).hex()}"
    # Under memdb a writer is waited for. The older shared cache fails at once with "table is locked".
    uri = (
        f"file:/{name}?vfs=memdb" if sqlite3.sqlite_version_info >= (3, 36) else f"file:{name}?mode=memory&cache=shared"
    )
    options = {"check_same_thread": False, **create_engine_kwargs.pop("connect_args", {})}
    # The database lasts as long as one connection to it does, and this one lasts as long as the engine.
    keeper = sqlite3.connect(uri, uri=True, check_same_thread=False)

    def connect() -> Any:
        assert keeper is not None
        return sqlite3.connect(uri, uri=True, **options)

    return create_engine("sqlite://", creator=connect, **{"poolclass": QueuePool, **create_engine_kwargs})
