"""The models that the page and the API share, and the limits of both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from empbot.chat import large
from empbot.chat.chatbot import DEFAULT_MODEL, Chatbot
from empbot.chat.reply import Reply
from empbot.conversation import Turn
from empbot.safety.contacts import Contacts
from empbot.scoring.critic import Critic
from empbot.scoring.emotions import EmotionClassifier
from empbot.web.offer import Offer

MOST_CHARACTERS = 50_000
"""In one message."""
WAITING = 32
"""The most requests in a queue."""


@dataclass(frozen=True)
class Models:
    bot: Chatbot
    critic: Critic
    emotions: EmotionClassifier
    name: str = DEFAULT_MODEL
    candidates: int = 8
    links: Mapping[str, str] = field(default_factory=dict)
    """The texts that are links in a safety reply, each with its address."""
    offer: Offer | None = None

    @classmethod
    def load(
        cls,
        model: str | None = None,
        critic: str = "critic",
        candidates: int = 8,
        region: str | None = None,
        device: str = "auto",
    ) -> Self:
        judge = Critic.load(critic, device=device)
        bot = Chatbot.load(model, critic=judge, region=region, device=device)
        name = Path(model or DEFAULT_MODEL).name
        links = Contacts.load(region).links()
        return cls(bot, judge, EmotionClassifier.load(device=device), name, candidates, links)

    def served(self) -> dict[str, Chatbot]:
        """The chatbots that are ready, by name. The first is the default."""
        own = {self.name: self.bot}
        offered = {large.LARGE_MODEL: self.offer.bot} if self.offer and self.offer.bot else {}
        return offered | own if large.IS_DEFAULT else own | offered

    def answering_as(self, name: object) -> Self:
        """With the chatbot of that name, or else with the default."""
        served = self.served()
        chosen = next((each for each in served if each == name), next(iter(served)))
        return replace(self, bot=served[chosen], name=chosen)

    def reply(self, turns: Sequence[Turn], seed: int | None = None) -> Reply:
        return self.bot.reply(turns, seed=seed, candidates=self.candidates)
