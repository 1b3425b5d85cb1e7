"""Sorts rows into groups: by columns, or by the week or month of a column of dates."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from dateutil import parser

from empbot.errors import EmpbotError, listed
from empbot.formats import limits
from empbot.formats.columns import find_column
from empbot.formats.sheets import as_cell

BLANK = "(blank)"
Key = tuple[str, ...]
_PERIOD = re.compile(r"(week|month):(.+)", re.DOTALL)
_TWO_NUMBERS_FIRST = re.compile(r"(?<![\d./:-])(\d\d?)[./-](\d\d?)[./-]\d\d")
_MONTHS = 12
_SERIAL = re.compile(r"[2-6][0-9]{4}(\.[0-9]+)?")
"""A date from 1954 to 2091 in a cell that has lost its format: a count of days."""
_DAY_ZERO = date(1899, 12, 30)
_DEFAULT_DATES = (datetime(2000, 1, 1), datetime(2004, 3, 1))


def _date(text: str, day_first: bool) -> date | None:
    if _SERIAL.fullmatch(text):
        return _DAY_ZERO + timedelta(int(float(text)))
    with suppress(ValueError, OverflowError):
        # The parser fills in what is missing, so a whole date is one that two defaults agree on.
        read = partial(parser.parse, text, dayfirst=day_first, ignoretz=True)
        first, second = (read(default=default).date() for default in _DEFAULT_DATES)
        return first if first == second else None
    return None


class _Criterion:
    def __init__(self, name: str) -> None:
        self.name, self.is_found = name, False
        self.period: str | None = None
        self._orders: set[bool] = set()
        self._has_ambiguous = False

    def _cell(self, fields: Mapping[str, Any]) -> str:
        column = find_column([*fields], self.name)
        if column is None and (dated := _PERIOD.fullmatch(self.name)):
            self.period, column = dated[1], find_column([*fields], dated[2])
        self.is_found |= column is not None
        return "" if column is None else str(as_cell(fields[column])).strip()

    def value(self, fields: Mapping[str, Any]) -> str:
        if not (text := self._cell(fields)) or not self.period:
            return text or BLANK
        if numbers := _TWO_NUMBERS_FIRST.search(text):
            first, second = map(int, numbers.groups())
            if max(first, second) > _MONTHS:
                self._orders.add(first > _MONTHS)
            elif first != second:
                self._has_ambiguous = True
        if not (day := _date(text, day_first=bool(numbers) and self._orders == {True})):
            raise EmpbotError(f"--by {self.name}: {text[:40]!r} is not a date")
        if self.period == "month":
            return day.isoformat()[:7]
        return (day - timedelta(day.weekday())).isoformat()

    def check_dates(self) -> None:
        if len(self._orders) > 1 or (self._has_ambiguous and not self._orders):
            raise EmpbotError(
                f"--by {self.name}: the dates do not show whether the day or the month comes"
                " first; write them as YYYY-MM-DD"
            )


class Grouping:
    """`note` every row and then `check`, before any `key` is used: one date can decide them all."""

    def __init__(self, by: Sequence[str]) -> None:
        self.names = tuple(dict.fromkeys(by))
        self._criteria = [*map(_Criterion, self.names)]
        self._keys: set[Key] = set()

    def key(self, fields: Mapping[str, Any]) -> Key:
        return tuple(criterion.value(fields) for criterion in self._criteria)

    def note(self, fields: Mapping[str, Any]) -> None:
        self._keys.add(self.key(fields))
        if len(self._keys) > limits.GROUPS:
            raise EmpbotError(f"--by {listed(self.names)} gives more than {limits.GROUPS:,} groups")

    def check(self, source: str, columns: Sequence[str]) -> None:
        for each in self._criteria:
            if not each.is_found:
                name = each.name.partition(":")[2] if each.period else each.name
                raise EmpbotError(
                    f"--by: {source} has no column {name!r}; it has {listed(columns)}"
                )
            each.check_dates()

    @property
    def period_at(self) -> int | None:
        """Where a key has its week or month."""
        return next((at for at, each in enumerate(self._criteria) if each.period), None)


def names_a_period(by: Sequence[str]) -> bool:
    return any(map(_PERIOD.fullmatch, by))
