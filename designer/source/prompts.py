"""What is sure to go wrong when a Chat is made, or is called with certain ports."""

import ast
from collections.abc import Callable, Collection, Iterator
from typing import Any

from designer.dsl.shaping import variables_of
from designer.errors import UsageError, listing
from designer.graph.mapping import Port
from designer.source.calls import COMPUTED
from designer.source.chats import ChatCall
from designer.source.resolver import Prompt

Fault = tuple[str, str, str]
"""A problem's code, message and hint."""


def written_prompt(call: ChatCall, value_of: Callable[[ast.expr], Any]) -> Prompt:
    """`value_of` gives the data that an expression stands for, with COMPUTED for any part that cannot be told."""
    arguments, unpacks = call.arguments, call.unpacks
    if any(isinstance(each, ast.Starred) for each in call.node.args):
        return Prompt(True, COMPUTED, COMPUTED)
    model, messages, opening = (
        value_of(arguments[name]) if name in arguments else COMPUTED if unpacks else None
        for name in ("model", "messages", "init_messages")
    )
    return Prompt(bool(model), messages, COMPUTED if unpacks else arguments.keys(), opening)


def live_prompt(chat: object) -> Prompt:
    own = vars(chat)
    return Prompt(own["model"] is not None, own["messages"], own["variables"].keys())


def no_model(node: str, maker: str) -> Fault:
    hint = "Set its model to a name, such as 'gpt-4o-mini', or to a ScriptedModel, which needs no key."
    return "no-model", f"The {maker} of {node!r} has no model.", hint


def making_faults(node: str, prompt: Prompt) -> Iterator[Fault]:
    try:
        variables_of(prompt.messages)
        opening = variables_of(prompt.opening)
    except UsageError as error:
        yield "bad-template", f"The prompt of {node!r} is broken.", str(error)
        return
    if prompt.fixed is not COMPUTED and (missing := sorted(opening.difference(prompt.fixed))):
        message = f"The init_messages of {node!r} need {listing(missing)}."
        yield "missing-variable", message, f"They are filled in once, by keywords: Chat(..., {missing[0]}=...)."


def calling_faults(node: str, prompt: Prompt, ports: Collection[Port], way: str) -> Iterator[Fault]:
    """`way` says by which edge the ports arrive, where there is a choice."""
    if not prompt.has_model and "model" not in ports:
        yield no_model(node, "Chat")
    if "messages" in ports or prompt.fixed is COMPUTED or any(making_faults(node, prompt)):
        return
    unnamed = sum(isinstance(port, int) for port in ports)
    if prompt.messages in (None, []):
        if unnamed != 1 and "history" not in ports:
            yield "no-messages", f"The Chat of {node!r} has no messages{way}.", "Write a prompt, or feed it one value."
        return
    missing = sorted(variables_of(prompt.messages).difference(prompt.fixed, ports))
    if missing and not unnamed == len(missing) == 1:
        message = f"Nothing feeds {listing(missing)} in the prompt of {node!r}{way}."
        yield "missing-variable", message, f"Map each on an edge or a read of the state, as in ({missing[0]}=.)."
    elif unnamed and not missing and _is_known(prompt.messages):
        message = f"The prompt of {node!r} has no variable left for port 0{way}."
        yield "unknown-port", message, "Use the value in the prompt, or use (_) to deliver nothing."


def dropped_instructions(node: str, prompt: Prompt, ports: Collection[Port]) -> Iterator[Fault]:
    """Not sure to fail, but unlikely to be meant."""
    messages = prompt.messages if type(prompt.messages) is list else [prompt.messages]
    if "messages" in ports and any(type(m) is dict and m.get("role") in ("system", "developer") for m in messages):
        message = f"The port 'messages' of {node!r} replaces its whole prompt, so the system prompt is not sent."
        yield "prompt-replaced", message, "For the conversation so far, use the port 'history' instead."


def _is_known(value: object) -> bool:
    if type(value) is dict:
        return all(map(_is_known, [*value, *value.values()]))
    return all(map(_is_known, value)) if type(value) is list else value is not COMPUTED
