"""Runs a converted decoder-only generator.

A prompt and all its replies lie in one row of keys and values, and a mask keeps the replies from
seeing each other. So the prompt is neither read nor copied again for each, and the next turn reads
only what is new.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from empbot.models.chat_prompts import ChatPrompts
from empbot.models.engine import Sample, Sampling
from empbot.models.fast.sampling import Floats, nats_of, sampled
from empbot.models.fast.session import buffer, open_session, thread_count
from empbot.models.prompts import GeneratorSettings, Prompts
from empbot.models.vocabulary import Vocabulary

KEPT_SECONDS = 600
"""How long the last conversation stays in memory, for its next turn."""
_ROOM_FOR_REPLIES = 512
_HIDDEN = -1e9


class _Outputs(NamedTuple):
    logits: Floats
    polarity: Floats
    emotion: Floats = np.empty(0, np.float32)


class _Past:
    """Each layer's keys and values, and the pieces of a prompt that they begin with."""

    def __init__(self, shape: Sequence[int], capacity: int) -> None:
        count, heads, size = shape
        self.capacity = capacity
        self.buffers = [buffer(1, heads, capacity, size) for _ in range(count)]
        self.pieces: list[list[int]] = []


class FastDecoder:
    def __init__(self, folder: Path, settings: GeneratorSettings) -> None:
        self._prompts = ChatPrompts(Vocabulary.read(folder), settings)
        self.prompts: Prompts = self._prompts
        self._session = open_session(folder / "decoder.onnx", thread_count())
        self._outputs = _Outputs._fields[: 3 if settings.emotions else 2]
        with np.load(folder / "ids.npz") as ids:
            self._unspoken, self._shape = ids["unspoken"], ids["past_shape"]
        self._turn = threading.Lock()
        self._kept: list[_Past] = []
        self._forgetting: threading.Timer | None = None

    @contextmanager
    def _past(self, tokens: int) -> Iterator[_Past]:
        """One of the usual size is kept for a while. A larger one is made for a single use."""
        usual = self.prompts.settings.context_tokens + _ROOM_FOR_REPLIES
        with self._turn:
            if self._forgetting:
                self._forgetting.cancel()
            past = next(iter(self._kept), None)
            if not past or past.capacity < tokens:
                past = _Past(self._shape, max(usual, tokens))
            self._kept.clear()
            yield past
            if past.capacity == usual:
                self._kept.append(past)
                self._forgetting = threading.Timer(KEPT_SECONDS, self._kept.clear)
                self._forgetting.daemon = True
                self._forgetting.start()

    def _run(
        self, past: _Past, ids: list[int], seen: NDArray[np.bool_], wanted: range, start: int = 0
    ) -> _Outputs:
        """`seen` has a row for each new token, which marks it and the tokens that lead to it."""
        total = seen.shape[1]
        inputs = {
            "ids": np.array([ids], np.int64),
            "positions": seen.sum(1, dtype=np.int64)[None] - 1,
            "bias": np.where(seen, 0, _HIDDEN).astype(np.float32)[None, None],
            "wanted": np.array(wanted, np.int64),
            "start": np.array([start], np.int64),
            "last": np.array([total - 1], np.int32),
            "total": np.array([total], np.int32),
        }
        binding = self._session.io_binding()
        for name, value in inputs.items():
            binding.bind_cpu_input(name, value)
        for name in self._outputs:
            binding.bind_output(name)
        for index, rows in enumerate(past.buffers):
            binding.bind_ortvalue_input(f"past.{index}", rows)
            binding.bind_ortvalue_output(f"present.{index}", rows)
        self._session.run_with_iobinding(binding)
        outputs = binding.get_outputs()[: len(self._outputs)]
        return _Outputs(*(value.numpy()[0].copy() for value in outputs))

    def _read(self, past: _Past, prompt: list[int]) -> _Outputs:
        """Always in the same pieces, so that what was kept changes no rounding, and so no reply."""
        pieces, message = self._prompts.pieces(prompt), self._prompts.message_start(prompt)
        pairs = zip(past.pieces, pieces[:-1], strict=False)
        past.pieces = [piece for piece, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        for piece in pieces[len(past.pieces) :]:
            before, new = sum(map(len, past.pieces)), len(piece)
            seen = np.tri(new, before + new, before, dtype=bool)
            start = min(max(0, message - before), new - 1)
            outputs = self._run(past, piece, seen, range(new - 1, new), start)
            past.pieces.append(piece)
        return outputs

    def sample(
        self, prompt: list[int], count: int, sampling: Sampling, seed: int | None
    ) -> tuple[list[Sample], float]:
        seen = np.ones((1, len(prompt)), bool)

        def advance(rows: list[int], tokens: list[int]) -> Floats:
            nonlocal seen
            seen = np.hstack([seen[rows], np.eye(len(rows), dtype=bool)])
            return self._run(past, tokens, seen, range(len(rows))).logits

        with self._past(len(prompt) + count * sampling.max_tokens) as past:
            read = self._read(past, prompt)
            replies = sampled(
                read.logits, advance, count, sampling, seed,
                end=self.prompts.end, unspoken=self._unspoken,
            )  # fmt: skip
        return replies, float(read.polarity[1])

    def nll(self, prompt: list[int], replies: Sequence[list[int]]) -> tuple[list[float], float]:
        losses = []
        with self._past(len(prompt) + max(map(len, replies))) as past:
            read = self._read(past, prompt)
            for reply in replies:
                seen = np.tri(len(reply), len(prompt) + len(reply), len(prompt), dtype=bool)
                later = self._run(past, reply, seen, range(len(reply))).logits
                losses.append(nats_of(reply, np.vstack([read.logits, later])))
        return losses, float(read.polarity[1])

    def emotion(self, prompt: list[int]) -> str | None:
        if not (names := self.prompts.settings.emotions):
            return None
        with self._past(len(prompt)) as past:
            return names[int(np.argmax(self._read(past, prompt).emotion))]
