"""Types of other libraries that get into a run unasked, and so need no `register`. No library is imported for them."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple


class LibraryType(NamedTuple):
    encode: Callable[[Any], object]
    build: Callable[[type, Any], object]


def send_as_dict(send: Any) -> object:
    return {"node": send.node, "arg": send.arg} | ({} if send.timeout is None else {"timeout": send.timeout})


LIBRARY_TYPES = {
    # What StrOutputParser and a message's `text` give.
    "langchain_core.messages.base:TextAccessor": LibraryType(str, lambda cls, text: cls(text)),
    "langgraph.types:Send": LibraryType(send_as_dict, lambda cls, parts: cls(**parts)),
}


def rebuilt(name: str, data: object) -> object:
    """A process that has not loaded the library gets the plain data."""
    module, _, attribute = name.partition(":")
    cls = getattr(sys.modules.get(module), attribute, None)
    return data if cls is None else LIBRARY_TYPES[name].build(cls, data)
