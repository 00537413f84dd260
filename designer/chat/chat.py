"""Chat: a prompt template and a model, as a node."""

import logging
import warnings
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any

from designer.chat.exchange import Message, Reply
from designer.chat.forms import Choice, Structured, Text, ToolChoice
from designer.chat.model import CONNECTION, SAMPLING, Model, as_sent, as_text
from designer.chat.own_loop import AnswerOrCalls, answer_calls
from designer.chat.prompts import is_instruction, listed, rendered, with_history
from designer.chat.scripted import ScriptedModel
from designer.chat.tool_calling import chat_tool_output
from designer.chat.tools import Functions, Tool, tools_of
from designer.dsl.shaping import variables_of
from designer.errors import PromptWarning, UsageError, did_you_mean
from designer.runs.question import IF_ASKED
from designer.state.context import Context

log = logging.getLogger("designer.chat")

_LATER_OPTIONS = ("response_format", "tool_choice")
"""A template that was written before these existed may have a variable of the same name."""
_FORM_OPTIONS = ("output_schema", "as_json", "tools", "call_function", "choices", "multi_choice", *_LATER_OPTIONS)
_OWN_OPTIONS = ("model", "messages", *_FORM_OPTIONS, "seed", "stop")
_CALL_OPTIONS = (*SAMPLING, "timeout", "stream", "allow_truncated")
_OPTIONS = (
    *_OWN_OPTIONS,
    *SAMPLING,
    *CONNECTION,
    "history",
    "log_prompt",
    "save_history",
    "append_output",
    "init_messages",
)


class Chat:
    """A prompt template and a model, as an async function. As a node's function, its ports fill the template.

    >>> import asyncio
    >>> from designer.chat import Chat, ScriptedModel
    >>> chat = Chat(ScriptedModel(["Paris."]), [{"role": "user", "content": "The capital of {{country}}?"}])
    >>> asyncio.run(chat(country="France"))["content"]
    'Paris.'

    In a notebook, write ``await chat(...)``. The reply is a dict with `role`, `content`, and token counts in `meta`.

    - `model` is a name such as "gpt-4o-mini". Set OPENAI_API_KEY, or give `api_key`; for another server, `base_url`.
    - `messages` are Jinja templates. `init_messages` are sent before them.
    - `output_schema` makes the content a value of that pydantic class or type. With `as_json`, a model is a dict.
    - `choices` makes the content one of these values, or with `multi_choice` a list of them.
    - With `tools`, the model must pick one, and the content has its `name` and `input`. `call_function` also calls it,
      and adds its `output`. With ``tool_choice="auto"`` the model may answer or pick several, and the reply has
      `tool_calls`, for `run_tools`.
    - `save_history` keeps each call's messages in `history`, and sends them with later calls. `append_output` keeps the
      replies there too. `log_prompt` logs each prompt to the logger "designer.chat".
    - Other keywords are values for the template's variables, or options such as `temperature`, `max_tokens`, `timeout`
      and `max_retries`. A name that the template uses is always a variable.
    """

    calls_model = True
    """Pictures mark the node of any function that has this attribute."""
    # A Chat that the first release pickled has neither of its own.
    response_format: Any = None
    tool_choice: str | None = None

    def __init__(
        self,
        model: str | ScriptedModel | None = None,
        messages: Sequence[Mapping[str, object]] | str | None = None,
        output_schema: Any = None,
        as_json: bool = False,
        tools: Functions | None = None,
        call_function: bool = False,
        choices: Sequence[object] | None = None,
        multi_choice: bool = False,
        seed: int | None = None,
        stop: str | Sequence[str] | None = None,
        log_prompt: bool = False,
        save_history: bool = False,
        append_output: bool = False,
        init_messages: Sequence[Mapping[str, object]] | None = None,
        **variables: Any,
    ) -> None:
        self.model, self.messages = model, listed(messages)
        self.output_schema, self.as_json = output_schema, as_json
        self.tools, self.call_function = tools_of(tools), call_function
        self.choices, self.multi_choice = choices, multi_choice
        self.seed, self.stop = seed, stop
        self.log_prompt, self.save_history, self.append_output = log_prompt, save_history, append_output
        used = variables_of([*self.messages, *listed(init_messages)]) - {"api_key"}
        options = {name: variables.pop(name) for name in (*SAMPLING, *CONNECTION) if name in variables.keys() - used}
        self.response_format = None if "response_format" in used else variables.pop("response_format", None)
        self.tool_choice = None if "tool_choice" in used else variables.pop("tool_choice", None)
        self.variables = variables
        _warn_of_unused(variables.keys() - used - {"history"}, used)
        self._model = Model(model, options)
        self.init_messages = rendered(listed(init_messages), variables)
        self._form({})
        self.reset()

    @property
    def required_keys(self) -> set[str]:
        """The variables that a call must give."""
        return variables_of(self.messages) - self.variables.keys()

    async def __call__(self, /, *value: Any, _context: Context | None = None, **kwargs: Any) -> dict[str, Any]:
        """Fill the template from the keywords, ask the model, and return its reply.

        One value without a name fills the one variable that is still missing. If there is no template, it is the
        message. `history` is the conversation so far, which goes after the Chat's own system prompt. A keyword can also
        override a sampling option, or any from `model` to `stop`. `messages` given here are sent as they are.
        """
        used = variables_of(self.messages)
        own = {name: kwargs.pop(name) for name in _OWN_OPTIONS if name in kwargs.keys() - (used & {*_LATER_OPTIONS})}
        options = {name: kwargs.pop(name) for name in _CALL_OPTIONS if name in kwargs.keys() - used}
        sampling = {"seed": own.get("seed", self.seed), "stop": own.get("stop", self.stop)}
        model = self._model.changed(own.get("model") or self.model, sampling | options)
        # An edge may well bring more than the prompt uses, so only what looks like an option is remarked on.
        unused = kwargs.keys() - used - {"history"}
        _warn_of_unused((name for name in unused if get_close_matches(name, _OPTIONS, cutoff=0.85)), used)
        messages = self._messages(value, own.get("messages"), kwargs)
        history = None if "history" in used else kwargs.get("history", self.variables.get("history"))
        prompt = with_history(self.history if self.save_history else self.init_messages, messages, history)
        if not messages and not history:
            raise UsageError("There are no messages. Give messages=[{'role': 'user', 'content': '{{question}}'}].")
        if self.log_prompt:
            log.warning("Prompt:\n%s", "\n".join(f"{each['role']}: {each['content']}" for each in prompt))

        form = self._form(own)
        asked = own.get("response_format", self.response_format)
        fields = ({"response_format": asked} if isinstance(asked, Mapping) else {}) | form.fields()
        content, replies = await model.ask_until_valid(prompt, form.read, **fields)
        reply = await _finished(form, content, own.get("call_function", self.call_function), _context)
        if self.save_history:
            said = [*messages, *(_as_history(reply) if self.append_output else ())]
            self.history += said
            if (steps_back := IF_ASKED.get()) is not None:
                steps_back.append(partial(self._forget, said))
        return reply | {"meta": token_counts(replies)}

    async def run_tools(self, reply: Mapping[str, Any], _context: Context | None = None) -> list[Message]:
        """Make the tool calls in a reply, in order, and give a "tool" message with the result or error of each."""
        return await answer_calls(self.tools, reply, _context)

    run_tools._called_tools_ = lambda self: _functions_of(self.tools)  # type: ignore[attr-defined]

    def reset(self) -> None:
        self.history: list[Message] = list(self.init_messages) if self.save_history else []

    def dump_state(self) -> list[Message]:
        return self.history

    def load_state(self, saved: Sequence[Message]) -> None:
        self.history = list(saved)

    def metadata(self) -> dict[str, Any]:
        """The options that are set. Neither the key nor the server's address is among them."""
        names = (*_OWN_OPTIONS, "log_prompt", "save_history", "append_output", "init_messages")
        values = {name: getattr(self, name) for name in names} | {"tools": _functions_of(self.tools)}
        options = {name: value for name, value in self._model.options.items() if name != "base_url"}
        return {name: value for name, value in values.items() if value or (name, value) == ("seed", 0)} | options

    def _settings_(self) -> dict[str, object]:
        names = (*_OWN_OPTIONS, "save_history", "append_output", "init_messages", "variables")
        return {name: getattr(self, name) for name in names} | {"model": self._model}

    def _called_tools_(self) -> dict[str, object]:
        return _functions_of(self.tools) if self.call_function else {}

    def __repr__(self) -> str:
        keys = self.required_keys
        parts = {
            "model": self.model and repr(self.model),
            "required_keys": keys and f"{{{', '.join(map(repr, sorted(keys)))}}}",
            "output_schema": self.output_schema and getattr(self.output_schema, "__name__", self.output_schema),
            "tools": ",".join(self.tools),
            "tool_choice": self.tool_choice and repr(self.tool_choice),
            "call_function": self.call_function,
            "seed": self.seed is not None and str(self.seed),
        }
        return f"Chat({', '.join(f'{name}={text}' for name, text in parts.items() if text)})"

    def _forget(self, said: list[Message]) -> None:
        self.history = [each for each in self.history if not any(each is message for message in said)]

    def _messages(self, value: tuple[Any, ...], literal: Any, given: dict[str, Any]) -> list[Message]:
        missing = sorted(self.required_keys - given.keys())
        if len(value) == 1 and literal is None and not self.messages:
            literal = value[0]
        elif len(value) == len(missing) == 1:
            given = given | {missing[0]: value[0]}
        elif value and not missing:
            raise UsageError("The prompt has no variable left for a value without a name. Drop it, as in 'a->b(_)'.")
        if not literal:
            return rendered(self.messages, self.variables | given)
        messages = [*map(as_sent, listed(literal))]
        if any(map(is_instruction, self.messages)) and not any(map(is_instruction, messages)):
            text = "These messages replace the Chat's own, and its system prompt. To keep that, give them as history."
            warnings.warn(text, PromptWarning, stacklevel=3)
        return messages

    def _form(self, overrides: Mapping[str, Any]) -> Text:
        chosen = {name: overrides.get(name, getattr(self, name)) for name in _FORM_OPTIONS}
        tools = tools_of(overrides["tools"]) if "tools" in overrides else self.tools
        if chosen["tool_choice"] == "auto":
            return AnswerOrCalls(tools, _shape_of_answer(chosen) or Text())
        if chosen["tool_choice"] not in (None, "required"):
            raise UsageError(
                f"tool_choice is 'auto' or 'required', not {chosen['tool_choice']!r}. "
                "To have one particular tool called, give only that one."
            )
        return _shape_of_answer(chosen) or (ToolChoice(tools) if tools else Text())


def _shape_of_answer(chosen: Mapping[str, Any]) -> Text | None:
    if chosen["choices"]:
        return Choice(chosen["choices"], many=chosen["multi_choice"])
    if chosen["output_schema"] is not None:
        return Structured(chosen["output_schema"], as_json=chosen["as_json"])
    if not isinstance(chosen["response_format"], Mapping | None):
        return Structured(chosen["response_format"], as_json=chosen["as_json"])
    return None


async def _finished(form: Text, read: Any, calls_function: bool, context: Context | None) -> Message:
    """What `form` has read, as a message."""
    if isinstance(form, AnswerOrCalls):
        results = {"tool_results": await answer_calls(form.tools, read, context)} if calls_function else {}
        return {**read, **results}
    if isinstance(form, ToolChoice):
        tool, arguments = read
        called = await chat_tool_output(tool, arguments, context) if calls_function else {}
        read = {"name": tool.name, "input": arguments} | called
    return {"role": "assistant", "content": read}


def _as_history(reply: Message) -> list[Message]:
    if reply.get("tool_calls"):
        return [as_sent(reply), *reply.get("tool_results", ())]
    return [{"role": "assistant", "content": as_text(reply["content"])}]


def _functions_of(tools: Mapping[str, Tool]) -> dict[str, object]:
    return {name: tool.func for name, tool in tools.items()}


def _warn_of_unused(names: Iterable[str], used: set[str]) -> None:
    for name in sorted(names):
        advice = (
            did_you_mean(name, [*_OPTIONS, *used]) or f" To send it to the server, write extra_body={{{name!r}: ...}}."
        )
        if name in _OPTIONS:
            advice = " Give it when the Chat is made."
        warnings.warn(
            f"{name!r} is ignored: it is neither an option here nor a variable of the prompt.{advice}",
            PromptWarning,
            stacklevel=3,
        )


def token_counts(replies: Sequence[Reply]) -> dict[str, int | None]:
    """Summed over the requests. None if the server did not say."""
    counts = {name: [getattr(reply, name) for reply in replies] for name in ("input_tokens", "output_tokens")}
    return {name: None if None in each else sum(each) for name, each in counts.items()}
