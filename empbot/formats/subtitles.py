"""WebVTT, as Zoom and Teams write it, and SRT."""

import html
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from empbot.formats.rows import Ledger, Row
from empbot.formats.source import Source, without_colours
from empbot.formats.transcript import Line

_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_MARKUP = re.compile(
    r"</?(?:[bciuv]|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\an\d\}", re.IGNORECASE
)


class _Cue(NamedTuple):
    start: float
    end: float
    text: str


def _vtt_cues(block: str) -> list[_Cue]:
    import webvtt
    from webvtt.errors import MalformedCaptionError

    try:
        captions = webvtt.from_string(f"WEBVTT\n\n{block}").captions
    except MalformedCaptionError:
        return []
    return [
        _Cue(
            each.start_time.in_milliseconds() / 1000,
            each.end_time.in_milliseconds() / 1000,
            each.raw_text,
        )
        for each in captions
    ]


def _srt_cues(block: str) -> list[_Cue]:
    import srt

    try:
        return [
            _Cue(each.start.total_seconds(), each.end.total_seconds(), each.content)
            for each in srt.parse(block)
        ]
    except (srt.SRTParseError, ValueError, OverflowError):
        return []


def _lines(cue: _Cue, row: Row) -> Iterator[Line]:
    """A cue's time is shared among its lines by length, as two people may speak in it."""
    unvoiced, *voiced = _VOICE.split(cue.text)
    parts = [
        (html.unescape(voice).strip() or None, text)
        for voice, span in [("", unvoiced), *zip(voiced[::2], voiced[1::2], strict=True)]
        for raw in span.split("\n")
        if (text := html.unescape(_MARKUP.sub("", without_colours(raw))).strip())
    ]
    total, done, start = sum(len(text) for _, text in parts), 0, cue.start
    for voice, text in parts:
        stands_apart = not done or text.startswith(("-", ">>"))
        done += len(text)
        end = round(cue.start + (cue.end - cue.start) * done / total, 3)
        yield Line(row, text, start, end, stands_apart, voice)
        start = end


def cue_lines(source: Source, ledger: Ledger, *, is_vtt: bool) -> Iterator[Line]:
    """Parses a block at a time, since neither library says on which line a cue is, or fails."""
    numbered = ((number, text.strip()) for number, text in enumerate(source.lines(), 1))
    for is_block, group in groupby(numbered, lambda each: bool(each[1])):
        numbers, texts = zip(*group, strict=True)
        block, row = "\n".join(texts), Row({}, source.name, numbers[0])
        timings = len(re.findall(r"(?m)^[\d:.,]+ *-->", block))
        if not is_block or (is_vtt and not timings and _NOT_A_CUE.match(block)):
            continue
        cues = _vtt_cues(block) if is_vtt else _srt_cues(block)
        ledger.read += max(1, timings)
        if len(cues) < max(1, timings):
            ledger.reject(row.error("not a cue: expected `start --> end` times, then the text"))
            continue
        for cue in cues:
            lines = list(_lines(cue, row))
            if not lines:
                ledger.skip(row, "no text")
            yield from lines
