"""The Explain tab."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from empbot.errors import EmpbotError
from empbot.explaining.explain import endpoint_host, explain
from empbot.report.explanation import explanation_html
from empbot.web.files import PRIVATE, notice
from empbot.web.models import MOST_CHARACTERS, Models


def add_explain(models: Models) -> None:
    text = gr.Textbox(label="The text to explain", lines=2, max_length=MOST_CHARACTERS)
    with gr.Row():
        target = gr.Radio(
            [("Emotion", "emotion"), ("Empathy", "empathy")], value="emotion", label="Target"
        )
        method = gr.Radio(
            [("SHAP", "shap"), ("LIME", "lime"), ("Language model", "llm")],
            value="shap",
            label="Method",
            info=endpoint_host()
            and f"The language model is at {endpoint_host()}: the text is sent there.",
        )
    context = gr.Textbox(
        label="What it answers (optional)", max_length=MOST_CHARACTERS, visible=False
    )
    button = gr.Button("Explain the text", variant="primary", size="md")
    shown = gr.HTML(elem_id="explanation")

    def explained(words: str | None, said: str | None, of: Any, by: Any) -> Iterator[str]:
        slow = by == "llm" and not endpoint_host()
        yield notice("Working." + " The first use downloads a language model." * slow)
        model = models.critic if of == "empathy" else models.emotions
        try:
            result = explain(words or "", target=of, method=by, context=said or None, model=model)
            yield explanation_html(result, whole_page=False)
        except EmpbotError as error:
            yield notice(error)

    target.change(lambda of: gr.Textbox(visible=of == "empathy"), target, context, **PRIVATE)
    button.click(explained, [text, context, target, method], shown, **PRIVATE)
