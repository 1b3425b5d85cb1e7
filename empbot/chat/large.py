"""The larger shipped chatbot, and whether this machine can run it."""

import psutil

from empbot.chat.chatbot import DEFAULT_MODEL
from empbot.errors import EmpbotError
from empbot.models.checkpoint import Checkpoint
from empbot.models.fast.cache import is_converted
from empbot.models.loading import wants_fast_path
from empbot.models.preparing import Step, steps_for

LARGE_MODEL = "chat-large"
IS_DEFAULT = False
"""Whether it answers those who chose no model. It still cheers harm too often: docs/results.md."""
FAILURES = (EmpbotError, MemoryError, RuntimeError)
"""What fetching or loading it can raise. The last is torch's, for a GPU that is too small."""
_GIGABYTES = {"converted": 3.5, "converting": 6.0, "torch": 8.0}


def large_steps(device: str) -> list[Step]:
    """What is still to download and convert. An error says why it would not run here."""
    if device == "cpu-fp32":
        raise EmpbotError("it is too slow on cpu-fp32")
    checkpoint = Checkpoint.open(LARGE_MODEL, "generator")
    state = "converted" if is_converted(checkpoint) else "converting"
    needed = _GIGABYTES[state if wants_fast_path(device) else "torch"]
    if (free := psutil.virtual_memory().available / 1e9) < needed:
        raise EmpbotError(f"it needs {needed:g} GB of free memory, and there is {free:.1f} GB")
    return steps_for([checkpoint], device)


def why_smaller(error: Exception) -> str:
    cause = str(error).partition("\n")[0].partition(" (")[0] or "memory ran out"
    return f"Using {DEFAULT_MODEL}, since {LARGE_MODEL} is not available: {cause}."
