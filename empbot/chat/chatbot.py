"""The chatbot behind every interface."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from empbot.chat.candidates import sample_replies
from empbot.chat.detector import Detector
from empbot.chat.identity import identity_reply
from empbot.chat.ranking import ranked
from empbot.chat.reply import Reply
from empbot.chat.safety import Safety
from empbot.conversation import Turn, alternating
from empbot.errors import EmpbotError
from empbot.models.checkpoint import Checkpoint
from empbot.models.engine import ReplyModel, load_generator
from empbot.scoring.critic import Critic

DEFAULT_MODEL = "chat"
_CLEAR_SENTIMENT = 0.7


def _turns(messages: str | Sequence[str] | Sequence[Turn]) -> Sequence[Turn]:
    items = [messages] if isinstance(messages, str) else messages
    if not isinstance(items, Sequence) or not items:
        raise EmpbotError("messages must be a string, or a list of strings that is not empty")
    turns: Sequence[Turn] = [item for item in items if isinstance(item, Turn)] or alternating(
        [item for item in items if isinstance(item, str)]
    )
    if len(turns) != len(items):
        raise EmpbotError("each message must be a string")
    if not turns[-1].text.strip():
        raise EmpbotError("the message is empty")
    return turns


def _sentiment(positive_chance: float) -> Literal["positive", "negative", "unclear"]:
    if positive_chance >= _CLEAR_SENTIMENT:
        return "positive"
    return "negative" if 1 - positive_chance >= _CLEAR_SENTIMENT else "unclear"


class Chatbot:
    """Make one with `Chatbot.load`. It keeps no history, so threads and users may share it."""

    def __init__(self, generator: ReplyModel, critic: Critic, safety: Safety) -> None:
        self._generator, self._critic, self._safety = generator, critic, safety

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        *,
        critic: str | Path | Critic = "critic",
        region: str | None = None,
        device: str = "auto",
    ) -> Self:
        """Each model is a shipped name, a folder or a hub id. `region` is a country code."""
        checkpoint = Checkpoint.open(DEFAULT_MODEL if model is None else model, "generator")
        safety = Safety(Detector.load(device), region)
        generator = load_generator(checkpoint, device)
        ranker = critic if isinstance(critic, Critic) else Critic.load(critic, device=device)
        return cls(generator, ranker, safety)

    def reply(
        self,
        messages: str | Sequence[str] | Sequence[Turn],
        *,
        seed: int | None = None,
        candidates: int = 8,
    ) -> Reply:
        """`messages` alternate between the two sides, oldest first, and the user's is last."""
        if candidates < 1:
            raise EmpbotError("candidates must be 1 or more")
        turns = _turns(messages)
        said_before = [turn.text for turn in turns if turn.role == "assistant"]
        if text := self._safety.reply([turn.text for turn in turns if turn.role == "user"]):
            return Reply(text, "safety")
        if text := identity_reply(turns[-1].text, said_before):
            return Reply(text, "identity")
        drafts, positive_chance = sample_replies(self._generator, turns, candidates, seed)
        scores = self._critic.score_many(drafts, [[turn.text for turn in turns]] * len(drafts))
        sentiment = _sentiment(positive_chance)
        best, *others = ranked(
            drafts, scores, said_before, unsure=sentiment == "unclear", message=turns[-1].text
        )
        return Reply(best.text, "generated", best.score, sentiment, (best, *others))
