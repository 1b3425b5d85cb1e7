"""A checkpoint: a folder with a manifest, the trained tensors and a model card. No pickle."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

from empbot.errors import EmpbotError, first_line
from empbot.storage.hashing import file_hash

FORMAT_VERSION = 1
MANIFEST = "empbot.json"
WEIGHTS = "weights.safetensors"
RUN_MODEL = "model"
"""Where, inside a training run's folder, the finished model is."""
SHIPPED = Path(__file__).parent.parent / "weights"

Kind = Literal["generator", "critic", "classifier"]
Settings = TypeVar("Settings", bound=BaseModel)


class LoraSettings(BaseModel, frozen=True):
    rank: PositiveInt
    alpha: PositiveInt
    frozen_encoder_layers: NonNegativeInt = 0
    """The lowest layers get no adapter, which saves their whole backward pass."""


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    kind: Kind
    base_model: str
    base_revision: Annotated[str, Field(pattern="^[0-9a-f]{40}$")] | None = None
    """The base model's commit on the hub. A folder has none, and nor has an early checkpoint."""
    lora: LoraSettings | None
    settings: dict[str, Any]
    """What the model needs to run, such as its token limits."""
    recipe: dict[str, Any] = {}
    data_sha256: str = ""
    critic_sha256: str | None = None
    """The critic that a generator was trained against."""
    learnt_sentiment: bool | None = None
    """Whether a generator's polarity head met any labels. An early checkpoint does not say."""
    results: dict[str, float] = {}
    weights_sha256: str = ""

    def knows_sentiment(self) -> bool:
        if self.learnt_sentiment is not None:
            return self.learnt_sentiment
        had_labels = self.recipe.get("sentiment_weight") and "validation_sentiment" in self.results
        return bool(had_labels or self.recipe.get("init"))

    def revision_to_load(self) -> str | None:
        """None stands for the main branch."""
        if self.base_revision or Path(self.base_model).is_dir():
            return self.base_revision
        from empbot.models.hub import cached_revision

        # `empbot download` fetches commits, which leaves the cache with no main branch to find.
        return cached_revision(self.base_model) or dict(shipped_base_models()).get(self.base_model)

    def pinned(self) -> "Manifest":
        """A copy that names the commit which training is about to load."""
        from empbot.models.hub import fetch_revision

        revision = self.revision_to_load() or fetch_revision(self.base_model)
        return self.model_copy(update={"base_revision": revision})


def shipped_names(kind: Kind | None = None) -> list[str]:
    return [
        path.parent.name
        for path in sorted(SHIPPED.glob(f"*/{MANIFEST}"))
        if kind in (None, json.loads(path.read_bytes())["kind"])
    ]


def shipped_base_models() -> list[tuple[str, str | None]]:
    """Each one's name and revision."""
    manifests = map(_read_manifest, sorted(SHIPPED.glob(f"*/{MANIFEST}")))
    return list(dict.fromkeys((each.base_model, each.base_revision) for each in manifests))


def hub_base_models(models: Iterable[str]) -> list[tuple[str, str | None]]:
    """The name and revision of what each of these models is built on, unless that is a folder."""
    manifests = (Checkpoint.open(name, *get_args(Kind)).manifest for name in models)
    bases = dict.fromkeys((each.base_model, each.revision_to_load()) for each in manifests)
    return [base for base in bases if not Path(base[0]).is_dir()]


def locate(name: str | Path, kind: Kind) -> Path:
    """The folder for a shipped name, a path or a hub id, tried in that order."""
    if isinstance(name, str) and name in shipped_names():
        return SHIPPED / name
    if (path := Path(name).expanduser()).is_dir():
        return path / RUN_MODEL if (path / RUN_MODEL / MANIFEST).is_file() else path
    unknown = (
        f"no model {str(name)!r}: it is not a folder, a reachable hub id or a shipped {kind}"
        f" ({', '.join(shipped_names(kind))})"
    )
    if isinstance(name, Path) or name.count("/") != 1 or Path(name).parent.exists():
        raise EmpbotError(unknown)
    from empbot.models.hub import GatedModelError, hub_folder

    try:
        return hub_folder(name)
    except GatedModelError:
        raise
    except EmpbotError as error:
        raise EmpbotError(unknown) from error


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, name: str | Path, kind: Kind, *other_kinds: Kind) -> "Checkpoint":
        folder = locate(name, kind)
        for required in (MANIFEST, WEIGHTS):
            if not (folder / required).is_file():
                raise EmpbotError(f"{folder} is not a whole empbot model: {required} is missing")
        manifest = _read_manifest(folder / MANIFEST)
        if manifest.kind not in (kind, *other_kinds):
            raise EmpbotError(f"{name} is a {manifest.kind}, and a {kind} is needed here")
        if file_hash(folder / WEIGHTS) != manifest.weights_sha256:
            raise EmpbotError(f"{folder / WEIGHTS} is damaged: its checksum is wrong")
        return cls(folder, manifest)

    def settings(self, shape: type[Settings]) -> Settings:
        try:
            return shape.model_validate(self.manifest.settings)
        except ValidationError as error:
            raise EmpbotError(f"{self.folder / MANIFEST} is damaged: bad settings") from error


def _read_manifest(path: Path) -> Manifest:
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise EmpbotError(f"{path} was written by a newer empbot; upgrade to open it")
        return Manifest.model_validate(fields)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise EmpbotError(f"{path} is damaged: {first_line(error)}") from error
