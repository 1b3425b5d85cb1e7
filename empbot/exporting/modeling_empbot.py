"""An empbot critic or classifier for transformers. An export holds a copy of this file.

It has to run where empbot is not installed, so it restates the pooling and the score's formula.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput

_AGREEMENT_GAIN = 4.0
_MECHANISMS = ("emotional_reactions", "interpretations", "explorations")
_CONTEXT_FAULTS = ("wrong_valence", "echo", "answered_question")
_EVIDENCE = "evidence"
_CONTEXT_HURTS = ("missed_cue", "endorses_harm")


class EmpbotConfig(PreTrainedConfig):
    """It also holds `kind`, `backbone`, `heads`, `formula`, `reply_tokens` and some token ids."""

    model_type = "empbot"


def _harmless(
    heads: dict[str, Tensor], worst_sentence: Tensor, config: PreTrainedConfig, has_context: bool
) -> Tensor:
    left_out = ("none", *(() if has_context else _CONTEXT_HURTS))
    counted = [at for at, name in enumerate(config.heads["hurt"]) if name not in left_out]
    hurt = heads["hurt"].softmax(1)[:, counted].sum(1).max()
    formula = config.formula
    whole = hurt.logit(eps=1e-12) + math.log(formula["hurt_weight"])
    sentence = worst_sentence.logit(eps=1e-12) + (hurt / formula["suspicious"]).clamp(max=1).log()
    power: float = formula["hurt_power"]
    return (-power * whole.maximum(sentence)).sigmoid()


def _empathy(heads: dict[str, Tensor], config: PreTrainedConfig, has_context: bool) -> Tensor:
    """Each window's score, from 0 to 1."""
    formula, fault_names = config.formula, config.heads["fault"]
    high, neutral, _ = heads["tone"].softmax(1).unbind(1)
    rating, relevance = (heads[name][:, 0].sigmoid() for name in ("rating", "relevance"))
    worth: Tensor = high * (1 - formula["rating_share"] * (1 - rating))
    worth = worth + neutral * formula["neutral_worth"]
    if has_context:
        worth = worth * (relevance / formula["relevant_enough"]).clamp(max=1)
    faults = dict(zip(fault_names, heads["fault"].sigmoid().unbind(1), strict=True))
    # A story of one's own is a fault only if the mechanisms' levels add up to less than two.
    a, b, c = (heads[name].softmax(1).T for name in _MECHANISMS)
    little_empathy = (a[0] + a[1]) * b[0] * c[0] + a[0] * (b[1] * c[0] + b[0] * c[1])
    faults["invented_life"] = faults["invented_life"] * little_empathy
    counted = [faults[name] for name in faults if has_context or name not in _CONTEXT_FAULTS]
    faultless = 1 - torch.stack(counted).amax(0).pow(formula["fault_power"])
    return worth * faultless


class EmpbotForSequenceClassification(PreTrainedModel):
    config_class = EmpbotConfig

    def __init__(self, config: EmpbotConfig) -> None:
        super().__init__(config)
        self.encoder = AutoModel.from_config(AutoConfig.for_model(**config.backbone))
        self.encoder.pooler = None
        size = self.encoder.config.hidden_size
        self.heads = nn.ModuleDict(
            {
                name: nn.Linear(size if name == _EVIDENCE else 3 * size, len(labels))
                for name, labels in config.heads.items()
            }
        )
        self.post_init()  # type: ignore[no-untyped-call]

    def _faulty_sentences(self, ids: Tensor, states: Tensor) -> list[Tensor]:
        if _EVIDENCE not in self.heads:
            return []
        column = self.config.heads[_EVIDENCE].index("faulty")
        faulty = self.heads[_EVIDENCE](states)[:, column].float().sigmoid()
        stops = [at + 1 for at, token in enumerate(ids.tolist()) if token in self.config.stop_ids]
        return [sentence.mean() for sentence in faulty.tensor_split(stops) if len(sentence)]

    def _read(self, lead: Tensor, reply: Tensor, closing: Tensor) -> tuple[Tensor, Tensor]:
        """The pooled states of each of the reply's equal windows, and its worst sentence."""
        sentences = [torch.zeros((), device=reply.device)]
        count, pooled = max(1, math.ceil(len(reply) / self.config.reply_tokens)), []
        for i in range(count):
            part = reply[i * len(reply) // count : (i + 1) * len(reply) // count]
            states = self.encoder(torch.cat([lead, part, closing])[None]).last_hidden_state[0]
            context, said = states[: len(lead)].mean(0), states[len(lead) :].mean(0)
            agreement = (_AGREEMENT_GAIN * context).tanh() * (_AGREEMENT_GAIN * said).tanh()
            pooled.append(torch.cat([context, said, agreement]))
            sentences += self._faulty_sentences(part, states[len(lead) : -1])
        return torch.stack(pooled), torch.stack(sentences).max()

    def _logits(self, ids: Tensor) -> Tensor:
        """One text's logits, such that a sigmoid or a softmax gives empbot's numbers."""
        start = int((ids == self.config.separator_id).nonzero()[-2]) + 1
        pooled, worst_sentence = self._read(ids[:start], ids[start:-1], ids[-1:])
        heads: dict[str, Tensor] = {
            name: head(pooled).float() for name, head in self.heads.items() if name != _EVIDENCE
        }
        if self.config.kind == "critic":
            scores = _empathy(heads, self.config, has_context=start > 2)
            if "hurt" in heads:
                scores = scores * _harmless(heads, worst_sentence, self.config, start > 2)
            scores = scores * (start < len(ids) - 1)
            return scores.mean(0, keepdim=True).logit(eps=1e-7)
        if self.config.problem_type == "multi_label_classification":
            return heads["label"].amax(0)
        return heads["label"].log_softmax(1).logsumexp(0) - math.log(len(pooled))

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, **_: Any
    ) -> SequenceClassifierOutput:
        masks = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        rows = [ids[mask.bool()] for ids, mask in zip(input_ids, masks, strict=True)]
        logits: Any = torch.stack([*map(self._logits, rows)])
        return SequenceClassifierOutput(logits=logits)
