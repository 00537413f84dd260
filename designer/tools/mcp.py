"""The tools of an MCP server, as `Tool`s. The SDK is imported only when they are asked for."""

import os
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Self

from pydantic_core import to_jsonable_python

from designer.chat.tools import Tool, usable_name
from designer.errors import UsageError, missing_extra
from designer.tools.mcp_address import McpError, ServerAddress

if TYPE_CHECKING:
    from mcp import types

    from designer.tools.mcp_servers import Server


def mcp_tools(
    server: str | Sequence[str | os.PathLike[str]],
    *,
    timeout: float = 60,
    env: Mapping[str, str] | None = None,
    cwd: str | os.PathLike[str] | None = None,
    headers: Mapping[str, str] | None = None,
) -> "McpTools":
    """Connect to an MCP server, and give a list of its tools for an `Agent` or a `Chat`. This needs the `mcp` extra.

    `server` is a command as a list, which may have `env` and `cwd`, or a URL, which may have `headers`. The same
    arguments give the same running server, unless its script has changed. The list's `close()` ends it. A server that
    dies, or is silent for `timeout` seconds, is ended with an `McpError`, and the next call starts it again.
    """
    address = ServerAddress.of(server, env, cwd, headers)
    if not isinstance(timeout, int | float) or not timeout > 0:
        raise UsageError(f"timeout is a number of seconds above 0, not {timeout!r}.")
    if find_spec("mcp") is None:
        raise UsageError(missing_extra("mcp_tools", "mcp", "mcp"))
    from designer.tools.mcp_servers import server_at

    running = server_at(address)
    return McpTools(running, (_tool(running, each, timeout) for each in running.list_tools(timeout)))


class McpTools(list[Tool]):
    """A list. The server ends with `close()`, with a ``with`` block, or when none of its tools is left."""

    def __init__(self, server: "Server", tools: Iterable[Tool]) -> None:
        super().__init__(tools)
        self._server = server

    def close(self) -> None:
        """A later call of one of the tools starts the server again."""
        self._server.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class _RemoteFunction:
    def __init__(self, server: "Server", name: str, timeout: float) -> None:
        self._server, self._name, self._timeout = server, name, timeout

    async def __call__(self, /, **arguments: object) -> object:
        # Converted here, since an error in the SDK's sending would be taken for a broken connection.
        result = await self._server.call(self._name, to_jsonable_python(arguments), self._timeout)
        text = "\n".join(map(_text_of, result.content))
        if result.is_error:
            raise McpError(self._server.address.without_secrets(text) or f"{self._name} failed, and gave no reason.")
        return text if text or result.structured_content is None else result.structured_content

    def _settings_(self) -> dict[str, object]:
        """Without the address, so that a run can be resumed where the server has another path, port or key."""
        return {"name": self._name}


def _tool(server: "Server", listed: "types.Tool", timeout: float) -> Tool:
    name, func = usable_name(listed.name), _RemoteFunction(server, listed.name, timeout)
    try:
        return Tool(name, func, listed.description or "", listed.input_schema)
    except UsageError:
        # One faulty schema must not cost the other tools. The server checks the arguments too.
        tool = Tool(name, func, listed.description or "", {"additionalProperties": True})
        tool.parameters = {"properties": {}} | listed.input_schema
        return tool


def _text_of(block: "types.ContentBlock") -> str:
    """A tool's message to a model can hold only text."""
    if block.type == "resource_link":
        return f"[{block.name}: {block.uri}]"
    part = block.resource if block.type == "resource" else block
    text: str | None = getattr(part, "text", None)
    return f"[{getattr(part, 'mime_type', None) or block.type}, left out]" if text is None else text
