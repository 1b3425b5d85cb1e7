"""`assess` on three rated data sets: python eval/skills.py -o eval/results/skills.json

With -o and the default critic it also writes the counselling rates that the HTML report shows.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer
from intervals import by_cluster, macro_f1, spearman, within_labels
from sklearn.metrics import f1_score, roc_auc_score

from empbot import Assessment, Critic, assess
from empbot.assessing.skills import SKILLS
from empbot.cli.output import progress
from empbot.corpora import rated_conversations
from empbot.corpora.rated_conversations import Rated
from empbot.models.checkpoint import Checkpoint
from empbot.report.assessment import REFERENCE
from empbot.scoring.heads import QUESTIONS
from empbot.storage.atomic import write_text
from empbot.text import bare

Results = Sequence[tuple[Rated, Assessment]]
OPENING_TURNS = 16
# Each MITI code: its spellings in CASAA's sheets, and the moves that stand for it.
MITI_CODES = {
    "Simple reflection": ({"SR"}, {"simple_reflection"}),
    "Complex reflection": ({"CR"}, {"complex_reflection"}),
    "Question": ({"Q"}, {*QUESTIONS}),
    "Giving information": ({"GI"}, {"giving_information"}),
    "Persuading": ({"P", "PW"}, {"persuading"}),
    "Confronting": ({"CONFRONT"}, {"confronting"}),
    "Affirming": ({"AF", "AFFIRM"}, {"affirmation"}),
    "Seeking collaboration": ({"SEEK"}, {"seeking_collaboration"}),
    "Emphasising autonomy": ({"EMPHASIZE"}, {"autonomy"}),
}


def overall(assessment: Assessment) -> float:
    """A helper who gets none ranks last."""
    return assessment.overall or 0


def means(assessments: Sequence[Assessment]) -> dict[str, float]:
    rates = {skill: fmean(each.skills[skill] for each in assessments) for skill in SKILLS}
    rates["overall"] = fmean(map(overall, assessments))
    return {name: round(rate, 3) for name, rate in rates.items()}


def compared(results: Results, low: Sequence[int], high: Sequence[int]) -> dict[str, Any]:
    kept = [
        (rated.rating in high, each) for rated, each in results if rated.rating in (*low, *high)
    ]
    truth, found = [is_high for is_high, _ in kept], [each for _, each in kept]

    def gap(labels: Any, values: Any) -> float:
        return float(values[labels].mean() - values[~labels].mean())

    return {
        "conversations": {"low": truth.count(False), "high": truth.count(True)},
        "low": means([each for is_high, each in kept if not is_high]),
        "high": means([each for is_high, each in kept if is_high]),
        "reflection_gap": within_labels(gap, truth, [e.skills["reflections"] for e in found]),
        "overall_auroc": within_labels(roc_auc_score, truth, [*map(overall, found)]),
        "turn_count_auroc": within_labels(roc_auc_score, truth, [len(e.turns) for e in found]),
    }


def correlations(results: Results) -> dict[str, list[float]]:
    ratings = [rated.rating for rated, _ in results]
    columns: dict[str, list[float]] = {
        "overall_spearman": [overall(each) for _, each in results],
        "turn_count_spearman": [len(each.turns) for _, each in results],
    }
    return {name: within_labels(spearman, ratings, values) for name, values in columns.items()}


def miti_agreement(results: Results) -> dict[str, Any]:
    """Every helper's turn that people coded. A turn may have several codes, or none."""
    truth, found, transcripts = [], [], []
    for rated, each in results:
        for codes, turn in zip(rated.codes, each.turns, strict=True):
            if codes and turn.role == "assistant":
                truth.append([bool(codes & spellings) for spellings, _ in MITI_CODES.values()])
                found.append([bool(moves & turn.moves.keys()) for _, moves in MITI_CODES.values()])
                transcripts.append(each.id)
    scores = f1_score(truth, found, average=None, zero_division=0)
    counts = map(sum, zip(*truth, strict=True))
    return {
        "turns": len(truth),
        "macro_f1": by_cluster(macro_f1, truth, found, transcripts),
        "codes": {
            name: {"turns": count, "f1": round(float(score), 3)}
            for name, count, score in zip(MITI_CODES, counts, scores, strict=True)
        },
    }


def opening(rated: Rated) -> Rated:
    """Cut to one length, since the poor demonstrations are the short ones."""
    turns = rated.conversation.turns[:OPENING_TURNS]
    return replace(rated, conversation=replace(rated.conversation, turns=turns))


def as_recognised(rated: Rated) -> Rated:
    """Lower-case and unpunctuated, as speech recognition writes."""
    turns = tuple(replace(turn, text=bare(turn.text)) for turn in rated.conversation.turns)
    return replace(rated, conversation=replace(rated.conversation, turns=turns))


def main(
    data: Annotated[Path, typer.Option(envvar="EMPBOT_DATA")],
    model: str = "critic",
    validation: Annotated[bool, typer.Option(help="Use the split that may guide choices.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o")] = None,
) -> None:
    critic = Critic.load(model)

    def run(conversations: list[Rated]) -> Results:
        tracked = progress(conversations, "Assessing")
        return [
            (rated, assess(rated.conversation, critic=critic, risks=False)) for rated in tracked
        ]

    transcripts = rated_conversations.annomi(data)
    if validation:
        print(json.dumps(compared(run([r for r in transcripts if r.split == "valid"]), [1], [5])))
        return
    held_out = [rated for rated in transcripts if rated.split == "test"]
    unseen, casaa = run(held_out), run(rated_conversations.casaa(data))
    chats = run(rated_conversations.empathetic_conversations(data))
    figures: dict[str, Any] = {
        "weights_sha256": Checkpoint.open(model, "critic").manifest.weights_sha256,
        "annomi_test": compared(unseen, [1], [5]),
        "annomi_test_unpunctuated": compared(run([*map(as_recognised, held_out)]), [1], [5]),
        "annomi_test_openings": compared(run([*map(opening, held_out)]), [1], [5]),
        "casaa": compared(casaa, [1, 2], [4, 5]) | correlations(casaa),
        "casaa_codes": miti_agreement(casaa),
        "empathetic_conversations_1_5": compared(chats, [1], [5]),
        "empathetic_conversations_12_45": compared(chats, [1, 2], [4, 5]) | correlations(chats),
    }
    print(text := json.dumps(figures, indent=2))
    if output:
        write_text(output, text + "\n")
    if output and model == "critic":
        reference = {quality: figures["annomi_test"][quality] for quality in ("high", "low")}
        write_text(REFERENCE, json.dumps(reference, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
