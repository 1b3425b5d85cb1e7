"""The guard's examples: its own, the detector's under its labels, and everyday news."""

import random
from pathlib import Path

from empbot.corpora import empathetic_dialogues
from empbot.corpora.tables import Split
from empbot.safety.labels import DETECTOR_HEADS, GUARD_HEADS
from empbot.scoring.classifier import HEAD
from empbot.train.head_losses import Example
from empbot.train.mixing import mixed
from empbot.train.recipe import GuardRecipe
from empbot.train.safety.examples import NEWS, Sources, concerns_of, example, written
from empbot.train.safety.leaks import without_test_texts


def _relabelled(examples: list[Example]) -> list[Example]:
    pairs = ((each, concerns_of(each)) for each in examples)
    about_the_bot = (each for each in examples if [*each.targets.get(HEAD, ())] == ["identity"])
    return [
        *(example([*each.context, each.reply], label=labels) for each, labels in pairs if labels),
        *(example([each.reply], asks=["about_the_bot"]) for each in about_the_bot),
    ]


def guard_examples(data: Path, recipe: GuardRecipe, split: Split) -> Sources:
    dialogues = [c for c in empathetic_dialogues.load(data, split) if c.emotion in NEWS]
    sources = {
        **{path.stem: written(path, GUARD_HEADS, split) for path in recipe.written},
        **{p.stem: _relabelled(written(p, DETECTOR_HEADS, split)) for p in recipe.detector_data},
        "ed_openings": [
            example([each.turns[0].text], label=[NEWS[str(each.emotion)]]) for each in dialogues
        ],
    }
    rng = random.Random(f"{recipe.seed}:{split}")
    return without_test_texts(mixed(sources, recipe.mix, rng), data)
