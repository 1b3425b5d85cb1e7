"""One training run, from data to the best weights, for any objective."""

import math
import os
import random
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import torch
from datasets import Dataset
from rich.console import Console
from safetensors.torch import load_file
from transformers import PreTrainedModel, PrinterCallback, TrainerState, TrainingArguments
from transformers.integrations.integration_utils import get_available_reporting_integrations

from empbot.errors import EmpbotError
from empbot.models.checkpoint import Checkpoint, Kind, LoraSettings, Manifest
from empbot.models.device import has_native_bf16, pick_device
from empbot.models.engine import EncoderModel
from empbot.models.int8 import int8_available, int8_matmuls
from empbot.models.loading import load_encoder
from empbot.models.tensors import restore_tensors, save_checkpoint
from empbot.storage.hashing import value_hash
from empbot.train.callbacks import BEST_WEIGHTS, KeepBest, Report, best_validation, out_of_patience
from empbot.train.objective import Objective
from empbot.train.recipe import Recipe
from empbot.train.resume import claim, last_whole_snapshot
from empbot.train.sampler import alike_groups
from empbot.train.trainer import ObjectiveTrainer

Item = TypeVar("Item")
_FREE_TO_CHANGE = {
    "device", "precision", "save_every", "log_every", "batch_size", "accumulation",
    "gradient_checkpointing", "report_to", "choosing",
    # These decide only the thresholds that are fitted after training.
    "opening_alarms", "calm_alarms", "near_miss_alarms", "false_crises", "alert_factor",
    "false_releases", "false_approvals", "false_cheers", "false_clinging",
}  # fmt: skip
# Were DDP the last to hold a gloo group, it would wait for the group's threads while holding the
# GIL, which they need to free their tensors. That can hang a finished run.
_finished_groups: list[object] = []


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def say(message: str) -> None:
    if is_main_process():
        Console(stderr=True, soft_wrap=True).print(message, markup=False, highlight=False)


def at_most(items: Sequence[Item], count: int | None, seed: int) -> list[Item]:
    if count is None or count >= len(items):
        return list(items)
    return random.Random(seed).sample(items, count)


def _located(base_model: str) -> str:
    return str(Path(base_model).resolve()) if Path(base_model).is_dir() else base_model


def starting_point(recipe: Recipe, kind: Kind) -> tuple[Manifest, Checkpoint | None]:
    """The network to build, and the checkpoint to fill it from if the recipe continues one."""
    base_model = _located(recipe.base_model)
    if recipe.init:
        start = Checkpoint.open(recipe.init, kind)
        is_same_base = base_model == _located(start.manifest.base_model)
        if "base_model" in recipe.model_fields_set and not is_same_base:
            raise EmpbotError(
                f"init {recipe.init} is built on {start.manifest.base_model}, so the base model"
                f" cannot be {recipe.base_model}; leave one of the two out"
            )
        base_model, lora = start.manifest.base_model, start.manifest.lora
    else:
        start, lora = None, None
        if recipe.lora_rank:
            lora = LoraSettings(
                rank=recipe.lora_rank,
                alpha=2 * recipe.lora_rank,
                frozen_encoder_layers=recipe.frozen_encoder_layers,
            )
    record = recipe.record() | {
        "base_model": base_model,
        "lora_rank": lora.rank if lora else 0,
        "frozen_encoder_layers": lora.frozen_encoder_layers if lora else 0,
    }
    manifest = Manifest(kind=kind, base_model=base_model, lora=lora, settings={}, recipe=record)
    manifest.base_revision = start.manifest.base_revision if start else None
    return manifest.pinned(), start


def choose_precision(wanted: str, device: torch.device, has_adapters: bool) -> str:
    can_int8 = has_adapters and device.type == "cpu" and int8_available()
    if wanted == "int8" and not can_int8:
        raise EmpbotError("precision int8 needs LoRA and an x86 CPU with AVX2; use auto")
    if wanted == "auto":
        return "bf16" if has_native_bf16(device) else "fp32"
    return wanted


def freeze_in_bf16(network: torch.nn.Module) -> None:
    """Autocast would otherwise convert every frozen weight again at each step."""
    for parameter in network.parameters():
        if not parameter.requires_grad:
            parameter.data = parameter.data.bfloat16()


def checkpoint_gradients(network: torch.nn.Module) -> None:
    model = next(each for each in network.modules() if isinstance(each, PreTrainedModel))
    if not model.supports_gradient_checkpointing:
        raise EmpbotError(f"a {model.config.model_type} model has no gradient_checkpointing")
    model.activation_checkpointing_enable()
    # That also asks for the embeddings' gradient, and so for a pass through the frozen layers.
    model.disable_input_require_grads()


def _trackers(wanted: str | Sequence[str]) -> list[str]:
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    for name in names:
        if name not in (installed := get_available_reporting_integrations()):
            raise EmpbotError(
                f"cannot report to {name!r}: install it, or check the name"
                f" (installed: {', '.join(installed) or 'no tracker'})"
            )
    return names


def training_arguments(
    recipe: Recipe, folder: Path, device: torch.device, precision: str, has_adapters: bool
) -> TrainingArguments:
    on_cpu = device.type == "cpu"
    arguments = TrainingArguments(
        output_dir=str(folder),
        use_cpu=on_cpu,
        ddp_backend="gloo" if on_cpu and "RANK" in os.environ else None,
        bf16=precision == "bf16",
        num_train_epochs=recipe.epochs,
        per_device_train_batch_size=recipe.batch_size,
        per_device_eval_batch_size=recipe.batch_size,
        gradient_accumulation_steps=recipe.accumulation,
        learning_rate=recipe.learning_rate or (1e-3 if has_adapters else 1e-4),
        warmup_steps=recipe.warmup,
        eval_strategy="steps",
        eval_steps=recipe.validate_every,
        save_steps=recipe.save_every,
        logging_steps=recipe.log_every,
        seed=recipe.seed,
        remove_unused_columns=False,
        dataloader_pin_memory=device.type == "cuda",
        ddp_find_unused_parameters=False,
        disable_tqdm=True,
        report_to=_trackers(recipe.report_to),
    )
    if arguments.n_gpu > 1:
        say(f"Using one of {arguments.n_gpu} GPUs; torchrun uses them all")
        # Trainer would use DataParallel, which cannot divide a batch that holds texts.
        arguments._n_gpu = 1
    return arguments


def _in_alike_batches(rows: Dataset, objective: Objective, size: int) -> Dataset:
    groups = alike_groups(list(range(len(rows))), [objective.shape(row) for row in rows], size)
    return rows.select([index for group in groups for index in group])


def fit(
    objective: Objective,
    recipe: Recipe,
    manifest: Manifest,
    train: Dataset,
    validation: Dataset,
    folder: Path,
) -> Manifest:
    """Trains or resumes, leaves the best weights in the network, and completes the manifest."""
    device = pick_device(recipe.device)
    has_adapters = manifest.lora is not None
    precision = choose_precision(recipe.precision, device, has_adapters)
    if precision == "bf16":
        freeze_in_bf16(objective.network)
    if recipe.gradient_checkpointing:
        checkpoint_gradients(objective.network)
    arguments = training_arguments(recipe, folder, device, precision, has_adapters)
    step_size = recipe.batch_size * recipe.accumulation * arguments.world_size
    data_hash = value_hash([train.to_dict(), validation.to_dict()])
    if is_main_process():
        identity: dict[str, Any] = {
            **{key: value for key, value in manifest.recipe.items() if key not in _FREE_TO_CHANGE},
            "examples per step": step_size,
            "the data": data_hash,
            "the critic's weights": manifest.critic_sha256,
        }
        claim(folder, identity)
    if torch.distributed.is_initialized():
        torch.distributed.barrier()

    report = Report(folder, objective.term_names)
    trainer = ObjectiveTrainer(
        objective,
        args=arguments,
        train_dataset=train,
        eval_dataset=_in_alike_batches(validation, objective, recipe.batch_size),
        callbacks=[
            KeepBest(objective, folder, recipe.patience),
            *([report] if is_main_process() else []),
        ],
    )
    trainer.remove_callback(PrinterCallback)
    say(f"{len(train):,} examples, {step_size} a step, on {device.type} in {precision}")
    if snapshot := last_whole_snapshot(folder):
        say(f"Resuming from {snapshot}")
        trainer.state = TrainerState.load_from_json(str(snapshot / "trainer_state.json"))
    state = trainer.state
    if not snapshot or not (
        state.global_step >= state.max_steps or out_of_patience(state, recipe.patience)
    ):
        with int8_matmuls(objective.network) if precision == "int8" else nullcontext():
            try:
                trainer.train(resume_from_checkpoint=str(snapshot) if snapshot else None)
            finally:
                report.bar.stop()
    if torch.distributed.is_initialized():
        _finished_groups.append(torch.distributed.group.WORLD)
        torch.distributed.destroy_process_group()

    restore_tensors(objective.network, load_file(folder / BEST_WEIGHTS), folder)
    best = best_validation(trainer.state)
    results = {
        "examples": len(train),
        "epochs": best["epoch"],
        "steps": best["step"],
        **{
            f"validation_{name}": best[key]
            for name in ("loss", *objective.term_names)
            if math.isfinite(best.get(key := f"eval_{name}", math.nan))
        },
    }
    return manifest.model_copy(update={"data_sha256": data_hash, "results": results})


def as_served(network: torch.nn.Module, manifest: Manifest, device: str) -> EncoderModel:
    """An encoder as users will load it, so that thresholds and figures hold for what they run."""
    with TemporaryDirectory() as scratch:
        save_checkpoint(folder := Path(scratch) / "model", network, manifest)
        return load_encoder(Checkpoint.open(folder, manifest.kind), device)
