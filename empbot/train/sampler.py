"""The order of examples: little padding, and the same steps however a batch is divided."""

import math
import random
from collections.abc import Iterator, Sequence

from torch.utils.data import Sampler

Shape = tuple[int, int]
"""An example's input and target lengths."""


def _chunks(items: list[int], size: int) -> list[list[int]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def alike_groups(indices: list[int], shapes: Sequence[Shape], size: int) -> list[list[int]]:
    """Groups of `size` whose members are alike in both lengths. Only the last can be short."""
    by_input = sorted(indices, key=lambda index: shapes[index][0])
    strip = size * max(1, math.isqrt(len(indices) // size))
    return [
        group
        for members in _chunks(by_input, strip)
        for group in _chunks(sorted(members, key=lambda index: shapes[index][1]), size)
    ]


class StepSampler(Sampler[int]):
    """Each step is two groups of about equal cost, so that two processes finish together."""

    def __init__(self, shapes: Sequence[Shape], step_size: int, seed: int) -> None:
        self.shapes, self.step_size, self.seed = shapes, step_size, seed
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.shapes)

    def _cost(self, group: list[int]) -> int:
        return sum(map(max, zip(*(self.shapes[index] for index in group), strict=True)))

    def __iter__(self) -> Iterator[int]:
        rng = random.Random(f"{self.seed}:{self.epoch}")
        indices = rng.sample(range(len(self)), len(self))
        whole = len(self) - len(self) % self.step_size
        size = self.step_size if self.step_size % 2 else self.step_size // 2
        groups = alike_groups(indices[:whole], self.shapes, size)
        rng.shuffle(groups)
        groups.sort(key=self._cost)
        steps = _chunks([index for group in groups for index in group], self.step_size)
        rng.shuffle(steps)
        for step in (*steps, indices[whole:]):
            yield from step
