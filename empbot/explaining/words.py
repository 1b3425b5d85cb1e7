"""A text as words that can be deleted."""

import re
from collections.abc import Sequence

from empbot.text import plain_words


class Deletable:
    def __init__(self, text: str) -> None:
        self.text = text
        # An emoji's name is several words with one place in the text.
        self.spans = list({(w.start, w.end): 0 for w in plain_words(text) if not w.is_stop})

    def keeping(self, stays: Sequence[bool]) -> str:
        """Punctuation stays as long as any word does."""
        if all(stays) or not any(stays):
            return self.text if stays and stays[0] else ""
        parts, position = [], 0
        for (start, end), kept in zip(self.spans, stays, strict=True):
            parts.append(self.text[position : end if kept else start])
            position = end
        joined = " ".join("".join([*parts, self.text[position:]]).split())
        return re.sub(r" (?=[,.?!;:])", "", joined).lstrip(",.?!;: ")
