"""The frozen critic of a training run: an empbot critic, or any binary sequence classifier."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from empbot.errors import EmpbotError, listed
from empbot.models.checkpoint import MANIFEST, Checkpoint, locate
from empbot.models.device import pick_device
from empbot.models.hub import pretrained
from empbot.scoring.classifier import Classifier
from empbot.scoring.critic import Critic
from empbot.storage.hashing import file_hash, value_hash
from empbot.text import normalise
from empbot.train.run import say

Reward = Callable[[Sequence[tuple[Sequence[str], str]]], list[float]]
"""Gives each context and reply a score from 0 to 1."""

_NEGATED = re.compile(r"(?<![a-z])(?:no|un|low|neg|neutral|other)", re.IGNORECASE)
_MAX_TOKENS = 256


def positive_label(names: Mapping[int, str], wanted: str | None = None) -> int:
    """The second label, unless it alone is named as a negation, such as "not_empathetic"."""
    if wanted is None:
        column = 0 if _NEGATED.search(names[1]) and not _NEGATED.search(names[0]) else 1
        say(f"Rewarding the critic's label {names[column]!r}; critic_label sets another")
        return column
    if wanted not in names.values():
        raise EmpbotError(f"critic_label must be one of {listed(names.values())}")
    return next(column for column, name in names.items() if name == wanted)


class ClassifierReward:
    """The probability of the positive label. Such classifiers read the reply alone."""

    def __init__(self, folder: Path, device: str, label: str | None) -> None:
        self.model, loading = pretrained(
            AutoModelForSequenceClassification, folder, output_loading_info=True
        )
        if loading["missing_keys"]:
            raise EmpbotError(f"{folder} has no trained classification head to use as a critic")
        if (labels := self.model.config.num_labels) > 2:
            raise EmpbotError(f"a critic must be a binary classifier; {folder} has {labels} labels")
        self.model.requires_grad_(False).eval().to(pick_device(device))
        self.column = positive_label(self.model.config.id2label, label) if labels == 2 else 0
        self.tokenizer = pretrained(AutoTokenizer, folder)

    def __call__(self, pairs: Sequence[tuple[Sequence[str], str]]) -> list[float]:
        batch = self.tokenizer(
            [normalise(reply) for _, reply in pairs],
            padding=True,
            truncation=True,
            max_length=_MAX_TOKENS,
            return_tensors="pt",
        )
        logits: torch.Tensor = self.model(**batch.to(self.model.device)).logits.float()
        if logits.shape[1] == 1:
            return logits[:, 0].sigmoid().tolist()
        return logits.softmax(1)[:, self.column].tolist()


def _critic_reward(critic: Critic, with_fit: bool) -> Reward:
    def reward(pairs: Sequence[tuple[Sequence[str], str]]) -> list[float]:
        contexts, replies = zip(*pairs, strict=True)
        results = critic.score_many(replies, contexts)
        return [
            each.score * (each.fit if with_fit and each.fit is not None else 1) for each in results
        ]

    return reward


def _own_classifier_reward(folder: Path, device: str, label: str | None) -> Reward:
    classifier = Classifier.load(folder, device=device)
    count = len(classifier.labels)
    if count != (1 if classifier.is_multi_label else 2):
        raise EmpbotError(f"a critic must be a binary classifier; {folder} has {count} labels")
    column = positive_label(dict(enumerate(classifier.labels)), label) if count == 2 else 0
    return lambda pairs: classifier.probabilities([reply for _, reply in pairs])[:, column].tolist()


def load_reward(
    name: str, device: str, label: str | None = None, with_fit: bool = False
) -> tuple[Reward, str]:
    """The reward, and the hash of its weights. `with_fit` makes a generic reply worth less."""
    folder = locate(name, "critic")
    if (folder / MANIFEST).exists() or not (folder / "config.json").exists():
        manifest = Checkpoint.open(folder, "critic", "classifier").manifest
        if manifest.kind == "classifier":
            return _own_classifier_reward(folder, device, label), manifest.weights_sha256
        return _critic_reward(Critic.load(folder, device=device), with_fit), manifest.weights_sha256
    files = sorted(folder.glob("*.safetensors")) or sorted(folder.glob("*.bin"))
    return ClassifierReward(folder, device, label), value_hash([file_hash(path) for path in files])
