"""Converted models in the user's cache, each made once and found by its weights' hash."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from empbot.errors import EmpbotError
from empbot.models.checkpoint import Checkpoint
from empbot.storage.atomic import staged
from empbot.storage.cache import cache_folder
from empbot.storage.hashing import file_checksum, value_hash

_GRAPH_VERSION = 3
"""Raise it whenever the graphs, or the files beside them, change."""
_MOST_BYTES = 8e9
_CHECKSUMS = "checksums.json"


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name != _CHECKSUMS]


def _checksums(folder: Path) -> dict[str, str]:
    return {path.name: file_checksum(path) for path in _files(folder)}


def _is_whole(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _CHECKSUMS).read_bytes()) == _checksums(folder))
    except (OSError, ValueError):
        return False


def cache_key(checkpoint: Checkpoint) -> str:
    manifest = checkpoint.manifest
    base_files = sorted(Path(manifest.base_model).glob("*"))  # A local base model can change.
    # Left out where there is none, so that those checkpoints keep their converted models.
    revision = [manifest.base_revision] if manifest.base_revision else []
    return value_hash(
        [
            _GRAPH_VERSION,
            manifest.model_dump(include={"weights_sha256", "base_model", "lora"}),
            manifest.settings.get("heads"),
            [(path.name, path.stat().st_mtime_ns) for path in base_files],
            *revision,
        ]
    )[:32]


def _folder(checkpoint: Checkpoint) -> Path:
    return cache_folder() / "converted" / cache_key(checkpoint)


def is_converted(checkpoint: Checkpoint) -> bool:
    return _folder(checkpoint).is_dir()


def _convert(checkpoint: Checkpoint, folder: Path) -> None:
    if "transformers" in sys.modules:
        from empbot.models.fast.convert import convert

        convert(checkpoint, folder)
        return
    if sys.stderr.isatty():
        print(f"Preparing {checkpoint.folder.name} for this CPU, once.", file=sys.stderr)
    # In a process of its own, so that the memory of torch and of the full weights is given back.
    module = [sys.executable, "-P", "-X", "utf8", "-m", "empbot.models.fast.convert"]
    arguments = [checkpoint.manifest.kind, str(checkpoint.folder), str(folder)]
    done = subprocess.run(
        [*module, *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8"
    )
    if done.returncode:
        raise EmpbotError(
            done.stdout.strip()
            or f"converting {checkpoint.folder} failed; the device cpu-fp32 needs no conversion"
        )


def _make_room(home: Path) -> None:
    """Removes what killed conversions left, and the models that were used longest ago."""
    folders = sorted(filter(Path.is_dir, home.iterdir()), key=lambda path: -path.stat().st_mtime)
    room = _MOST_BYTES
    for path in folders:
        room -= sum(file.stat().st_size for file in _files(path))
        if room < 0 or path.name.startswith("."):
            shutil.rmtree(path, ignore_errors=True)


def converted(checkpoint: Checkpoint) -> Path | None:
    """The folder of the checkpoint's graphs. None if its architecture has no fast path."""
    folder = _folder(checkpoint)
    if not _is_whole(folder):
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.parent / "lock"):
                if not _is_whole(folder):
                    _make_room(folder.parent)
                    with staged(folder) as draft:
                        draft.mkdir()
                        _convert(checkpoint, draft)
                        (draft / _CHECKSUMS).write_text(json.dumps(_checksums(draft)))
        except OSError as error:
            raise EmpbotError(
                f"cannot write to {folder.parent} ({error.strerror}); set EMPBOT_CACHE to a folder"
                " that you can write to"
            ) from error
    with suppress(OSError):  # A full cache may be read-only.
        folder.touch()
    return folder if _files(folder) else None
