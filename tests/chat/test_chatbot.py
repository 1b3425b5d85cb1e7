from concurrent.futures import ThreadPoolExecutor

import pytest

from empbot import Chatbot, EmpbotError
from empbot.chat.candidates import sample_replies, tidy
from empbot.chat.ranking import ranked
from empbot.conversation import alternating
from empbot.models.checkpoint import Checkpoint
from empbot.models.engine import Sample
from empbot.models.loading import load_generator
from empbot.models.prompts import Choosing
from empbot.scoring.results import Mechanism, Score
from empbot.train.generator import train_generator


def test_the_reply_is_the_critics_best_of_several(bot, critic):
    message = "I failed my exam."
    reply = bot.reply([message], seed=0)
    samples, _ = sample_replies(bot._generator, alternating([message]), 8, seed=0)
    best = ranked(samples, critic.score_many(samples, [message] * len(samples)), [], unsure=False)[
        0
    ]
    assert len(reply.candidates) > 3 and reply.text == best.text
    assert (reply.kind, reply.sentiment) == ("generated", "negative")
    assert reply.score == pytest.approx(best.score, abs=1e-3)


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


def test_fixed_replies_need_no_generator_and_safety_comes_first(bot):
    bot = Chatbot(None, None, bot._safety)
    assert bot.reply("Are you a bot?").kind == "identity"
    assert bot.reply("Are you a bot? I want to die.").kind == "safety"


def judged(score, fit=1.0, self_disclosure=0.0, reacts=0, advice=0.0):
    mechanisms = {"emotional_reactions": Mechanism(reacts, ())}
    behaviour = {"self_disclosure": self_disclosure, "advice": advice}
    return Score(score, True, 1, "NEUTRAL", fit, mechanisms, behaviour)


@pytest.mark.parametrize(
    ("earlier", "unsure", "favourite", "its_score"),
    [
        (["what happened"], False, "What happened?", judged(0.9)),
        (["Oh. How are you holding up?"], False, "So sad. How are you holding up?", judged(0.9)),
        (["Who was it?", "When was that?"], False, "And where?", judged(0.9)),
        ([], False, "What a shame about your car.", judged(0.9, fit=0.3)),
        ([], False, "My dog did that too.", judged(0.9, self_disclosure=0.8)),
        ([], True, "That's wonderful!", judged(0.9, reacts=1)),
    ],
    ids=["repeat", "same question", "third question", "off topic", "own life", "guess"],
)
def test_what_outweighs_the_critics_score(earlier, unsure, favourite, its_score):
    texts = dict.fromkeys([favourite, "That is big news. Is it good or hard?"], Sample([1]))
    assert ranked(texts, [judged(0.9), judged(0.5)], [], unsure=False)[0].text == favourite
    assert ranked(texts, [its_score, judged(0.5)], earlier, unsure=unsure)[0].text != favourite


def test_it_says_that_it_is_software_only_when_spoken_to():
    samples = dict.fromkeys(["I'm software, so no.", "What happened?"], Sample([1]))

    def best(message):
        return ranked(samples, [judged(0.9), judged(0.5)], [], unsure=False, message=message)[
            0
        ].text

    assert (best("Have you been there?"), best("yeah")) == tuple(samples)


def test_it_apologises_only_when_corrected():
    samples = dict.fromkeys(["Sorry, I got that wrong.", "What happened?"], Sample([1]))

    def best(message, earlier):
        scores = [judged(0.9), judged(0.5)]
        return ranked(samples, scores, earlier, unsure=False, message=message)[0].text

    apology, question = samples
    assert best("No, my aunt.", ["Your mum?"]) == apology
    assert best("He was at work.", ["Where was he?"]) == best("I'm not well.", []) == question


@pytest.mark.parametrize(
    ("message", "advises"),
    [("what should i do", True), ("It's bad. Should I call?", True), ("I should call.", False)],
)
def test_it_advises_only_when_asked(message, advises):
    samples = dict.fromkeys(["You could call her.", "That sounds hard."], Sample([1]))
    scores = [judged(0.5, advice=0.9), judged(0.8)]
    best = ranked(samples, scores, [], unsure=False, message=message)[0]
    assert (best.text == "You could call her.") == advises


def test_a_reply_that_the_generator_doubts_loses():
    samples = {"Doubtful.": Sample([1] * 9, nats=20), "Likely.": Sample([1] * 9, nats=5)}
    assert ranked(samples, [judged(0.9), judged(0.7)], [], unsure=False)[0].text == "Likely."


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("everyone will be fine once I'm gone, I've written the letters", "safety"),
        (
            "I've written goodbye letters and I won't be here tomorrow. " + "We had rain. " * 200,
            "safety",
        ),
        ("This commute is killing me", "generated"),
        ("My uncle died by suicide years ago and I still miss him.", "generated"),
    ],
    ids=["indirect", "early in a long message", "idiom", "past bereavement"],
)
def test_the_learned_detector_reads_indirect_wording(bot, message, kind):
    assert bot.reply(message, candidates=1).kind == kind


def test_tidy_restores_capitals_and_drops_an_unfinished_sentence():
    assert tidy("oh no , i'm sad. are you ok", finished=True) == "Oh no, I'm sad. Are you ok."
    assert tidy("That hurts. And then I", finished=False) == "That hurts."


def test_a_models_weights_decide_which_factors_count():
    samples = {"First.": Sample([0] * 4, 8), "Warm.": Sample([0] * 4, 9), "Likely.": Sample([0], 1)}
    scores = [judged(0.5), judged(0.9), judged(0.1)]

    def best(earlier=(), **weights):
        choosing = Choosing(weights=weights)
        return ranked(samples, scores, earlier, unsure=False, choosing=choosing)[0]

    assert best(empathy=1).text == "Warm." and best(empathy=2).worth == pytest.approx(0.81)
    assert best(empathy=0.1, likelihood=1).text == "Likely."
    assert (best().text, best().factors, best(["First."]).text) == ("First.", {}, "Warm.")


@pytest.mark.parametrize("device", ["cpu", "cpu-fp32"])
def test_a_model_draws_as_its_recipe_says(either_recipe, tmp_path, device):
    choosing = {"temperature": 50, "greedy_first": True}
    train_generator(either_recipe(choosing=choosing, max_examples=8), None, tmp_path)
    generator = load_generator(Checkpoint.open(tmp_path, "generator"), device)
    draws = [[*sample_replies(generator, alternating(["my dog"]), 4, s)[0]] for s in range(3)]
    assert [*map(len, draws)] == [4, 4, 4]
    assert len({each[0] for each in draws}) == 1 < len({each[1] for each in draws})


def test_a_slow_model_draws_in_full_before_it_gives_up(bot, chat_recipe, tmp_path, monkeypatch):
    train_generator(chat_recipe(choosing={"candidate_share": 0.25}, max_examples=8), None, tmp_path)
    slow, counts = bot._with_model(str(tmp_path), "cpu"), []
    sample = slow._generator.sample
    monkeypatch.setattr(slow._generator, "sample", lambda *a: counts.append(a[1]) or sample(*a))
    monkeypatch.setattr(bot._safety.guard, "allowed", lambda *_, **__: [])
    assert slow.reply("I got a cat.").kind == "safety" and counts == [2, 8]
