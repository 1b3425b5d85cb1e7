"""A user's own dialogues, to train or to test on."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from empbot.conversation import Conversation, Exchange, Turn
from empbot.corpora.empathetic_dialogues import POLARITY
from empbot.errors import EmpbotError, listed
from empbot.formats.dialogues import open_reader, whole_conversations
from empbot.formats.options import AUTOMATIC, ReadOptions


def answers(conversations: Iterable[Conversation]) -> list[Exchange]:
    return [turn for each in conversations for turn in each.exchanges() if turn.context]


def with_reply(turn: Exchange, reply: str, name: str) -> Conversation:
    """Only this reply is learnt: what the listener said before it is context."""
    context = (replace(said, is_target=False) for said in turn.context)
    return Conversation(name, (*context, Turn("assistant", reply)), turn.emotion)


def _without_unknown_emotions(
    conversations: list[Conversation], say: Callable[[str], None]
) -> list[Conversation]:
    unknown = [c.emotion for c in conversations if c.emotion and c.emotion not in POLARITY]
    if unknown:
        say(
            f"no sentiment is taken from {len(unknown):,} conversations, whose emotion is not"
            " positive, negative or one of EmpatheticDialogues' 32:"
            f" {listed(dict.fromkeys(unknown), most=12)}"
        )
    return [c if c.emotion in POLARITY else replace(c, emotion=None) for c in conversations]


def load(
    path: Path, say: Callable[[str], None], options: ReadOptions = AUTOMATIC
) -> list[Conversation]:
    with open_reader(path, options, say) as reader:
        everything = list(whole_conversations(reader))
    if reader.ledger.skipped:
        say(f"{path}: {reader.ledger.account('Conversations', len(everything))}")
    everything = _without_unknown_emotions(everything, lambda note: say(f"{path}: {note}"))
    usable = [conversation for conversation in everything if answers([conversation])]
    if not usable:
        raise EmpbotError(f"{path} has no assistant turn that answers a user")
    if skipped := len(everything) - len(usable):
        say(f"{path}: skipped {skipped:,} conversations in which no assistant answers a user")
    return usable
