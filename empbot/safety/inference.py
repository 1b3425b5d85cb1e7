"""Runs a safety model on messages of any length, and never twice on the same one."""

import hashlib
import math
import re
import secrets
import textwrap
from collections.abc import Callable, Sequence
from threading import Lock

from cachetools import LRUCache

from empbot.models.engine import EncoderModel
from empbot.scoring.prediction import Array, predict
from empbot.text import sentences

Said = tuple[tuple[str, ...], str]
"""The user's messages just before, if they are to be read too, and then one message."""
Chances = dict[str, Array]
"""Each head's probabilities."""
Shortlist = Callable[[list[str]], list[str]]
"""Chooses which of a message's passages are read."""

_PASSAGE_CHARACTERS = 360
_LONGEST_WORD = 200
_CACHED = 20_000
_MOST_STATEMENTS = 8
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|my)\b", re.IGNORECASE)


def _clipped(word: str) -> str:
    half = _LONGEST_WORD // 2
    return word if len(word) <= _LONGEST_WORD else f"{word[:half]} {word[-half:]}"


def passages(message: str) -> list[str]:
    """Runs of whole sentences, short enough that one telling line is not drowned out."""
    found = [""]
    for sentence in sentences(" ".join(map(_clipped, message.split()))):
        for line in textwrap.wrap(sentence, _PASSAGE_CHARACTERS, break_on_hyphens=False):
            if len(found[-1]) + len(line) > _PASSAGE_CHARACTERS:
                found.append("")
            found[-1] = f"{found[-1]} {line}".lstrip()
    return found


def statements(message: str) -> list[str]:
    """Its last sentences and, for text with no stops, each stretch from an "I" or a "my" on."""
    last = [sentence[-_PASSAGE_CHARACTERS:] for sentence in sentences(message)[-_MOST_STATEMENTS:]]
    tails = [each[start.start() :] for each in last for start in _FIRST_PERSON.finditer(each)]
    return [*dict.fromkeys([*last, *tails[:_MOST_STATEMENTS]])]


def is_read_whole_in_context(message: str) -> bool:
    return len(message) <= _PASSAGE_CHARACTERS


def risk_in_context(alone: float, joined: float) -> float:
    """Harmless talk before a worrying line lowers its odds, but only halfway to the joined ones."""
    risky, harmless = math.sqrt(alone * joined), math.sqrt(max(0, (1 - alone) * (1 - joined)))
    return risky / (risky + harmless) if risky else 0.0


def _pieces(said: Said, shortlist: Shortlist) -> list[Said]:
    """Only a long message's start follows on from the messages before, and only their ends."""
    before, message = said
    if before:
        context = tuple(text[-_PASSAGE_CHARACTERS:] for text in before)
        return [(context, passages(message[: 2 * _PASSAGE_CHARACTERS])[0])]
    return [((), passage) for passage in shortlist([*dict.fromkeys(passages(message))])]


class CachedModel:
    """Threads may share it. It holds no text: only probabilities, under keyed hashes."""

    def __init__(self, network: EncoderModel, shortlist: Shortlist = list) -> None:
        self._shortlist = shortlist
        self._network, self._secret, self._lock = network, secrets.token_bytes(16), Lock()
        self._cache: LRUCache[bytes, list[Chances]] = LRUCache(_CACHED, getsizeof=len)

    def _key(self, said: Said) -> bytes:
        return hashlib.blake2b(ascii(said).encode(), key=self._secret, digest_size=16).digest()

    def __call__(self, inputs: Sequence[Said]) -> list[list[Chances]]:
        """For each input, the probabilities in each of its parts."""
        keys = [self._key(said) for said in inputs]
        with self._lock:
            known = {key: self._cache[key] for key in keys if key in self._cache}
        unread = {key: said for key, said in zip(keys, inputs, strict=True) if key not in known}
        new = {key: _pieces(said, self._shortlist) for key, said in unread.items()}
        results = iter(
            predict(self._network, [piece for pieces in new.values() for piece in pieces])
        )
        for key, pieces in new.items():
            known[key] = [window.heads for _ in pieces for window in next(results)]
        with self._lock:
            self._cache.update({key: known[key] for key in new if len(known[key]) <= _CACHED})
        return [known[key] for key in keys]
