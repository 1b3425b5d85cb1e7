"""From the heads' probabilities to one verdict."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from pydantic import BaseModel

from empbot.corpora.epitome import MECHANISMS
from empbot.scoring import naming
from empbot.scoring.formula import HIGH_FROM, NEUTRAL_FROM, Formula, category, fit, overall
from empbot.scoring.heads import BEHAVIOURS
from empbot.scoring.prediction import Array, Prediction, by_sentence
from empbot.scoring.results import Mechanism, Observation, Score, Span

_NEAR_THE_BEST = 0.6


class Calibration(BaseModel, frozen=True):
    """Fitted on validation data, after training."""

    level_weights: dict[str, tuple[float, float, float]] = {}
    span_thresholds: dict[str, float] = {}
    behaviour_weights: dict[str, float] = {}
    """What each behaviour's odds are multiplied by, so that 0.5 is its best threshold."""
    confidence_slopes: tuple[float, float] = (6.0, 6.0)
    """How fast the log-odds of being right grow with distance below and above `HIGH_FROM`."""
    move_weights: dict[str, float] = {}
    formula: Formula = Formula()


def level(windows: Sequence[Prediction], name: str, weights: Sequence[float]) -> int:
    return max(int(np.argmax(window.heads[name] * weights)) for window in windows)


def behaviour(windows: Sequence[Prediction], name: str, weight: float) -> float:
    chance = max(float(window.heads["behaviour"][BEHAVIOURS.index(name)]) for window in windows)
    return naming.scaled(chance, weight)


def word_evidence(windows: Sequence[Prediction], name: str) -> tuple[list[Span], Array]:
    """Each word's offsets, and the probability that it is part of the mechanism's rationale."""
    column = MECHANISMS.index(name)
    tokens = [
        ((word.start, word.end), chance)
        for window in windows
        for word, chance in zip(window.words, window.heads["rationale"][:, column], strict=True)
    ]
    words = [(span, [c for _, c in group]) for span, group in groupby(tokens, lambda t: t[0])]
    return [span for span, _ in words], np.array([np.mean(chances) for _, chances in words])


def _evened(windows: Sequence[Prediction], words: Sequence[Span], chances: Array) -> Array:
    """Each word gets its sentence's mean, since people mark whole thoughts and not stray words."""
    stops = {word.start for window in windows for word in window.words if word.is_stop}
    numbers, means = by_sentence([start in stops for start, _ in words], chances)
    return means[numbers]


def mechanism(windows: Sequence[Prediction], name: str, calibration: Calibration) -> Mechanism:
    found = level(windows, name, calibration.level_weights.get(name, (1, 1, 1)))
    words, chances = word_evidence(windows, name) if found else ([], np.empty(0))
    if not words:
        return Mechanism(0, ())
    chances = _evened(windows, words, chances)
    # A level always comes with evidence: failing the threshold, the best sentence.
    enough = min(calibration.span_thresholds.get(name, 0.5), chances.max())
    marked = chances >= max(enough, _NEAR_THE_BEST * chances.max())
    runs = [list(run) for mark, run in groupby(range(len(words)), lambda i: marked[i]) if mark]
    return Mechanism(found, tuple((words[run[0]][0], words[run[-1]][1]) for run in runs))


def _faults(
    windows: Sequence[Prediction], formula: Formula, sentences: naming.Sentences, score: float
) -> tuple[Observation, ...]:
    if not windows[0].words:
        return (Observation("empty", 1.0, sentences.whole),)
    if score >= HIGH_FROM:
        return ()
    return naming.faults(windows, formula, sentences, is_low=score < NEUTRAL_FROM)


def _moves(
    windows: Sequence[Prediction],
    calibration: Calibration,
    sentences: naming.Sentences,
    behaviours: dict[str, float],
) -> tuple[Observation, ...]:
    if not windows[0].words:
        return ()
    if "move" not in windows[0].heads:
        return naming.moves_from_behaviours(behaviours, sentences.whole)
    return naming.moves(naming.move_chances(windows, calibration.move_weights), sentences)


def verdict(windows: Sequence[Prediction], calibration: Calibration, reply: str) -> Score:
    score = overall(windows, calibration.formula) if windows[0].words else 0.0
    empathetic = score >= HIGH_FROM
    log_odds = calibration.confidence_slopes[empathetic] * abs(score - HIGH_FROM)
    weights, sentences = calibration.behaviour_weights, naming.Sentences(windows, reply)
    behaviours = {name: behaviour(windows, name, weights.get(name, 1)) for name in BEHAVIOURS}
    return Score(
        score=score,
        empathetic=empathetic,
        confidence=round(1 / (1 + math.exp(-log_odds)), 4),
        empathy_category=category(score),
        fit=round(max(map(fit, windows)), 4) if windows[0].has_context else None,
        mechanisms={name: mechanism(windows, name, calibration) for name in MECHANISMS},
        behaviour=behaviours,
        faults=_faults(windows, calibration.formula, sentences, score),
        moves=_moves(windows, calibration, sentences, behaviours),
    )
