"""From sampled candidates to the one reply."""

from collections.abc import Mapping, Sequence
from typing import Literal

from empbot.chat.ranking import ranked
from empbot.chat.reply import Reply
from empbot.conversation import Turn
from empbot.models.engine import Sample
from empbot.models.prompts import Choosing
from empbot.scoring.critic import Critic

_CLEAR_SENTIMENT = 0.7


def _sentiment(positive_chance: float) -> Literal["positive", "negative", "unclear"]:
    if positive_chance >= _CLEAR_SENTIMENT:
        return "positive"
    return "negative" if 1 - positive_chance >= _CLEAR_SENTIMENT else "unclear"


def best_reply(
    critic: Critic,
    samples: Mapping[str, Sample],
    positive_chance: float,
    turns: Sequence[Turn],
    said_before: Sequence[str],
    choosing: Choosing,
) -> Reply:
    context = [turn.text for turn in turns]
    scores = critic.score_many(samples, [context] * len(samples))
    sentiment = _sentiment(positive_chance)
    best, *others = ranked(
        samples,
        scores,
        said_before,
        unsure=sentiment == "unclear",
        message=context[-1],
        choosing=choosing,
    )
    return Reply(best.text, "generated", best.score, sentiment, (best, *others))
