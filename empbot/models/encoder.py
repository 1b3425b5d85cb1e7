"""A RoBERTa encoder with named heads, and the function that builds its input."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer

from empbot.errors import EmpbotError
from empbot.models.batching import newest_turns, pad, pad_inputs
from empbot.models.hub import pretrained
from empbot.models.lora import LoraSettings, add_adapters
from empbot.text import Word, plain_words

_AGREEMENT_GAIN = 4.0


class Head(BaseModel, frozen=True):
    kind: Literal["classes", "labels", "tokens"]
    """One of several classes, independent labels, or independent labels on each token."""
    names: tuple[str, ...]


class EncoderSettings(BaseModel, frozen=True):
    heads: dict[str, Head]
    context_turns: PositiveInt = 3
    context_tokens: PositiveInt = 64
    reply_tokens: PositiveInt = 112


@dataclass(frozen=True)
class Window:
    """A context and as much of a reply as one pass can read."""

    input_ids: list[int]
    reply_start: int
    words: list[Word]
    """The word that each token of the reply belongs to."""

    @property
    def has_context(self) -> bool:
        return self.reply_start > 2  # More than the opening token and the separator.

    @property
    def reply_mask(self) -> list[int]:
        # The closing token counts, so that a reply with no words has something to pool.
        return [int(index >= self.reply_start) for index in range(len(self.input_ids))]


def _mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask.unsqueeze(-1)).sum(1) / mask.sum(1, keepdim=True)


class HeadedEncoder(nn.Module):
    def __init__(
        self,
        base_model: str,
        settings: EncoderSettings,
        lora: LoraSettings | None,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        config = pretrained(AutoConfig, base_model)
        if "roberta" not in config.model_type:
            raise EmpbotError(f"{base_model} is a {config.model_type} model, not a RoBERTa")
        config.hidden_dropout_prob = config.attention_probs_dropout_prob = dropout
        self.settings = settings
        self.encoder = pretrained(
            AutoModel, base_model, config=config, add_pooling_layer=False, dtype=torch.float32
        )
        self.tokenizer = pretrained(AutoTokenizer, base_model)
        if lora:
            add_adapters(self.encoder, lora)
        size = config.hidden_size
        self.heads = nn.ModuleDict(
            {
                name: nn.Linear(size if head.kind == "tokens" else 3 * size, len(head.names))
                for name, head in settings.heads.items()
            }
        )

    def _tokens(self, text: str) -> list[tuple[int, Word]]:
        words = plain_words(text)
        pieces = [word.text if word.is_stop else f" {word.text}" for word in words]
        ids = self.tokenizer(pieces, add_special_tokens=False)["input_ids"] if words else []
        return [(token, word) for word, tokens in zip(words, ids, strict=True) for token in tokens]

    def windows(self, context: Sequence[str], reply: str) -> list[Window]:
        """The input for training and for serving. A long reply is cut into equal windows."""
        limits, separator = self.settings, self.tokenizer.sep_token_id
        turns = [
            [*(token for token, _ in tokens), separator]
            for text in context[-limits.context_turns :]
            if (tokens := self._tokens(text))
        ]
        kept = [token for turn in newest_turns(turns, limits.context_tokens) for token in turn]
        lead = [self.tokenizer.cls_token_id, *kept[-limits.context_tokens :], separator]
        tokens = self._tokens(reply)
        count = max(1, -(-len(tokens) // limits.reply_tokens))
        parts = [
            tokens[index * len(tokens) // count : (index + 1) * len(tokens) // count]
            for index in range(count)
        ]
        return [
            Window(
                [*lead, *(token for token, _ in part), separator],
                len(lead),
                [word for _, word in part],
            )
            for part in parts
        ]

    def collate(
        self, input_ids: Sequence[list[int]], reply_masks: Sequence[list[int]]
    ) -> dict[str, Tensor]:
        return {
            **pad_inputs(input_ids, self.tokenizer.pad_token_id),
            "reply_mask": pad(reply_masks, 0),
        }

    def forward(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Each head's logits."""
        states = self.encoder(batch["input_ids"], batch["attention_mask"]).last_hidden_state
        states = states.float()
        reply = _mean(states, batch["reply_mask"])
        context = _mean(states, batch["attention_mask"] - batch["reply_mask"])
        # The product lets a linear head compare the two. tanh tames RoBERTa's few huge channels.
        agreement = (_AGREEMENT_GAIN * context).tanh() * (_AGREEMENT_GAIN * reply).tanh()
        pooled = torch.cat([context, reply, agreement], dim=-1)
        return {
            name: self.heads[name](states if head.kind == "tokens" else pooled).float()
            for name, head in self.settings.heads.items()
        }
