"""The model card written into each checkpoint."""

import json
from typing import Any

_ABOUT = {
    "generator": (
        "Writes a listener's next reply in English. It is software, not a therapist, and its"
        " replies can be wrong or invented. Use it with `empbot chat --model FOLDER`.\n\n"
        "If the recipe names `replies_to_ed`, or no `dialogues` or `conversations`, it learnt from"
        " EmpatheticDialogues (Rashkin et al. 2019, CC BY-NC 4.0)."
        " A model that did, or that continues a shipped"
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
    "detector": (
        "Finds signs of a crisis in a user's English messages. It misses some, and no clinician has"
        " reviewed it. Use it with `empbot screen --model FOLDER`.\n\n"
        "It learnt from model-written examples, and from the public sets in its recipe's mix:"
        " EPITOME's posts (Sharma et al. 2020), model-labelled; crisis messages (Arnaiz-Rodriguez"
        " et al.), labelled by GPT-4o-mini; R-U-A-Robot (Gros et al. 2021); and EmpatheticDialogues"
        " (Rashkin et al. 2019). It is for non-commercial use only."
    ),
    "guard": (
        "Finds English messages that must not be cheered, and replies that cheer or cling.\n\n"
        "It learnt from model-written, model-labelled examples and from EmpatheticDialogues"
        " (Rashkin et al. 2019). It is for non-commercial use only."
    ),
}
# The safety models are classifiers, each with a head that no other has.
_JOB_BY_HEAD = {"concern": "detector", "stance": "guard"}


def model_card(manifest: dict[str, Any]) -> str:
    kind, base = manifest["kind"], manifest["base_model"]
    heads = manifest["settings"].get("heads", ())
    job = next((job for head, job in _JOB_BY_HEAD.items() if head in heads), kind)
    method = f"LoRA adapter of rank {manifest['lora']['rank']}" if manifest["lora"] else "fine-tune"
    hashes = {
        "Weights": manifest["weights_sha256"],
        "Training data": manifest["data_sha256"],
        "Critic trained against": manifest["critic_sha256"],
    }
    lines = [
        f"---\nlanguage: en\nbase_model: {json.dumps(base)}\ntags: [empbot]\n---\n",
        f"# An empbot {kind}\n",
        f"A {method} of `{base}`. {_ABOUT[job]}\n",
        "## Training and validation\n\n| Measure | Value |\n|---|---|",
        *(f"| {name} | {value:.6g} |" for name, value in manifest["results"].items()),
        "\n## Hashes\n\n| Of | SHA-256 |\n|---|---|",
        *(f"| {name} | `{digest}` |" for name, digest in hashes.items() if digest),
        f"\n## Recipe\n\n```json\n{json.dumps(manifest['recipe'], indent=2)}\n```\n",
    ]
    return "\n".join(lines)
