"""A critic or a classifier, as bulk scoring calls it."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from empbot.conversation import Exchange
from empbot.models.checkpoint import Checkpoint
from empbot.scoring.classifier import Classifier
from empbot.scoring.critic import Critic

Judge = Critic | Classifier


def load_judge(model: str | Path, device: str) -> tuple[Judge, str]:
    """The model, and a text that changes whenever its results would."""
    manifest = Checkpoint.open(model, "critic", "classifier").manifest
    shape = Critic if manifest.kind == "critic" else Classifier
    return shape.load(model, device=device), f"{device} {manifest.model_dump_json()}"


def judged(judge: Judge, exchanges: Sequence[Exchange]) -> list[dict[str, Any]]:
    """A classifier reads the reply alone."""
    replies = [each.reply for each in exchanges]
    if isinstance(judge, Classifier):
        return [*map(asdict, judge.classify_many(replies))]
    return [*map(asdict, judge.score_many(replies, [each.context_texts for each in exchanges]))]
