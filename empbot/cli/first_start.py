"""Says what the first start is doing, and how long is left."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Thread

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from empbot.chat.chatbot import DEFAULT_MODEL, Chatbot
from empbot.chat.large import FAILURES, LARGE_MODEL, large_steps, why_smaller
from empbot.cli.output import note
from empbot.models.checkpoint import Checkpoint, shipped_names
from empbot.models.preparing import Step, status, steps_for
from empbot.safety.contacts import Contacts

_LOG_SECONDS = 20


@contextmanager
def _showing(step: Step, steps: Sequence[Step]) -> Iterator[None]:
    """A terminal gets one line that keeps changing, and a log gets a new one now and then."""
    console, spinner, ended = Console(stderr=True), Spinner("dots"), Event()

    def line() -> Spinner:
        spinner.text = Text(status(step, steps))
        return spinner

    def log() -> None:
        while not ended.wait(_LOG_SECONDS):
            note(status(step, steps))

    if console.is_interactive:
        with Live(console=console, get_renderable=line, transient=True, redirect_stdout=False):
            yield
        return
    note(status(step, steps))
    Thread(target=log, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _run(steps: Sequence[Step]) -> None:
    for step in steps:
        with _showing(step, steps):
            step.run()


def prepare_models(
    model: str | None = None,
    critic: str = "critic",
    device: str = "auto",
    region: str | None = None,
) -> None:
    """Readies the generator, the critic and every shipped classifier. Silent if they are ready."""
    Contacts.load(region)  # A mistake here should show before the downloads, not after.
    checkpoints = [
        Checkpoint.open(model or DEFAULT_MODEL, "generator"),
        Checkpoint.open(critic, "critic"),
        *(Checkpoint.open(name, "classifier") for name in shipped_names("classifier")),
    ]
    if steps := steps_for(checkpoints, device):
        note("Getting the models ready. Later starts skip this, and need no network.")
    _run(steps)


def best_chatbot(critic: str, device: str, region: str | None) -> Chatbot:
    """The larger one if it can be had. It says which."""
    Contacts.load(region)
    Checkpoint.open(critic, "critic")
    try:
        if steps := large_steps(device):
            note(f"Getting {LARGE_MODEL} ready, once. `--model {DEFAULT_MODEL}` does without it.")
        _run(steps)
        prepare_models(LARGE_MODEL, critic, device, region)
        bot = Chatbot.load(LARGE_MODEL, critic=critic, region=region, device=device)
    except FAILURES as error:
        prepare_models(None, critic, device, region)
        bot = Chatbot.load(critic=critic, region=region, device=device)
        note(why_smaller(error))
    else:
        note(f"Using {LARGE_MODEL}. `--model {DEFAULT_MODEL}` is faster.")
    return bot
