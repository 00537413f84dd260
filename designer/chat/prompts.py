"""A prompt's templates: which variables they need, and what they give. Values are never evaluated."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from designer.chat.exchange import Message
from designer.chat.model import as_sent
from designer.dsl.shaping import render, template_environment
from designer.errors import UsageError, describe, listing


def listed(messages: Any) -> list[Any]:
    """One text is a user's message, and one message is a list of it."""
    if isinstance(messages, str):
        return [{"role": "user", "content": messages}]
    return [messages] if isinstance(messages, Mapping) else list(messages or ())


def variables_of(messages: list[Any]) -> set[str]:
    return {name for text in _texts(messages) for name in _variables_in(text)}


def rendered(messages: list[Any], variables: Mapping[str, Any]) -> list[Message]:
    from jinja2 import TemplateError

    if missing := sorted(variables_of(messages) - variables.keys()):
        given = f"It was given {listing(variables)}." if variables else "It was given none."
        raise UsageError(f"The prompt needs {listing(missing)}. {given} An edge names one: 'a->b({missing[0]}=.)'.")
    try:
        return [as_sent(render(message, dict(variables))) for message in messages]
    except TemplateError as error:
        raise UsageError(f"The prompt cannot be filled in: {describe(error)}") from None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(part)


@lru_cache(maxsize=1024)
def _variables_in(text: str) -> frozenset[str]:
    from jinja2 import TemplateSyntaxError, meta

    try:
        return frozenset(meta.find_undeclared_variables(template_environment().parse(text)))
    except TemplateSyntaxError as error:
        raise UsageError(
            f"Line {error.lineno} of the prompt {text.strip()[:40]!r} is not a valid template: {error.message} "
            "Put literal braces between {% raw %} and {% endraw %}."
        ) from None
