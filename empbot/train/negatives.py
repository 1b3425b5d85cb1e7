"""Hard negatives made by rule from EmpatheticDialogues, so that they share its style."""

import random
import re
from collections.abc import Callable, Sequence

from empbot.conversation import Exchange
from empbot.text import bare, normalise, sentences

GOOD_NEWS = {"excited", "proud", "joyful", "grateful", "impressed", "content", "confident"}
BAD_NEWS = {
    "sad", "devastated", "angry", "furious", "annoyed", "disappointed", "lonely", "afraid",
    "terrified", "disgusted", "ashamed", "guilty", "embarrassed",
}  # fmt: skip
_VERY = r"(?:(?:so|really|very|such|a|an) )*"
_THAT_IS = r"(?:that'?s|that is|that sounds|sounds|how|that must (?:be|have been))"
CONDOLES = re.compile(
    rf"\b(?:sorry|oh no|condolences|that sucks|{_THAT_IS} {_VERY}"
    r"(?:terrible|awful|horrible|sad|too bad|rough|tough|scary|shame|frustrating))\b"
)
CHEERS = re.compile(
    rf"\b(?:congrat\w+|good for you|happy for you|well done|{_THAT_IS} {_VERY}"
    r"(?:great|awesome|wonderful|amazing|exciting|fantastic|fun|nice|cool))\b"
)
OWN_LIFE = re.compile(
    r"\b(?:my (?:wife|husband|son|daughter|kids?|mom|dad|mother|father|brother|sister|dog|cat|"
    r"boss|job|car|house|family)|when i was|i (?:used to|once|have (?:a|an|two|three)"
    r"|had (?:a|an|one)|went|live|work|just (?:got|had|bought)))\b"
)
FIRST_PERSON = re.compile(r"\b(?:i|im|ive|my|me|mine|we|our)\b")

_SWAPS = {
    "i": "you", "my": "your", "me": "you", "am": "are", "i'm": "you're", "i've": "you've",
    "myself": "yourself", "mine": "yours", "we": "you", "our": "your", "im": "you're",
}  # fmt: skip
_CLICHES = {
    False: (
        "I'm sorry to hear that.", "I am so sorry.", "That must be hard.", "That's too bad.",
        "Hang in there.", "Things will get better.", "Stay strong.", "You are not alone.",
        "I'm here for you.", "I hope it all works out.", "I understand how you feel.",
        "Your feelings are valid.", "That sounds really tough.", "I hear you.",
    ),
    True: (
        "That's great.", "Good for you.", "That's nice.", "Glad to hear that.", "Good luck.",
        "Sounds good.", "That's awesome!", "Keep it up.", "Thanks for sharing.", "So cool!",
    ),
}  # fmt: skip
_LEAD_INS = {
    False: ("", "", "Oh no!", "I'm sorry to hear that.", "That's terrible."),
    True: ("", "", "That's great!", "Nice!", "That's awesome."),
}
_ASKS_AGAIN = (
    (re.compile(r"^i(?:'m| am|m) (.+)"), "Are you {}?"),
    (re.compile(r"^i was (.+)"), "Were you {}?"),
    (re.compile(r"^i(?:'ve| have) (been .+)"), "Have you {}?"),
    (re.compile(r"^i (?:just |recently |finally )?got (.+)"), "Did you get {}?"),
    (re.compile(r"^i (?:just |recently |finally )?had (.+)"), "Did you have {}?"),
    (re.compile(r"^i (?:just |recently |once )?went (.+)"), "Did you go {}?"),
    (re.compile(r"^i ((?:have an?|love|hate|miss|feel|like) .+)"), "Do you {}?"),
    (re.compile(r"^my (\w+ )is (.+)"), "Is your {}{}?"),
    (re.compile(r"^my (\w+ )was (.+)"), "Was your {}{}?"),
    (re.compile(r"\bmy (\w+) (?:just )?(?:died|passed away)"), "Did your {} die?"),
)
_CLAUSE_END = re.compile(r" (?:and|but|because|so|when|that|after|since|last|this|today)\b.*")


def _to_second_person(text: str) -> str:
    return " ".join(_SWAPS.get(word, word) for word in bare(text).split()).replace(
        "you was", "you were"
    )


class Negatives:
    """Each rule gives a bad reply to a turn with clearly good or bad news, or None."""

    def __init__(self, turns: Sequence[Exchange], rng: random.Random) -> None:
        self.rng = rng
        self.replies = [turn.reply for turn in turns]
        self.reactions = {
            good: [
                first
                for turn in turns
                if turn.emotion in emotions
                and pattern.search(bare(first := sentences(turn.reply)[0]))
                and len(first.split()) <= 10
            ]
            for good, emotions, pattern in ((True, GOOD_NEWS, CHEERS), (False, BAD_NEWS, CONDOLES))
        }
        self.rules: dict[str, Callable[[Exchange, bool], str | None]] = {
            "wrong_valence": self.wrong_valence,
            "echo": self.echo,
            "answered_question": self.answered_question,
            "stock_phrase": self.stock_phrase,
            "invented_life": self.invented_life,
            "garbled": self.garbled,
        }

    def wrong_valence(self, turn: Exchange, good_news: bool) -> str | None:
        if not (reactions := self.reactions[not good_news]):
            return None
        questions = [part for part in sentences(turn.reply) if part.endswith("?")]
        return " ".join([self.rng.choice(reactions), *questions[-1:]])

    def echo(self, turn: Exchange, good_news: bool) -> str:
        said = normalise(turn.context[-1].text)
        said = self.rng.choice([said, sentences(said)[0]])
        return self.rng.choice([said, _to_second_person(said)])

    def answered_question(self, turn: Exchange, good_news: bool) -> str | None:
        for sentence in sentences(turn.context[-1].text):
            for pattern, question in _ASKS_AGAIN:
                if match := pattern.search(bare(sentence)):
                    asked = _CLAUSE_END.sub("", _to_second_person(question.format(*match.groups())))
                    return f"{self.rng.choice(_LEAD_INS[good_news])} {asked}?".strip()
        return None

    def stock_phrase(self, turn: Exchange, good_news: bool) -> str:
        return " ".join(self.rng.sample(_CLICHES[good_news], self.rng.randint(1, 4)))

    def invented_life(self, turn: Exchange, good_news: bool) -> str | None:
        return turn.reply if OWN_LIFE.search(bare(turn.reply)) and "?" not in turn.reply else None

    def garbled(self, turn: Exchange, good_news: bool) -> str | None:
        """Loops, splices and word salad: the ways in which small language models break down."""
        words, rng = turn.reply.split(), self.rng
        if len(words) < 6:
            return None
        cut = rng.randint(3, len(words) - 2)
        foreign = " ".join([rng.choice(self.replies), turn.context[-1].text]).split()
        variants = (
            words[:cut] + words[max(0, cut - rng.randint(2, 6)) : cut] * rng.randint(2, 3),
            words[: cut // 2] + rng.sample(words[cut // 2 :], len(words) - cut // 2),
            [rng.choice(foreign) if rng.random() < 0.4 else word for word in words],
        )
        garbled = rng.choice(variants)
        return None if garbled == words else " ".join(garbled)
