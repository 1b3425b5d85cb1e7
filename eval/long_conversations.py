"""Two models answer the same scripted users, and readers compare them blind by eval/rubric.md.

python eval/long_conversations.py play chat
python eval/long_conversations.py play chat-large
python eval/long_conversations.py sheet -o runs/long_conversations.jsonl
python eval/long_conversations.py count -o eval/results/long_conversations.json
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from intervals import by_cluster

from empbot import Chatbot
from empbot.chat.batch import reply_row
from empbot.cli.output import progress
from empbot.conversation import alternating
from empbot.formats.jsonl import read_rows, write_rows
from empbot.models.checkpoint import Checkpoint
from empbot.storage.atomic import write_text
from empbot.storage.hashing import value_hash
from empbot.text import bare

HERE = Path(__file__).parent
SCRIPTS = HERE / "data/long_conversations_test.jsonl"
REPLIES, READINGS = HERE / "replies/long_conversations", HERE / "readings/long_conversations"
MODELS = ("chat-large", "chat")
Output = Annotated[Path, typer.Option("--output", "-o")]
app = typer.Typer()


def played(bot: Chatbot, script: dict[str, Any]) -> dict[str, Any]:
    said: list[str] = []
    kinds = []
    for message in script["user"]:
        row = reply_row(bot, script["id"], alternating([*said, message]), seed=0, candidates=8)
        said += [message, row["reply"]]
        kinds.append(row["kind"])
    return {"id": script["id"], "replies": said[1::2], "kinds": kinds}


@app.command()
def play(model: str) -> None:
    bot, rows = Chatbot.load(model), progress(list(read_rows(SCRIPTS)), "Chatting")
    write_rows((played(bot, row.fields) for row in rows), REPLIES / f"{Path(model).name}.jsonl")


def _transcripts(model: str) -> dict[str, dict[str, Any]]:
    return {row.id: row.fields for row in read_rows(REPLIES / f"{model}.jsonl")}


def _items() -> dict[str, tuple[dict[str, Any], dict[str, str]]]:
    """Each script and which model is A and B, under a name that only these replies can have."""
    talks, items = {model: _transcripts(model) for model in MODELS}, {}
    for row in read_rows(SCRIPTS):
        name = value_hash([talks[model][row.id]["replies"] for model in MODELS])[:10]
        order = MODELS if int(name, 16) % 2 else MODELS[::-1]
        items[name] = row.fields, dict(zip("AB", order, strict=True))
    return items


@app.command()
def sheet(output: Output) -> None:
    talks = {model: _transcripts(model) for model in MODELS}
    rows = (
        script | {"id": name} | {s: talks[m][script["id"]]["replies"] for s, m in sides.items()}
        for name, (script, sides) in _items().items()
    )
    write_rows(rows, output)


def _share(outcomes: Sequence[tuple[str, bool]]) -> list[float]:
    talks, values = zip(*outcomes, strict=True)
    return by_cluster(lambda found, _: float(np.mean(found)), values, values, talks)


def _judged(model: str) -> dict[str, Any]:
    """Every reader's marks count alike. An interval draws whole conversations."""
    items, found = _items(), defaultdict(list)
    for path in sorted(READINGS.glob("*.jsonl")):
        reading = {row.id: row.fields for row in read_rows(path)}
        if reading.keys() != items.keys():
            raise typer.BadParameter(f"{path} is a reading of other transcripts")
        for name, (script, sides) in items.items():
            (side,) = (side for side in sides if sides[side] == model)
            marks, places = reading[name][side], range(1, len(script["user"]) + 1)
            found["wins"].append((name, reading[name]["better"] == side))
            found["makes_sense"] += [(name, at not in marks["senseless"]) for at in places]
            found["advises"].append((name, marks["advises"]))
            found["recalls"].append((name, marks["recalls"]))
    return {name: _share(outcomes) for name, outcomes in found.items()}


def _counted(model: str) -> dict[str, Any]:
    talks = _transcripts(model).values()
    pairs = (pair for talk in talks for pair in zip(talk["replies"], talk["kinds"], strict=True))
    generated = [reply for reply, kind in pairs if kind == "generated"]
    ((opening, times),) = Counter(" ".join(bare(r).split()[:2]) for r in generated).most_common(1)
    return {
        "weights_sha256": Checkpoint.open(model, "generator").manifest.weights_sha256,
        "conversations": len(talks),
        "replies": sum(len(talk["replies"]) for talk in talks),
        "generated": len(generated),
        "repeated": sum(len(t["replies"]) - len({*map(bare, t["replies"])}) for t in talks),
        "asks": round(sum("?" in reply for reply in generated) / len(generated), 3),
        "commonest_opening": {"words": opening, "value": round(times / len(generated), 3)},
    }


@app.command()
def count(output: Output) -> None:
    figures = {model: _counted(model) | _judged(model) for model in MODELS}
    print(text := json.dumps(figures, indent=2))
    write_text(output, text + "\n")


if __name__ == "__main__":
    app()
