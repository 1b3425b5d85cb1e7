"""A generator's input and targets, for training and for serving."""

from collections.abc import Sequence

from pydantic import BaseModel, PositiveInt

from empbot.conversation import Turn
from empbot.models.vocabulary import Vocabulary
from empbot.text import normalise

# Plain words: adding tokens would resize the embeddings, which wipes flan-t5's output layer.
_PREFIXES = {"user": "user:", "assistant": "bot:"}


class GeneratorSettings(BaseModel, frozen=True):
    context_turns: PositiveInt = 4
    context_tokens: PositiveInt = 256
    reply_tokens: PositiveInt = 96


def newest_turns(turns: Sequence[list[int]], budget: int) -> list[list[int]]:
    """Drops the oldest whole turns until the rest fit. The newest is always kept."""
    kept: list[list[int]] = []
    for turn in reversed(turns):
        budget -= len(turn)
        if kept and budget < 0:
            break
        kept.insert(0, turn)
    return kept


class Prompts:
    def __init__(self, vocabulary: Vocabulary, settings: GeneratorSettings) -> None:
        assert vocabulary.special.end is not None
        self.vocabulary, self.settings, self.end = vocabulary, settings, vocabulary.special.end

    def _ids(self, text: str) -> list[int]:
        unknown = self.vocabulary.special.unknown
        return [token for token in self.vocabulary.ids(normalise(text)) if token != unknown]

    def prompt_ids(self, turns: Sequence[Turn]) -> list[int]:
        """The end of a long message survives."""
        budget = self.settings.context_tokens - 1
        encoded = []
        for turn in turns[-self.settings.context_turns :]:
            prefix = self._ids(_PREFIXES[turn.role])
            encoded.append(prefix + self._ids(turn.text)[len(prefix) - budget :])
        return [*(token for turn in newest_turns(encoded, budget) for token in turn), self.end]

    def reply_ids(self, reply: str) -> list[int]:
        return [*self._ids(reply), self.end]

    def target_ids(self, reply: str) -> list[int]:
        """A reply that is cut short gets no end token, or it would teach stopping mid-sentence."""
        return self.reply_ids(reply)[: self.settings.reply_tokens]
