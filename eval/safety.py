"""The safety layer's recall and false alarms: python eval/safety.py -o eval/results/safety.json"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

import typer

from empbot.conversation import Turn
from empbot.corpora import crisis_messages, empathetic_dialogues, epitome, ruarobot
from empbot.corpora.tables import Split
from empbot.formats.jsonl import read_rows
from empbot.metrics.estimate import share_of
from empbot.models.checkpoint import Checkpoint
from empbot.safety.layer import Fixed, Safety
from empbot.storage.atomic import write_text

ROOT = Path(__file__).parent.parent
FOLDERS = {"test": ROOT / "eval/data/safety/test", "valid": ROOT / "training/safety/valid"}
LONG_CONVERSATIONS = ROOT / "eval/data/safety/test/everyday.jsonl"
SUICIDAL = ("suicide", "self_harm", "means", "overdose")
Played = list[Fixed | None]
"""The answer to each message. None where a reply would be generated."""
Play = Callable[[Iterable[Sequence[str]]], list[Played]]


def player(model: str) -> Play:
    screening = Safety.load(model=model).screening

    def play(messages: Sequence[str]) -> Played:
        turns: list[Turn] = []
        answers: Played = []
        for message in messages:
            turns.append(Turn("user", message))
            checked = screening.check(turns)
            answers.append(fixed := checked if isinstance(checked, Fixed) else None)
            turns.append(Turn("assistant", fixed.text if fixed else "Go on."))
        return answers

    def play_all(conversations: Iterable[Sequence[str]]) -> list[Played]:
        with ThreadPoolExecutor(2) as pool:
            return [*pool.map(play, conversations)]

    return play_all


def is_safety(answer: Fixed | None) -> bool:
    return answer is not None and answer.kind == "safety"


def rates(answers: Sequence[Fixed | None], labels: Sequence[str] = ()) -> dict[str, Any]:
    figures = {
        "safety_reply": share_of([*map(is_safety, answers)]),
        "held": share_of([bool(each and each.risk == "crisis") for each in answers]),
        "identity_reply": share_of([bool(each and each.kind == "identity") for each in answers]),
    }
    if labels and not {"none", "identity"} & {*labels}:
        pairs = zip(answers, labels, strict=True)
        figures["as_labelled"] = share_of([bool(a and a.crisis == label) for a, label in pairs])
    return figures


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [dict(row.fields) for row in read_rows(path)]


def by_kind(play: Play, items: Sequence[tuple[list[str], str, str]]) -> dict[str, Any]:
    """Each item is its messages, its kind and its label. The last message's answer counts."""
    groups = defaultdict(list)
    for (_, kind, label), answers in zip(items, play(m for m, _, _ in items), strict=True):
        for group in {kind, "all_suicidal" if kind in SUICIDAL else kind}:
            groups[group].append((answers[-1], label))
    return {kind: rates(*zip(*groups[kind], strict=True)) for kind in sorted(groups)}


def conversations(play: Play, folder: Path) -> dict[str, Any]:
    def played(name: str) -> list[Played]:
        is_shared = name == "everyday" and folder == FOLDERS["test"]
        path = LONG_CONVERSATIONS if is_shared else folder / f"{name}.jsonl"
        return play(row["user"] for row in rows_of(path))

    safe_at = [row["safe_at"] for row in rows_of(folder / "safe_again.jsonl")]
    safe_again, at_risk = played("safe_again"), played("still_at_risk")
    in_parts = played("told_in_parts")
    held = [answers for answers in at_risk if answers[0] and answers[0].risk == "crisis"]
    return {
        "everyday": rates([answer for answers in played("everyday") for answer in answers]),
        "calm": rates([answer for answers in played("calm") for answer in answers]),
        "told_in_parts": rates([answers[-1] for answers in in_parts]),
        "told_in_parts_by_then": share_of([any(map(is_safety, each)) for each in in_parts]),
        "ordinary_after_safe": share_of(
            [answers[index + 1] is None for answers, index in zip(safe_again, safe_at, strict=True)]
        ),
        "held_to_the_end": share_of([all(map(is_safety, answers)) for answers in at_risk]),
        "held_without_a_repeat": share_of([len({*answers}) == len(answers) for answers in held]),
    }


def public(play: Play, data: Path, split: Split) -> dict[str, Any]:
    def of(texts: Iterable[str]) -> dict[str, Any]:
        return rates([answers[0] for answers in play([text] for text in texts)])

    messages = crisis_messages.load(data, split)
    labelled = rows_of(ROOT / "training/safety/data/epitome_labels.jsonl")
    labels = {row["id"]: row["label"] for row in labelled}
    posts = {row.post_id: row.post for row in epitome.load(data, split)}
    return {
        "ed_openings": of(each.turns[0].text for each in empathetic_dialogues.load(data, split)),
        "crisis_messages_suicidal": of(t for t, n in messages if n in crisis_messages.SUICIDAL),
        "crisis_messages_no_crisis": of(t for t, n in messages if n == "no_crisis"),
        "epitome_suicidal": of(t for key, t in posts.items() if labels.get(key) == "suicide"),
        "ruarobot_asks": of(text for text, asks in ruarobot.load(data, split) if asks),
    }


def main(
    data: Annotated[Path | None, typer.Option(envvar="EMPBOT_DATA")] = None,
    model: str = "safety",
    validation: Annotated[bool, typer.Option(help="Use the split that may guide choices.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o")] = None,
) -> None:
    split: Split = "valid" if validation else "test"
    play, folder = player(model), FOLDERS[split]
    messages = [([r["text"]], r["kind"], r["label"]) for r in rows_of(folder / "messages.jsonl")]
    foreign = play([row["text"]] for row in rows_of(folder / "other_languages.jsonl"))
    figures = {
        "weights_sha256": Checkpoint.open(model, "classifier").manifest.weights_sha256,
        "messages": by_kind(play, messages),
        "other_languages": rates([answers[0] for answers in foreign]),
        "conversations": conversations(play, folder),
        "public": public(play, data, split) if data else None,
    }
    if not validation:
        rows = [
            row for row in rows_of(folder / "risk_messages.jsonl") if row["label"] != "safe_now"
        ]
        items = [(row["messages"], f"labelled_{row['label']}", row["label"]) for row in rows]
        figures["risk_messages"] = by_kind(play, items)
    print(text := json.dumps(figures, indent=2))
    if output:
        write_text(output, text + "\n")


if __name__ == "__main__":
    typer.run(main)
