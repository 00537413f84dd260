"""Take a graph or a run out of the notebook.

`to_module` writes a graph as a Python file, and `check` tests that file against a run. `to_pytest` and `to_html` write
a run as a test or a web page. `to_svg`, `to_mermaid`, `to_dot` and `to_json` describe a graph's structure.
"""

from designer.errors import ExportError, InputError
from designer.export.checking.messages import Checked
from designer.export.checking.process import check
from designer.export.drawing import draw, to_dot, to_mermaid, to_svg
from designer.export.json_format import from_json, to_json
from designer.export.loading import LoadError, load
from designer.export.python import Exported, Statement, to_module, to_notebook
from designer.export.regression import to_pytest
from designer.export.report import to_html

__all__ = [
    "Checked",
    "ExportError",
    "Exported",
    "InputError",
    "LoadError",
    "Statement",
    "check",
    "draw",
    "from_json",
    "load",
    "to_dot",
    "to_html",
    "to_json",
    "to_mermaid",
    "to_module",
    "to_notebook",
    "to_pytest",
    "to_svg",
]
