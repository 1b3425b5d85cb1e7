"""News comments marked condescending, dismissive or hostile (Price et al. 2020)."""

from pathlib import Path

from empbot.corpora.tables import Split, read_table, split_of

_MARKS = ("antagonize", "condescending", "dismissive", "hostile")
_COLUMNS = ("_unit_id", "comment", "healthy", "healthy:confidence", *_MARKS)


def load(data: Path, split: Split) -> list[tuple[str, bool]]:
    """Each comment and whether it is unkind. The marks are noisy, so only clear cases are kept."""
    comments = []
    for name in ("val.csv", "test.csv"):
        for row in read_table(data / "unhealthy_comments" / name, _COLUMNS):
            marks = sum(row[mark] == "1" for mark in _MARKS)
            healthy = row["healthy"] == "1" and float(row["healthy:confidence"]) == 1
            if split_of(row["_unit_id"]) == split and (marks >= 2 or (healthy and not marks)):
                comments.append((row["comment"], marks > 0))
    return comments
