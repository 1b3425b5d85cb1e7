"""Plays scripted users against a model, for a reader to judge by training/reading_guide.md.

python training/sample_talks.py training/chat-large/valid/talks.jsonl -o runs/samples.jsonl
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from empbot import Critic
from empbot.chat.candidates import SAMPLING, sample_replies
from empbot.chat.choosing import best_reply
from empbot.cli.output import progress
from empbot.conversation import alternating
from empbot.formats.jsonl import Row, read_rows, write_rows
from empbot.models.checkpoint import Checkpoint
from empbot.models.engine import ReplyModel
from empbot.models.loading import load_generator
from empbot.models.prompts import Choosing


def played(generator: ReplyModel, critic: Critic, script: Row, count: int) -> Iterator[Any]:
    """Each turn's candidates, with every factor of the ranking. The greedy one goes on."""
    said: list[str] = []
    temperature = generator.prompts.settings.choosing.temperature
    sampling = replace(SAMPLING, temperature=temperature, greedy_first=True)
    for number, message in enumerate(script.fields["user"], 1):
        turns = alternating([*said, message])
        samples, positive = sample_replies(generator, turns, count, number, sampling)
        reply = best_reply(critic, samples, positive, turns, said[1::2], Choosing())
        greedy = next(iter(samples))
        candidates = [
            {
                "text": each.text,
                "is_greedy": each.text == greedy,
                "factors": {"empathy": each.score, **each.factors},
            }
            for each in sorted(reply.candidates, key=lambda each: each.text)
        ]
        yield {"id": f"{script.id}:{number}", "context": [*said, message], "candidates": candidates}
        said += [message, greedy]


def main(
    scripts: Path,
    output: Annotated[Path, typer.Option("--output", "-o")],
    model: str = "chat-large",
    candidates: int = 8,
) -> None:
    generator, critic = load_generator(Checkpoint.open(model, "generator"), "auto"), Critic.load()
    rows = progress(list(read_rows(scripts)), "Chatting")
    write_rows(
        (turn for row in rows for turn in played(generator, critic, row, candidates)), output
    )


if __name__ == "__main__":
    typer.run(main)
