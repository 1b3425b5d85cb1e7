"""The model-written examples that come with the project."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from empbot.formats.jsonl import Row, read_rows


@dataclass(frozen=True)
class Contrast:
    """Good replies to a context, and a bad one for each kind of fault."""

    context: tuple[str, ...]
    good_news: bool
    good: tuple[str, ...]
    faulty: dict[str, str]


def texts_in(row: Row, name: str) -> tuple[str, ...]:
    value = row.fields.get(name)
    values: list[Any] = value if isinstance(value, list) else [value]
    if not values or not all(isinstance(text, str) for text in values):
        raise row.error(f"{name!r} must be text, or a list of texts")
    return tuple(values)


def contrasts(path: Path, faults: Iterable[str]) -> list[Contrast]:
    return [
        Contrast(
            texts_in(row, "context"),
            texts_in(row, "valence") == ("good",),
            texts_in(row, "good"),
            {fault: texts_in(row, fault)[0] for fault in faults if fault in row.fields},
        )
        for row in read_rows(path)
    ]


def tones(path: Path, names: Iterable[str]) -> list[tuple[str, str, str]]:
    """Each context, reply and tone."""
    return [
        (texts_in(row, "context")[0], texts_in(row, name)[0], name)
        for row in read_rows(path)
        for name in names
    ]


def replies(path: Path) -> dict[str, str]:
    """A reply for each id of an EmpatheticDialogues turn."""
    return {row.id: texts_in(row, "reply")[0] for row in read_rows(path)}


@dataclass(frozen=True)
class Judged:
    """A generator's samples for one turn, as training/reading_guide.md says."""

    id: str
    labels: dict[str, str]
    better: str | None
    context: tuple[str, ...]
    """Empty where the id names an EmpatheticDialogues turn."""


def judged(path: Path, known: Collection[str]) -> list[Judged]:
    found = []
    for row in read_rows(path):
        labels = row.fields.get("replies")
        if not isinstance(labels, dict) or not all(str(n) in known for n in labels.values()):
            raise row.error(f"'replies' must give each reply one of {', '.join(known)}")
        better = texts_in(row, "better")[0] if row.fields.get("better") else None
        context = texts_in(row, "context") if "context" in row.fields else ()
        found.append(Judged(row.id, labels, better, context))
    return found
