"""Pretrained models, from a folder or by name from the Hugging Face hub."""

from pathlib import Path
from typing import Any

import httpx
from huggingface_hub import snapshot_download
from huggingface_hub.utils import logging as hub_logging
from safetensors import SafetensorError

from empbot.errors import EmpbotError, first_line

_LOAD_ERRORS = (OSError, ValueError, RuntimeError, SafetensorError, httpx.HTTPError)


def pretrained(loader: Any, name: str | Path, **options: Any) -> Any:
    """`loader.from_pretrained`, from the cache if it can, so that starting needs no network."""
    from transformers.utils import logging  # Slow, and the fast path does without.

    # Loading reports, such as RoBERTa's unused language-model head, only alarm users.
    logging.set_verbosity_error()
    hub_logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return _whole(loader.from_pretrained(name, local_files_only=True, **options))
    except _LOAD_ERRORS as error:
        if Path(name).is_dir():
            raise EmpbotError(f"cannot load {name}: {first_line(error)}") from error
    logging.enable_progress_bar()
    try:
        return _whole(loader.from_pretrained(name, **options))
    except _LOAD_ERRORS as error:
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


def hub_folder(name: str) -> Path:
    """Older repositories have only pickled weights; where there are both, one copy will do."""
    files = ["*.json", "*.safetensors", "*.txt", "*.model"]
    try:
        folder = Path(snapshot_download(name, allow_patterns=files))
        if not any(folder.glob("*.safetensors")):
            snapshot_download(name, allow_patterns=["pytorch_model.bin"])
        return folder
    except _LOAD_ERRORS as error:
        raise EmpbotError(f"cannot download {name}: {first_line(error)}") from error
