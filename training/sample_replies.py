"""Draws a model's candidates for a reader to judge by training/reading_guide.md.

python training/sample_replies.py --model chat --turns 100 --seed 1 -o runs/samples.jsonl
"""

import random
from pathlib import Path
from typing import Annotated

import typer

from empbot.chat.candidates import sample_replies
from empbot.cli.output import progress
from empbot.corpora import empathetic_dialogues
from empbot.formats.jsonl import read_rows, write_rows
from empbot.models.checkpoint import Checkpoint
from empbot.models.loading import load_generator

HERE = Path(__file__).parent


def main(
    data: Annotated[Path, typer.Option(envvar="EMPBOT_DATA")],
    output: Annotated[Path, typer.Option("--output", "-o")],
    model: str = "chat",
    turns: int = 100,
    candidates: int = 8,
    seed: int = 0,
    validation: Annotated[bool, typer.Option(help="Draw turns that are never trained on.")] = False,
) -> None:
    generator = load_generator(Checkpoint.open(model, "generator"), "auto")
    files = [*HERE.glob("chat*/data/*replies*.jsonl"), HERE / "critic/data/judged_samples.jsonl"]
    used = {row.id for path in files for row in read_rows(path)}
    listener_turns = empathetic_dialogues.listener_turns(data, "valid" if validation else "train")
    chosen = random.Random(seed).sample([t for t in listener_turns if t.id not in used], turns)
    rows = (
        {
            "id": turn.id,
            "context": turn.context_texts,
            "replies": [*sample_replies(generator, turn.context, candidates, seed + number)[0]],
        }
        for number, turn in enumerate(progress(chosen, "Sampling"))
    )
    write_rows(rows, output)


if __name__ == "__main__":
    typer.run(main)
