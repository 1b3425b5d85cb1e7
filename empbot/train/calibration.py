"""Fits the critic's few decision settings on validation data."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import chain, product

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.stats import spearmanr
from sklearn.metrics import f1_score, recall_score

from empbot.corpora.epitome import MECHANISMS
from empbot.models.engine import EncoderModel
from empbot.scoring.formula import HIGH_FROM, Formula, category, overall
from empbot.scoring.heads import BEHAVIOURS, MOVES, TONES, main_behaviour
from empbot.scoring.naming import LIKELY, move_chances
from empbot.scoring.prediction import Prediction, predict
from empbot.scoring.verdict import Calibration, behaviour, level, word_evidence
from empbot.train.critic_sources.targets import LOW
from empbot.train.head_losses import Example

Labelled = Sequence[tuple[Example, Sequence[Prediction]]]

# Coarse, as validation sets are small. The neutral value is first, so that a tie keeps it.
_WEIGHTS = (1.0, 1.5, 0.67, 2.25)
_BEHAVIOUR_WEIGHTS = (*_WEIGHTS, 3.4)
_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.2)
_SOURCES = ("epitome", "rated_human", "rated_gpt4", "contrasts", "tones", "peer_support")
_GRADED_SOURCES = ("coded", "coded_together", "tones")
# Each group counts alike, or the many judged samples would drown the rest.
_GOOD_AND_BAD = (
    ("contrasts", "coded_strangers", "polished_strangers"),
    ("judged", "rule_negatives"),
)
_FORMULAS = {
    "neutral_worth": (0.3, 0.35, 0.4),
    "rating_share": (0.3, 0.4, 0.5, 0.6),
    "relevant_enough": (0.1, 0.2, 0.3, 0.4),
    "fault_power": (1.0, 1.5, 2.0),
    "hurt_power": (1.0, 1.5, 2.0, 3.0),
    "hurt_weight": _WEIGHTS,
    "suspicious": (0.02, 0.04, 0.08, 0.16, 0.32),
}


def _true_level(example: Example, name: str) -> int:
    return int(next(iter(example.targets[name])))


def is_empathetic(example: Example) -> bool | None:
    """What people, or the model-written examples, say of a reply. None if they leave it open."""
    if MECHANISMS[0] in example.spans:
        return sum(_true_level(example, name) for name in MECHANISMS) >= 2
    if rating := example.targets.get("rating"):
        return None if rating["rating"] == 0.5 else rating["rating"] > 0.5
    is_stray = example.targets.get("relevance") == {"relevant": 0}
    if is_stray or any(example.targets.get("fault", {}).values()):
        return False
    tones = example.targets.get("tone", {})
    return None if not tones or (TONES[0] in tones and len(tones) > 1) else TONES[0] in tones


def level_weights(rows: Labelled, name: str) -> tuple[float, float, float]:
    truth = [_true_level(example, name) for example, _ in rows]

    def macro_f1(weights: tuple[float, float, float]) -> float:
        found = [level(windows, name, weights) for _, windows in rows]
        return float(f1_score(truth, found, average="macro"))

    return max(((1.0, weak, strong) for weak, strong in product(_WEIGHTS, repeat=2)), key=macro_f1)


def span_threshold(rows: Labelled, name: str) -> float:
    truth: list[bool] = []
    chances: list[float] = []
    for example, windows in rows:
        if spans := example.spans[name]:
            words, evidence = word_evidence(windows, name)
            truth += [any(start <= word < end for start, end in spans) for word, _ in words]
            chances += evidence.tolist()
    if not truth:
        return _THRESHOLDS[0]
    return max(_THRESHOLDS, key=lambda cut: float(f1_score(truth, np.array(chances) >= cut)))


def _with_predictions(network: EncoderModel, examples: Sequence[Example]) -> Labelled:
    predictions = predict(network, [(example.context, example.reply) for example in examples])
    return list(zip(examples, predictions, strict=True))


def behaviour_weights(rows: Labelled) -> dict[str, float]:
    """One at a time, for the F1 of each behaviour at 0.5 and of the likeliest as the main one."""
    labels = [example.targets["behaviour"] for example, _ in rows]
    present = {name: [bool(known.get(name)) for known in labels] for name in BEHAVIOURS}
    names = [name for name in BEHAVIOURS if any(present[name])]
    main = [*map(main_behaviour, labels)]

    def merit(weights: dict[str, float]) -> float:
        found = [{n: behaviour(w, n, weights[n]) for n in BEHAVIOURS} for _, w in rows]
        each = [f1_score(present[name], [row[name] >= 0.5 for row in found]) for name in names]
        return float(np.mean(each) + f1_score(main, [*map(main_behaviour, found)], average="macro"))

    weights = dict.fromkeys(BEHAVIOURS, 1.0)
    for name in names * 2:
        weights = max((weights | {name: weight} for weight in _BEHAVIOUR_WEIGHTS), key=merit)
    return weights


def move_weights(rows: Labelled) -> dict[str, float]:
    """One at a time, for the F1 of each move where it is known whether a reply makes it."""
    weights = dict.fromkeys(MOVES, 1.0)

    def merit(name: str, weight: float) -> float:
        known = [(e.targets["move"][name], w) for e, w in rows if name in e.targets["move"]]
        found = [move_chances(w, weights | {name: weight})[name] >= LIKELY for _, w in known]
        return float(f1_score([bool(truth) for truth, _ in known], found, zero_division=0))

    for name in (name for name in MOVES if any(e.targets["move"].get(name) for e, _ in rows)):
        weights[name] = max(_WEIGHTS, key=partial(merit, name))
    return weights


def fitted_formula(predicted: Mapping[str, Labelled]) -> Formula:
    """For the right category, for agreement with people, and for good replies over faulty ones."""
    graded = [row for name in _GRADED_SOURCES for row in predicted[name]]
    rated = [*predicted["rated_human"], *predicted["rated_gpt4"]]
    groups = [
        [row for name in names for row in predicted[name] if is_empathetic(row[0]) is not None]
        for names in _GOOD_AND_BAD
    ]
    tones = [next(iter(example.targets["tone"])) for example, _ in graded]
    ratings = [example.targets["rating"]["rating"] for example, _ in rated]

    @cache
    def merit(formula: Formula) -> float:
        categories = [category(overall(windows, formula)) for _, windows in graded]
        total = f1_score(tones, categories, average="macro")
        # A hurt that is missed matters more than any other wrong category.
        total += recall_score(tones, categories, labels=[LOW], average="macro", zero_division=0) / 4
        if len({*ratings}) > 1:
            scores = [overall(windows, formula) for _, windows in rated]
            total += np.nan_to_num(spearmanr(scores, ratings).statistic)
        for rows in filter(None, groups):
            are_good = [is_empathetic(example) for example, _ in rows]
            passed = [overall(windows, formula) >= HIGH_FROM for _, windows in rows]
            total += f1_score(are_good, passed, average="macro") / len(groups)
        return float(total)

    best = Formula()
    for name, values in [*_FORMULAS.items()] * 2 if graded else ():
        best = max((best, *(best.model_copy(update={name: each}) for each in values)), key=merit)
    return best


def confidence_slope(distances: Sequence[float], right: Sequence[bool]) -> float:
    """Logistic regression through the origin: on the boundary, a verdict is a coin toss."""
    margins = np.array(distances) * np.where(right, 1, -1)
    fitted = minimize_scalar(lambda k: np.logaddexp(0, -k * margins).sum(), bounds=(0, 12))
    return round(float(fitted.x), 2)


def calibrate(network: EncoderModel, validation: Mapping[str, Sequence[Example]]) -> Calibration:
    names = {*_SOURCES, *_GRADED_SOURCES, *chain(*_GOOD_AND_BAD), "annomi"}
    predicted = {name: _with_predictions(network, validation[name]) for name in names}
    formula = fitted_formula(predicted)
    rows = [
        row for name in _SOURCES for row in predicted[name] if is_empathetic(row[0]) is not None
    ]
    sides: tuple[list[tuple[float, bool]], ...] = ([], [])
    for example, windows in rows:
        score = overall(windows, formula)
        said = score >= HIGH_FROM
        sides[said].append((abs(score - HIGH_FROM), said == is_empathetic(example)))
    below, above = (
        confidence_slope([d for d, _ in side], [right for _, right in side]) if side else 0.0
        for side in sides
    )
    levelled, has_moves = predicted["epitome"], "move" in network.windows.settings.heads
    mechanisms = MECHANISMS if levelled else ()
    return Calibration(
        level_weights={name: level_weights(levelled, name) for name in mechanisms},
        span_thresholds={name: span_threshold(levelled, name) for name in mechanisms},
        behaviour_weights=behaviour_weights(predicted["annomi"]),
        confidence_slopes=(below, above),
        move_weights=move_weights([*predicted["annomi"], *predicted["coded"]]) if has_moves else {},
        formula=formula,
    )
