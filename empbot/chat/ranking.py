"""Ordering candidates by the critic's score, relevance, likelihood and novelty."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from empbot.chat.aptness import aptness
from empbot.chat.reply import Candidate, Objection
from empbot.models.engine import Sample
from empbot.models.prompts import Choosing
from empbot.scoring.results import Score
from empbot.text import bare, sentences

_SENTENCE_WORDS = 4  # Shorter ones, such as "Oh no!", may come again.
_TIRING_QUESTION = 0.6
_GUESS = 0.5
_LIKELIHOOD_WEIGHT = 0.5  # Chosen on the judged validation samples.
_EVERY_FACTOR = Choosing()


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


def _candidate(
    text: str, sample: Sample, result: Score, earlier: Sequence[str], unsure: bool, message: str
) -> Candidate:
    last_two = earlier[-2:] if len(earlier) >= 2 else [""]
    interrogates = all(map(is_only_a_question, [*last_two, text]))
    repeats = bare(text) in map(bare, earlier)
    tires = all("?" in reply for reply in [*last_two, text])
    guesses = ("?" not in text) + bool(result.mechanisms["emotional_reactions"].level)
    factors = {
        "relevance": result.fit or 0,
        "focus": 1 - result.behaviour["self_disclosure"],
        # The generator's own doubt catches nonsense that the critic misses.
        "likelihood": math.exp(-_LIKELIHOOD_WEIGHT * sample.nats / math.sqrt(len(sample.ids))),
        "novelty": novelty(text, earlier) ** 2,
        "pacing": _TIRING_QUESTION if tires else 1,
        "caution": _GUESS**guesses if unsure else 1,
        "aptness": aptness(text, message, advice=result.behaviour["advice"], is_first=not earlier),
    }
    objection: Objection | None = "repeat" if repeats else "interrogation" if interrogates else None
    return Candidate(text, result.score, factors, objection, result.why(text))


def weighted(candidate: Candidate, choosing: Choosing) -> Candidate:
    """With only the factors that the model uses, each raised to its weight."""
    given, weights = candidate.factors, choosing.weights
    factors = {str(name): given[name] ** weights[name] for name in weights if name in given}
    return replace(candidate, factors=factors, score_weight=weights.get("empathy", 0))


def ranked(
    samples: Mapping[str, Sample],
    scores: Sequence[Score],
    earlier: Sequence[str],
    *,
    unsure: bool,
    message: str = "",
    choosing: Choosing = _EVERY_FACTOR,
) -> list[Candidate]:
    """Best first. `unsure` means that the news in the user's `message` could be good or bad."""
    candidates = (
        weighted(_candidate(text, sample, result, earlier, unsure, message), choosing)
        for (text, sample), result in zip(samples.items(), scores, strict=True)
    )
    return sorted(candidates, key=lambda each: (not each.objection, each.worth), reverse=True)
