"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Data = Annotated[
    Path | None,
    Option(
        envvar="EMPBOT_DATA",
        help="The data folder, or EmpatheticDialogues' folder or tarball.",
        show_default=False,
    ),
]
Output = Annotated[
    Path, Option("--output", "-o", help="A .jsonl file to write; - is standard output.")
]
Generator = Annotated[
    str | None, Option("--model", help="A shipped name, a folder or a hub id.", show_default=False)
]
Listener = Annotated[
    str | None,
    Option(
        "--model",
        envvar="EMPBOT_MODEL",
        help="A shipped name, a folder or a hub id.",
        show_default=False,
    ),
]
Ranker = Annotated[str, Option("--critic", help="The critic that picks among the candidates.")]
Candidates = Annotated[int, Option(min=1, max=64, help="How many replies to sample and rank.")]
Seed = Annotated[int | None, Option(min=0, max=2**32 - 1, help="Makes the result repeatable.")]
Region = Annotated[
    str | None,
    Option(
        envvar="EMPBOT_REGION",
        help="A two-letter country code, for crisis contacts.",
        show_default=False,
    ),
]
Device = Annotated[str, Option(help="auto, cpu, cuda, mps, or cpu-fp32 for plain torch.")]

ENDPOINT_PANEL = "A model behind an endpoint"
EndpointUrl = Annotated[
    str | None,
    Option(
        "--endpoint",
        help="An OpenAI-compatible URL to send the conversations to.",
        rich_help_panel=ENDPOINT_PANEL,
    ),
]
Llm = Annotated[str | None, Option(help="The endpoint's model.", rich_help_panel=ENDPOINT_PANEL)]
SystemPrompt = Annotated[
    str, Option(help='What it is told first; "" for nothing.', rich_help_panel=ENDPOINT_PANEL)
]
Timeout = Annotated[
    float,
    Option(min=0.01, max=3600, help="Seconds to wait for it.", rich_help_panel=ENDPOINT_PANEL),
]
LISTENER_PROMPT = (
    "You are a warm, empathetic listener. Reply in one or two short sentences that show you"
    " understand how the user feels."
)
