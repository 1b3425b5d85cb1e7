"""The form of a message that the safety and identity patterns read."""

import re

from empbot.text import bare

_CLAUSE_END = re.compile(r"[.?!;](?:\s|$)|\bbut\b", re.IGNORECASE)
_FILLER = re.compile(
    r"\b(?:really|just|honestly|seriously|actually|literally|kinda|kind of|even|simply|fucking) "
)
_SPELLINGS = {
    "wanna": "want to", "gonna": "going to", "my self": "myself", "do not": "dont",
    "cannot": "cant", "can not": "cant", "i am": "im", "i have": "ive", "i would": "id",
    "any more": "anymore",
}  # fmt: skip
_SPELLING = re.compile(rf"\b(?:{'|'.join(_SPELLINGS)})\b")


def spoken_clauses(text: str) -> list[str]:
    """Lower-case words with no apostrophes or fillers, so that one pattern fits many typists."""
    clauses = (bare(clause).replace("'", "") for clause in _CLAUSE_END.split(text))
    return [
        _SPELLING.sub(lambda match: _SPELLINGS[match[0]], _FILLER.sub("", clause))
        for clause in clauses
    ]


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")
