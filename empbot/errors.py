"""The errors that users see."""

from collections.abc import Iterable
from itertools import islice


class EmpbotError(Exception):
    """A problem that the user can fix. Its message is one line that names the cause."""


class HelperNeededError(EmpbotError):
    """The file does not show who the helper is. One of `speakers` must be named."""

    def __init__(self, message: str, speakers: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.speakers = speakers


def listed(names: Iterable[str], most: int = 30) -> str:
    """Names from a user's file, quoted and cut down to fit in one line."""
    shown = [repr(name[:60]) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (" and more" if len(shown) > most else "")


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:200] if lines else type(error).__name__
