"""The downloads and conversions that checkpoints still need, and how long they will take."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from empbot.models.checkpoint import Checkpoint
from empbot.models.fast.cache import converted, is_converted
from empbot.models.hub import download_bytes, hub_folder, weights_on_disk
from empbot.models.loading import wants_fast_path

# Seconds for each byte of base weights, until a step of the kind has shown this machine's pace.
_USUAL_PACE = {"download": 1 / 20e6, "convert": 1 / 35e6}


@dataclass
class Step:
    kind: str
    name: str
    size: int
    """The bytes of the base model's weights."""
    work: Callable[["Step"], object]
    done: int = 0
    started: float | None = None
    ended: float | None = None

    def advance(self, size: int) -> None:
        self.done = min(self.size, self.done + size)

    def run(self) -> None:
        self.started = time.monotonic()
        self.work(self)
        self.done, self.ended = self.size, time.monotonic()

    def seconds(self, now: float) -> float:
        return 0 if self.started is None else (self.ended or now) - self.started


def _download(revision: str | None, step: Step) -> None:
    hub_folder(step.name, revision, step.advance)


def _convert(checkpoint: Checkpoint, _: Step) -> None:
    converted(checkpoint)


def steps_for(checkpoints: Sequence[Checkpoint], device: str) -> list[Step]:
    """Empty after the first start. A converted model no longer needs its base model."""
    converts = wants_fast_path(device)
    unready = [each for each in checkpoints if not (converts and is_converted(each))]
    bases = [(each.manifest.base_model, each.manifest.revision_to_load()) for each in unready]
    sizes = {base: weights_on_disk(*base) for base in bases}
    missing = {base: download_bytes(*base) for base, size in sizes.items() if not size}
    steps = [
        Step("download", name, size, partial(_download, revision))
        for (name, revision), size in missing.items()
    ]
    for each, base in zip(unready, bases, strict=True) if converts else ():
        size = (sizes | missing)[base]
        steps.append(Step("convert", each.folder.name, size, partial(_convert, each)))
    return steps


def seconds_left(steps: Sequence[Step], now: float) -> float:
    left = 0.0
    for step in steps:
        measured = [each for each in steps if each.kind == step.kind and each.done]
        pace = (
            sum(each.seconds(now) for each in measured) / sum(each.done for each in measured)
            if measured
            else _USUAL_PACE[step.kind]
        )
        # A conversion reports nothing until it ends, so its time so far stands in.
        spent = 0 if step.done else step.seconds(now)
        left += max(0, (step.size - step.done) * pace - spent)
    return left


def _roughly(seconds: float) -> str:
    if seconds > 90:
        return f"about {round(seconds / 60)} minutes left"
    return f"about {round(seconds / 10) * 10} seconds left" if seconds > 5 else "nearly done"


def status(step: Step, steps: Sequence[Step]) -> str:
    doing = (
        f"downloading {step.name}, {step.done / 1e6:,.0f} of {step.size / 1e6:,.0f} MB"
        if step.kind == "download"
        else f"converting {step.name} for this CPU"
    )
    left = _roughly(seconds_left(steps, time.monotonic()))
    return f"Step {steps.index(step) + 1} of {len(steps)}: {doing}; {left}"
