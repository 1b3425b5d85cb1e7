"""Builds the dialogues of one stage of `chat`: python training/chat_mix.py STAGE -o FOLDER"""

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
from empbot.conversation import Conversation, Exchange
from empbot.corpora import empathetic_dialogues, ratings, written
from empbot.corpora.own_dialogues import with_reply
from empbot.formats.dialogues import read_conversations
from empbot.formats.jsonl import write_rows
from empbot.scoring.heads import JUDGEMENTS
from empbot.text import bare, sentences
from empbot.train.negatives import FIRST_PERSON

WRITTEN = Path(__file__).parent / "data"
SCORED_TURNS = 1000
HIGH_SCORE = 0.6
RATED_REPLIES = 400
REHEARSED = 0.2
VALIDATION_ONE_IN = 40

_LISTENERS_I = re.compile(r"\b(?:i'm|i am) (?:so |really )?(?:sorry|glad)|\bi (?:hope|bet)\b")
_STOCK = re.compile(r"sorry to hear|good luck|good for you|hang in there")
_LECTURE = re.compile(
    r"\b(?:remember|important|should|try|consider|make sure|don't|maybe|perhaps|please|everyone"
    r"|always|sometimes|it's (?:\w+ )?(?:okay|normal|natural|understandable))\b"
)


def answered(turn: Exchange, reply: str, source: str) -> Conversation:
    return with_reply(turn, reply, f"{source}:{turn.id}")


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


def sources(stage: int, data: Path, critic: str) -> dict[str, list[Conversation]]:
    turns = {turn.id: turn for turn in empathetic_dialogues.listener_turns(data, "train")}

    def rewritten(name: str) -> list[Conversation]:
        replies = written.replies(WRITTEN / f"{name}.jsonl")
        return [answered(turns.pop(key), reply, "written") for key, reply in replies.items()]

    def conversations(pattern: str) -> list[Conversation]:
        return [c for path in sorted(WRITTEN.glob(pattern)) for c in read_conversations(path)]

    def share(found: list[Conversation], part: float) -> list[Conversation]:
        return random.Random(stage).sample(found, round(part * len(found)))

    if stage == 0:
        return {
            "model-written replies to ED": rewritten("../chat-large/data/replies_to_ed"),
            "model-written conversations": conversations("chat_*"),
            "rated highly by people": rated_by_people(data, [*turns.values()]),
            "rated highly by the critic": [*rated_highly([*turns.values()], Critic.load(critic))],
        }
    if stage == 4:
        return {
            "conversational moves": conversations("moves_*"),
            "more replies": share(rewritten("more_plain_replies"), REHEARSED / 2),
            "corrections": [*corrections(WRITTEN / "judged_3.jsonl", turns)],
        }
    part = 1 if stage == 1 else REHEARSED
    found = {
        "plain replies to ED": share(rewritten("plain_replies"), part),
        "plain conversations": share(conversations("plain_conversations*"), min(1, 2 * part)),
    }
    if stage == 2:
        found["corrections"] = [*corrections(WRITTEN / "judged_2.jsonl", turns)]
    if stage == 3:
        found["more replies"] = rewritten("more_plain_replies")
        found["more conversations"] = conversations("more_plain_conversations*")
    return found


def main(
    stage: Annotated[int, typer.Argument(min=0, max=4)],
    data: Annotated[Path, typer.Option(envvar="EMPBOT_DATA")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder.")],
    critic: str = "critic",
) -> None:
    splits: dict[str, list[Conversation]] = {"train": [], "valid": []}
    for name, conversations in sources(stage, data, critic).items():
        note(f"{name}: {sum(len([*each.exchanges()]) for each in conversations):,} turns")
        for each in conversations:
            # By id, so that a conversation stays on its side when more are added.
            held_out = zlib.crc32(each.id.encode()) % VALIDATION_ONE_IN == 0
            splits["valid" if held_out else "train"].append(each)
    for name, conversations in splits.items():
        write_rows(map(as_row, conversations), output / f"{name}.jsonl")


if __name__ == "__main__":
    typer.run(main)
