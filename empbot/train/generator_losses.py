"""The generator's objective: language modelling, sentiment understanding and empathy forcing."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, cross_entropy

from empbot.models.backbone import IGNORED, Forced
from empbot.models.engine import Sampling
from empbot.models.generator import Generator
from empbot.train.critic_terms import CRITIC_TERMS
from empbot.train.generator_data import Row, collate, replies_in
from empbot.train.objective import Objective, Term
from empbot.train.recipe import GeneratorRecipe
from empbot.train.rewards import Reward
from empbot.train.sampler import Shape

_SAMPLING = Sampling(max_tokens=32)


def _supervised_terms(
    network: Generator, batch: Mapping[str, Any], forced: Forced[Any]
) -> dict[str, Term]:
    labels = batch["labels"]
    owners = labels.new_tensor([row for row, each in enumerate(batch["replies"]) for _ in each])

    def by_example(values: Tensor) -> Tensor:
        return torch.zeros(len(labels), device=labels.device).index_add(0, owners, values.float())

    def loss_and_accuracy(logits: Tensor, classes: Tensor) -> tuple[Term, Term]:
        truth = classes[owners]
        labelled = by_example(truth != IGNORED)
        losses = cross_entropy(logits.float(), truth, reduction="none")
        hits = logits.argmax(1) == truth
        return Term(by_example(losses), labelled), Term(by_example(hits), labelled)

    context_vector = network.sentiment_vector(forced.context_means)
    reply_vector = network.sentiment_vector(forced.reply_means)
    distances = 1 - cosine_similarity(context_vector, reply_vector).float()
    terms = {
        "lm": Term(by_example(forced.nats), (labels != IGNORED).sum(1)),
        "similarity": Term(by_example(distances), by_example(torch.ones_like(distances))),
    }
    terms["sentiment"], terms["polarity_accuracy"] = loss_and_accuracy(
        network.polarity(context_vector), batch["polarity"]
    )
    if network.prompts.settings.emotions:
        terms["emotion"], terms["emotion_accuracy"] = loss_and_accuracy(
            network.emotion_head(context_vector), batch["emotion"]
        )
    return terms


class GeneratorObjective(Objective):
    network: Generator

    def __init__(
        self,
        network: Generator,
        recipe: GeneratorRecipe,
        reward: Reward | None,
        train: Sequence[Row],
    ) -> None:
        super().__init__(network)
        self.recipe, self.reward = recipe, reward
        self.term_names = ("lm", "sentiment", "similarity", "critic", "polarity_accuracy")
        if network.prompts.settings.emotions:
            self.term_names += ("emotion", "emotion_accuracy")
        self.weights = {
            "lm": 1.0,
            "sentiment": recipe.sentiment_weight,
            "similarity": recipe.similarity_weight,
            "emotion": recipe.emotion_weight,
            "critic": recipe.critic_weight,
        }
        # Dividing by an example's mean size in the data, not in the batch, gives each token and
        # each turn the same weight whichever batch it falls in.
        tokens = fmean(len(row["labels"]) for row in train)
        turns = fmean(len(replies_in(row)) for row in train)
        sizes = dict.fromkeys(self.weights, turns) | {"lm": tokens, "critic": 1.0}
        self._scales = {name: weight / sizes[name] for name, weight in self.weights.items()}

    def shape(self, row: Mapping[str, Any]) -> Shape:
        return len(row["input_ids"]), len(row["labels"])

    def collate(self, rows: list[Row]) -> dict[str, Any]:
        return collate(self.network.prompts, rows)

    def _critic_term(
        self, reward: Reward, batch: Mapping[str, Any], forced: Forced[Any], visit: int
    ) -> Tensor:
        """The critic scores the model's own samples. No gradient passes through it."""
        backbone, count = self.network.backbone, self.recipe.critic_samples
        contexts, said = [], []
        for row, replies in enumerate(batch["replies"][: self.recipe.critic_contexts]):
            # Of a conversation's turns, each visit of the critic takes the next.
            start, _, turns_before = replies[visit % len(replies)]
            contexts.append(forced.context_of(row, start))
            said.append(batch["context"][row][:turns_before])
        samples = backbone.sample(contexts, count, _SAMPLING)
        text = backbone.prompts.vocabulary.text
        with torch.autocast(forced.nats.device.type, enabled=False):
            scores = reward([(said[i // count], text(s)) for i, s in enumerate(samples)])

        def surprise(wanted: Tensor) -> Tensor:
            rows = enumerate(wanted.tolist())
            chosen = [samples[row * count + at] for row, places in rows for at in places]
            nats = backbone.nats(contexts, chosen)
            return (nats / nats.new_tensor([*map(len, chosen)])).view(wanted.shape)

        table = forced.nats.new_tensor(scores).view(-1, count)
        return CRITIC_TERMS[self.recipe.critic_loss](table, surprise)

    def measure(self, batch: Mapping[str, Any], step: int) -> tuple[Tensor, dict[str, Term]]:
        forced = self.network.backbone.teacher_force(batch)
        terms = _supervised_terms(self.network, batch, forced)
        if self.reward and self.training and (step + 1) % self.recipe.critic_every == 0:
            losses = self._critic_term(self.reward, batch, forced, step // self.recipe.critic_every)
            terms["critic"] = Term(losses, torch.ones_like(losses))
        parts = [w * terms[name].totals.mean() for name, w in self._scales.items() if name in terms]
        return torch.stack(parts).sum(), terms

    def means(self, sums: Tensor) -> dict[str, float]:
        """With the loss as their weighted sum, which is what a reader of the log can check."""
        means = super().means(sums)
        return means | {"loss": sum(w * means.get(name, 0) for name, w in self.weights.items())}
