"""A file's format, from its content alone."""

import re

from empbot.errors import EmpbotError
from empbot.formats.delimited import ed_header, sniff
from empbot.formats.grid import Recognise
from empbot.formats.source import Source
from empbot.formats.transcript import has_speakers
from empbot.formats.whatsapp import starts_message

_SRT_TIMES = re.compile(r"\d+:\d\d:\d\d[,.]\d+ *--> *\d")
_JSON_LIST = re.compile(r'\[\s*[\[{"\]]')
_ENVELOPE = re.compile(r"\{[^\[]*\[\s*\{")


def _is_one_object_a_line(lines: list[str], recognise: Recognise) -> bool:
    if len(lines) > 1:
        return lines[0].endswith("}") or (lines[1].startswith("{") and lines[0][-1] not in "[{")
    # A lone line is a document if it is an envelope round the records.
    if envelope := _ENVELOPE.match(lines[0]):
        return bool(recognise(re.findall(r'"([^"]*)"\s*:', envelope[0])))
    return True


def detect(source: Source, recognise: Recognise) -> str:
    if source.is_zip:
        return "xlsx"
    lines = [line.strip() for line in source.head if line.strip()]
    if not lines:
        raise EmpbotError(f"{source.name} has no rows")
    first = lines[0]
    if first.startswith("WEBVTT"):
        return "vtt"
    if any(map(_SRT_TIMES.match, lines[:2])):
        return "srt"
    if first.startswith("{"):
        return "jsonl" if _is_one_object_a_line(lines, recognise) else "json"
    if _JSON_LIST.match("".join(lines[:2])):
        return "json"
    if any(line.startswith('{"') and line.endswith("}") for line in lines[1:2]):
        return "jsonl"  # With a bad first line, which its reader will name.
    if ed_header(source):
        return "ed"
    dialect = sniff(source, recognise)
    above = source.head[: dialect.header.line - 1] if dialect and dialect.header.known else None
    if any(map(starts_message, lines[:3])) and (above is None or any(map(starts_message, above))):
        return "whatsapp"
    if has_speakers(source.head) if above is None else has_speakers(above, beyond_doubt=True):
        return "transcript"
    return "tsv" if dialect and dialect.delimiter == "\t" and dialect.header.cells[1:] else "csv"
