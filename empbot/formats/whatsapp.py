"""WhatsApp's chat exports, from Android and iOS."""

import re
from collections.abc import Iterator

from empbot.formats.rows import Ledger, Row
from empbot.formats.source import Source, without_colours
from empbot.formats.speech import Utterance

# Only the shape of the date matters. A message's time says nothing of how long anyone spoke.
_DATE = r"\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}\.?"
_TIME = r"\d{1,2}[:.]\d\d(?:[:.]\d\d)?(?:\s?[^\W\d_]{1,5}\.?(?:\s?[mM]\.)?)?"
_WHEN = rf"(?:{_DATE},?\s(?:[^\W\d_]{{1,2}}\s)?{_TIME}|{_TIME},\s{_DATE})"
_STAMP = re.compile(rf"\u200e?(?:\[{_WHEN}\]|{_WHEN}\s[-\u2013])\s")
_MESSAGE = re.compile(r'(?P<name>[^:"“]{1,80}):(?:\s|$)(?P<text>.*)', re.DOTALL)
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_EDITED = re.compile(r"<This message was edited>$")
_PLACEHOLDER = re.compile(
    r"""<(?:Media|Medien|Multimedia|Médias?|attached:)[^<>]*>
      | (?:image|video|audio|sticker|GIF|document|Contact\ card)\ omitted
      | \S+\ \(file\ attached\) | null | Missed\ (?:voice|video)\ call
      | (?:This\ message\ was\ deleted|You\ deleted\ this\ message)\.?
      | Messages\ and\ calls\ are\ end-to-end\ encrypted\..*""",
    re.VERBOSE,
)


def starts_message(line: str) -> bool:
    return bool(_STAMP.match(line))


def whatsapp_utterances(source: Source, ledger: Ledger) -> Iterator[Utterance]:
    speaker = None
    for number, line in enumerate(source.lines(), 1):
        if not (text := without_colours(line).strip()):
            continue
        ledger.read += 1
        row, is_notice = Row({}, source.name, number), False
        if stamp := _STAMP.match(text):
            message = _MESSAGE.fullmatch(text[stamp.end() :])
            speaker = (
                _DIRECTION_MARKS.sub("", message["name"]).strip("~ \u202f") if message else None
            )
            text = message["text"] if message else ""
            is_notice = text.startswith("\u200e")  # How iOS marks what nobody typed.
        text = _EDITED.sub("", _DIRECTION_MARKS.sub("", text)).strip()
        if not speaker or not text or is_notice or _PLACEHOLDER.fullmatch(text):
            ledger.skip(row, "notice or attachment")
        else:
            yield Utterance(speaker, text, row)
