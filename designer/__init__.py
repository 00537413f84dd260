"""Draw, edit and debug LLM-agent graphs in Jupyter.

Write a graph with `Define`, `V` and `E`, and run it:

>>> from designer import Define, E, V
>>> with Define("voice") as Voice:
...     V("shout", str.upper)
...     E("Start->shout")
...     E("shout->End")
>>> Voice().run_all("hello")
'HELLO'

In a notebook, ``Designer(Voice, input="hello")`` opens it in the editor, and so does ``Designer(graph)`` for a compiled
LangGraph graph. To begin with a blank canvas, run ``%load_ext designer`` and then ``%designer``. `Debugger` steps
through a run with no widget. The shell command ``designer demo`` opens an example.

- `designer.chat`, `designer.agents` and `designer.tools` call models.
- `designer.store` saves runs, so that they can be resumed.
- `designer.batch` runs and scores a data set.
- `designer.export` writes a graph as a module, a test or a picture.

The debugger and the widget load on first use. In IPython, importing this package begins to note which cells run, for
the editor and the export.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from designer.dsl import Condition, Define, E, JsonRenderer, Scope, StructureJson, V
from designer.engine import Diagram, DiagramSchema, Hook
from designer.errors import ChangedCodeWarning, DesignerError
from designer.state.context import Context

if TYPE_CHECKING:
    from designer.debug import Debugger
    from designer.state.default import BaseModelExtra
    from designer.widget import Designer

__all__ = [
    "BaseModelExtra",
    "ChangedCodeWarning",
    "Condition",
    "Context",
    "Debugger",
    "Define",
    "Designer",
    "DesignerError",
    "Diagram",
    "DiagramSchema",
    "E",
    "Hook",
    "JsonRenderer",
    "Scope",
    "StructureJson",
    "V",
]

_LOADED_ON_USE = {
    "BaseModelExtra": "designer.state.default",
    "Debugger": "designer.debug",
    "Designer": "designer.widget",
    "load_ipython_extension": "kernel_ext",
}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_USE:
        raise AttributeError(f"module 'designer' has no attribute {name!r}")
    return getattr(import_module(_LOADED_ON_USE[name]), name)


if "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
    import_module("designer.host").current_host()
