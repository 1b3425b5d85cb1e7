"""`empbot demo`, `empbot chat` and `empbot generate`."""

import sys
import time
import webbrowser
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from empbot.chat.saving import save_chat
from empbot.cli.options import (
    LISTENER_PROMPT,
    Candidates,
    Device,
    EndpointUrl,
    Generator,
    Listener,
    Llm,
    Output,
    Ranker,
    Region,
    Seed,
    SystemPrompt,
    Timeout,
)
from empbot.cli.output import check_output, note, progress
from empbot.cli.reading import FILE_HELP, reading_flags
from empbot.conversation import Turn
from empbot.errors import EmpbotError
from empbot.formats.dialogues import read_prompts
from empbot.formats.jsonl import STANDARD_STREAM, write_rows
from empbot.formats.options import AUTOMATIC, ReadOptions


def demo(
    host: Annotated[str, Option(help="Any but the default lets other machines in.")] = "127.0.0.1",
    port: Annotated[
        int | None, Option(min=1, max=65535, help="By default, the first free one from 7860.")
    ] = None,
    key: Annotated[
        str | None, Option(envvar="EMPBOT_KEY", help="The API's key, and the page's password.")
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        Option(envvar="EMPBOT_ALLOW_HOST", help="A name to answer to besides localhost."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        Option(envvar="EMPBOT_ALLOW_ORIGIN", help="A site whose pages may call the API."),
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
    model: Listener = None,
    critic: Ranker = "critic",
    candidates: Candidates = 8,
    region: Region = None,
    device: Device = "auto",
) -> None:
    """Chat, score and explain in the browser, and serve the API."""
    from empbot.cli.first_start import prepare_models
    from empbot.web.allowed import Allowed

    allowed = Allowed.parse(allow_host or (), allow_origin or ())
    prepare_models(model, critic, device, region)
    if sys.stderr.isatty():
        note("Loading the models.")
    from empbot.web.models import Models
    from empbot.web.offer import Offer
    from empbot.web.server import Server

    models = Models.load(model, critic, candidates, region, device)
    offer = None if model else Offer(models.bot, device, note)
    server = Server(replace(models, offer=offer), host, port, key, allowed)
    print(f"EmpBot is at {server.url} (Ctrl+C stops it)", flush=True)
    if browser:
        webbrowser.open(server.url)
    with offer or nullcontext():
        server.wait()


def _save(turns: list[Turn], name: str) -> None:
    """A mistake here must not end the chat, which would lose it."""
    path = Path(name or time.strftime("empbot-chat-%Y%m%d-%H%M%S.txt"))
    try:
        save_chat(turns, path.expanduser())
        note(f"Saved to {path}")
    except (EmpbotError, OSError, RuntimeError, ValueError) as error:
        note(f"Not saved: {error}")


def chat(
    model: Listener = None,
    critic: Ranker = "critic",
    candidates: Candidates = 8,
    seed: Seed = None,
    region: Region = None,
    device: Device = "auto",
) -> None:
    """Chat in the terminal."""
    from empbot.chat import large
    from empbot.chat.chatbot import DEFAULT_MODEL, Chatbot
    from empbot.cli.first_start import best_chatbot, prepare_models

    if model or not large.IS_DEFAULT:
        prepare_models(model, critic, device, region)
        bot = Chatbot.load(model, critic=critic, region=region, device=device)
        if not model:
            note(f"Using {DEFAULT_MODEL}. `--model {large.LARGE_MODEL}` follows a story better.")
    else:
        bot = best_chatbot(critic, device, region)
    note("EmpBot is software, not a therapist. Commands: /save FILE, /clear, /quit.")
    turns: list[Turn] = []
    while True:
        try:
            text = input("you: " if sys.stdin.isatty() else "").strip()
        except EOFError:
            return
        command, _, argument = text.partition(" ")
        if text in ("/quit", "/exit"):
            return
        if text == "/clear":
            turns.clear()
        elif command == "/save":
            _save(turns, argument.strip(" \"'"))
        elif not text:
            note("Type a message, or /quit to leave.")
        else:
            turns.append(Turn("user", text))
            reply = bot.reply(turns, seed=seed, candidates=candidates)
            turns.append(Turn("assistant", reply.text))
            print(f"bot: {reply.text}", flush=True)


@reading_flags
def generate(
    file: Annotated[Path, Argument(help=FILE_HELP)],
    output: Output = STANDARD_STREAM,
    model: Generator = None,
    critic: Ranker = "critic",
    candidates: Candidates = 8,
    seed: Seed = None,
    region: Region = None,
    device: Device = "auto",
    endpoint: EndpointUrl = None,
    llm: Llm = None,
    system_prompt: SystemPrompt = LISTENER_PROMPT,
    timeout: Timeout = 60,
    reading: ReadOptions = AUTOMATIC,
) -> None:
    """Write the next reply of each conversation in a file."""
    check_output(output, file)
    if endpoint is not None and model:
        raise EmpbotError(
            "give a --model or an --endpoint, not both; --llm names an endpoint's model"
        )
    if llm and endpoint is None:
        raise EmpbotError("--llm needs an --endpoint")
    conversations = read_prompts(file, reading, note)
    awaiting = progress(conversations, "Replying")
    if endpoint is not None:
        from empbot.chat.remote import RemoteListener
        from empbot.models.endpoint import Endpoint
        from empbot.storage.resuming import resuming

        listener = RemoteListener(Endpoint(endpoint, llm, timeout), system_prompt)
        with resuming(None if output == STANDARD_STREAM else output, note) as recall:
            write_rows([listener.reply_row(c.id, c.turns, recall) for c in awaiting], output)
    else:
        from empbot.chat.batch import reply_row
        from empbot.chat.chatbot import Chatbot

        bot = Chatbot.load(model, critic=critic, region=region, device=device)
        write_rows((reply_row(bot, c.id, c.turns, seed, candidates) for c in awaiting), output)
    note(f"Replies written: {len(conversations):,}")
