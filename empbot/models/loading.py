"""Loads a model for serving: on the fast CPU path where it can, and else on plain torch."""

import logging
import shutil
from pathlib import Path

from empbot.models.checkpoint import Checkpoint
from empbot.models.engine import EncoderModel, ReplyModel
from empbot.models.prompts import GeneratorSettings
from empbot.models.windows import EncoderSettings


def wants_fast_path(device: str) -> bool:
    # Importing torch takes seconds, so it is asked only where there is a driver.
    if device == "auto" and shutil.which("nvidia-smi"):
        from empbot.models.device import pick_device

        return pick_device().type != "cuda"
    return device in ("auto", "cpu")


def _converted(checkpoint: Checkpoint, device: str) -> Path | None:
    from empbot.models.fast.cache import converted

    return converted(checkpoint) if wants_fast_path(device) else None


def load_generator(checkpoint: Checkpoint, device: str, *, for_beams: bool = False) -> ReplyModel:
    settings = checkpoint.settings(GeneratorSettings)
    if not for_beams and (folder := _converted(checkpoint, device)):
        from empbot.models.fast.decoder import FastDecoder
        from empbot.models.fast.generator import FastGenerator

        return (FastDecoder if settings.chat_format else FastGenerator)(folder, settings)
    from empbot.models.generator import Generator

    return Generator.load(checkpoint.folder, device)


def load_encoder(checkpoint: Checkpoint, device: str) -> EncoderModel:
    settings = checkpoint.settings(EncoderSettings)
    if folder := _converted(checkpoint, device):
        from empbot.models.fast.encoder import FastEncoder

        return FastEncoder(folder, settings)
    if wants_fast_path(device):
        logging.getLogger("empbot").warning(
            "%s is not built like BERT or RoBERTa, so it runs on plain torch, which is slower.",
            checkpoint.manifest.base_model,
        )
    from empbot.models.encoder import HeadedEncoder

    return HeadedEncoder.load(checkpoint, device)
