"""Runs a converted T5 generator. The context is read once for all replies."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from empbot.models.engine import Sample, Sampling
from empbot.models.fast.sampling import Floats, nats_of, sampled
from empbot.models.fast.session import open_session, thread_count
from empbot.models.prompts import GeneratorSettings, Prompts
from empbot.models.vocabulary import Vocabulary


def _offsets(earlier: int, new: int) -> NDArray[np.int64]:
    positions = np.arange(earlier + new, dtype=np.int64)
    return positions - positions[earlier:, None]


def _reader_inputs(prompt: list[int]) -> dict[str, NDArray[np.int64]]:
    return {"ids": np.array([prompt], np.int64), "offsets": _offsets(0, len(prompt))}


class FastGenerator:
    def __init__(self, folder: Path, settings: GeneratorSettings) -> None:
        self.prompts = Prompts(Vocabulary.read(folder), settings)
        self._reader = open_session(folder / "reader.onnx", thread_count())
        self._for_writing = [o.name for o in self._reader.get_outputs() if o.name != "emotion"]
        self._writer = open_session(folder / "writer.onnx", thread_count())
        with np.load(folder / "ids.npz") as ids:
            self._start, self._unspoken = int(ids["start"]), ids["unspoken"]

    def _read(self, prompt: list[int]) -> tuple[list[Floats], float]:
        """Each decoder layer's keys and values for the context, and the chance of positive."""
        polarity, *context = self._reader.run(self._for_writing, _reader_inputs(prompt))
        return context, float(polarity[0, 1])

    def _write(
        self, ids: Sequence[list[int]], context: list[Floats], past: list[Floats]
    ) -> tuple[Floats, list[Floats]]:
        _, heads, _, size = context[0].shape
        past = past or [np.zeros((len(ids), heads, 0, size), np.float32)] * len(context)
        inputs = {
            "ids": np.array(ids, np.int64),
            "offsets": _offsets(past[0].shape[2], len(ids[0])),
            **{f"context.{index}": rows for index, rows in enumerate(context)},
            **{f"past.{index}": rows for index, rows in enumerate(past)},
        }
        logits, *present = self._writer.run(None, inputs)
        return logits, present

    def sample(
        self, prompt: list[int], count: int, sampling: Sampling, seed: int | None
    ) -> tuple[list[Sample], float]:
        context, positive_chance = self._read(prompt)
        past: list[Floats] = []

        def advance(rows: list[int], tokens: list[int]) -> Floats:
            nonlocal past
            if past and rows != list(range(len(past[0]))):
                past = [remembered[rows] for remembered in past]
            logits, past = self._write([[token] for token in tokens], context, past)
            return logits[:, 0]

        replies = sampled(
            advance([0], [self._start]), advance, count, sampling, seed,
            end=self.prompts.end, unspoken=self._unspoken,
        )  # fmt: skip
        return replies, positive_chance

    def nll(self, prompt: list[int], replies: Sequence[list[int]]) -> tuple[list[float], float]:
        context, positive_chance = self._read(prompt)
        width = max(map(len, replies))
        ids = [[self._start, *reply, *[0] * width][:width] for reply in replies]
        return [*map(nats_of, replies, self._write(ids, context, [])[0])], positive_chance

    def emotion(self, prompt: list[int]) -> str | None:
        if not (names := self.prompts.settings.emotions):
            return None
        (logits,) = self._reader.run(["emotion"], _reader_inputs(prompt))
        return names[int(logits.argmax())]
