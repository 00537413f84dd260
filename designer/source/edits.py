"""Every edit, as data. A canvas sends these as JSON, tagged by `op`.

`func`, `fallback`, `cond`, `on_error`, `retry_on`, `state`, `type` and `default` hold Python expressions. Every other
string is plain text. In an `Update...` edit, None leaves a property as it is and an empty value removes it.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from designer.graph import Kind

ChoiceValue = str | bool | int


class BaseEdit(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class AddNode(BaseEdit):
    """Add a node. The fields are the arguments of `V`, with `func` as Python text and `label` for `func_name`."""

    op: Literal["add_node"] = "add_node"
    name: str
    func: str | None = None
    label: str | None = None
    is_break: bool = False
    for_each: list[int | str] = []
    filter: bool = False
    flat: bool = False
    concurrency: int | None = None
    retries: int | None = None
    backoff: int | float | None = None
    timeout: int | float | None = None
    retry_on: str | None = None
    fallback: str | None = None


class UpdateNode(BaseEdit):
    """Change the node `name`. The fields are as in `AddNode`. None leaves one as it is, and an empty value removes it.

    Setting `filter` clears `flat` and the reverse. Emptying `for_each` clears both.
    """

    op: Literal["update_node"] = "update_node"
    name: str
    func: str | None = None
    label: str | None = None
    is_break: bool | None = None
    for_each: list[int | str] | None = None
    filter: bool | None = None
    flat: bool | None = None
    concurrency: int | Literal[""] | None = None
    retries: int | Literal[""] | None = None
    backoff: int | float | Literal[""] | None = None
    timeout: int | float | Literal[""] | None = None
    retry_on: str | None = None
    fallback: str | None = None


class AddModelNode(BaseEdit):
    """Add a node that runs a new ``Chat(...)`` or ``Agent(...)``. The values of `options` are Python expressions.

    An editor takes `options` of None to mean the model that the graph or the notebook already uses.
    """

    op: Literal["add_model_node"] = "add_model_node"
    name: str
    kind: Literal["chat", "agent"] = "chat"
    options: dict[str, str] | None = None


class ChatEdit(BaseEdit):
    """An edit to the ``Chat(...)`` or ``Agent(...)`` in a node's ``V``, or to the one assigned to `variable`."""

    op: str
    node: str = ""
    variable: str = ""


class SetChatOption(ChatEdit):
    """Set one argument of a Chat or an Agent. An empty `value` removes it.

    `value` is a Python expression, or with `is_text` a string. A list is written as a list of strings.
    """

    op: Literal["set_chat_option"] = "set_chat_option"
    name: str
    value: str | list[str]
    is_text: bool = False


class SetPrompt(ChatEdit):
    """Change or remove one message. An `index` past the last adds one. An agent has only its system prompt, at 0."""

    op: Literal["set_prompt"] = "set_prompt"
    index: int
    role: str | None = None
    content: str | None = None
    remove: bool = False


class AddTool(ChatEdit):
    """Give a Chat or an Agent the tool `func`. With `is_new`, also write an empty function of that name above it."""

    op: Literal["add_tool"] = "add_tool"
    func: str
    is_new: bool = False


class UpdateTool(ChatEdit):
    """Rename a tool `to` another name, or set whether a person must `approve` its calls.

    In a list, a tool has its function's name, so there `to` names a function.
    """

    op: Literal["update_tool"] = "update_tool"
    name: str
    to: str | None = None
    approve: bool | None = None


class RemoveTool(ChatEdit):
    """Remove a tool with its approval."""

    op: Literal["remove_tool"] = "remove_tool"
    name: str


class AddHandoff(ChatEdit):
    """Let an agent hand the conversation to the one in the variable `agent`."""

    op: Literal["add_handoff"] = "add_handoff"
    agent: str


class RemoveHandoff(ChatEdit):
    """Stop an agent from handing the conversation to the one in the variable `agent`."""

    op: Literal["remove_handoff"] = "remove_handoff"
    agent: str


class AddBranch(BaseEdit):
    """Lead one of a Chat's `choices` to a node, by a decision edge. A choice that leads elsewhere is moved.

    Without a `target`, a choice that has a branch keeps it, and any other leads to the node of its name, which is
    added if need be.
    """

    op: Literal["add_branch"] = "add_branch"
    source: str
    choice: ChoiceValue
    target: str | None = None
    mapping: str | None = None


class RenameNode(BaseEdit):
    """Rename a node, in its `V` and in all its edges."""

    op: Literal["rename_node"] = "rename_node"
    name: str
    to: str


class RemoveNode(BaseEdit):
    """Remove a node with its edges, reads and writes."""

    op: Literal["remove_node"] = "remove_node"
    name: str


class Connect(BaseEdit):
    """Add an edge, or a read or write if one end is ``State/key``.

    Without a `kind`, an edge with a condition or `on_error` is a decision, and any other is like the edges beside it.
    """

    op: Literal["connect"] = "connect"
    source: str
    target: str
    mapping: str | None = None
    cond: str | None = None
    kind: Kind | None = None
    on_error: str | None = None


class UpdateEdge(BaseEdit):
    """Change an edge, read or write. `index` picks one of several reads or writes that have the same ends."""

    op: Literal["update_edge"] = "update_edge"
    source: str
    target: str
    index: int | None = None
    new_source: str | None = None
    new_target: str | None = None
    mapping: str | None = None
    cond: str | None = None
    kind: Kind | None = None
    on_error: str | None = None


class Disconnect(BaseEdit):
    """Remove an edge, read or write. `index` picks one of several reads or writes that have the same ends."""

    op: Literal["disconnect"] = "disconnect"
    source: str
    target: str
    index: int | None = None


class AddScope(BaseEdit):
    """Put the edges that join these nodes to each other in a ``with Scope(kind)`` block."""

    op: Literal["add_scope"] = "add_scope"
    nodes: list[str]
    kind: Kind


class UpdateScope(BaseEdit):
    """Change the kind of a ``with Scope`` block. `index` is its position in `Source.scopes`."""

    op: Literal["update_scope"] = "update_scope"
    index: int
    kind: Kind


class RemoveScope(BaseEdit):
    """Remove the ``with Scope`` at `index`. Its statements stay, and take the kind of what surrounds them."""

    op: Literal["remove_scope"] = "remove_scope"
    index: int


class NewGraph(BaseEdit):
    """Append a graph that has only Start and End. Later edits go to it."""

    op: Literal["new_graph"] = "new_graph"
    variable: str = "Agent"
    name: str | None = None
    kind: Kind = "decision"


class UseStarter(BaseEdit):
    """Fill an empty graph with one of the starting graphs, and write what it needs above it."""

    op: Literal["use_starter"] = "use_starter"
    name: str


class UpdateGraph(BaseEdit):
    """Change the arguments of `Define`. `kind` is its `type`, and `state` is a Python expression."""

    op: Literal["update_graph"] = "update_graph"
    name: str | None = None
    kind: Kind | None = None
    state: str | None = None
    first_match: bool | None = None


class SetValidate(BaseEdit):
    """Write ``validate=False``, or take it out."""

    op: Literal["set_validate"] = "set_validate"
    enabled: bool


class AddStateClass(BaseEdit):
    """Write an empty pydantic class above the graph. `UpdateGraph(state=...)` puts it to use.

    With `any_key`, it also takes keys that it does not declare, as the state of a graph with no class does.
    """

    op: Literal["add_state_class"] = "add_state_class"
    name: str
    any_key: bool = False


class AddField(BaseEdit):
    """Add a field to the state class `cls`. Without a `default`, the field is required.

    With `append`, a write adds an item to the list. `type` is then list by default, and otherwise str.
    """

    op: Literal["add_field"] = "add_field"
    cls: str
    name: str
    type: str | None = None
    default: str | None = None
    append: bool = False


class UpdateField(BaseEdit):
    """Change a field of the state class `cls`.

    `to` renames the field in its class. `RenameStateKey` does so in a graph, which may be in another text.
    """

    op: Literal["update_field"] = "update_field"
    cls: str
    name: str
    to: str | None = None
    type: str | None = None
    default: str | None = None
    append: bool | None = None


class RemoveField(BaseEdit):
    """Remove a field from the state class `cls`."""

    op: Literal["remove_field"] = "remove_field"
    cls: str
    name: str


class RenameStateKey(BaseEdit):
    """Point every read and write of one key at another."""

    op: Literal["rename_state_key"] = "rename_state_key"
    key: str
    to: str


class AddFunction(BaseEdit):
    """Write a function above the graph, for the user to fill in."""

    op: Literal["add_function"] = "add_function"
    name: str
    parameters: list[str] = ["value"]
    is_async: bool = False


class Paste(BaseEdit):
    """Add what `Source.copy` gave, or any ``V`` and ``E`` lines. A name that is taken gets a number."""

    op: Literal["paste"] = "paste"
    text: str


Edit = Annotated[
    AddNode
    | UpdateNode
    | AddModelNode
    | SetChatOption
    | SetPrompt
    | AddTool
    | UpdateTool
    | RemoveTool
    | AddHandoff
    | RemoveHandoff
    | AddBranch
    | RenameNode
    | RemoveNode
    | Connect
    | UpdateEdge
    | Disconnect
    | AddScope
    | UpdateScope
    | RemoveScope
    | NewGraph
    | UseStarter
    | UpdateGraph
    | SetValidate
    | AddStateClass
    | AddField
    | UpdateField
    | RemoveField
    | RenameStateKey
    | AddFunction
    | Paste,
    Field(discriminator="op"),
]
