"""Files into and out of the page, with none left on the server."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from empbot.errors import EmpbotError

PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "minimal"}
"""Options for every event."""


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes

    @classmethod
    def take(cls, cached: str) -> "Upload":
        """Reads Gradio's copy, and deletes it."""
        path = Path(cached)
        upload = cls(path.name, path.read_bytes())
        path.unlink()
        return upload

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """For the readers, which take a path. Their errors name the file without its folder."""
        with TemporaryDirectory() as folder:
            (path := Path(folder) / self.name).write_bytes(self.content)
            try:
                yield path
            except EmpbotError as error:
                error.args = (str(error).replace(str(path), self.name),)
                raise


def download_link(name: str, content: bytes) -> str:
    address = f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"
    shown = escape(name)
    return f'<a class="download" download="{shown}" href="{address}">Download {shown}</a>'


def notice(message: object) -> str:
    text = str(message).encode(errors="replace").decode()
    return f'<p class="notice" role="status">{escape(text[:1].upper() + text[1:])}</p>'
