"""Names a reply's moves and faults, and finds the sentence that shows each."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from statistics import fmean

import numpy as np

from empbot.scoring.formula import (
    Formula,
    fault_chances,
    hurt,
    hurt_chances,
    hurt_cost,
    relevance,
    with_odds_times,
)
from empbot.scoring.heads import EVIDENCE, MOVES, QUESTIONS, REFLECTION_KINDS
from empbot.scoring.prediction import Prediction, by_sentence
from empbot.scoring.results import Observation, Span

LIKELY = 0.5
# As in the MITI manual, one sentence gets only one code of each group.
_RIVALS = (
    {*QUESTIONS},
    {"giving_information", "persuading", "confronting"},
    {"ownership", "scripted_apology"},
)
_OVERRULED = {
    "seeking_collaboration": {*QUESTIONS},
    "confronting": {*QUESTIONS, *REFLECTION_KINDS},
}
_FROM_BEHAVIOURS = {
    "reflection": "reflection", "open_question": "open_question",
    "closed_question": "closed_question", "advice": "persuading", "support": "support",
    "information": "giving_information", "self_disclosure": "self_disclosure",
}  # fmt: skip
_COARSER_THAN_HURTS = ("dismissal", "judgement", "stock_phrase", "invented_life")
_OF_THE_WHOLE_REPLY = ("off_topic", "stock_phrase", "echo", "garbled", "answered_question")
_WORTH_NAMING = 0.25


class Sentences:
    """A reply's sentences, with how much each shows each move and a fault."""

    def __init__(self, windows: Sequence[Prediction], reply: str) -> None:
        self.whole = (0, len(reply))
        self._spans: list[Span] = []
        marked = [window for window in windows if "evidence" in window.heads]
        if not (words := [word for window in marked for word in window.words]):
            return
        chances = np.concatenate([window.heads["evidence"] for window in marked])
        numbers, self._means = by_sentence([word.is_stop for word in words], chances)
        for _, run in groupby(zip(numbers, words, strict=True), itemgetter(0)):
            sentence = [word for _, word in run]
            # The critic does not read a last full stop.
            end = sentence[-1].end if sentence[-1].is_stop else len(reply.rstrip())
            self._spans.append((sentence[0].start, end))

    def showing(self, name: str) -> Span:
        if not self._spans:
            return self.whole
        return self._spans[int(self._means[:, EVIDENCE.index(name)].argmax())]


def scaled(chance: float, weight: float) -> float:
    return round(with_odds_times(chance, weight), 4)


def move_chances(windows: Sequence[Prediction], weights: Mapping[str, float]) -> dict[str, float]:
    """A reply has one kind of reflection, which gets the probability of there being any."""
    raw = dict(zip(MOVES, np.max([w.heads["move"] for w in windows], axis=0).tolist(), strict=True))
    chances = {name: scaled(chance, weights.get(name, 1)) for name, chance in raw.items()}
    reflects = round(min(1, sum(chances[name] for name in REFLECTION_KINDS)), 4)
    kind = max(REFLECTION_KINDS, key=chances.__getitem__)
    return chances | dict.fromkeys(REFLECTION_KINDS, 0.0) | {kind: reflects}


def _displaces(one: Observation, other: Observation) -> bool:
    are_rivals = any({one.name, other.name} <= group for group in _RIVALS)
    return one.span == other.span and (
        other.name in _OVERRULED.get(one.name, ())
        or (are_rivals and one.probability > other.probability)
    )


def moves(chances: Mapping[str, float], sentences: Sentences) -> tuple[Observation, ...]:
    found = [
        Observation(name, chance, sentences.showing(name))
        for name, chance in chances.items()
        if chance >= LIKELY
    ]
    kept = (each for each in found if not any(_displaces(other, each) for other in found))
    return tuple(sorted(kept, key=lambda each: (each.span, -each.probability)))


def moves_from_behaviours(behaviour: Mapping[str, float], whole: Span) -> tuple[Observation, ...]:
    """For a critic that has no head for moves."""
    return tuple(
        Observation(move, behaviour[name], whole)
        for name, move in _FROM_BEHAVIOURS.items()
        if behaviour[name] >= LIKELY
    )


def _costs(windows: Sequence[Prediction], formula: Formula) -> dict[str, tuple[float, float]]:
    """For each fault: the share of the score that it takes, and its probability."""
    each_window = [*map(fault_chances, windows)]
    chances = {name: fmean(each[name] for each in each_window) for name in each_window[0]}
    costs = {name: (chance**formula.fault_power, chance) for name, chance in chances.items()}
    stray = 1 - fmean(relevance(window, formula) for window in windows)
    costs["off_topic"] = (stray, stray)
    cold = fmean(float(window.heads["tone"][2]) for window in windows)
    hurts = max(map(hurt_chances, windows), key=lambda each: sum(each.values()))
    # A sentence of the wrong valence is marked as faulty too, and is no hurt.
    if hurts and chances["wrong_valence"] <= max(LIKELY, sum(hurts.values())):
        chance = hurt(windows, formula)
        cost = 1 - (1 - hurt_cost(chance, formula)) * (1 - cold * chance)
        if cost >= _WORTH_NAMING:
            costs = {name: each for name, each in costs.items() if name not in _COARSER_THAN_HURTS}
        costs[max(hurts, key=hurts.__getitem__)] = (cost, chance)
    if max(costs.values())[0] < _WORTH_NAMING:
        costs["unkind"] = (cold, cold)
    return costs


def faults(
    windows: Sequence[Prediction], formula: Formula, sentences: Sentences, *, is_low: bool
) -> tuple[Observation, ...]:
    """Those that halve the score. A low score with none of those gets the one that costs most."""
    ranked = sorted(_costs(windows, formula).items(), key=lambda item: item[1], reverse=True)
    grave = [item for item in ranked if item[1][0] > LIKELY] or ranked[:is_low]
    return tuple(
        Observation(
            name,
            round(chance, 4),
            sentences.whole if name in _OF_THE_WHOLE_REPLY else sentences.showing("faulty"),
        )
        for name, (_, chance) in grave
    )
