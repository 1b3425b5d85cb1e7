"""Tiny random models, so that training tests take seconds, and the shipped ones, loaded once."""

import json
import os
import string
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from tokenizers.pre_tokenizers import ByteLevel
from transformers import (
    GPT2Tokenizer,
    LlamaConfig,
    LlamaForCausalLM,
    RobertaConfig,
    RobertaModel,
    RobertaTokenizer,
    T5Config,
    T5ForConditionalGeneration,
    T5Tokenizer,
)

from empbot import Chatbot, Critic, EmotionClassifier
from empbot.cli import main
from empbot.safety.contacts import Contacts
from empbot.train.generator import train_generator
from empbot.train.recipe import GeneratorRecipe
from empbot.web.models import Models
from empbot.web.server import Server

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.pop("EMPBOT_DATA", ROOT.parent / "shared" / "data"))
for setting in ("EMPBOT_REGION", "EMPBOT_CONTACTS", "EMPBOT_NAME"):
    os.environ.pop(setting, None)
os.environ["EMPBOT_MODEL"] = "chat"  # Or the chat and the demo would download chat-large's base.

TOPICS = ("dog", "job", "exam", "car", "house", "friend", "trip", "cat")
WORDS = (*TOPICS, "i", "lost", "got", "my", "a", "so", "sad", "glad", "news", "user:", "bot:")
CHAT_TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


def pytest_collection_modifyitems(items):
    for item in items:
        if {"critic", "bot", "emotions"} & {*item.fixturenames}:
            item.add_marker(pytest.mark.real_models)


def byte_pieces(*special):
    """The vocabulary and merges of a byte-level tokeniser that knows a few whole words."""
    words = [*(f"Ġ{word}" for word in WORDS if word.isalpha()), "so", "user", "assistant", "system"]
    merges = [*dict.fromkeys((w[:n], w[n]) for w in words for n in range(1, len(w)))]
    pieces = [*special, *sorted(ByteLevel.alphabet()), *map("".join, merges)]
    return {"vocab": {piece: index for index, piece in enumerate(pieces)}, "merges": merges}


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def dialogue(*texts, **fields):
    roles = ("user", "assistant")
    return {
        "messages": [{"role": roles[i % 2], "content": t} for i, t in enumerate(texts)]
    } | fields


@pytest.fixture(scope="session")
def data():
    if not (DATA / "empatheticdialogues").is_dir():
        pytest.skip("needs the public data sets; set EMPBOT_DATA")
    return DATA


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory):
    folder = tmp_path_factory.mktemp("t5")
    pieces = ["<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in WORDS)]
    pieces += string.ascii_lowercase + ".?!"
    tokenizer = T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=2)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = T5Config(
        vocab_size=len(tokenizer), d_model=32, d_kv=8, d_ff=64, num_layers=2, num_heads=4,
        feed_forward_proj="gated-gelu", decoder_start_token_id=0,
    )  # fmt: skip
    T5ForConditionalGeneration(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    tokenizer = GPT2Tokenizer(
        **byte_pieces("<|endoftext|>", "<|start|>", "<|end|>"),
        extra_special_tokens=["<|start|>", "<|end|>"],
    )
    tokenizer.add_tokens(["[INST]", "NEXTTURN"])
    tokenizer.chat_template = CHAT_TEMPLATE
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=len(tokenizer) + 3, hidden_size=32, intermediate_size=64, num_hidden_layers=2,
        num_attention_heads=4, num_key_value_heads=2, initializer_range=0.2,
    )  # fmt: skip
    LlamaForCausalLM(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_roberta(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roberta")
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    RobertaTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
    torch.manual_seed(0)
    config = RobertaConfig(
        vocab_size=len(pieces), hidden_size=16, num_hidden_layers=1, num_attention_heads=2,
        intermediate_size=32, max_position_embeddings=300,
    )  # fmt: skip
    RobertaModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def dialogues(tmp_path_factory):
    rows = [
        dialogue(f"i {verb} my {topic}", f"so {feeling}{ending}", emotion=emotion)
        for topic in TOPICS
        for verb, feeling, emotion in (("lost", "sad", "sad"), ("got", "glad", "proud"))
        for ending in ("", f" a {topic} news")
    ]
    return write_jsonl(tmp_path_factory.mktemp("dialogues") / "dialogues.jsonl", rows)


@pytest.fixture(scope="session")
def recipe(tiny_t5, dialogues):
    def make(**changes):
        fields = {
            "base_model": str(tiny_t5), "dialogues": dialogues, "validation_dialogues": dialogues,
            "critic_weight": 0, "batch_size": 8, "lora_rank": 4, "learning_rate": 1e-2,
            "device": "cpu", "precision": "fp32", "log_every": 2,
        }  # fmt: skip
        return GeneratorRecipe(**fields | changes)

    return make


@pytest.fixture(scope="session")
def tiny_run(recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train_generator(recipe(epochs=15), None, folder)
    return folder


@pytest.fixture(scope="session")
def talks(tmp_path_factory):
    """Conversations of one, two and three replies."""
    said = {
        (topic, emotion): [f"i {verb} my {topic}", f"so {feeling}", "my news", f"so {feeling} news"]
        for topic in TOPICS
        for verb, feeling, emotion in (("lost", "sad", "sad"), ("got", "glad", "proud"))
    }
    rows = [
        dialogue(texts[0] + ending, *(texts * 2)[1:length], emotion=emotion)
        for (_, emotion), texts in said.items()
        for ending, length in (("", 2 if emotion == "sad" else 4), (" news", 6))
    ]
    return write_jsonl(tmp_path_factory.mktemp("talks") / "talks.jsonl", rows)


@pytest.fixture(scope="session")
def chat_recipe(recipe, tiny_llama, talks):
    fields = {"base_model": str(tiny_llama), "dialogues": talks, "validation_dialogues": talks}
    return lambda **changes: recipe(**fields | {"system_prompt": "so"} | changes)


@pytest.fixture(scope="session")
def tiny_chat_run(chat_recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat_run")
    train_generator(chat_recipe(epochs=15), None, folder)
    return folder


@pytest.fixture(scope="session", params=["recipe", "chat_recipe"], ids=["t5", "decoder-only"])
def either_recipe(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def either_run(either_recipe, recipe, request):
    return request.getfixturevalue("tiny_run" if either_recipe is recipe else "tiny_chat_run")


@pytest.fixture(scope="session")
def critic():
    return Critic.load()


@pytest.fixture(scope="session")
def bot(critic):
    return Chatbot.load(critic=critic)


@pytest.fixture(scope="session")
def emotions():
    return EmotionClassifier.load()


@pytest.fixture(scope="session")
def models(bot, critic, emotions):
    return Models(bot, critic, emotions, candidates=4, links=Contacts.load().links())


@pytest.fixture(scope="session")
def server(models):
    running = Server(models, port=0)
    yield running
    running.close()


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs a command in this process, and gives its exit status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["empbot", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run
