"""A model node's ``Chat(...)`` or ``Agent(...)`` call as it is written: in its ``V``, or assigned to a variable."""

import ast
import sys
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from designer.picture.looking import Written
from designer.source.calls import COMPUTED, fingerprint, literal
from designer.source.document import ParsedText
from designer.source.names import BoundNames, dotted
from designer.source.state_class import last_name

_POSITIONAL = {
    "Chat": ("model", "messages", "output_schema", "as_json", "tools", "call_function", "choices", "multi_choice"),
    "Agent": ("model", "tools", "system_prompt", "initial_state"),
}


def is_live_chat(value: object) -> bool:
    return _is_exactly(value, "designer.chat.chat", "Chat")


def is_live_agent(value: object) -> bool:
    return _is_exactly(value, "designer.agents.agent", "Agent")


def is_live_script(value: object) -> bool:
    return _is_exactly(value, "designer.chat.scripted", "ScriptedModel")


def _is_exactly(value: object, module: str, cls: str) -> bool:
    """Found out without importing the class, and without asking the value anything."""
    return module in sys.modules and type(value) is vars(sys.modules[module]).get(cls)


def chat_variable(statement: ast.stmt) -> str | None:
    """The name in ``name = Chat(...)`` or ``name = Agent(...)``, whoever's Agent that is."""
    match statement:
        case ast.Assign([ast.Name(name)], ast.Call(callee)) | ast.AnnAssign(ast.Name(name), _, ast.Call(callee)):
            return name if last_name(callee) in _POSITIONAL else None
    return None


def _is_another_agent(callee: ast.expr, names: BoundNames) -> bool:
    """Other libraries have an Agent too, and it is a common name for a graph."""
    name = dotted(callee) or ""
    for statement, alias in names.definitions(name.partition(".")[0])[-1:]:
        module = getattr(statement, "module", None) or alias.name if isinstance(alias, ast.alias) else ""
        return module.partition(".")[0] != "designer"
    symbol = names.resolver.resolve(name) if names.resolver else None
    return symbol is not None and symbol.origin != ("designer", "Agent")


class WrittenTool(NamedTuple):
    """`name` is what the model calls it, or else its code. `key` gives that name, in a dict of tools."""

    name: str
    func: ast.expr
    key: ast.expr | None = None

    @property
    def item(self) -> ast.expr:
        return self.key or self.func

    def is_named_by(self, approval: ast.expr) -> bool:
        return literal(approval) == self.name or fingerprint(approval) == fingerprint(self.func)


@dataclass(frozen=True)
class ChatCall(Written):
    document: ParsedText
    node: ast.Call

    @classmethod
    def of(cls, names: BoundNames, node: ast.AST | None) -> "ChatCall | None":
        if not isinstance(node, ast.Call) or last_name(node.func) not in _POSITIONAL:
            return None
        call = cls(names.document, node)
        return None if call.is_agent and _is_another_agent(node.func, names) else call

    @classmethod
    def assigned_by(cls, names: BoundNames, statement: ast.stmt) -> "ChatCall | None":
        return cls.of(names, getattr(statement, "value", None)) if chat_variable(statement) else None

    @classmethod
    def assigned(cls, names: BoundNames, variable: str) -> "ChatCall | None":
        statements = (each for each in reversed(names.document.tree.body) if chat_variable(each) == variable)
        return next((cls.assigned_by(names, each) for each in statements), None)

    @property
    def is_agent(self) -> bool:
        return last_name(self.node.func) == "Agent"

    @property
    def unpacks(self) -> bool:
        """Whether ``*`` or ``**`` may supply more arguments."""
        node = self.node
        return any(isinstance(each, ast.Starred) for each in node.args) or any(not each.arg for each in node.keywords)

    @property
    def arguments(self) -> dict[str, ast.expr]:
        positional = takewhile(lambda each: not isinstance(each, ast.Starred), self.node.args)
        keywords = {each.arg: each.value for each in self.node.keywords if each.arg}
        return dict(zip(_POSITIONAL["Agent" if self.is_agent else "Chat"], positional, strict=False)) | keywords

    @property
    def options(self) -> dict[str, str]:
        """Each argument's source text."""
        return {name: self.document.source(value) for name, value in self.arguments.items()}

    @property
    def message_nodes(self) -> list[dict[str, ast.expr]] | None:
        """The strings of each message. None if the messages are computed, and so cannot be edited one by one."""
        given = self.arguments.get("messages")
        if given is None or isinstance(literal(given), str):
            return [] if given is None else [{"content": given}]
        if not isinstance(given, ast.List):
            return None
        found = []
        for message in given.elts:
            pairs = zip(message.keys, message.values, strict=True) if isinstance(message, ast.Dict) else ()
            strings = {literal(key): value for key, value in pairs if key and isinstance(literal(value), str)}
            if not {"role", "content"} <= strings.keys():
                return None
            found.append(strings)
        return found

    @property
    def messages(self) -> list[tuple[str, str]] | None:
        """Each message's role and template. An agent has one, which is its system prompt."""
        if self.is_agent:
            prompt = self.value("system_prompt") or ""
            return [("system", prompt)] if isinstance(prompt, str) else None
        nodes = self.message_nodes
        if nodes is None:
            return None
        return [(literal(each["role"]) if "role" in each else "user", literal(each["content"])) for each in nodes]

    def value(self, parameter: str) -> Any:
        """A constant argument's value. None if it is absent, and otherwise COMPUTED."""
        given = self.arguments.get(parameter)
        return COMPUTED if given is None and self.unpacks else literal(given)

    @property
    def tools(self) -> list[WrittenTool] | None:
        """None if they are computed, and so cannot be edited one by one."""
        match self.arguments.get("tools"):
            case ast.Dict(keys, values) if all(isinstance(literal(key), str) for key in keys):
                return [WrittenTool(literal(key), func, key) for key, func in zip(keys, values, strict=True)]
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                is_plain = not any(isinstance(each, ast.Starred) for each in items)
                return [WrittenTool(tool_name(e) or self.document.source(e), e) for e in items] if is_plain else None
        return [] if self.value("tools") is None else None

    @property
    def handoffs(self) -> dict[str, ast.expr] | None:
        """An agent's, by their code. None if they are computed, and so cannot be edited one by one."""
        if not self.is_agent:
            return None
        match self.arguments.get("handoffs"):
            case ast.List(items) | ast.Tuple(items) if not any(isinstance(each, ast.Starred) for each in items):
                return {self.document.source(each): each for each in items}
        return {} if self.value("handoffs") is None else None

    @property
    def approvals(self) -> list[ast.expr] | None:
        """The entries of an agent's `approve`. None unless each of them plainly names one of its tools."""
        given, tools = self.arguments.get("approve"), self.tools
        if tools is None or not self.is_agent or (given is None and self.unpacks):
            return None
        entries = given.elts if isinstance(given, ast.List | ast.Tuple | ast.Set) else [given] if given else []
        if isinstance(given, ast.Dict):
            entries = [key or given for key in given.keys]  # A `**` has no key, and so names no tool.
        return entries if all(any(tool.is_named_by(each) for tool in tools) for each in entries) else None

    @property
    def approval_rules(self) -> dict[ast.expr | None, ast.expr]:
        """If `approve` is a dict, the predicate, True or False of each entry."""
        given = self.arguments.get("approve")
        return dict(zip(given.keys, given.values, strict=True)) if isinstance(given, ast.Dict) else {}

    def needs_approval(self, tool: WrittenTool) -> bool:
        """For some of its calls, at least."""
        rules = self.approval_rules
        return any(literal(rules.get(each)) is not False for each in self.approvals or () if tool.is_named_by(each))


def tool_name(func: ast.expr) -> str | None:
    """What a tool in a list is called. None if only running the code can tell."""
    if isinstance(func, ast.Call) and last_name(func.func) == "partial" and func.args:
        func = func.args[0]
    return last_name(func) if dotted(func) else None
