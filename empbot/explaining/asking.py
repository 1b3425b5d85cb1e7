"""Asking a language model which emotions a text shows, and reading its answer."""

import re
from collections.abc import Sequence
from typing import Protocol

from empbot.errors import EmpbotError
from empbot.explaining.result import Explanation

DEFAULT_LLM = "HuggingFaceTB/SmolLM2-360M-Instruct"
LABELS_LEAD, REASON_LEAD = "Emotions:", "Reason:"
_ATTEMPTS = 3
_ANSWER = re.compile(
    r"emotions?\W{0,4}:(?P<labels>.*?)(?:reason|explanation)\W{0,4}:(?P<reason>.*)",
    re.IGNORECASE | re.DOTALL,
)
_THOUGHTS = re.compile(r"<think>.*?</think>", re.DOTALL)


class LanguageModel(Protocol):
    def answer(self, prompt: str, labels: Sequence[str]) -> str: ...


def prompt_for(text: str, labels: Sequence[str]) -> str:
    return (
        f"Which emotions does the writer of the text below show? Choose from: {', '.join(labels)}."
        f"\nAnswer in two lines:\n{LABELS_LEAD} the emotions, the strongest first"
        f"\n{REASON_LEAD} one sentence that points to the words that show it"
        f'\n\nText: "{" ".join(text.split())}"'
    )


def parse_answer(answer: str, labels: Sequence[str]) -> tuple[tuple[str, ...], str] | None:
    """The known labels in the order given, and the reason. None if either is missing."""
    if not (match := _ANSWER.search(_THOUGHTS.sub("", answer))):
        return None
    places = {
        label: found.start()
        for label in labels
        if (found := re.search(rf"(?<!\w){re.escape(label)}(?!\w)", match["labels"], re.IGNORECASE))
    }
    lines = match["reason"].strip("* \n").splitlines()
    reason = "".join(filter(str.isprintable, lines[0])).strip() if lines else ""
    return (tuple(sorted(places, key=places.__getitem__)), reason) if places and reason else None


def ask(model: LanguageModel, text: str, labels: Sequence[str]) -> Explanation:
    prompt = prompt_for(text, labels)
    for attempt in range(_ATTEMPTS):
        reminder = "\n\nUse exactly those two lines, and only listed emotions." * bool(attempt)
        if parsed := parse_answer(answer := model.answer(prompt + reminder, labels), labels):
            found, reason = parsed
            return Explanation(text, "llm", found[0], explanation=reason, labels=found)
    raise EmpbotError(
        f"the language model named no listed emotion with a reason in {_ATTEMPTS} tries;"
        f" it last said {answer[:80]!r}"
    )
