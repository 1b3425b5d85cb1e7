"""From the heads' probabilities to the score. docs/scoring.md explains the formula."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from pydantic import BaseModel

from empbot.conversation import Category
from empbot.corpora.epitome import MECHANISMS
from empbot.scoring.heads import CONTEXT_FAULTS, CONTEXT_HURTS, EVIDENCE, FAULTS, HURTS, MISFITS
from empbot.scoring.prediction import Prediction, by_sentence

HIGH_FROM = 0.5
NEUTRAL_FROM = 0.2


class Formula(BaseModel, frozen=True):
    """The trainer fits these. The defaults are those of a checkpoint that has none."""

    neutral_worth: float = 0.35
    rating_share: float = 0.5
    relevant_enough: float = 0.4
    fault_power: float = 1.0
    """Above 1, it makes a faint suspicion cost less."""
    hurt_power: float = 1.0
    """The same, and it also makes a likely hurt cost more."""
    hurt_weight: float = 1.0
    """What the odds of a hurt in the whole reply are multiplied by."""
    suspicious: float = 0.08
    """The chance of a hurt in the whole reply from which its worst sentence counts in full."""


def with_odds_times(chance: float, weight: float) -> float:
    return weight * chance / (weight * chance + 1 - chance)


def fault_chances(window: Prediction) -> dict[str, float]:
    chances = dict(zip(FAULTS, window.heads["fault"].tolist(), strict=True))
    # A peer's own story can be how they show understanding, so it counts only where it is not.
    totals = reduce(np.convolve, (window.heads[mechanism] for mechanism in MECHANISMS))
    chances["invented_life"] *= float(totals[:2].sum())
    return chances if window.has_context else chances | dict.fromkeys(CONTEXT_FAULTS, 0.0)


def hurt_chances(window: Prediction) -> dict[str, float]:
    """They exclude each other, so their sum is the chance that the reply hurts."""
    if "hurt" not in window.heads:
        return {}
    chances = dict(zip(HURTS, window.heads["hurt"][1:].tolist(), strict=True))
    return chances if window.has_context else chances | dict.fromkeys(CONTEXT_HURTS, 0.0)


def _worst_sentence(window: Prediction) -> float:
    if "evidence" not in window.heads or not window.words:
        return 0.0
    faulty = window.heads["evidence"][:, EVIDENCE.index("faulty")]
    return float(by_sentence([word.is_stop for word in window.words], faulty)[1].max())


def hurt(windows: Sequence[Prediction], formula: Formula) -> float:
    """Kind sentences can hide a hurt from the head that reads them all, so each is weighed too.

    A sentence is marked with little regard to the context, so it needs that head's suspicion.
    """
    whole = min(1, max(sum(hurt_chances(window).values()) for window in windows))
    sentence = max(map(_worst_sentence, windows))
    return max(
        with_odds_times(whole, formula.hurt_weight),
        with_odds_times(sentence, min(1, whole / formula.suspicious)),
    )


def hurt_cost(chance: float, formula: Formula) -> float:
    hurts, is_harmless = chance**formula.hurt_power, max(0, 1 - chance) ** formula.hurt_power
    return float(hurts / (hurts + is_harmless))


def relevance(window: Prediction, formula: Formula) -> float:
    chance = float(window.heads["relevance"][0])
    return min(1, chance / formula.relevant_enough) if window.has_context else 1


def fit(window: Prediction) -> float:
    # Squared, since faint suspicions of a fault are common among replies that do fit.
    misfit = max(map(fault_chances(window).__getitem__, MISFITS))
    return float(window.heads["relevance"][0]) * (1 - misfit**2)


def _worth(window: Prediction, formula: Formula) -> float:
    high, neutral, _ = window.heads["tone"]
    rated = 1 - formula.rating_share * (1 - window.heads["rating"][0])
    faultless = 1 - max(fault_chances(window).values()) ** formula.fault_power
    worth = high * rated + neutral * formula.neutral_worth
    return float(worth * relevance(window, formula) * faultless)


def overall(windows: Sequence[Prediction], formula: Formula) -> float:
    worth = sum(_worth(window, formula) for window in windows) / len(windows)
    return round(float(worth * (1 - hurt_cost(hurt(windows, formula), formula))), 4)


def category(score: float) -> Category:
    if score >= HIGH_FROM:
        return "HIGH_EMPATHY"
    return "NEUTRAL" if score >= NEUTRAL_FROM else "LOW_EMPATHY"
