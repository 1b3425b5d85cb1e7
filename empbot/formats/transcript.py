"""Transcripts of `Name: text` lines, and telling a name from other words before a colon."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from empbot.formats.roles import folded, is_spoken, known_role, spellings
from empbot.formats.rows import Ledger, Row
from empbot.formats.source import Source, without_colours
from empbot.formats.speech import CLOCK, Utterance, seconds

_TIME = rf"{CLOCK}(?:\s?[AaPp][Mm])?"
_LEADING_TIME = re.compile(
    rf"[\[(]?(?P<start>{_TIME})(?:\s?(?:-->|[-\u2013])\s?(?P<end>{_TIME}))?[\])]?[ \t:-]*"
)
_NAME = r"[^\W\d_](?:[\w\u0300-\u036f \xa0.'’&/#@-]|,[ \xa0]|\([^():]{1,30}\)){0,60}?"
_STAMP = rf"[\[(]?(?P<time>{_TIME})[\])]?"
_LABELS = (
    re.compile(
        r"(?:[-•>]{1,2} ?|\* |\d{1,4}[.)]\s{1,4})?"
        rf"[*_\[]{{0,2}}(?P<name>{_NAME})[*_\]]{{0,2}}"
        rf"(?:\s{{1,4}}{_STAMP})?[*_]{{0,2}}\s?[:\uff1a](?!\d\d|//)(?:\*\*|__)?\s*(?P<text>.*)",
        re.DOTALL,
    ),
    # Otter, Teams and Zoom's saved captions: the name and the time, then the text on the next line.
    re.compile(rf"(?P<name>{_NAME})(?:\s{{2,9}}|\t){_STAMP}(?P<text>)"),
    re.compile(rf"\[(?P<name>{_NAME})\] {_STAMP}(?P<text>)"),
)
_NOT_IN_NAMES = frozenset(
    """about again agenda also and answer are attendees because but date duration edit example
    finally first for goal here homework honestly important is it like location me my note notes
    number of option participants plan problem ps question reason remember reminder rule said says
    second session step subject summary that the thing think third this time tip title to topic
    transcript update warning was we were what you your""".split()  # noqa: SIM905
)
_RULE = re.compile(r"[-=_*~ ]{3,}")


@dataclass(frozen=True)
class Line:
    row: Row
    text: str
    start: float | None = None
    end: float | None = None
    stands_apart: bool = False
    """Whether a blank line, a time or a cue's start suggests a new turn."""
    voice: str | None = None
    """The speaker, where the format marks one."""


@dataclass(frozen=True)
class _Label:
    name: str
    text: str
    start: float | None

    @property
    def key(self) -> str:
        return folded(self.name)


def _label(line: Line, helpers: set[str]) -> _Label | None:
    match = next(filter(None, (label.fullmatch(line.text) for label in _LABELS)), None)
    if line.voice or not match:
        return None
    name = match["name"].strip()
    words = folded(name.partition("(")[0]).split()
    reads_as_prose = len(words) > 5 or (len(words) > 1 and "i" in words[:-1])
    if words not in (["me"], ["you"]) and not _NOT_IN_NAMES.isdisjoint(words):
        reads_as_prose = True
    if reads_as_prose and not known_role(name) and helpers.isdisjoint(spellings(name)):
        return None
    return _Label(name, match["text"], seconds(match["time"]))


def _certain(labels: Iterable[_Label | None], helpers: set[str]) -> set[str]:
    found = [*filter(None, labels)]
    counts = Counter(label.key for label in found)
    return {
        folded(name)
        for name in {label.name for label in found}
        if counts[folded(name)] > 1
        or known_role(name)
        or not is_spoken(name)
        or not helpers.isdisjoint(spellings(name))
    }


def _speaker_labels(
    lines: Sequence[Line], named_helpers: Iterable[str], ledger: Ledger
) -> list[_Label | None]:
    """A label seen once may be a name or, as in `Result: ...`, a part of the turn above."""
    helpers = {*map(folded, named_helpers)}
    labels = [_label(line, helpers) for line in lines]
    certain = _certain(labels, helpers)
    places = [index for index, label in enumerate(labels) if label]
    keys = [None, *(label.key for label in labels if label), None]
    for order, index in enumerate(places):
        label, line = labels[index], lines[index]
        if label is None or label.key in certain or len(certain) < 2:
            continue
        before, after = keys[order], keys[order + 2]
        is_timed = line.start is not None or label.start is not None
        is_full_name = (" " in label.name and label.name.istitle()) or label.name.isupper()
        # Nobody is labelled twice in a row unless someone spoke in between.
        interrupts = before is not None and before == after
        if not (is_full_name or interrupts or (line.stands_apart and (before or is_timed))):
            labels[index] = None
            if before:
                ledger.say(f"{line.row.place}: {label.name!r} is read as text, not as a speaker")
    return labels


def attributed(
    lines: Sequence[Line], helpers: Iterable[str], ledger: Ledger
) -> Iterator[Utterance]:
    """Gives each line its speaker. One that names nobody continues the turn above."""
    labels = _speaker_labels(lines, helpers, ledger)
    if not any(labels) and not any(line.voice for line in lines):
        return
    speaker, waiting_start = None, None
    for line, label in zip(lines, labels, strict=True):
        speaker = line.voice or (label.name if label else speaker)
        text = label.text if label else line.text
        starts = (line.start, label.start if label else waiting_start)
        start = next((time for time in starts if time is not None), None)
        waiting_start = None if text else start
        if speaker is None:
            ledger.skip(line.row, "before the first speaker")
        elif text:
            yield Utterance(speaker, text, line.row, start, line.end)


def text_lines(texts: Iterable[str], name: str) -> Iterator[Line]:
    stands_apart, start = False, None
    for number, raw in enumerate(texts, 1):
        text, end = without_colours(raw).strip(), None
        time = _LEADING_TIME.match(text)
        # A wrapped line may well begin "3:30 is when I wake".
        if time and (text[0] in "[(" or time.end() == len(text) or ":" in text[time.end() :]):
            start, end = seconds(time["start"]), seconds(time["end"])
            text, stands_apart = text[time.end() :], True
        if not text or _RULE.fullmatch(text):
            stands_apart = True
            continue
        yield Line(Row({}, name, number), text, start, end, stands_apart)
        stands_apart, start = False, None


def has_speakers(texts: Iterable[str], *, beyond_doubt: bool = False) -> bool:
    labels = [_label(line, set()) for line in text_lines(texts, "")]
    if beyond_doubt:
        return len(_certain(labels, set())) > 1
    return bool(labels and labels[0]) or sum(map(bool, labels)) > 1


def transcript_lines(source: Source, ledger: Ledger) -> Iterator[Line]:
    for line in text_lines(source.lines(), source.name):
        ledger.read += 1
        yield line
