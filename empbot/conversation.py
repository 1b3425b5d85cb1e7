"""The data types that every reader yields and everything else consumes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

Role = Literal["user", "assistant"]


@dataclass(frozen=True)
class Turn:
    role: Role
    text: str
    is_target: bool = True
    """False for a helper's turn that is context only: neither learnt nor scored."""
    speaker: str | None = None
    """The name or role that the file gives."""
    start: float | None = None
    end: float | None = None
    """Seconds into the recording. Where a file gives only starts, the next turn's start."""
    duration: float | None = None
    """Seconds of speech: `end - start`, less the pauses between the cues that were merged."""

    @property
    def is_reply(self) -> bool:
        return self.role == "assistant" and self.is_target


@dataclass(frozen=True)
class Exchange:
    """One helper turn and all that came before it."""

    id: str
    context: tuple[Turn, ...]
    reply: str
    emotion: str | None = None

    @property
    def context_texts(self) -> tuple[str, ...]:
        return tuple(turn.text for turn in self.context)


@dataclass(frozen=True)
class Conversation:
    id: str
    turns: tuple[Turn, ...]
    emotion: str | None = None

    def exchanges(self, context_turns: int | None = None) -> Iterator[Exchange]:
        """Each helper turn. Its id ends in the turn's position, counted from 1."""
        for index, turn in enumerate(self.turns):
            if turn.is_reply:
                first = 0 if context_turns is None else max(0, index - context_turns)
                context = self.turns[first:index]
                yield Exchange(f"{self.id}:{index + 1}", context, turn.text, self.emotion)


def alternating(texts: Sequence[str]) -> tuple[Turn, ...]:
    """Gives roles to plain strings, of which the last is the user's."""
    return tuple(
        Turn("user" if (len(texts) - index) % 2 else "assistant", text)
        for index, text in enumerate(texts)
    )
