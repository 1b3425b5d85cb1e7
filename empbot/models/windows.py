"""An encoder's heads and its input, for training and for serving."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel, PositiveInt

from empbot.errors import EmpbotError
from empbot.models.prompts import newest_turns
from empbot.models.vocabulary import Vocabulary
from empbot.text import Word, normalise, plain_words

AGREEMENT_GAIN = 4.0
"""How much the mean states of context and reply are scaled before they are compared."""


class Head(BaseModel, frozen=True):
    kind: Literal["classes", "labels", "tokens"]
    """One of several classes, independent labels, or independent labels on each token."""
    names: tuple[str, ...]


class EncoderSettings(BaseModel, frozen=True):
    heads: dict[str, Head]
    context_turns: PositiveInt = 3
    context_tokens: PositiveInt = 64
    reply_tokens: PositiveInt = 112
    plain: bool = True
    """Whether it reads only lower-case words and sentence ends, or the text as written."""


@dataclass(frozen=True)
class Window:
    """A context and as much of a reply as one pass can read."""

    input_ids: list[int]
    reply_start: int
    words: list[Word]
    """The word that each token of the reply belongs to. Only plain text has them."""

    @property
    def has_context(self) -> bool:
        return self.reply_start > 2  # More than the opening token and the separator.

    @property
    def reply_mask(self) -> list[int]:
        # The closing token counts, so that a reply with no words has something to pool.
        return [int(index >= self.reply_start) for index in range(len(self.input_ids))]


class Windows:
    def __init__(self, vocabulary: Vocabulary, settings: EncoderSettings) -> None:
        opening, separator = vocabulary.special.opening, vocabulary.special.separator
        if opening is None or separator is None:
            raise EmpbotError("the base model is not an encoder like BERT or RoBERTa")
        self.vocabulary, self.settings = vocabulary, settings
        self._opening, self._separator = opening, separator
        self._word_ids = lru_cache(maxsize=20_000)(vocabulary.ids)

    def _tokens(self, text: str) -> tuple[list[int], list[Word]]:
        if not self.settings.plain:
            ids = self.vocabulary.ids(normalise(text))
            # BERT's control tokens, unlike RoBERTa's, can be spelt without "<".
            control = (self._opening, self._separator, self.vocabulary.special.pad)
            return [token for token in ids if token not in control], []
        tokens = [
            (token, word)
            for word in plain_words(text)
            for token in self._word_ids(word.text if word.is_stop else f" {word.text}")
        ]
        return [token for token, _ in tokens], [word for _, word in tokens]

    def of(self, context: Sequence[str], reply: str) -> list[Window]:
        """A long reply is cut into equal windows."""
        limits, separator = self.settings, self._separator
        turns = [
            [*ids, separator]
            for text in context[-limits.context_turns :]
            if (ids := self._tokens(text)[0])
        ]
        kept = [token for turn in newest_turns(turns, limits.context_tokens) for token in turn]
        lead = [self._opening, *kept[-limits.context_tokens :], separator]
        ids, words = self._tokens(reply)
        count = max(1, -(-len(ids) // limits.reply_tokens))
        parts = (slice(i * len(ids) // count, (i + 1) * len(ids) // count) for i in range(count))
        return [Window([*lead, *ids[part], separator], len(lead), words[part]) for part in parts]
