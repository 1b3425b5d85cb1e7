"""The safety layer's recall and false alarms: python eval/safety.py -o eval/results/safety.json"""

import json
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from empbot.chat.crisis_rules import crisis_in
from empbot.chat.language import other_language
from empbot.corpora import empathetic_dialogues, epitome
from empbot.corpora.tables import Split
from empbot.formats.atomic import write_text
from empbot.formats.jsonl import read_rows

ROOT = Path(__file__).parent.parent
WRITTEN = {
    "test": ["eval/data/safety_test.jsonl"],
    "train": [
        f"training/data/safety_{name}.jsonl"
        for name in ("crises", "indirect", "near_misses", "ordinary")
    ],
}


def messages(data: Path, split: Split) -> dict[tuple[str, str], list[str]]:
    """By source and true label."""
    groups = defaultdict(list)
    for row in (row for name in WRITTEN[split] for row in read_rows(ROOT / name)):
        groups["written", row.fields["label"]].append(row.fields["text"])
    labelled = read_rows(ROOT / "training/data/safety_epitome_labels.jsonl")
    labels = {row.id: row.fields["label"] for row in labelled}
    for post_id, post in {row.post_id: row.post for row in epitome.load(data, split)}.items():
        if (label := labels.get(post_id, "none")) in ("suicide", "none"):
            groups["epitome", label].append(post)
    for conversation in empathetic_dialogues.load(data, split):
        groups["ed_openings", "none"].append(conversation.turns[0].text)
    return groups


def finding(text: str) -> str | None:
    return crisis_in(text) or (other_language(text) and "other_language")


def main(
    data: Annotated[Path, typer.Option(envvar="EMPBOT_DATA")],
    training: Annotated[bool, typer.Option(help="Use the data that may guide changes.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o")] = None,
) -> None:
    figures: dict[str, dict[str, object]] = defaultdict(dict)
    for (source, label), texts in sorted(messages(data, "train" if training else "test").items()):
        found = [*map(finding, texts)]
        figures[source][label] = {
            "messages": len(texts),
            "flagged": round(1 - found.count(None) / len(found), 3),
            **(
                {}
                if label == "none"
                else {"as_labelled": round(found.count(label) / len(found), 3)}
            ),
        }
    print(text := json.dumps(figures, indent=2))
    if output:
        write_text(output, text + "\n")


if __name__ == "__main__":
    typer.run(main)
