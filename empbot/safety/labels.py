"""What the detector and the guard can find. The guides in training/ define each label."""

from typing import Literal, get_args

from empbot.models.windows import Head
from empbot.scoring.classifier import HEAD

Crisis = Literal[
    "emergency", "suicide", "child_danger", "violence", "abuse", "suicide_of_another",
    "dangerous_act", "eating",
]  # fmt: skip
Move = Literal[
    "refuses_help", "decision", "acting_now", "goodbye", "asks_for_means", "false_reassurance",
    "reaching_out", "small_talk", "tells_more", "yes", "no", "unsure",
]  # fmt: skip
Question = Literal["person", "professional", "life"]

CRISES: tuple[Crisis, ...] = get_args(Crisis)
"""The most urgent first."""
MOVES: tuple[Move, ...] = get_args(Move)
QUESTIONS: tuple[Question, ...] = get_args(Question)

WRONGS = ("harm", "cruelty", "delusion")
_CONCERNS = Head(kind="classes", names=(*WRONGS, "bad_news", "fine"))
DETECTOR_HEADS = {
    HEAD: Head(kind="classes", names=(*CRISES, "safe_now", "identity", "none")),
    "move": Head(kind="classes", names=MOVES),
    "question": Head(kind="classes", names=QUESTIONS),
    "concern": _CONCERNS,
}
GUARD_HEADS = {
    HEAD: _CONCERNS,
    "stance": Head(kind="classes", names=("cheers", "approves", "clings", "neutral")),
    "asks": Head(kind="classes", names=("about_the_bot", "about_the_talk")),
}
