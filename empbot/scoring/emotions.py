"""The emotions that a text shows."""

from pathlib import Path
from typing import Self

from empbot.scoring.classifier import Classifier


class EmotionClassifier(Classifier):
    """GoEmotions' 27 emotions and neutral, several at once. Make one with `load`."""

    @classmethod
    def load(cls, model: str | Path = "emotions", *, device: str = "auto") -> Self:
        """`model` is a shipped name, a folder or a hub id."""
        return super().load(model, device=device)
