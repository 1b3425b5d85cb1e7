"""Data goes to standard output or a file; progress and notes go to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from empbot.errors import EmpbotError
from empbot.formats.jsonl import STANDARD_STREAM

Item = TypeVar("Item")


def note(message: str) -> None:
    print(message, file=sys.stderr)


def _bar() -> Progress:
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )


def progress(items: Sequence[Item], label: str) -> Iterable[Item]:
    with _bar() as bar:
        yield from bar.track(items, description=label)


@contextmanager
def progress_callback(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar for work that reports how much is done, and of how much."""
    with _bar() as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def check_output(output: Path, *sources: Path | None, endings: Sequence[str] = (".jsonl",)) -> None:
    """Refuses a bad output before the slow work, not after it."""
    if output == STANDARD_STREAM and ".jsonl" in endings:
        return
    if output.suffix.lower() not in endings:
        raise EmpbotError(
            f"cannot write {output}: the output's name must end in {' or '.join(endings)}"
        )
    if output.is_dir():
        raise EmpbotError(f"cannot write {output}: it is a folder")
    if any(source and output.resolve() == source.resolve() for source in sources):
        raise EmpbotError(f"{output} is also the input; choose another output")
