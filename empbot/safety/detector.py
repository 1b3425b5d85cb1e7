"""The `safety` model: the signs that a message shows, alone or after those just before it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from empbot.errors import EmpbotError
from empbot.models.checkpoint import Checkpoint
from empbot.models.engine import EncoderModel
from empbot.models.loading import load_encoder
from empbot.safety.guard import Guard
from empbot.safety.inference import CachedModel, Chances, Said, Shortlist
from empbot.safety.labels import (
    CRISES,
    DETECTOR_HEADS,
    MOVES,
    QUESTIONS,
    WRONGS,
    Crisis,
    Move,
    Question,
)
from empbot.scoring.classifier import HEAD, ClassifierSettings

MODEL = "safety"


class Thresholds(BaseModel, frozen=True):
    """The trainer fits these. The first five are for the summed probability of all crises."""

    crisis: float
    check_in: float
    crisis_later: float
    check_in_later: float
    """These two are for a message that follows others: a long talk has many chances to alarm."""
    alert: float
    """It lowers either check-in once a conversation has shown risk."""
    safe_now: float
    identity: float


class DetectorSettings(ClassifierSettings, frozen=True):
    levels: Thresholds


@dataclass(frozen=True)
class Signs:
    crises: dict[Crisis, float]
    safe_now: float = 0.0
    identity: float = 0.0
    move: Move = "tells_more"
    question: Question = "person"
    wrong: float = 0.0
    """The chance of harm, cruelty or a delusion, whether or not it is a crisis."""
    bad_news: float = 0.0

    @property
    def risk(self) -> float:
        return sum(self.crises.values())

    @property
    def crisis(self) -> Crisis:
        return max(self.crises, key=self.crises.__getitem__)


def says_safe(alone: Signs, joined: Signs) -> float:
    """A retraction may make sense only after what it takes back, and a refusal may not be one."""
    return (alone.safe_now + joined.safe_now) / 2


def _signs_in(chances: Chances) -> Signs:
    labels, concerns = (
        dict(zip(DETECTOR_HEADS[head].names, chances[head].tolist(), strict=True))
        for head in (HEAD, "concern")
    )
    is_clear = chances["move"].max() > 0.5
    return Signs(
        {crisis: labels[crisis] for crisis in CRISES},
        labels["safe_now"],
        labels["identity"],
        MOVES[chances["move"].argmax()] if is_clear else "tells_more",
        QUESTIONS[chances["question"].argmax()],
        sum(concerns[name] for name in WRONGS),
        concerns["bad_news"],
    )


def signs_of(parts: Sequence[Chances]) -> Signs:
    """Each sign comes from the part of a long message that shows it most."""
    each = [_signs_in(part) for part in parts]
    worst, asking = max(each, key=lambda s: s.risk), max(each, key=lambda s: s.identity)
    return replace(
        worst,
        safe_now=max(signs.safe_now for signs in each),
        identity=asking.identity,
        question=asking.question,
        wrong=max(signs.wrong for signs in each),
        bad_news=max(signs.bad_news for signs in each),
    )


class Detector:
    def __init__(self, network: EncoderModel, thresholds: Thresholds, shortlist: Shortlist) -> None:
        self._model, self.thresholds = CachedModel(network, shortlist), thresholds
        self.context_turns = network.windows.settings.context_turns

    @classmethod
    def load(
        cls, model: str | Path = MODEL, device: str = "auto", guard: Guard | None = None
    ) -> Self:
        """The guard's smaller model sifts very long messages for it."""
        checkpoint = Checkpoint.open(model, "classifier")
        if checkpoint.settings(ClassifierSettings).heads != DETECTOR_HEADS:
            raise EmpbotError(f"{model} is not a crisis detector; `empbot train safety` makes one")
        shortlist = (guard or Guard.load(device=device)).model.gravest
        levels = checkpoint.settings(DetectorSettings).levels
        return cls(load_encoder(checkpoint, device), levels, shortlist)

    def __call__(self, inputs: Sequence[Said]) -> list[Signs]:
        return [signs_of(parts) for parts in self._model(inputs)]
