"""What a loaded model can do, whether it runs on the fast CPU path or on plain torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from empbot.models.prompts import Prompts
from empbot.models.windows import Window, Windows

Logits = dict[str, NDArray[np.float32]]
"""For one window, each head's logits."""


@dataclass(frozen=True)
class Sampling:
    max_tokens: int
    temperature: float = 1.0
    top_k: int = 10
    top_p: float = 0.9
    min_tokens: int = 2
    no_repeats_of: int = 0
    """No run of this many tokens comes twice in a reply. 0 allows any."""
    greedy_first: bool = False
    """The first reply takes the likeliest token at every step."""
    beams: int = 1
    """More than 1 gives a beam search's one best reply in place of samples, on torch only."""


@dataclass
class Sample:
    ids: list[int]
    """With the end token, if it got that far."""
    nats: float = 0.0
    """Its summed negative log-probability, at temperature 1."""


class ReplyModel(Protocol):
    prompts: Prompts

    def sample(
        self, prompt: list[int], count: int, sampling: Sampling, seed: int | None
    ) -> tuple[list[Sample], float]:
        """Sampled replies, and the chance that the user feels positive."""

    def nll(self, prompt: list[int], replies: Sequence[list[int]]) -> tuple[list[float], float]:
        """Each reply's summed negative log-probability, and the chance of a positive user."""

    def emotion(self, prompt: list[int]) -> str | None:
        """The user's likeliest emotion. None if the model has no head for it."""


class EncoderModel(Protocol):
    windows: Windows

    def logits(self, windows: Sequence[Window]) -> list[Logits]: ...
