"""The ways to learn from a critic's scores. The gradient flows through the samples' likelihood."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import softplus

Surprise = Callable[[Tensor], Tensor]
"""Given which of each context's samples are wanted, their nats per token."""
_SHARPNESS = 2.0


def risk(scores: Tensor, surprise: Surprise) -> Tensor:
    """Minimum risk: the expected shortfall in score."""
    every = torch.arange(scores.shape[1]).expand_as(scores)
    return ((-surprise(every)).softmax(1) * (1 - scores)).sum(1)


def best(scores: Tensor, surprise: Surprise) -> Tensor:
    """Imitation of the best sample, as far as it is good."""
    top, where = scores.max(1, keepdim=True)
    return (top * surprise(where))[:, 0]


def preference(scores: Tensor, surprise: Surprise) -> Tensor:
    """The best sample should be likelier than the worst, as far as their scores differ."""
    ends = scores.argsort(dim=1, stable=True)[:, [-1, 0]]
    (high, low), (better, worse) = scores.gather(1, ends).T, surprise(ends).T
    losses: Tensor = (high - low) * softplus(_SHARPNESS * (better - worse))
    return losses


CRITIC_TERMS = {term.__name__: term for term in (risk, best, preference)}
