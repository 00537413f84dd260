"""The agents that a conversation can be handed to. They share one graph and one state, which says whose turn it is."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from designer.agents.role import Role
from designer.chat.tools import Tool, usable_name
from designer.errors import UsageError, choices
from designer.state.context import Context


@dataclass(frozen=True)
class Handoff:
    """The function of a `transfer_to_` tool."""

    to: str

    async def __call__(self, ctx: Context) -> str:
        # Not at once: the other calls of the same reply are still the first agent's, and need its approvals.
        if (chosen := ctx.get("next_agent")) not in (None, self.to):
            raise UsageError(f"The conversation has just been handed to {chosen}.")
        ctx.set("next_agent", self.to)
        return f"The conversation is now with {self.to}."


def with_handoffs(tools: Mapping[str, Tool], others: Iterable[Role], *, is_back: bool = False) -> dict[str, Tool]:
    tools = dict(tools)
    for other in others:
        name, handoff = usable_name(f"transfer_to_{other.name}"), Handoff(other.name)
        if name in tools and tools[name].func != handoff:
            raise UsageError(f"The hand-off to {other.name!r} needs the name {name!r}, which another tool has.")
        purpose = f"Hand the conversation {'back ' if is_back else ''}to {other.name}. {other.description}"
        tools[name] = Tool(name, handoff, purpose.strip())
    return tools


class Team:
    """An agent, and all that its hand-offs lead to. Each can hand back to those that can hand to it."""

    def __init__(self, first: Role, others: Iterable["Team"]) -> None:
        self._first, self._others = first, list(others)
        teams = list(dict.fromkeys(self._all()))
        self.roles: dict[str, Role] = {}
        self.senders: dict[str, list[str]] = {}
        """For each agent, those that can hand it the conversation, or hand it back."""
        for team in teams:
            role, senders = team._first, [each._first for each in teams if team in each._others]
            if role.name in self.roles:
                raise UsageError(f"Two agents of these hand-offs are called {role.name!r}. Give each its own name=.")
            tools = with_handoffs(role.tools, senders, is_back=True)
            self.roles[role.name] = replace(role, tools=tools, max_steps=first.max_steps)
            self.senders[role.name] = [each.name for each in (*senders, *(other._first for other in team._others))]

    def __deepcopy__(self, memo: object) -> "Team":
        return self

    def _settings_(self) -> dict[str, object]:
        return dict(self.roles)

    def active(self, ctx: Context) -> Role:
        return self._role(ctx.get("active_agent") if self._others else self._first.name)

    def route(self, ctx: Context) -> str:
        if (chosen := ctx.get("next_agent")) is not None:
            ctx.set("active_agent", self._role(chosen).name)
            ctx.set("next_agent", None)
        return self.active(ctx).name

    def _role(self, name: str) -> Role:
        if name not in self.roles:
            raise UsageError(f"There is no agent {name!r} to talk to.{choices(name, self.roles, 'The graph')}")
        return self.roles[name]

    def _all(self) -> Iterator["Team"]:
        yield self
        for other in self._others:
            yield from other._all()
