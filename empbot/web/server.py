"""Serves the page, with Gradio's outward-facing defaults turned off."""

from pathlib import Path

import gradio as gr

from empbot.chat.chatbot import Chatbot
from empbot.errors import EmpbotError, first_line
from empbot.web.chat_page import add_chat

_QUEUE_SIZE = 32
# Named as local fonts, since Gradio's themes would fetch theirs from Google.
_THEME = gr.themes.Base(
    primary_hue="teal",
    neutral_hue="stone",
    radius_size="lg",
    text_size="lg",
    font=[gr.themes.Font("system-ui"), gr.themes.Font("sans-serif")],
    font_mono=[gr.themes.Font("monospace")],
).set(body_background_fill="*neutral_50")


def serve(
    bot: Chatbot,
    host: str = "127.0.0.1",
    port: int | None = None,
    candidates: int = 8,
    open_browser: bool = False,
) -> gr.Blocks:
    """Starts the server in the background. With no port, takes the first free one from 7860."""
    page = gr.Blocks(title="EmpBot", analytics_enabled=False, delete_cache=(60, 60))
    with page:
        add_chat(bot, candidates)
    page.queue(max_size=_QUEUE_SIZE, api_open=False)
    try:
        page.launch(
            server_name=host,
            server_port=port,
            inbrowser=open_browser,
            theme=_THEME,
            css_paths=Path(__file__).with_name("page.css"),
            footer_links=[],
            max_file_size=1,  # Bytes: the page takes no uploads, but the route exists.
            share=False,
            run_history=False,
            enable_monitoring=False,
            mcp_server=False,
            ssr_mode=False,
            pwa=False,
            quiet=True,
            prevent_thread_lock=True,
        )
    except OSError as error:
        raise EmpbotError(
            f"cannot listen on {host}, port {port or 7860}; try another --host or --port"
            f" ({first_line(error).split('.')[0]})"
        ) from error
    return page
