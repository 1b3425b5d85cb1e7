"""Runs an encoder, and gathers its heads' probabilities for each reply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from empbot.models.engine import EncoderModel, Logits
from empbot.models.windows import Head, Window
from empbot.stopping import stop_if_unwanted
from empbot.text import Word

Array = NDArray[np.float64]
_WINDOWS_BETWEEN_STOPS = 512


@dataclass(frozen=True)
class Prediction:
    """One window's probabilities."""

    heads: dict[str, Array]
    words: list[Word]
    """The word behind each row of a token head."""
    has_context: bool


def by_sentence(are_stops: Sequence[bool], values: Array) -> tuple[list[int], Array]:
    """The number of each value's sentence, and the mean of each sentence's values."""
    numbers = np.cumsum([0, *are_stops[:-1]])
    parts = np.split(values, np.flatnonzero(np.diff(numbers)) + 1)
    return numbers.tolist(), np.array([part.mean(0) for part in parts])


def _chances(logits: Array, head: Head, window: Window) -> Array:
    if head.kind == "classes":
        return np.asarray(np.exp(logits - np.logaddexp.reduce(logits)))
    if head.kind == "tokens":
        logits = logits[window.reply_start : window.reply_start + len(window.words)]
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def _prediction(heads: dict[str, Head], window: Window, logits: Logits) -> Prediction:
    chances = {name: _chances(logits[name].astype(float), heads[name], window) for name in heads}
    return Prediction(chances, window.words, window.has_context)


def _logits(network: EncoderModel, windows: Sequence[Window]) -> Iterator[Logits]:
    for start in range(0, len(windows), _WINDOWS_BETWEEN_STOPS):
        stop_if_unwanted()
        yield from network.logits(windows[start : start + _WINDOWS_BETWEEN_STOPS])


def predict(
    network: EncoderModel, pairs: Sequence[tuple[Sequence[str], str]]
) -> list[list[Prediction]]:
    """For each context and reply, the predictions of its windows in order."""
    by_pair = [network.windows.of(context, reply) for context, reply in pairs]
    logits = _logits(network, [window for group in by_pair for window in group])
    heads = network.windows.settings.heads
    return [[_prediction(heads, window, next(logits)) for window in group] for group in by_pair]
