import random
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from conftest import ROOT, read_jsonl, write_jsonl

from empbot import Critic, EmpbotError
from empbot.conversation import Exchange, alternating
from empbot.corpora import annomi, coded_replies, empathetic_dialogues, ratings, written
from empbot.models.encoder import HeadedEncoder
from empbot.models.windows import EncoderSettings
from empbot.scoring.heads import BEHAVIOURS, FAULTS, HEADS
from empbot.scoring.prediction import Prediction
from empbot.text import bare
from empbot.train.calibration import behaviour_weights, confidence_slope
from empbot.train.critic import train_critic
from empbot.train.critic_data import SOURCES, _with_gladness
from empbot.train.critic_sources.coded import as_example, with_codes
from empbot.train.critic_sources.material import Material
from empbot.train.critic_sources.model_written import judged
from empbot.train.head_losses import Example, HeadsObjective, encode
from empbot.train.negatives import Negatives
from empbot.train.recipe import CriticRecipe


@pytest.fixture
def network(tiny_roberta):
    return HeadedEncoder(str(tiny_roberta), EncoderSettings(heads=HEADS), lora=None)


def test_an_example_trains_only_the_heads_that_it_labels(network):
    example = Example(("I lost.",), "Oh no. Why?", {"tone": {"NEUTRAL": 1}}, {"explorations": []})
    objective = HeadsObjective(network, {})
    objective.measure(objective.collate([encode(network, example)]), step=0)[0].backward()
    moved = {name for name, head in network.heads.items() if head.weight.grad.any()}
    assert moved == {"tone", "rationale"}


def test_a_rationale_marks_its_own_tokens(network):
    row = encode(network, Example(("I lost.",), "Oh no. Why?", {}, {"explorations": [(7, 10)]}))
    batch = HeadsObjective(network, {}).collate([row])
    marked = batch["input_ids"][batch["rationale"][..., 2] == 1]
    assert network.windows.vocabulary.text(marked.tolist()) == "why"


def test_rule_negatives():
    lost = Exchange("1", alternating(["I lost my keys."]), "Oh no! Where?", "sad")
    won = Exchange("2", alternating(["I got a raise today"]), "Congratulations! How much?", "proud")
    negatives = Negatives([lost, won], random.Random(0))
    assert negatives.wrong_valence(lost, good_news=False) == "Congratulations! Where?"
    assert negatives.answered_question(won, good_news=True).endswith("did you get a raise?")


def test_the_confidence_slope_recovers_a_known_accuracy():
    slope = confidence_slope([0.25] * 100, [True] * 80 + [False] * 20)
    assert torch.tensor(slope * 0.25).sigmoid() == pytest.approx(0.8, abs=0.01)


def test_a_behaviour_that_the_head_underrates_is_weighted_up():
    def row(chance, is_advice):
        prediction = Prediction(
            {"behaviour": np.full(len(BEHAVIOURS), chance)}, [], has_context=True
        )
        return Example((), "", {"behaviour": {"advice": is_advice, "other": 0}}), [prediction]

    rows = [row(0.35, True), row(0.1, False)]
    weights = behaviour_weights(rows)
    assert (weights["advice"], weights["other"]) == (2.25, 1)


def test_the_written_test_contexts_are_not_in_the_training_files():
    def contexts(paths):
        return {row.context[-1] for path in paths for row in written.contrasts(path, FAULTS)}

    tested = contexts([ROOT / "eval/data/contrasts_test.jsonl"])
    trained = contexts(ROOT.glob("training/critic/data/contrasts_*.jsonl"))
    assert tested and trained and not tested & trained


def test_no_graded_test_text_is_trained_on():
    def telling(texts):
        return {words for words in map(bare, texts) if len(words.split()) >= 6}

    def texts_of(paths):
        replies = [reply for path in paths for reply in coded_replies.load(path)]
        return telling(t for r in replies for t in (r.context[-1:] + tuple(p for p, _ in r.parts)))

    tested = texts_of([ROOT / "eval/data/graded_test.jsonl"])
    for name in ("insults_test", "tone_test"):
        tested |= telling(
            t for r in read_jsonl(ROOT / f"eval/data/{name}.jsonl") for t in r.values()
        )
    trained = texts_of(CriticRecipe.read(Path("critic"), {}).coded)
    assert tested and trained and not tested & trained


def test_a_coded_reply_teaches_its_moves_its_fault_and_where_they_are(tmp_path):
    parts = [["Oh no.", "support"], ["Your own fault.", "blame"]]
    plain = {"category": "NEUTRAL", "parts": [["When?", "closed_question"]]}
    turns = ["I fell.", {"category": "LOW_EMPATHY", "parts": parts}, plain, "Ouch.", plain]
    low, other, later = coded_replies.load(write_jsonl(tmp_path / "rows.jsonl", [{"turns": turns}]))
    assert (other.context, later.context) == (("I fell.",), ("I fell.", low.text, "Ouch."))
    example = as_example(low)
    assert {move for move, made in example.targets["move"].items() if made} == {
        "support",
        "confronting",
    }
    assert example.targets["hurt"] == {"blame": 1}
    assert [example.reply[a:b] for a, b in example.spans["faulty"]] == ["Your own fault."]


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ({"category": "WARM", "parts": [["Oh.", "support"]]}, "line 1.*`category`"),
        ({"category": "NEUTRAL", "parts": [["Oh.", "dance"]]}, "unknown code 'dance'"),
    ],
)
def test_a_bad_coded_row_names_its_fault(tmp_path, turn, cause):
    path = write_jsonl(tmp_path / "rows.jsonl", [{"turns": ["Hi.", turn]}])
    with pytest.raises(EmpbotError, match=cause):
        as_example(*coded_replies.load(path))


def test_a_models_codes_add_moves_and_a_disputed_move_is_not_taught(tmp_path):
    row = {"id": "1:2", "category": "LOW_EMPATHY", "codes": ["confront", "closed_question"]}
    codes = coded_replies.codes_by_id(write_jsonl(tmp_path / "codes.jsonl", [row]))
    by_people = {"closed_question": 1, "simple_reflection": 1}
    targets = with_codes(Example((), "No. Is it?", {"move": by_people}), codes["1:2"]).targets
    assert {n for n, made in targets["move"].items() if made} == {"closed_question", "confronting"}
    assert "simple_reflection" not in targets["move"] and targets["hurt"] == {"confront": 1}
    with pytest.raises(EmpbotError, match=r"line 1.*`codes`"):
        coded_replies.codes_by_id(write_jsonl(tmp_path / "codes.jsonl", [row | {"codes": []}]))


def test_no_test_turn_of_annomi_has_a_models_codes(data):
    coded = coded_replies.codes_by_id(CriticRecipe.read(Path("critic"), {}).annomi_codes).keys()
    train, test = (
        {f"{turn.transcript}:{turn.position}" for turn in annomi.load(data, split)}
        for split in ("train", "test")
    )
    assert coded & train and not coded & test


def test_every_turn_of_a_judged_talk_is_in_one_split(tmp_path):
    contexts = (["I fell."], ["I fell.", "Oh no.", "It hurts."])
    rows = [{"id": str(len(c)), "context": c, "replies": {"Ouch.": "dull"}} for c in contexts]
    recipe = CriticRecipe(judged=[write_jsonl(tmp_path / "talks.jsonl", rows)])
    found = [
        [[*each.context] for each in judged(SimpleNamespace(turns=[], recipe=recipe, split=split))]
        for split in ("train", "valid", "test")
    ]
    assert sorted(found) == [[], [], [*contexts]]


@pytest.mark.parametrize(
    ("good_news", "targets", "is_glad"),
    [
        (True, {"tone": {"HIGH_EMPATHY": 1}}, True),
        (False, {"tone": {"HIGH_EMPATHY": 1}}, False),
        (False, {"fault": {"wrong_valence": 1}}, True),
        (True, {"fault": {"echo": 1}}, None),
    ],
)
def test_whether_a_reply_is_glad_follows_from_the_news_and_its_fit(good_news, targets, is_glad):
    example = Example(("News.",), "Oh.", targets | {"news": {"good": good_news}})
    assert _with_gladness(example).targets["news"].get("reply_is_glad") is is_glad


def test_the_critic_never_trains_on_held_out_conversations(data):
    held_out = ratings.reserved_conv_ids(data) | {
        conversation.id for conversation in empathetic_dialogues.load(data, "test")
    }
    trained = Material(data, "train", CriticRecipe()).conv_ids
    assert trained and not trained & held_out


def test_training_saves_a_calibrated_critic(data, tiny_roberta, tmp_path):
    small = {"base_model": str(tiny_roberta), "max_examples": 64, "validation_examples": 16}
    small |= {"frozen_encoder_layers": 0, "precision": "fp32", "device": "cpu"}
    few = dict.fromkeys(SOURCES, 0.0) | dict.fromkeys(("epitome", "annomi", "coded", "tones"), 0.1)
    small |= {"mix": few | {"rated_models": 0.01, "peer_support_in_context": 0.1}}
    train_critic(CriticRecipe.read(Path("critic"), small), data, tmp_path)
    trained = Critic.load(tmp_path)
    assert 0 < trained.score("That hurts.", "I lost.").fit < 1
    assert len(trained._calibration.span_thresholds) == 3
    assert trained._calibration.move_weights
    assert trained._network.windows.settings.context_tokens == 96
