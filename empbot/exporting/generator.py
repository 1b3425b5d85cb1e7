"""A generator as a plain transformers model, or as a peft adapter."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from peft import get_peft_model_state_dict
from safetensors.torch import save_file
from transformers import AutoTokenizer, GenerationConfig

from empbot.chat.candidates import SAMPLING
from empbot.errors import EmpbotError
from empbot.exporting.chat_template import chat_template
from empbot.exporting.merging import drop_adapters
from empbot.models.checkpoint import Checkpoint, Manifest
from empbot.models.generator import Generator
from empbot.models.hub import pretrained


def _sampling(generator: Generator) -> GenerationConfig:
    """How the chatbot draws each of its candidates."""
    prompts, config = generator.prompts, generator.backbone.model.config
    sampling = GenerationConfig(
        do_sample=True,
        temperature=prompts.settings.choosing.temperature,
        top_k=SAMPLING.top_k,
        top_p=SAMPLING.top_p,
        min_new_tokens=SAMPLING.min_tokens,
        max_new_tokens=SAMPLING.max_tokens,
        suppress_tokens=generator.unspoken,
        eos_token_id=prompts.end,
        pad_token_id=prompts.vocabulary.special.pad,
    )
    # In a decoder-only model, transformers would count the prompt's words as repeats.
    if config.is_encoder_decoder:
        sampling.no_repeat_ngram_size = SAMPLING.no_repeats_of
        sampling.decoder_start_token_id = config.decoder_start_token_id
    return sampling


def _write_merged(network: Any, folder: Path) -> None:
    drop_adapters(network)
    network.save_pretrained(folder)
    # transformers 5 always says "tied". Other readers would then overwrite flan-t5's output layer.
    network.config.tie_word_embeddings = (
        network.get_output_embeddings().weight is network.get_input_embeddings().weight
    )
    network.config.save_pretrained(folder)


def _write_adapter(network: Any, manifest: Manifest, folder: Path) -> None:
    tensors = get_peft_model_state_dict(network, save_embedding_layers=False)
    named = {f"base_model.model.{name}": tensor for name, tensor in tensors.items()}
    save_file(named, folder / "adapter_model.safetensors", {"format": "pt"})
    replace(
        network.peft_config["default"],
        base_model_name_or_path=manifest.base_model,
        revision=manifest.revision_to_load(),
        task_type="SEQ_2_SEQ_LM" if network.config.is_encoder_decoder else "CAUSAL_LM",
        inference_mode=True,
    ).save_pretrained(folder)


def write_generator(checkpoint: Checkpoint, folder: Path, *, as_adapter: bool) -> None:
    """The sentiment head stays behind: it plays no part in writing a reply."""
    generator, manifest = Generator.load(checkpoint.folder, "cpu-fp32"), checkpoint.manifest
    network = generator.backbone.model
    if network.config.is_encoder_decoder and not (family := network.config.model_type).endswith(
        "t5"
    ):
        raise EmpbotError(
            f"only T5 and decoder-only generators can be exported, and this is a {family} model"
        )
    if as_adapter:
        _write_adapter(network, manifest, folder)
    else:
        _write_merged(network, folder)
    _sampling(generator).save_pretrained(folder)
    settings = generator.prompts.settings
    tokenizer = pretrained(
        AutoTokenizer,
        manifest.base_model,
        manifest.revision_to_load(),
        model_max_length=settings.context_tokens,
        truncation_side="left",
    )
    tokenizer.chat_template = chat_template(settings)
    tokenizer.save_pretrained(folder)
