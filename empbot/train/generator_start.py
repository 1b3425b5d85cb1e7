"""What a generator's recipe means for its base model: limits, prompt layout and adapted layers."""

from typing import Any

from transformers import AutoConfig, AutoTokenizer

from empbot.corpora.empathetic_dialogues import EMOTIONS
from empbot.errors import EmpbotError
from empbot.models.backbone import most_positions
from empbot.models.chat_prompts import chat_format_of
from empbot.models.checkpoint import Checkpoint, LoraSettings, Manifest
from empbot.models.hub import pretrained
from empbot.models.prompts import ChatFormat, GeneratorSettings
from empbot.train.recipe import GeneratorRecipe
from empbot.train.run import starting_point

_LIMITS = {"context_turns", "context_tokens", "reply_tokens"}
_DECODER_ONLY_LIMITS = {"context_turns": 40, "context_tokens": 1024}
_SYSTEM_PROMPT = "You are a warm, attentive listener."
_REPLY_ROOM = 64
"""No reply that is sampled, in chat or for the critic, takes more positions."""


def _limits(recipe: GeneratorRecipe, config: Any) -> dict[str, int]:
    """A default shrinks to fit the model's positions. A chosen limit that does not is an error."""
    chosen = recipe.model_dump(include=_LIMITS & recipe.model_fields_set)
    defaults = {} if config.is_encoder_decoder else _DECODER_ONLY_LIMITS
    limits: dict[str, int] = recipe.model_dump(include=_LIMITS) | defaults | chosen
    if positions := most_positions(config):
        shared = 0 if config.is_encoder_decoder else max(limits["reply_tokens"], _REPLY_ROOM)
        ceilings = {"context_tokens": positions - shared, "reply_tokens": positions - 1}
        for name, most in ceilings.items():
            if chosen.get(name, 0) > most or most < 1:
                raise EmpbotError(
                    f"the base model has {positions} positions;"
                    " lower context_tokens or reply_tokens"
                )
            limits[name] = min(limits[name], most)
    return limits


def _chat_format(
    recipe: GeneratorRecipe, manifest: Manifest, config: Any, start: Checkpoint | None
) -> ChatFormat | None:
    wanted = recipe.system_prompt
    if config.is_encoder_decoder:
        if wanted:
            raise EmpbotError("system_prompt needs a decoder-only base model")
        return None
    if start and wanted is None:
        return start.settings(GeneratorSettings).chat_format
    tokenizer = pretrained(AutoTokenizer, manifest.base_model, manifest.base_revision)
    return chat_format_of(tokenizer, _SYSTEM_PROMPT if wanted is None else wanted)


def _on_top_layers(lora: LoraSettings | None, count: int, config: Any) -> LoraSettings:
    if not lora or lora.frozen_encoder_layers:
        raise EmpbotError("top_layers needs a lora_rank above 0, and no frozen_encoder_layers")
    frozen = max(0, config.get_text_config().num_hidden_layers - count)
    return lora.model_copy(update={"frozen_encoder_layers": frozen})


def generator_start(
    recipe: GeneratorRecipe,
) -> tuple[Manifest, GeneratorSettings, Checkpoint | None]:
    """`starting_point`, with the settings that the checkpoint will keep."""
    manifest, start = starting_point(recipe, "generator")
    config = pretrained(AutoConfig, manifest.base_model, manifest.base_revision)
    chat_format, limits = _chat_format(recipe, manifest, config, start), _limits(recipe, config)
    inherited = start.settings(GeneratorSettings) if start else GeneratorSettings()
    settings = GeneratorSettings(
        **limits,
        chat_format=chat_format,
        emotions=inherited.emotions or (EMOTIONS if recipe.emotion_weight else None),
        choosing=recipe.choosing or inherited.choosing,
    )
    manifest.settings = settings.model_dump(exclude_none=True)
    manifest.recipe |= limits
    if recipe.top_layers and not start:
        manifest.lora = _on_top_layers(manifest.lora, recipe.top_layers, config)
    return manifest, settings, start
