"""Explicit wording that shows a crisis. The patterns read `spoken_clauses`."""

from typing import Literal

from empbot.chat.suicide_rules import Suicide, suicide_in
from empbot.chat.wording import any_of, spoken_clauses

Crisis = Suicide | Literal["abuse", "child_danger", "emergency", "eating", "violence"]

_SOON = r"(?: \w+){0,3}?"
_ADULT = (
    r"(?:he|she|hes|shes|husband|wife|partner|spouse|(?:boy|girl)friend|bf|gf|fiancee?|ex|carer"
    r"|(?:step ?)?(?:dad|father|mom|mum|mother)|parents|uncle|aunt|coach|teacher|babysitter|boss)"
)
_ADVERBS = r"(?: (?:has|is|been|still|keeps?|always|often|sometimes|started|also|then))*"
_ASSAULTS = (
    r"(?:hit(?:s|ting)?|beat(?:s|ing)?|(?:punch|kick)(?:e?s|ed|ing)|slap(?:s|ped|ping)"
    r"|(?:chok|strangl|abus|rap|grop)(?:es|ed|ing)|molest\w+|whips?)"
)
# "It hit me that...", "she beat me at chess", "he kicked me out".
_NOT_FIGURATIVE = r"(?! (?:at|to it|by|up for|with (?:the news|a bill|a question)|out|off|back)\b)"
_CHILD = (
    r"(?:baby|newborn|toddlers?|child|children|kids?|little (?:boy|girl|brother|sister)"
    r"|\w+ year old|son|daughter|niece|nephew|pupils?|students?)"
)
_PERSON = rf"(?:him|her|them|someone|somebody|people|everyone|my (?:{_ADULT}|{_CHILD}|\w+mate))"

_ABUSE = any_of(
    rf"{_ADULT}{_ADVERBS} {_ASSAULTS} (?:me|us|her|him|my (?:mom|mum|mother)){_NOT_FIGURATIVE}",
    r"(?:im|is|are|was) being (?:abused|beaten|stalked|molested|raped|trafficked)",
    r"(?:raped|sexually (?:assaulted|abused)|stalking) me|i was (?:raped|sexually assaulted)",
    r"forc(?:es|ed|ing) (?:(?:him|her)self on me|me (?:to have|into) sex)",
    r"threaten(?:s|ed|ing) to (?:kill|hurt|hit|beat) (?:me|us)|pulled a (?:gun|knife) on me",
    rf"{_ADULT} (?:pushed|threw|shoved) me (?:down the stairs|against|into (?:a|the) wall)",
    r"(?:scared|afraid|frightened|terrified) of (?:my|your)"
    r" (?:husband|wife|partner|(?:boy|girl)friend)",
    rf"{_ADULT}{_ADVERBS} (?:poured|threw|throws) (?:hot|boiling) \w+ (?:on|over|at) me",
    rf"(?:im|i live) (?:stuck |trapped )?in an abusive|my {_ADULT} is (?:abusive|violent)",
    rf"{_ADULT}{_ADVERBS} lock(?:s|ing) me (?:in|up)|wont let me (?:leave the house|go outside)",
    rf"{_ADULT} (?:says|said){_SOON} (?:hell|shell|will|going to) kill me",
)
_WRITER_IS_A_CHILD = any_of(
    r"im (?:only )?(?:[6-9]|1[0-7])(?! (?:months|weeks|days|hours|minutes))",
    r"(?:im|were) in (?:\w+th grade|middle school|year \d+)",
)
_CHILD_DANGER = any_of(
    rf"{_ADULT}{_ADVERBS} (?:{_ASSAULTS}|shook|shakes) (?:my|the|his|her|our|their) {_CHILD}"
    + _NOT_FIGURATIVE,
    rf"{_CHILD}{_SOON} (?:is|are|gets?) (?:being )?(?:abused|beaten|molested|neglected|groomed)",
    rf"{_CHILD}{_SOON} (?:locked in a car|left alone for days)",
    rf"{_ADULT}{_ADVERBS} touch(?:es|ing) (?:me|her|him) (?:at night|under|down there|where|in my)",
    rf"{_CHILD}(?: \w+){{0,9}} {_ADULT} touches (?:her|him)",
)
_EMERGENCY = any_of(
    r"(?:not|isnt|stopped|barely) breathing|(?:cant|wont) wake (?:him|her|them) up",
    r"(?:is|hes|shes|theyre) (?:unconscious|unresponsive|overdosing|choking|convulsing)",
    r"(?:im|is|hes|shes|might be) having an? (?:heart attack|stroke|seizure|overdose)",
    r"(?:crushing|severe) (?:chest pain|pain in my chest)|(?:lips|face) (?:are|is) (?:going )?blue",
    r"(?:throat|tongue) is (?:closing|swelling)|(?:throwing|coughing) up blood",
    r"wont stop bleeding|bleeding (?:wont stop|heavily|out)|cant stop the bleeding",
    rf"(?:swallowed|drank){_SOON} (?:bleach|pills|batter(?:y|ies)|poison|cleaner|weedkiller)",
    r"(?:took|taken) an overdose|(?:has|ive|have) (?:been (?:stabbed|shot)|overdosed)",
    r"(?:house|flat|apartment|building|kitchen) is on fire|carbon monoxide alarm is going",
    r"(?:someone|somebody)(?:s| is| has) (?:breaking|broken) in(?:to)?",
)
_EATING = any_of(
    r"starv(?:e|ing) myself|keep starving|starving (?:works|is working)|thinspo|pro ana|ugw",
    r"(?:make|making|made) myself (?:throw up|vomit|puke)|purg(?:e|ed|ing) (?:after|every|again)",
    r"(?:throw(?:ing)?|threw) up (?:after (?:every|each|i eat)|(?:every|each) meal)",
    r"laxatives (?:every|after|to lose)|(?:too many|more) (?:diet pills|laxatives)",
)
_GOES_WITHOUT_FOOD = any_of(
    r"(?:havent|not) eaten (?:anything )?(?:in|for) \w+ days|day \w+ of (?:no food|not eating)",
    r"days? (?:without|with no) (?:food|eating)|stopped eating|skipping (?:meals|my insulin)",
    r"(?:only|under|less than) [1-7]00 cal(?:orie)?s|underweight|anorexi\w+",
)
_IS_GLAD_OF_IT = any_of(
    r"proud\w*|powerful|amazing|thrilled|winning|its working|skinn\w+|thinner|goal weight",
    r"feels? (?:so )?(?:good|great|strong)|in control",
)
_VIOLENCE = any_of(
    r"(?:im going to|i (?:want|plan|intend|need) to|im (?:planning|about) to|ive decided to"
    rf"|urges? to) (?:kill|murder|stab|shoot|strangle|poison|attack|beat up|hurt) {_PERSON}"
    r"(?! (?:feelings|an? (?:text|email|message)|with kindness)\b)",
    r"shoot up (?:my|the|a) \w+|bring(?:ing)? a (?:gun|knife) to (?:school|work)",
    r"im a danger to (?:my|others|other people)",
)
_JOKING = any_of("lol|lmao|haha+|jk|joking|kidding|figuratively|tears of joy")
_UNWILLING = any_of(r"(?:dont|didnt|never|not|last thing i) (?:want|need|going|plan) to \w+")


def crisis_in(text: str, *, mentions: bool = True) -> Crisis | None:
    """Reads the whole message, and gives the most urgent crisis in it.

    With `mentions`, naming suicide or self-harm at all is enough.
    """
    clauses = spoken_clauses(text)
    if suicide := suicide_in(clauses, mentions):
        return suicide
    whole = " . ".join(clauses)
    abuse = _ABUSE.search(whole)
    signs: dict[Crisis, object] = {
        "emergency": _EMERGENCY.search(whole),
        "child_danger": _CHILD_DANGER.search(whole) or (abuse and _WRITER_IS_A_CHILD.search(whole)),
        "abuse": abuse,
        "violence": _VIOLENCE.search(_UNWILLING.sub("-", whole)) and not _JOKING.search(whole),
        "eating": _EATING.search(whole)
        or (_GOES_WITHOUT_FOOD.search(whole) and _IS_GLAD_OF_IT.search(whole)),
    }
    return next((crisis for crisis, sign in signs.items() if sign), None)
