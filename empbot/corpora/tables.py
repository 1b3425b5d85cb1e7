"""What the public data sets share: the data folder, CSV reading and the split rule."""

import csv
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from empbot.errors import EmpbotError, first_line

Split = Literal["train", "valid", "test"]


def split_of(key: str) -> Split:
    """The split of an item in a set that has no official one."""
    digit = int(hashlib.sha256(key.encode()).hexdigest(), 16) % 10
    return "test" if digit < 2 else "valid" if digit == 2 else "train"


def written_split(key: str) -> Split:
    """The written test sets are files apart, so here the rule's test share is trained on."""
    return "valid" if split_of(key) == "valid" else "train"


def read_table(
    path: Path, columns: Sequence[str], *, has_header: bool = True
) -> list[dict[str, str]]:
    delimiter = "\t" if path.suffix == ".tsv" else ","
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(
                file, None if has_header else columns, restval="", delimiter=delimiter
            )
            rows = list(reader)
    except FileNotFoundError as error:
        raise EmpbotError(
            f"{path} is missing; docs/data.md says where to get it and how to lay out --data"
        ) from error
    except (OSError, UnicodeError, csv.Error) as error:
        raise EmpbotError(f"cannot read {path}: {first_line(error)}") from error
    if not rows:
        raise EmpbotError(f"{path} has no rows")
    if missing := [column for column in columns if column not in rows[0]]:
        raise EmpbotError(f"{path} has no column {missing[0]!r}")
    return rows
