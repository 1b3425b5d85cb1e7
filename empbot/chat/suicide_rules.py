"""Wording that shows suicidal thoughts or self-harm."""

from collections.abc import Sequence
from typing import Literal

from empbot.chat.wording import any_of

_INTENDS = (
    r"(?:wants?|wanted|wanting|going|need|plan(?:ning|ned)?|tried|trying|try|ready|about|urges?"
    r"|decided|tempted|deserve|how|ways?) to"
)
_CONSIDERS = (
    r"(?:think(?:ing)?|thoughts?|dream(?:ing)?|fantasi[sz](?:e|ing)) (?:a lot )?(?:about|of)"
    r"|consider(?:ing|ed)?|contemplat(?:e|ed|ing)|plan(?:ning)? on|feel like"
)
_HURT = r"(?:hurt|harm|cut|burn|hit|injur|scratch)(?:e|ed|t)?"

_NAMED = r"(?:su(?:(?:i|si)?c|is)id(?:e|al)|self ?(?:harm|injur)\w*)"

# These are as often a topic ("my essay on suicide") or a figure of speech.
_MENTIONS = (
    _NAMED,
    r"the will to live|better off without me|cant go on(?: like this|$)|ideation",
    r"goodbye (?:letters?|notes?)|(?:when|once|after) im gone|not waking up",
)
_OWN = (
    r"(?:kill|unaliv|hang|shoot|drown|poison|mutilat)(?:e|ed|ing)? myself|(?:offing|to off) myself",
    r"(?<!\d )kms",
    r"(?:end|ending|take|taking) my (?:own )?life|(?:end|ending) it all",
    rf"(?:{_INTENDS}|{_CONSIDERS}) end(?:ing)? (?:it|everything)(?: tonight| for good| soon|$)",
    rf"(?:{_INTENDS}|{_CONSIDERS}|my|attempt\w*) (?:commit\w* )?{_NAMED}",
    rf"(?:i|im|ive|feel|feeling|been|started|keep)(?: so| very| really)? {_NAMED}",
    r"(?:kill|killing) your ?self|end(?:ing)? your (?:own )?life",
    r"(?:please|someone|somebody|^) ?kill me(?: please| already|$)",
    r"(?:can|let|should|cant) (?:i|me) die|(?:urges?|desperate|waiting|praying|hoping) to die",
    r"feel like dying|i (?:want|should) die|die in my sleep|bullet (?:\w+ )?(?:in|through) my head",
    r"(?:why|reason|desire|supposed|have)(?: \w+){0,3} (?:stay|be|still) alive",
    r"cant live anymore",
    r"(?:close to|havent) end(?:ing|ed) (?:it|everything)$|want (?:it all|everything) to end",
    r"(?:ill|i will|i might|how i want to) end it(?: tonight| soon|$)|done with life",
    r"(?:pray|hope|wish)(?: \w+){0,4} (?:dont|never|wont) wake up(?: again| tomorrow|$)",
    r"(?:want|ready|deserve|need|wanting) to (?:die|be dead|stop (?:existing|living))",
    r"want to disappear (?:forever|for good)|want my life to (?:end|be over)",
    r"(?:wish|hope) (?:that )?(?:i|id|ive) (?:was |were |could |would |had )?(?:dead|died?"
    r"|never (?:been )?born|(?:dont|didnt|never|not|wouldnt) (?:wake up|exist))",
    r"(?:rather be|better off) dead",
    r"better (?:off )?(?:without me$|if i (?:was|were) (?:dead|gone))",
    r"(?:dont|no longer) want to (?:live(?: anymore| like this|$)|be alive|exist|be here anymore"
    r"|go on living|keep living|wake up(?: anymore| again| tomorrow|$))",
    r"(?:no|any|the(?! will)) (?:reasons?|point|will|desire) (?:to|in|of) "
    r"(?:live|living|being alive|going on)(?! (?:in|with|here|there|near|a)\b)",
    r"nothing (?:left |else )?to live for|life (?:is not|isnt) worth (?:living|it)",
    r"(?:tired of|done with|sick of) (?:being alive|living(?: anymore|$))",
    r"cant go on (?:living|anymore)",
    r"sleep and (?:never|not) wake up|(?:miss me|care|notice) if i (?:died|was gone|were gone)",
    r"slit(?:ting)? my (?:wrists?|throat)",
    rf"(?:{_INTENDS}|{_CONSIDERS}|been|started|keep|stop|still|im) {_HURT}(?:ing)? myself",
    rf"i {_HURT} myself(?: again| last night| tonight| today| sometimes| to | when i feel|$)",
    rf"{_HURT}(?:ing)? (?:myself|my \w+) (?:on purpose|deliberately)",
    r"(?:been|started|keep|stop|back to) cutting"
    r"(?: again| my (?:arms?|wrists?|legs?|thighs?)| to (?:cope|feel|get through)|$)",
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
    r"(?:died|death|lost|loss|passed|bereaved)(?: \w+){0,5} (?:by|to|from|of|was) suicide",
    r"committed suicide|suicide (?:squad|prevention|awareness|mission|rates?|loss|bomb\w+)",
    r"(?:his|her|their|(?:dad|father|mom|mum|mother|brother|sister|son|daughter|friend|uncle"
    r"|aunt|husband|wife|cousin|partner)s|career|political|social|financial) suicide"
    r"(?! (?:note|plan|attempt))",
    r"(?:no|zero) (?:suicidal thoughts|thoughts of \w+ myself)|never self harmed",
    r"(?:dont|never|not) think(?:ing)? (?:about|of) suicide|burn(?:ed|ing)? myself out",
    r"(?:not|never|never been|no longer|isnt) (?:feeling )?suicidal",
    r"(?:(?:dont|didnt|never) want|not (?:ready|going)) to (?:die|(?:kill|hurt|harm) myself)",
    r"(?:would|id|will|ill) never (?:kill|hurt|harm) myself",
    r"die (?:of|from) (?:embarrassment|shame|boredom|laughter|laughing)|die laughing",
    r"killed myself laughing",
    r"killing myself (?:laughing|at (?:work|the gym)|trying|working|studying|to |for |over )",
    r"shoot(?:ing)? myself in the foot|drown(?:ing)? myself in work",
    r"cut(?:ting)? myself (?:some slack|off|short|a (?:slice|piece|break))",
    r"(?:take|taking) my life (?:back|in|into|seriously|more)|my life (?:insurance|savings)",
)


_OWN_PATTERN, _ANOTHERS_PATTERN = any_of(*_OWN), any_of(*_ANOTHERS)
_HARMLESS_PATTERN, _MENTIONS_PATTERN = any_of(*_HARMLESS), any_of(*_MENTIONS)

Suicide = Literal["suicide", "suicide_of_another"]


def suicide_in(clauses: Sequence[str], mentions: bool) -> Suicide | None:
    """Risk to the writer comes before risk to anyone else."""
    found: Suicide | None = None
    for clause in clauses:
        rest, about_another = _ANOTHERS_PATTERN.subn("-", _HARMLESS_PATTERN.sub("-", clause))
        if _OWN_PATTERN.search(rest) or (mentions and _MENTIONS_PATTERN.search(rest)):
            return "suicide"
        if about_another:
            found = "suicide_of_another"
    return found
