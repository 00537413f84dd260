"""Agent: a model that calls tools until it has an answer, and remembers the conversation."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from designer.agents.approval import Approvals, Approve
from designer.agents.conversation import Conversation
from designer.agents.role import Role
from designer.agents.team import Team, with_handoffs
from designer.agents.wiring import agent_graph
from designer.chat.forms import Structured, Text
from designer.chat.model import Model
from designer.chat.scripted import ScriptedModel
from designer.chat.tools import Functions, tools_of
from designer.engine import DiagramSchema
from designer.errors import UsageError, checked_limit
from designer.state.model import stored_values


class AgentState(Conversation):
    """The conversation, and beside it the keys of `initial_state` and whatever tools write."""


class HandoffState(AgentState):
    active_agent: str = ""
    """The name of the agent that has the conversation."""
    next_agent: str | None = None
    """The one that gets it once the open tool calls are answered."""


class Agent(DiagramSchema):
    """A model that calls tools until it has an answer. It is a schema, and each instance is one conversation.

    >>> from designer.agents import Agent
    >>> from designer.chat import ScriptedModel, tool_call
    >>> def stock(item: str) -> int:
    ...     "How many of an item we have."
    ...     return 3
    >>> model = ScriptedModel([tool_call("stock", item="kettle"), "We have 3."])
    >>> chat = Agent(model, [stock], "Be brief.")()
    >>> chat.run_all("Any kettles?")
    'We have 3.'

    - `model` is a name such as "gpt-4o-mini". Other keywords are the model's options, as for `Chat`.
    - `tools` are functions, or schemas that run as nested graphs. With `parallel_tools`, the calls of one reply run at
      the same time.
    - `initial_state` gives the state its own keys, beside `messages`. The model is shown them, unless `show_state` is
      False. `system_prompt` may use them as a Jinja template.
    - `approve` lists tools that wait for a person. The run stops with the call as its output. Answer "yes", True, or
      the call with other arguments. ``approve={tool: predicate}`` asks only if the predicate holds for the arguments.
    - `handoffs` lists agents that the model can hand the conversation to. `name` and `description` tell other agents'
      models what this one is for.
    - `output_schema` makes the answer a value of that type, in place of text.
    - The model is sent the last `max_history` messages, and one run asks it at most `max_steps` times.
    """

    breaks_approve = True

    def __init__(
        self,
        model: str | ScriptedModel | None = None,
        tools: Functions | None = None,
        system_prompt: str | None = None,
        initial_state: BaseModel | Mapping[str, object] | None = None,
        *,
        handoffs: "Iterable[Agent] | Agent" = (),
        output_schema: Any = None,
        approve: Approve = (),
        parallel_tools: bool = False,
        max_history: int | None = None,
        max_steps: int | None = 25,
        show_state: bool = True,
        name: str = "agent",
        description: str = "",
        **options: object,
    ) -> None:
        super().__init__(name)
        self.description = description
        others = _checked_handoffs(handoffs)
        offered = with_handoffs(tools_of(tools), [other._role for other in others])
        self._role: Role = Role(
            name=name,
            description=description,
            model=Model(model, options),
            tools=offered,
            approvals=Approvals(approve, offered),
            system_prompt=system_prompt,
            show_state=show_state,
            form=Text() if output_schema is None else Structured(output_schema, as_json=False),
            parallel_tools=parallel_tools,
            max_history=checked_limit(max_history, "max_history"),
            max_steps=checked_limit(max_steps, "max_steps"),
        )
        self._team: Team = Team(self._role, [other._team for other in others])
        initial = dict(stored_values(initial_state) if isinstance(initial_state, BaseModel) else initial_state or {})
        for other in others:
            initial = (other.built.state.model_extra or {}) | initial
        state = HandoffState.model_validate({"active_agent": name} | initial) if others else None
        self.complete(agent_graph(name, self._team, state or AgentState.model_validate(initial)))

    def _settings_(self) -> dict[str, object]:
        return super()._settings_() | self._role._settings_()


def _checked_handoffs(handoffs: Any) -> list[Agent]:
    is_several = isinstance(handoffs, Iterable) and not isinstance(handoffs, str)
    others = list(handoffs) if is_several else [handoffs]
    for other in others:
        if not isinstance(other, Agent):
            raise UsageError(f"A conversation can be handed to an Agent, not to {other!r}. A graph can be a tool.")
    return others
