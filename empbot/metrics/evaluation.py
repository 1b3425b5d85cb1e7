"""Measures several systems on the same turns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from empbot.conversation import Exchange
from empbot.metrics.bleu import bleu
from empbot.metrics.catalogue import MEASURES, Measure
from empbot.metrics.estimate import Estimate
from empbot.metrics.faults import faults
from empbot.metrics.progress import Track, untracked
from empbot.metrics.turns import HUMAN, Alignment, resampler_for
from empbot.metrics.variety import commonest_opening, tokens, variety
from empbot.scoring.critic import Critic
from empbot.text import bare

CONSTANT = "constant"
BASELINES = (HUMAN, CONSTANT)
CONSTANT_REPLY = "I'm so sorry to hear that. I hope you are okay."
_CHUNK = 128


@dataclass(frozen=True)
class System:
    replies: list[str]
    figures: dict[str, Estimate]
    details: dict[str, Any]


class Evaluation:
    def __init__(
        self, alignment: Alignment, critic: Critic | None, track: Track = untracked
    ) -> None:
        self.turns, self.mismatches = alignment.turns, alignment.mismatches
        self.resampler = resampler_for(self.turns)
        self.critic, self.track = critic, track
        self.systems: dict[str, System] = {}

    def _critic_figures(self, critic: Critic, replies: list[str]) -> dict[str, Estimate | None]:
        contexts = [turn.context_texts for turn in self.turns]
        scores = [
            score
            for at in self.track(range(0, len(replies), _CHUNK), "Scoring")
            for score in critic.score_many(replies[at : at + _CHUNK], contexts[at : at + _CHUNK])
        ]
        return {
            "critic_score": self.resampler.of_mean([score.score for score in scores]),
            "critic_fit": self.resampler.of_mean([score.fit for score in scores]),
            "critic_empathetic": self.resampler.of_mean([s.empathetic for s in scores], 100),
        }

    def add(
        self,
        name: str,
        replies_by_id: Mapping[str, str],
        model_figures: Mapping[str, Estimate | None] | None = None,
        **details: Any,
    ) -> None:
        replies = [replies_by_id[turn.id] for turn in self.turns]
        references = [turn.reply for turn in self.turns]
        figures = {
            **faults(replies, self.turns, self.resampler),
            **variety(replies, self.resampler),
            "words": self.resampler.of_mean([len(bare(reply).split()) for reply in replies]),
            **(model_figures or {}),
        }
        if name != HUMAN:
            figures |= bleu([*map(tokens, replies)], [*map(tokens, references)], self.resampler)
        if self.critic:
            figures |= self._critic_figures(self.critic, replies)
        self.systems[name] = System(
            replies,
            {key: estimate for key in MEASURES if (estimate := figures.get(key))},
            {"commonest_opening": commonest_opening(replies), **details},
        )

    def add_baselines(self) -> None:
        self.add(HUMAN, {turn.id: turn.reply for turn in self.turns})
        self.add(CONSTANT, {turn.id: CONSTANT_REPLY for turn in self.turns}, reply=CONSTANT_REPLY)

    def rows(self) -> list[tuple[Measure, list[Estimate | None]]]:
        """Each measure that some system has, with every system's estimate."""
        table = (
            (measure, [system.figures.get(key) for system in self.systems.values()])
            for key, measure in MEASURES.items()
        )
        return [(measure, estimates) for measure, estimates in table if any(estimates)]

    def examples(self, count: int) -> Sequence[tuple[Exchange, dict[str, str]]]:
        """Evenly spaced, so that nobody picks them."""
        spaced = range(0, len(self.turns), max(1, len(self.turns) // count))[:count]
        return [
            (self.turns[at], {name: system.replies[at] for name, system in self.systems.items()})
            for at in spaced
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "turns": len(self.turns),
            "mismatches": self.mismatches,
            "systems": {
                name: system.details
                | {"measures": {key: value.rounded() for key, value in system.figures.items()}}
                for name, system in self.systems.items()
            },
        }
