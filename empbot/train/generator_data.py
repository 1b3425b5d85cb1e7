"""A generator's examples: which turns it learns from, and their rows and batches."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import torch

from empbot.conversation import Conversation, Exchange
from empbot.corpora import empathetic_dialogues, own_dialogues, written
from empbot.corpora.empathetic_dialogues import POLARITY
from empbot.corpora.own_dialogues import answers
from empbot.errors import EmpbotError, listed
from empbot.formats.options import AUTOMATIC, ReadOptions
from empbot.models.backbone import IGNORED
from empbot.models.batching import pad, pad_inputs
from empbot.models.prompts import Prompts
from empbot.train.mixing import mixed
from empbot.train.recipe import GeneratorRecipe
from empbot.train.run import at_most, say

Row = dict[str, Any]
Sources = dict[str, list[Conversation]]
_VALIDATION_SHARE = 0.1


def _answered(turns: Mapping[str, Exchange], path: Path) -> Iterator[Conversation]:
    for key, reply in written.replies(path).items():
        if key not in turns:
            raise EmpbotError(
                f"{path}: {key} is no listener turn of EmpatheticDialogues' training set"
            )
        yield own_dialogues.with_reply(turns[key], reply, key)


def _sources(recipe: GeneratorRecipe, data: Path | None, reading: ReadOptions) -> Sources:
    """The conversations of each file that the recipe names, by the file's stem."""
    files = [*filter(None, [recipe.dialogues]), *recipe.conversations]
    names = [path.stem for path in (*files, *recipe.replies_to_ed)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise EmpbotError(f"two data files are named {twice[0]}; rename one")
    sources = {path.stem: own_dialogues.load(path, say, reading) for path in files}
    if recipe.replies_to_ed:
        turns = {turn.id: turn for turn in empathetic_dialogues.listener_turns(data, "train")}
        sources |= {path.stem: [*_answered(turns, path)] for path in recipe.replies_to_ed}
    return sources


def _divided(sources: Sources, seed: int) -> tuple[Sources, list[Conversation]]:
    """What is left of each source, and the conversations that were held out."""
    named = [(name, each) for name, conversations in sources.items() for each in conversations]
    if len(named) < 2:
        raise EmpbotError(f"{listed(sources)} needs a second conversation, to validate on")
    shuffled = random.Random(seed).sample(named, len(named))
    count = max(1, round(_VALIDATION_SHARE * len(named)))
    left = {name: [each for owner, each in shuffled[count:] if owner == name] for name in sources}
    return left, [each for _, each in shuffled[:count]]


def load_turns(
    recipe: GeneratorRecipe, data: Path | None, reading: ReadOptions = AUTOMATIC
) -> tuple[list[Exchange], list[Exchange]]:
    """All the listener turns there are to train on and to validate on."""
    has_files = recipe.dialogues or recipe.conversations or recipe.validation_dialogues
    if reading != AUTOMATIC and not has_files:
        raise EmpbotError("the reading flags need --dialogues")
    own = _sources(recipe, data, reading)
    sources = own or {"empathetic_dialogues": empathetic_dialogues.load(data, "train")}
    if recipe.validation_dialogues:
        validation = own_dialogues.load(recipe.validation_dialogues, say, reading)
    elif not own:
        validation = empathetic_dialogues.load(data, "valid")
    else:
        sources, validation = _divided(own, recipe.seed)
    train = mixed(sources, recipe.mix, random.Random(recipe.seed))
    return answers(chain(*train.values())), answers(validation)


def _encode(prompts: Prompts, exchange: Exchange) -> Row:
    row: Row = {
        "input_ids": prompts.prompt_ids(exchange.context),
        "labels": prompts.target_ids(exchange.reply),
        "polarity": POLARITY[exchange.emotion] if exchange.emotion else IGNORED,
        "context": list(exchange.context_texts),
    }
    if names := prompts.settings.emotions:
        row["emotion"] = names.index(exchange.emotion) if exchange.emotion in names else IGNORED
    return row


def _continues(row: Row, earlier: Row) -> bool:
    return all(row.get(key) == earlier.get(key) for key in ("polarity", "emotion")) and all(
        row[key][: len(earlier[key])] == earlier[key] for key in ("context", "input_ids")
    )


def _joined(turns: Iterable[Row]) -> list[Row]:
    """Turns share a row while each one's prompt continues the last, so each sees its own prompt.

    `replies` has each reply's start and stop in `input_ids`, and how many turns come before it.
    """
    rows: list[Row] = []
    for turn in turns:
        earlier = rows.pop() if rows and _continues(turn, rows[-1]) else {}
        ids = turn["input_ids"] + turn["labels"]
        reply = [len(turn["input_ids"]), len(ids), len(turn["context"])]
        labels = [*earlier.get("labels", ()), *turn["labels"]]
        replies = [*earlier.get("replies", ()), reply]
        rows.append(turn | {"input_ids": ids, "labels": labels, "replies": replies})
    return rows


def _whole_conversations(turns: Sequence[Exchange], count: int | None, seed: int) -> list[Exchange]:
    talks = [list(run) for _, run in groupby(turns, lambda turn: turn.id.rpartition(":")[0])]
    random.Random(seed).shuffle(talks)
    return [turn for talk in talks for turn in talk][:count]


def encode(
    prompts: Prompts, turns: Sequence[Exchange], count: int | None = None, seed: int = 0
) -> list[Row]:
    """The rows for a sample of `count` turns. A decoder-only model's row is a conversation."""
    prompts = prompts.remembering()
    if prompts.settings.chat_format:
        return _joined(_encode(prompts, turn) for turn in _whole_conversations(turns, count, seed))
    return [_encode(prompts, turn) for turn in at_most(turns, count, seed)]


def replies_in(row: Row) -> list[list[int]]:
    replies: list[list[int]] = row.get("replies", [[0, len(row["labels"]), len(row["context"])]])
    return replies


def collate(prompts: Prompts, rows: list[Row]) -> dict[str, Any]:
    return {
        **pad_inputs([row["input_ids"] for row in rows], prompts.vocabulary.special.pad),
        "labels": pad([row["labels"] for row in rows], IGNORED),
        "polarity": torch.tensor([row["polarity"] for row in rows]),
        "emotion": torch.tensor([row.get("emotion", IGNORED) for row in rows]),
        "context": [row["context"] for row in rows],
        "replies": [replies_in(row) for row in rows],
    }
