"""A user's own dialogues, to train or to test on."""

from collections.abc import Callable, Iterable
from pathlib import Path

from empbot.conversation import Conversation, Exchange
from empbot.corpora.empathetic_dialogues import POLARITY
from empbot.errors import EmpbotError
from empbot.formats.dialogues import open_reader, whole_conversations
from empbot.formats.options import AUTOMATIC, ReadOptions


def answers(conversations: Iterable[Conversation]) -> list[Exchange]:
    return [turn for each in conversations for turn in each.exchanges() if turn.context]


def load(
    path: Path, say: Callable[[str], None], options: ReadOptions = AUTOMATIC
) -> list[Conversation]:
    with open_reader(path, options, say) as reader:
        everything = list(whole_conversations(reader))
    if reader.ledger.skipped:
        say(f"{path}: {reader.ledger.account('Conversations', len(everything))}")
    for conversation in everything:
        if conversation.emotion and conversation.emotion not in POLARITY:
            raise EmpbotError(
                f"{path}, conversation {conversation.id}: unknown emotion {conversation.emotion!r};"
                " use positive, negative or one of EmpatheticDialogues' 32, or leave it out"
            )
    usable = [conversation for conversation in everything if answers([conversation])]
    if not usable:
        raise EmpbotError(f"{path} has no assistant turn that answers a user")
    if skipped := len(everything) - len(usable):
        say(f"{path}: skipped {skipped:,} conversations in which no assistant answers a user")
    return usable
