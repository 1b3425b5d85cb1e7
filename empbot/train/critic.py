"""`empbot train critic`."""

from pathlib import Path

from datasets import Dataset
from transformers import set_seed

from empbot.errors import EmpbotError
from empbot.models.checkpoint import RUN_MODEL, Checkpoint
from empbot.models.encoder import HeadedEncoder
from empbot.models.tensors import restore, save_checkpoint
from empbot.models.windows import EncoderSettings
from empbot.scoring.critic import CriticSettings
from empbot.scoring.heads import HEADS, NAMING_HEADS
from empbot.train.calibration import calibrate
from empbot.train.critic_data import critic_examples
from empbot.train.head_losses import Example, HeadsObjective, encode, start_at_base_rates
from empbot.train.recipe import CriticRecipe
from empbot.train.run import as_served, at_most, fit, is_main_process, say, starting_point

_HEAD_WEIGHTS = {
    "rating": 2.0, "relevance": 1.5, "behaviour": 0.7, "news": 0.7, "rationale": 0.7, "move": 0.7,
    "hurt": 0.7, "evidence": 0.4,
}  # fmt: skip


def _settings(recipe: CriticRecipe, start: Checkpoint | None) -> EncoderSettings:
    """A critic that is trained on keeps its heads, and its limits unless the recipe sets them."""
    before = start.settings(EncoderSettings) if start else EncoderSettings(heads=HEADS)
    limits = {"context_turns", "context_tokens", "reply_tokens"} & recipe.model_fields_set
    heads = before.heads | (NAMING_HEADS if recipe.coded else {})
    return before.model_copy(update={"heads": heads, **recipe.model_dump(include=limits)})


def train_critic(recipe: CriticRecipe, data: Path | None, folder: Path) -> None:
    if data is None:
        raise EmpbotError("the critic needs --data: a folder laid out as docs/data.md describes")
    set_seed(recipe.seed)
    manifest, start = starting_point(recipe, "critic")
    train, validation = (critic_examples(data, split, recipe) for split in ("train", "valid"))
    say(", ".join(f"{name} {len(examples):,}" for name, examples in train.items()))
    settings = _settings(recipe, start)
    manifest.settings = settings.model_dump()
    network = HeadedEncoder(
        manifest.base_model, settings, manifest.lora, recipe.dropout, manifest.base_revision
    )
    start_at_base_rates(network, [e for each in train.values() for e in each], settings.heads)
    if start:
        restore(network, start, may_lack=tuple(f"heads.{name}." for name in NAMING_HEADS))

    def dataset(sources: dict[str, list[Example]], count: int | None) -> Dataset:
        examples = [example for source in sources.values() for example in source]
        if not examples:
            raise EmpbotError("the mix leaves no examples to train or validate on")
        chosen = at_most(examples, count, recipe.seed)
        return Dataset.from_list([encode(network, example) for example in chosen])

    manifest = fit(
        HeadsObjective(network, _HEAD_WEIGHTS),
        recipe,
        manifest,
        dataset(train, recipe.max_examples),
        dataset(validation, recipe.validation_examples),
        folder,
    )
    if is_main_process():
        say("Calibrating on validation data")
        calibration = calibrate(as_served(network, manifest, recipe.device), validation)
        manifest.settings = CriticSettings(**vars(settings), calibration=calibration).model_dump()
        save_checkpoint(folder / RUN_MODEL, network, manifest)
        say(f"Saved. Try it: empbot score --model {folder} --reply TEXT")
