"""From rows of cells to records: finding the header under a title, and naming the cells."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from empbot.formats import limits
from empbot.formats.rows import Ledger, Row

Cells = tuple[int, list[Any]]
"""A line number, and the cells that start on it."""
Recognise = Callable[[Sequence[str]], Collection[str]]
"""Gives those of a row's cells that are the names sought, or none if it cannot be the header."""

HEADER_SEARCH_ROWS = 50
_LONGEST_NAME = 500


@dataclass(frozen=True)
class Header:
    line: int
    cells: list[str]
    known: frozenset[str]
    agreement: int
    """How many of the first rows are as wide as it."""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def rank(self) -> tuple[int, int, int]:
        return len(self.known), self.agreement if self.filled > 1 else 0, self.filled


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _names(cells: Iterable[object]) -> list[str]:
    return ["" if cell is None else str(cell).strip()[:_LONGEST_NAME] for cell in cells]


def _may_be_data(row: Header, above: Header) -> bool:
    """A value can spell a column's name, as the emotion `content` does."""
    if row.line > above.line + 1 or row.filled < 2 or row.filled > above.filled:
        return False
    return len(row.known) < 2 or any(cell.isdecimal() or len(cell) > 60 for cell in row.cells)


def find_header(first_rows: Iterable[Cells], recognise: Recognise) -> Header | None:
    """The row with the most known names, or else the first that is as full as most rows."""
    rows = [(line, names) for line, cells in first_rows if any(names := _names(cells))]
    if not rows:
        return None
    widths = Counter(len(names) for _, names in rows)
    headers = [
        Header(line, names, frozenset(recognise([*filter(None, names)])), widths[len(names)])
        for line, names in rows
    ]
    data = {row.line for above, row in pairwise(headers) if _may_be_data(row, above)}
    if named := [header for header in headers if header.known and header.line not in data]:
        return max(named, key=lambda header: header.rank)
    fullness = Counter(header.filled for header in headers)
    usual = max(fullness, key=lambda filled: (fullness[filled], filled))
    # pandas leaves the index column without a name.
    return next(each for each in headers if each.filled >= max(usual - 1, min(usual, 2)))


def _distinct(cells: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def named_rows(rows: Iterable[Cells], header: Header, place: Row, ledger: Ledger) -> Iterator[Row]:
    """The rows under the header. `place` gives the file and sheet."""
    last_named = max(index for index, cell in enumerate(header.cells) if cell)
    names = _distinct(header.cells[: last_named + 1])
    if header.line > 1:
        ledger.say(f"{replace(place, line=header.line).place} is taken as the header")
    position = 0
    for line, cells in rows:
        if line <= header.line or all(map(is_blank, cells)):
            continue
        position += 1
        ledger.read += 1
        fields = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
        for number, cell in enumerate(cells[len(names) :], len(names) + 1):
            if not is_blank(cell):
                fields[f"column {number}"] = cell
        row = replace(place, fields=fields, line=line, position=position)
        if any(isinstance(cell, str) and len(cell) > limits.CELL_CHARACTERS for cell in cells):
            limit = f"{limits.CELL_CHARACTERS:,} characters"
            ledger.reject(row.error(f"a cell is over the limit of {limit}"))
        elif len(names) > 1 and _names(cells) == header.cells:
            ledger.skip(row, "repeated header")
        else:
            yield row
