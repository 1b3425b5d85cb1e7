"""The Chat tab. The browser owns the history and sends it with each message."""

from pathlib import Path

import gradio as gr

from empbot.web.models import MOST_CHARACTERS, Models

_SCRIPTS = ("chat_history.js", "chat_models.js", "chat_readout.js", "chat_view.js", "chat.js")


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def add_chat(_: Models) -> None:
    """It uses no Gradio event: one writes back its own copy, over whatever was typed meanwhile."""
    gr.HTML(
        html_template=_read("chat.html"),
        js_on_load="\n".join([*map(_read, _SCRIPTS), f"startChat(element, {MOST_CHARACTERS});"]),
        apply_default_css=False,
        elem_id="chat-tab",
    )
