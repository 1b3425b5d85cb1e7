"""Gets the larger chatbot ready in the background, while a smaller one answers."""

import os
from collections.abc import Callable
from threading import Thread

from empbot.chat.chatbot import DEFAULT_MODEL, Chatbot
from empbot.chat.large import FAILURES, LARGE_MODEL, large_steps, why_smaller
from empbot.models.preparing import Step, status


class Offer:
    """The work starts with its `with` block, which is the last thing that the program does."""

    bot: Chatbot | None = None

    def __init__(self, smaller: Chatbot, device: str, say: Callable[[str], None]) -> None:
        self._steps: list[Step] = []
        self._failure = ""
        self._thread = Thread(target=self._prepare, args=(smaller, device, say), daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        if self._thread.is_alive():
            os._exit(0)  # Python would wait for the download, which a later start resumes.

    def _prepare(self, smaller: Chatbot, device: str, say: Callable[[str], None]) -> None:
        try:
            self._steps = large_steps(device)
            if self._steps:
                say(f"{self.note} `--model {DEFAULT_MODEL}` does without it.")
            for step in self._steps:
                step.run()
            self.bot = smaller._with_model(LARGE_MODEL, device)
            say(f"{LARGE_MODEL} is ready. The page can switch between it and {DEFAULT_MODEL}.")
        except FAILURES as error:
            self._failure = why_smaller(error)
            say(self._failure)

    @property
    def is_coming(self) -> bool:
        return not (self.bot or self._failure)

    @property
    def note(self) -> str:
        """Why the smaller one is answering, if it is."""
        if not self.is_coming:
            return self._failure
        step = next((step for step in self._steps if not step.ended), None)
        doing = f" {status(step, self._steps)}." if step else ""
        return f"Using {DEFAULT_MODEL} while {LARGE_MODEL} is made ready.{doing}"
