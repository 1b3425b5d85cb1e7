"""A recipe's mix: how many passes each source of examples gets."""

import random
from collections.abc import Mapping
from typing import TypeVar

from empbot.errors import EmpbotError

Item = TypeVar("Item")


def mixed(
    sources: Mapping[str, list[Item]], mix: Mapping[str, float], rng: random.Random
) -> dict[str, list[Item]]:
    """A share below 1 samples a source, and one above repeats it."""
    if unknown := mix.keys() - sources.keys():
        raise EmpbotError(f"mix names {min(unknown)!r}, and the sources are {', '.join(sources)}")
    chosen = {}
    for name, examples in sources.items():
        times, rest = divmod(round(mix.get(name, 1) * len(examples)), len(examples) or 1)
        chosen[name] = examples * times + rng.sample(examples, rest)
    return chosen
