"""Pretrained models, from a folder or by name from the Hugging Face hub."""

import fnmatch
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError, XetDownloadError
from huggingface_hub.utils import httpx as hub_http  # type: ignore[attr-defined]
from huggingface_hub.utils import logging as hub_logging
from huggingface_hub.utils.tqdm import tqdm
from safetensors import SafetensorError

from empbot.errors import EmpbotError, first_line

_LOAD_ERRORS = (
    OSError, ValueError, RuntimeError, SafetensorError, hub_http.HTTPError, XetDownloadError,
)  # fmt: skip
_CONFIG, _WEIGHTS, _PICKLED_WEIGHTS = "config.json", "*.safetensors", "pytorch_model.bin"
_PATIENCE = 15  # Seconds. A firewall may never answer, and the hub's client would wait for ever.


class GatedModelError(EmpbotError):
    """The model is on the hub, but only for those who have accepted its terms."""


def _refuse_if_gated(name: str | Path, error: Exception) -> None:
    # transformers wraps the hub's error in one of its own.
    if isinstance(error, GatedRepoError) or isinstance(error.__cause__, GatedRepoError):
        raise GatedModelError(
            f"{name} is gated; accept its terms on its Hugging Face page, then run"
            " `hf auth login` or set HF_TOKEN"
        ) from error


def pretrained(loader: Any, name: str | Path, revision: str | None = None, **options: Any) -> Any:
    """`loader.from_pretrained`, from the cache if it can, so that starting needs no network."""
    from transformers.utils import logging  # Slow, and the fast path does without.

    # Loading reports, such as RoBERTa's unused language-model head, only alarm users.
    logging.set_verbosity_error()
    hub_logging.set_verbosity_error()
    logging.disable_progress_bar()
    options["revision"] = revision or "main"
    try:
        # Given a name, transformers asks the hub for an adapter even with `local_files_only`.
        config = None if Path(name).is_dir() else _cached_config(str(name), revision)
        source = config.parent if config else name
        return _whole(loader.from_pretrained(source, local_files_only=True, **options))
    except _LOAD_ERRORS as error:
        if Path(name).is_dir():
            raise EmpbotError(f"cannot load {name}: {first_line(error)}") from error
    logging.enable_progress_bar()
    try:
        return _whole(loader.from_pretrained(name, **options))
    except _LOAD_ERRORS as error:
        _refuse_if_gated(name, error)
        raise EmpbotError(
            f"cannot load {name}; check the name, or go online and run `empbot download`"
            f" ({first_line(error)})"
        ) from error


def _whole(loaded: Any) -> Any:
    """Without its files, as after a broken download, a tokeniser loads and knows no words."""
    if hasattr(loaded, "get_vocab"):
        pieces = loaded.get_vocab().keys() - set(loaded.all_special_tokens)
        if not any(map(str.isalnum, pieces)):
            raise OSError("its tokeniser's files are missing")
    return loaded


def _weights(files: Mapping[str, int]) -> list[str]:
    """Older repositories have only pickled weights; where there are both, one copy will do."""
    return fnmatch.filter(files, _WEIGHTS) or fnmatch.filter(files, _PICKLED_WEIGHTS)


def weights_on_disk(name: str, revision: str | None = None) -> int:
    """The bytes of a folder's weights, or of a hub model's in the cache. 0 if there are none."""
    config = Path(name, _CONFIG) if Path(name).is_dir() else _cached_config(name, revision)
    files = {path.name: path.stat().st_size for path in config.parent.iterdir()} if config else {}
    return sum(files[each] for each in _weights(files))


def _cached_config(name: str, revision: str | None = None) -> Path | None:
    with _fetching(name):
        found = try_to_load_from_cache(name, _CONFIG, revision=revision)
    return Path(found) if isinstance(found, str) else None


def cached_revision(name: str) -> str | None:
    """The commit of a hub model's main branch, as the cache last saw it. None for a folder."""
    config = None if Path(name).is_dir() else _cached_config(name)
    return config.parent.name if config else None


def fetch_revision(name: str) -> str | None:
    """The commit of a hub model's main branch, from the cache or else from the hub."""
    from transformers import AutoConfig

    pretrained(AutoConfig, name)
    return cached_revision(name)


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    try:
        yield
    except _LOAD_ERRORS as error:
        _refuse_if_gated(name, error)
        raise EmpbotError(
            f"cannot download {name}; check the name, and that you are online ({first_line(error)})"
        ) from error


def download_bytes(name: str, revision: str | None = None) -> int:
    """The size of a model's weights on the hub."""
    with _fetching(name):
        found = HfApi().model_info(name, revision=revision, files_metadata=True, timeout=_PATIENCE)
    listed = found.siblings or ()
    files = {file.rfilename: file.size or 0 for file in listed}
    return sum(files[each] for each in _weights(files))


def _reporting_to(progress: Callable[[int], None]) -> type[tqdm]:
    class Unseen(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]
            # The hub has other bars too, which count files or count the same bytes again.
            self._is_main = options.get("name") == "huggingface_hub.snapshot_download"

        def update(self, n: float | None = 1) -> None:
            if self._is_main:
                progress(int(n or 0))

    return Unseen


def hub_folder(
    name: str, revision: str | None = None, progress: Callable[[int], None] | None = None
) -> Path:
    """`progress`, in place of the hub's own bars, is told of each further run of bytes."""
    bars = progress and _reporting_to(progress)
    fetch = partial(snapshot_download, name, revision=revision, tqdm_class=bars)
    with _fetching(name):
        folder = Path(fetch(allow_patterns=["*.json", _WEIGHTS, "*.txt", "*.model"]))
        if not any(folder.glob(_WEIGHTS)):
            fetch(allow_patterns=[_PICKLED_WEIGHTS])
    return folder
