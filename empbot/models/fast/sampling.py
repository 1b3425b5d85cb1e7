"""Draws replies token by token. Replies that are the same so far share a row of the batch."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from empbot.models.engine import Sample, Sampling

Floats = NDArray[np.float32]
Advance = Callable[[list[int], list[int]], Floats]
"""Given which rows go on and with which tokens, the next logits of each."""


def _normalised(logits: Floats) -> Floats:
    """Each row as log-probabilities, in place."""
    logits -= logits.max(1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(1, keepdims=True))
    return logits


def nats_of(reply: list[int], logits: Floats) -> float:
    return -float(_normalised(logits[: len(reply)])[np.arange(len(reply)), reply].sum())


def would_repeat(reply: list[int], length: int) -> list[int]:
    """The next tokens that would complete a run of this length for the second time."""
    ending = reply[len(reply) - length + 1 :]
    starts = range(len(reply) - length + 1) if length else ()
    return [reply[i + length - 1] for i in starts if reply[i : i + length - 1] == ending]


def draw(logits: Floats, sampling: Sampling, rng: np.random.Generator) -> int:
    count = min(sampling.top_k, len(logits))
    best = np.argpartition(logits, -count)[-count:]
    best = best[np.lexsort((best, -logits[best]))]
    chances = np.exp((logits[best] - logits[best[0]]) / sampling.temperature).cumsum()
    nucleus = chances[: np.searchsorted(chances, sampling.top_p * chances[-1]) + 1]
    return int(best[np.searchsorted(nucleus, rng.random() * nucleus[-1])])


def sampled(
    logits: Floats,
    advance: Advance,
    count: int,
    sampling: Sampling,
    seed: int | None,
    *,
    end: int,
    unspoken: Sequence[int],
) -> list[Sample]:
    """`logits` has one row, for the first token. A finished reply drops out of the batch."""
    assert sampling.beams == 1, "beam search runs on torch"
    rng = np.random.default_rng(None if seed is None else seed % 2**64)
    replies = [Sample([]) for _ in range(count)]
    rows = [replies]
    for step in range(sampling.max_tokens):
        branches: dict[tuple[int, int], list[Sample]] = {}
        for row, (alike, scores) in enumerate(zip(rows, _normalised(logits), strict=True)):
            scores[unspoken] = -np.inf
            scores[would_repeat(alike[0].ids, sampling.no_repeats_of)] = -np.inf
            if step < sampling.min_tokens:
                scores[end] = -np.inf
            for reply in alike:
                is_greedy = sampling.greedy_first and reply is replies[0]
                token = int(scores.argmax()) if is_greedy else draw(scores, sampling, rng)
                reply.ids.append(token)
                reply.nats -= float(scores[token])
                if token != end:
                    branches.setdefault((row, token), []).append(reply)
        if not branches or step + 1 == sampling.max_tokens:
            break
        rows = list(branches.values())
        logits = advance([row for row, _ in branches], [token for _, token in branches])
    return replies
