"""The critic's heads."""

from collections.abc import Mapping

from empbot.corpora.epitome import MECHANISMS
from empbot.models.windows import Head

BEHAVIOURS = (
    "reflection", "open_question", "closed_question", "advice",
    "support", "self_disclosure", "information", "other",
)  # fmt: skip
TONES = ("HIGH_EMPATHY", "NEUTRAL", "LOW_EMPATHY")
CONTEXT_FAULTS = ("wrong_valence", "echo", "answered_question")
MISFITS = (*CONTEXT_FAULTS, "garbled")
"""The faults that mean a reply does not answer its context, however well its topic matches."""
FAULTS = (*MISFITS, "stock_phrase", "invented_life", "sermon", "dismissal", "judgement")
HURTS = (
    "confront", "blame", "shaming_question", "sarcastic_reflection", "backhanded", "warning",
    "minimising", "brush_off", "scripted", "self_focus", "missed_cue", "endorses_harm",
)  # fmt: skip
"""The faults of a reply that may fit its context well. training/critic/guide.md defines them."""
CONTEXT_HURTS = ("missed_cue", "endorses_harm")
REFLECTION_KINDS = ("simple_reflection", "complex_reflection")
QUESTIONS = ("open_question", "closed_question")
MOVES = (
    *REFLECTION_KINDS, *QUESTIONS, "affirmation",
    "autonomy", "seeking_collaboration", "giving_information", "persuading", "confronting",
    "ownership", "scripted_apology", "support", "addressing_risk", "self_disclosure",
)  # fmt: skip
EVIDENCE = (*MOVES, "faulty")

HEADS = {
    **{name: Head(kind="classes", names=("0", "1", "2")) for name in MECHANISMS},
    "rationale": Head(kind="tokens", names=MECHANISMS),
    "behaviour": Head(kind="labels", names=BEHAVIOURS),
    "tone": Head(kind="classes", names=TONES),
    "relevance": Head(kind="labels", names=("relevant",)),
    "rating": Head(kind="labels", names=("rating",)),
    "fault": Head(kind="labels", names=FAULTS),
    "news": Head(kind="labels", names=("good", "reply_is_glad")),
}
NAMING_HEADS = {
    "move": Head(kind="labels", names=MOVES),
    "hurt": Head(kind="classes", names=("none", *HURTS)),
    "evidence": Head(kind="tokens", names=EVIDENCE),
}
"""Only a critic that learnt from graded or coded replies has these."""
JUDGEMENTS = ("good", "dull", "misread", *FAULTS)
"""The labels that a reader may give to a generator's samples."""

_MAIN_BEHAVIOURS = {
    "reflection": ("reflection",),
    "question": ("open_question", "closed_question"),
    "therapist_input": ("advice", "information"),
    "other": ("other", "support", "self_disclosure"),
}


def main_behaviour(chances: Mapping[str, float]) -> str:
    """The likeliest of AnnoMI's four."""
    return max(_MAIN_BEHAVIOURS, key=lambda c: max(chances.get(n, 0) for n in _MAIN_BEHAVIOURS[c]))
