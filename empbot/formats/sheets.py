"""CSV files that people open in a spreadsheet, fill in and save again."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from empbot.errors import EmpbotError, first_line
from empbot.formats.atomic import staged
from empbot.formats.jsonl import Row

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_DELIMITERS = ",;\t|"


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    # Excel reads accents rightly only after a byte order mark.
    with (
        staged(path) as draft,
        draft.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        csv.writer(file).writerows([header, *([*map(_as_text, row)] for row in rows)])


def _decode(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeError:
        return raw.decode("cp1252", errors="replace")


def read_sheet(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """The rows under the first one that names the required columns, whatever the delimiter."""
    try:
        text = _decode(path.read_bytes())
        for delimiter in _DELIMITERS:
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
            names = (["_".join(cell.lower().split()) for cell in cells] for cells in reader)
            if header := next((row for row in names if set(required) <= set(row)), None):
                for cells in reader:
                    if any(values := [cell.strip() for cell in cells]):
                        fields = dict(zip(header, values, strict=False))
                        yield Row(fields, str(path), reader.line_num)
                return
    except OSError as error:
        raise EmpbotError(f"cannot read {path}: {error.strerror}") from error
    except csv.Error as error:
        raise EmpbotError(f"cannot read {path} as CSV: {first_line(error)}") from error
    raise EmpbotError(f"{path} is not a CSV file with the columns {', '.join(required)}")
