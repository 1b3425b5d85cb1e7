"""A checkpoint: a folder with a manifest, the trained tensors and a model card. No pickle."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import torch
from pydantic import BaseModel, ValidationError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from empbot.errors import EmpbotError, first_line
from empbot.formats.atomic import staged
from empbot.formats.hashing import file_hash
from empbot.models.card import model_card
from empbot.models.hub import hub_folder
from empbot.models.lora import LoraSettings

FORMAT_VERSION = 1
MANIFEST = "empbot.json"
WEIGHTS = "weights.safetensors"
RUN_MODEL = "model"
"""Where, inside a training run's folder, the finished model is."""
SHIPPED = Path(__file__).parent.parent / "weights"

Kind = Literal["generator", "critic"]
Settings = TypeVar("Settings", bound=BaseModel)


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    kind: Kind
    base_model: str
    lora: LoraSettings | None
    settings: dict[str, Any]
    """What the model needs to run, such as its token limits."""
    recipe: dict[str, Any] = {}
    data_sha256: str = ""
    critic_sha256: str | None = None
    """The critic that a generator was trained against."""
    results: dict[str, float] = {}
    weights_sha256: str = ""


def trained_tensors(model: nn.Module) -> dict[str, Tensor]:
    return {
        name: parameter.detach().cpu().contiguous()
        for name, parameter in model.named_parameters()
        if parameter.requires_grad
    }


def restore_tensors(model: nn.Module, tensors: Mapping[str, Tensor], source: Path) -> None:
    """Copies in place: rebuilding or re-tying flan-t5 would overwrite its output layer."""
    wanted = {name: value for name, value in model.named_parameters() if value.requires_grad}
    for name in sorted(wanted.keys() | tensors.keys()):
        if name not in wanted or name not in tensors or wanted[name].shape != tensors[name].shape:
            raise EmpbotError(f"the weights in {source} do not fit the model (at {name})")
    with torch.no_grad():
        for name, parameter in wanted.items():
            parameter.copy_(tensors[name])


def shipped_names(kind: Kind | None = None) -> list[str]:
    return [
        path.parent.name
        for path in sorted(SHIPPED.glob(f"*/{MANIFEST}"))
        if kind in (None, json.loads(path.read_bytes())["kind"])
    ]


def shipped_base_models() -> list[str]:
    return sorted({_read_manifest(path).base_model for path in SHIPPED.glob(f"*/{MANIFEST}")})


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
    try:
        return hub_folder(name)
    except EmpbotError as error:
        raise EmpbotError(unknown) from error


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, name: str | Path, kind: Kind) -> "Checkpoint":
        folder = locate(name, kind)
        for required in (MANIFEST, WEIGHTS):
            if not (folder / required).is_file():
                raise EmpbotError(f"{folder} is not a whole empbot model: {required} is missing")
        manifest = _read_manifest(folder / MANIFEST)
        if manifest.kind != kind:
            raise EmpbotError(f"{name} is a {manifest.kind}, and a {kind} is needed here")
        if file_hash(folder / WEIGHTS) != manifest.weights_sha256:
            raise EmpbotError(f"{folder / WEIGHTS} is damaged: its checksum is wrong")
        return cls(folder, manifest)

    def settings(self, shape: type[Settings]) -> Settings:
        try:
            return shape.model_validate(self.manifest.settings)
        except ValidationError as error:
            raise EmpbotError(f"{self.folder / MANIFEST} is damaged: bad settings") from error

    def restore(self, model: nn.Module) -> None:
        restore_tensors(model, load_file(self.folder / WEIGHTS), self.folder)


def _read_manifest(path: Path) -> Manifest:
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise EmpbotError(f"{path} was written by a newer empbot; upgrade to open it")
        return Manifest.model_validate(fields)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise EmpbotError(f"{path} is damaged: {first_line(error)}") from error


def save_checkpoint(folder: Path, model: nn.Module, manifest: Manifest) -> None:
    tensors = trained_tensors(model)
    if manifest.lora:
        tensors = {name: tensor.half() for name, tensor in tensors.items()}
    with staged(folder) as draft:
        draft.mkdir()
        # `save_file` would make the file unreadable to other accounts, whatever the umask.
        (draft / WEIGHTS).write_bytes(save(tensors))
        manifest = manifest.model_copy(update={"weights_sha256": file_hash(draft / WEIGHTS)})
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
        (draft / "README.md").write_text(model_card(manifest.model_dump()), encoding="utf-8")
