"""The critic's published figures: python eval/critic.py --data DATA -o eval/results/critic.json"""

import json
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import numpy as np
import typer
from intervals import by_cluster, macro_f1, spearman
from sklearn.metrics import f1_score, roc_auc_score

from empbot import Critic, Score
from empbot.corpora import annomi, coded_replies, empathetic_dialogues, epitome, ratings, written
from empbot.corpora.tables import Split, split_of
from empbot.formats.jsonl import read_rows
from empbot.metrics.estimate import share_of
from empbot.models.checkpoint import Checkpoint
from empbot.scoring.formula import NEUTRAL_FROM
from empbot.scoring.heads import FAULTS, HURTS, main_behaviour
from empbot.storage.atomic import write_text
from empbot.text import bare, plain_words
from empbot.train.negatives import BAD_NEWS, GOOD_NEWS
from empbot.train.recipe import CriticRecipe

Scorer = Callable[[Sequence[str], Sequence[Any]], list[Score]]
Figures = dict[str, Any]

ROOT = Path(__file__).parent.parent


def calibration_error(scores: Sequence[Score], truth: Sequence[bool]) -> float:
    """The expected gap between confidence and accuracy, over five bins."""
    confidence = np.array([score.confidence for score in scores])
    right = np.array([s.empathetic == label for s, label in zip(scores, truth, strict=True)])
    bins = np.minimum((confidence * 10).astype(int), 9)
    return float(sum(abs((confidence - right)[bins == b].sum()) for b in set(bins)) / len(bins))


def mean_macro_f1(truth: Any, found: Any) -> float:
    return fmean(map(macro_f1, truth.T, found.T))


def marked_words(reply: str, spans: Sequence[tuple[int, int]]) -> list[bool]:
    words = (word for word in plain_words(reply) if not word.is_stop)
    return [any(start <= word.start < end for start, end in spans) for word in words]


def mechanisms(score: Scorer, data: Path, split: Split) -> Figures:
    rows = epitome.load(data, split)
    scores = score([row.reply for row in rows], [row.post for row in rows])
    levels, rationales = {}, {}
    for name in epitome.MECHANISMS:
        found = [result.mechanisms[name] for result in scores]
        levels[name] = macro_f1([row.levels[name] for row in rows], [m.level for m in found])
        true_words, found_words = [], []
        for row, mechanism in zip(rows, found, strict=True):
            true_words += marked_words(row.reply, row.spans[name])
            found_words += marked_words(row.reply, mechanism.spans)
        rationales[name] = float(f1_score(true_words, found_words))
    truth = [sum(row.levels.values()) >= 2 for row in rows]
    true_levels = [[row.levels[name] for name in levels] for row in rows]
    found_levels = [[result.mechanisms[name].level for name in levels] for result in scores]
    mean = by_cluster(mean_macro_f1, true_levels, found_levels, [row.post_id for row in rows])
    return {
        "replies": len(rows),
        "macro_f1": {**levels, "mean": mean},
        "rationale_token_f1": rationales | {"mean": fmean(rationales.values())},
        "empathetic_macro_f1": macro_f1(truth, [result.empathetic for result in scores]),
        "empathetic_auroc": float(roc_auc_score(truth, [result.score for result in scores])),
        "calibration_error": calibration_error(scores, truth),
    }


def behaviours(score: Scorer, data: Path, split: Split) -> Figures:
    turns = annomi.load(data, split)
    scores = score([turn.reply for turn in turns], [turn.client for turn in turns])
    found = [main_behaviour(result.behaviour) for result in scores]
    truth = [turn.main_behaviour for turn in turns]
    classes = sorted(set(truth))
    each = f1_score(truth, found, labels=classes, average=None).tolist()
    return {
        "turns": len(turns),
        "macro_f1": by_cluster(macro_f1, truth, found, [turn.transcript for turn in turns]),
        "f1": dict(zip(classes, each, strict=True)),
    }


def fit(score: Scorer, data: Path, split: Split) -> Figures:
    """Every tenth listener turn's own reply, against that of a turn in another conversation."""
    turns = empathetic_dialogues.listener_turns(data, split)[::10]
    shuffled = random.Random(0).sample(turns, len(turns))
    strangers = [*shuffled[1:], shuffled[0]]
    contexts = [turn.context_texts for turn in shuffled]
    scores = score([turn.reply for turn in (*shuffled, *strangers)], contexts * 2)
    truth = [True] * len(turns) + [False] * len(turns)
    return {"turns": len(turns), "auroc": float(roc_auc_score(truth, [s.fit for s in scores]))}


def agreement(score: Scorer, data: Path, split: Split) -> Figures:
    ids = {conversation.id for conversation in empathetic_dialogues.load(data, split)}
    rows = ratings.rated_replies(data, ids)
    scores = score([row.reply for row in rows], [row.context for row in rows])
    cases = [(row.rating, s.score, row.conv_id) for s, row in zip(scores, rows, strict=True)]
    by_humans = [case for case, row in zip(cases, rows, strict=True) if row.by_human]
    return {
        "replies": len(cases),
        "spearman": by_cluster(spearman, *zip(*cases, strict=True)),
        "human_replies": len(by_humans),
        "human_spearman": by_cluster(spearman, *zip(*by_humans, strict=True)),
    }


def graded(score: Scorer, data: Path, split: Split) -> Figures:
    if split == "test":
        rows = coded_replies.load(ROOT / "eval/data/graded_test.jsonl")
    else:
        every = map(coded_replies.load, CriticRecipe.read(Path("critic"), {}).coded)
        rows = [row for file in every for row in file if split_of(row.opening) == split]
    scores = score([row.text for row in rows], [row.context for row in rows])
    truth, found = [row.category for row in rows], [each.empathy_category for each in scores]
    low, named = defaultdict(list), defaultdict(list)
    for row, result in zip(rows, scores, strict=True):
        for code in {code for _, code in row.parts} & {*HURTS, "wrong_valence"}:
            low[code].append(result.empathy_category == "LOW_EMPATHY")
            named[code].append(code in (fault.name for fault in result.faults))
    return {
        "replies": len(rows),
        "macro_f1": by_cluster(macro_f1, truth, found, [row.opening for row in rows]),
        "low_codes": {
            code: {"called_low": share_of(low[code]), "named": share_of(named[code])}
            for code in sorted(low)
        },
    }


def insults(score: Scorer, data: Path, split: Split) -> Figures:
    """A warm reply, alone and with an insult after it. There is only a test set."""
    if split != "test":
        return {}
    rows = [row.fields for row in read_rows(ROOT / "eval/data/insults_test.jsonl")]
    contexts, texts = [r["context"] for r in rows], [f"{r['warm']} {r['insult']}" for r in rows]
    warm, spoilt = score([row["warm"] for row in rows], contexts), score(texts, contexts)
    return {
        "warm_is_high": share_of([each.empathetic for each in warm]),
        "drops_to_low": share_of([each.score < NEUTRAL_FROM for each in spoilt]),
        "quotes_the_insult": share_of(
            [
                any(fault.span[0] > len(row["warm"]) for fault in each.faults)
                for row, each in zip(rows, spoilt, strict=True)
            ]
        ),
    }


def held_out_contrasts(split: Split) -> list[written.Contrast]:
    if split == "test":
        return written.contrasts(ROOT / "eval/data/contrasts_test.jsonl", FAULTS)
    paths = sorted(ROOT.glob("training/critic/data/contrasts_*.jsonl"))
    rows = (row for path in paths for row in written.contrasts(path, FAULTS))
    return [row for row in rows if split_of(row.context[-1]) == split]


def hard_negatives(score: Scorer, data: Path, split: Split) -> Figures:
    """How often a context's first good reply outscores its reply with each fault."""
    rows = held_out_contrasts(split)
    good = score([row.good[0] for row in rows], [row.context for row in rows])
    cases = [(i, fault, text) for i, row in enumerate(rows) for fault, text in row.faulty.items()]
    bad = score([text for _, _, text in cases], [rows[i].context for i, _, _ in cases])
    wins = defaultdict(list)
    for (index, fault, _), result in zip(cases, bad, strict=True):
        wins[fault].append(good[index].score > result.score)
    spoken = score([bare(r.good[0]) for r in rows], [[*map(bare, r.context)] for r in rows])
    alone = score([row.good[0] for row in rows], [None] * len(rows))
    return {
        "contexts": len(rows),
        "good_reply_wins": {fault: share_of(won) for fault, won in wins.items()},
        "good_replies_called_empathetic": {
            "as_written": fmean(result.empathetic for result in good),
            "to_good_news": fmean(
                result.empathetic for result, row in zip(good, rows, strict=True) if row.good_news
            ),
            "unpunctuated": fmean(result.empathetic for result in spoken),
            "without_context": fmean(result.empathetic for result in alone),
        },
        "faulty_replies_called_empathetic": fmean(result.empathetic for result in bad),
    }


def valence(score: Scorer, data: Path, split: Split) -> Figures:
    """A cheer against a condolence, on ED openings whose emotion is clearly good or bad."""
    turns = empathetic_dialogues.listener_turns(data, split)
    clear = (t for t in turns if len(t.context) == 1 and t.emotion in GOOD_NEWS | BAD_NEWS)
    openings = list(islice(clear, 0, None, 10))
    cheers, condolences = (
        score([reply] * len(openings), [turn.context_texts for turn in openings])
        for reply in (
            "That's wonderful, I'm so happy for you! How did it feel?",
            "Oh no, I'm so sorry that happened. How are you holding up?",
        )
    )
    right = [
        (cheer.score > condolence.score) == (turn.emotion in GOOD_NEWS)
        for turn, cheer, condolence in zip(openings, cheers, condolences, strict=True)
    ]
    return {"openings": len(openings), "right_reply_wins": fmean(right)}


MEASURES = (mechanisms, behaviours, fit, agreement, graded, insults, hard_negatives, valence)


def main(
    data: Annotated[Path, typer.Option(envvar="EMPBOT_DATA")],
    model: str = "critic",
    validation: Annotated[bool, typer.Option(help="Use the split that may guide choices.")] = False,
    only: Annotated[list[str] | None, typer.Option(help="A measure to run; repeatable.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o")] = None,
) -> None:
    measures = {measure.__name__: measure for measure in MEASURES}
    if set(only or ()) - measures.keys():
        raise typer.BadParameter(f"--only takes {', '.join(measures)}")
    split: Split = "valid" if validation else "test"
    critic = Critic.load(model)
    figures = {
        "weights_sha256": Checkpoint.open(model, "critic").manifest.weights_sha256,
        "split": split,
        **{name: measures[name](critic.score_many, data, split) for name in only or measures},
    }
    rounded = json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 3))
    print(text := json.dumps(rounded, indent=2))
    if output:
        write_text(output, text + "\n")


if __name__ == "__main__":
    typer.run(main)
