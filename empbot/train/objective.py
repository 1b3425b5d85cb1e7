"""What a trainer needs to know about a model: how to batch for it, and its loss terms."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from empbot.train.sampler import Shape


class Term(NamedTuple):
    """A quantity to log, for each example. Its mean is the sum of totals over that of counts."""

    totals: Tensor
    counts: Tensor


class Objective(nn.Module, ABC):
    """The loss is a mean over examples, so that it does not depend on how a batch is divided."""

    term_names: tuple[str, ...]

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    @abstractmethod
    def shape(self, row: Mapping[str, Any]) -> Shape: ...

    @abstractmethod
    def collate(self, rows: list[dict[str, Any]]) -> dict[str, Any]: ...

    @abstractmethod
    def measure(self, batch: Mapping[str, Any], step: int) -> tuple[Tensor, dict[str, Term]]:
        """The loss, and those of `term_names` that apply to this batch."""

    def forward(self, batch: Mapping[str, Any], step: int) -> tuple[Tensor, Tensor]:
        """The loss, and a tensor of examples by terms by (total, count)."""
        loss, terms = self.measure(batch, step)
        table = torch.zeros(len(batch["input_ids"]), len(self.term_names), 2, device=loss.device)
        for name, term in terms.items():
            rows, column = len(term.totals), self.term_names.index(name)
            table[:rows, column] = torch.stack([part.detach().float() for part in term], dim=1)
        return loss, table

    def means(self, sums: Tensor) -> dict[str, float]:
        """From `forward`'s table, summed over examples."""
        return {
            name: total / count
            for name, (total, count) in zip(self.term_names, sums.tolist(), strict=True)
            if count
        }
