"""A classifier's report, for the terminal."""

from collections.abc import Iterator
from typing import Any

from rich.table import Table
from rich.text import Text

_OVERALL = {
    "accuracy": "accuracy", "macro_f1": "macro-F1", "micro_f1": "micro-F1", "jaccard": "Jaccard",
    "macro_auroc": "AUROC", "macro_auprc": "AUPRC",
}  # fmt: skip


def _cell(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else f"{value:,}"


def _table(corner: str, columns: list[str], rows: dict[str, list[Any]]) -> Table:
    table = Table(corner, box=None, pad_edge=False)
    for name in columns:
        table.add_column(Text(name), justify="right", overflow="fold")
    for name, values in rows.items():
        table.add_row(Text(name), *map(_cell, values))
    return table


def classification_tables(report: dict[str, Any]) -> Iterator[Table | Text]:
    overall = (f"{label} {_cell(report[key])}" for key, label in _OVERALL.items() if key in report)
    yield Text(f"On {report['examples']:,} {report['split']} examples: {', '.join(overall)}")
    labels, confusion = report["labels"], report["confusion"]
    columns = ["examples", "precision", "recall", "F1", "AUROC", "AUPRC"]
    yield _table("label", columns, {name: list(row.values()) for name, row in labels.items()})
    if isinstance(confusion, dict):
        columns = ["rightly absent", "false alarms", "missed", "rightly found"]
        yield _table("label", columns, {n: [*no, *yes] for n, (no, yes) in confusion.items()})
    else:
        yield _table("true \\ predicted", list(labels), dict(zip(labels, confusion, strict=True)))
