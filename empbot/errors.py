"""The error that users see."""


class EmpbotError(Exception):
    """A problem that the user can fix. Its message is one line that names the cause."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:200] if lines else type(error).__name__
