"""What only a model can be asked: how likely the reference replies are, and the user's polarity."""

import math
from collections.abc import Sequence

import torch

from empbot.conversation import Exchange
from empbot.metrics.estimate import Estimate, Resampler
from empbot.metrics.progress import Track, untracked
from empbot.models.generator import Generator
from empbot.text import normalise
from empbot.train.generator_losses import collate, encode, supervised_terms
from empbot.train.sampler import alike_groups

_BATCH = 24


@torch.no_grad()
def likelihood(
    network: Generator, turns: Sequence[Exchange], resampler: Resampler, track: Track = untracked
) -> dict[str, Estimate | None]:
    """Every token of every reply counts once, the end token included."""
    device = next(network.parameters()).device
    rows = [encode(network, turn) | {"labels": network.reply_ids(turn.reply)} for turn in turns]
    shapes = [(len(row["input_ids"]), len(row["labels"])) for row in rows]
    nats, right = torch.zeros(len(rows)), torch.zeros(len(rows))
    for group in track(alike_groups(list(range(len(rows))), shapes, _BATCH), "Perplexity"):
        batch = collate(network, [rows[index] for index in group])
        batch = {name: value.to(device) for name, value in batch.items() if name != "context"}
        states = network.encode(batch["input_ids"], batch["attention_mask"])
        terms = supervised_terms(network, batch, states)
        nats[group] = terms["lm"].totals.cpu()
        right[group] = terms["polarity_accuracy"].totals.float().cpu()
    table = [
        (loss, len(row["labels"]), max(1, len(normalise(turn.reply))))
        for loss, row, turn in zip(nats.tolist(), rows, turns, strict=True)
    ]
    labelled = [r if turn.emotion else None for r, turn in zip(right.tolist(), turns, strict=True)]
    return {
        "perplexity": resampler.of_sums(table, lambda sums: math.exp(sums[0] / sums[1])),
        "bits_per_byte": resampler.of_sums(table, lambda sums: sums[0] / sums[2] / math.log(2)),
        "sentiment_accuracy": resampler.of_mean(labelled, 100),
    }
