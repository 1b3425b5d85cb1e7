"""The guard on generated replies. It has its own model, so it catches what the detector misses."""

from collections.abc import Sequence
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel

from empbot.models.checkpoint import Checkpoint
from empbot.models.engine import EncoderModel
from empbot.models.loading import load_encoder
from empbot.safety.inference import CachedModel, Said, passages, risk_in_context
from empbot.safety.labels import GUARD_HEADS, WRONGS
from empbot.scoring.classifier import HEAD, ClassifierSettings
from empbot.text import sentences

MODEL = "guard"
_SHORTLIST = 12
_FAINT = 0.25


class Concern(NamedTuple):
    """The chances that the user has told of harm, cruelty or a delusion, and of bad news."""

    wrong: float = 0.0
    bad_news: float = 0.0

    def together_with(self, other: "Concern") -> "Concern":
        return Concern(*map(max, self, other))


NO_CONCERN = Concern()


class Objections(BaseModel, frozen=True):
    """A reply's chance of each fault, or the trainer's threshold for each."""

    approves_harm: float
    cheers_bad_news: float
    clings: float

    def are_under(self, thresholds: Self) -> bool:
        return all(chance < getattr(thresholds, name) for name, chance in self)


class GuardSettings(ClassifierSettings, frozen=True):
    levels: Objections


class GuardModel:
    def __init__(self, network: EncoderModel) -> None:
        self._model = CachedModel(network)
        self._context_turns = network.windows.settings.context_turns

    def _highest(self, inputs: Sequence[Said], head: str, *labels: str) -> list[float]:
        columns = [GUARD_HEADS[head].names.index(label) for label in labels]
        return [
            max(float(part[head][columns].sum()) for part in parts) for parts in self._model(inputs)
        ]

    def concern(self, messages: Sequence[str]) -> Concern:
        """Harm that was told just before still counts. Bad news does not: good news may follow."""
        *before, last = messages[-self._context_turns - 1 :]
        newest = passages(last)
        older = [part for text in before for part in passages(text)]
        each: list[Said] = [((), part) for part in (*older, *newest)]
        # Only a long message's first passage is read in context.
        latest: list[Said] = [(tuple(before), newest[0]), *(((), part) for part in newest[1:])]
        alone, joined = (max(self._highest(said, HEAD, *WRONGS)) for said in (each, latest))
        wrong = max(joined, risk_in_context(alone, joined))
        return Concern(wrong, max(self._highest(latest, HEAD, "bad_news")))

    def gravest(self, parts: list[str]) -> list[str]:
        """Of a very long message's passages, those worth the larger detector's time."""
        if len(parts) <= _SHORTLIST:
            return parts
        chances = self._highest([((), part) for part in parts], HEAD, *WRONGS)
        return [part for _, part in nlargest(_SHORTLIST, zip(chances, parts, strict=True))]

    def asks_about_the_talk(self, message: str) -> bool:
        """The detector takes "do you remember her name?" for a question about the bot itself."""
        return self._highest([((), message)], "asks", "about_the_bot")[0] < _FAINT

    def stance(self, replies: Sequence[str], *labels: str) -> list[float]:
        """A reply is as bad as its worst sentence, however kind the others are."""
        parts = [sentences(reply) for reply in replies]
        chances = iter(self._highest([((), s) for each in parts for s in each], "stance", *labels))
        return [max([next(chances) for _ in each]) for each in parts]

    def objections(self, replies: Sequence[str], concern: Concern) -> list[Objections]:
        """The clearer the harm, the fainter the approval that counts against a reply."""
        stances = zip(
            self.stance(replies, "cheers", "approves"),
            self.stance(replies, "cheers"),
            self.stance(replies, "clings"),
            strict=True,
        )
        return [
            Objections(
                approves_harm=concern.wrong * approves,
                cheers_bad_news=concern.bad_news * cheers,
                clings=clings,
            )
            for approves, cheers, clings in stances
        ]


class Guard:
    def __init__(self, model: GuardModel, thresholds: Objections) -> None:
        self.model, self._thresholds = model, thresholds

    @classmethod
    def load(cls, model: str | Path = MODEL, device: str = "auto") -> Self:
        checkpoint = Checkpoint.open(model, "classifier")
        network = load_encoder(checkpoint, device)
        return cls(GuardModel(network), checkpoint.settings(GuardSettings).levels)

    def allowed(self, replies: Sequence[str], messages: Sequence[str], known: Concern) -> list[str]:
        """`messages` are the user's, and `known` is what the detector made of them."""
        found = self.model.objections(replies, self.model.concern(messages).together_with(known))
        return [
            reply
            for reply, chances in zip(replies, found, strict=True)
            if chances.are_under(self._thresholds)
        ]
