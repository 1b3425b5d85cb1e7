"""The chat page. Each tab sends its own history with a message, and the server keeps none."""

from collections.abc import Iterator
from html import escape, unescape
from pathlib import Path
from typing import Any

import gradio as gr

from empbot.chat.reply import Reply
from empbot.conversation import Turn
from empbot.web import readout
from empbot.web.models import MOST_CHARACTERS, Models

Message = dict[str, Any]
Update = dict[Any, Any]

_OPENERS = (
    "I failed my driving test today.",
    "I finally got the job I wanted!",
    "My best friend moved away and I miss her.",
    "I'm nervous about my presentation tomorrow.",
)
# The script runs in the browser, so that a saved chat never touches the server's disk.
_SAVE_CHAT = Path(__file__).with_name("save_chat.js").read_text(encoding="utf-8")


def _text(message: Message) -> str:
    """Gradio gives a message's content as a list of blocks."""
    return unescape(" ".join(block.get("text", "") for block in message["content"]))


def turns_of(history: list[Message]) -> list[Turn]:
    return [
        Turn(message["role"], _text(message))
        for message in history
        if message["role"] in ("user", "assistant")
    ]


def _messages(turns: list[Turn]) -> list[Message]:
    # Even with Markdown off, the chat renders HTML.
    return [{"role": turn.role, "content": escape(turn.text)} for turn in turns]


def add_chat(models: Models) -> None:
    """Lays the page out in the open `gr.Blocks`."""
    chat = gr.Chatbot(
        label="Conversation",
        show_label=False,
        elem_id="chat",
        height="min(54vh, 560px)",
        min_height=340,
        placeholder="What's on your mind?",
        examples=[{"text": opener} for opener in _OPENERS],
        render_markdown=False,
        latex_delimiters=[],
        buttons=[],
        feedback_options=None,
    )
    box = gr.Textbox(
        label="Your message",
        show_label=False,
        elem_id="message",
        placeholder="Type a message",
        max_lines=6,
        max_length=MOST_CHARACTERS,
        submit_btn="Send",
        autofocus=True,
    )
    summary = gr.HTML(elem_id="summary")
    with gr.Row(elem_id="actions"):
        retry_button = gr.Button("Retry", size="md", min_width=90)
        save_button = gr.Button("Save", size="md", min_width=90)
        clear_button = gr.Button("Clear", size="md", min_width=90)
    with gr.Accordion("Other replies it considered", open=False):
        others = gr.HTML(readout.other_candidates(None), elem_id="candidates")

    def show(turns: list[Turn], reply: Reply | None = None) -> Update:
        is_generated = reply and reply.kind == "generated"
        emotions = models.emotions.classify(turns[-1].text).labels if is_generated else ()
        return {
            chat: _messages([*turns, Turn("assistant", reply.text)] if reply else turns),
            summary: readout.summary(reply, emotions) if reply else "",
            others: readout.other_candidates(reply),
        }

    def answer(turns: list[Turn]) -> Update:
        return show(turns, models.reply(turns))

    def send(text: str | None, history: list[Message]) -> Iterator[Update]:
        if not text or not text.strip():
            gr.Info("Type a message first.")
            yield {box: ""}
            return
        turns = [*turns_of(history), Turn("user", text)]
        yield show(turns) | {box: ""}
        yield answer(turns)

    def open_with(example: gr.SelectData) -> Iterator[Update]:
        yield from send(example.value["text"], [])

    def retry(history: list[Message]) -> Iterator[Update]:
        turns = turns_of(history)
        while turns and turns[-1].role == "assistant":
            turns.pop()
        yield show(turns)
        if turns:
            yield answer(turns)

    outputs = [chat, box, summary, others]
    options: dict[str, Any] = {
        "outputs": outputs,
        "api_visibility": "private",
        "show_progress": "minimal",
        "show_progress_on": chat,
        "concurrency_id": "model",
    }
    running = [
        box.submit(send, [box, chat], **options),
        chat.example_select(open_with, **options),
        retry_button.click(retry, chat, **options),
    ]
    save_button.click(None, chat, js=_SAVE_CHAT)
    gr.on(
        [clear_button.click, chat.clear],
        lambda: show([]),
        outputs=outputs,
        cancels=running,
        show_progress="hidden",
        api_visibility="private",
    )
