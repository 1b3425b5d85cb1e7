import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from conftest import ROOT
from transformers import T5Config, T5ForConditionalGeneration

from empbot import Critic, EmpbotError
from empbot.chat.chatbot import DEFAULT_MODEL
from empbot.conversation import alternating
from empbot.formats.jsonl import read_rows
from empbot.models.checkpoint import Checkpoint
from empbot.models.engine import Sampling
from empbot.models.fast import cache
from empbot.models.fast.generator import FastGenerator
from empbot.models.fast.sampling import draw, would_repeat
from empbot.models.generator import Generator
from empbot.models.loading import load_generator
from empbot.train.generator import train_generator

GREEDY = Sampling(max_tokens=12, top_k=1, no_repeats_of=3)


@pytest.fixture(scope="module")
def pairs():
    rows = [row.fields for row in read_rows(ROOT / "training/critic/data/tone.jsonl")][::25]
    tones = ("HIGH_EMPATHY", "NEUTRAL", "LOW_EMPATHY")
    return [(row[tone], row["context"]) for row in rows for tone in tones]


def both(model):
    checkpoint = Checkpoint.open(model, "generator")
    fast, reference = (load_generator(checkpoint, device) for device in ("cpu", "cpu-fp32"))
    assert isinstance(fast, FastGenerator) and isinstance(reference, Generator)
    return fast, reference


def test_the_shipped_generator_keeps_its_probabilities(bot, pairs):
    def loss(model):
        prompts = model.prompts
        return np.array(
            [
                model.nll(prompts.prompt_ids(alternating([said])), [prompts.reply_ids(r)])[0]
                for r, said in pairs[::3]
            ]
        )

    assert loss(bot._generator) == pytest.approx(loss(Generator.load(DEFAULT_MODEL)), rel=0.05)


def test_the_critic_agrees_with_fp32(critic, pairs):
    fast, exact = (
        [result.score for result in each.score_many(*zip(*pairs, strict=True))]
        for each in (critic, Critic.load(device="cpu-fp32"))
    )
    assert np.corrcoef(fast, exact)[0, 1] > 0.99


def test_a_score_is_the_same_in_any_company(critic, pairs):
    together = critic.score_many(*zip(*pairs * 2, strict=True))
    for (reply, context), result in zip(pairs[:6], together, strict=False):
        assert critic.score(reply, context).score == pytest.approx(result.score, abs=2e-4)


def test_step_by_step_decoding_matches_transformers(tiny_run):
    fast, reference = both(tiny_run)
    prompt = fast.prompts.prompt_ids(alternating(["i lost my dog"]))
    (found, chance), (expected, its_chance) = (
        m.sample(prompt, 1, GREEDY, 0) for m in (fast, reference)
    )
    assert found[0].ids == expected[0].ids and chance == pytest.approx(its_chance, abs=0.02)
    assert found[0].nats == pytest.approx(expected[0].nats, rel=0.05)


def test_replies_that_branch_and_finish_keep_their_own_past(tiny_run):
    fast, reference = both(tiny_run)
    prompt = fast.prompts.prompt_ids(alternating(["i got my cat"]))
    found, expected = (
        Counter(tuple(d.ids) for d in model.sample(prompt, 600, Sampling(max_tokens=6), 0)[0])
        for model in (fast, reference)
    )
    assert len({len(reply) for reply in found}) > 1
    assert all(abs(found[reply] - count) < 60 for reply, count in expected.most_common(5))


def test_the_original_t5_with_relu_and_tied_weights_converts(tiny_t5, recipe, tmp_path):
    base = tmp_path / "base"
    torch.manual_seed(0)
    size = T5Config.from_pretrained(tiny_t5).vocab_size
    config = T5Config(
        vocab_size=size,
        d_model=32,
        d_kv=8,
        d_ff=64,
        num_layers=1,
        num_heads=2,
        decoder_start_token_id=0,
    )
    T5ForConditionalGeneration(config).save_pretrained(base)
    for path in tiny_t5.glob("tokenizer*"):
        (base / path.name).write_bytes(path.read_bytes())
    train_generator(recipe(base_model=str(base)), None, tmp_path / "run")
    fast, reference = both(tmp_path / "run")
    prompt, replies = list(range(4, 20)) * 10, [[5, 6, 7, 1], [8, 1]]
    expected = reference.nll(prompt, replies)[0]
    assert fast.nll(prompt, replies)[0] == pytest.approx(expected, rel=0.02)


def test_sampling_keeps_to_the_top_k_and_the_nucleus():
    logits, rng = np.log(np.array([0.05, 0.5, 0.3, 0.15], np.float32)), np.random.default_rng(0)
    assert {draw(logits, Sampling(1, top_k=2, top_p=1), rng) for _ in range(200)} == {1, 2}
    assert {draw(logits, Sampling(1, top_p=0.9), rng) for _ in range(200)} == {1, 2, 3}
    assert would_repeat([1, 2, 3, 1, 2], 3) == [3] and would_repeat([1, 1, 1], 0) == []


@pytest.fixture
def conversions(monkeypatch, tmp_path):
    made = []

    def convert(checkpoint, folder):
        (folder / "graph").write_text("whole")
        made.append(folder)

    monkeypatch.setenv("EMPBOT_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "_convert", convert)
    return made


def test_a_model_is_converted_once_and_again_if_damaged(conversions):
    checkpoint = Checkpoint.open("critic", "critic")
    with ThreadPoolExecutor(4) as pool:
        (folder,) = set(pool.map(cache.converted, [checkpoint] * 4))
    assert len(conversions) == 1
    for damaged in ("cut", "whale"):
        (folder / "graph").write_text(damaged)
        assert (cache.converted(checkpoint) / "graph").read_text() == "whole"
    assert cache.converted(Checkpoint.open("paper", "generator")) != folder


def test_what_a_killed_conversion_left_is_cleared(conversions, tmp_path):
    left = tmp_path / "converted" / ".abc.123.part"
    left.mkdir(parents=True)
    cache.converted(Checkpoint.open("critic", "critic"))
    assert not left.exists()


def test_an_unwritable_cache_says_what_to_set(conversions, tmp_path):
    (tmp_path / "converted").write_text("a file")
    with pytest.raises(EmpbotError, match="set EMPBOT_CACHE"):
        cache.converted(Checkpoint.open("critic", "critic"))


def test_a_reply_from_a_warm_cache_loads_no_torch(bot):
    script = (
        "import sys, empbot; empbot.Chatbot.load(device='cpu').reply('I miss my dog.');"
        " assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
