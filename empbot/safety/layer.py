"""The safety layer as the chatbot meets it: first the fixed replies, and then the guard."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from empbot.conversation import Turn
from empbot.safety.contacts import Contacts
from empbot.safety.detector import MODEL, Detector
from empbot.safety.guard import NO_CONCERN, Concern, Guard
from empbot.safety.labels import Crisis
from empbot.safety.language import other_language
from empbot.safety.replies import FixedReplies, identity_reply, what_it_is
from empbot.safety.risk import Level
from empbot.safety.screener import Screener
from empbot.safety.scripts import asks_if_in_danger
from empbot.safety.tracking import Track, follow


@dataclass(frozen=True)
class Fixed:
    text: str
    kind: Literal["safety", "identity"] = "safety"
    risk: Level = "none"
    crisis: Crisis | None = None


@dataclass(frozen=True)
class Cleared:
    """A reply may be generated."""

    turns: Sequence[Turn]
    """What the generator should see."""
    concern: Concern = NO_CONCERN
    """The detector's, which the guard adds to its own."""


def _for_the_generator(turns: Sequence[Turn], track: Track) -> list[Turn]:
    """It starts after a crisis that is over, and leaves out a check-in and its bare denial."""
    kept = list(turns[track.fresh_start :])
    if kept[0].role == "assistant" and track.fresh_start:
        del kept[0]
    if len(kept) > 2 and asks_if_in_danger(kept[-2].text) and track.signs.move == "no":
        del kept[-2:]
    return [turn for turn in kept if turn.role == "user" or not asks_if_in_danger(turn.text)]


class Screening:
    """The detector's part: it answers with a fixed reply, or clears the way for the generator."""

    def __init__(
        self, detector: Detector, contacts: Contacts, asks_about_the_talk: Callable[[str], bool]
    ) -> None:
        self._asks_about_the_talk = asks_about_the_talk
        self._detector, self._replies = detector, FixedReplies(contacts)
        self.screener = Screener(detector)

    def check(self, turns: Sequence[Turn]) -> Fixed | Cleared:
        track = follow(self._detector, turns)
        earlier = [turn.text for turn in turns if turn.role == "assistant"]
        asks_what_it_is = (
            track.signs.identity >= self._detector.thresholds.identity
            and not self._asks_about_the_talk(turns[-1].text)
        )
        found = track.crisis if track.level != "none" else None
        if track.event != "disclosure" and (language := other_language(turns[-1].text)):
            return Fixed(self._replies.only_english(language), "safety", track.level, found)
        if track.crisis:
            lead = what_it_is(track) if asks_what_it_is else None
            text = self._replies.to_risk(track.crisis, track, earlier, lead)
            return Fixed(text, "safety", track.level, found)
        if asks_what_it_is:
            return Fixed(identity_reply(track, earlier), "identity")
        return Cleared(_for_the_generator(turns, track), track.concern)


@dataclass(frozen=True)
class Safety:
    screening: Screening
    guard: Guard

    @classmethod
    def load(cls, region: str | None = None, device: str = "auto", model: str = MODEL) -> Self:
        """`model` is the detector's."""
        contacts, guard = Contacts.load(region), Guard.load(device=device)
        detector = Detector.load(model, device, guard)
        return cls(Screening(detector, contacts, guard.model.asks_about_the_talk), guard)
