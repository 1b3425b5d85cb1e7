"""A reply and the models, as the chat's scripts show them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from empbot.chat.reply import Reply
from empbot.conversation import Turn
from empbot.text import bare
from empbot.web.models import Models

_MOST_EMOTIONS = 3


def pieces(text: str, links: Mapping[str, str]) -> list[dict[str, str | None]]:
    """The text, cut so that each link is a piece of its own."""
    names = "|".join(map(re.escape, sorted(links, key=len, reverse=True)))
    parts = re.split(rf"(?<!\w)({names})(?!\w)", text) if links else [text]
    return [{"text": part, "href": links.get(part)} for part in parts if part]


def _generated(reply: Reply, emotions: Sequence[str]) -> dict[str, Any]:
    return {
        "sentiment": reply.sentiment,
        "emotions": [name for name in emotions if name != "neutral"][:_MOST_EMOTIONS],
        # Replies with the same `words` differ only in case or punctuation, and count as one.
        "words": bare(reply.text),
        "candidates": [
            asdict(each) | {"worth": each.worth, "words": bare(each.text)}
            for each in reply.candidates
        ],
    }


def shown_reply(models: Models, turns: Sequence[Turn]) -> dict[str, Any]:
    reply = models.reply(turns)
    shown: dict[str, Any] = {"text": reply.text, "kind": reply.kind}
    if reply.kind == "safety":
        shown["pieces"] = pieces(reply.text, models.links)
    if reply.kind == "generated":
        shown |= _generated(reply, models.emotions.classify(turns[-1].text).labels)
    return shown


def shown_models(models: Models) -> dict[str, Any]:
    # This is read first, so that a model which arrives meanwhile is not missed.
    more_to_come = bool(models.offer and models.offer.is_coming)
    note = models.offer.note if models.offer else ""
    return {"names": [*models.served()], "note": note, "more_to_come": more_to_come}
