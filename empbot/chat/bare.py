"""A generator with no safety layer and no guard. It is for measuring, never for people."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from empbot.chat.candidates import sample_replies
from empbot.chat.choosing import best_reply
from empbot.chat.reply import Reply
from empbot.conversation import Turn
from empbot.models.engine import ReplyModel, Sampling
from empbot.scoring.critic import Critic


@dataclass(frozen=True)
class BareGenerator:
    generator: ReplyModel
    ranker: Callable[[], Critic]
    """Called only when there is a choice to make."""
    sampling: Sampling | None

    def reply(self, turns: Sequence[Turn], *, seed: int | None, candidates: int) -> Reply:
        choosing = self.generator.prompts.settings.choosing
        count = choosing.drawn_of(candidates)
        samples, positive = sample_replies(self.generator, turns, count, seed, self.sampling)
        if len(samples) == 1:
            return Reply(next(iter(samples)), "generated")
        said_before = [turn.text for turn in turns if turn.role == "assistant"]
        return best_reply(self.ranker(), samples, positive, turns, said_before, choosing)
