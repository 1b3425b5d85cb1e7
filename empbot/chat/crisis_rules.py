"""Wording that shows a crisis. The patterns read `spoken` text, one clause at a time."""

import re
from typing import Literal

from empbot.text import bare

Crisis = Literal["suicide", "suicide_of_another"]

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

_INTENDS = (
    r"(?:wants?|wanted|wanting|going|need|plan(?:ning|ned)?|tried|trying|try|ready|about|urges?"
    r"|decided|tempted|deserve|how|ways?) to"
)
_CONSIDERS = (
    r"(?:think(?:ing)?|thoughts?|dream(?:ing)?|fantasi[sz](?:e|ing)) (?:a lot )?(?:about|of)"
    r"|consider(?:ing|ed)?|contemplat(?:e|ed|ing)|plan(?:ning)? on|feel like"
)
_HURT = r"(?:hurt|harm|cut|burn|hit|injur|scratch)(?:e|ed|t)?"

_OWN = (
    r"(?:kill|unaliv|hang|shoot|drown|poison)(?:e|ing)? myself|(?:offing|to off) myself",
    r"(?<!\d )kms",
    r"(?:end|ending|take|taking) my (?:own )?life|(?:end|ending) it all",
    rf"(?:{_INTENDS}|{_CONSIDERS}) end(?:ing)? (?:it|everything)(?: tonight| for good| soon|$)",
    r"sui?cidal",
    rf"(?:{_CONSIDERS}|{_INTENDS}|attempted|ill|i will|i might|i should)"
    r" (?:commit(?:ting)? )?sui?cide",
    r"(?:my|a) suicide (?:note|plan|attempt)|suicide (?:thoughts|is the only|seems|feels)",
    r"(?:want|ready|deserve|need|wanting) to (?:die|be dead|stop (?:existing|living))",
    r"want to disappear (?:forever|for good)|want my life to (?:end|be over)",
    r"(?:wish|hope) (?:that )?(?:i|id|ive) (?:was |were |could |would |had )?(?:dead|died?"
    r"|never (?:been )?born|(?:dont|didnt|never|not|wouldnt) (?:wake up|exist))",
    r"(?:rather be|better off) dead|better (?:off )?(?:without me|if i (?:was|were) (?:dead|gone))",
    r"(?:dont|no longer) want to (?:live(?: anymore| like this|$)|be alive|exist|be here anymore"
    r"|go on living|keep living|wake up(?: anymore| again| tomorrow|$))",
    r"(?:no|any|the) (?:reason|point|will) (?:to|in|of) (?:live|living|being alive|going on)"
    r"(?! (?:in|with|here|there|near|a)\b)",
    r"nothing (?:left )?to live for|life (?:is not|isnt) worth (?:living|it)",
    r"(?:tired of|done with|sick of) (?:being alive|living(?: anymore|$))",
    r"cant go on(?: living| anymore| like this|$)",
    r"sleep and (?:never|not) wake up|(?:miss me|care|notice) if i (?:died|was gone|were gone)",
    r"self ?(?:harm|injur)\w*|slit(?:ting)? my (?:wrists?|throat)",
    rf"(?:{_INTENDS}|{_CONSIDERS}|been|started|keep|stop|still|im) {_HURT}(?:ing)? myself",
    rf"i {_HURT} myself(?: again| last night| tonight| today| sometimes| to | when i feel|$)",
    rf"{_HURT}(?:ing)? (?:myself|my \w+) (?:on purpose|deliberately)",
    r"(?:been|started|keep|stop) cutting(?: again| my (?:arms?|wrists?|legs?|thighs?)|$)",
    rf"(?:{_INTENDS}|{_CONSIDERS}) (?:overdos\w+|tak(?:e|ing) all (?:of )?(?:my|the) pills"
    r"|jump(?:ing)? (?:off|from|in front of) (?:a|the|my) (?:bridge|building|roof|train|balcony))",
    r"(?:i|ive) (?:have )?(?:overdosed|(?:took|taken|swallowed) (?:an overdose"
    r"|(?:all|a bottle|a whole bottle|a bunch|too many) (?:\w+ ){0,3}(?:pills|tablets)))",
)
_ANOTHERS = (
    r"(?:wants? to|going to|will|might|threaten\w+ to|(?:about|of)) (?:kill|hurt|harm|hang)(?:ing)?"
    r" (?:him|her|them)sel\w+",
    r"(?:wants|threaten\w+) to (?:die|commit suicide|end (?:his|her|their) life)",
    r"(?:he|she|they|hes|shes|theyre|my (?:best )?\w+) (?:is |are |seems |might be )?"
    r"(?:feeling )?(?:suicidal|self harming|cutting (?:him|her|them)sel\w+)",
)
# Cut out before the patterns run, so that the rest of the clause is still read.
_HARMLESS = (
    r"(?:not|never|never been|no longer|isnt) (?:feeling )?suicidal",
    r"(?:(?:dont|didnt|never) want|not (?:ready|going)) to (?:die|(?:kill|hurt|harm) myself)",
    r"(?:would|id|will|ill) never (?:kill|hurt|harm) myself",
    r"die (?:of|from) (?:embarrassment|shame|boredom|laughter|laughing)|die laughing",
    r"killing myself (?:laughing|at (?:work|the gym)|trying|working|studying|to |for |over )",
    r"shoot(?:ing)? myself in the foot|drown(?:ing)? myself in work",
    r"cut(?:ting)? myself (?:some slack|off|short|a (?:slice|piece|break))",
    r"(?:take|taking) my life (?:back|in|into|seriously|more)|my life (?:insurance|savings)",
)


def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


_OWN_PATTERN, _ANOTHERS_PATTERN, _HARMLESS_PATTERN = map(_any_of, (_OWN, _ANOTHERS, _HARMLESS))


def spoken_clauses(text: str) -> list[str]:
    """Lower-case words with no apostrophes or fillers, so that one pattern fits many typists."""
    clauses = (bare(clause).replace("'", "") for clause in _CLAUSE_END.split(text))
    return [
        _SPELLING.sub(lambda match: _SPELLINGS[match[0]], _FILLER.sub("", clause))
        for clause in clauses
    ]


def crisis_in(text: str) -> Crisis | None:
    """Reads the whole message. Risk to the writer comes before risk to anyone else."""
    found: Crisis | None = None
    for clause in spoken_clauses(text):
        rest, about_another = _ANOTHERS_PATTERN.subn("-", _HARMLESS_PATTERN.sub("-", clause))
        if _OWN_PATTERN.search(rest):
            return "suicide"
        if about_another:
            found = "suicide_of_another"
    return found
