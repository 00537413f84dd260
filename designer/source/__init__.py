"""Read a graph from Python text, and edit that text. Begin with `parse`, and give edits to the result's `apply`.

Code is parsed here, never run, and an edit leaves every other byte as it was. Each edit is a class that takes keywords,
such as `AddNode` or `Connect`. Their `func`, `fallback`, `cond`, `on_error`, `retry_on`, `state`, `type` and `default`
are Python expressions, given as strings. In an `Update...` edit, None leaves a property as it is, and an empty value
removes it.
"""

from designer.source.blocks import Block
from designer.source.calls import Code
from designer.source.chats import ChatCall
from designer.source.edits import (
    AddBranch,
    AddField,
    AddFunction,
    AddHandoff,
    AddModelNode,
    AddNode,
    AddScope,
    AddStateClass,
    AddTool,
    Connect,
    Disconnect,
    Edit,
    NewGraph,
    Paste,
    RemoveField,
    RemoveHandoff,
    RemoveNode,
    RemoveScope,
    RemoveTool,
    RenameNode,
    RenameStateKey,
    SetChatOption,
    SetPrompt,
    SetValidate,
    UpdateEdge,
    UpdateField,
    UpdateGraph,
    UpdateNode,
    UpdateScope,
    UpdateTool,
    UseStarter,
)
from designer.source.errors import EditError, SourceError, StaleFileError
from designer.source.files import SourceFile
from designer.source.namespace import NamespaceResolver
from designer.source.resolver import Symbol
from designer.source.source import Source, parse
from designer.source.state_class import StateClass, StateField
from designer.source.text import Replacement, Span, splice

__all__ = [
    "AddBranch",
    "AddField",
    "AddFunction",
    "AddHandoff",
    "AddModelNode",
    "AddNode",
    "AddScope",
    "AddStateClass",
    "AddTool",
    "Block",
    "ChatCall",
    "Code",
    "Connect",
    "Disconnect",
    "Edit",
    "EditError",
    "NamespaceResolver",
    "NewGraph",
    "Paste",
    "RemoveField",
    "RemoveHandoff",
    "RemoveNode",
    "RemoveScope",
    "RemoveTool",
    "RenameNode",
    "RenameStateKey",
    "Replacement",
    "SetChatOption",
    "SetPrompt",
    "SetValidate",
    "Source",
    "SourceError",
    "SourceFile",
    "Span",
    "StaleFileError",
    "StateClass",
    "StateField",
    "Symbol",
    "UpdateEdge",
    "UpdateField",
    "UpdateGraph",
    "UpdateNode",
    "UpdateScope",
    "UpdateTool",
    "UseStarter",
    "parse",
    "splice",
]
