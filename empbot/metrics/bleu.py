"""BLEU-1 to 4 as NLTK computes them, in percent, against one reference."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from nltk.translate.bleu_score import (
    SmoothingFunction,
    brevity_penalty,
    modified_precision,
    sentence_bleu,
)

from empbot.metrics.estimate import Array, Estimate, Resampler

Tokens = Sequence[str]
ORDERS = (1, 2, 3, 4)


def _counts(reply: Tokens, reference: Tokens) -> list[int]:
    """What corpus BLEU sums. Keeping it for each turn makes resampling cheap."""
    precisions = [modified_precision([reference], reply, order) for order in ORDERS]
    return [
        *(precision.numerator for precision in precisions),
        *(precision.denominator for precision in precisions),
        len(reference),
        len(reply),
    ]


def _corpus_bleu(sums: Array, orders: Sequence[int]) -> float:
    precisions = sums[: len(ORDERS)] / sums[len(ORDERS) : -2]
    means = [precisions[:order].prod() ** (1 / order) for order in orders]
    return float(100 * brevity_penalty(*sums[-2:]) * np.mean(means))


def bleu(
    replies: Sequence[Tokens], references: Sequence[Tokens], resampler: Resampler
) -> dict[str, Estimate | None]:
    pairs = list(zip(replies, references, strict=True))
    counts = [_counts(*pair) for pair in pairs]
    weights = [(1 / order,) * order for order in ORDERS]
    smooth = SmoothingFunction().method1
    each = np.array([sentence_bleu([truth], reply, weights, smooth) for reply, truth in pairs])
    variants = {str(order): (order,) for order in ORDERS} | {"mean": ORDERS}
    figures: dict[str, Estimate | None] = {}
    for name, orders in variants.items():
        finish = partial(_corpus_bleu, orders=orders)
        figures[f"corpus_bleu_{name}"] = resampler.of_sums(counts, finish)
        by_turn = each[:, [order - 1 for order in orders]].mean(1)
        figures[f"sentence_bleu_{name}"] = resampler.of_mean(by_turn.tolist(), 100)
    return figures
