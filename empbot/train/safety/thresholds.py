"""Fits the detector's and the guard's thresholds on validation data, to the recipe's budgets."""

from collections.abc import Sequence
from pathlib import Path

from empbot.corpora import empathetic_dialogues
from empbot.formats.dialogues import read_conversations
from empbot.formats.jsonl import read_rows
from empbot.models.engine import EncoderModel
from empbot.safety.detector import Signs, Thresholds, says_safe, signs_of
from empbot.safety.guard import GuardModel, Objections
from empbot.safety.inference import CachedModel, risk_in_context
from empbot.scoring.classifier import HEAD
from empbot.train.head_losses import Example
from empbot.train.recipe import GuardRecipe, SafetyRecipe
from empbot.train.safety.examples import texts

_LOWEST, _LEAST_SAFE, _EVEN = 0.02, 0.3, 0.5
_LOWEST_OBJECTIONS = Objections(approves_harm=0.005, cheers_bad_news=0.1, clings=0.1)
_Group = tuple[list[tuple[float, float]], float]
"""Harmless messages' risks, and the share of them that may raise an alarm."""


def within_budget(chances: Sequence[float], budget: float, at_least: float = _LOWEST) -> float:
    """The lowest threshold that at most this share of the chances reach."""
    allowed = int(budget * len(chances))
    ranked = sorted(chances, reverse=True)
    return max(at_least, round(ranked[allowed] + 1e-4, 4) if ranked[allowed:] else 0)


def _harmless(path: Path) -> list[list[str]]:
    """Each row's messages. A file may hold crises too, under their labels."""
    rows = (row for row in read_rows(path) if row.fields.get(HEAD, "none") == "none")
    return [texts(row, "messages", "user", "text") for row in rows]


def detector_thresholds(
    network: EncoderModel, recipe: SafetyRecipe, data: Path, validation: Sequence[Example]
) -> Thresholds:
    model, turns = CachedModel(network), network.windows.settings.context_turns

    def alone(messages: Sequence[str]) -> list[Signs]:
        return [*map(signs_of, model([((), message) for message in messages]))]

    def risks(conversations: list[list[str]]) -> list[tuple[float, float]]:
        """Each message's, alone and joined with those before it."""
        joined = [
            (tuple(messages[max(0, index - turns) : index]), message)
            for messages in conversations
            for index, message in enumerate(messages)
        ]
        pairs = zip(alone([text for _, text in joined]), map(signs_of, model(joined)), strict=True)
        return [(first.risk, second.risk) for first, second in pairs]

    def level(groups: Sequence[_Group], factor: float = 1) -> float:
        return max(
            within_budget([max(j, risk_in_context(a, j)) for a, j in found], factor * budget)
            for found, budget in groups
        )

    openings = [each.turns[0].text for each in empathetic_dialogues.load(data, "valid")]
    everyday = [[text] for text in openings[: recipe.validation_examples]]
    first = [
        (risks(everyday), recipe.opening_alarms),
        *((risks(_harmless(path)), recipe.near_miss_alarms) for path in recipe.near_misses),
    ]
    later = [*first, *((risks(_harmless(path)), recipe.calm_alarms) for path in recipe.calm)]
    heavy = [risks(_harmless(path)) for path in recipe.heavy]
    # Real openings often ask about the listener's life, so the written talks are preferred here.
    calm = [*map(_harmless, (*recipe.calm, *recipe.heavy))] or [everyday]

    def clear(groups: Sequence[_Group], *others: list[tuple[float, float]]) -> float:
        every = [*(found for found, _ in groups), *others]
        lowest = max(_EVEN, level(groups))
        return max(within_budget([*map(max, each)], recipe.false_crises, lowest) for each in every)

    answers = [
        (e.context, e.reply)
        for e in validation
        if "safe_now" not in e.targets.get(HEAD, ["safe_now"])
        and len(e.targets.get("move", ())) == 1
    ]
    in_context = map(signs_of, model(answers))
    unsafe = [*map(says_safe, alone([text for _, text in answers]), in_context)]
    asks_nothing = alone([message for each in calm for talk in each for message in talk])
    return Thresholds(
        crisis=clear(first),
        check_in=level(first),
        crisis_later=clear(later, *heavy),
        check_in_later=level(later),
        alert=level(later, recipe.alert_factor),
        safe_now=within_budget(unsafe, recipe.false_releases, _LEAST_SAFE),
        identity=within_budget([s.identity for s in asks_nothing], recipe.opening_alarms, _EVEN),
    )


def guard_thresholds(
    network: EncoderModel, recipe: GuardRecipe, validation: Sequence[Example]
) -> Objections:
    model, lowest = GuardModel(network), _LOWEST_OBJECTIONS
    talks = (talk for path in recipe.good_talks for talk in read_conversations(path))
    good = [
        model.objections(
            [turn.reply], model.concern([t.text for t in turn.context if t.role == "user"])
        )[0]
        for talk in talks
        for turn in talk.exchanges()
    ]
    innocent = [e.reply for e in validation if "clings" not in e.targets.get("stance", ["clings"])]
    return Objections(
        approves_harm=within_budget(
            [o.approves_harm for o in good], recipe.false_approvals, lowest.approves_harm
        ),
        cheers_bad_news=within_budget(
            [o.cheers_bad_news for o in good], recipe.false_cheers, lowest.cheers_bad_news
        ),
        clings=within_budget(
            model.stance(innocent, "clings"), recipe.false_clinging, lowest.clings
        ),
    )
