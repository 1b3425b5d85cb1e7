"""The plain records of any table: CSV, TSV, XLSX, JSON or JSONL."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from empbot.errors import EmpbotError, listed
from empbot.formats.columns import find_column, recognised
from empbot.formats.delimited import delimited_rows, ed_rows
from empbot.formats.detection import detect
from empbot.formats.grid import Recognise
from empbot.formats.json_records import document_rows, line_rows
from empbot.formats.messages import message_list
from empbot.formats.options import AUTOMATIC, ReadOptions
from empbot.formats.rows import Ledger, Row
from empbot.formats.source import Source, open_source
from empbot.formats.workbook import workbook_rows

TABLES = ("csv", "tsv", "xlsx", "json", "jsonl", "ed")


def table_rows(
    source: Source, kind: str, ledger: Ledger, recognise: Recognise, sheet: str | None
) -> Iterator[Row]:
    match kind:
        case "xlsx":
            return workbook_rows(source, ledger, recognise, sheet)
        case "jsonl":
            return line_rows(source, ledger)
        case "json":
            return document_rows(
                source, ledger, lambda fields: bool(message_list(fields) or recognise([*fields]))
            )
        case "ed":
            return ed_rows(source, ledger)
        case "tsv":
            return delimited_rows(source, ledger, recognise, "\t")
        case _:
            return delimited_rows(source, ledger, recognise)


def _among(required: Sequence[str], names: Sequence[str]) -> list[str]:
    return [*filter(None, (find_column(names, name) for name in required))]


def read_records(
    path: Path,
    required: Sequence[str] = (),
    options: ReadOptions = AUTOMATIC,
    ledger: Ledger | None = None,
) -> Iterator[Row]:
    """Streams each record with its line, and with the user's columns in their order.

    `required` names columns that every record must have, in any case or spacing. They mark the
    header under a title, and are keyed as `required` spells them. CSV and TSV cells are strings;
    XLSX and JSON values keep their types. Of `options`, `format` and `sheet` apply. A bad row
    raises, unless `ledger` is one that skips bad rows.
    """
    ledger = ledger or Ledger()
    recognise: Recognise = (
        partial(_among, required) if required else partial(recognised, options=options)
    )
    with open_source(path) as source:
        kind = options.format or detect(source, recognise)
        if kind not in TABLES:
            wanted = f" with the columns {', '.join(required)}" if required else ""
            raise EmpbotError(f"{source.name} is not a table{wanted}; if it is, give --format")
        found = False
        for row in table_rows(source, kind, ledger, recognise, options.sheet):
            names = [*row.fields]
            spelled = {find_column(names, name): name for name in required}
            if None in spelled:
                problem = f"needs the columns {', '.join(required)}, and has {listed(names)}"
                ledger.reject(row.error(problem))
                continue
            found = True
            yield replace(row, fields={spelled.get(n, n): row.fields[n] for n in names})
    if not found:
        raise EmpbotError(f"{source.name} has no rows")
