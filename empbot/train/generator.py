"""`empbot train generator`."""

from pathlib import Path

from datasets import Dataset
from transformers import set_seed

from empbot.errors import EmpbotError
from empbot.formats.options import AUTOMATIC, ReadOptions
from empbot.models.backbone import IGNORED
from empbot.models.checkpoint import RUN_MODEL, Manifest
from empbot.models.device import pick_device
from empbot.models.generator import Generator
from empbot.models.tensors import restore, save_checkpoint
from empbot.train.generator_data import Row, encode, load_turns
from empbot.train.generator_losses import GeneratorObjective
from empbot.train.generator_start import generator_start
from empbot.train.recipe import GeneratorRecipe
from empbot.train.resume import begun_with
from empbot.train.rewards import load_reward
from empbot.train.run import choose_precision, fit, is_main_process, say


def _has_labels(rows: list[Row], kind: str) -> bool:
    return any(row[kind] != IGNORED for row in rows)


def _drop_empty_claims(manifest: Manifest, recipe: GeneratorRecipe) -> None:
    if manifest.critic_sha256 and manifest.results["steps"] < recipe.critic_every:
        say(f"The critic had no part in this model: its first step is {recipe.critic_every}.")
        manifest.critic_sha256 = None
    if not manifest.learnt_sentiment:
        manifest.results.pop("validation_polarity_accuracy", None)


def _as_begun(recipe: GeneratorRecipe, folder: Path) -> GeneratorRecipe:
    """A run from before there was a `critic_loss` resumes with the defaults of its time."""
    if not (before := begun_with(folder)) or "critic_loss" in before:
        return recipe
    unset = recipe.FORMAT_1_DEFAULTS.keys() - recipe.model_fields_set
    return recipe.model_copy(update={name: recipe.FORMAT_1_DEFAULTS[name] for name in unset})


def train_generator(
    recipe: GeneratorRecipe, data: Path | None, folder: Path, reading: ReadOptions = AUTOMATIC
) -> None:
    recipe = _as_begun(recipe, folder)
    train_turns, validation_turns = load_turns(recipe, data, reading)
    if not train_turns or not validation_turns:
        raise EmpbotError("the data has no listener turns to train or validate on")
    manifest, settings, start = generator_start(recipe)
    reward = None
    if recipe.critic_weight:
        reward, manifest.critic_sha256 = load_reward(
            recipe.critic, recipe.device, recipe.critic_label, recipe.critic_loss != "risk"
        )
    has_adapters = manifest.lora is not None
    precision = choose_precision(recipe.precision, pick_device(recipe.device), has_adapters)
    set_seed(recipe.seed)
    network = Generator(
        manifest.base_model,
        settings,
        manifest.lora,
        recipe.dropout,
        manifest.base_revision,
        allow_bf16=has_adapters and precision == "bf16",
    )
    if start:
        restore(network, start, may_lack=("emotion_head.",))
    train = encode(network.prompts, train_turns, recipe.max_examples, recipe.seed)
    validation = encode(network.prompts, validation_turns, recipe.validation_examples)
    if recipe.emotion_weight and not _has_labels(train, "emotion"):
        raise EmpbotError(
            "emotion_weight needs conversations labelled with EmpatheticDialogues' 32 emotions"
        )
    manifest.learnt_sentiment = bool(
        (recipe.sentiment_weight and _has_labels(train, "polarity"))
        or (start and start.manifest.knows_sentiment())
    )
    objective = GeneratorObjective(network, recipe, reward, train)
    manifest = fit(
        objective, recipe, manifest, Dataset.from_list(train), Dataset.from_list(validation), folder
    )
    _drop_empty_claims(manifest, recipe)
    if is_main_process():
        save_checkpoint(folder / RUN_MODEL, network, manifest)
        say(f"Saved. Try it: empbot chat --model {folder}")
