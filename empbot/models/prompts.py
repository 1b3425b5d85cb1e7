"""A generator's input and targets, for training and for serving."""

import math
from collections.abc import Sequence
from copy import copy
from functools import cache
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt

from empbot.conversation import Turn
from empbot.models.vocabulary import Vocabulary
from empbot.text import normalise

# Plain words: adding tokens would resize the embeddings, which wipes flan-t5's output layer.
_PREFIXES = {"user": "user:", "assistant": "bot:"}


class ChatFormat(BaseModel, frozen=True):
    """The text that a chat template puts around the turns."""

    opening: str
    """Up to the user's first message, with any system prompt."""
    before_reply: str
    after_reply: str
    """From the token that ends a reply, up to the user's next message."""


Factor = Literal[
    "empathy", "relevance", "focus", "likelihood", "novelty", "pacing", "caution", "aptness"
]


class Choosing(BaseModel, extra="forbid", frozen=True, allow_inf_nan=False):
    """How a model's candidates are drawn and ranked."""

    # A small model's less likely words are where it stops making sense.
    temperature: PositiveFloat = 0.6
    greedy_first: bool = False
    candidate_share: Annotated[float, Field(gt=0, le=1)] = 1
    """A slow model draws only this share of the candidates that are asked for."""
    weights: dict[Factor, PositiveFloat] = dict.fromkeys(get_args(Factor), 1.0)
    """Each factor's exponent. With no factors, the first candidate that is allowed wins."""

    def drawn_of(self, candidates: int) -> int:
        return math.ceil(candidates * self.candidate_share)


class GeneratorSettings(BaseModel, frozen=True):
    context_turns: PositiveInt = 4
    context_tokens: PositiveInt = 256
    reply_tokens: PositiveInt = 96
    chat_format: ChatFormat | None = None
    """Only a decoder-only model has one."""
    emotions: tuple[str, ...] | None = None
    """The classes of the emotion head, if there is one."""
    choosing: Choosing = Choosing()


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
    """For a sequence-to-sequence model."""

    def __init__(self, vocabulary: Vocabulary, settings: GeneratorSettings) -> None:
        assert vocabulary.special.end is not None
        self.vocabulary, self.settings, self.end = vocabulary, settings, vocabulary.special.end
        self._lead = vocabulary.lead_ids()
        # T5's tokeniser starts each text with a space. BART's would run two turns together.
        self._space = "" if vocabulary.ids("a a") == 2 * vocabulary.ids("a") else " "

    def _ids(self, text: str) -> list[int]:
        ids = self.vocabulary.ids(self._space + normalise(text))
        return [token for token in ids if token != self.vocabulary.special.unknown]

    def remembering(self) -> Self:
        """A copy that tokenises each text once. It keeps them all, so it is for data sets."""
        twin = copy(self)
        vars(twin)["_ids"] = cache(self._ids)
        return twin

    def prompt_ids(self, turns: Sequence[Turn]) -> list[int]:
        """The end of a long message survives."""
        budget = self.settings.context_tokens - 1 - len(self._lead)
        encoded = []
        for turn in turns[-self.settings.context_turns :]:
            prefix = self._ids(_PREFIXES[turn.role])
            encoded.append(prefix + self._ids(turn.text)[len(prefix) - budget :])
        kept = newest_turns(encoded, budget)
        return [*self._lead, *(token for turn in kept for token in turn), self.end]

    def reply_ids(self, reply: str) -> list[int]:
        return [*self._ids(reply), self.end]

    def target_ids(self, reply: str) -> list[int]:
        """A reply that is cut short gets no end token, or it would teach stopping mid-sentence."""
        return self.reply_ids(reply)[: self.settings.reply_tokens]
