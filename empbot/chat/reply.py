"""What the chatbot answers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from empbot.safety.labels import Crisis
from empbot.safety.risk import Level

Objection = Literal["repeat", "interrogation"]
"""It was said before, or it would be the third reply in a row that is only a question."""


@dataclass(frozen=True)
class Candidate:
    text: str
    score: float
    """The critic's score, from 0 to 1."""
    factors: Mapping[str, float] = field(default_factory=dict, compare=False, repr=False)
    """What else the ranking weighed, each from 0 to 1."""
    objection: Objection | None = field(default=None, compare=False, repr=False)
    """Why it ranks below every candidate that has none, whatever its worth."""
    why: str = field(default="", compare=False, repr=False)
    """The reason for `score`, in plain words."""
    score_weight: float = field(default=1, compare=False, repr=False)
    """The power to which the ranking raises `score`."""

    @property
    def worth(self) -> float:
        return math.prod(self.factors.values(), start=math.pow(self.score, self.score_weight))


@dataclass(frozen=True)
class Reply:
    text: str
    kind: Literal["generated", "safety", "identity"]
    """Safety and identity replies are fixed texts, and leave the fields below empty."""
    score: float | None = None
    sentiment: Literal["positive", "negative", "unclear"] | None = None
    """How the user seems to feel."""
    candidates: tuple[Candidate, ...] = ()
    """Every distinct reply that was sampled, the chosen one first."""
    risk: Level = "none"
    """`unsure` for a check-in, and `crisis` for as long as a disclosure stands."""
    crisis: Crisis | None = None
    """Which crisis that is about."""
