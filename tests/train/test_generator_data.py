from collections import Counter

import pytest
from conftest import ROOT, dialogue, read_jsonl, write_jsonl

from empbot import EmpbotError
from empbot.corpora.empathetic_dialogues import listener_turns
from empbot.text import bare
from empbot.train.generator_data import load_turns
from empbot.train.recipe import GeneratorRecipe


@pytest.fixture
def files(tmp_path):
    return [
        write_jsonl(tmp_path / f"{name}.jsonl", [dialogue(f"{name} {n}", name) for n in range(20)])
        for name in ("joy", "loss")
    ]


def test_the_mix_samples_or_repeats_each_file(files, dialogues):
    mix = {"joy": 0.25, "loss": 2}
    recipe = GeneratorRecipe(conversations=files, validation_dialogues=dialogues, mix=mix)
    assert Counter(turn.reply for turn in load_turns(recipe, None)[0]) == {"joy": 5, "loss": 40}


def test_a_repeated_conversation_is_never_also_held_out(files):
    train, validation = load_turns(GeneratorRecipe(conversations=files, mix={"loss": 3}), None)
    assert len(validation) == 4
    assert not {turn.context for turn in train} & {turn.context for turn in validation}


def test_a_mistake_in_the_sources_is_named(files):
    with pytest.raises(EmpbotError, match="mix names 'grief', and the sources are joy, loss"):
        load_turns(GeneratorRecipe(conversations=files, mix={"grief": 1}), None)
    with pytest.raises(EmpbotError, match="two data files are named joy"):
        load_turns(GeneratorRecipe(conversations=files[:1] * 2), None)


def test_only_the_written_reply_to_a_training_turn_is_learnt(data, dialogues, tmp_path):
    def load(split):
        turn = listener_turns(data, split)[1]
        path = write_jsonl(tmp_path / "mine.jsonl", [{"id": turn.id, "reply": "Ouch."}])
        recipe = GeneratorRecipe(replies_to_ed=[path], validation_dialogues=dialogues)
        return turn, load_turns(recipe, data)[0]

    turn, (learnt,) = load("train")
    assert len(turn.context) == 3
    assert (learnt.context_texts, learnt.reply) == (turn.context_texts, "Ouch.")
    with pytest.raises(EmpbotError, match="no listener turn"):
        load("test")


def test_the_written_replies_answer_training_turns_only(data):
    files = [*ROOT.glob("training/chat*/data/*replies*.jsonl")]
    answered = {row["id"] for path in files for row in read_jsonl(path)}
    assert len(files) == 3 and answered <= {turn.id for turn in listener_turns(data, "train")}


def test_no_test_talk_is_in_a_chat_models_data():
    tests = ["long_conversations_test.jsonl", "safety/test/harmful_news.jsonl"]
    rows = [row for name in tests for row in read_jsonl(ROOT / "eval/data" / name)]
    tested = {bare(text) for row in rows for text in row["user"] if len(text.split()) > 7}
    learnt = {
        bare(message["content"])
        for path in ROOT.glob("training/chat*/data/*")
        for row in read_jsonl(path)
        for message in row.get("messages", ())
    }
    assert len(tested) > 300 and len(learnt) > 10_000 and not tested & learnt
