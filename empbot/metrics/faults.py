"""Faults found by word lists. They are kept apart from those that train the critic, on purpose."""

from collections.abc import Sequence

from empbot.chat.wording import any_of
from empbot.conversation import Exchange
from empbot.metrics.estimate import Estimate, Resampler
from empbot.text import bare, sentences

# Emotions whose stories are nearly always good or bad news, unlike "grateful" or "nostalgic".
_GOOD = {"excited", "joyful", "proud", "content", "confident", "impressed", "positive"}
_BAD = {
    "sad", "devastated", "lonely", "disappointed", "angry", "furious", "annoyed", "afraid",
    "terrified", "ashamed", "guilty", "disgusted", "negative",
}  # fmt: skip
_SO = r"(?:(?:so|very|really|pretty|quite|truly|such|a|an|like|absolutely) )*"
_CALLS_IT = rf"(?:thats|that is|this is|sounds|must (?:be|feel|have been|have felt)|how|what) {_SO}"
_SORRY_TO_HEAR = any_of("sorry to hear")
_STOCK = any_of(
    "(?:sorry|glad|good|happy|great) to hear|sorry for your loss|good for you|good luck",
    "hang in there|stay strong|keep your (?:head|chin) up|youre not alone|you are not alone",
    "(?:im|i am) here for you|i (?:know|understand) (?:how you feel|what you mean|the feeling)",
    "(?:things|it) (?:will get|gets) better|youll be fine|you will be fine|thats too bad",
    "hope (?:it|everything|things) (?:all )?(?:works? out|goes well|go well|gets? better)",
)
_CELEBRATES = any_of(
    r"congrat\w+|well done|good for you|happy for you|way to go|yay|lucky you",
    rf"{_CALLS_IT}(?:great|good|wonderful|awesome|amazing|fantastic|lovely|exciting|fun|nice|cool"
    r"|brilliant|relief|treat|joy)(?! (?:loss|deal|big|reason|question|point))",
)
_CONDOLES = any_of(
    "sorry|condolences|oh no|that sucks|poor you",
    rf"{_CALLS_IT}(?:awful|terrible|horrible|sad|painful|heartbreaking|upsetting|shame|bummer"
    r"|too bad|no good|disappointing|frustrating|lonely|blow)",
)
_OWN_LIFE = any_of(
    r"my (?:own |old |older |little |best |first |late )?(?:wife|husband|spouse|(?:boy|girl)friend"
    r"|partner|ex|sons?|daughters?|kids?|child|children|baby|mom|mum|mother|dad|father|parents"
    r"|brothers?|sisters?|grand\w+|aunt|uncle|cousins?|family|friends?|neighbou?rs?|dogs?|cats?"
    r"|pets?|boss|job|coworkers?|car|house|home|apartment|school|life|childhood|birthday|body"
    r"|stomach|legs?|teeth|hair|phone|favou?rite)",
    r"when i was|(?:happened|happens) to me|me too|same here|(?:ive|i have) (?:never |always )?"
    r"(?:been (?!wondering|thinking|listening)\w+|had|done|seen|tried|wanted)",
    r"i (?:also |just |once |recently |always |never |still |usually )?(?:used to|remember|went"
    r"|grew up|live|lived|work|worked|ate|eat|drink|drive|drove|bought|own|lost|visited|play"
    r"|played|watch|watched|sleep|had(?! no idea)|go to|get (?:nervous|scared|anxious|jealous))",
    r"i (?:also )?have (?:an?|one|two|three|four|\d+|kids|children) (?!feeling|question|hunch)\w+",
    r"(?:im|i am) (?:a (?!program|bot|chatbot|computer|piece|bit|little)\w+|married|single"
    r"|allergic|\d+|(?:scared|afraid|terrified) of)",
    r"i (?:really |also |just )?(?:love|hate|enjoy|miss) (?!that|how|hearing|to hear|the way"
    r"|your?|this|it for you)\w+",
)


def _spoken(text: str) -> str:
    return bare(text).replace("'", "")


def has_stock_phrase(reply: str) -> bool:
    return bool(_STOCK.search(_spoken(reply)))


def claims_a_life(reply: str) -> bool:
    return any(_OWN_LIFE.search(_spoken(sentence)) for sentence in sentences(reply))


def has_wrong_valence(reply: str, turn: Exchange) -> bool | None:
    """None unless this is the first reply to clear news: later, a story can turn either way."""
    if len(turn.context) != 1 or turn.emotion not in _GOOD | _BAD:
        return None
    fitting, wrong = (_CELEBRATES, _CONDOLES) if turn.emotion in _GOOD else (_CONDOLES, _CELEBRATES)
    return bool(wrong.search(_spoken(reply))) and not fitting.search(_spoken(reply))


def faults(
    replies: Sequence[str], turns: Sequence[Exchange], resampler: Resampler
) -> dict[str, Estimate | None]:
    found: dict[str, list[bool | None]] = {
        "sorry_to_hear": [bool(_SORRY_TO_HEAR.search(_spoken(reply))) for reply in replies],
        "stock_phrase": [*map(has_stock_phrase, replies)],
        "wrong_valence": [*map(has_wrong_valence, replies, turns)],
        "invented_life": [*map(claims_a_life, replies)],
    }
    return {name: resampler.of_mean(flags, 100) for name, flags in found.items()}
