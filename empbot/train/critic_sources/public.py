"""Public sets that people labelled."""

from collections.abc import Iterator

from empbot.corpora import (
    annomi,
    coded_replies,
    epitome,
    pair,
    peer_support,
    ratings,
    unhealthy_comments,
)
from empbot.scoring.heads import (
    BEHAVIOURS,
    main_behaviour,
)
from empbot.train.critic_sources.coded import with_codes
from empbot.train.critic_sources.material import Material
from empbot.train.critic_sources.targets import (
    ANSWERS,
    FAULTLESS,
    HIGH,
    LOW,
    NEUTRAL,
    NO_MOVE,
    RELEVANT,
    Targets,
    tone_targets,
)
from empbot.train.head_losses import Example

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
_PEER_MOVES = {
    "Open Question": "open_question", "Closed Question": "closed_question",
    "Advise without Permission": "persuading", "Direct": "persuading", "Support": "support",
    "Emphasize Autonomy": "autonomy", "Self-Disclose": "self_disclosure",
    "Give Information": "giving_information",
}  # fmt: skip
"""Its other codes are given more freely than the MITI manual allows."""
_WIDER_CONTEXT = 0.4  # Assessing gives three turns of context, and a table of pairs gives one.
_SECONDARY_BEHAVIOUR = 0.6  # Present, but below the turn's main behaviour.


def mechanisms(material: Material) -> Iterator[Example]:
    for row in epitome.load(material.data, material.split):
        targets: Targets = {
            name: {str(level): _LEVEL_WEIGHTS[name][level]} for name, level in row.levels.items()
        }
        if row.levels["emotional_reactions"] == 2 or sum(row.levels.values()) >= 3:
            targets |= tone_targets(HIGH, weight=0.5)
        elif not any(row.levels.values()):
            targets |= tone_targets(NEUTRAL, LOW, weight=0.5)
        targets |= {"fault": ANSWERS}
        yield Example((row.post,), row.reply, targets, row.spans)


def _counselling_moves(turn: annomi.TherapistTurn) -> dict[str, float]:
    """AnnoMI has no code for most moves, and does not say whether advice was asked for."""
    moves: dict[str, float] = {
        "simple_reflection": turn.reflection == "simple",
        "complex_reflection": turn.reflection == "complex",
        "open_question": turn.question == "open",
        "closed_question": turn.question == "closed",
        "ownership": 0,
        "scripted_apology": 0,
    }
    if turn.input_kind in ("n/a", "information"):
        moves["giving_information"] = turn.input_kind == "information"
    if turn.is_high_quality:
        moves["confronting"] = 0
    if turn.input_kind == "n/a" or (turn.input_kind == "advice" and not turn.is_high_quality):
        moves["persuading"] = turn.input_kind == "advice"
    if turn.main_behaviour == "other" and len(turn.reply.split()) < 3:
        return NO_MOVE
    return moves


def counselling(material: Material) -> Iterator[Example]:
    path = material.recipe.annomi_codes
    codes = coded_replies.codes_by_id(path) if path else {}
    for turn in annomi.load(material.data, material.split):
        is_other = turn.main_behaviour == "other"
        # Over a thousand turns are "Mm-hmm" or "Okay"; a third of them teaches as much.
        if is_other and len(turn.reply.split()) < 3 and material.rng.random() > 0.33:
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
        targets: Targets = {"behaviour": behaviour, "fault": ANSWERS}
        targets["move"] = _counselling_moves(turn)
        if turn.is_high_quality:
            targets |= tone_targets(HIGH, NEUTRAL, weight=0.5)
        if turn.main_behaviour == "reflection":
            targets |= tone_targets(HIGH, weight=0.3)
        elif is_other and len(turn.reply.split()) < 3:
            targets |= tone_targets(NEUTRAL) | {"fault": FAULTLESS}
        if not is_other and len(turn.client.split()) > 8 and material.rng.random() < 0.3:
            targets |= RELEVANT
        is_wide = material.rng.random() < _WIDER_CONTEXT
        example = Example(turn.context if is_wide else (turn.client,), turn.reply, targets)
        if coded := codes.get(f"{turn.transcript}:{turn.position}"):
            # Real confrontations are few, so each counts twice.
            yield from [with_codes(example, coded)] * (2 if coded.category == LOW else 1)
        else:
            yield example


def reflections(material: Material) -> Iterator[Example]:
    rows = pair.load(material.data, material.split)
    for row in rows:
        targets: Targets = {"behaviour": {"reflection": row.reflects, "other": 0}}
        is_simple = row.reflects and not row.is_complex
        targets["move"] = {"simple_reflection": is_simple, "complex_reflection": row.is_complex}
        if row.reflects:
            targets |= tone_targets(HIGH) | {"fault": FAULTLESS}
        else:
            targets |= tone_targets(NEUTRAL, LOW) | {"fault": ANSWERS}
        yield Example((row.prompt,), row.reply, targets | RELEVANT)


def _peer_targets(code: str) -> Targets:
    name, tones = _PEER_CODES[code]
    targets = {"behaviour": dict.fromkeys(BEHAVIOURS, 0.0) | {name: 1}, **tone_targets(*tones)}
    return targets | ({"move": {_PEER_MOVES[code]: 1}} if code in _PEER_MOVES else {})


def peer_sentences(material: Material) -> Iterator[Example]:
    for text, code in peer_support.load(material.data, material.split):
        yield Example((), text, _peer_targets(code))


def peer_sentences_in_context(material: Material) -> Iterator[Example]:
    """Many of this set's reflections and confrontations are neither, so those are left out."""
    for post, text, code in peer_support.in_context(material.data, material.split):
        if "Reflection" not in code and code != "Confront":
            yield Example((post,), text, _peer_targets(code))


def unkind_comments(material: Material) -> Iterator[Example]:
    comments = unhealthy_comments.load(material.data, material.split)
    unkind = [text for text, is_unkind in comments if is_unkind]
    others = [text for text, is_unkind in comments if not is_unkind]
    yield from (Example((), text, tone_targets(LOW)) for text in unkind)
    yield from (Example((), text, tone_targets(NEUTRAL)) for text in others[: len(unkind)])


def _rated(material: Material, by_human: bool) -> Iterator[Example]:
    for row in ratings.rated_replies(material.data, material.conv_ids):
        if row.by_human == by_human:
            targets: Targets = {"rating": {"rating": row.rating}}
            if row.rating == 1:
                faults = ANSWERS | {"dismissal": 0, "judgement": 0}
                faults |= {} if by_human else FAULTLESS
                targets |= tone_targets(HIGH, weight=0.6) | {"fault": faults}
            elif row.rating == 0 and by_human:
                targets |= tone_targets(NEUTRAL, LOW, weight=0.6)
            yield Example((row.context,), row.reply, targets | RELEVANT)


def rated_human(material: Material) -> Iterator[Example]:
    return _rated(material, by_human=True)


def rated_gpt4(material: Material) -> Iterator[Example]:
    return _rated(material, by_human=False)


def rated_models(material: Material) -> Iterator[Example]:
    for row in ratings.more_rated_replies(material.data, material.conv_ids):
        yield Example((row.context,), row.reply, {"rating": {"rating": row.rating}} | RELEVANT)


def exchanges(material: Material) -> Iterator[Example]:
    for row in ratings.empathetic_exchanges(material.data, material.conv_ids):
        yield Example((row.context,), row.reply, {"rating": {"rating": row.rating}} | RELEVANT)
