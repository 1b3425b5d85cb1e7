"""A decoder-only generator's input and targets, laid out by its base model's chat template."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby, pairwise, zip_longest
from typing import Any

from jinja2 import TemplateError

from empbot.conversation import Turn
from empbot.errors import EmpbotError, first_line
from empbot.models.prompts import ChatFormat, GeneratorSettings, Prompts
from empbot.models.vocabulary import Vocabulary
from empbot.text import normalise

_SLOT = "EMPBOTSLOT"
_BRACKETS = str.maketrans("[]", "()")
_LEAST_MESSAGE_TOKENS = 8


def _spelled(text: str) -> str:
    """Templates mark turns with "<", "[" or a new line, and none of them survives this."""
    return normalise(text).translate(_BRACKETS)


def chat_format_of(tokenizer: Any, system_prompt: str) -> ChatFormat:
    """The template is rendered once, around empty slots, so that it never sees typed text."""
    name = tokenizer.name_or_path
    if not tokenizer.chat_template:
        raise EmpbotError(
            f"{name} is not a sequence-to-sequence model, and has no chat template;"
            " use its instruct version"
        )
    messages = [{"role": "system", "content": system_prompt}] if system_prompt else []
    messages += [{"role": role, "content": _SLOT} for role in ("user", "assistant", "user")]
    try:
        opening, _, after_reply, before_reply = tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        ).split(_SLOT)
    except (TemplateError, ValueError) as error:
        raise EmpbotError(
            f"cannot use the chat template of {name} ({first_line(error)});"
            ' if it takes no system message, set system_prompt to ""'
        ) from error
    control = tuple(token for token in tokenizer.get_added_vocab() if token.strip())
    has_control = re.search("|".join(map(re.escape, control)), before_reply)
    if not has_control and _spelled(before_reply) == before_reply.strip(" "):
        raise EmpbotError(f"the chat template of {name} marks turns in words that a user can type")
    if after_reply.lstrip().startswith(control):
        after_reply = after_reply.lstrip()
    else:
        after_reply = tokenizer.eos_token + after_reply
    return ChatFormat(opening=opening, before_reply=before_reply, after_reply=after_reply)


def _rounds(turns: Sequence[Turn]) -> Iterator[tuple[str, str]]:
    """Each message with its reply. Templates want the user first and last, and no side twice."""
    from_user = dropwhile(lambda turn: turn.role != "user", turns)
    texts = [" ".join(t.text for t in run) for _, run in groupby(from_user, lambda t: t.role)]
    return zip_longest(texts[::2], [*texts[1::2], ""], fillvalue="")


class ChatPrompts(Prompts):
    def __init__(self, vocabulary: Vocabulary, settings: GeneratorSettings) -> None:
        layout = settings.chat_format
        assert layout is not None
        self.vocabulary, self.settings = vocabulary, settings
        self._control = vocabulary.control_ids()
        self._opening = vocabulary.ids(layout.opening)
        self._before_reply = vocabulary.ids(layout.before_reply)
        self._after_reply = vocabulary.ids(layout.after_reply)
        self.end = self._after_reply[0]
        self._room = settings.context_tokens - len(self._opening)
        if (short := _LEAST_MESSAGE_TOKENS + len(self._before_reply) - self._room) > 0:
            raise EmpbotError(
                f"context_tokens must be at least {settings.context_tokens + short},"
                " to hold the system prompt and a message"
            )

    def _ids(self, text: str) -> list[int]:
        return [t for t in self.vocabulary.ids(_spelled(text)) if t not in self._control]

    def _fits(self, parts: Sequence[list[int]], turns: int, share: float = 1.0) -> bool:
        tokens = sum(map(len, parts))
        return tokens <= share * self._room and turns <= share * self.settings.context_turns

    def _history(self, rounds: list[list[int]], asked: list[int]) -> list[list[int]]:
        """Past a limit it falls to half, so that the next few prompts share their beginning."""
        share = 1.0
        while rounds and not (
            self._fits([*rounds, asked], 2 * len(rounds) + 1)
            and self._fits(rounds, 2 * len(rounds), share)
        ):
            rounds, share = rounds[1:], 0.5
        return rounds

    def prompt_ids(self, turns: Sequence[Turn]) -> list[int]:
        """The end of a long message survives."""
        rounds: list[list[int]] = []
        for message, reply in _rounds(turns):
            asked = [*self._ids(message), *self._before_reply][-self._room :]
            history = self._history(rounds, asked)
            rounds = [*history, [*asked, *self._ids(reply), *self._after_reply]]
        return [*self._opening, *(token for each in history for token in each), *asked]

    def message_start(self, prompt: list[int]) -> int:
        """Where the user's last message begins."""
        marker, first = self._after_reply, len(self._opening)
        places = range(len(prompt) - len(self._before_reply), first + len(marker) - 1, -1)
        return next((at for at in places if prompt[at - len(marker) : at] == marker), first)

    def pieces(self, prompt: list[int]) -> list[list[int]]:
        """The prompt, cut after its opening and wherever an earlier prompt could have ended."""
        marker, first = self._before_reply, len(self._opening)
        places = range(first + len(marker), len(prompt))
        ends = [at for at in places if prompt[at - len(marker) : at] == marker]
        return [prompt[a:b] for a, b in pairwise([0, first, *ends, len(prompt)]) if a < b]
