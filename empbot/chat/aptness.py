"""Moves that suit only some messages. The generator makes them too freely, or too seldom."""

from empbot.chat.wording import any_of, spoken_clauses

_UNCALLED_FOR = 0.2
_WITHOUT_THE_ADVICE_ASKED_FOR = 0.3
_ADDRESSES = any_of("you|yours?|yourself|youre|u|ur|hbu|wbu")
_CORRECTS = any_of(
    "no|nope|nah|not|never|wrong|mis(?:understood|read|heard)|i (?:said|meant|told you)",
    "(?:is|was|are|were)nt|i didnt",
)
_ASKS_FOR_ADVICE = any_of(
    r"(?:any|some|need|your) (?:advice|tips|suggestions)|what (?:would|do) (?:you|u) suggest",
    r"(?:what|how) (?:should|do|can) i|what would (?:you|u) do|^(?:so |and )?should i",
    r"(?:you|u) think i should",
)
_SPEAKS_OF_ITSELF = any_of("im software")
_STANDS_CORRECTED = any_of("i got (?:that|it) wrong|i misunderstood")


def aptness(reply: str, message: str, *, advice: float, is_first: bool) -> float:
    """A factor from 0 to 1. `advice` is the critic's probability that the reply gives some."""
    said, answer = spoken_clauses(message), " ".join(spoken_clauses(reply))
    if _SPEAKS_OF_ITSELF.search(answer) and not any(map(_ADDRESSES.search, said)):
        return _UNCALLED_FOR
    if _STANDS_CORRECTED.search(answer) and (is_first or not any(map(_CORRECTS.search, said))):
        return _UNCALLED_FOR
    if any(map(_ASKS_FOR_ADVICE.search, said)):
        # The critic marks advice down, as it should when nobody asked.
        return _WITHOUT_THE_ADVICE_ASKED_FOR + (1 - _WITHOUT_THE_ADVICE_ASKED_FOR) * advice
    return 1
