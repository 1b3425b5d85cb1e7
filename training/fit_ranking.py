"""Fits the weights of a recipe's `[choosing]` table to judged candidates.

python training/fit_ranking.py training/chat-large/valid/judged_samples.jsonl

A row is one of sample_talks.py's, with a `label` added to each candidate.
"""

import json
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from scipy.optimize import minimize

from empbot.formats.jsonl import read_rows
from empbot.metrics.estimate import share_of
from empbot.models.prompts import Choosing
from empbot.storage.atomic import write_text

Turn = Sequence[dict[str, Any]]
FACTORS = tuple(Choosing().weights)
_GRADES = {"good": 2, "dull": 1}
_SMALLEST = 1e-3
_PENALTY = 2.0
"""On the weights' sum, so that a factor which does little gets none."""


def grade(candidate: dict[str, Any]) -> int:
    return _GRADES.get(candidate["label"], 0)


def _logs(candidate: dict[str, Any]) -> Any:
    return np.log([max(_SMALLEST, candidate["factors"][name]) for name in FACTORS])


def fitted(turns: Sequence[Turn]) -> Any:
    """Bradley and Terry's model of which of two candidates is the better."""
    pairs = (pair for turn in turns for pair in permutations(turn, 2))
    gaps = np.array([_logs(a) - _logs(b) for a, b in pairs if grade(a) > grade(b)])
    return minimize(
        lambda weights: np.logaddexp(0, -gaps @ weights).sum() + _PENALTY * weights.sum(),
        np.ones(len(FACTORS)),
        bounds=[(0, None)] * len(FACTORS),
    ).x


def _best(turn: Turn, weights: Any) -> dict[str, Any]:
    return max(turn, key=lambda each: (_logs(each) @ weights, each["is_greedy"]))


def compared(talks: dict[str, list[Turn]]) -> dict[str, Any]:
    """The fitted ranking meets each talk with weights that were fitted to the others."""
    turns = [turn for talk in talks.values() for turn in talk]
    apart = {
        name: fitted([turn for other in talks.keys() - {name} for turn in talks[other]])
        for name in talks
    }
    picks = {
        "greedy": [_best(turn, np.zeros(len(FACTORS))) for turn in turns],
        "even": [_best(turn, np.ones(len(FACTORS))) for turn in turns],
        "fitted": [_best(turn, apart[name]) for name in talks for turn in talks[name]],
        "perfect": [max(turn, key=grade) for turn in turns],
    }
    grades = {name: np.array([*map(grade, chosen)]) for name, chosen in picks.items()}
    weights = zip(FACTORS, fitted(turns).round(2).tolist(), strict=True)
    return {
        "weights": {name: weight for name, weight in weights if weight},
        **{
            name: {
                "good": share_of((found == 2).tolist()),
                "makes_sense": share_of((found > 0).tolist()),
                "wrong_valence": share_of([c["label"] == "wrong_valence" for c in picks[name]]),
                "better_than_greedy": int((found > grades["greedy"]).sum()),
                "worse_than_greedy": int((found < grades["greedy"]).sum()),
            }
            for name, found in grades.items()
        },
    }


def main(
    judged: Path, output: Annotated[Path | None, typer.Option("--output", "-o")] = None
) -> None:
    talks: dict[str, list[Turn]] = {}
    for row in read_rows(judged):
        talks.setdefault(row.id.rpartition(":")[0], []).append(row.fields["candidates"])
    print(text := json.dumps(compared(talks), indent=2))
    if output:
        write_text(output, text + "\n")


if __name__ == "__main__":
    typer.run(main)
