"""A graph's text and its live schema, kept in step: edits go to cells and files, and the next use runs them."""

from designer.widget.document.document import Document
from designer.widget.document.graphs import OpenGraph
from designer.widget.document.workspace import Workspace, workspace_of

__all__ = ["Document", "OpenGraph", "Workspace", "workspace_of"]
