"""What each term of the objective adds. Readers fill in the sheets by eval/rubric.md.

python eval/ablation.py play valid test control
python eval/ablation.py count valid test -o eval/results/ablation.json
python eval/ablation.py count control -o eval/results/ablation_control.json

Everything is kept in runs/ablation, so a command that is run again resumes.
"""

import math
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
import typer
from timing import publish
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification

from empbot.chat.candidates import SAMPLING, tidy
from empbot.conversation import Exchange
from empbot.corpora.empathetic_dialogues import listener_turns
from empbot.corpora.tables import Split
from empbot.formats.jsonl import read_rows, write_rows
from empbot.metrics.critic_measures import CriticMeasures
from empbot.metrics.estimate import Estimate, paired_difference
from empbot.metrics.evaluation import Evaluation
from empbot.metrics.preference import Key, key_path, tally, write_blind_sheet
from empbot.metrics.turns import Alignment
from empbot.models.generator import Generator
from empbot.models.hub import pretrained
from empbot.train.generator_data import collate, encode

HERE = Path(__file__).parent
RUNS, READINGS = HERE.parent / "runs/ablation", HERE / "readings/ablation"
BLIND_CRITIC = RUNS / "blind_critic"
Data = Annotated[Path, typer.Option(envvar="EMPBOT_DATA")]
Names = Annotated[list[str], typer.Argument(help="valid, test or control.")]

TRIED: dict[str, dict[str, Any]] = {
    f"{loss}_{weight}_{every}": {
        "critic_loss": loss,
        "critic_weight": weight,
        "critic_every": every,
        "critic_samples": 4 if loss == "risk" else 8,
    }
    for loss, weight, every in (
        ("risk", 4, 8), ("risk", 1, 2), ("risk", 4, 2), ("risk", 16, 2),
        ("best", 4, 2), ("preference", 4, 2),
    )
}  # fmt: skip
CHOSEN = ("risk_4_8", "best_4_2")
"""The setting of minimum risk, and the other loss, that gained most in wins and in sense."""
ARMS: dict[str, dict[str, Any]] = {
    "lm": {"sentiment_weight": 0, "similarity_weight": 0, "critic_weight": 0},
    "sentiment": {"similarity_weight": 0, "critic_weight": 0},
    "similarity": {"critic_weight": 0},
    **TRIED,
    "blind": TRIED["best_4_2"] | {"critic": BLIND_CRITIC},
}
SHOWN = (
    "perplexity",
    "wrong_valence",
    "invented_life",
    "stock_phrase",
    "unique",
    "words",
    "critic_score",
)


class Design(NamedTuple):
    split: Split
    pairs: Sequence[tuple[str, str]]
    """Each arm, and the one that it is compared with."""
    seeds: Sequence[int]
    every: int

    @property
    def runs(self) -> list[tuple[str, int]]:
        arms = [arm for arm in ARMS if any(arm in pair for pair in self.pairs)]
        return [*product(arms, self.seeds)]


DESIGNS: dict[str, Design] = {
    "valid": Design("valid", [(arm, "similarity") for arm in TRIED], [0], 40),
    "test": Design(
        "test",
        [("sentiment", "lm"), ("similarity", "sentiment"), *((a, "similarity") for a in CHOSEN)],
        [0, 1, 2],
        15,
    ),
    "control": Design("test", [("best_4_2", "blind")], [0, 1], 15),
}
app = typer.Typer()


def _save_blind_critic() -> None:
    """It scores every reply 0.5, so that `best` imitates a sample that nothing chose."""
    tokenizer = pretrained(AutoTokenizer, "FacebookAI/roberta-base")
    config = BertConfig(vocab_size=len(tokenizer), hidden_size=12, num_hidden_layers=0)
    model = BertForSequenceClassification(config)
    for parameter in model.parameters():
        torch.nn.init.zeros_(parameter)
    model.save_pretrained(BLIND_CRITIC)
    tokenizer.save_pretrained(BLIND_CRITIC)


def _train(arm: str, seed: int) -> None:
    folder = RUNS / f"{arm}.{seed}"
    if not (folder / "model").exists():
        command = [sys.executable, "-m", "empbot", "train", "generator", "--out", str(folder)]
        command += ["--config", str(HERE / "ablation.toml")]
        command += [f"--set={name}={value}" for name, value in (ARMS[arm] | {"seed": seed}).items()]
        subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})


@torch.no_grad()
def _answers(model: Generator, turns: Sequence[Exchange]) -> Iterator[dict[str, Any]]:
    """One sample for each turn, with no ranking and no safety layer."""
    prompts = model.prompts
    by_length = sorted(
        zip(turns, encode(prompts, turns), strict=True), key=lambda pair: len(pair[1]["input_ids"])
    )
    torch.manual_seed(0)
    for start in range(0, len(turns), 32):
        chunk = by_length[start : start + 32]
        forced = model.backbone.teacher_force(collate(prompts, [row for _, row in chunk]))
        contexts = [forced.context_of(at, 0) for at in range(len(chunk))]
        samples = model.backbone.sample(contexts, 1, SAMPLING)
        for (turn, row), ids, nats in zip(chunk, samples, forced.nats.tolist(), strict=True):
            reply = tidy(prompts.vocabulary.text(ids), ids[-1] == prompts.end)
            yield {"id": turn.id, "reply": reply, "nats": nats, "tokens": len(row["labels"])}


def _answered(arm: str, seed: int, split: Split, turns: Sequence[Exchange]) -> dict[str, Any]:
    folder = RUNS / f"{arm}.{seed}"
    if not (path := folder / f"{split}.jsonl").exists():
        write_rows(_answers(Generator.load(folder, "cpu-fp32"), turns), path)
    return {row.id: row.fields for row in read_rows(path)}


def _write_sheets(data: Path, name: str) -> None:
    """A sheet's turns are shared among the seeds, and both replies to a turn have the same one."""
    design = DESIGNS[name]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda run: _train(*run), reversed(design.runs)))
    turns = listener_turns(data, design.split)[:: design.every]
    answers = {run: _answered(*run, design.split, turns) for run in design.runs}
    seeds = {turn.id: design.seeds[at % len(design.seeds)] for at, turn in enumerate(turns)}
    for number, pair in enumerate(design.pairs):
        replies = {
            arm: {key: answers[arm, seed][key]["reply"] for key, seed in seeds.items()}
            for arm in pair
        }
        if not (sheet := RUNS / f"{name}_{pair[0]}.csv").exists():
            write_blind_sheet(sheet, turns, replies, len(turns), number)


@app.command()
def play(names: Names, data: Data) -> None:
    """Trains, answers and writes the sheets. Filled ones go to eval/readings/ablation."""
    _save_blind_critic()
    for name in names:
        _write_sheets(data, name)


def _over_seeds(estimates: Sequence[Estimate]) -> Estimate:
    resampled = np.mean([each.resampled for each in estimates], axis=0)
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Estimate(fmean(each.value for each in estimates), low, high, resampled)


def _figures(data: Path, design_name: str) -> dict[str, Any]:
    design = DESIGNS[design_name]
    turns = listener_turns(data, design.split)[:: design.every]
    evaluation = Evaluation(Alignment(turns, []), CriticMeasures("critic", "auto"))
    for arm, seed in design.runs:
        rows = _answered(arm, seed, design.split, turns)
        sums = [(rows[turn.id]["nats"], rows[turn.id]["tokens"]) for turn in turns]
        perplexity = evaluation.resampler.of_sums(sums, lambda s: math.exp(s[0] / s[1]))
        replies = {key: row["reply"] for key, row in rows.items()}
        evaluation.add(f"{arm}.{seed}", replies, {"perplexity": perplexity})

    def by_seed(arm: str, name: str) -> list[Estimate]:
        return [evaluation.systems[f"{arm}.{seed}"].figures[name] for seed in design.seeds]

    def change(ours: list[Estimate], theirs: list[Estimate]) -> dict[str, Any]:
        each = [round(a.value - b.value, 4) for a, b in zip(ours, theirs, strict=True)]
        mean = paired_difference(_over_seeds(ours), _over_seeds(theirs))
        return mean.rounded() | {"by_seed": each, "from": _over_seeds(theirs).rounded()["value"]}

    def compared(arm: str, rival: str) -> dict[str, Any]:
        sheet = READINGS / f"{design_name}_{arm}.csv"
        return {
            "settings": ARMS[arm],
            "reading": tally([sheet], Key.read(key_path(sheet))),
            "changes": {name: change(by_seed(arm, name), by_seed(rival, name)) for name in SHOWN},
        }

    return {"turns": len(turns), "arms": {pair[0]: compared(*pair) for pair in design.pairs}}


@app.command()
def count(
    names: Names, data: Data, output: Annotated[Path, typer.Option("--output", "-o")]
) -> None:
    """Gives the figures, once the sheets have been read."""
    publish({name: _figures(data, name) for name in names}, output)


if __name__ == "__main__":
    app()
