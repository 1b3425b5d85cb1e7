"""A run's folder: whose it is, and which of its snapshots are whole."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout
from safetensors import SafetensorError

from empbot.errors import EmpbotError, first_line
from empbot.models.checkpoint import RUN_MODEL
from empbot.storage.atomic import write_text
from empbot.storage.hashing import file_hash

_IDENTITY = "run.json"
_SEAL = "sealed.json"
_LOCK = "run.lock"
_KEPT = 2

_held_locks: dict[Path, BaseFileLock] = {}


def _lock(folder: Path) -> None:
    """Lasts as long as the process, since the model is measured and written after training."""
    path = folder.resolve() / _LOCK
    if path in _held_locks and path.exists():
        return
    lock = FileLock(path, blocking=False, thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise EmpbotError(
            f"another training is writing to {folder}; wait for it, or choose another --out"
        ) from error
    except OSError as error:
        raise EmpbotError(f"cannot write {folder}: {error.strerror}") from error
    _held_locks[path] = lock


def begun_with(folder: Path) -> dict[str, Any]:
    """The identity of the run in `folder`. It is empty until that run has saved something."""
    path = folder / _IDENTITY
    if not (path.exists() and (_snapshots(folder) or (folder / RUN_MODEL).exists())):
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise EmpbotError(f"{path} is damaged; choose another --out") from error


def claim(folder: Path, identity: dict[str, Any]) -> None:
    """Starts a run in `folder`, or checks that the run already there is this one."""
    path = folder / _IDENTITY
    is_run = path.exists() or (folder / _LOCK).exists()
    if not is_run and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise EmpbotError(f"{folder} exists and is not a training run; choose another --out")
    _lock(folder)
    before = begun_with(folder)
    # A setting that a later release adds is absent from an older run, and changes nothing.
    if changed := [key for key in identity if before.get(key, identity[key]) != identity[key]]:
        raise EmpbotError(
            f"cannot resume {folder}: {', '.join(changed)} changed since it began;"
            " restore that, or choose another --out"
        )
    if not before:  # What a run's first identity lacks tells which release began it.
        write_text(path, json.dumps(identity, indent=2))


def _snapshots(folder: Path) -> list[Path]:
    """Newest first."""
    found = folder.glob("checkpoint-[0-9]*")
    numbered = [path for path in found if path.name.partition("-")[2].isdecimal()]
    return sorted(numbered, key=lambda path: -int(path.name.partition("-")[2]))


def _hashes(snapshot: Path) -> str:
    files = sorted(path for path in snapshot.iterdir() if _SEAL not in path.name)
    return json.dumps({path.name: file_hash(path) for path in files})


@contextmanager
def writing_snapshot(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, SafetensorError, RuntimeError) as error:  # The last is torch.save's.
        raise EmpbotError(
            f"cannot write a snapshot in {folder} ({first_line(error)}); if the disk is full, make"
            " room and run the same command to resume"
        ) from error


def seal(folder: Path, step: int) -> None:
    """A snapshot counts only once this, its last write, is done. Older ones then go."""
    snapshot = folder / f"checkpoint-{step}"
    write_text(snapshot / _SEAL, _hashes(snapshot))
    snapshots = _snapshots(folder)
    for old in snapshots[snapshots.index(snapshot) + _KEPT :]:
        shutil.rmtree(old)


def last_whole_snapshot(folder: Path) -> Path | None:
    for snapshot in _snapshots(folder):
        sealed = snapshot / _SEAL
        if sealed.is_file() and sealed.read_bytes() == _hashes(snapshot).encode():
            return snapshot
    return None
