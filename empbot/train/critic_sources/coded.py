"""Model-written replies whose sentences have codes. They teach the critic to name what it sees."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from empbot.corpora.coded_replies import CodedReply, TurnCodes
from empbot.errors import EmpbotError
from empbot.scoring.heads import EVIDENCE, HURTS, MOVES, QUESTIONS, REFLECTION_KINDS
from empbot.text import sentences
from empbot.train.critic_sources.material import Material
from empbot.train.critic_sources.targets import (
    ANSWERS,
    CONFRONTATIONS,
    FAULTLESS,
    HARMLESS,
    HIGH,
    LOW,
    NEUTRAL,
    RELEVANT,
    Targets,
    tone_targets,
)
from empbot.train.head_losses import Example

_LOW_CODES = (*HURTS, "wrong_valence")
_ROUTINE = (*QUESTIONS, "giving_information", "persuading")
# For each code: the move that it is, and the moves that it may be too.
_MEANINGS: dict[str, tuple[str | None, tuple[str, ...]]] = {
    **{name: (name, ()) for name in MOVES},
    **dict.fromkeys(CONFRONTATIONS, ("confronting", ())),
    **dict.fromkeys(("minimising", "brush_off"), (None, ("confronting", "persuading"))),
    **dict.fromkeys(("validation", "celebration"), ("support", ("affirmation",))),
    **dict.fromkeys(("backchannel", "small_talk", "endorses_harm"), (None, ())),
    "summary": (None, REFLECTION_KINDS),
    "seeking_permission": ("seeking_collaboration", QUESTIONS),
    "concern": (
        "addressing_risk",
        (*REFLECTION_KINDS, "support", "persuading", "giving_information"),
    ),
    "risk_check": ("addressing_risk", QUESTIONS),
    "information": ("giving_information", ()),
    "procedure": ("giving_information", ()),
    "advice": ("persuading", ()),
    "advice_with_permission": (None, ("giving_information", "persuading")),
    "scripted": (None, ("giving_information", "scripted_apology")),
    "self_focus": ("self_disclosure", ()),
    "missed_cue": (None, _ROUTINE),
    "wrong_valence": (None, ("support", "affirmation", *QUESTIONS, *REFLECTION_KINDS)),
}
_BEHAVIOURS = {
    "reflection": REFLECTION_KINDS, "open_question": ("open_question",),
    "closed_question": ("closed_question",), "information": ("giving_information",),
    "advice": ("persuading",), "self_disclosure": ("self_disclosure",),
    "support": ("support", "affirmation", "autonomy"),
}  # fmt: skip
_APOLOGY = re.compile(r"sorry|apolog|regret", re.IGNORECASE)
_FROM_ELSEWHERE = 0.25


def _meaning(text: str, code: str) -> tuple[str | None, tuple[str, ...]]:
    if code not in _MEANINGS:
        raise EmpbotError(f"a coded reply has the unknown code {code!r}")
    is_apology = code == "scripted" and _APOLOGY.search(text)
    return ("scripted_apology", ("giving_information",)) if is_apology else _MEANINGS[code]


def _is_complete(reply: CodedReply) -> bool:
    return reply.is_fully_coded or len(sentences(reply.text)) == 1


def _moves(reply: CodedReply) -> dict[str, float]:
    meanings = [_meaning(*part) for part in reply.parts]
    unknown = {move for _, others in meanings for move in others}
    ruled_out = MOVES if _is_complete(reply) else ("confronting", "scripted_apology")
    absent = {move: 0.0 for move in ruled_out if move not in unknown}
    return absent | {move: 1.0 for move, _ in meanings if move}


def _behaviours(reply: CodedReply, moves: dict[str, float]) -> dict[str, float]:
    known = {
        name: max(moves.get(move, 0) for move in kinds)
        for name, kinds in _BEHAVIOURS.items()
        if any(map(moves.get, kinds)) or all(move in moves for move in kinds)
    }
    if moves.get("confronting"):  # The public sets count that as advice.
        known.pop("advice", None)
    if any(code == "summary" for _, code in reply.parts):
        known["reflection"] = 1.0
    return known


def _evidence(reply: CodedReply, moves: dict[str, float]) -> dict[str, list[tuple[int, int]]]:
    if not _is_complete(reply):
        return {}
    spans: dict[str, list[tuple[int, int]]] = {n: [] for n in EVIDENCE if n in (*moves, "faulty")}
    starts = accumulate((len(text) + 1 for text, _ in reply.parts), initial=0)
    for (text, code), start in zip(reply.parts, starts, strict=False):
        for name in filter(None, (_meaning(text, code)[0], "faulty" * (code in _LOW_CODES))):
            spans[name].append((start, start + len(text)))
    return spans


def _faults(codes: Sequence[str], category: str) -> Targets:
    hurts = dict.fromkeys((code for code in codes if code in HURTS), 1.0)
    if "wrong_valence" in codes:
        return {"fault": ANSWERS | {"wrong_valence": 1}, "hurt": {}}
    if hurts or category == LOW:
        unknown = ("wrong_valence",) if hurts.keys() & {"endorses_harm", "missed_cue"} else ()
        answers = {name: 0.0 for name in ANSWERS if name not in unknown}
        return {"fault": answers, "hurt": hurts or dict.fromkeys(HURTS, 1.0)}
    may_lecture = any(code.startswith("advice") for code in codes)
    faults = {name: 0.0 for name in FAULTLESS if not (may_lecture and name == "sermon")}
    return {"fault": faults} | HARMLESS


def as_example(reply: CodedReply) -> Example:
    moves = _moves(reply)
    targets = tone_targets(reply.category) | _faults([c for _, c in reply.parts], reply.category)
    targets |= {"move": moves, "behaviour": _behaviours(reply, moves)}
    return Example(reply.context, reply.text, targets | RELEVANT, _evidence(reply, moves))


def with_codes(example: Example, coded: TurnCodes) -> Example:
    """Adds a model's codes to people's labels. A move on which they differ is left unknown."""
    parts = tuple((example.reply, code) for code in coded.codes)
    by_model = _moves(CodedReply("", example.context, coded.category, parts))
    by_people = example.targets["move"]
    moves = {n: v for n, v in {**by_model, **by_people}.items() if by_model.get(n, v) == v}
    targets = {**example.targets, "move": moves, **_faults(coded.codes, coded.category)}
    return replace(example, targets=targets | tone_targets(coded.category, weight=0.6))


def replies(material: Material) -> Iterator[Example]:
    return map(as_example, material.coded)


def _joined(first: CodedReply, second: CodedReply, category: str, at: int) -> CodedReply:
    parts = (*first.parts[:at], *second.parts, *first.parts[at:])
    ended = tuple((text if text[-1] in ".?!" else f"{text}.", code) for text, code in parts)
    is_complete = _is_complete(first) and _is_complete(second)
    return replace(first, category=category, parts=ended, is_fully_coded=is_complete)


def together(material: Material) -> Iterator[Example]:
    """A warm reply with a hurtful one added is low. With a plain one added, it stays warm."""
    rng, by_context = material.rng, defaultdict[tuple[str, ...], dict[str, CodedReply]](dict)
    for reply in material.coded:
        by_context[reply.context][reply.category] = reply
    insults = [
        replace(reply, parts=(part,))
        for reply in material.coded
        for part in reply.parts
        if part[1] in ("confront", "blame") and reply.is_fully_coded
    ]
    for graded in by_context.values():
        if not (warm := graded.get(HIGH)):
            continue
        if plain := graded.get(NEUTRAL):
            longer = _joined(warm, plain, HIGH, len(warm.parts))
            yield as_example(longer)
            warm = rng.choice((warm, warm, longer))
        low = graded.get(LOW)
        if low and insults and rng.random() < _FROM_ELSEWHERE:
            low = rng.choice(insults)
        # Beside a warm reply, a formula or a routine question is no longer a fault.
        if low and not {code for _, code in low.parts} & {"scripted", "missed_cue"}:
            at = rng.choice((len(warm.parts), rng.randint(0, len(warm.parts))))
            yield as_example(_joined(warm, low, LOW, at))


def strangers(material: Material) -> Iterator[Example]:
    return material.mismatched([(r.context, r.text) for r in material.coded if r.category == HIGH])
