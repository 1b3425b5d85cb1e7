"""Ordering candidates by the critic's score, relevance, likelihood and novelty."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from empbot.chat.aptness import aptness
from empbot.chat.reply import Candidate
from empbot.models.engine import Draft
from empbot.scoring.results import Score
from empbot.text import bare, sentences

_SENTENCE_WORDS = 4  # Shorter ones, such as "Oh no!", may come again.
_TIRING_QUESTION = 0.6
_GUESS = 0.5
_LIKELIHOOD_WEIGHT = 0.5  # Chosen on the judged validation samples.


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(["", *bare(text).split(), ""]))


def _parts(text: str) -> list[str]:
    return [text, *(part for part in sentences(text) if len(part.split()) >= _SENTENCE_WORDS)]


def novelty(text: str, earlier_replies: Sequence[str]) -> float:
    """The share of new word pairs, in the reply or in its least new sentence."""
    said = [_word_pairs(part) for earlier in earlier_replies for part in _parts(earlier)]
    shares = (
        len(pairs & earlier) / len(pairs)
        for pairs in map(_word_pairs, _parts(text))
        for earlier in said
    )
    return 1 - max(shares, default=0)


def is_only_a_question(text: str) -> bool:
    return all(sentence.endswith("?") for sentence in sentences(text))


def _worth(
    text: str, draft: Draft, result: Score, earlier: Sequence[str], unsure: bool, message: str
) -> tuple[bool, float]:
    """Whether the reply is allowed at all, and then how good it is."""
    last_two = earlier[-2:] if len(earlier) >= 2 else [""]
    interrogates = all(map(is_only_a_question, [*last_two, text]))
    repeats = bare(text) in map(bare, earlier)
    worth = result.score * (result.fit or 0) * (1 - result.behaviour["self_disclosure"])
    # The generator's own doubt catches nonsense that the critic misses.
    worth *= math.exp(-_LIKELIHOOD_WEIGHT * draft.nats / math.sqrt(len(draft.ids)))
    worth *= novelty(text, earlier) ** 2
    if all("?" in reply for reply in [*last_two, text]):
        worth *= _TIRING_QUESTION
    elif unsure and "?" not in text:
        worth *= _GUESS
    if unsure and result.mechanisms["emotional_reactions"].level:
        worth *= _GUESS
    worth *= aptness(text, message, advice=result.behaviour["advice"], is_first=not earlier)
    return not (repeats or interrogates), worth


def ranked(
    drafts: Mapping[str, Draft],
    scores: Sequence[Score],
    earlier: Sequence[str],
    *,
    unsure: bool,
    message: str = "",
) -> list[Candidate]:
    """Best first. `unsure` means that the news in the user's `message` could be good or bad."""
    pairs = sorted(
        zip(drafts, scores, strict=True),
        key=lambda p: _worth(p[0], drafts[p[0]], p[1], earlier, unsure, message),
        reverse=True,
    )
    return [Candidate(text, result.score) for text, result in pairs]
