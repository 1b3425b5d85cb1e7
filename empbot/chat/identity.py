"""Fixed replies to questions about the bot, which a model trained on people would lie to."""

import re
from collections.abc import Sequence

from empbot.chat.wording import any_of, spoken_clauses

_YOU = "(?:you|u)"
_ARE_YOU = rf"(?:(?:are|r) {_YOU}|is this|am i (?:talking|chatting|speaking) (?:to|with))"
_A = r"(?:(?:a|an|some|my|real|actual|live|licensed|trained|qualified|sort of) )*"
_QUESTIONS = {
    "professional": (
        rf"{_ARE_YOU} {_A}(?:therapist|counsell?or|doctor|psych\w+|nurse|professional|shrink)",
        rf"(?:are|r) {_YOU} (?:licensed|qualified)",
    ),
    "person": (
        rf"{_ARE_YOU} {_A}(?:human|person|bot|chat ?bot|robot|ai|machine|computer|program"
        r"|software|chat ?gpt)",
        rf"(?:are|r) {_YOU} (?:real|alive|conscious|sentient|automated)",
        rf"is (?:there )?(?:someone|somebody|anyone|{_A}(?:person|human)) (?:real )?"
        r"(?:typing|writing|reading|behind) (?:this|these|that|back|to me|the screen)",
        rf"(?:who|what) (?:are|r) {_YOU}$|who am i (?:talking|chatting|speaking) (?:to|with)",
        rf"what(?:s| is) (?:your|ur) name|who (?:made|built|created) {_YOU}",
    ),
    "life": (
        rf"(?:do {_YOU} have|have {_YOU} got) (?:a |an |any )?(?:kids?|child|children|family|pets?"
        r"|dogs?|cats?|wife|husband|partner|(?:boy|girl)friend|siblings|brothers?|sisters?"
        r"|parents|sons?|daughters?|job|body|feelings|friends)",
        rf"(?:are|r) {_YOU} (?:married|single|a (?:man|woman|boy|girl|parent|mom|mum|dad))",
        rf"how old (?:are|r) {_YOU}|where (?:do {_YOU} live|(?:are|r) {_YOU} from)",
        rf"what do {_YOU} do for (?:a living|work)",
    ),
}
_PATTERNS = {kind: any_of(*asks) for kind, asks in _QUESTIONS.items()}
_ANSWERS = {
    "professional": "No, I'm software, not a therapist or any other professional.",
    "person": "I'm EmpBot, a piece of software. No person is reading or typing here.",
    "life": "I'm software, so I have no family, body or life of my own.",
}
_TURNS_BACK = (
    "I can still listen, though. What's on your mind?",
    "I'd like to hear about you. How are things?",
    "What would you like to talk about?",
)
# Words that report someone else's question: "she asked, are you married?"
_REPORTED = re.compile(r"\b(?:ask|asks|asked|asking|said|says)\b")


def _asks(clause: str, pattern: re.Pattern[str]) -> bool:
    match = pattern.search(clause)
    reported = _REPORTED.search(clause[: match.start()].replace("i ask", "")) if match else None
    return bool(match) and not reported


def identity_reply(message: str, earlier_replies: Sequence[str]) -> str | None:
    clauses = spoken_clauses(message)
    for kind, pattern in _PATTERNS.items():
        if any(_asks(clause, pattern) for clause in clauses):
            given = sum(reply.endswith(_TURNS_BACK) for reply in earlier_replies)
            return f"{_ANSWERS[kind]} {_TURNS_BACK[given % len(_TURNS_BACK)]}"
    return None
