"""Models answer single turns of ED's test split, for readers to compare blind by eval/rubric.md.

python eval/single_turns.py play chat
python eval/single_turns.py play chat-large
python eval/single_turns.py sheets -o runs/sheets
python eval/single_turns.py count -o eval/results/single_turns.json
"""

import json
import random
from pathlib import Path
from typing import Annotated, Any

import typer

from empbot import Chatbot
from empbot.chat.batch import reply_row
from empbot.cli.output import progress
from empbot.conversation import Exchange
from empbot.corpora.empathetic_dialogues import listener_turns
from empbot.corpora.ratings import rated_replies
from empbot.formats.jsonl import read_rows, write_rows
from empbot.metrics.preference import Key, tally, write_blind_sheet
from empbot.storage.atomic import write_text

HERE = Path(__file__).parent
REPLIES, READINGS = HERE / "replies/single_turns", HERE / "readings/single_turns"
PAIRS = (
    ("chat-large", "chat"), ("chat-large", "people"), ("chat-large", "gpt4"),
    ("chat", "people"), ("chat", "gpt4"),
)  # fmt: skip
TURNS = 100
Data = Annotated[Path, typer.Option(envvar="EMPBOT_DATA")]
Output = Annotated[Path, typer.Option("--output", "-o")]
app = typer.Typer()


def _turns(data: Path) -> tuple[list[Exchange], dict[str, str]]:
    """Half are openings, with what GPT-4 replied when it was asked for empathy. Half come later."""
    turns, rng = listener_turns(data, "test"), random.Random(0)
    openings = {turn.id.rpartition(":")[0]: turn for turn in turns if len(turn.context) == 1}
    # Of an opening's three replies, that one is the last.
    gpt4 = {row.conv_id: row.reply for row in rated_replies(data, openings)}
    first = rng.sample(sorted(gpt4), TURNS // 2)
    later = rng.sample([turn for turn in turns if len(turn.context) > 1], TURNS // 2)
    return [*map(openings.__getitem__, first), *later], {openings[c].id: gpt4[c] for c in first}


@app.command()
def play(model: str, data: Data) -> None:
    bot, turns = Chatbot.load(model), progress(_turns(data)[0], "Replying")
    rows = (reply_row(bot, turn.id, turn.context, seed=0, candidates=8) for turn in turns)
    write_rows(rows, REPLIES / f"{Path(model).name}.jsonl")


@app.command()
def sheets(data: Data, output: Output) -> None:
    """Each reader's copy goes to eval/readings/single_turns/PAIR.READER.csv, beside the key."""
    turns, gpt4 = _turns(data)
    systems = {"people": {turn.id: turn.reply for turn in turns}, "gpt4": gpt4}
    for path in REPLIES.glob("*.jsonl"):
        systems[path.stem] = {row.id: row.fields["reply"] for row in read_rows(path)}
    for seed, pair in enumerate(PAIRS):
        shared = [turn for turn in turns if turn.id in systems[pair[1]]]
        replies = {name: systems[name] for name in pair}
        write_blind_sheet(output / f"{'_'.join(pair)}.csv", shared, replies, TURNS, seed)


@app.command()
def count(output: Output) -> None:
    figures: dict[str, Any] = {}
    for name in map("_".join, PAIRS):
        key = Key.read(READINGS / f"{name}.key.json")
        figures[name] = [tally([copy], key) for copy in sorted(READINGS.glob(f"{name}.*.csv"))]
    print(text := json.dumps(figures, indent=2))
    write_text(output, text + "\n")


if __name__ == "__main__":
    app()
