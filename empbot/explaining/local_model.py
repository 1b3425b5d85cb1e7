"""A local Hugging Face instruct model. Small ones ignore a format, so it is led through it."""

import threading
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from empbot.errors import EmpbotError
from empbot.explaining.asking import LABELS_LEAD, REASON_LEAD
from empbot.models.device import has_native_bf16, pick_device
from empbot.models.hub import pretrained
from empbot.text import sentences

_REASON_TOKENS = 48


class LocalModel:
    def __init__(self, name: str, device: str) -> None:
        place = pick_device(device)
        dtype = torch.bfloat16 if has_native_bf16(place) else torch.float32
        self._tokenizer = pretrained(AutoTokenizer, name)
        if not self._tokenizer.chat_template:
            raise EmpbotError(f"{name} is not an instruct model: it has no chat template")
        self._model = pretrained(AutoModelForCausalLM, name, dtype=dtype).to(place)
        self._lock = threading.Lock()

    def _ids(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False)
        return ids

    def _continue(self, ids: list[int], most: int, **options: Any) -> Any:
        batch = torch.tensor([ids], device=self._model.device)
        return self._model.generate(
            batch, attention_mask=torch.ones_like(batch), max_new_tokens=most, do_sample=False,
            pad_token_id=self._tokenizer.eos_token_id, return_dict_in_generate=True, **options,
        )  # fmt: skip

    def answer(self, prompt: str, labels: Sequence[str]) -> str:
        with self._lock:
            return self._answer(prompt.encode(errors="replace").decode(), labels)

    def _answer(self, prompt: str, labels: Sequence[str]) -> str:
        tokenizer = self._tokenizer
        for control in tokenizer.all_special_tokens:
            prompt = prompt.replace(control, " ")
        chat = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, tokenize=False
        )
        lead, end = self._ids(chat + LABELS_LEAD), tokenizer.eos_token_id
        choices = {(*self._ids(f" {label}"), end): label for label in labels}

        def allowed(_: int, ids: torch.Tensor) -> list[int]:
            begun = tuple(ids[len(lead) :].tolist())
            return [choice[len(begun)] for choice in choices if choice[: len(begun)] == begun]

        named = self._continue(lead, max(map(len, choices)), prefix_allowed_tokens_fn=allowed)
        so_far = named.sequences[0].tolist()
        label = choices[tuple(so_far[len(lead) :])]
        opening = f"The writer shows {label} because"
        ids = [*so_far[:-1], *self._ids(f"\n{REASON_LEAD} {opening}")]
        reasoned = self._continue(
            ids, _REASON_TOKENS, cache=named.cache,
            stop_strings=["\n", "."], tokenizer=tokenizer,
        )  # fmt: skip
        reason = tokenizer.decode(reasoned.sequences[0, len(ids) :], skip_special_tokens=True)
        return f"{LABELS_LEAD} {label}\n{REASON_LEAD} {sentences(opening + reason)[0]}"
