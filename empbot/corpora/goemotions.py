"""GoEmotions (Demszky et al. 2020): Reddit comments, each with any of 27 emotions, or neutral."""

from pathlib import Path

from empbot.corpora.tables import Split, read_table

_FILES = {"train": "train.tsv", "valid": "dev.tsv", "test": "test.tsv"}


def load(data: Path, split: Split) -> list[tuple[str, list[str]]]:
    """Each comment and its labels."""
    folder = data / "goemotions"
    names = [row["name"] for row in read_table(folder / "emotions.txt", ["name"], has_header=False)]
    rows = read_table(folder / _FILES[split], ("text", "labels", "id"), has_header=False)
    return [(row["text"], [names[int(i)] for i in row["labels"].split(",")]) for row in rows]
