"""EPITOME (Sharma et al. 2020): Reddit replies with levels and rationales for three mechanisms."""

import html
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from empbot.corpora.tables import Split, read_table, split_of
from empbot.errors import EmpbotError
from empbot.text import plain_words

MECHANISMS = ("emotional_reactions", "interpretations", "explorations")
_COLUMNS = ("sp_id", "rp_id", "seeker_post", "response_post", "level", "rationales")


@dataclass(frozen=True)
class EpitomeReply:
    post_id: str
    post: str
    reply: str
    levels: dict[str, int]
    spans: dict[str, list[tuple[int, int]]]


def locate(rationale: str, reply: str) -> tuple[int, int] | None:
    """Finds a rationale by its words, since many differ from the reply in spacing or a word."""
    words = [word for word in plain_words(reply) if not word.is_stop]
    wanted = [word.text for word in plain_words(rationale) if not word.is_stop]
    matcher = SequenceMatcher(None, [word.text for word in words], wanted, autojunk=False)
    blocks = [block for block in matcher.get_matching_blocks() if block.size >= min(2, len(wanted))]
    if not wanted or 2 * sum(block.size for block in blocks) < len(wanted):
        return None
    return words[blocks[0].a].start, words[blocks[-1].a + blocks[-1].size - 1].end


def load(data: Path, split: Split) -> list[EpitomeReply]:
    tables = [
        read_table(data / "epitome" / f"{name.replace('_', '-')}-reddit.csv", _COLUMNS)
        for name in MECHANISMS
    ]
    if len({tuple(row["rp_id"] for row in table) for table in tables}) > 1:
        raise EmpbotError(f"the three files in {data / 'epitome'} do not hold the same rows")
    replies = []
    for rows in zip(*tables, strict=True):
        if split_of(rows[0]["sp_id"]) != split:
            continue
        reply = html.unescape(rows[0]["response_post"])
        levels, spans = {}, {}
        for name, row in zip(MECHANISMS, rows, strict=True):
            levels[name] = int(row["level"])
            parts = filter(str.strip, html.unescape(row["rationales"]).split("|"))
            spans[name] = [span for part in parts if (span := locate(part, reply))]
        post = html.unescape(rows[0]["seeker_post"])
        replies.append(EpitomeReply(rows[0]["sp_id"], post, reply, levels, spans))
    return replies
