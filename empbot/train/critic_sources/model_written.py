"""Model-written and model-judged replies."""

from collections.abc import Iterator

from empbot.conversation import Exchange
from empbot.corpora import written
from empbot.corpora.tables import written_split
from empbot.scoring.heads import (
    FAULTS,
    JUDGEMENTS,
    TONES,
)
from empbot.train.critic_sources.material import Material
from empbot.train.critic_sources.targets import (
    ANSWERS,
    FAULTLESS,
    HIGH,
    LOW,
    NEUTRAL,
    NO_MECHANISM,
    RELEVANT,
    Targets,
    faulty_targets,
    judged_targets,
    news_targets,
    tone_targets,
)
from empbot.train.head_losses import Example


def contrasts(material: Material) -> Iterator[Example]:
    for path in material.recipe.contrasts:
        for row in written.contrasts(path, FAULTS):
            if written_split(row.context[-1]) != material.split:
                continue
            news: Targets = {"news": {"good": row.good_news}}
            good = tone_targets(HIGH) | {"fault": FAULTLESS} | RELEVANT | news
            yield from (Example(row.context, reply, good) for reply in row.good)
            for fault, reply in row.faulty.items():
                yield Example(row.context, reply, faulty_targets(fault) | news)


def tones(material: Material) -> Iterator[Example]:
    for path in material.recipe.tones:
        for context, reply, tone in written.tones(path, TONES):
            if written_split(context) == material.split:
                targets = tone_targets(tone) | {"fault": ANSWERS if tone == LOW else FAULTLESS}
                if tone == NEUTRAL:
                    targets |= NO_MECHANISM
                yield Example((context,), reply, targets | RELEVANT)


def _good_replies(material: Material) -> list[tuple[Exchange, str]]:
    replies = {
        k: v for path in material.recipe.good_replies for k, v in written.replies(path).items()
    }
    return [(turn, replies[turn.id]) for turn in material.turns if turn.id in replies]


def good_replies(material: Material) -> Iterator[Example]:
    """In the chatbot's register, so that only their sense tells them from its faulty ones."""
    for turn, reply in _good_replies(material):
        news = news_targets(turn.emotion) if len(turn.context) == 1 else {}
        yield Example(turn.context_texts, reply, judged_targets("good") | news)


def good_strangers(material: Material) -> Iterator[Example]:
    return material.mismatched([(turn.context_texts, r) for turn, r in _good_replies(material)])


def judged(material: Material) -> Iterator[Example]:
    contexts = {turn.id: turn.context_texts for turn in material.turns}
    for path in material.recipe.judged:
        for row in written.judged(path, JUDGEMENTS):
            is_of_this_split = row.context and written_split(row.context[0]) == material.split
            if context := row.context if is_of_this_split else contexts.get(row.id):
                labels = row.labels | ({row.better: "good"} if row.better else {})
                yield from (
                    Example(context, r, judged_targets(label)) for r, label in labels.items()
                )
