"""What the critic says of a reply."""

from dataclasses import dataclass
from typing import Literal

Category = Literal["HIGH_EMPATHY", "NEUTRAL", "LOW_EMPATHY"]


@dataclass(frozen=True)
class Mechanism:
    level: int
    """0 for absent, 1 for weak, 2 for strong."""
    spans: tuple[tuple[int, int], ...]
    """The evidence, as character offsets into the reply as it was given."""


@dataclass(frozen=True)
class Score:
    score: float
    """From 0 to 1. `empathetic` and `empathy_category` are bands of it."""
    empathetic: bool
    confidence: float
    """The probability that `empathetic` is right."""
    empathy_category: Category
    fit: float | None
    """Whether the reply answers this context, from 0 to 1. None without a context."""
    mechanisms: dict[str, Mechanism]
    behaviour: dict[str, float]
