"""Builds the `chat` model's dialogues: python training/chat_mix.py -o runs/chat_data"""

import random
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer

from empbot import Critic
from empbot.chat.candidates import tidy
from empbot.cli.output import note
from empbot.conversation import Conversation, Exchange, Turn
from empbot.corpora import empathetic_dialogues, ratings, written
from empbot.formats.dialogues import read_conversations
from empbot.formats.jsonl import read_rows, write_rows
from empbot.scoring.heads import JUDGEMENTS
from empbot.text import bare, sentences
from empbot.train.negatives import FIRST_PERSON

WRITTEN = Path(__file__).parent / "data"
SCORED_TURNS = 1000
HIGH_SCORE = 0.6
RATED_REPLIES = 400
VALIDATION_ONE_IN = 40

_LISTENERS_I = re.compile(r"\b(?:i'm|i am) (?:so |really )?(?:sorry|glad)|\bi (?:hope|bet)\b")
_STOCK = re.compile(r"sorry to hear|good luck|good for you|hang in there")
_LECTURE = re.compile(
    r"\b(?:remember|important|should|try|consider|make sure|don't|maybe|perhaps|please|everyone"
    r"|always|sometimes|it's (?:\w+ )?(?:okay|normal|natural|understandable))\b"
)


def answered(turn: Exchange, reply: str, source: str) -> Conversation:
    """Only the last reply is learnt: the earlier listener is just context."""
    context = (Turn(said.role, said.text, is_target=False) for said in turn.context)
    return Conversation(f"{source}:{turn.id}", (*context, Turn("assistant", reply)), turn.emotion)


def is_plain_listening(reply: str) -> bool:
    words = bare(reply)
    speaks_of_itself = FIRST_PERSON.search(_LISTENERS_I.sub("", words))
    faulty = speaks_of_itself or _STOCK.search(words) or _LECTURE.search(words)
    return 9 <= len(words.split()) <= 28 and not faulty


def before_the_lecture(reply: str) -> str:
    return " ".join(takewhile(lambda part: not _LECTURE.search(bare(part)), sentences(reply)[:2]))


def rated_highly(turns: Sequence[Exchange], critic: Critic) -> Iterator[Conversation]:
    plain = [turn for turn in turns if "?" in turn.reply and is_plain_listening(turn.reply)]
    chosen = random.Random(0).sample(plain, min(SCORED_TURNS, len(plain)))
    scores = critic.score_many([t.reply for t in chosen], [t.context_texts for t in chosen])
    for turn, result in zip(chosen, scores, strict=True):
        if min(result.score, result.fit or 0) >= HIGH_SCORE:
            yield answered(turn, tidy(turn.reply, finished=True), "critic")


def rated_by_people(data: Path, turns: Sequence[Exchange]) -> list[Conversation]:
    openings = {turn.id.rpartition(":")[0]: turn for turn in turns if len(turn.context) == 1}
    best = {
        row.conv_id: answered(openings[row.conv_id], tidy(reply, finished=True), "rated")
        for row in ratings.rated_replies(data, openings)
        if row.rating == 1 and is_plain_listening(reply := before_the_lecture(row.reply))
    }
    return random.Random(0).sample(list(best.values()), min(RATED_REPLIES, len(best)))


def corrections(path: Path, turns: dict[str, Exchange]) -> Iterator[Conversation]:
    """For each turn that a reader judged: the reader's own reply, or else the first good sample."""
    for row in written.judged(path, JUDGEMENTS):
        good = (reply for reply, label in row.labels.items() if label == "good")
        if row.id in turns and (reply := row.better or next(good, None)):
            yield answered(turns.pop(row.id), reply, "judged")


def as_row(conversation: Conversation) -> dict[str, Any]:
    messages = [
        {"role": turn.role, "content": turn.text} | ({} if turn.is_target else {"weight": 0})
        for turn in conversation.turns
    ]
    return {"id": conversation.id, "emotion": conversation.emotion, "messages": messages}


def main(
    data: Annotated[Path, typer.Option(envvar="EMPBOT_DATA")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder.")],
    critic: str = "critic",
    judged: Annotated[
        list[Path] | None, typer.Option(help="Judged samples for a later round; repeatable.")
    ] = None,
    share: Annotated[float, typer.Option(help="How much of the other sources to keep.")] = 1.0,
) -> None:
    turns = {turn.id: turn for turn in empathetic_dialogues.listener_turns(data, "train")}
    rewritten = [
        answered(turns.pop(row.id), row.fields["reply"], "written")
        for row in read_rows(WRITTEN / "ed_replies.jsonl")
    ]
    corrected = [each for path in judged or () for each in corrections(path, turns)]
    others = list(turns.values())
    sources = {
        "model-written replies to ED": rewritten,
        "model-written conversations": [
            each for path in sorted(WRITTEN.glob("chat_*")) for each in read_conversations(path)
        ],
        "rated highly by people": rated_by_people(data, others),
        "rated highly by the critic": list(rated_highly(others, Critic.load(critic))),
    }
    rng = random.Random(len(corrected))
    sources = {name: [c for c in found if rng.random() < share] for name, found in sources.items()}
    sources["corrections of the model's own replies"] = corrected
    splits: dict[str, list[Conversation]] = {"train": [], "valid": []}
    for name, conversations in sources.items():
        note(f"{name}: {sum(len([*each.exchanges()]) for each in conversations):,} turns")
        for each in conversations:
            # By id, so that a conversation stays on its side when more are added.
            held_out = zlib.crc32(each.id.encode()) % VALIDATION_ONE_IN == 0
            splits["valid" if held_out else "train"].append(each)
    for name, conversations in splits.items():
        write_rows(map(as_row, conversations), output / f"{name}.jsonl")


if __name__ == "__main__":
    typer.run(main)
