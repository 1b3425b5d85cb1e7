"""Decoder-only backbones. A prompt is read once, however many replies follow from it."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import (
    GenerationConfig,
    LogitsProcessor,
    LogitsProcessorList,
    MinLengthLogitsProcessor,
    NoRepeatNGramLogitsProcessor,
    SuppressTokensLogitsProcessor,
    TemperatureLogitsWarper,
    TopKLogitsWarper,
    TopPLogitsWarper,
)

from empbot.models.backbone import IGNORED, Backbone, Forced, evaluating, reply_nats
from empbot.models.batching import pad
from empbot.models.chat_prompts import ChatPrompts
from empbot.models.engine import Sampling


class Prefix(NamedTuple):
    cache: Any
    next_logits: Tensor

    def branch(self, count: int) -> tuple[Any, Tensor]:
        """Both parts with a row for each of `count` replies. Gradients reach the original."""
        cache = copy(self.cache)
        cache.layers = [copy(layer) for layer in cache.layers]
        cache.reorder_cache(torch.zeros(count, dtype=torch.long))
        return cache, self.next_logits.expand(count, -1, -1)


class DecoderOnly(Backbone[Prefix]):
    prompts: ChatPrompts

    def _message_mean(self, states: Tensor, prompt: list[int]) -> Tensor:
        """Over the user's last turn, with the marker that closes it."""
        return states[self.prompts.message_start(prompt) : len(prompt)].float().mean(0)

    def _continue(self, ids: Tensor, cache: Any, **options: Any) -> Any:
        # In training mode, gradient checkpointing would throw the cache away.
        with evaluating(self.model):
            return self.model(input_ids=ids, cache=cache, use_cache=True, **options)

    def read(self, prompt: list[int]) -> tuple[Prefix, Tensor]:
        ids = torch.tensor([prompt], device=self.model.device)
        output = self._continue(ids, None, output_hidden_states=True, logits_to_keep=1)
        mean = self._message_mean(output.hidden_states[-1][0], prompt)
        return Prefix(output.cache, output.logits[:, -1:]), mean[None]

    def teacher_force(self, batch: Mapping[str, Any]) -> Forced[Prefix]:
        ids = batch["input_ids"].tolist()
        spans = [(row, *reply[:2]) for row, each in enumerate(batch["replies"]) for reply in each]
        places = [(row, at - 1) for row, start, stop in spans for at in range(start, stop)]
        rows, columns = torch.tensor(places, device=self.model.device).unbind(1)
        # Only the listener's tokens are predicted, so only their states go to the output layer.
        with self.model.get_output_embeddings().register_forward_pre_hook(
            lambda _, inputs: inputs[0][rows, columns, None]
        ):
            # The padding is on the right, where no token looks, so it needs no mask.
            output = self.model(batch["input_ids"], output_hidden_states=True, use_cache=False)
        states = output.hidden_states[-1]
        labels = batch["input_ids"][rows, columns + 1]
        token_nats = reply_nats(output.logits, labels[:, None])
        lengths = [stop - start for _, start, stop in spans]
        return Forced(
            torch.stack([part.sum() for part in token_nats.split(lengths)]),
            torch.stack([self._message_mean(states[row], ids[row][:at]) for row, at, _ in spans]),
            torch.stack([part.float().mean(0) for part in states[rows, columns].split(lengths)]),
            lambda row, start: self.read(ids[row][:start])[0],
        )

    def _limits(self, sampling: Sampling) -> list[LogitsProcessor]:
        device, run = self.model.device, sampling.no_repeats_of
        return [
            *([NoRepeatNGramLogitsProcessor(run)] if run else []),
            MinLengthLogitsProcessor(sampling.min_tokens, self.prompts.end, device),
            SuppressTokensLogitsProcessor(self.unspoken, device),
        ]

    def _rules(self, sampling: Sampling) -> LogitsProcessorList:
        rules = [
            *self._limits(sampling),
            TemperatureLogitsWarper(float(sampling.temperature)),
            TopKLogitsWarper(sampling.top_k),
            TopPLogitsWarper(sampling.top_p),
        ]
        return LogitsProcessorList(rules)

    def _sample(self, prefix: Prefix, count: int, sampling: Sampling) -> list[list[int]]:
        """`generate` would count the prompt's words as repeats, and keep finished rows running."""
        rules: Any = self._rules(sampling)
        cache, logits = prefix.branch(count)
        replies: list[list[int]] = [[] for _ in range(count)]
        live = replies
        while True:
            written = torch.tensor(live, dtype=torch.long, device=logits.device)
            tokens = rules(written, logits[:, -1].float()).softmax(1).multinomial(1)
            for reply, (token,) in zip(live, tokens.tolist(), strict=True):
                reply.append(token)
            going = [row for row, reply in enumerate(live) if reply[-1] != self.prompts.end]
            if not going or len(live[0]) >= sampling.max_tokens:
                return replies
            if len(going) < len(live):
                cache.reorder_cache(torch.tensor(going))
                live = [live[row] for row in going]
            logits = self._continue(tokens[going], cache).logits

    def sample(self, contexts: Sequence[Prefix], count: int, sampling: Sampling) -> list[list[int]]:
        with torch.no_grad():
            return [ids for each in contexts for ids in self._sample(each, count, sampling)]

    def search(self, prompt: list[int], sampling: Sampling) -> list[int]:
        end, start = self.prompts.end, len(prompt)
        limits: Any = LogitsProcessorList(self._limits(sampling))
        # The base model's own penalties would fill in whatever is left unset.
        self.model.generation_config = GenerationConfig(eos_token_id=end, pad_token_id=end)
        ids = torch.tensor([prompt], device=self.model.device)
        with torch.no_grad(), evaluating(self.model):
            rows = self.model.generate(
                ids,
                attention_mask=torch.ones_like(ids),
                generation_config=GenerationConfig(
                    num_beams=sampling.beams, max_new_tokens=sampling.max_tokens
                ),
                logits_processor=[lambda written, scores: limits(written[:, start:], scores)],
            )
        reply: list[int] = rows[0, start:].tolist()
        return reply[: reply.index(end) + 1] if end in reply else reply

    def nats(self, contexts: Sequence[Prefix], replies: Sequence[list[int]]) -> Tensor:
        count, parts = len(replies) // len(contexts), []
        for index, prefix in enumerate(contexts):
            labels = pad(replies[index * count :][:count], IGNORED).to(self.model.device)
            cache, first = prefix.branch(count)
            later = self._continue(labels.clamp(min=0), cache).logits[:, :-1]
            parts.append(reply_nats(torch.cat([first, later], 1), labels))
        return torch.cat(parts)

    def positions(self, prompt: list[int], reply: list[int]) -> int:
        return len(prompt) + len(reply)
