"""How much a system's replies differ from each other, in percent."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise

from empbot.metrics.estimate import Estimate, Resampler
from empbot.text import bare, normalise

_TOKEN = re.compile(r"\w+|[^\w\s]")


def tokens(text: str) -> list[str]:
    """Lower-case, with each punctuation mark apart, so "I'm" and "i ' m" are the same."""
    return _TOKEN.findall(normalise(text).lower())


def opening(reply: str) -> str:
    return " ".join(bare(reply).split()[:3])


def _distinct(items_of: Sequence[Sequence[Hashable]], resampler: Resampler) -> Estimate:
    def percentage(turns: Sequence[int]) -> float:
        items = [item for turn in turns for item in items_of[turn]]
        return 100 * len(set(items)) / max(1, len(items))

    return resampler.of_variety(percentage)


def commonest_opening(replies: Sequence[str]) -> str:
    return Counter(map(opening, replies)).most_common(1)[0][0]


def variety(replies: Sequence[str], resampler: Resampler) -> dict[str, Estimate | None]:
    split = [tokens(reply) for reply in replies]
    commonest = commonest_opening(replies)
    return {
        "dist_1": _distinct(split, resampler),
        "dist_2": _distinct([list(pairwise(each)) for each in split], resampler),
        "unique": _distinct([[tuple(each)] for each in split], resampler),
        "commonest_opening": resampler.of_mean([opening(r) == commonest for r in replies], 100),
    }
