"""A T5 with a sentiment head: its input, its teacher-forced pass and its sampling."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import torch
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig
from transformers.modeling_outputs import BaseModelOutput

from empbot.conversation import Turn
from empbot.errors import EmpbotError
from empbot.models.batching import newest_turns, pad_inputs
from empbot.models.checkpoint import Checkpoint
from empbot.models.device import pick_device
from empbot.models.hub import pretrained
from empbot.models.lora import LoraSettings, add_adapters, freeze_for_inference
from empbot.text import normalise

IGNORED = -100
"""The label of a padding position."""

# Plain words: adding tokens would resize the embeddings, which wipes flan-t5's output layer.
_PREFIXES = {"user": "user:", "assistant": "bot:"}
_SENTIMENT_UNITS = 300
_RANDOM_STATE = threading.Lock()


class GeneratorSettings(BaseModel, frozen=True):
    context_turns: PositiveInt = 4
    context_tokens: PositiveInt = 256
    reply_tokens: PositiveInt = 96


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


def _pooled(states: Tensor, mask: Tensor) -> Tensor:
    """The mean state at unit scale. The paper's last state barely varies in flan-t5's encoder."""
    total = (states.float() * mask.unsqueeze(-1)).sum(1)
    return nn.functional.layer_norm(total / mask.sum(1, keepdim=True), total.shape[-1:])


class Generator(nn.Module):
    def __init__(
        self,
        base_model: str,
        settings: GeneratorSettings,
        lora: LoraSettings | None,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        config = pretrained(AutoConfig, base_model)
        if not config.model_type.endswith("t5"):
            raise EmpbotError(f"{base_model} is a {config.model_type} model, not one of the T5s")
        config.dropout_rate = dropout
        if config.dense_act_fn == "gelu_new":
            config.dense_act_fn = "gelu_pytorch_tanh"  # The same function, in one kernel.
        self.settings = settings
        self.t5 = pretrained(AutoModelForSeq2SeqLM, base_model, config=config, dtype=torch.float32)
        self.tokenizer = pretrained(AutoTokenizer, base_model)
        if lora:
            add_adapters(self.t5, lora)
        self.projection = nn.Sequential(
            nn.Linear(config.d_model, _SENTIMENT_UNITS), nn.GELU(), nn.Dropout(0.2)
        )
        self.polarity = nn.Linear(_SENTIMENT_UNITS, 2)
        sentinels = [i for token, i in self.tokenizer.get_vocab().items() if "<extra_id_" in token]
        unspoken = {*self.tokenizer.all_special_ids, *sentinels} - {self.tokenizer.eos_token_id}
        self.unspoken = sorted({*unspoken, *range(len(self.tokenizer), config.vocab_size)})

    @classmethod
    def load(cls, name: str | Path, device: str = "auto") -> Self:
        checkpoint = Checkpoint.open(name, "generator")
        manifest = checkpoint.manifest
        model = cls(manifest.base_model, checkpoint.settings(GeneratorSettings), manifest.lora)
        checkpoint.restore(model)
        freeze_for_inference(model)
        return model.to(pick_device(device))

    def _ids(self, text: str) -> list[int]:
        ids = self.tokenizer(normalise(text), add_special_tokens=False)["input_ids"]
        return [token for token in ids if token != self.tokenizer.unk_token_id]

    def prompt_ids(self, turns: Sequence[Turn]) -> list[int]:
        """The input for training and for serving. The end of a long message survives."""
        budget = self.settings.context_tokens - 1
        encoded = []
        for turn in turns[-self.settings.context_turns :]:
            prefix = self._ids(_PREFIXES[turn.role])
            encoded.append(prefix + self._ids(turn.text)[len(prefix) - budget :])
        kept = [token for turn in newest_turns(encoded, budget) for token in turn]
        return [*kept, self.tokenizer.eos_token_id]

    def reply_ids(self, reply: str) -> list[int]:
        return [*self._ids(reply), self.tokenizer.eos_token_id]

    def target_ids(self, reply: str) -> list[int]:
        """A reply that is cut short gets no end token, or it would teach stopping mid-sentence."""
        return self.reply_ids(reply)[: self.settings.reply_tokens]

    def collate(self, prompts: Sequence[list[int]]) -> dict[str, Tensor]:
        return pad_inputs(prompts, self.tokenizer.pad_token_id)

    def encode(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        states: Tensor = self.t5.encoder(input_ids, attention_mask).last_hidden_state
        return states

    def sentiment_vector(self, states: Tensor, mask: Tensor) -> Tensor:
        """The paper's g(h), for the encoder's states or the decoder's."""
        vector: Tensor = self.projection(_pooled(states, mask))
        return vector

    def positive_chance(self, states: Tensor, mask: Tensor) -> Tensor:
        """For each context, the probability that the user feels positive."""
        logits: Tensor = self.polarity(self.sentiment_vector(states, mask))
        return logits.float().softmax(1)[:, 1]

    def teacher_force(self, states: Tensor, mask: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Each reply's summed negative log-probability, and the decoder's states."""
        output = self.t5(
            encoder_outputs=(states,),
            attention_mask=mask,
            decoder_input_ids=self.t5.prepare_decoder_input_ids_from_labels(labels),
            output_hidden_states=True,
            use_cache=False,
        )
        losses = nn.functional.cross_entropy(
            output.logits.float().flatten(0, 1), labels.flatten(), reduction="none"
        )
        return losses.view_as(labels).sum(1), output.decoder_hidden_states[-1]

    @torch.no_grad()
    def sample(
        self, states: Tensor, mask: Tensor, count: int, max_tokens: int, **options: float
    ) -> list[list[int]]:
        """`count` replies to each context, each up to and including its end token."""
        tokenizer = self.tokenizer
        config = GenerationConfig(
            do_sample=True,
            top_k=10,
            top_p=0.9,
            num_return_sequences=count,
            min_new_tokens=2,
            max_new_tokens=max_tokens,
            suppress_tokens=self.unspoken,
            decoder_start_token_id=self.t5.config.decoder_start_token_id,
            eos_token_id=tokenizer.eos_token_id,
            pad_token_id=tokenizer.pad_token_id,
            **options,
        )
        was_training = self.t5.training
        self.t5.eval()
        rows = self.t5.generate(
            encoder_outputs=BaseModelOutput(states.detach()),
            attention_mask=mask,
            generation_config=config,
        )
        self.t5.train(was_training)
        return [[i for i in row[1:] if i != tokenizer.pad_token_id] for row in rows.tolist()]

    def text(self, ids: list[int]) -> str:
        return " ".join(self.tokenizer.decode(ids, skip_special_tokens=True).split())
