"""The Conversation tab: paste or upload, pick the helper, and read the report."""

from html import escape
from typing import Any

import gradio as gr

from empbot.errors import EmpbotError, HelperNeededError
from empbot.formats.options import ReadOptions
from empbot.formats.rows import say_nothing
from empbot.report.anonymity import anonymised
from empbot.report.assessing import conversations_in
from empbot.report.assessment import assessment_page
from empbot.scoring.skills import assess
from empbot.web.files import PRIVATE, Upload, download_link, notice
from empbot.web.guards import MEGABYTE
from empbot.web.models import Models
from empbot.web.score_page import check_size

Update = dict[Any, Any]
_KEPT_SECONDS = 1800


def add_conversation(models: Models) -> None:
    pasted = gr.Textbox(
        label="A transcript",
        placeholder="Sam: I can't face going back.\nAlex: It feels like too much right now.",
        lines=5,
        max_lines=12,
        max_length=MEGABYTE,
    )
    hide_names = gr.Checkbox(label="Replace the speakers' names")
    with gr.Row():
        button = gr.Button("Assess the transcript", variant="primary", size="md")
        upload_button = gr.UploadButton("Assess a file", size="md", elem_id="assess-file")
    helper = gr.Radio([], label="Who is the helper?", visible=False)
    shown = gr.HTML(elem_id="assessment")
    # In memory only, so that picking the helper needs no second upload.
    held = gr.State(None, time_to_live=_KEPT_SECONDS)

    def report(upload: Upload | None, chosen: str | None, hidden: bool) -> Update:
        if upload is None:
            return {shown: ""}
        try:
            with upload.on_disk() as path:
                options = ReadOptions(helper=(chosen,) if chosen else ())
                conversations = conversations_in([path], options, say_nothing)
            check_size(sum(t.is_reply for c in conversations for t in c.turns), "empbot assess")
        except HelperNeededError as error:
            choice = gr.Radio(list(error.speakers), visible=True)
            return {helper: choice, shown: notice("Pick the helper to see the report.")}
        except EmpbotError as error:
            return {shown: notice(error)}
        results = [assess(each, critic=models.critic) for each in conversations]
        page = assessment_page(anonymised(results) if hidden else results).encode(errors="replace")
        frame = f'<iframe title="Report" sandbox srcdoc="{escape(page.decode())}"></iframe>'
        return {shown: download_link("report.html", page) + frame}

    def begin(upload: Upload, hidden: bool) -> Update:
        fresh = {held: upload, helper: gr.Radio([], value=None, visible=False)}
        return fresh | report(upload, None, hidden)

    def from_text(text: str | None, hidden: bool) -> Update:
        if not text or not text.strip():
            return {shown: notice("Paste a transcript first.")}
        return begin(Upload("transcript.txt", text.encode(errors="replace")), hidden)

    def from_file(cached: str, hidden: bool) -> Update:
        return begin(Upload.take(cached), hidden)

    options: dict[str, Any] = PRIVATE | {
        "outputs": [held, helper, shown],
        "concurrency_id": "assess",
    }
    button.click(from_text, [pasted, hide_names], **options)
    upload_button.upload(from_file, [upload_button, hide_names], **options)
    gr.on([helper.input, hide_names.input], report, [held, helper, hide_names], **options)
