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
