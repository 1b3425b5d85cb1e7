"""`Prompts.prompt_ids`, as far as a chat template can say it."""

import json
from pathlib import Path

import emoji

from empbot.models.prompts import _PREFIXES, GeneratorSettings
from empbot.text import normalise

_CODE_POINTS = (
    *range(0x250),  # ASCII and accented Latin letters.
    *range(0x300, 0x370),  # Combining accents.
    *range(0x2000, 0x20C1),  # Punctuation and currencies.
    0xFE0F,  # It follows many emoji.
)


def _spellings() -> dict[str, str]:
    """What the normaliser makes of each common character that it changes."""
    common = {*map(chr, _CODE_POINTS), *(each for each in emoji.EMOJI_DATA if len(each) == 1)}
    # Between two full stops, so that the spaces around a spelling are kept.
    spelled = {character: normalise(f".{character}.")[1:-1] for character in sorted(common)}
    return {character: text for character, text in spelled.items() if text != character}


def chat_template(settings: GeneratorSettings) -> str:
    values = {
        "context_turns": settings.context_turns, "prefixes": _PREFIXES, "spellings": _spellings(),
    }  # fmt: skip
    if settings.chat_format:
        values["layout"] = settings.chat_format.model_dump()
    lines = [f"{{%- set {name} = {_literal(value)} -%}}\n" for name, value in values.items()]
    parts = ("spelling", "decoder_only" if settings.chat_format else "seq2seq")
    texts = (Path(__file__).with_name(f"{part}.jinja").read_text("utf-8") for part in parts)
    return "".join([*lines, *texts])


def _literal(value: object) -> str:
    # Jinja would read the JSON escape of an emoji as two halves of a surrogate pair.
    return json.dumps(value, ensure_ascii=False)
