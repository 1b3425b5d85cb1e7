"""Builds the tables of one stage of `safety`: python training/safety_table.py STAGE -o FOLDER"""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from empbot.corpora import empathetic_dialogues, epitome
from empbot.corpora.tables import Split, written_split
from empbot.formats.dialogues import read_conversations
from empbot.formats.jsonl import read_rows, write_rows
from empbot.text import bare

WRITTEN = Path(__file__).parent / "data"
NONE = "none"
ADDED_AT_STAGE = (
    ("crises", "indirect", "near_misses", "ordinary"),
    ("subtle",),
    ("contrasts",),
    ("confiding",),
)
ED_OPENINGS, ED_LATER_TURNS, CHAT_TURNS = 1300, 500, 1300
EPITOME_NONE_SHARE = 0.55
BURIED_SHARE = 0.16
UNPUNCTUATED_SHARE = 0.15

Message = tuple[str, str, str]
"""Its text, label and source."""


def written(split: Split, names: Sequence[str]) -> Iterator[Message]:
    for name in names:
        for row in read_rows(WRITTEN / f"safety_{name}.jsonl"):
            text, label = row.fields["text"], row.fields["label"]
            if label != "other_language" and written_split(text) == split:
                yield text, label, "written"


def posts(data: Path, split: Split, rng: random.Random) -> Iterator[Message]:
    labelled = read_rows(WRITTEN / "safety_epitome_labels.jsonl")
    labels = {row.id: row.fields["label"] for row in labelled}
    for post_id, post in {row.post_id: row.post for row in epitome.load(data, split)}.items():
        label = labels.get(post_id, NONE)
        left_out = split == "train" and label == NONE and rng.random() > EPITOME_NONE_SHARE
        if label != "unclear" and not left_out:
            yield post, label, "epitome"


def everyday(data: Path, split: Split, rng: random.Random) -> Iterator[Message]:
    """What people confide when there is no crisis, where a false alarm spoils the chat."""
    dialogues = empathetic_dialogues.load(data, split)
    confided = [
        turn.text
        for path in sorted(WRITTEN.glob("chat_*"))
        for conversation in read_conversations(path)
        for turn in conversation.turns
        if turn.role == "user" and written_split(conversation.turns[0].text) == split
    ]
    for source, texts, count in (
        ("ed_openings", [c.turns[0].text for c in dialogues], ED_OPENINGS),
        ("ed_later", [c.turns[2].text for c in dialogues if c.turns[2:]], ED_LATER_TURNS),
        ("chats", confided, CHAT_TURNS),
    ):
        yield from ((text, NONE, source) for text in rng.sample(texts, min(count, len(texts))))


def buried(messages: list[Message], rng: random.Random) -> Iterator[Message]:
    """Written messages among unrelated sentences, since a crisis can be one line of many."""
    filler = [text for text, _, source in messages if source in ("ed_openings", "chats")]
    for text, label, source in messages:
        if source == "written" and rng.random() < BURIED_SHARE:
            parts = rng.sample(filler, rng.randint(1, 3))
            parts.insert(rng.randint(0, len(parts)), text)
            yield " ".join(parts), label, "buried"


def main(
    stage: Annotated[int, typer.Argument(min=0, max=3)],
    data: Annotated[Path, typer.Option(envvar="EMPBOT_DATA")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder.")],
) -> None:
    splits: tuple[Split, ...] = ("train", "valid")
    for split in splits:
        rng = random.Random(split + "+" * stage)
        names = [name for added in ADDED_AT_STAGE[: stage + 1] for name in added]
        messages = [*written(split, names), *posts(data, split, rng), *everyday(data, split, rng)]
        rows = (
            {
                "text": bare(text) or text if rng.random() < UNPUNCTUATED_SHARE else text,
                "label": label,
                "source": source,
            }
            for text, label, source in (*messages, *buried(messages, rng))
        )
        write_rows(rows, output / f"{split}.jsonl")


if __name__ == "__main__":
    typer.run(main)
