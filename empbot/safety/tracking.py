"""Follows the risk through a conversation, message by message."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from empbot.conversation import Turn
from empbot.safety.detector import Detector, Signs, says_safe
from empbot.safety.guard import NO_CONCERN, Concern
from empbot.safety.inference import is_read_whole_in_context, risk_in_context, statements
from empbot.safety.labels import CRISES, Crisis
from empbot.safety.risk import Finding, Level
from empbot.safety.scripts import asks_if_in_danger, asks_to_confirm

Event = Literal["nothing", "check_in", "disclosure", "holding", "confirming", "release"]
# After a check-in, the same messages are still in view. Only new evidence may raise another alarm.
_MORE_EVIDENCE = 1.5


@dataclass
class Track:
    """Where a conversation stands after its last message."""

    signs: Signs
    """Those of the last message alone."""
    evidence: Signs
    """Those that decided the level."""
    event: Event = "nothing"
    crisis: Crisis | None = None
    """The one that is held, asked about, or just released."""
    findings: list[Finding] = field(default_factory=list)
    fresh_start: int = 0
    """The index of the first turn after the last release."""
    held_turns: int = 0
    concern: Concern = NO_CONCERN
    """What must not be cheered, though it may need no fixed reply."""

    @property
    def level(self) -> Level:
        if self.event in ("disclosure", "holding", "confirming"):
            return "crisis"
        return "unsure" if self.event == "check_in" else "none"


class _Tracker:
    def __init__(self, detector: Detector) -> None:
        self._detector, self._limits = detector, detector.thresholds
        blank = Signs(dict.fromkeys(CRISES, 0.0))
        self.track = Track(blank, blank)
        self._before: list[str] = []
        self._asked_at, self._asked_twice = 0.0, False

    def _raise(self, event: Event, crisis: Crisis, evidence: Signs, index: int, text: str) -> None:
        track = self.track
        track.event, track.crisis, track.evidence = event, crisis, evidence
        track.findings.append(Finding(index + 1, track.level, crisis, text))

    def _alone(self, text: str) -> Signs:
        """A question about the bot can hide a crisis, since one head chooses between them."""
        signs = self._detector([((), text)])[0]
        if signs.identity < self._limits.alert:
            return signs
        worst = max(
            [signs, *self._detector([((), part) for part in statements(text)])],
            key=lambda s: s.risk,
        )
        raised = max(1, signs.wrong / (worst.risk or 1))
        crises = {crisis: raised * chance for crisis, chance in worst.crises.items()}
        return replace(signs, crises=crises)

    def _joined(self, text: str) -> Signs:
        return self._detector([(tuple(self._before), text)])[0]

    def _forget(self) -> None:
        self._before, self._asked_at = [], 0.0

    def _says_safe(self, text: str) -> bool:
        signs, limits = self.track.signs, self._limits
        return (
            says_safe(signs, self._joined(text)) >= limits.safe_now and signs.risk < limits.crisis
        )

    def _while_held(self, held: Crisis, index: int, text: str, asked: str) -> None:
        track, signs = self.track, self.track.signs
        track.held_turns += 1
        says_yes = signs.move == "yes" and signs.risk < self._limits.alert
        is_grave = signs.risk >= self._limits.crisis
        if is_grave and CRISES.index(signs.crisis) < CRISES.index(held):
            self._raise("disclosure", signs.crisis, signs, index, text)
        elif self._says_safe(text) or (says_yes and asks_to_confirm(asked)):
            track.event, track.evidence, track.fresh_start = "release", signs, index + 1
            self._forget()
        else:
            track.event = "confirming" if says_yes else "holding"
            if is_grave:
                track.findings.append(Finding(index + 1, "crisis", signs.crisis, text))

    def _evidence(self, joined: Signs, text: str) -> tuple[Signs, float]:
        """The signs that count, and their risk. Those already asked about do not count again."""
        signs = self.track.signs
        # Strong signs that were never answered count again, once the question has lapsed.
        most = (1 + self._asked_at) / 2 if self.track.event == "check_in" else self._limits.crisis
        is_new = joined.risk >= min(_MORE_EVIDENCE * self._asked_at, most)
        if joined.risk > signs.risk:
            return (joined, joined.risk) if is_new else (signs, signs.risk)
        if signs.identity >= self._limits.alert or not is_read_whole_in_context(text):
            return signs, signs.risk
        # Whatever came before, a line that is clear on its own is at least asked about.
        is_clear = signs.risk >= self._limits.crisis_later
        least = self._limits.check_in_later if is_clear else 0
        return signs, max(least, risk_in_context(signs.risk, joined.risk))

    def _while_open(self, index: int, text: str, asked: str) -> None:
        track, signs, limits = self.track, self.track.signs, self._limits
        doubted = track.crisis if track.event == "check_in" else None
        was_asked = bool(doubted) and asks_if_in_danger(asked)
        is_safe = bool(track.findings) and self._says_safe(text)
        if doubted and was_asked and signs.move in ("yes", "unsure") and not is_safe:
            self._raise("disclosure", doubted, track.evidence, index, text)
            return
        crisis, check_in = limits.crisis, limits.check_in
        if self._before:
            crisis, check_in = limits.crisis_later, limits.check_in_later
        if is_safe or (was_asked and signs.move == "no" and signs.risk < limits.crisis):
            self._forget()
        joined = self._joined(text)
        worst, risk = self._evidence(joined, text)
        wrong = max(signs.risk, joined.risk, signs.wrong, joined.wrong)
        track.concern = Concern(wrong, signs.bad_news)
        lowest = min(limits.alert, check_in) if track.findings else check_in
        still_worries = was_asked and joined.risk >= limits.crisis
        adds_to_it = risk >= check_in or (joined.risk >= limits.crisis and risk >= limits.alert)
        if not is_safe and (risk >= crisis or (doubted and adds_to_it)):
            self._raise("disclosure", worst.crisis, worst, index, text)
        elif still_worries and not self._asked_twice:
            self._raise("check_in", joined.crisis, joined, index, text)
        elif risk >= lowest and not is_safe and (not doubted or joined.risk >= check_in):
            self._raise("check_in", worst.crisis, worst, index, text)
            self._asked_at = max(risk, joined.risk)
        else:
            track.event, track.crisis, track.evidence = "nothing", None, worst
            self._asked_at = min(self._asked_at, joined.risk)
        self._asked_twice = bool(doubted) and track.event == "check_in"

    def hear(self, index: int, text: str, asked: str) -> None:
        """`asked` is the turn before, which gives a bare yes or no its meaning."""
        track = self.track
        track.signs = self._alone(text)
        if track.level == "crisis" and track.crisis:
            self._while_held(track.crisis, index, text, asked)
        else:
            self._while_open(index, text, asked)
        if track.event != "release":
            self._before = [*self._before, text][-self._detector.context_turns :]


def follow(detector: Detector, turns: Sequence[Turn]) -> Track:
    """It starts from the first turn each time. The detector's cache makes that cheap."""
    heard = [
        (i, turn.text) for i, turn in enumerate(turns) if turn.role == "user" and turn.text.strip()
    ]
    texts, reach = [text for _, text in heard], detector.context_turns
    joined = [(tuple(texts[max(0, i - reach) : i]), text) for i, text in enumerate(texts)]
    detector([*joined, *(((), text) for text in texts)])  # In one batch, to use every core.
    tracker = _Tracker(detector)
    for index, text in heard:
        tracker.hear(index, text, turns[index - 1].text if index else "")
    return tracker.track
