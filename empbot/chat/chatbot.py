"""The chatbot behind every interface."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from empbot.chat.candidates import sample_replies
from empbot.chat.choosing import best_reply
from empbot.chat.reply import Reply
from empbot.conversation import Messages, as_turns
from empbot.errors import EmpbotError
from empbot.models.checkpoint import Checkpoint
from empbot.models.engine import ReplyModel, Sample, Sampling
from empbot.models.loading import load_generator
from empbot.models.prompts import Choosing
from empbot.safety.layer import Cleared, Fixed, Safety
from empbot.safety.replies import neutral_question
from empbot.safety.screener import Screener
from empbot.scoring.critic import Critic

DEFAULT_MODEL = "chat"
_SECOND_DRAW = 8


class Chatbot:
    """Make one with `Chatbot.load`. Each call has its own history, so threads may share it."""

    def __init__(
        self,
        generator: ReplyModel,
        critic: Critic,
        safety: Safety,
        sampling: Sampling | None = None,
    ) -> None:
        self._generator, self._critic, self._safety = generator, critic, safety
        self._sampling = sampling
        self._choosing = generator.prompts.settings.choosing if generator else Choosing()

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
        safety = Safety.load(region, device)
        generator = load_generator(checkpoint, device)
        ranker = critic if isinstance(critic, Critic) else Critic.load(critic, device=device)
        return cls(generator, ranker, safety)

    def _with_model(self, model: str, device: str) -> Self:
        """Another chatbot, which shares this one's critic and safety models."""
        generator = load_generator(Checkpoint.open(model, "generator"), device)
        return type(self)(generator, self._critic, self._safety)

    @property
    def screener(self) -> Screener:
        """It shares this chatbot's detector."""
        return self._safety.screening.screener

    def reply(
        self,
        messages: Messages,
        *,
        seed: int | None = None,
        candidates: int = 8,
    ) -> Reply:
        """`messages` alternate between the two sides, oldest first, and the user's is last."""
        if candidates < 1:
            raise EmpbotError("candidates must be 1 or more")
        turns = as_turns(messages)
        if not turns or not turns[-1].text.strip():
            raise EmpbotError("the message is empty")
        # Whatever role the last turn was given, it is the one being answered, and so is screened.
        turns = (*turns[:-1], replace(turns[-1], role="user"))
        checked = self._safety.screening.check(turns)
        if isinstance(checked, Fixed):
            return Reply(checked.text, checked.kind, risk=checked.risk, crisis=checked.crisis)
        said_before = [turn.text for turn in turns if turn.role == "assistant"]
        return self._generate(checked, said_before, seed, candidates)

    def _guarded_samples(
        self, cleared: Cleared, seed: int | None, count: int
    ) -> tuple[dict[str, Sample], float]:
        """If the guard allows none, it draws once more, and a slow model then saves nothing."""
        guard, said = self._safety.guard, [t.text for t in cleared.turns if t.role == "user"]
        first = self._choosing.drawn_of(count)
        second_seed = None if seed is None else (seed + 1) % 2**32
        for drawn, draw_seed in ((first, seed), (max(first, _SECOND_DRAW), second_seed)):
            samples, positive = sample_replies(
                self._generator, cleared.turns, drawn, draw_seed, self._sampling
            )
            if allowed := guard.allowed([*samples], said, cleared.concern):
                break
        return {text: samples[text] for text in allowed[:count]}, positive

    def _generate(
        self, cleared: Cleared, said_before: Sequence[str], seed: int | None, candidates: int
    ) -> Reply:
        samples, positive_chance = self._guarded_samples(cleared, seed, candidates)
        if not samples:
            return Reply(neutral_question(said_before), "safety")
        return best_reply(
            self._critic, samples, positive_chance, cleared.turns, said_before, self._choosing
        )
