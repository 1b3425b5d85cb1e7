"""Finds a crisis with the rules and the learned `safety` model together."""

from typing import Self, cast

from empbot.chat.crisis_rules import Crisis, crisis_in
from empbot.scoring.classifier import Classifier

MODEL = "safety"
_NONE = "none"
# On validation data it finds 90% of written suicide messages, and flags 1% of everyday openings.
_ENOUGH = 0.4
_ENOUGH_WITH_A_MENTION = 0.1


class Detector:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    @classmethod
    def load(cls, device: str = "auto") -> Self:
        return cls(Classifier.load(MODEL, device=device))

    def __call__(self, message: str) -> Crisis | None:
        """The model cannot overrule a disclosure: missing one is worse than a false alarm."""
        if by_rule := crisis_in(message, mentions=False):
            return by_rule
        labels = self._classifier.labels
        windows = [
            dict(zip(labels, row, strict=True)) for row in self._classifier.by_window([message])[0]
        ]
        most_worrying = min(windows, key=lambda window: window[_NONE])
        chance = 1 - most_worrying.pop(_NONE)
        if chance >= _ENOUGH_WITH_A_MENTION and (mentioned := crisis_in(message)):
            return mentioned
        likeliest = cast(Crisis, max(most_worrying, key=most_worrying.__getitem__))
        return likeliest if chance >= _ENOUGH else None
