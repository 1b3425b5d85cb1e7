"""An export's model card: the checkpoint's own, with how to use this form of it."""

import re
import shutil
from pathlib import Path
from typing import Literal

from huggingface_hub import ModelCard

from empbot.models.card import model_card
from empbot.models.checkpoint import SHIPPED, Checkpoint, Kind
from empbot.models.prompts import GeneratorSettings

Form = Kind | Literal["adapter"]

_TERMS = "TERMS.md"
_EMPBOT_COMMAND = re.compile(r" Use it with `[^`]*`\.")
_MERGED = "The adapter is merged into these weights, so the base model is not needed.\n\n"
_GENERATING = """\
This is the generator alone. It has **no crisis detection, no guard and no ranking**, so do not put
it in front of people as it is.

```python
{imports}

tokenizer = AutoTokenizer.from_pretrained("FOLDER")
model = {loader}.from_pretrained("FOLDER")
messages = [dict(role="user", content="I failed my exam.")]
inputs = tokenizer.apply_chat_template(messages, truncation=True, return_tensors="pt")
print(tokenizer.decode(model.generate(**inputs)[0]{new}, skip_special_tokens=True))
```
"""
_CLASSIFYING = """\
The code for its heads is in this folder, and needs `pip install anyascii emoji`.

```python
from transformers import pipeline

classify = pipeline("text-classification", "FOLDER", trust_remote_code=True)
print(classify({arguments}))
```
"""
_CLASSIFIER_USES = {
    "critic": _CLASSIFYING.format(arguments='dict(text="My dog died.", text_pair="I am sorry.")'),
    "classifier": _CLASSIFYING.format(arguments='"Thank you so much!", top_k=None'),
}


def _use(checkpoint: Checkpoint, form: Form) -> str:
    if form in _CLASSIFIER_USES:
        return _CLASSIFIER_USES[form]
    is_causal = bool(checkpoint.settings(GeneratorSettings).chat_format)
    library, family = ("peft", "AutoPeft") if form == "adapter" else ("transformers", "Auto")
    loader = f"{family}ModelFor{'CausalLM' if is_causal else 'Seq2SeqLM'}"
    return _GENERATING.format(
        imports=f"from {library} import {loader}\nfrom transformers import AutoTokenizer",
        loader=loader,
        new='[inputs["input_ids"].shape[1] :]' if is_causal else "",
    )


def write_card(checkpoint: Checkpoint, form: Form, folder: Path) -> Path:
    manifest = checkpoint.manifest
    card = ModelCard(_EMPBOT_COMMAND.sub("", model_card(manifest.model_dump())))
    card.data["library_name"] = "peft" if form == "adapter" else "transformers"
    if manifest.kind != "generator":
        card.data["pipeline_tag"] = "text-classification"
    if Path(manifest.base_model).is_dir():
        card.data["base_model"] = None  # The hub refuses a card whose base model is not on the hub.
    if checkpoint.folder.parent == SHIPPED:
        shutil.copyfile(SHIPPED / _TERMS, folder / _TERMS)
        card.data["license"] = "other"
        card.data["license_name"] = "empbot-weights"
        card.data["license_link"] = _TERMS
    merged = _MERGED if manifest.lora and form != "adapter" else ""
    card.text = card.text.replace("\n## ", f"\n## Use\n\n{merged}{_use(checkpoint, form)}\n## ", 1)
    card.save(path := folder / "README.md")
    return path
