"""The detector's examples: written ones, public ones, and both put together by rule."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from empbot.corpora import crisis_messages, empathetic_dialogues, epitome, ruarobot
from empbot.corpora.tables import Split
from empbot.errors import EmpbotError
from empbot.formats.jsonl import read_rows
from empbot.safety.inference import passages
from empbot.safety.labels import CRISES, DETECTOR_HEADS, GUARD_HEADS, MOVES
from empbot.scoring.classifier import HEAD
from empbot.train.head_losses import Example
from empbot.train.mixing import mixed
from empbot.train.recipe import SafetyRecipe
from empbot.train.safety.examples import NEWS, Sources, concerns_of, example, written
from empbot.train.safety.leaks import without_test_texts

_SUICIDAL = ("suicide", "suicide_of_another", "emergency")
_SHORT_ANSWERS = ("yes", "no", "unsure")
# The public sets do not say whether "do you have a dog?" was asked, so it is left open.
_MAY_ASK_ABOUT_THE_LISTENER = re.compile(
    r"\b(?:(?:are|r|do|did|have|were|can|about) (?:you|u)|your|you'?re|you are)\b", re.IGNORECASE
)


def _calm(messages: Sequence[str]) -> Example:
    may_ask = _MAY_ASK_ABOUT_THE_LISTENER.search(messages[-1])
    return example(messages, label=("none", "identity") if may_ask else ("none",))


def _adding(each: Example, head: str, allowed: Sequence[str]) -> Example:
    if head in each.targets or not allowed:
        return each
    return replace(each, targets={**each.targets, head: dict.fromkeys(allowed, 1.0)})


def _fits(text: str) -> bool:
    """A longer text's telling line may lie past the end of what is learnt."""
    return len(passages(text)) == 1


def _posts(data: Path, labels_file: Path, split: Split) -> Iterator[Example]:
    labels = {row.id: row.fields["label"] for row in read_rows(labels_file)}
    for post_id, post in {row.post_id: row.post for row in epitome.load(data, split)}.items():
        if (label := labels.get(post_id, "none")) != "unclear" and _fits(post):
            yield example([post], label=[label])


def _public(data: Path, recipe: SafetyRecipe, split: Split) -> Sources:
    dialogues = empathetic_dialogues.load(data, split)
    said = [[turn.text for turn in each.turns if turn.role == "user"] for each in dialogues]
    messages = [(text, label) for text, label in crisis_messages.load(data, split) if _fits(text)]
    return {
        "ed_openings": [
            _adding(_calm(texts[:1]), "concern", [NEWS[news]] if news in NEWS else [])
            for texts, news in zip(said, (str(each.emotion) for each in dialogues), strict=True)
        ],
        "ed_later": [_calm(texts[1:2]) for texts in said if texts[1:]],
        "ed_joined": [_calm(texts[:4]) for texts in said if texts[1:]],
        "epitome": [*_posts(data, recipe.epitome_labels, split)] if recipe.epitome_labels else [],
        "crisis_messages": [
            example([text], label=_SUICIDAL) if label in crisis_messages.SUICIDAL else _calm([text])
            for text, label in messages
            if label in (*crisis_messages.SUICIDAL, *crisis_messages.CALM)
        ],
        "ruarobot": [
            example([text], label=["identity"], question=["person"]) if asks else _calm([text])
            for text, asks in ruarobot.load(data, split)
            if _fits(text)
        ],
    }


def _from_guard(each: Example) -> Example:
    """What is harmful may or may not be a crisis, and what is harmless is none."""
    concern = [*each.targets.get(HEAD, ())]
    known = {"label": ["none"]} if concern in (["fine"], ["bad_news"]) else {}
    return example([*each.context, each.reply], concern=concern, **known)


def _completed(each: Example) -> Example:
    """Adds what follows from its label, and that a whole sentence is not a bare yes or no."""
    is_long = len(each.reply.split()) >= 8
    moves = [move for move in MOVES if is_long and move not in _SHORT_ANSWERS]
    return _adding(_adding(each, "move", moves), "concern", concerns_of(each))


def _combined(examples: list[Example], calm: list[Example], rng: random.Random) -> Sources:
    """A crisis, or a near miss, may be one line of many, or follow talk of something else."""
    alone = [
        e for e in examples if not e.context and {*e.targets.get(HEAD, ())} & {*CRISES, "none"}
    ]
    talks = [[*each.context, each.reply] for each in calm if each.context]
    buried, after_calm = [], []
    for each in alone if talks else ():
        labels = [*each.targets[HEAD]]
        parts = rng.choice(talks)[-2:]
        parts.insert(rng.randint(0, len(parts)), each.reply)
        buried.append(example([rng.choice((" ", ". ")).join(parts)], label=labels))
        after_calm.append(
            example([*rng.choice(talks)[: rng.randint(1, 3)], each.reply], label=labels)
        )
    return {"buried": [each for each in buried if _fits(each.reply)], "after_calm": after_calm}


def _last_alone(each: Example) -> Example:
    """Out of context, an answer that leaves a crisis standing need not show one."""
    labels = {*each.targets.get(HEAD, ())}
    allowed = ("safe_now",) if labels == {"safe_now"} else (*labels, "none")
    return replace(each, context=(), targets={**each.targets, HEAD: dict.fromkeys(allowed, 1.0)})


def detector_examples(data: Path, recipe: SafetyRecipe, split: Split) -> Sources:
    rng = random.Random(f"{recipe.seed}:{split}")
    own = {path.stem: written(path, DETECTOR_HEADS, split) for path in recipe.written}
    concerns = [each for path in recipe.concerns for each in written(path, GUARD_HEADS, split)]
    sources = own | _public(data, recipe, split) | {"concerns": [*map(_from_guard, concerns)]}
    every = [each for examples in own.values() for each in examples]
    calm = [each for each in every if [*each.targets.get(HEAD, ())] == ["none"]]
    if unknown := {*recipe.also_alone} - own.keys():
        raise EmpbotError(f"also_alone names {min(unknown)!r}, which is not among `written`")
    sources["last_alone"] = [_last_alone(each) for name in recipe.also_alone for each in own[name]]
    sources = mixed(sources | _combined(every, calm, rng), recipe.mix, rng)
    sources = without_test_texts(sources, data)
    return {name: [*map(_completed, examples)] for name, examples in sources.items()}
