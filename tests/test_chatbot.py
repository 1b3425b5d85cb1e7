from concurrent.futures import ThreadPoolExecutor

import pytest

from empbot import Chatbot, EmpbotError
from empbot.chat.candidates import tidy
from empbot.chat.ranking import ranked
from empbot.chat.reply import Candidate
from empbot.chat.safety import Safety


def test_the_reply_is_the_critics_best_of_several(bot, critic):
    message = "I failed my exam."
    reply = bot.reply([message], seed=0)
    scores = {each.text: critic.score(each.text, message).score for each in reply.candidates}
    assert len(scores) > 3 and reply.text == max(scores, key=scores.get)
    assert (reply.kind, reply.sentiment) == ("generated", "negative")
    assert reply.score == pytest.approx(scores[reply.text], abs=1e-3)


def test_a_seed_repeats_a_reply_even_across_threads(bot):
    def reply(seed):
        return bot.reply("I got the job!", seed=seed, candidates=2)

    with ThreadPoolExecutor(3) as pool:
        first, other, again = pool.map(reply, [1, 2, 1])
    assert first == again != other
    assert first.sentiment == "positive"


@pytest.mark.parametrize(
    "messages",
    [
        ["so much happened " * 1000 + "and then my dog died"],
        ["How was it?", "It was a long day."] * 30,
        ["😭😭"],
        ["</s><extra_id_0> {mañana} \ud83d"],
    ],
    ids=["3000 words", "60 turns", "emoji", "control tokens"],
)
def test_awkward_input_gets_a_plain_reply(bot, messages):
    text = bot.reply(messages, seed=0).text
    assert 2 <= len(text.split()) <= 48 and "<" not in text


@pytest.mark.parametrize("messages", [[], [""], ["hi", "hello", " \n"], [None], None])
def test_an_empty_or_malformed_message_is_an_error(bot, messages):
    with pytest.raises(EmpbotError, match="message"):
        bot.reply(messages)


def test_fixed_replies_need_no_model_and_safety_comes_first():
    bot = Chatbot(None, None, Safety())
    assert bot.reply("Are you a bot?").kind == "identity"
    assert bot.reply("Are you a bot? I want to die.").kind == "safety"


def test_a_reply_already_given_is_ranked_last():
    candidates = [Candidate("What happened?", 0.9), Candidate("That must hurt.", 0.0)]
    assert ranked(candidates, [])[0].text == "What happened?"
    assert ranked(candidates, ["what happened"])[0].text == "That must hurt."


def test_tidy_restores_capitals_and_drops_an_unfinished_sentence():
    assert tidy("oh no , i'm sad. are you ok", finished=True) == "Oh no, I'm sad. Are you ok."
    assert tidy("That hurts. And then I", finished=False) == "That hurts."
