"""A state machine that a model moves through. In each state it is offered that state's transitions, and no others."""

import inspect
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, Self

from designer.agents.conversation import Conversation, check_steps, remember
from designer.chat.exchange import Reply
from designer.chat.forms import Text, json_format, json_in
from designer.chat.model import Model, as_sent, as_text
from designer.chat.scripted import ScriptedModel
from designer.chat.tool_calling import ToolRun
from designer.chat.tools import Functions, Tool, tools_of
from designer.dsl import Condition, Define, E, V
from designer.engine import Diagram, DiagramSchema
from designer.errors import UsageError, checked_limit, choices, describe, listing
from designer.interrupts import uninterrupted
from designer.runs.step import Step
from designer.state.context import Context
from designer.values.copying import copy_value

_OWN_NODES = ("Start", "End", "route", "act")


class WorkflowState(Conversation):
    current_state: str = "INIT"
    descriptions: dict[str, str] = {}
    """What the model made of each transition's source, if it was asked to."""


class WorkflowAgentBuilder:
    """Build an agent that moves through fixed states. Add the states, and then call `build`.

    In each state the model picks a transition: a function that returns ``(text for the model, next state)``. The agent
    starts in "INIT", or else in the first state added. With ``describe="model"``, the model describes each transition
    from its source, once. `max_steps` limits the model calls. Other keywords are the model's options, as for `Chat`.
    """

    def __init__(
        self,
        model: str | ScriptedModel = "gpt-4o-mini",
        *,
        describe: Literal["docstring", "model"] = "docstring",
        max_steps: int | None = 250,
        name: str = "workflow",
        **options: object,
    ) -> None:
        if describe not in ("docstring", "model"):
            raise UsageError(f"describe is 'docstring' or 'model', not {describe!r}.")
        self._name = name
        self._settings = (Model(model, options), checked_limit(max_steps, "max_steps"), describe == "model")
        self._states: dict[str, dict[str, Tool]] = {}

    def add_state_and_transitions(self, state_name: str, transition_functions: Functions) -> Self:
        """Add a state, with the functions that the model may call while the agent is in it."""
        transitions = tools_of(transition_functions)
        if not transitions:
            raise UsageError(
                f"The state {state_name!r} has no transitions. If the agent ends there, use add_end_state."
            )
        return self._add(state_name, transitions)

    def add_end_state(self, state_name: str) -> Self:
        """Add a state in which the agent has finished."""
        return self._add(state_name, {})

    def schema(self) -> DiagramSchema:
        """The graph. A run's input is a first message, if any, and its output is the last transition's text."""
        active = [name for name, transitions in self._states.items() if transitions]
        if not active or len(active) == len(self._states):
            raise UsageError("The agent needs a state with transitions, and an end state: add_end_state('DONE').")
        moves = _Moves(dict(self._states), *self._settings)
        first = WorkflowState(current_state="INIT" if "INIT" in active else active[0])
        with Define(self._name, type="decision", state=first) as schema:
            V("Start", _begin, func_name="begin")
            V("route", moves.route, func_name="current state", inputs=["Start(_)", "State/current_state"])
            for state in active:
                V(
                    f"{state} state" if state in _OWN_NODES else state,
                    partial(moves.choose, state),
                    func_name=", ".join(self._states[state]),
                    inputs=[("route(_)", Condition(state.__eq__, name=state))],
                    outputs=["act"],
                )
            V("act", moves.act, func_name="transition", inputs=[("Start", is_move)], outputs=["route(_)"])
            V("End", _last_text, func_name="last text")
            E("route->End(_)")
        return schema

    def build(self, store: Any = None, run_id: str | None = None, **options: Any) -> "WorkflowAgent":
        """Make an agent. With a `store` it is saved as it goes, and is resumed if `run_id` is already there.

        `options` are those of `DiagramSchema.create`.
        """
        agent = WorkflowAgent(self.schema(), run_id=run_id, **options)
        if store is not None:
            from designer.engine.recording.durable import create_run

            create_run(agent, store, resume=True)
        return agent

    def _add(self, name: str, transitions: dict[str, Tool]) -> Self:
        if not isinstance(name, str) or not name or name in self._states:
            raise UsageError(f"A state needs a name of its own, which {name!r} is not.")
        self._states[name] = transitions
        return self


class WorkflowAgent(Diagram):
    """An agent that moves through fixed states, as `WorkflowAgentBuilder.build` makes it. `step` makes one move."""

    @property
    def current_state(self) -> str:
        """The name of the state that the agent is in."""
        return str(self.state.current_state)

    @property
    def messages(self) -> list[Any]:
        """The conversation so far, as a new list."""
        return list(self.state.messages)

    def add_message(self, message: Mapping[str, object] | str) -> None:
        """Add a message to the conversation, without asking the model. A string is a message from the user."""
        self.set_state(
            "messages", as_sent({"role": "user", "content": message} if isinstance(message, str) else message)
        )

    def add_system_message(self, content: str) -> None:
        """Add instructions for the model to the conversation."""
        self.add_message({"role": "system", "content": content})

    def step(self, inputs: Any = None) -> str:  # type: ignore[override]
        """Let the model choose a transition, make it, and return its text. After a failure, this tries again.

        If the transition asks, the text is its question: call `answer`, and then this again.
        """
        if questions := self.questions:
            raise UsageError(f"The transition waits for an answer to {questions[0].value!r}. Give it with answer().")
        if not self.has_next():
            if self.finished:
                raise UsageError(f"The agent is in the end state {self.current_state!r}, and has no move to make.")
            self.start()
        return self._one_move(inputs)

    def trigger(self, function_call: str, args: Sequence[object] | Mapping[str, object] = ()) -> str:
        """Make the transition named `function_call` with these `args`, without asking the model. Returns its text."""
        if isinstance(args, str) or not isinstance(args, Sequence | Mapping):
            raise UsageError(f"args is a list of arguments, such as [{args!r}].")
        self.reset_to_start()
        self.start({"action": function_call, "arguments": args})
        return self._one_move(None)

    def new_instance(self) -> Diagram:  # type: ignore[override]
        """Nested in another graph, it begins with the messages that it has been given."""
        instance = Diagram(self.schema, self.overrides)
        instance.state = copy_value(self.state)
        return instance

    def _one_move(self, inputs: Any) -> str:
        traces = list(self.iterate(halt_after=["act"], inputs=inputs))
        if self.cursor is not None and self.cursor.waiting:
            return str(self.output)
        if not {self.current_state, f"{self.current_state} state"} & (self.graph.nodes.keys() - set(_OWN_NODES)):
            traces += self.iterate()
        return str(traces[-1].output)


class _Moves:
    """The functions of the graph's nodes."""

    def __init__(
        self, states: dict[str, dict[str, Tool]], model: Model, max_steps: int | None, describes_by_model: bool
    ) -> None:
        self._states, self._model = states, model
        self._max_steps, self._describes_by_model = max_steps, describes_by_model

    def _tool_functions(self) -> dict[str, object]:
        return {name: tool.func for transitions in self._states.values() for name, tool in transitions.items()}

    def route(self, state: str) -> str:
        if state not in self._states:
            raise UsageError(f"There is no state {state!r}.{choices(state, self._states, 'The agent')}")
        return state

    async def choose(self, state: str, ctx: Context) -> dict[str, object]:
        check_steps(ctx, self._max_steps)
        transitions = self._states[state]
        lines = [
            f"- {name}({', '.join(tool.parameters['properties'])}): {await self._description(tool, ctx)}".rstrip(": ")
            for name, tool in transitions.items()
        ]
        offer = "\n".join(["Think briefly, then choose your next action, as JSON. These are possible now:", *lines])
        move: dict[str, Any]
        move, _ = await self._model.ask_until_valid(
            [*ctx.get("messages"), {"role": "user", "content": offer}],
            _move_in,
            response_format=json_format("Move", _move_schema(transitions.values())),
        )
        said = f"{move['thought']}\n{_spelt(move['action'], move['arguments'])}".strip()
        remember(ctx, {"role": "assistant", "content": said})
        return move

    @uninterrupted
    def act(self, move: Mapping[str, Any], ctx: Context) -> Any:
        state, name = ctx.get("current_state"), move["action"]
        transitions, run = self._states[state], ToolRun(name, move["arguments"])

        def edited(result: object) -> tuple[object, str]:
            """A text alone leaves the next state as it was to be."""
            if isinstance(result, str):
                result = result, state if run.call.error else self._checked(name, run.call.result)[1]
            return self._checked(name, result)

        def arrive() -> str:
            if run.call.has_new_arguments:
                _amend(ctx, _spelt(name, move["arguments"]), _spelt(name, run.arguments))
            if run.call.error is None:
                told, next_state = self._checked(name, run.call.result)
                ctx.set("current_state", next_state)
            else:
                told = f"Error: {describe(run.call.error)}" if name in transitions else f"Illegal action: {run.fault}"
            text = run.report(told)
            ctx.set("messages", {"role": "user", "content": text})
            return text

        run.call.check_result = edited
        try:
            if name not in transitions:
                raise ValueError(f"{name!r} is not possible now. These are: {listing(transitions) or 'none'}.")
            arguments = transitions[name].check(move["arguments"])
        except Exception as fault:
            run.refuse(fault)
            return arrive()
        return run.make(transitions[name], arguments, ctx, arrive)

    act._called_tools_ = _tool_functions  # type: ignore[attr-defined]
    act._stand_in_ = lambda step, text: partial(_act_as_typed, step, text)  # type: ignore[attr-defined]

    def _checked(self, name: str, result: object) -> tuple[object, str]:
        if not (isinstance(result, tuple | list) and len(result) == 2 and isinstance(result[1], str)):
            raise UsageError(f"The transition {name} must return (text, next state), not {str(result)[:80]!r}.")
        if result[1] not in self._states:
            known = choices(result[1], self._states, "The agent")
            raise UsageError(f"The transition {name} leads to {result[1]!r}, which is no state.{known}")
        return result[0], result[1]

    async def _description(self, tool: Tool, ctx: Context) -> str:
        if not self._describes_by_model:
            return " ".join(tool.description.split())
        known, key = ctx.get("descriptions"), f"{getattr(tool.func, '__qualname__', '')}:{tool.name}"
        if key not in known:
            try:
                source = inspect.getsource(tool.func)
            except (OSError, TypeError):
                return " ".join(tool.description.split())
            request = f"In one sentence, say what calling this function does and what its arguments mean.\n\n{source}"
            text, _ = await self._model.ask_until_valid([{"role": "user", "content": request}], Text().read)
            ctx.set("descriptions", known | {key: " ".join(text.split())})
        return str(ctx.get("descriptions")[key])


def _act_as_typed(step: Step, told: object, move: Mapping[str, Any], ctx: Context) -> object:
    """The step's output was edited. The model is told that, and the agent goes where the transition took it."""
    run = ToolRun(move["action"], move["arguments"])
    run.take_typed(told)
    if arrived := step.changes.get("current_state", (None, None))[1]:
        ctx.set("current_state", arrived.scalar)
    ctx.set("messages", {"role": "user", "content": run.report(told)})
    return told


def _spelt(action: str, arguments: object) -> str:
    return f"{action}({as_text(arguments)})"


def _amend(ctx: Context, chosen: str, made: str) -> None:
    """Put the move that was made in the place of the one that the model chose, so that it knows what was done."""
    messages = ctx.get("messages")
    if messages and messages[-1]["role"] == "assistant" and str(said := messages[-1]["content"]).endswith(chosen):
        ctx.update({"messages": [*messages[:-1], messages[-1] | {"content": said.removesuffix(chosen) + made}]})


def _begin(*value: object, ctx: Context, **ports: object) -> object:
    if ports.keys() == {"action", "arguments"}:
        return ports
    said: Any = ports or (value[0] if value else None)
    if said is not None:
        is_message = isinstance(said, Mapping) and "role" in said
        ctx.set("messages", as_sent(said if is_message else {"role": "user", "content": said}))
        ctx.set("steps", 0)
    return None


def is_move(begun: object) -> bool:
    return begun is not None


def _last_text(ctx: Context) -> object:
    return next((message["content"] for message in reversed(ctx.get("messages"))), None)


def _move_schema(transitions: Iterable[Tool]) -> dict[str, object]:
    def exactly(**properties: object) -> dict[str, object]:
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    moves: list[dict[str, object]] = []
    definitions: dict[str, object] = {}
    for tool in transitions:
        parameters = dict(tool.parameters)
        definitions |= parameters.pop("$defs", {})
        moves.append(exactly(action={"type": "string", "enum": [tool.name]}, arguments=parameters))
    schema = exactly(thought={"type": "string", "maxLength": 400}, move={"anyOf": moves})
    return schema | ({"$defs": definitions} if definitions else {})


def _move_in(reply: Reply) -> dict[str, Any]:
    """Only the shape is checked here. Whether the move is legal is for `act` to say, in the history."""
    if reply.tool_calls:
        call = reply.tool_calls[0]
        data = {"thought": reply.content, "action": call["name"], "arguments": json.loads(call["arguments"])}
    else:
        data = json_in(reply)
    move = data.get("move", data) if isinstance(data, dict) else None
    if not (isinstance(move, dict) and isinstance(move.get("action"), str)):
        raise ValueError('It is not of the form {"thought": ..., "move": {"action": ..., "arguments": {...}}}.')
    arguments = move.get("arguments", {})
    arguments = arguments if isinstance(arguments, dict | list) else [arguments]
    return {"thought": str(data.get("thought") or ""), "action": move["action"], "arguments": arguments}
