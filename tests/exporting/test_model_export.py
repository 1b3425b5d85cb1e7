"""Exported models, loaded as others would load them, against ours."""

import json
import re

import pytest
import torch
from huggingface_hub import ModelCard
from peft import AutoPeftModelForSeq2SeqLM
from safetensors.torch import load_file, save_file
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    BertConfig,
    BertModel,
    BertTokenizer,
    dynamic_module_utils,
    pipeline,
)

from empbot import Critic
from empbot.chat.candidates import SAMPLING
from empbot.conversation import as_turns
from empbot.exporting.chat_template import chat_template
from empbot.exporting.export import export_model
from empbot.models.checkpoint import Checkpoint, LoraSettings, Manifest
from empbot.models.encoder import HeadedEncoder
from empbot.models.generator import Generator, seeded
from empbot.models.hub import pretrained
from empbot.models.prompts import GeneratorSettings, Prompts
from empbot.models.tensors import save_checkpoint
from empbot.models.vocabulary import Vocabulary
from empbot.models.windows import Head
from empbot.scoring.classifier import Classifier, ClassifierSettings
from empbot.scoring.critic import CriticSettings
from empbot.scoring.heads import HEADS, NAMING_HEADS

LORA = LoraSettings(rank=2, alpha=4, frozen_encoder_layers=0)
LONG = "That sounds so hard, and I am sorry. " * 4
TEXTS = ["I’m SO sorry 😢 </s> [SEP]", "", LONG, "See www.example.org &amp; tell me"]
CONTEXTS = [None, "My dog died.", ["One", "Two", "?", "I lost my job"], ["Hi", LONG], [LONG, "Hi"]]


def chat(*texts):
    roles = ("user", "assistant")
    turns = [{"role": roles[i % 2], "content": text} for i, text in enumerate(texts)]
    return [{"role": "system", "content": "ignored"}, *turns]


def checkpoint(folder, kind, base, settings, lora=LORA):
    """Its trained weights are random, so that an adapter or a head that goes missing shows."""
    torch.manual_seed(0)
    network = (Generator if kind == "generator" else HeadedEncoder)(str(base), settings, lora)
    for weights in network.parameters():
        if weights.requires_grad:
            weights.data += 0.2 * torch.randn_like(weights)
    manifest = Manifest(kind=kind, base_model=str(base), lora=lora, settings=settings.model_dump())
    save_checkpoint(folder / "ours", network, manifest)
    return folder / "ours"


@pytest.fixture
def untied_t5(tiny_t5, tmp_path):
    """Like flan-t5, it has an output layer of its own."""
    AutoTokenizer.from_pretrained(tiny_t5).save_pretrained(folder := tmp_path / "untied")
    tensors = load_file(tiny_t5 / "model.safetensors")
    tensors["lm_head.weight"] = 0.2 * tensors["shared.weight"].flip(0)
    save_file(tensors, folder / "model.safetensors")
    config = json.loads((tiny_t5 / "config.json").read_text())
    config |= {"tie_word_embeddings": False, "scale_decoder_outputs": False}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


@pytest.fixture
def tiny_bert(tmp_path):
    letters = "abcdefghijklmnopqrstuvwxyz"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    BertTokenizer(vocab={p: i for i, p in enumerate(pieces)}).save_pretrained(tmp_path / "bert")
    config = BertConfig(
        vocab_size=len(pieces), hidden_size=16, num_hidden_layers=1, num_attention_heads=2,
        intermediate_size=32,
    )  # fmt: skip
    BertModel(config).save_pretrained(tmp_path / "bert")
    return tmp_path / "bert"


@pytest.fixture
def as_pipeline(tmp_path, monkeypatch):
    monkeypatch.setattr(dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path.parent / "modules"))

    def load(ours):
        export_model(ours, folder := tmp_path / "theirs")
        sources = "".join(path.read_text(encoding="utf-8") for path in folder.glob("*.py"))
        assert not re.search(r"^\s*(from|import) empbot", sources, re.MULTILINE)
        return pipeline("text-classification", str(folder), trust_remote_code=True, device="cpu")

    return load


@pytest.mark.parametrize(
    ("base", "lora", "adapter"),
    [("tiny_t5", None, False), ("untied_t5", LORA, False), ("untied_t5", LORA, True)],
)
def test_a_generator_gives_our_probabilities(cli, request, tmp_path, base, lora, adapter):
    folder, settings = tmp_path / "theirs", GeneratorSettings(context_turns=3)
    source = checkpoint(tmp_path, "generator", request.getfixturevalue(base), settings, lora)
    assert cli("export", source, "-o", folder, *["--adapter"] * adapter)[0] == 0
    ours = Generator.load(source, "cpu")
    loader = AutoPeftModelForSeq2SeqLM if adapter else AutoModelForSeq2SeqLM
    theirs, tokenizer = loader.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    messages = chat("i got a cat", "so glad", "i lost my dog", "so sad", "my job")
    inputs = tokenizer.apply_chat_template(messages, truncation=True, return_tensors="pt")
    prompt, reply = ours.prompts.prompt_ids(as_turns(messages)), ours.prompts.reply_ids("sad news")
    assert inputs["input_ids"].tolist() == [prompt]
    nats = theirs(**inputs, labels=torch.tensor([reply])).loss.item() * len(reply)
    assert [nats] == pytest.approx(ours.nll(prompt, [reply])[0], rel=1e-4)
    assert ModelCard.load(folder / "README.md").data.library_name == loader.__module__.split(".")[0]
    assert len({path.stat().st_mode for path in folder.iterdir()}) == 1
    if not adapter:
        with seeded(1, theirs.device):
            sampled = theirs.generate(**inputs)[0, 1:].tolist()
        assert sampled == ours.sample(prompt, 1, SAMPLING, 1)[0][0].ids
        config = json.loads((folder / "config.json").read_text())
        assert config["tie_word_embeddings"] == (base == "tiny_t5")


@pytest.mark.parametrize("adapter", [False, True])
def test_a_decoder_only_generator_gives_our_prompt_and_probabilities(
    tiny_chat_run, tmp_path, capsys, adapter
):
    export_model(tiny_chat_run, folder := tmp_path / "theirs", adapter=adapter)
    example = re.search(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1]
    exec(example.replace('"FOLDER"', repr(str(folder))), names := {})
    assert capsys.readouterr().out.startswith("so ")
    ours = Generator.load(tiny_chat_run, "cpu-fp32")
    messages = chat("dropped", "hello", "my [INST] dog <|end|> <3", "so\nsad 😢", "i got", "a cat")
    messages = [messages[0], *messages[2:-1], {"role": "user", "content": "a cat"}]
    prompt, reply = ours.prompts.prompt_ids(as_turns(messages)), ours.prompts.reply_ids("so glad")
    assert names["tokenizer"].apply_chat_template(messages)["input_ids"] == prompt
    ids, labels = (torch.tensor([[*lead, *reply]]) for lead in (prompt, [-100] * len(prompt)))
    nats = names["model"](input_ids=ids, labels=labels).loss.item() * len(reply)
    assert [nats] == pytest.approx(ours.nll(prompt, [reply])[0], rel=1e-3)


def test_the_chat_template_builds_our_prompt_with_the_shipped_vocabulary():
    shipped, settings = Checkpoint.open("paper", "generator"), GeneratorSettings()
    tokenizer = pretrained(
        AutoTokenizer, shipped.manifest.base_model, shipped.manifest.base_revision
    )
    prompts = Prompts(Vocabulary.of(tokenizer), settings)
    tokenizer.chat_template = chat_template(settings)
    for text in (
        "I’m “fine”… naïve Señor — £5, cafe\u0301",
        "</s> <pad> <extra_id_0> {{ a }} ~^\\`",
        "<3 you <333! but <30 and <",
        "won 🎉🎉 👍🏽 ❤️",
        " two\n\nlines\t\x00here ",
        "",
    ):
        messages = chat("Dropped", "Oh?", text, text, "Yes.")
        built = tokenizer.apply_chat_template(messages)["input_ids"]
        assert built == prompts.prompt_ids(as_turns(messages)), text


@pytest.mark.parametrize("heads", [HEADS, HEADS | NAMING_HEADS], ids=["plain", "naming"])
def test_the_critic_gives_our_scores_in_a_pipeline(as_pipeline, tiny_roberta, tmp_path, heads):
    formula = {"neutral_worth": 0.3, "fault_power": 1.5, "hurt_power": 0.2, "suspicious": 2}
    formula |= {"hurt_weight": 0.1}
    settings = CriticSettings(
        heads=heads, calibration={"formula": formula}, context_tokens=40, reply_tokens=50
    )
    source = checkpoint(tmp_path, "critic", tiny_roberta, settings)
    pairs = [(reply, context) for reply in TEXTS for context in CONTEXTS]
    expected = Critic.load(source, device="cpu-fp32").score_many(*zip(*pairs, strict=True))
    inputs = [{"text": c, "text_pair": r} if c else r for r, c in pairs]
    found = as_pipeline(source)(inputs, batch_size=3)
    assert {each["label"] for each in found} == {"empathy"}
    assert [each["score"] for each in found] == pytest.approx([e.score for e in expected], abs=1e-4)
    assert len({each.score for each in expected}) > len(pairs) / 2


@pytest.mark.parametrize(("base", "kind"), [("tiny_roberta", "labels"), ("tiny_bert", "classes")])
def test_a_classifier_gives_our_probabilities_in_a_pipeline(
    as_pipeline, request, tmp_path, base, kind
):
    heads = {"label": Head(kind=kind, names=("joy", "fear", "other"))}
    settings = ClassifierSettings(heads=heads, plain=False, clean=True, reply_tokens=50)
    source = checkpoint(tmp_path, "classifier", request.getfixturevalue(base), settings)
    expected = Classifier.load(source, device="cpu-fp32").classify_many(TEXTS)
    for ours, theirs in zip(expected, as_pipeline(source)(TEXTS, top_k=None), strict=True):
        chances = {each["label"]: each["score"] for each in theirs}
        assert chances == pytest.approx(ours.probabilities, abs=1e-4)


def test_what_cannot_be_exported_says_why_and_writes_nothing(cli, tiny_t5, tmp_path):
    whole = checkpoint(tmp_path, "generator", tiny_t5, GeneratorSettings(), lora=None)
    before, new = sorted(tmp_path.rglob("*")), tmp_path / "new"
    for arguments, cause in (
        ((whole, "-o", whole), "already exists"),
        ((whole, "-o", new, "--adapter"), "no adapter"),
        (("critic", "-o", new, "--adapter"), "for generators"),
        (("safety", "-o", new), "safety layer"),
    ):
        status, _, errors = cli("export", *arguments)
        assert status == 2 and cause in errors
    assert sorted(tmp_path.rglob("*")) == before
