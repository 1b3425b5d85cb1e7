"""A generator's perplexity and polarity accuracy on every listener turn of ED's test split.

python eval/generator.py --model paper -o eval/results/paper.json
"""

import json
import math
from pathlib import Path
from typing import Annotated

import torch
import typer
from rich.progress import track

from empbot.corpora.empathetic_dialogues import listener_turns
from empbot.formats.atomic import write_text
from empbot.models.checkpoint import Checkpoint
from empbot.models.generator import Generator
from empbot.text import normalise
from empbot.train.generator_losses import collate, encode, supervised_terms
from empbot.train.sampler import alike_groups

NO_LIMIT = 10_000


@torch.no_grad()
def main(
    model: str = "paper",
    data: Annotated[Path | None, typer.Option(envvar="EMPBOT_DATA")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o")] = None,
) -> None:
    turns = listener_turns(data, "test")
    network = Generator.load(model, "cpu")
    network.settings = network.settings.model_copy(update={"reply_tokens": NO_LIMIT})
    rows = [encode(network, turn) for turn in turns]
    shapes = [(len(row["input_ids"]), len(row["labels"])) for row in rows]
    nats = tokens = 0.0
    right: dict[int, bool] = {}
    for group in track(alike_groups(list(range(len(rows))), shapes, 24), "Measuring"):
        batch = collate(network, [rows[index] for index in group])
        states = network.encode(batch["input_ids"], batch["attention_mask"])
        terms = supervised_terms(network, batch, states)
        nats += terms["lm"].totals.sum().item()
        tokens += terms["lm"].counts.sum().item()
        right.update(zip(group, terms["polarity_accuracy"].totals.tolist(), strict=True))
    openings = [right[index] for index, turn in enumerate(turns) if len(turn.context) == 1]
    size = sum(len(normalise(turn.reply).encode()) for turn in turns)
    figures = {
        "weights_sha256": Checkpoint.open(model, "generator").manifest.weights_sha256,
        "turns": len(turns),
        "tokens": int(tokens),
        "perplexity": round(math.exp(nats / tokens), 2),
        "bits_per_byte": round(nats / math.log(2) / size, 3),
        "polarity_accuracy": round(sum(right.values()) / len(right), 3),
        "polarity_accuracy_on_openings": round(sum(openings) / len(openings), 3),
    }
    print(text := json.dumps(figures, indent=2))
    if output:
        write_text(output, text + "\n")


if __name__ == "__main__":
    typer.run(main)
