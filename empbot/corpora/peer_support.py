"""Peer-support sentences with motivational-interviewing codes (Welivita and Pu 2022)."""

from pathlib import Path

from empbot.corpora.tables import Split, read_table, split_of


def load(data: Path, split: Split) -> list[tuple[str, str]]:
    """Each sentence and its code."""
    rows = read_table(data / "peer_support" / "sentences.csv", ("text", "label"))
    return [(row["text"], row["label"]) for row in rows if split_of(row["text"]) == split]
