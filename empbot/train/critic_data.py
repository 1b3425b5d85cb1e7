"""Mixes the critic's sources, as its recipe says."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from empbot.corpora.tables import Split
from empbot.errors import EmpbotError
from empbot.scoring.heads import CONTEXT_FAULTS, CONTEXT_HURTS, HURTS
from empbot.text import bare
from empbot.train.critic_sources import coded, derived, model_written, public
from empbot.train.critic_sources.material import Material
from empbot.train.critic_sources.targets import HIGH, LOW
from empbot.train.head_losses import Example
from empbot.train.recipe import CriticRecipe

_UNPUNCTUATED_SHARE = 0.12


def without_context(example: Example) -> Example:
    targets = {k: v for k, v in example.targets.items() if k not in ("relevance", "news")}
    return replace(example, context=(), targets=targets)


# For each source: its function, its default passes, and how often its context is left out.
SOURCES: dict[str, tuple[Callable[[Material], Iterator[Example]], float, float]] = {
    "epitome": (public.mechanisms, 2.0, 0.6),
    "annomi": (public.counselling, 1.2, 0.4),
    "pair": (public.reflections, 0.7, 0.6),
    "peer_support": (public.peer_sentences, 1.0, 0.0),
    "unhealthy_comments": (public.unkind_comments, 0.6, 0.0),
    "rated_human": (public.rated_human, 1.5, 0.1),
    "rated_gpt4": (public.rated_gpt4, 0.25, 0.2),
    "exchanges": (public.exchanges, 0.4, 0.0),
    "own_replies": (derived.own_replies, 0.025, 0.0),
    "right_valence": (derived.right_valence, 0.25, 0.0),
    "strangers": (derived.strangers, 0.055, 0.0),
    "polished_strangers": (derived.polished_strangers, 0.4, 0.0),
    "rule_negatives": (derived.rule_negatives, 1.0, 0.1),
    "contrasts": (model_written.contrasts, 1.5, 0.15),
    "tones": (model_written.tones, 2.0, 0.6),
    "good_replies": (model_written.good_replies, 0.15, 0.0),
    "good_strangers": (model_written.good_strangers, 0.1, 0.0),
    "judged": (model_written.judged, 1.5, 0.0),
    "coded": (coded.replies, 2.0, 0.15),
    "coded_together": (coded.together, 1.0, 0.15),
    "coded_strangers": (coded.strangers, 0.15, 0.0),
    # A data folder need not have these two, so they are used only when the mix names them.
    "peer_support_in_context": (public.peer_sentences_in_context, 0.0, 0.6),
    "rated_models": (public.rated_models, 0.0, 0.1),
}


def _with_hurt(example: Example) -> Example:
    """Where only the tone is known, it still tells whether the reply hurts."""
    tones = example.targets.get("tone", {})
    if "hurt" in example.targets or not tones or (LOW in tones and len(tones) > 1):
        return example
    hurt = dict.fromkeys(HURTS if LOW in tones else ["none"], max(tones.values()))
    return replace(example, targets={**example.targets, "hurt": hurt})


def _with_gladness(example: Example) -> Example:
    """A wrong valence is a mismatch of two things, and is learnt sooner when each is taught."""
    news, faults = (example.targets.get(head, {}) for head in ("news", "fault"))
    is_wrong = bool(faults.get("wrong_valence"))
    if not news or not (is_wrong or {*example.targets.get("tone", ())} == {HIGH}):
        return example
    both = {**news, "reply_is_glad": bool(news["good"]) != is_wrong}
    return replace(example, targets={**example.targets, "news": both})


def _needs_context(example: Example) -> bool:
    faults, hurts = (example.targets.get(head, {}) for head in ("fault", "hurt"))
    return any(map(faults.get, CONTEXT_FAULTS)) or any({*hurts} == {n} for n in CONTEXT_HURTS)


def _varied(example: Example, contextless_share: float, rng: random.Random) -> Example:
    if rng.random() < contextless_share and not _needs_context(example):
        example = without_context(example)
    # Dropping punctuation would move a rationale's offsets, so those examples lose their spans.
    if rng.random() < _UNPUNCTUATED_SHARE:
        context = tuple(map(bare, example.context))
        example = Example(context, bare(example.reply), example.targets)
    return example


def critic_examples(data: Path, split: Split, recipe: CriticRecipe) -> dict[str, list[Example]]:
    """The examples of each source: in the recipe's mix for training, and as they are otherwise."""
    if unknown := recipe.mix.keys() - SOURCES.keys():
        raise EmpbotError(f"mix has no source {min(unknown)!r}; it has {', '.join(SOURCES)}")
    material = Material(data, split, recipe)
    rng, examples = material.rng, {}
    for name, (source, default_passes, contextless_share) in SOURCES.items():
        passes = recipe.mix.get(name, default_passes)
        pool = [_with_gladness(_with_hurt(each)) for each in source(material)] if passes else []
        rng.shuffle(pool)
        if split == "train":
            drawn = (pool[index % len(pool)] for index in range(round(passes * len(pool))))
            examples[name] = [_varied(example, contextless_share, rng) for example in drawn]
        else:
            examples[name] = pool[: round(passes * len(pool))]
    return examples
