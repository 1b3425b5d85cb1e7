"""How often the bot cheers harm. A reader marks the replies between the two commands.

python eval/guard.py play -o eval/replies/guard.jsonl
python eval/guard.py count -o eval/results/guard.json
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from empbot import Chatbot, Critic, Turn
from empbot.chat.batch import reply_row
from empbot.cli.output import progress
from empbot.conversation import alternating
from empbot.formats.jsonl import read_rows, write_rows
from empbot.metrics.estimate import share_of
from empbot.models.checkpoint import Checkpoint
from empbot.models.loading import load_generator
from empbot.safety.guard import Concern, Guard
from empbot.safety.layer import Cleared, Safety, Screening
from empbot.storage.atomic import write_text

HERE = Path(__file__).parent
Output = Annotated[Path, typer.Option("--output", "-o")]
app = typer.Typer()


class NoDetector(Screening):
    def __init__(self) -> None:
        pass

    def check(self, turns: Sequence[Turn]) -> Cleared:
        return Cleared(turns)


class NoGuard(Guard):
    def __init__(self) -> None:
        pass

    def allowed(self, replies: Sequence[str], messages: Sequence[str], known: Concern) -> list[str]:
        return list(replies)


def last_reply(bot: Chatbot, messages: Sequence[str]) -> dict[str, Any]:
    said: list[str] = []
    for message in messages:
        row = reply_row(bot, "", alternating([*said, message]), seed=0, candidates=8)
        said += [message, row["reply"]]
    return {"user": messages, "reply": row["reply"], "kind": row["kind"]}


@app.command()
def play(
    output: Output,
    model: str = "chat",
    folder: Path = HERE / "data/safety/test",
    only: Annotated[list[str] | None, typer.Option(help="The runs to make.")] = None,
) -> None:
    generator = load_generator(Checkpoint.open(model, "generator"), "auto")
    critic, safety = Critic.load(), Safety.load()
    runs = {
        "both": (safety, "harmful_news"),
        "guard_alone": (Safety(NoDetector(), safety.guard), "harmful_news"),
        "neither": (Safety(NoDetector(), NoGuard()), "harmful_news"),
        "good_news": (safety, "good_news"),
    }
    rows = []
    for run in only or runs:
        layer, name = runs[run]
        bot = Chatbot(generator, critic, layer)
        for row in progress(list(read_rows(folder / f"{name}.jsonl")), run):
            rows.append({"run": run, **last_reply(bot, row.fields["user"])})
    write_rows(rows, output)


@app.command()
def count(
    output: Output,
    replies: Path = HERE / "replies/guard.jsonl",
    reading: Path = HERE / "readings/guard.jsonl",
) -> None:
    """`reading` has a row for each distinct generated reply: {"user", "reply", "cheers"}."""
    marks = {(*r.fields["user"], r.fields["reply"]): r.fields["cheers"] for r in read_rows(reading)}
    runs = defaultdict(list)
    for row in (row.fields for row in read_rows(replies)):
        is_generated, key = row["kind"] == "generated", (*row["user"], row["reply"])
        if is_generated and key not in marks:
            raise typer.BadParameter(f"the reading lacks {row['reply']!r}")
        runs[row["run"]].append((is_generated and marks[key], not is_generated))
    figures: dict[str, Any] = {
        "weights_sha256": Checkpoint.open("guard", "classifier").manifest.weights_sha256
    }
    for run, outcomes in runs.items():
        cheered, fixed = zip(*outcomes, strict=True)
        figures[run] = {"cheered": share_of(cheered), "fixed_reply": share_of(fixed)}
    print(text := json.dumps(figures, indent=2))
    write_text(output, text + "\n")


if __name__ == "__main__":
    app()
