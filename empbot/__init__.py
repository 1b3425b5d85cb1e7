"""An empathetic chatbot, its trainer, and a scorer of empathy. Only these names are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from empbot.errors import EmpbotError

if TYPE_CHECKING:
    from empbot.chat.chatbot import Chatbot
    from empbot.chat.reply import Reply
    from empbot.conversation import Conversation, Turn
    from empbot.formats.dialogues import read_conversations
    from empbot.scoring.critic import Critic
    from empbot.scoring.results import Score

__all__ = [
    "Chatbot",
    "Conversation",
    "Critic",
    "EmpbotError",
    "Reply",
    "Score",
    "Turn",
    "read_conversations",
]

# Imported on first use, so that `import empbot` loads no torch.
_HOMES = {
    "Chatbot": "empbot.chat.chatbot",
    "Reply": "empbot.chat.reply",
    "Critic": "empbot.scoring.critic",
    "Score": "empbot.scoring.results",
    "Conversation": "empbot.conversation",
    "Turn": "empbot.conversation",
    "read_conversations": "empbot.formats.dialogues",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'empbot' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
