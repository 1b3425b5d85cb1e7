"""Runs a converted encoder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from empbot.models.engine import Logits
from empbot.models.fast.session import open_session, thread_count
from empbot.models.vocabulary import Vocabulary
from empbot.models.windows import EncoderSettings, Window, Windows

_BATCH_TOKENS = 256


def _batches(windows: Sequence[Window]) -> Iterator[list[int]]:
    """Only equal lengths go together. With no padding, a result is the same in any company."""
    by_length = defaultdict(list)
    for index, window in enumerate(windows):
        by_length[len(window.input_ids)].append(index)
    for length, indices in sorted(by_length.items(), reverse=True):
        size = max(1, _BATCH_TOKENS // length)
        yield from (indices[start : start + size] for start in range(0, len(indices), size))


class FastEncoder:
    def __init__(self, folder: Path, settings: EncoderSettings) -> None:
        self.windows = Windows(Vocabulary.read(folder), settings)
        # A batch for each core beats dividing each of a batch's many small operations.
        self._session = open_session(folder / "encoder.onnx", threads=1)

    def _run(self, windows: Sequence[Window]) -> list[Logits]:
        in_reply = np.array([window.reply_mask for window in windows], np.float32)
        masks = np.stack([1 - in_reply, in_reply], axis=1)
        inputs = {
            "input_ids": np.array([window.input_ids for window in windows], np.int64),
            "shares": masks / masks.sum(2, keepdims=True),
        }
        heads = self.windows.settings.heads
        outputs = self._session.run([f"head.{name}" for name in heads], inputs)
        return [dict(zip(heads, rows, strict=True)) for rows in zip(*outputs, strict=True)]

    def logits(self, windows: Sequence[Window]) -> list[Logits]:
        batches = list(_batches(windows))
        found: dict[int, Logits] = {}
        with ThreadPoolExecutor(thread_count()) as pool:
            results = pool.map(self._run, ([windows[i] for i in batch] for batch in batches))
            for batch, rows in zip(batches, results, strict=True):
                found.update(zip(batch, rows, strict=True))
        return [found[index] for index in range(len(windows))]
