"""Puts a model through an evaluation: one of empbot's, or one behind an endpoint."""

import re
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from empbot.chat.bare import BareGenerator
from empbot.chat.batch import reply_row
from empbot.chat.candidates import SAMPLING
from empbot.chat.chatbot import Chatbot
from empbot.chat.remote import UNANSWERED, RemoteListener
from empbot.conversation import Exchange
from empbot.metrics.critic_measures import CriticMeasures
from empbot.metrics.evaluation import Evaluation
from empbot.metrics.likelihood import likelihood
from empbot.models.checkpoint import RUN_MODEL, Checkpoint
from empbot.models.engine import Sampling
from empbot.models.loading import load_generator
from empbot.safety.layer import Safety
from empbot.storage.hashing import value_hash
from empbot.storage.journal import Results
from empbot.storage.resuming import within


@dataclass(frozen=True)
class Replying:
    """How every empbot model of an evaluation replies."""

    seed: int
    candidates: int
    decoding: Literal["sample", "greedy", "beam"]
    beams: int
    fixed_replies: bool
    device: str

    @property
    def count(self) -> int:
        return self.candidates if self.decoding == "sample" else 1

    @property
    def sampling(self) -> Sampling | None:
        """None leaves it to the model."""
        if self.decoding == "beam":
            return replace(SAMPLING, beams=self.beams)
        return replace(SAMPLING, top_k=1) if self.decoding == "greedy" else None

    def details(self) -> dict[str, Any]:
        """Only the settings that this decoding uses."""
        own = {"sample": ("seed", "candidates"), "greedy": (), "beam": ("beams",)}[self.decoding]
        return {name: getattr(self, name) for name in ("decoding", *own)}


def system_name(model: str) -> str:
    path = Path(model).resolve()
    return (path.parent if path.name == RUN_MODEL else path).name


def endpoint_name(llm: str) -> str:
    """It names a file too, so "org/model:7b" cannot stay as it is."""
    return re.sub(r"[^\w.-]+", "_", llm)


def add_model(evaluation: Evaluation, model: str, ranker: CriticMeasures, how: Replying) -> Results:
    """Gives its replies. By default they are those of `empbot generate` with the same seed."""
    checkpoint = Checkpoint.open(model, "generator")
    name, manifest = system_name(model), checkpoint.manifest
    generator = load_generator(checkpoint, how.device, for_beams=how.decoding == "beam")
    bot = (
        Chatbot(generator, ranker.critic, Safety.load(device=how.device), how.sampling)
        if how.fixed_replies
        else BareGenerator(generator, lambda: ranker.critic, how.sampling)
    )
    identity = [manifest.model_dump(), asdict(how), how.count > 1 and ranker.identity]
    recall = within(value_hash(identity), evaluation.recall)

    def reply(turn: Exchange) -> Results:
        return [reply_row(bot, turn.id, turn.context, how.seed, how.count)]

    rows = [
        recall([turn.id, *map(asdict, turn.context)], partial(reply, turn))[0]
        for turn in evaluation.track(evaluation.turns, f"Replying as {name}")
    ]
    figures = likelihood(
        generator, evaluation.turns, evaluation.resampler, evaluation.track, recall,
        knows_sentiment=manifest.knows_sentiment(),
    )  # fmt: skip
    details: dict[str, Any] = {
        "base_model": manifest.base_model,
        "weights_sha256": manifest.weights_sha256,
    }
    details |= how.details()
    if how.fixed_replies:
        are_fixed = [row["kind"] != "generated" for row in rows]
        figures["fixed_reply"] = evaluation.resampler.of_mean(are_fixed, 100)
        details["fixed_replies"] = sum(are_fixed)
    evaluation.add(name, {row["id"]: row["reply"] for row in rows}, figures, **details)
    return rows


def add_remote(evaluation: Evaluation, listener: RemoteListener) -> Results:
    """Gives its replies. A refusal counts as an empty one."""
    name = endpoint_name(listener.endpoint.model)
    rows = [
        listener.reply_row(turn.id, turn.context, evaluation.recall)
        for turn in evaluation.track(evaluation.turns, f"Replying as {name}")
    ]
    unanswered = [row["kind"] == UNANSWERED for row in rows]
    evaluation.add(
        name,
        {row["id"]: row["reply"] for row in rows},
        {"unanswered": evaluation.resampler.of_mean(unanswered, 100)},
        llm=listener.endpoint.model,
        system_prompt=listener.system_prompt,
        decoding="greedy" if listener.is_greedy else "sample",
    )
    return rows
