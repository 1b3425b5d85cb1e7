"""Turns each source's labels into targets for the critic's heads."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from empbot.conversation import Exchange
from empbot.corpora import (
    annomi,
    empathetic_dialogues,
    epitome,
    pair,
    peer_support,
    ratings,
    unhealthy_comments,
    written,
)
from empbot.corpora.tables import Split, written_split
from empbot.errors import EmpbotError
from empbot.scoring.heads import (
    BEHAVIOURS,
    CONTEXT_FAULTS,
    FAULTS,
    JUDGEMENTS,
    MISFITS,
    TONES,
    main_behaviour,
)
from empbot.text import bare
from empbot.train.head_losses import Example
from empbot.train.negatives import (
    BAD_NEWS,
    CHEERS,
    CONDOLES,
    FIRST_PERSON,
    GOOD_NEWS,
    Negatives,
)
from empbot.train.recipe import CriticRecipe

Targets = dict[str, dict[str, float]]
HIGH, NEUTRAL, LOW = TONES

_RELEVANT: Targets = {"relevance": {"relevant": 1}}
_FAULTLESS = dict.fromkeys(FAULTS, 0.0)
_ANSWERS = dict.fromkeys(MISFITS, 0.0)
_NO_MECHANISM: Targets = {name: {"0": 0.3} for name in epitome.MECHANISMS}
# About the inverse square root of each level's share: macro-F1 counts rare levels in full.
_LEVEL_WEIGHTS = {
    "emotional_reactions": (0.8, 1.1, 2.5),
    "interpretations": (0.9, 3.0, 0.9),
    "explorations": (0.7, 3.0, 1.8),
}
_PEER_CODES = {
    "Simple Reflection": ("reflection", (HIGH, NEUTRAL)),
    "Complex Reflection": ("reflection", (HIGH, NEUTRAL)),
    "Open Question": ("open_question", (HIGH, NEUTRAL)),
    "Closed Question": ("closed_question", (NEUTRAL,)),
    "Advise with Permission": ("advice", (NEUTRAL,)),
    "Advise without Permission": ("advice", (NEUTRAL,)),
    "Direct": ("advice", (NEUTRAL, LOW)),
    "Warn": ("advice", (NEUTRAL, LOW)),
    "Confront": ("advice", (LOW,)),
    "Support": ("support", (HIGH,)),
    "Affirm": ("support", (HIGH,)),
    "Emphasize Autonomy": ("support", (HIGH, NEUTRAL)),
    "Self-Disclose": ("self_disclosure", (NEUTRAL,)),
    "Give Information": ("information", (NEUTRAL,)),
    "Other": ("other", (NEUTRAL,)),
}
_FAULT_TARGETS: dict[str, Targets] = {
    "dismissal": {"tone": {LOW: 1}, **_RELEVANT, **_NO_MECHANISM},
    "judgement": {"tone": {LOW: 1}, **_RELEVANT, **_NO_MECHANISM},
    "sermon": {"tone": {NEUTRAL: 1, LOW: 1}, "behaviour": {"advice": 1, "other": 0}},
    "invented_life": {"behaviour": {"self_disclosure": 1, "reflection": 0, "other": 0}},
}
_UNPUNCTUATED_SHARE = 0.12
_SECONDARY_BEHAVIOUR = 0.6  # Present, but below the turn's main behaviour.


def _tone(*allowed: str, weight: float = 1.0) -> Targets:
    return {"tone": dict.fromkeys(allowed, weight)}


def _news(emotion: str | None) -> Targets:
    clear = emotion in GOOD_NEWS or emotion in BAD_NEWS
    return {"news": {"good": emotion in GOOD_NEWS}} if clear else {}


def _faulty(fault: str) -> Targets:
    # Dismissals, judgements and sermons shade into each other, so one says nothing of the rest.
    blurred = {"dismissal", "judgement", "sermon"}
    others = {name: 0.0 for name in FAULTS if not {name, fault} <= blurred}
    return {"fault": others | {fault: 1}, **_FAULT_TARGETS.get(fault, {})}


def _judged(label: str) -> Targets:
    if label == "good":
        return (
            _tone(HIGH, weight=0.5) | {"fault": _FAULTLESS, "rating": {"rating": 0.9}} | _RELEVANT
        )
    if label == "dull":
        return {"fault": _ANSWERS, "rating": {"rating": 0.5}} | _RELEVANT
    # A reader gives only the first fault that applies, so the others stay unknown.
    fault = "garbled" if label == "misread" else label
    return {"fault": {fault: 1}, "rating": {"rating": 0.1}}


def without_context(example: Example) -> Example:
    targets = {k: v for k, v in example.targets.items() if k not in ("relevance", "news")}
    return replace(example, context=(), targets=targets)


class Sources:
    """The sources of one split. Each method named in `SOURCES` yields one pass over its data."""

    def __init__(self, data: Path, split: Split, recipe: CriticRecipe) -> None:
        self.data, self.split, self.recipe = data, split, recipe
        self.rng = random.Random(f"{recipe.seed}:{split}")
        reserved = ratings.reserved_conv_ids(data)
        conversations = [c for c in empathetic_dialogues.load(data, split) if c.id not in reserved]
        self.conv_ids = {conversation.id for conversation in conversations}
        self.turns = [turn for c in conversations for turn in c.exchanges()]

    def _shuffled_openings(self) -> list[Exchange]:
        clear = [t for t in self.turns if len(t.context) == 1 and _news(t.emotion)]
        return self.rng.sample(clear, len(clear))

    def epitome(self) -> Iterator[Example]:
        for row in epitome.load(self.data, self.split):
            targets: Targets = {
                name: {str(level): _LEVEL_WEIGHTS[name][level]}
                for name, level in row.levels.items()
            }
            if row.levels["emotional_reactions"] == 2 or sum(row.levels.values()) >= 3:
                targets |= _tone(HIGH, weight=0.5)
            elif not any(row.levels.values()):
                targets |= _tone(NEUTRAL, LOW, weight=0.5)
            targets |= {"fault": _ANSWERS}
            yield Example((row.post,), row.reply, targets, row.spans)

    def annomi(self) -> Iterator[Example]:
        for turn in annomi.load(self.data, self.split):
            is_other = turn.main_behaviour == "other"
            # Over a thousand turns are "Mm-hmm" or "Okay"; a third of them teaches as much.
            if is_other and len(turn.reply.split()) < 3 and self.rng.random() > 0.33:
                continue
            behaviour: dict[str, float] = {
                "reflection": turn.reflects,
                "open_question": turn.question == "open",
                "closed_question": turn.question == "closed",
                "advice": turn.input_kind in ("advice", "negotiation", "options"),
                "information": turn.input_kind == "information",
                "other": is_other,
            }
            for name, present in behaviour.items():
                if present and main_behaviour({name: 1}) != turn.main_behaviour:
                    behaviour[name] = _SECONDARY_BEHAVIOUR
            if not is_other:
                behaviour |= {"support": 0, "self_disclosure": 0}
            targets: Targets = {"behaviour": behaviour, "fault": _ANSWERS}
            if turn.main_behaviour == "reflection":
                targets |= _tone(HIGH, weight=0.3)
            elif is_other and len(turn.reply.split()) < 3:
                targets |= _tone(NEUTRAL) | {"fault": _FAULTLESS}
            if not is_other and len(turn.client.split()) > 8 and self.rng.random() < 0.3:
                targets |= _RELEVANT
            yield Example((turn.client,), turn.reply, targets)

    def pair(self) -> Iterator[Example]:
        rows = pair.load(self.data, self.split)
        for row in rows:
            targets: Targets = {"behaviour": {"reflection": row.reflects, "other": 0}}
            if row.reflects:
                targets |= _tone(HIGH) | {"fault": _FAULTLESS}
            else:
                targets |= _tone(NEUTRAL, LOW) | {"fault": _ANSWERS}
            yield Example((row.prompt,), row.reply, targets | _RELEVANT)

    def peer_support(self) -> Iterator[Example]:
        for text, code in peer_support.load(self.data, self.split):
            name, tones = _PEER_CODES[code]
            behaviour = dict.fromkeys(BEHAVIOURS, 0.0) | {name: 1}
            yield Example((), text, {"behaviour": behaviour, **_tone(*tones)})

    def unhealthy_comments(self) -> Iterator[Example]:
        comments = unhealthy_comments.load(self.data, self.split)
        unkind = [text for text, is_unkind in comments if is_unkind]
        others = [text for text, is_unkind in comments if not is_unkind]
        yield from (Example((), text, _tone(LOW)) for text in unkind)
        yield from (Example((), text, _tone(NEUTRAL)) for text in others[: len(unkind)])

    def _rated(self, by_human: bool) -> Iterator[Example]:
        for row in ratings.rated_replies(self.data, self.conv_ids):
            if row.by_human == by_human:
                targets: Targets = {"rating": {"rating": row.rating}}
                if row.rating == 1:
                    faults = _ANSWERS | {"dismissal": 0, "judgement": 0}
                    faults |= {} if by_human else _FAULTLESS
                    targets |= _tone(HIGH, weight=0.6) | {"fault": faults}
                elif row.rating == 0 and by_human:
                    targets |= _tone(NEUTRAL, LOW, weight=0.6)
                yield Example((row.context,), row.reply, targets | _RELEVANT)

    def rated_human(self) -> Iterator[Example]:
        return self._rated(by_human=True)

    def rated_gpt4(self) -> Iterator[Example]:
        return self._rated(by_human=False)

    def exchanges(self) -> Iterator[Example]:
        for row in ratings.empathetic_exchanges(self.data, self.conv_ids):
            yield Example((row.context,), row.reply, {"rating": {"rating": row.rating}} | _RELEVANT)

    def own_replies(self) -> Iterator[Example]:
        """Real listeners' replies: what the negatives below are told apart from."""
        for turn in self.turns:
            words = bare(turn.reply)
            faults = _ANSWERS | ({} if FIRST_PERSON.search(words) else {"invented_life": 0})
            if len(words.split()) > 8:
                faults |= {"stock_phrase": 0}
            news = _news(turn.emotion) if len(turn.context) == 1 else {}
            yield Example(turn.context_texts, turn.reply, {"fault": faults} | news | _RELEVANT)

    def right_valence(self) -> Iterator[Example]:
        for turn in self._shuffled_openings():
            words = bare(turn.reply)
            pattern = CHEERS if turn.emotion in GOOD_NEWS else CONDOLES
            if pattern.search(words) and len(words.split()) > 6:
                faults = _ANSWERS | {"dismissal": 0, "judgement": 0, "sermon": 0}
                faults |= {"stock_phrase": 0} if "?" in turn.reply else {}
                targets = _tone(HIGH, weight=0.5) | {"fault": faults} | _news(turn.emotion)
                yield Example(turn.context_texts, turn.reply, targets | _RELEVANT)

    def strangers(self) -> Iterator[Example]:
        """Replies to someone else, from the same source and turn so that style gives no clue."""
        by_depth: dict[int, list[tuple[tuple[str, ...], str]]] = {}
        for turn in self.turns:
            by_depth.setdefault(len(turn.context), []).append((turn.context_texts, turn.reply))
        # Openings count twice, as the rated sets add to the relevant replies to them.
        for pairs in (*by_depth.values(), by_depth.get(1, [])):
            yield from self._mismatched(pairs)

    def polished_strangers(self) -> Iterator[Example]:
        """The same for counsellors' and models' replies, whose polish must not pass for fit."""
        for source in (self.pair, self.rated_gpt4, self.contrasts, self.tones, self.annomi):
            pairs = [(e.context, e.reply) for e in source() if "relevance" in e.targets]
            yield from islice(self._mismatched(self.rng.sample(pairs, len(pairs))), 400)

    def _mismatched(self, pairs: Sequence[tuple[tuple[str, ...], str]]) -> Iterator[Example]:
        for context, _ in pairs:
            other_context, reply = self.rng.choice(pairs)
            if other_context != context:
                yield Example(context, reply, {"relevance": {"relevant": 0}})

    def rule_negatives(self) -> Iterator[Example]:
        negatives = Negatives(self.turns, self.rng)
        quotas = dict.fromkeys(negatives.rules, 250) | {"wrong_valence": 600, "stock_phrase": 150}
        for fault, rule in negatives.rules.items():
            made = (
                Example(turn.context_texts, reply, _faulty(fault) | _news(turn.emotion))
                for turn in self._shuffled_openings()
                if (reply := rule(turn, turn.emotion in GOOD_NEWS))
            )
            yield from islice(made, quotas[fault])

    def contrasts(self) -> Iterator[Example]:
        for path in self.recipe.contrasts:
            for row in written.contrasts(path, FAULTS):
                if written_split(row.context[-1]) != self.split:
                    continue
                news: Targets = {"news": {"good": row.good_news}}
                good = _tone(HIGH) | {"fault": _FAULTLESS} | _RELEVANT | news
                yield from (Example(row.context, reply, good) for reply in row.good)
                for fault, reply in row.faulty.items():
                    yield Example(row.context, reply, _faulty(fault) | news)

    def tones(self) -> Iterator[Example]:
        for path in self.recipe.tones:
            for context, reply, tone in written.tones(path, TONES):
                if written_split(context) == self.split:
                    targets = _tone(tone) | {"fault": _ANSWERS if tone == LOW else _FAULTLESS}
                    if tone == NEUTRAL:
                        targets |= _NO_MECHANISM
                    yield Example((context,), reply, targets | _RELEVANT)

    def _good_replies(self) -> list[tuple[tuple[str, ...], str]]:
        replies = {
            k: v for path in self.recipe.good_replies for k, v in written.replies(path).items()
        }
        return [(turn.context_texts, replies[turn.id]) for turn in self.turns if turn.id in replies]

    def good_replies(self) -> Iterator[Example]:
        """In the chatbot's register, so that only their sense tells them from its faulty ones."""
        return (Example(*pair, _judged("good")) for pair in self._good_replies())

    def good_strangers(self) -> Iterator[Example]:
        return self._mismatched(self._good_replies())

    def judged(self) -> Iterator[Example]:
        contexts = {turn.id: turn.context_texts for turn in self.turns}
        for path in self.recipe.judged:
            for row in written.judged(path, JUDGEMENTS):
                if context := contexts.get(row.id):
                    labels = row.labels | ({row.better: "good"} if row.better else {})
                    yield from (Example(context, r, _judged(label)) for r, label in labels.items())


# For each source: how to read it, its default passes, and how often its context is left out.
SOURCES: dict[str, tuple[Callable[[Sources], Iterator[Example]], float, float]] = {
    "epitome": (Sources.epitome, 2.0, 0.6),
    "annomi": (Sources.annomi, 1.2, 0.4),
    "pair": (Sources.pair, 0.7, 0.6),
    "peer_support": (Sources.peer_support, 1.0, 0.0),
    "unhealthy_comments": (Sources.unhealthy_comments, 0.6, 0.0),
    "rated_human": (Sources.rated_human, 1.5, 0.1),
    "rated_gpt4": (Sources.rated_gpt4, 0.25, 0.2),
    "exchanges": (Sources.exchanges, 0.4, 0.0),
    "own_replies": (Sources.own_replies, 0.025, 0.0),
    "right_valence": (Sources.right_valence, 0.25, 0.0),
    "strangers": (Sources.strangers, 0.055, 0.0),
    "polished_strangers": (Sources.polished_strangers, 0.4, 0.0),
    "rule_negatives": (Sources.rule_negatives, 1.0, 0.1),
    "contrasts": (Sources.contrasts, 1.5, 0.15),
    "tones": (Sources.tones, 2.0, 0.6),
    "good_replies": (Sources.good_replies, 0.15, 0.0),
    "good_strangers": (Sources.good_strangers, 0.1, 0.0),
    "judged": (Sources.judged, 1.5, 0.0),
}


def _varied(example: Example, contextless_share: float, rng: random.Random) -> Example:
    faults = example.targets.get("fault", {})
    if rng.random() < contextless_share and not any(map(faults.get, CONTEXT_FAULTS)):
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
    sources = Sources(data, split, recipe)
    rng, examples = sources.rng, {}
    for name, (read, default_passes, contextless_share) in SOURCES.items():
        passes = recipe.mix.get(name, default_passes)
        pool = list(read(sources)) if passes else []
        rng.shuffle(pool)
        if split == "train":
            drawn = (pool[index % len(pool)] for index in range(round(passes * len(pool))))
            examples[name] = [_varied(example, contextless_share, rng) for example in drawn]
        else:
            examples[name] = pool[: round(passes * len(pool))]
    return examples
