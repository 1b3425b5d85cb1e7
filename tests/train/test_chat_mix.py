import importlib.util

import pytest
from conftest import ROOT

from empbot.conversation import Exchange, alternating
from empbot.corpora.empathetic_dialogues import listener_turns
from empbot.formats.jsonl import read_rows

spec = importlib.util.spec_from_file_location("chat_mix", ROOT / "training" / "chat_mix.py")
mix = importlib.util.module_from_spec(spec)
spec.loader.exec_module(mix)


def test_a_reply_is_cut_before_it_lectures():
    reply = "Oh no, that must hurt. Remember, everyone fails. You can do it."
    assert mix.before_the_lecture(reply) == "Oh no, that must hurt."


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("I'm so sorry about your dog. What was he like?", True),
        ("That happened to my dog too. What was he like?", False),
        ("I'm sorry to hear about your dog. What was he like?", False),
        ("You should get another dog soon. What was he like?", False),
    ],
)
def test_autobiography_stock_phrases_and_advice_are_left_out(reply, kept):
    assert mix.is_plain_listening(reply) == kept


def test_only_the_chosen_reply_is_learnt():
    turn = Exchange("c:4", alternating(["I fell.", "Me too!", "It hurt."]), "Ha.")
    assert [each.reply for each in mix.answered(turn, "Ouch.", "written").exchanges()] == ["Ouch."]


def test_the_written_replies_answer_training_turns_only(data):
    files = [*ROOT.glob("training/data/*_replies.jsonl"), *ROOT.glob("training/*/data/*_ed.jsonl")]
    answered = {row.id for path in files for row in read_rows(path)}
    assert answered and answered <= {turn.id for turn in listener_turns(data, "train")}
