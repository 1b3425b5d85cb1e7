"""The model card written into each checkpoint."""

import json
from typing import Any

_ABOUT = {
    "generator": (
        "Writes a listener's next reply in English. It is software, not a therapist, and its"
        " replies can be wrong or invented. Use it with `empbot chat --model FOLDER`.\n\n"
        "Unless the recipe names other `dialogues`, it learnt from EmpatheticDialogues"
        " (Rashkin et al. 2019, CC BY-NC 4.0). A model that did, or that continues a shipped"
        " model (`init`), is for non-commercial use only."
    ),
    "critic": (
        "Scores the empathy of an English reply in its context. Scores describe wording, not a"
        " person's competence. Use it with `empbot score --model FOLDER`.\n\n"
        "It learnt from model-written examples and from data labelled by people: EPITOME (Sharma"
        " et al. 2020), AnnoMI (Wu et al. 2022), PAIR (Min et al. 2022), EmpatheticDialogues"
        " (Rashkin et al. 2019), EmpatheticExchanges, peer-support codes and reply ratings"
        " (Welivita and Pu 2022, 2024) and unhealthy comments (Price et al. 2020). It is for"
        " non-commercial use only."
    ),
    "classifier": (
        "Labels an English text. Use it with `empbot score --model FOLDER`.\n\n"
        "It learnt from the table that its recipe names, and has that data's terms and biases."
    ),
}


def model_card(manifest: dict[str, Any]) -> str:
    kind, base = manifest["kind"], manifest["base_model"]
    method = f"LoRA adapter of rank {manifest['lora']['rank']}" if manifest["lora"] else "fine-tune"
    hashes = {
        "Weights": manifest["weights_sha256"],
        "Training data": manifest["data_sha256"],
        "Critic trained against": manifest["critic_sha256"],
    }
    lines = [
        f"---\nlanguage: en\nbase_model: {json.dumps(base)}\ntags: [empbot]\n---\n",
        f"# An empbot {kind}\n",
        f"A {method} of `{base}`. {_ABOUT[kind]}\n",
        "## Training and validation\n\n| Measure | Value |\n|---|---|",
        *(f"| {name} | {value:.6g} |" for name, value in manifest["results"].items()),
        "\n## Hashes\n\n| Of | SHA-256 |\n|---|---|",
        *(f"| {name} | `{digest}` |" for name, digest in hashes.items() if digest),
        f"\n## Recipe\n\n```json\n{json.dumps(manifest['recipe'], indent=2)}\n```\n",
    ]
    return "\n".join(lines)
