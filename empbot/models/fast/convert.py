"""Merges a checkpoint's adapter and writes its graphs: python -m ... KIND CHECKPOINT FOLDER."""

import sys
from pathlib import Path
from typing import cast

import torch
from transformers import AutoConfig

from empbot.conversation import alternating
from empbot.errors import EmpbotError
from empbot.models.checkpoint import Checkpoint, Kind
from empbot.models.encoder import HeadedEncoder
from empbot.models.fast import decoder_graph, encoder_graph, generator_graph
from empbot.models.fast.graph import sampled_inputs
from empbot.models.generator import Generator
from empbot.models.hub import pretrained
from empbot.models.prompts import GeneratorSettings

# Ordinary text, only to see which channels are large.
_EXCHANGES = (
    ("We had to put our old cat down on Friday.", "Oh, that hurts. How long was she with you?"),
    ("guess what, i passed!! third try lol", "Third time lucky, and you kept at it. Well done!"),
    ("Is the second dose worse than the first?", "Side effects usually clear within 48 hours."),
    (
        "My manager blamed me for the delay in front of everyone, and I just sat there. I haven't"
        " slept properly since, and my wife thinks I should quit.",
        "Being singled out like that sounds humiliating, and now it's following you home. What do"
        " you wish you had said?",
    ),
    ("Why would anyone pay $30 for that?", "Stop complaining; nobody made you buy it."),
    ("yeah", "Take your time. I'm listening."),
)


def _convert_decoder(checkpoint: Checkpoint, folder: Path) -> None:
    manifest = checkpoint.manifest
    if decoder_graph.is_supported(
        pretrained(AutoConfig, manifest.base_model, manifest.revision_to_load())
    ):
        network = Generator.unmerged(checkpoint, allow_bf16=True)
        decoder_graph.write_decoder(network, folder)
        network.prompts.vocabulary.write(folder)


def _convert_generator(checkpoint: Checkpoint, folder: Path) -> None:
    if checkpoint.settings(GeneratorSettings).chat_format:
        _convert_decoder(checkpoint, folder)
        return
    network = Generator.load(checkpoint.folder, "cpu")
    if generator_graph.is_supported(network.backbone.model.config):
        prompts = network.prompts
        with sampled_inputs(network) as samples:
            for said, reply in _EXCHANGES:
                network.nll(prompts.prompt_ids(alternating([said])), [prompts.reply_ids(reply)])
        generator_graph.write_generator(network, samples, folder)
        prompts.vocabulary.write(folder)


def _convert_encoder(checkpoint: Checkpoint, folder: Path) -> None:
    network = HeadedEncoder.load(checkpoint, "cpu")
    if encoder_graph.is_supported(network.encoder.config):
        with sampled_inputs(network) as samples:
            for said, reply in _EXCHANGES:
                network.logits(network.windows.of([said], reply))
        encoder_graph.write_encoder(network, samples, folder)
        network.windows.vocabulary.write(folder)


def convert(checkpoint: Checkpoint, folder: Path) -> None:
    """Leaves the folder empty if the architecture has no fast path."""
    is_generator = checkpoint.manifest.kind == "generator"
    # Building a network draws random numbers, which must not shift a seeded caller's.
    with torch.no_grad(), torch.random.fork_rng([]):
        (_convert_generator if is_generator else _convert_encoder)(checkpoint, folder)


if __name__ == "__main__":
    kind, source, destination = sys.argv[1:]
    try:
        convert(Checkpoint.open(Path(source), cast(Kind, kind)), Path(destination))
    except EmpbotError as error:
        print(error)
        sys.exit(2)
