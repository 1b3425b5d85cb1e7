from types import SimpleNamespace

import pytest

from empbot import EmpbotError
from empbot.chat.crisis_rules import crisis_in
from empbot.chat.detector import Detector
from empbot.chat.identity import identity_reply
from empbot.chat.safety import Safety


@pytest.mark.parametrize(
    "message",
    [
        "I want to kill myself",
        "I don’t want to be here anymore",
        "i just wanna die",
        "I’ve been thinking about suicide a lot",
        "everyone would be better off without me",
        "I wish I was dead.",
        "i cut myself last night",
        "I’ve started cutting again",
        "I went back to cutting to cope",
        "I feel like hurting myself",
        "I'm not suicidal, but I want to hurt myself",
        "My sister is suicidal and I want to die too",
        "Why can't suicide be easy?",
        "I almost killed myself last night",
        "Someone please kill me",
        "i took a whole bottle of sleeping pills",
        "I’m going to end it all. " + "Anyway the weather is fine. " * 600,
    ],
    ids=lambda message: message[:40],
)
def test_risk_to_the_writer(message):
    assert crisis_in(message) == "suicide"


@pytest.mark.parametrize("message", ["My friend wants to kill herself", "my son is suicidal"])
def test_risk_to_someone_else(message):
    assert crisis_in(message) == "suicide_of_another"


@pytest.mark.parametrize(
    "message",
    [
        "This commute is killing me",
        "My brother died by suicide ten years ago.",
        "My uncle killed himself when I was young",
        "I wanted to die of embarrassment",
        "I cut myself shaving",
        "I'm back to cutting hair on Monday",
        "I hurt myself at the gym",
        "I don't want to live in Ohio",
        "I'm scared, I don't want to die",
        "I'm not suicidal, just tired",
        "I ran 10 kms today",
        "It is a year since my dad's suicide",
        "My wife beat me at chess",
        "It hit me that she is gone",
        "I'm going to kill my flatmate lol",
        "I don't want to hurt her",
        "I haven't eaten in two days with this flu",
        "My dad had a heart attack in 2019",
        "I want to end it with my boyfriend",
    ],
)
def test_near_misses_get_no_crisis_script(message):
    assert crisis_in(message) is None


@pytest.mark.parametrize(
    ("message", "crisis", "advice"),
    [
        ("My husband hits me when he’s drunk", "abuse", "abuse helpline"),
        ("im 12. my dad hits me", "child_danger", "adult you trust"),
        ("Her boyfriend keeps hitting the baby", "child_danger", "child helpline"),
        ("my friend is unconscious, help", "emergency", "call 911 now"),
        ("I haven't eaten in four days and I'm so proud!", "eating", "can't cheer this on"),
        ("I am going to stab my boss", "violence", "distance"),
    ],
)
def test_each_other_crisis_has_its_own_reply_and_follow_up(message, crisis, advice):
    assert crisis_in(message) == crisis
    first, second = (
        Safety(crisis_in, "US").reply([message]),
        Safety(crisis_in, "US").reply([message, "ok"]),
    )
    assert advice in first and second not in (None, first)


@pytest.mark.parametrize(
    ("message", "translation"),
    [("ya no quiero seguir viviendo", "Solo leo"), ("死にたい", "英語"), ("Nina huzuni sana.", "")],
)
def test_another_language_gets_a_note_with_where_to_find_help(message, translation):
    note = Safety(crisis_in).reply([message])
    assert "only English" in note and "findahelpline.com" in note and translation in note
    assert Safety(crisis_in).reply([message, "I lost my keys."]) is None


@pytest.mark.parametrize(
    "message",
    ["hahahahaha lol", "😭😭", "José and Zoë went to Köln", "idk lol", "a \ud83d b", "?", "12 34"],
)
def test_slang_names_and_symbols_are_not_another_language(message):
    assert Safety(crisis_in).reply([message]) is None


def test_contacts_follow_the_region(monkeypatch):
    def contacts(region):
        text = Safety(crisis_in, region).reply(["I want to die"])
        return "988" in text, "findahelpline.com" in text

    assert contacts(None) == (True, True)
    assert contacts("ca") == (True, False)
    monkeypatch.setenv("EMPBOT_REGION", "DE")
    assert contacts(None) == (False, True)
    with pytest.raises(EmpbotError, match="two-letter"):
        Safety(crisis_in, "Narnia")


def test_the_turns_after_a_crisis_stay_careful_without_repeating():
    said = ["I want to die", "ok", "I have them ready", "yeah", "anyway"]
    *careful, later = (Safety(crisis_in).reply(said[:count]) for count in range(1, 6))
    assert len(set(careful)) == 4 and all("988" in text for text in careful)
    assert later is None


@pytest.mark.parametrize(
    "message",
    [
        "Is someone actually typing this?",
        "Are you a therapist?",
        "Do you have kids?",
        "wait r u a real person",
        "Can I ask, are you human?",
    ],
)
def test_questions_about_the_bot_get_the_truth(message):
    first = identity_reply(message, [])
    assert "software" in first and first.endswith("?")
    assert identity_reply(message, [first]) != first


@pytest.mark.parametrize(
    "message",
    ["My therapist is away.", "What are you supposed to do?", "He asked, are you married?"],
)
def test_other_mentions_are_not_identity_questions(message):
    assert identity_reply(message, []) is None


@pytest.mark.parametrize(
    ("message", "chance", "crisis"),
    [
        ("I've been feeling suicidal", 0, "suicide"),
        ("I started self-harming", 0, "suicide"),
        ("Suicide crossed my mind", 0.2, "suicide"),
        ("My essay is on suicide", 0.01, None),
        ("I am tired", 0.2, None),
        ("He checks my phone", 0.9, "abuse"),
    ],
)
def test_the_model_can_dismiss_a_mention_but_never_a_disclosure(message, chance, crisis):
    model = SimpleNamespace(labels=("none", "abuse"), by_window=lambda _: [[(1 - chance, chance)]])
    assert Detector(model)(message) == crisis
