"""Every measure's name in results, its label, and how it is shown."""

from dataclasses import dataclass

from empbot.metrics.bleu import ORDERS
from empbot.metrics.estimate import Estimate


@dataclass(frozen=True)
class Measure:
    label: str
    decimals: int = 1
    plotted: bool = True

    def value(self, estimate: Estimate) -> str:
        return f"{estimate.value:.{self.decimals}f}"

    def interval(self, estimate: Estimate) -> str:
        return f"{estimate.low:.{self.decimals}f}-{estimate.high:.{self.decimals}f}"


def _bleu(variant: str) -> dict[str, Measure]:
    label = f"{variant.title()} BLEU"
    return {
        **{f"{variant}_bleu_{n}": Measure(f"{label}-{n}", 2, plotted=False) for n in ORDERS},
        f"{variant}_bleu_mean": Measure(f"{label}, mean", 2, plotted=variant == "corpus"),
    }


MEASURES = {
    "sorry_to_hear": Measure('"Sorry to hear" %'),
    "stock_phrase": Measure("Stock phrase %"),
    "wrong_valence": Measure("Wrong valence %"),
    "invented_life": Measure("Invented life %"),
    "unique": Measure("Unique replies %"),
    "commonest_opening": Measure("Commonest opening %"),
    "dist_1": Measure("Dist-1", plotted=False),
    "dist_2": Measure("Dist-2"),
    "words": Measure("Words"),
    **_bleu("corpus"),
    **_bleu("sentence"),
    "perplexity": Measure("Perplexity", 2),
    "bits_per_byte": Measure("Bits per byte", 3, plotted=False),
    "sentiment_accuracy": Measure("Sentiment accuracy %", plotted=False),
    "critic_score": Measure("Critic: score", 2),
    "critic_fit": Measure("Critic: fit", 2),
    "critic_empathetic": Measure("Critic: empathetic %", plotted=False),
}
