"""Token lists into tensors."""

from collections.abc import Sequence

import torch
from torch import Tensor


def pad(rows: Sequence[Sequence[int]], value: int) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows])


def pad_inputs(rows: Sequence[Sequence[int]], pad_id: int) -> dict[str, Tensor]:
    return {
        "input_ids": pad(rows, pad_id),
        "attention_mask": pad([[1] * len(row) for row in rows], 0),
    }


def newest_turns(turns: Sequence[list[int]], budget: int) -> list[list[int]]:
    """Drops the oldest whole turns until the rest fit. The newest is always kept."""
    kept: list[list[int]] = []
    for turn in reversed(turns):
        budget -= len(turn)
        if kept and budget < 0:
            break
        kept.insert(0, turn)
    return kept
