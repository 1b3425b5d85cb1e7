"""A language model of either kind, with a sentiment head and perhaps an emotion head."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from empbot.errors import EmpbotError
from empbot.models.backbone import Backbone, most_positions
from empbot.models.chat_prompts import ChatPrompts
from empbot.models.checkpoint import Checkpoint, LoraSettings
from empbot.models.decoder_only import DecoderOnly
from empbot.models.device import has_native_bf16, pick_device
from empbot.models.engine import Sample, Sampling
from empbot.models.hub import pretrained
from empbot.models.lora import add_adapters, freeze_for_inference
from empbot.models.prompts import GeneratorSettings, Prompts
from empbot.models.seq2seq import Seq2Seq
from empbot.models.tensors import restore
from empbot.models.vocabulary import Vocabulary

_SENTIMENT_UNITS = 300
_DROPOUTS = (
    "dropout_rate", "dropout", "attention_dropout", "activation_dropout", "hidden_dropout",
    "attn_pdrop", "resid_pdrop", "embd_pdrop",
)  # fmt: skip
_RANDOM_STATE = threading.Lock()


@contextmanager
def seeded(seed: int | None, device: torch.device) -> Iterator[None]:
    """Sampling draws on torch's global state, so threads take turns and a seed is undone."""
    devices = [] if device.type == "cpu" else [device.index or 0]
    kind = device.type if devices else "cuda"
    with _RANDOM_STATE, torch.random.fork_rng(devices, device_type=kind):
        if seed is None:
            torch.seed()
        else:
            torch.manual_seed(seed)
        yield


def _backbone(
    base_model: str,
    revision: str | None,
    settings: GeneratorSettings,
    dropout: float,
    allow_bf16: bool,
) -> Backbone[Any]:
    config = pretrained(AutoConfig, base_model, revision)
    for name in _DROPOUTS:
        if hasattr(config, name):
            setattr(config, name, dropout)
    if getattr(config, "dense_act_fn", None) == "gelu_new":
        config.dense_act_fn = "gelu_pytorch_tanh"  # The same function, in one kernel.
    vocabulary = Vocabulary.of(pretrained(AutoTokenizer, base_model, revision))
    if settings.chat_format:
        prompts = ChatPrompts(vocabulary, settings)
        dtype = torch.bfloat16 if allow_bf16 else torch.float32
        model = pretrained(AutoModelForCausalLM, base_model, revision, config=config, dtype=dtype)
        return DecoderOnly(model, prompts)
    model = pretrained(
        AutoModelForSeq2SeqLM, base_model, revision, config=config, dtype=torch.float32
    )
    return Seq2Seq(model, Prompts(vocabulary, settings))


class Generator(nn.Module):
    t5: Any
    """The backbone's model, where it is a T5."""

    def __init__(
        self,
        base_model: str,
        settings: GeneratorSettings,
        lora: LoraSettings | None,
        dropout: float = 0.0,
        revision: str | None = None,
        *,
        allow_bf16: bool = False,
    ) -> None:
        """`allow_bf16` halves a decoder-only model's memory. Adapters and heads stay in fp32."""
        super().__init__()
        self.backbone = _backbone(base_model, revision, settings, dropout, allow_bf16)
        self.prompts, self.unspoken = self.backbone.prompts, self.backbone.unspoken
        model = self.backbone.model
        # The name begins each tensor's key in a checkpoint.
        self.add_module("t5" if model.config.model_type.endswith("t5") else "transformer", model)
        if lora:
            add_adapters(model, lora)
        width = model.config.get_text_config().hidden_size
        self.projection = nn.Sequential(
            nn.Linear(width, _SENTIMENT_UNITS), nn.GELU(), nn.Dropout(0.2)
        )
        self.polarity = nn.Linear(_SENTIMENT_UNITS, 2)
        if settings.emotions:
            self.emotion_head = nn.Linear(_SENTIMENT_UNITS, len(settings.emotions))

    @classmethod
    def unmerged(cls, checkpoint: Checkpoint, *, allow_bf16: bool) -> Self:
        manifest = checkpoint.manifest
        model = cls(
            manifest.base_model,
            checkpoint.settings(GeneratorSettings),
            manifest.lora,
            revision=manifest.revision_to_load(),
            allow_bf16=allow_bf16,
        )
        restore(model, checkpoint)
        return model

    @classmethod
    def load(cls, name: str | Path, device: str = "auto") -> Self:
        checkpoint, place = Checkpoint.open(name, "generator"), pick_device(device)
        model = cls.unmerged(checkpoint, allow_bf16=device != "cpu-fp32" and has_native_bf16(place))
        freeze_for_inference(model)
        return model.to(place)

    def sentiment_vector(self, means: Tensor) -> Tensor:
        """The paper's g(h), of mean states: its last state barely varies in flan-t5's encoder."""
        vector: Tensor = self.projection(nn.functional.layer_norm(means, means.shape[-1:]))
        return vector

    def _positive_chance(self, mean: Tensor) -> float:
        logits: Tensor = self.polarity(self.sentiment_vector(mean))
        return logits.float().softmax(1)[0, 1].item()

    @torch.no_grad()
    def sample(
        self, prompt: list[int], count: int, sampling: Sampling, seed: int | None
    ) -> tuple[list[Sample], float]:
        with seeded(seed, self.backbone.model.device):
            context, mean = self.backbone.read(prompt)
            if sampling.beams > 1:
                replies = [self.backbone.search(prompt, sampling)]
            else:
                replies = self.backbone.sample([context], count, sampling)
                if sampling.greedy_first:
                    replies[:1] = self.backbone.sample([context], 1, replace(sampling, top_k=1))
        nats = self.backbone.nats([context], replies).tolist()
        return [*map(Sample, replies, nats)], self._positive_chance(mean)

    @torch.no_grad()
    def nll(self, prompt: list[int], replies: Sequence[list[int]]) -> tuple[list[float], float]:
        longest, most = max(replies, key=len), most_positions(self.backbone.model.config)
        if most and self.backbone.positions(prompt, longest) > most:
            raise EmpbotError(
                f"a reply of {len(longest)} tokens does not fit in this model's {most} positions"
            )
        context, mean = self.backbone.read(prompt)
        return self.backbone.nats([context], replies).tolist(), self._positive_chance(mean)

    @torch.no_grad()
    def emotion(self, prompt: list[int]) -> str | None:
        if not (names := self.prompts.settings.emotions):
            return None
        vector = self.sentiment_vector(self.backbone.read(prompt)[1])
        return names[int(self.emotion_head(vector).argmax())]
