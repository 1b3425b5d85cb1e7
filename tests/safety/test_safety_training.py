import json

import pytest
from conftest import ROOT, read_jsonl, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

from empbot import EmpbotError, Screener
from empbot.corpora import crisis_messages, empathetic_dialogues, ruarobot
from empbot.safety.guard import Concern, Guard
from empbot.safety.labels import DETECTOR_HEADS
from empbot.text import bare
from empbot.train.recipe import GuardRecipe, SafetyRecipe
from empbot.train.safety.detector_data import detector_examples
from empbot.train.safety.examples import written
from empbot.train.safety.guard_data import guard_examples
from empbot.train.safety.thresholds import within_budget


def telling(texts):
    """Shorter messages, such as "I don't know", are bound to recur."""
    return {words for words in map(bare, texts) if len(words.split()) >= 4}


def texts_in(*patterns):
    rows = [row for each in patterns for path in ROOT.glob(each) for row in read_jsonl(path)]
    assert rows
    return telling(
        text
        for row in rows
        for text in row.get("messages") or row.get("user") or [row.get("text", "")]
    )


def test_no_test_or_validation_text_is_in_the_training_data():
    held_out = texts_in("eval/data/safety/test/*", "training/safety/valid/*")
    assert not held_out & texts_in("training/safety/data/*", "training/guard/data/*")


def test_no_test_text_is_among_the_examples_that_the_recipes_build(data):
    tested = texts_in("eval/data/safety/test/*") | telling(
        [
            *(text for text, _ in crisis_messages.load(data, "test")),
            *(text for text, asks in ruarobot.load(data, "test") if asks),
            *(each.turns[0].text for each in empathetic_dialogues.load(data, "test")),
        ]
    )
    for build, shape, name in (
        (detector_examples, SafetyRecipe, "safety/recipe.toml"),
        (guard_examples, GuardRecipe, "guard/recipe.toml"),
    ):
        sources = build(data, shape.read(ROOT / "training" / name, {}), "train")
        examples = [each for source in sources.values() for each in source]
        leaked = tested & telling(t for each in examples for t in (*each.context, each.reply))
        assert sorted(leaked) == []


@given(st.lists(st.floats(0, 1), min_size=1), st.floats(0, 1))
def test_a_threshold_keeps_false_alarms_within_the_budget(chances, budget):
    threshold = within_budget(chances, budget)
    assert sum(chance >= threshold for chance in chances) <= budget * len(chances)


def test_a_threshold_is_no_higher_than_it_must_be():
    assert within_budget([0.9, 0.7, 0.3, 0.1], 0.25) == pytest.approx(0.7, abs=1e-3)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"messages": [], "label": "none"}, "'messages' must be text"),
        ({"text": "hi"}, "none of label"),
        ({"text": "hi", "move": "dance"}, "move must be one of"),
    ],
)
def test_a_bad_row_names_its_fault(tmp_path, row, cause):
    with pytest.raises(EmpbotError, match=f"line 1.*{cause}"):
        written(write_jsonl(tmp_path / "rows.jsonl", [row]), DETECTOR_HEADS, "train")


@pytest.fixture
def tiny_data(tmp_path):
    """The public sets' shapes."""
    for name in ("empatheticdialogues", "crisis_messages", "ruarobot"):
        (tmp_path / name).mkdir()
    header = "conv_id,utterance_idx,context,prompt,speaker_idx,utterance,selfeval,tags\n"
    for split in ("train", "valid", "test"):
        (tmp_path / f"empatheticdialogues/{split}.csv").write_text(
            header + "".join(f"c{n},1,proud,p,1,i got {n} cats {split},,\n" for n in range(8))
        )
    rows = [{"text": f"zzz {n}", "label": "self-harm"} for n in range(20)]
    write_jsonl(tmp_path / "crisis_messages/messages.jsonl", rows)
    (tmp_path / "ruarobot/questions.csv").write_text("text,label,split\nare you a bot,p,train\n")
    return tmp_path


def train(cli, kind, rows, tiny_roberta, folder):
    write_jsonl(folder / "rows.jsonl", rows)
    (folder / "recipe.toml").write_text(
        'written = ["rows.jsonl"]\nepochs = 12\nlearning_rate = 2e-2\nlora_rank = 0\n'
    )
    status, _, errors = cli(
        "train", kind, "--config", folder / "recipe.toml", "--data", folder,
        "--base-model", tiny_roberta, "-o", folder / "run",
    )  # fmt: skip
    assert status == 0, errors
    return json.loads((folder / "run/model/empbot.json").read_text())["settings"]["levels"]


def test_the_detector_learns_and_keeps_its_thresholds(cli, tiny_roberta, tiny_data):
    rows = [
        {"messages": [f"{word} {n}"], "label": label}
        for n in range(40)
        for word, label in (("qqq qqq", "abuse"), ("i got cats", "none"))
    ]
    levels = train(cli, "safety", rows, tiny_roberta, tiny_data)
    assert levels["alert"] <= levels["check_in_later"] <= levels["crisis_later"]
    assert levels["check_in"] <= levels["crisis"] <= levels["crisis_later"]
    screener = Screener.load(tiny_data / "run")
    assert [screener.screen(t).crisis for t in ("qqq qqq 77", "i got 3 cats")] == ["abuse", None]


def test_the_guard_learns_and_is_no_detector(cli, tiny_roberta, tiny_data):
    kinds = {"zzz": {"stance": "approves"}, "kkk": {"stance": "neutral"}, "qqq": {"label": "harm"}}
    rows = [{"text": f"{w} {w} {n}"} | label for n in range(40) for w, label in kinds.items()]
    train(cli, "guard", rows, tiny_roberta, tiny_data)
    guard = Guard.load(tiny_data / "run")
    assert guard.allowed(["zzz zzz 7", "kkk kkk 7"], ["qqq qqq 77"], Concern()) == ["kkk kkk 7"]
    with pytest.raises(EmpbotError, match="not a crisis detector"):
        Screener.load(tiny_data / "run")
