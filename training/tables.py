"""Builds the tables of the classifier recipes: python training/tables.py NAME -o runs/NAME_data"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from empbot.corpora import epitome, goemotions, pair, peer_support, written
from empbot.corpora.tables import Split, written_split
from empbot.formats.jsonl import write_rows
from empbot.scoring.heads import TONES

WRITTEN = Path(__file__).parent / "critic" / "data"
HIGH, NEUTRAL, LOW = TONES
PEER_TONES = {"Support": HIGH, "Affirm": HIGH, "Give Information": NEUTRAL, "Confront": LOW}
Rows = Iterator[dict[str, Any]]


def emotion_rows(data: Path, split: Split) -> Rows:
    return ({"text": text, "labels": labels} for text, labels in goemotions.load(data, split))


def tone_rows(data: Path, split: Split) -> Rows:
    for path in sorted(WRITTEN.glob("tone*.jsonl")):
        for context, reply, tone in written.tones(path, TONES):
            if written_split(context) == split:
                yield {"text": reply, "label": tone}
    for text, code in peer_support.load(data, split):
        if code in PEER_TONES:
            yield {"text": text, "label": PEER_TONES[code]}
    # PAIR's other replies mix information with confrontation, so only reflections have a tone.
    reflections = {row.prompt: row.reply for row in pair.load(data, split) if row.reflects}
    yield from ({"text": reply, "label": HIGH} for reply in reflections.values())


def epitome_rows(data: Path, split: Split) -> Rows:
    """In AcnEmpathize's shape."""
    for row in epitome.load(data, split):
        yield {"text": row.reply, "combined_empathy": int(sum(row.levels.values()) >= 2)}


def main(
    name: Literal["emotions", "tone", "epitome"],
    data: Annotated[Path, typer.Option(envvar="EMPBOT_DATA")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder.")],
) -> None:
    rows = {"emotions": emotion_rows, "tone": tone_rows, "epitome": epitome_rows}[name]
    splits: tuple[Split, ...] = ("train", "valid") if name == "tone" else ("train", "valid", "test")
    for split in splits:
        write_rows(rows(data, split), output / f"{split}.jsonl")


if __name__ == "__main__":
    typer.run(main)
