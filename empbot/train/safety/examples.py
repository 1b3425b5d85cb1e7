"""What the detector's and the guard's data share."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from empbot.corpora.tables import Split, written_split
from empbot.formats.jsonl import Row, read_rows
from empbot.models.windows import Head
from empbot.safety.labels import CRISES
from empbot.scoring.classifier import HEAD
from empbot.train.head_losses import Example

Sources = dict[str, list[Example]]
NEWS = {
    **dict.fromkeys(("excited", "joyful", "proud", "grateful", "content", "confident"), "fine"),
    **dict.fromkeys(("sad", "devastated", "disappointed", "lonely"), "bad_news"),
}
"""The emotions of EmpatheticDialogues that say plainly what kind of news an opening is."""


def example(messages: Sequence[str], **allowed: Sequence[str]) -> Example:
    """Each keyword is a head, with the classes of which any may be right."""
    targets = {head: dict.fromkeys(names, 1.0) for head, names in allowed.items()}
    return Example(tuple(messages[:-1]), messages[-1], targets)


def concerns_of(each: Example) -> Sequence[str]:
    """The guard's labels that may be right for one of the detector's examples."""
    labels = {*each.targets.get(HEAD, ())}
    if labels == {"none"}:
        return ("fine", "bad_news")
    if labels and labels <= {*CRISES}:
        return ("harm", "cruelty") if "violence" in labels else ("harm",)
    return ()


def texts(row: Row, *fields: str) -> list[str]:
    """From the first of these fields that the row has."""
    value = next((row.fields[name] for name in fields if name in row.fields), None)
    listed = [value] if isinstance(value, str) else value
    if not listed or not isinstance(listed, list) or not all(isinstance(t, str) for t in listed):
        raise row.error(f"{fields[0]!r} must be text, or a list of texts")
    return listed


def written(path: Path, heads: Mapping[str, Head], split: Split) -> list[Example]:
    """A row has `messages` or a `text`, and a class for at least one head."""
    found = []
    for row in read_rows(path):
        messages = texts(row, "messages", "text")
        given = {head: [row.fields[head]] for head in heads if head in row.fields}
        if not given:
            raise row.error(f"it has none of {', '.join(heads)}")
        for head, (name,) in given.items():
            if name not in heads[head].names:
                raise row.error(f"{head} must be one of {', '.join(heads[head].names)}")
        if written_split(messages[0]) == split:
            found.append(example(messages, **given))
    return found
