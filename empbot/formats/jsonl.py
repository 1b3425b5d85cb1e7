"""JSON Lines, in and out. `-` is standard input or output."""

import codecs
import io
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from empbot.errors import EmpbotError, first_line
from empbot.formats.atomic import staged

STANDARD_STREAM = Path("-")


@dataclass(frozen=True)
class Row:
    fields: dict[str, Any]
    source: str
    line: int

    @property
    def id(self) -> str:
        given = self.fields.get("id")
        return str(self.line if given is None else given)

    def error(self, problem: str) -> EmpbotError:
        return EmpbotError(f"{self.source}, line {self.line}: {problem}")


def _open(path: Path) -> TextIO:
    raw = sys.stdin.buffer if path == STANDARD_STREAM else path.open("rb")
    binary = io.BufferedReader(raw)  # type: ignore[type-var]
    is_utf16 = binary.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return io.TextIOWrapper(binary, encoding="utf-16" if is_utf16 else "utf-8-sig")


def _parse(text: str, source: str, line: int) -> Row:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        reason = error.msg if isinstance(error, json.JSONDecodeError) else first_line(error)
        raise Row({}, source, line).error(
            f"not valid JSON ({reason}); the file must hold one JSON object on each line"
        ) from error
    row = Row(fields, source, line)
    if not isinstance(fields, dict):
        raise row.error("expected a JSON object on each line")
    return row


def read_rows(path: Path) -> Iterator[Row]:
    source = "standard input" if path == STANDARD_STREAM else str(path)
    found = False
    try:
        with _open(path) as file:
            for line, text in enumerate(file, 1):
                if text.strip():
                    found = True
                    yield _parse(text, source, line)
    except UnicodeError as error:
        raise EmpbotError(f"{source} is not UTF-8 or UTF-16 text; save it as UTF-8") from error
    except OSError as error:
        raise EmpbotError(f"cannot read {source}: {error.strerror}") from error
    if not found:
        raise EmpbotError(f"{source} has no rows")


def write_rows(rows: Iterable[dict[str, Any]], path: Path) -> None:
    if path == STANDARD_STREAM:
        sys.stdout.writelines(json.dumps(row) + "\n" for row in rows)
        return
    # Half of a surrogate pair has no UTF-8 form; backslashreplace gives its JSON escape.
    with (
        staged(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
