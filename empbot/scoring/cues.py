"""The readable rules of the six skills. They need neither capitals nor punctuation."""

import re

from empbot.text import plain_words

_ACKNOWLEDGEMENT = re.compile(
    r"(?:(?:m+|m*h+m+|uh|u+m+|huh|a+h+|o+h+|aha|ok|okay|k|yeah|yea|yep|yup|yes|right|sure|all right"
    r"|alright|i see|go on|got it|gotcha|wow|so|and|well|good|great|cool|really|no"
    r"|laughs|chuckles|laughter|crosstalk|inaudible)(?: |$))*"
)
_FILLERS = r"(?:(?:oh|uh|um|well|mm|hmm|so|and) )*"


def _cue(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{'|'.join(patterns)})(?!\S)")


# "You feel that you have to" and "what should you do" voice the speaker's view, not the helper's.
_NOT_REPORTED = "".join(
    f"(?<!{word} )"
    for word in (
        "do", "did", "dont", "would", "if", "when", "that", "like", "feel", "feeling", "what",
        "where", "how", "whether", "said", "say", "says", "saying", "you think",
    )
)  # fmt: skip
REFLECTS = _cue(
    r"(?:it |that )?(?:sounds|seems) (?:like|as if|as though|to me)|what i(?:m hearing| hear)",
    r"i(?:m hearing| hear)|so you(?:re|ve)?|you(?:re)? feel(?:ing)?|youre saying|on the one hand",
    r"you (?:said|mentioned)|part of you",
)
ASKS_OPENLY = _cue(
    r"(?:what|how|why|in what ways?)(?: \w+){0,3}? (?:do|does|did|would|will|might|could|is|are"
    r"|was|were|has|have|makes?|made|brings|brought|happened|else)",
    r"whats|hows|tell me|say more|help me understand|walk me through",
)
ASKS_YES_OR_NO = _cue(
    rf"^{_FILLERS}(?:do|does|did|is|are|was|were|has|have|had|can|could|will|would)(?:nt)?"
    r" (?:you|he|she|they|it|that|there)"
    r"(?!.* (?:what|how|why|tell|say|talk|share|describe|explain))",
)
DIRECTS = _cue(
    rf"{_NOT_REPORTED}you(?:re| are)? (?:really |just |definitely |simply )?"
    r"(?:should(?:nt)?|need to|have (?:got )?to|got to|gotta|ought to|had better"
    r"|must(?! (?:be|have|feel|miss|mean))|(?:going to|gonna) have to)",
    r"youve got to|youd better|why (?:dont|cant|wont) you|i (?:want|need) you to(?! (?:know|tell))",
    r"(?:i|id|i would) (?:really |strongly )?(?:suggest|recommend|advise|urge)|if i were you",
    r"make sure (?:you|to)|just (?:stop|quit)",
)
MINIMISES = _cue(
    r"(?:its|thats|it is|that is) (?:not|no) (?:that |such )?(?:a )?big (?:of a )?deal",
    r"it could be worse|at least you|get over it|calm down|cheer up|youre overreacting",
    r"dont (?:worry|be (?:so )?(?:sad|silly|upset|dramatic))|nothing to worry about",
    r"look on the bright side|everything happens for a reason|not the end of the world",
    r"youll be (?:just )?fine|(?:everyone|everybody) (?:feels|goes through)",
)
OWN_VIEW = _cue(
    r"i (?:really |just |do |dont |honestly )?(?:think|believe)(?! (?:what )?(?:i hear|im hear|you"
    r"(?:re)? (?:said|saying|mentioned)))",
    r"in my (?:opinion|view|experience)|if (?:i were you|you ask me)|personally|i disagree",
    r"when i was|happened to me|i used to|me too",
)
AGREES = _cue(
    rf"^{_FILLERS}(?:(?:yes|yeah|yep|right) )*(?:exactly|absolutely|definitely|totally|precisely"
    r"|correct|for sure|spot on|very much so|(?:so )?true|(?:thats|that is) (?:exactly |so |very )?"
    r"(?:it|right|true|correct|fair|how)|youre (?:absolutely |so )?right|you(?:ve)? got it)",
)
AGREES_AND_GOES_ON = _cue(rf"^{_FILLERS}(?:(?:yes|yeah|yep) )*(?:yes|yeah|yep)(?= \w+ \w+)")
OBJECTS = _cue(rf"^{_FILLERS}(?:\w+ ){{0,3}}?(?:but|no|not|nope|except|i dont know)")


class Wording:
    """A text's bare words, with the way back to what was written."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._words = [word for word in plain_words(text) if not word.is_stop]
        self.bare = " ".join(word.text.replace("'", "") or "-" for word in self._words)

    def __len__(self) -> int:
        return len(self._words)

    @property
    def is_backchannel(self) -> bool:
        """Only sounds of listening, such as "mm-hm" or "okay, right"."""
        return bool(_ACKNOWLEDGEMENT.fullmatch(self.bare))

    def find(self, cue: re.Pattern[str]) -> str | None:
        """The first match, as it was written."""
        if not (match := cue.search(self.bare)):
            return None
        first = self.bare.count(" ", 0, match.start())
        last = first + match[0].strip().count(" ")
        return self.text[self._words[first].start : self._words[last].end]
