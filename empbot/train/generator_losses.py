"""The generator's objective: language modelling, sentiment understanding and empathy forcing."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, cross_entropy

from empbot.conversation import Exchange
from empbot.corpora.empathetic_dialogues import POLARITY
from empbot.models.batching import pad
from empbot.models.engine import Sampling
from empbot.models.generator import IGNORED, Generator
from empbot.train.objective import Objective, Term
from empbot.train.recipe import GeneratorRecipe
from empbot.train.rewards import Reward
from empbot.train.sampler import Shape

_SAMPLING = Sampling(max_tokens=32)


def encode(network: Generator, exchange: Exchange) -> dict[str, Any]:
    """A row of the training set."""
    return {
        "input_ids": network.prompts.prompt_ids(exchange.context),
        "labels": network.prompts.target_ids(exchange.reply),
        "polarity": POLARITY[exchange.emotion] if exchange.emotion else IGNORED,
        "context": list(exchange.context_texts),
    }


def collate(network: Generator, rows: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        **network.collate([row["input_ids"] for row in rows]),
        "labels": pad([row["labels"] for row in rows], IGNORED),
        "polarity": torch.tensor([row["polarity"] for row in rows]),
        "context": [row["context"] for row in rows],
    }


def _for_each(values: Tensor) -> Term:
    return Term(values, torch.ones_like(values))


def supervised_terms(
    network: Generator, batch: Mapping[str, Any], states: Tensor
) -> dict[str, Term]:
    mask, labels, polarity = batch["attention_mask"], batch["labels"], batch["polarity"]
    in_reply, labelled = labels != IGNORED, polarity != IGNORED
    reply_losses, reply_states = network.teacher_force(states, mask, labels)
    context_vector = network.sentiment_vector(states, mask)
    reply_vector = network.sentiment_vector(reply_states, in_reply)
    logits = network.polarity(context_vector).float()
    return {
        "lm": Term(reply_losses, in_reply.sum(1)),
        "sentiment": Term(cross_entropy(logits, polarity, reduction="none"), labelled),
        "similarity": _for_each(1 - cosine_similarity(context_vector, reply_vector).float()),
        "polarity_accuracy": Term(logits.argmax(1) == polarity, labelled),
    }


class GeneratorObjective(Objective):
    network: Generator
    term_names = ("lm", "sentiment", "similarity", "critic", "polarity_accuracy")

    def __init__(
        self, network: Generator, recipe: GeneratorRecipe, reward: Reward | None, mean_tokens: float
    ) -> None:
        super().__init__(network)
        self.recipe, self.reward = recipe, reward
        self.weights = {
            # Dividing by the data's mean reply length, not the batch's, gives each token the same
            # weight whichever batch it falls in.
            "lm": 1 / mean_tokens,
            "sentiment": recipe.sentiment_weight,
            "similarity": recipe.similarity_weight,
            "critic": recipe.critic_weight,
        }

    def shape(self, row: Mapping[str, Any]) -> Shape:
        return len(row["input_ids"]), len(row["labels"])

    def collate(self, rows: list[dict[str, Any]]) -> dict[str, Any]:
        return collate(self.network, rows)

    def _risk(self, reward: Reward, batch: Mapping[str, Any], states: Tensor) -> Tensor:
        """Minimum risk: the expected shortfall in score, over the model's own samples.

        No gradient passes through the critic. It flows through the samples' probabilities.
        """
        network, count = self.network, self.recipe.critic_samples
        contexts = batch["context"][: self.recipe.critic_contexts]
        states, mask = states[: len(contexts)], batch["attention_mask"][: len(contexts)]
        samples = network.sample(states, mask, count, _SAMPLING)
        text = network.prompts.vocabulary.text
        with torch.autocast(states.device.type, enabled=False):
            scores = reward([(contexts[i // count], text(s)) for i, s in enumerate(samples)])
        labels = pad(samples, IGNORED).to(states.device)
        losses, _ = network.teacher_force(
            states.repeat_interleave(count, 0), mask.repeat_interleave(count, 0), labels
        )
        shares = (-losses / (labels != IGNORED).sum(1)).view(-1, count).softmax(1)
        return (shares * (1 - shares.new_tensor(scores).view(-1, count))).sum(1)

    def measure(self, batch: Mapping[str, Any], step: int) -> tuple[Tensor, dict[str, Term]]:
        states = self.network.encode(batch["input_ids"], batch["attention_mask"])
        terms = supervised_terms(self.network, batch, states)
        if self.reward and self.training and (step + 1) % self.recipe.critic_every == 0:
            terms["critic"] = _for_each(self._risk(self.reward, batch, states))
        parts = [w * terms[name].totals.mean() for name, w in self.weights.items() if name in terms]
        return torch.stack(parts).sum(), terms
