"""What both agents have in common: chat history as memory, and a step limit."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict

from designer.chat.exchange import Message
from designer.engine import StepLimitError
from designer.state.context import Context


class Conversation(BaseModel):
    model_config = ConfigDict(extra="allow")

    messages: Annotated[list[Any], list.append] = []
    steps: int = 0
    """Model calls since the agent last got an input. It is in the state so that the limit holds when nested, too."""


def check_steps(ctx: Context, max_steps: int | None) -> None:
    if max_steps is not None and ctx.get("steps") >= max_steps:
        raise StepLimitError(
            f"The agent has called the model {max_steps} times without finishing. "
            "Raise max_steps, or set the state's `steps` to 0 and go on."
        )


def remember(ctx: Context, message: Message) -> None:
    """Add a model's reply to the history."""
    ctx.set("messages", message)
    ctx.set("steps", ctx.get("steps") + 1)
