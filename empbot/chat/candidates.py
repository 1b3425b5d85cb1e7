"""Sampling replies, and making them presentable."""

import re
from collections.abc import Sequence
from dataclasses import replace

from empbot.conversation import Turn
from empbot.models.engine import ReplyModel, Sample, Sampling
from empbot.models.prompts import Choosing
from empbot.text import bare, sentences

SAMPLING = Sampling(max_tokens=48, temperature=Choosing().temperature, no_repeats_of=3)
_SPACE_BEFORE_MARK = re.compile(r"(?<! ) +(?=[,.?!;:](?:\s|$|[.?!]))")
_LOWER_CASE_START = re.compile(r"(?:^|(?<=[?!] )|(?<=[a-z]{2}\. ))[a-z]|\bi\b(?!\.e)")


def tidy(text: str, finished: bool) -> str:
    """Restores the capitals and full stop that casual training text lacks."""
    if not finished:
        text = " ".join(sentences(text)[:-1]) or text
    text = _LOWER_CASE_START.sub(lambda match: match[0].upper(), _SPACE_BEFORE_MARK.sub("", text))
    return f"{text}." if text[-1:].isalnum() else text


def sample_replies(
    generator: ReplyModel,
    turns: Sequence[Turn],
    count: int,
    seed: int | None,
    sampling: Sampling | None = None,
) -> tuple[dict[str, Sample], float]:
    """Up to `count` distinct replies, and the probability that the user feels positive."""
    prompts, choosing = generator.prompts, generator.prompts.settings.choosing
    sampling = sampling or replace(
        SAMPLING, temperature=choosing.temperature, greedy_first=choosing.greedy_first
    )
    samples, positive_chance = generator.sample(prompts.prompt_ids(turns), count, sampling, seed)
    texts = [(tidy(prompts.vocabulary.text(d.ids), d.ids[-1] == prompts.end), d) for d in samples]
    distinct = {bare(text): (text, sample) for text, sample in texts}
    with_words = [pair for words, pair in distinct.items() if words]
    return dict(with_words or texts[:1]), positive_chance
