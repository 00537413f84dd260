"""Tools for agents. A plain function is a tool already, and needs nothing from here.

`Tool` gives a function a JSON Schema of your own, and `mcp_tools` gives the tools of an MCP server. `run_python_code`
and `wikipedia_search` are ready made. To configure those two, use an instance of `PythonRunner` or `Wikipedia` as the
tool.
"""

from designer.chat.tools import Tool
from designer.tools.mcp import mcp_tools
from designer.tools.mcp_address import McpError
from designer.tools.python import PythonRunner, run_python_code
from designer.tools.wikipedia import Wikipedia, WikipediaError, wikipedia_search

__all__ = [
    "McpError",
    "PythonRunner",
    "Tool",
    "Wikipedia",
    "WikipediaError",
    "mcp_tools",
    "run_python_code",
    "wikipedia_search",
]
