"""Sampling replies, and making them presentable."""

import re
from collections.abc import Sequence

import torch

from empbot.conversation import Turn
from empbot.models.generator import Generator, seeded
from empbot.text import bare, sentences

_MAX_TOKENS = 48
_TEMPERATURE = 0.7  # A small model's less likely words are where it stops making sense.
_SPACE_BEFORE_MARK = re.compile(r" +(?=[,.?!;:](?:\s|$|[.?!]))")
_LOWER_CASE_START = re.compile(r"(?:^|(?<=[?!] )|(?<=[a-z]{2}\. ))[a-z]|\bi\b(?!\.e)")


def tidy(text: str, finished: bool) -> str:
    """Restores the capitals and full stop that casual training text lacks."""
    if not finished:
        text = " ".join(sentences(text)[:-1]) or text
    text = _LOWER_CASE_START.sub(lambda match: match[0].upper(), _SPACE_BEFORE_MARK.sub("", text))
    return f"{text}." if text[-1:].isalnum() else text


@torch.no_grad()
def sample_replies(
    generator: Generator, turns: Sequence[Turn], count: int, seed: int | None
) -> tuple[list[str], float]:
    """Up to `count` distinct replies, and the probability that the user feels positive."""
    device = next(generator.parameters()).device
    with seeded(seed, device):
        batch = generator.collate([generator.prompt_ids(turns)])
        mask = batch["attention_mask"].to(device)
        states = generator.encode(batch["input_ids"].to(device), mask)
        samples = generator.sample(
            states, mask, count, _MAX_TOKENS, temperature=_TEMPERATURE, no_repeat_ngram_size=3
        )
        end = generator.tokenizer.eos_token_id
        texts = [tidy(generator.text(ids), finished=ids[-1] == end) for ids in samples]
    distinct = {bare(text): text for text in texts}
    with_words = [text for words, text in distinct.items() if words]
    return with_words or texts[:1], generator.positive_chance(states, mask).item()
