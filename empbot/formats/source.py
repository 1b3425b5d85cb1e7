"""A user's file as bytes or text, which can be read several times. `-` is standard input."""

import codecs
import hashlib
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from io import BufferedReader
from pathlib import Path
from typing import IO

from empbot.errors import EmpbotError
from empbot.formats import limits

STANDARD_STREAM = Path("-")

_HEAD_BYTES = 2**18
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a]")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FENCE = re.compile(r"```\w*\s*")
_OTHER_KINDS = {
    b"%PDF": "a PDF file; save its text as .txt",
    b"{\\rtf": "an RTF file; save it as .txt",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as plain .xlsx or .txt",
    b"\x1f\x8b": "compressed; unpack it first",
}


def without_colours(line: str) -> str:
    """A chat logged from a terminal has colour codes round the speakers' names."""
    return _COLOUR.sub("", line)


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252"), error.end


# Decided byte by byte, since a long file's first accent may come anywhere.
codecs.register_error("empbot.cp1252", _as_cp1252)


class Source:
    """All passes share one position in the file, so a pass must not be resumed after another."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name, self._descriptor = name, file.fileno()
        self.check_size(limits.STREAMED_BYTES)
        with self.binary() as binary:
            self._start = binary.read(_HEAD_BYTES)
        encoding = json.detect_encoding(self._start)
        self._encoding = "utf-8-sig" if encoding == "utf-8" else encoding
        self._errors = "empbot.cp1252" if self._encoding == "utf-8-sig" else "strict"

    @property
    def is_zip(self) -> bool:
        return self._start.startswith(b"PK\x03\x04")

    def check_size(self, limit: int = limits.WHOLE_BYTES) -> None:
        if os.fstat(self._descriptor).st_size > limit:
            raise _too_large(self.name, limit)

    def binary(self) -> BufferedReader:
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        return open(self._descriptor, "rb", closefd=False)

    def digest(self) -> str:
        with self.binary() as binary:
            return hashlib.file_digest(binary, "sha256").hexdigest()

    def _check_is_text(self) -> None:
        for magic, kind in _OTHER_KINDS.items():
            if self._start.startswith(magic):
                raise EmpbotError(f"{self.name} is {kind}")
        text = self._start.decode(self._encoding, "replace")
        if self.is_zip or len(_BINARY.findall(text)) > 2 + len(text) / 20:
            raise EmpbotError(f"{self.name} is not a text file")

    def lines(self) -> Iterator[str]:
        """With their ends. U+2028 and its like end no line."""
        self._check_is_text()
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        is_fenced = False
        try:
            with open(
                self._descriptor, encoding=self._encoding, errors=self._errors, newline="",
                closefd=False,
            ) as file:  # fmt: skip
                read_line = partial(file.readline, limits.LINE_CHARACTERS + 1)
                for number, line in enumerate(iter(read_line, ""), 1):
                    if len(line) > limits.LINE_CHARACTERS:
                        raise EmpbotError(
                            f"{self.name}, line {number}: longer than the limit of"
                            f" {limits.LINE_CHARACTERS:,} characters"
                        )
                    if (number == 1 or is_fenced) and _FENCE.fullmatch(line):
                        is_fenced, line = True, "\n"  # Copied out of Markdown.
                    yield line.removeprefix("\ufeff")  # Joined files keep their marks.
        except UnicodeError as error:
            raise _not_decodable(self.name) from error
        except OSError as error:
            raise EmpbotError(f"cannot read {self.name}: {error.strerror}") from error

    def text(self) -> str:
        """The whole file, with plain line ends."""
        self.check_size()
        self._check_is_text()
        with self.binary() as binary:
            return self._decoded(binary.read(), final=True)

    def _decoded(self, raw: bytes, *, final: bool) -> str:
        try:
            text = codecs.getincrementaldecoder(self._encoding)(self._errors).decode(raw, final)
        except UnicodeError as error:
            raise _not_decodable(self.name) from error
        text = re.sub(r"\r\n?", "\n", text)
        return re.sub(r"(?m)^```\w*[ \t]*$", "", text) if _FENCE.match(text) else text

    @cached_property
    def head(self) -> list[str]:
        """The first lines, to tell the format by. The last may be cut short."""
        self._check_is_text()
        text = self._decoded(self._start, final=len(self._start) < _HEAD_BYTES)
        return [line + "\n" for line in text.split("\n")[:200]]


def _not_decodable(name: str) -> EmpbotError:
    return EmpbotError(f"{name} is not UTF-8, UTF-16 or Windows-1252 text; save it as UTF-8")


def _too_large(name: str, limit: int) -> EmpbotError:
    return EmpbotError(f"{name} is over the limit of {limit // limits.MEGABYTE:,} MB; split it")


def _copy(stream: IO[bytes], copy: IO[bytes], name: str) -> None:
    while block := stream.read(limits.MEGABYTE):
        if not block.strip(b"\0") and not copy.tell():
            raise EmpbotError(f"{name} is not a text file")
        copy.write(block)
        if copy.tell() > limits.STREAMED_BYTES:
            raise _too_large(name, limits.STREAMED_BYTES)
    copy.flush()


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    is_piped = path == STANDARD_STREAM
    name = "standard input" if is_piped else str(path)
    with ExitStack() as stack:
        try:
            file: IO[bytes] = sys.stdin.buffer if is_piped else stack.enter_context(path.open("rb"))
            if is_piped or not path.is_file():
                # A pipe can be read only once. The copy has no name, so nothing is left behind.
                stream, file = file, stack.enter_context(tempfile.TemporaryFile())
                _copy(stream, file, name)
            source = Source(file, name)
        except OSError as error:
            raise EmpbotError(f"cannot read {name}: {error.strerror}") from error
        yield source
