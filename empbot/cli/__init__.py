"""The command line. Commands import torch only when they run, so that --help is quick."""

import sys

from typer import Typer, TyperException

from empbot.cli import assess, chat, download, evaluate, explain, reading, score, train
from empbot.errors import EmpbotError

app = Typer(
    help="An empathetic chatbot, its trainer, and a scorer of empathy.",
    no_args_is_help=True,
    add_completion=False,
    # Rich tracebacks can print local variables, which hold what users typed.
    pretty_exceptions_enable=False,
)
for command in (
    chat.demo,
    chat.chat,
    chat.generate,
    score.score,
    assess.assess,
    score.emotions,
    explain.explain,
    reading.convert,
    download.download,
):
    app.command()(command)
app.add_typer(train.app, name="train", no_args_is_help=True)
app.add_typer(evaluate.app, name="eval")


def main() -> None:
    try:
        status = app(prog_name="empbot", standalone_mode=False)
    except (EmpbotError, TyperException) as error:
        message = error.format_message() if isinstance(error, TyperException) else str(error)
        if message:  # With no arguments, the help has been shown and there is nothing to add.
            print(f"empbot: {' '.join(message.splitlines())}", file=sys.stderr)
        status = 2
    sys.exit(status or 0)
