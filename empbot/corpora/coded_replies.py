"""Replies with a category and codes, in the two shapes that training/critic/guide.md describes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from pydantic import BaseModel, Field, ValidationError

from empbot.conversation import Category
from empbot.corpora.written import texts_in
from empbot.formats.jsonl import Row, read_rows

Part = tuple[str, str]
"""A text and its code."""


@dataclass(frozen=True)
class CodedReply:
    opening: str
    """Its row's first text, which decides the split."""
    context: tuple[str, ...]
    category: str
    parts: tuple[Part, ...]
    is_fully_coded: bool = True
    """False where only the reply's main code is known."""

    @property
    def text(self) -> str:
        return " ".join(text for text, _ in self.parts)


class _HelperTurn(BaseModel):
    category: Category
    parts: tuple[Part, ...] = Field(min_length=1)


class _CodedRow(BaseModel):
    turns: list[str | _HelperTurn] = Field(min_length=1)


class _GradedRow(BaseModel):
    codes: dict[Category, str] = Field(min_length=3)


class TurnCodes(BaseModel):
    """The codes of a turn whose text is in a public set."""

    category: Category
    codes: tuple[str, ...] = Field(min_length=1)


def _graded(row: Row) -> Iterator[CodedReply]:
    context, codes = texts_in(row, "context"), _GradedRow.model_validate(row.fields).codes
    for category in get_args(Category):
        part = (texts_in(row, category)[0], codes[category])
        yield CodedReply(context[0], context, category, (part,), is_fully_coded=False)


def _coded(row: Row) -> Iterator[CodedReply]:
    turns = _CodedRow.model_validate(row.fields).turns
    opening = next((turn for turn in turns if isinstance(turn, str)), "")
    context: tuple[str, ...] = ()
    answered: tuple[str, ...] = ()
    for turn in turns:
        if isinstance(turn, str):
            context, answered = (*context, *answered, turn), ()
        else:
            yield (reply := CodedReply(opening, context, turn.category, turn.parts))
            answered = answered or (reply.text,)


def load(path: Path) -> list[CodedReply]:
    found: list[CodedReply] = []
    for row in read_rows(path):
        try:
            found += _coded(row) if "turns" in row.fields else _graded(row)
        except ValidationError as error:
            raise row.error(
                "a row needs `turns` of texts and of helper's turns with a `category` and `parts`,"
                " or else a `context`, a reply in each category and their `codes`"
            ) from error
    return found


def codes_by_id(path: Path) -> dict[str, TurnCodes]:
    found = {}
    for row in read_rows(path):
        try:
            found[row.id] = TurnCodes.model_validate(row.fields)
        except ValidationError as error:
            raise row.error("a row needs an `id`, a `category` and a list of `codes`") from error
    return found
