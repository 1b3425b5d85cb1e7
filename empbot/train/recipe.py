"""Recipes: validated training settings, read from TOML."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from empbot.errors import EmpbotError, first_line
from empbot.models.prompts import Choosing

RECIPE_VERSION = 2
_PACKAGE = Path(__file__).resolve().parent.parent
Share = Annotated[float, Field(ge=0, le=1)]


def _find(path: Path, only_folders: bool) -> Path:
    """A file, or the name of a shipped recipe: NAME.toml, or NAME/recipe.toml beside its data."""
    if path.is_file() or path.suffix or len(path.parts) != 1:
        return path
    # A wheel has them inside the package, and a checkout beside it.
    folder = (
        _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent / "training"
    )
    shipped = {each.parent.name: each for each in sorted(folder.glob("*/recipe.toml"))}
    if not only_folders:  # `safety` names a plain classifier's recipe, as well as the detector's.
        shipped |= {each.stem: each for each in sorted(folder.glob("*.toml"))}
    if path.name not in shipped:
        raise EmpbotError(
            f"no recipe {path.name!r}: it is not a file, or one of {', '.join(shipped)}"
        )
    return shipped[path.name]


def _read_toml(path: Path, format_1_defaults: Mapping[str, object]) -> dict[str, Any]:
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise EmpbotError(f"cannot read the recipe {path}: {error.strerror}") from error
    except ValueError as error:
        raise EmpbotError(f"{path} is not valid TOML: {first_line(error)}") from error
    if not fields:
        raise EmpbotError(f"the recipe {path} is empty")
    if (version := fields.pop("format_version", 1)) not in (1, RECIPE_VERSION):
        raise EmpbotError(
            f"{path} has format_version {version!r}, and this empbot reads 1 and {RECIPE_VERSION};"
            " correct it, or upgrade"
        )
    return fields if version == RECIPE_VERSION else {**format_1_defaults, **fields}


def _beside(folder: Path, value: object) -> object:
    if isinstance(value, list):
        return [_beside(folder, item) for item in value]
    if not isinstance(value, str):
        return value
    path = folder / Path(value).expanduser()
    # Shipped recipes read built tables from the checkout's runs/, or once installed the user's.
    real = path.resolve()
    return real.relative_to(_PACKAGE) if real.is_relative_to(_PACKAGE / "runs") else path


class Recipe(BaseModel, extra="forbid", frozen=True, allow_inf_nan=False):
    """The settings of every trainer. docs/training.md describes each."""

    FORMAT_1_DEFAULTS: ClassVar[Mapping[str, object]] = {}
    """Those that differ from today's. A recipe of that format keeps them."""

    base_model: str
    init: str | None = None
    lora_rank: NonNegativeInt = 16
    frozen_encoder_layers: NonNegativeInt = 0
    dropout: Share = 0.0
    epochs: PositiveFloat = 1.0
    batch_size: PositiveInt = 16
    accumulation: PositiveInt = 1
    learning_rate: PositiveFloat | None = None
    warmup: Annotated[float, Field(ge=0, lt=1)] = 0.04
    max_examples: PositiveInt | None = None
    validation_examples: PositiveInt = 800
    validate_every: PositiveInt = 200
    patience: PositiveInt = 3
    save_every: PositiveInt = 50
    log_every: PositiveInt = 10
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "fp32", "bf16", "int8"] = "auto"
    gradient_checkpointing: bool = False
    report_to: str | tuple[str, ...] = ()

    @classmethod
    def file_settings(cls) -> set[str]:
        """The settings that name data files. In a recipe they are relative to the recipe."""
        return {name for name, field in cls.model_fields.items() if "Path" in str(field.annotation)}

    @classmethod
    def read(cls, path: Path | None, overrides: Mapping[str, object]) -> Self:
        path = path and _find(path, issubclass(cls, SafetyModelRecipe))
        fields = _read_toml(path, cls.FORMAT_1_DEFAULTS) if path else {}
        if path:
            for name in cls.file_settings() & fields.keys():
                fields[name] = _beside(path.parent, fields[name])
        try:
            return cls.model_validate(fields | dict(overrides))
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            if problem["type"] != "extra_forbidden":
                raise EmpbotError(f"bad setting {name}: {problem['msg'].lower()}") from error
            close = get_close_matches(name, cls.model_fields, n=1)
            hint = f"did you mean {close[0]!r}?" if close else "docs/training.md lists them"
            raise EmpbotError(f"unknown setting {name!r}; {hint}") from error

    def record(self) -> dict[str, Any]:
        """The recipe as a checkpoint keeps it: data files by name, since folders are private."""
        fields = self.model_dump(mode="json")
        for name in self.file_settings():
            if isinstance(fields[name], list):
                fields[name] = [Path(path).name for path in fields[name]]
            elif fields[name]:
                fields[name] = Path(fields[name]).name
        return fields


class GeneratorRecipe(Recipe, frozen=True):
    FORMAT_1_DEFAULTS: ClassVar[Mapping[str, object]] = {
        "critic_loss": "risk",
        "critic_weight": 1.0,
        "critic_every": 8,
        "critic_samples": 4,
    }

    base_model: str = "google/flan-t5-base"
    top_layers: PositiveInt | None = None
    system_prompt: str | None = None
    dialogues: Path | None = None
    validation_dialogues: Path | None = None
    conversations: tuple[Path, ...] = ()
    replies_to_ed: tuple[Path, ...] = ()
    mix: dict[str, NonNegativeFloat] = {}
    context_turns: PositiveInt = 4
    context_tokens: Annotated[int, Field(ge=16)] = 256
    reply_tokens: Annotated[int, Field(ge=2)] = 96
    sentiment_weight: NonNegativeFloat = 0.4
    similarity_weight: NonNegativeFloat = 0.4
    emotion_weight: NonNegativeFloat = 0.0
    critic_weight: NonNegativeFloat = 4.0
    critic: str = "critic"
    critic_label: str | None = None
    critic_loss: Literal["risk", "best", "preference"] = "best"
    critic_every: PositiveInt = 2
    critic_contexts: PositiveInt = 4
    critic_samples: Annotated[int, Field(ge=2)] = 8
    choosing: Choosing | None = None


class CriticRecipe(Recipe, frozen=True):
    base_model: str = "FacebookAI/roberta-base"
    contrasts: tuple[Path, ...] = ()
    tones: tuple[Path, ...] = ()
    good_replies: tuple[Path, ...] = ()
    judged: tuple[Path, ...] = ()
    coded: tuple[Path, ...] = ()
    annomi_codes: Path | None = None
    mix: dict[str, NonNegativeFloat] = {}
    context_turns: PositiveInt = 3
    context_tokens: Annotated[int, Field(ge=8, le=250)] = 64
    reply_tokens: Annotated[int, Field(ge=8, le=250)] = 112


class ClassifierRecipe(Recipe, frozen=True):
    base_model: str = "FacebookAI/roberta-base"
    epochs: PositiveFloat = 3.0
    table: Path | None = None
    validation_table: Path | None = None
    test_table: Path | None = None
    text_column: str | None = None
    label_columns: tuple[str, ...] = ()
    label_separator: Annotated[str, Field(min_length=1)] | None = None
    group_column: str | None = None
    test_share: Annotated[float, Field(ge=0, lt=1)] = 0.2
    validation_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    class_weights: Literal["balanced"] | dict[str, PositiveFloat] = {}
    clean: bool = False
    min_words: PositiveInt = 1
    plain: bool = False
    max_tokens: Annotated[int, Field(ge=8)] = 256


class SafetyModelRecipe(Recipe, frozen=True):
    base_model: str = "FacebookAI/roberta-base"
    written: tuple[Path, ...] = ()
    mix: dict[str, NonNegativeFloat] = {}
    context_turns: PositiveInt = 3
    context_tokens: Annotated[int, Field(ge=8, le=200)] = 64
    message_tokens: Annotated[int, Field(ge=8, le=300)] = 96


class SafetyRecipe(SafetyModelRecipe, frozen=True):
    concerns: tuple[Path, ...] = ()
    also_alone: tuple[str, ...] = ()
    epitome_labels: Path | None = None
    calm: tuple[Path, ...] = ()
    near_misses: tuple[Path, ...] = ()
    heavy: tuple[Path, ...] = ()
    opening_alarms: Share = 0.007
    calm_alarms: Share = 0.015
    near_miss_alarms: Share = 0.06
    false_crises: Share = 0.01
    alert_factor: Annotated[float, Field(ge=1)] = 2.0
    false_releases: Share = 0.01


class GuardRecipe(SafetyModelRecipe, frozen=True):
    detector_data: tuple[Path, ...] = ()
    good_talks: tuple[Path, ...] = ()
    false_approvals: Share = 0.06
    false_cheers: Share = 0.02
    false_clinging: Share = 0.005
