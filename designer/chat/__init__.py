"""Call a model from a node. Begin with `Chat`. `ScriptedModel` and `Recording` stand in for a model, with no key.

To set a model's price, write ``PRICES["my-model"] = (dollars_in, dollars_out)``, each for a million tokens.
"""

from designer.chat.chat import Chat
from designer.chat.errors import ModelError, ReplayMiss, ReplyError
from designer.chat.no_server import offline
from designer.chat.prices import PRICES
from designer.chat.recording import Recording, Replay
from designer.chat.scripted import ScriptedModel, tool_call
from designer.errors import CostWarning, PromptWarning
from designer.runs.budget import CostLimitError

__all__ = [
    "PRICES",
    "Chat",
    "CostLimitError",
    "CostWarning",
    "ModelError",
    "PromptWarning",
    "Recording",
    "Replay",
    "ReplayMiss",
    "ReplyError",
    "ScriptedModel",
    "offline",
    "tool_call",
]
