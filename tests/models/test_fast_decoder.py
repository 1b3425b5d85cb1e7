import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from empbot.conversation import alternating
from empbot.models.checkpoint import Checkpoint
from empbot.models.engine import Sampling
from empbot.models.fast import decoder
from empbot.models.fast.decoder import FastDecoder
from empbot.models.loading import load_generator
from empbot.train.generator import train_generator

TALK = ["i lost my dog", "so sad", "my news", "so sad news", "i got a cat"]
WILD = Sampling(max_tokens=8, temperature=3, top_k=40, top_p=1)


def load(run, device="cpu"):
    model = load_generator(Checkpoint.open(run, "generator"), device)
    assert isinstance(model, FastDecoder) == (device == "cpu")
    return model


@pytest.fixture
def fast(tiny_chat_run):
    return load(tiny_chat_run)


@pytest.fixture(scope="module")
def reference(tiny_chat_run):
    return load(tiny_chat_run, "cpu-fp32")


def prompt_of(model, texts):
    return model.prompts.prompt_ids(alternating(texts))


def tokens_read(model, monkeypatch, texts):
    runs, run = [], model._run
    with monkeypatch.context() as patch:
        patch.setattr(model, "_run", lambda *given: runs.append(given[1]) or run(*given))
        model.sample(prompt_of(model, texts), 1, Sampling(max_tokens=1), 0)
    return sum(map(len, runs))


@pytest.mark.parametrize("turns", [1, 3, 5])
def test_probabilities_and_sentiment_match_transformers(fast, reference, turns):
    prompt = prompt_of(fast, TALK[:turns])
    replies = [fast.prompts.reply_ids(text) for text in ("so glad a car", "a trip")]
    (found, chance), (expected, its_chance) = (m.nll(prompt, replies) for m in (fast, reference))
    assert found == pytest.approx(expected, rel=0.05)
    assert chance == pytest.approx(its_chance, abs=0.03)


def test_a_reply_never_sees_the_others(fast):
    prompt = prompt_of(fast, TALK)
    samples = fast.sample(prompt, 12, WILD, 0)[0]
    assert len({tuple(sample.ids) for sample in samples}) > 6
    alone = fast.nll(prompt, [sample.ids for sample in samples])[0]
    assert [sample.nats for sample in samples] == pytest.approx(alone, rel=0.01)


def test_more_replies_than_the_usual_room_are_drawn_as_transformers_draws(fast, reference):
    found, expected = (
        Counter(tuple(s.ids) for s in m.sample(prompt_of(m, TALK), 600, Sampling(6), 0)[0])
        for m in (fast, reference)
    )
    assert all(abs(found[reply] - count) < 60 for reply, count in expected.most_common(5))
    assert not fast._kept


def test_the_next_turn_reads_only_what_is_new(fast, monkeypatch):
    first, second = (len(prompt_of(fast, TALK[:turns])) for turns in (3, 5))
    assert tokens_read(fast, monkeypatch, TALK[:3]) == first
    assert tokens_read(fast, monkeypatch, TALK) == second - first


def test_what_was_read_before_changes_no_reply(fast):
    talks = [TALK, TALK[:3], ["i got my job", *TALK[1:]], TALK[:1], TALK] * 2

    def replies(texts):
        return fast.sample(prompt_of(fast, texts), 6, WILD, 0)

    def afresh(texts):
        fast._kept.clear()
        return replies(texts)

    expected = [*map(afresh, talks)]
    assert [*map(replies, talks)] == expected
    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(replies, talks)] == expected


def test_a_conversation_is_forgotten_after_a_while(fast, monkeypatch):
    monkeypatch.setattr(decoder, "KEPT_SECONDS", 0)
    first = tokens_read(fast, monkeypatch, TALK)
    fast._forgetting.join()
    assert tokens_read(fast, monkeypatch, TALK) == first


@pytest.mark.parametrize("rank", [0, 4])
def test_the_emotion_head_converts_with_or_without_adapters(chat_recipe, tmp_path, rank):
    train_generator(chat_recipe(emotion_weight=1, epochs=15, lora_rank=rank), None, tmp_path)
    model = load(tmp_path)
    named = [model.emotion(prompt_of(model, [f"i {verb} my dog"])) for verb in ("lost", "got")]
    assert named == ["sad", "proud"]


def test_a_reply_from_a_warm_cache_loads_no_torch(fast, tiny_chat_run):
    script = f"""import sys
from empbot.models.checkpoint import Checkpoint
from empbot.models.loading import load_generator
load_generator(Checkpoint.open({str(tiny_chat_run)!r}, "generator"), "cpu").nll([1, 5], [[6]])
assert not {{"torch", "transformers"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)
