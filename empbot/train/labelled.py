"""A user's labelled table, as examples split for training, validation and test."""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from empbot.errors import EmpbotError, listed
from empbot.formats.columns import find_column
from empbot.formats.records import read_records
from empbot.formats.rows import Row
from empbot.scoring.classifier import cleaned
from empbot.train.recipe import ClassifierRecipe

_TEXT_COLUMNS = ("text", "reply", "response", "tweet", "comment", "sentence", "message", "content")
_LABEL_COLUMNS = ("label", "labels", "class", "category", "target", "empathy_category")
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
_MOST_LABELS = 200


@dataclass(frozen=True)
class Labelled:
    text: str
    labels: tuple[str, ...]
    group: str
    """Examples of one group stay in one split. Without a group column, it is the text."""


@dataclass(frozen=True)
class LabelledData:
    names: tuple[str, ...]
    is_multi_label: bool
    train: list[Labelled]
    validation: list[Labelled]
    test: list[Labelled]


def _usual_column(row: Row, usual: Sequence[str], flag: str) -> str:
    if column := find_column([*row.fields], *usual):
        return column
    raise row.error(f"name a column with {flag}; the columns are {listed(row.fields)}")


def _label(value: object) -> str:
    """Spreadsheets and pandas turn 1 into 1.0."""
    text = "" if value is None else str(value).strip()
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


def _labels(row: Row, columns: Sequence[str], separator: str | None) -> list[str] | str:
    """A list for a multi-label row, else its class."""
    if len(columns) > 1:
        flags = {column: _label(row.fields.get(column)) for column in columns}
        if bad := [column for column, flag in flags.items() if flag.lower() not in _FLAGS]:
            raise row.error(f"{bad[0]} must be 0 or 1, not {flags[bad[0]]!r}")
        return [column for column, flag in flags.items() if _FLAGS[flag.lower()]]
    value = row.fields.get(columns[0])
    if isinstance(value, list) or separator:
        parts = value if isinstance(value, list) else _label(value).split(separator)
        return [label for part in parts if (label := _label(part))]
    return _label(value)


def _read(
    path: Path, recipe: ClassifierRecipe, say: Callable[[str], None]
) -> tuple[list[Labelled], bool]:
    named = (recipe.text_column, *recipe.label_columns, recipe.group_column)
    rows = list(read_records(path, [*filter(None, named)]))
    text_column = recipe.text_column or _usual_column(rows[0], _TEXT_COLUMNS, "--text-column")
    columns = recipe.label_columns or [_usual_column(rows[0], _LABEL_COLUMNS, "--label-column")]
    group_column = recipe.group_column
    examples, is_multi_label = [], False
    skipped: dict[str, list[int]] = defaultdict(list)
    for row in rows:
        value = row.fields.get(text_column)
        text = "" if value is None else str(value)
        text = cleaned(text) if recipe.clean else text
        labels = _labels(row, columns, recipe.label_separator)
        is_multi_label |= isinstance(labels, list)
        if len(text.split()) < recipe.min_words:
            reason = f"fewer than {recipe.min_words} words" if text.strip() else "no text"
            skipped[reason].append(row.line)
        elif labels == "":
            skipped["no label"].append(row.line)
        else:
            group = _label(row.fields.get(group_column)) if group_column else ""
            given = (labels,) if isinstance(labels, str) else tuple(labels)
            examples.append(Labelled(text, given, group or text))
    for reason, lines in skipped.items():
        shown = ", ".join(map(str, lines[:5])) + (", ..." if lines[5:] else "")
        say(f"{path}: skipped {len(lines):,} of {len(rows):,} rows with {reason} (line {shown})")
    if not examples:
        raise EmpbotError(f"{path} has no row with both a text and a label")
    return examples, is_multi_label


def _counts(examples: Iterable[Labelled]) -> Counter[str]:
    return Counter(label for example in examples for label in example.labels)


def hold_out(
    examples: Sequence[Labelled], share: float, seed: int
) -> tuple[list[Labelled], list[Labelled]]:
    """The rest, and about this share of each label. A group goes whole, by its rarest label.

    scikit-learn's splitters do strata, groups or several labels, but not all three with any share.
    """
    counts = _counts(examples)
    groups: dict[str, list[Labelled]] = defaultdict(list)
    for example in examples:
        groups[example.group].append(example)
    strata = defaultdict(list)
    for members in groups.values():
        rarest = min(_counts(members), key=lambda label: (counts[label], label), default="")
        strata[rarest].append(members)
    rng, held = random.Random(seed), set()
    for _, stratum in sorted(strata.items()):
        wanted = math.ceil(round(share * sum(map(len, stratum)), 6))
        # One group always stays, so that every label can be learnt.
        for members in rng.sample(stratum, len(stratum))[1:]:
            if wanted > 0:
                held.add(members[0].group)
                wanted -= len(members)
    return [e for e in examples if e.group not in held], [e for e in examples if e.group in held]


def labelled_data(recipe: ClassifierRecipe, say: Callable[[str], None]) -> LabelledData:
    if recipe.table is None:
        raise EmpbotError("give the labelled table with --table, or as `table` in the recipe")
    train, is_multi_label = _read(recipe.table, recipe, say)
    held = []
    for path, share in (
        (recipe.test_table, recipe.test_share),
        (recipe.validation_table, recipe.validation_share),
    ):
        if path:
            held.append(_read(path, recipe, say)[0])
        else:
            train, part = hold_out(train, share, recipe.seed)
            held.append(part)
    test, validation = held
    names = tuple(sorted(_counts(train)))
    if not (1 if is_multi_label else 2) <= len(names) <= _MOST_LABELS:
        raise EmpbotError(
            f"{recipe.table} has {len(names):,} different labels, and a classifier needs 2 to"
            f" {_MOST_LABELS}; is --label-column right?"
        )
    if unseen := _counts([*validation, *test]).keys() - set(names):
        raise EmpbotError(f"the label {min(unseen)!r} has no example to train on")
    if not validation:
        raise EmpbotError(f"{recipe.table} has too few examples or groups to hold some out")
    return LabelledData(names, is_multi_label, train, validation, test)
