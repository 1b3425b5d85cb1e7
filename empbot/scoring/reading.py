"""Runs the critic's network, and gathers its heads' probabilities for each reply."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from empbot.models.encoder import HeadedEncoder, Window
from empbot.text import Word

Array = NDArray[np.float64]
_BATCH = 16


@dataclass(frozen=True)
class Reading:
    """One window's probabilities."""

    heads: dict[str, Array]
    words: list[Word]
    """The word behind each row of a token head."""
    has_context: bool


@torch.no_grad()
def _read_windows(network: HeadedEncoder, windows: Sequence[Window]) -> list[Reading]:
    device = next(network.parameters()).device
    batch = network.collate([w.input_ids for w in windows], [w.reply_mask for w in windows])
    logits = network({name: tensor.to(device) for name, tensor in batch.items()})
    readings = [Reading({}, window.words, window.has_context) for window in windows]
    for name, head in network.settings.heads.items():
        chances = logits[name].softmax(-1) if head.kind == "classes" else logits[name].sigmoid()
        for reading, window, row in zip(readings, windows, chances.cpu().double(), strict=True):
            if head.kind == "tokens":
                row = row[window.reply_start : window.reply_start + len(window.words)]
            reading.heads[name] = row.numpy()
    return readings


def read(network: HeadedEncoder, pairs: Sequence[tuple[Sequence[str], str]]) -> list[list[Reading]]:
    """For each context and reply, the readings of its windows in order."""
    by_pair = [network.windows(context, reply) for context, reply in pairs]
    windows = [window for group in by_pair for window in group]
    order = sorted(range(len(windows)), key=lambda index: len(windows[index].input_ids))
    readings: dict[int, Reading] = {}
    for start in range(0, len(order), _BATCH):
        chosen = order[start : start + _BATCH]
        readings.update(
            zip(chosen, _read_windows(network, [windows[i] for i in chosen]), strict=True)
        )
    in_order = (readings[index] for index in range(len(windows)))
    return [[next(in_order) for _ in group] for group in by_pair]
