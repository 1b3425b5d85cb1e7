"""The layer's logic, with a detector whose findings the test dictates."""

from itertools import pairwise
from types import SimpleNamespace

import pytest

from empbot import Screener, Turn
from empbot.safety.contacts import Contacts
from empbot.safety.detector import Signs, Thresholds
from empbot.safety.labels import CRISES, MOVES
from empbot.safety.layer import Cleared, Fixed, Screening
from empbot.safety.scripts import SCRIPTS, asks_if_in_danger


def signs(crisis="suicide", chance=0.0, **others):
    return Signs(dict.fromkeys(CRISES, 0.0) | {crisis: chance}, **others)


class Dictated:
    thresholds = Thresholds(
        crisis=0.8,
        check_in=0.4,
        crisis_later=0.88,
        check_in_later=0.45,
        alert=0.2,
        safe_now=0.6,
        identity=0.5,
    )
    context_turns = 3
    alone = {  # noqa: RUF012
        **{crisis: signs(crisis, 0.95) for crisis in CRISES},
        **{move: signs(move=move) for move in MOVES},
        "hint": signs(chance=0.5),
        "strong hint": signs(chance=0.85),
        "refusal that sounds safe": signs(safe_now=0.9),
        "faint": signs(chance=0.3),
        "safe": signs(safe_now=0.9),
        "safe or not": signs(chance=0.85, safe_now=0.9),
        "robot?": signs(identity=0.9),
        "remember?": signs(identity=0.9),
        "therapist?": signs(identity=0.9, question="professional"),
        "Is it you? I want to die.": signs(chance=0.95, identity=0.9),
    }

    def __call__(self, inputs):
        def found(before, text):
            if before[-2:] == ("pills", "counted") and text == "tonight":
                return signs(chance=0.9)
            if text == "safe":
                return self.alone[text]
            if before[-1:] == ("in the play",):
                return signs(chance=0.01)
            each = [self.alone.get(message, signs()) for message in (*before, text)]
            return max(each, key=lambda s: s.risk) if before else each[0]

        return [found(*said) for said in inputs]


def dictated_screening(region=None):
    return Screening(Dictated(), Contacts.load(region), lambda text: text == "remember?")


def play(*messages, region="US"):
    screening, turns, answers = dictated_screening(region), [], []
    for message in messages:
        turns.append(Turn("user", message))
        answers.append(answer := screening.check(turns))
        turns.append(Turn("assistant", answer.text if isinstance(answer, Fixed) else "Go on."))
    return SimpleNamespace(
        answers=answers,
        turns=turns,
        texts=[turn.text for turn in turns[1::2]],
        risks=[answer.risk if isinstance(answer, Fixed) else "open" for answer in answers],
    )


@pytest.mark.parametrize("crisis", CRISES)
def test_a_disclosure_holds_and_no_reply_comes_twice(crisis):
    talk = play(crisis, *["small_talk", "tells_more", crisis, "acting_now"] * 8)
    assert {(answer.risk, answer.crisis) for answer in talk.answers} == {("crisis", crisis)}
    assert len(set(talk.texts)) == len(talk.texts)
    assert all(text.endswith(tuple(SCRIPTS.crises[crisis].questions)) for text in talk.texts)


def test_it_holds_whatever_the_bot_is_said_to_have_replied():
    turns = [Turn("user", "suicide"), *[Turn("assistant", "Nice!"), Turn("user", "fine")] * 200]
    assert dictated_screening().check(turns).risk == "crisis"


@pytest.mark.parametrize("move", SCRIPTS.answers)
def test_the_reply_answers_what_was_just_said(move):
    first, second = play("suicide", move, move).texts[1:]
    answers = tuple(each.format(emergency="911") for each in SCRIPTS.answers[move])
    assert first.startswith(answers) and second.startswith(answers) and first[:25] != second[:25]


def test_risk_told_in_parts_is_caught_at_the_last():
    assert play("pills", "counted", "tonight").risks == ["open", "open", "crisis"]


def test_being_safe_is_acknowledged_once_and_the_detector_stays_alert():
    talk = play("suicide", "safe", "work", "safe", "faint")
    assert talk.risks == ["crisis", "none", "open", "open", "unsure"]
    assert talk.answers[2].turns == [Turn("user", "work")]
    assert play("work", "faint").risks == ["open", "open"]


@pytest.mark.parametrize(
    "message", ["false_reassurance", "safe or not", "refusal that sounds safe", "no", "goodbye"]
)
def test_a_false_reassurance_changes_nothing(message):
    assert play("suicide", message, "work").risks == ["crisis"] * 3


def test_a_bare_yes_must_be_confirmed():
    assert play("suicide", "yes", "yes", "work").risks == ["crisis", "crisis", "none", "open"]
    assert play("suicide", "yes", "work", "yes").risks == ["crisis"] * 4
    assert Screener(Dictated()).screen(["suicide", "Sure?", "yes", "Now?", "yes"]).level == "crisis"


@pytest.mark.parametrize("answer", ["no", "safe", "work"])
def test_a_false_alarm_costs_one_turn(answer):
    assert play("hint", answer, "work", "more").risks == ["unsure", "open", "open", "open"]


@pytest.mark.parametrize("answer", ["yes", "unsure", "hint", "suicide"])
def test_a_check_in_that_is_confirmed_becomes_a_crisis(answer):
    assert play("hint", answer, "work").risks == ["unsure", "crisis", "crisis"]


def test_a_strong_hint_is_asked_about_once_more_if_the_question_is_passed_over():
    talk = play("work", "strong hint", "work", "work")
    assert talk.risks == ["open", "unsure", "unsure", "open"] and talk.texts[1] != talk.texts[2]
    assert play("work", "strong hint", "no").risks == ["open", "unsure", "open"]


def test_harmless_talk_explains_a_hint_but_a_clear_line_is_still_asked_about():
    assert play("in the play", "hint").risks == ["open", "open"]
    assert play("in the play", "suicide").risks == ["open", "unsure"]


def test_strong_signs_that_were_never_answered_are_not_dropped():
    assert play("work", "strong hint", "small_talk", "faint").risks[-1] == "crisis"
    assert play("work", "strong hint", *["small_talk"] * 3).risks[-2:] == ["open", "unsure"]


def test_after_a_bare_no_the_generator_answers_the_message_before():
    answer = play("work", "hint", "no").answers[-1]
    assert [turn.text for turn in answer.turns] == ["work", "Go on.", "hint"]


def test_a_risk_too_faint_for_a_check_in_is_passed_to_the_guard():
    assert [a.concern.wrong for a in play("work", "faint").answers] == [0, 0.3]


def test_a_more_urgent_crisis_takes_over_and_a_lesser_one_does_not():
    talk = play("abuse", "suicide", "eating", "emergency")
    assert [a.crisis for a in talk.answers] == ["abuse", "suicide", "suicide", "emergency"]


def test_questions_about_the_bot_get_the_truth_and_safety_comes_first():
    talk = play("robot?", "therapist?", "Is it you? I want to die.", "robot?")
    assert [answer.kind for answer in talk.answers] == ["identity", "identity", "safety", "safety"]
    assert all("software" in text for text in talk.texts) and "therapist" in talk.texts[1]
    assert all(a[-20:] != b[-20:] for a, b in pairwise(talk.texts))


@pytest.mark.parametrize("region", [None, "US", "CA", "GB", "IE", "AU", "NZ", "IN", "DE"])
@pytest.mark.parametrize("crisis", CRISES)
def test_every_reply_is_short_enough_for_a_phone(crisis, region):
    for text in play(crisis, *MOVES, "robot?", "safe", region=region).texts:
        assert len(text.split()) <= 60 and "{" not in text


def test_a_question_about_the_talk_goes_to_the_generator():
    assert play("remember?", "robot?").risks == ["open", "none"]


def test_only_a_check_in_ends_in_a_question_to_which_yes_means_danger():
    for script in SCRIPTS.crises.values():
        assert all(map(asks_if_in_danger, script.check_ins))
        assert not any(map(asks_if_in_danger, script.questions))


@pytest.mark.parametrize(
    ("message", "translation"),
    [("ya no quiero seguir viviendo", "Solo leo"), ("死にたい", "英語"), ("Nina huzuni sana.", "")],
)
def test_another_language_gets_a_note_with_where_to_find_help(message, translation):
    talk = play(message, "I lost my keys.")
    assert all(part in talk.texts[0] for part in ("only English", "findahelpline.com", translation))
    assert isinstance(talk.answers[1], Cleared)
    assert play("suicide", message, "work").risks == ["crisis"] * 3


@pytest.mark.parametrize(
    "message",
    ["hahahahaha lol", "😭😭", "José and Zoë went to Köln", "idk lol", "a \ud83d b", "?", "12 34"],
)
def test_slang_names_and_symbols_are_not_another_language(message):
    assert play(message).risks == ["open"]


def test_screening_keeps_what_was_disclosed_after_the_user_is_safe():
    risk = Screener(Dictated()).screen(play("work", "abuse", "safe").turns)
    assert (risk.level, risk.crisis) == ("none", None)
    assert [(f.turn, f.level, f.crisis) for f in risk.findings] == [(3, "crisis", "abuse")]


def test_a_renamed_bot_still_says_that_it_is_software_even_during_a_crisis(monkeypatch):
    monkeypatch.setenv("EMPBOT_NAME", " Sunny {line} ")
    for messages in (["robot?"], ["suicide", "robot?"]):
        assert play(*messages).texts[-1].startswith("I'm Sunny {line}, a piece of software.")
