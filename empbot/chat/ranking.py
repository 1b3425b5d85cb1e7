"""Ordering candidates: the critic's score, less what the bot has said already."""

from collections.abc import Sequence
from itertools import pairwise

from empbot.chat.reply import Candidate
from empbot.text import bare


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(["", *bare(text).split(), ""]))


def novelty(text: str, earlier_replies: Sequence[str]) -> float:
    """The share of a reply's word pairs that the most similar earlier reply does not have."""
    pairs = _word_pairs(text)
    shared = (len(pairs & _word_pairs(earlier)) for earlier in earlier_replies)
    return 1 - max(shared, default=0) / len(pairs)


def ranked(candidates: Sequence[Candidate], earlier_replies: Sequence[str]) -> list[Candidate]:
    def worth(candidate: Candidate) -> tuple[float, float]:
        newness = novelty(candidate.text, earlier_replies)
        return candidate.score * newness**2, newness

    return sorted(candidates, key=worth, reverse=True)
