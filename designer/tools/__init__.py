"""Two tools for agents. To configure one, make an instance of its class and use that as the tool."""

from designer.tools.python import PythonRunner, run_python_code
from designer.tools.wikipedia import Wikipedia, WikipediaError, wikipedia_search

__all__ = ["PythonRunner", "Wikipedia", "WikipediaError", "run_python_code", "wikipedia_search"]
