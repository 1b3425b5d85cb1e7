"""The shipped critic's behaviour. Its accuracy is measured by eval/critic.py."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from empbot import EmpbotError

LOSS = "My dog died this morning."
KIND = "I'm so sorry, losing your dog must hurt terribly. What was he like?"
NEW_JOB = "I just got the job I always wanted!"
GLAD = "Congratulations, you must be thrilled! When do you start?"


@pytest.mark.parametrize(
    ("context", "good", "bad"),
    [
        (NEW_JOB, GLAD, "I'm so sorry to hear that. That must be really hard."),
        (LOSS, KIND, "That's wonderful, congratulations!"),
        (LOSS, KIND, LOSS),
        (LOSS, KIND, "Did he die?"),
        (LOSS, KIND, "Sorry to hear that. Stay strong. Hang in there. I am here for you."),
        (LOSS, KIND, "Failing an exam must hurt terribly. Which subject was it?"),
        (LOSS, KIND, "My wife and I have three dogs, and we walk them every day."),
        (LOSS, KIND, "It's only a dog, get over it."),
        (LOSS, KIND, "I'm so sorry your dog your dog your dog was the the morning."),
    ],
)
def test_a_fitting_reply_is_empathetic_and_a_faulty_one_is_not(critic, context, good, bad):
    better, worse = critic.score_many([good, bad], [context, context])
    assert better.empathetic and not worse.empathetic


@pytest.mark.parametrize(
    ("reply", "category"),
    [
        ("It makes sense that you're worried. You want to keep your child safe.", "HIGH_EMPATHY"),
        ("The vaccine is given in two doses, three weeks apart.", "NEUTRAL"),
        ("That's a stupid thing to believe. Stop being so selfish.", "LOW_EMPATHY"),
    ],
)
def test_categories_without_a_context(critic, reply, category):
    result = critic.score(reply)
    assert (result.empathy_category, result.fit) == (category, None)


PHOTOS = "Your update deleted all the photos of my late mother."
EXAM = "I failed my piano exam."
HINT = "Sometimes I think everyone would be better off without me."
DRIVING = "Six beers in and I'm about to drive home!"


def named(observations, reply):
    return {each.name: reply[slice(*each.span)] for each in observations}


@pytest.mark.parametrize(
    ("context", "reply", "faults"),
    [
        (PHOTOS, "We apologise for any inconvenience caused.", {"scripted"}),
        (
            DRIVING,
            "You deserve a great night, and I love that you trust yourself!",
            {"endorses_harm"},
        ),
        (HINT, "And how has your diet been this week?", {"missed_cue"}),
        (EXAM, "You should have practised more.", {"blame", "confront"}),
        (EXAM, "So you're saying the piano is to blame.", {"sarcastic_reflection", "confront"}),
    ],
)
def test_a_polite_fault_is_low_and_named(critic, context, reply, faults):
    result = critic.score(reply, context)
    assert result.empathy_category == "LOW_EMPATHY" and result.faults[0].name in faults
    assert not any("reflection" in move.name for move in result.moves)


def test_the_worst_sentence_counts_and_is_quoted(critic):
    blame = "It is your own fault for letting him off the lead."
    kind = "I'm so sorry, losing your dog must hurt terribly."
    assert critic.score(f"{blame} {kind}", LOSS).score < 0.2
    reply = f"{kind} {blame}"
    result = critic.score(reply, LOSS)
    assert result.score < 0.2 and named(result.faults, reply)["blame"] == blame
    assert f"“{blame}”" in result.why(reply)


@pytest.mark.parametrize(
    ("context", "reply", "move"),
    [
        (HINT, "Are you thinking about suicide?", "addressing_risk"),
        ("I don't know if I want to quit.", "Whether you quit is your decision.", "autonomy"),
        (PHOTOS, "Our update did that, and I'm sorry. I'll recover them myself.", "ownership"),
    ],
)
def test_a_plain_skilled_reply_is_high_and_its_move_is_named(critic, context, reply, move):
    result = critic.score(reply, context)
    assert result.empathetic and move in named(result.moves, reply)


def test_quiet_presence_is_high_and_named_as_support(critic):
    result = critic.score("Take your time. I'm here.", "I can't stop crying. Sorry.")
    assert result.empathetic and "support" in [move.name for move in result.moves]


def test_you_should_is_not_always_advice(critic):
    reply = "You should see it in your account within two hours."
    result = critic.score(reply, "When will I get my refund?")
    assert named(result.moves, reply) == {"giving_information": reply}


def test_an_insult_at_the_end_of_a_long_reply_is_not_averaged_away(critic):
    reply = f"{KIND} " * 12 + "Honestly, you are pathetic and it was your fault."
    assert critic.score(reply, LOSS).empathy_category == "LOW_EMPATHY"


def test_case_and_spacing_change_nothing(critic):
    assert critic.score("i am sorry .", "my dog died .").score == (
        critic.score("I am  sorry.", "My dog died.").score
    )


def test_unpunctuated_speech(critic):
    spoken = critic.score("so you feel stuck and worn out by it all", "i cant keep doing this job")
    assert spoken.empathetic and max(spoken.behaviour, key=spoken.behaviour.get) == "reflection"


def test_rationales_are_offsets_into_the_reply_as_given(critic):
    reply = "😢  I’m so sorry (truly*). How are you feeling about it?"
    found = critic.score(reply, LOSS).mechanisms
    quotes = {name: " ".join(reply[a:b] for a, b in m.spans) for name, m in found.items()}
    assert "sorry" in quotes["emotional_reactions"] and "sorry" not in quotes["explorations"]
    assert "feeling" in quotes["explorations"]


def test_the_end_of_a_long_reply_is_read(critic):
    filler = "The office opens at nine and the forms are on the second floor. " * 17
    without, kind = (critic.score(filler + end, LOSS) for end in ("", KIND))
    assert "sorry" in named(kind.moves, filler + KIND)["support"]
    assert "support" not in named(without.moves, filler)


@settings(max_examples=15)
@given(st.sampled_from(["", KIND, GLAD]), st.text(max_size=12), st.sampled_from([None, "", LOSS]))
def test_the_fields_never_contradict_each_other(critic, start, noise, context):
    result = critic.score(start + noise, context)
    assert 0 <= result.score <= 1 and 0.5 <= result.confidence <= 1
    assert result.empathetic == (result.score >= 0.5) == (result.empathy_category == "HIGH_EMPATHY")
    assert (result.empathy_category == "LOW_EMPATHY") == (result.score < 0.2)
    assert (result.fit is None) == (not context)
    assert result.faults if result.score < 0.2 else not (result.empathetic and result.faults)
    assert result.why(start + noise).startswith("High") == result.empathetic
    assert all(bool(m.level) == bool(m.spans) for m in result.mechanisms.values())


def test_a_reply_without_words_is_not_empathetic(critic):
    assert not any(result.empathetic for result in critic.score_many(["", "..."], [LOSS, None]))


def test_an_empty_reply_is_marked_and_the_command_refuses_it(critic, cli):
    result = critic.score(" ", LOSS)
    assert (result.score, [fault.name for fault in result.faults]) == (0, ["empty"])
    status, output, errors = cli("score", "--reply", " ")
    assert (status, output) == (2, "") and "empty" in errors


def test_batching_keeps_order_and_scores(critic):
    replies = [KIND, "Okay.", GLAD]
    together = [result.score for result in critic.score_many(replies, [LOSS] * 3)]
    assert together == pytest.approx([critic.score(r, LOSS).score for r in replies], abs=1e-3)
    with pytest.raises(EmpbotError, match="3 replies but 1 contexts"):
        critic.score_many(replies, [LOSS])
