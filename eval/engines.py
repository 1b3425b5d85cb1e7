"""ONNX Runtime against CTranslate2, both in int8. It needs `pip install "ctranslate2>=4.9.4"`.

python eval/engines.py -o eval/results/engines.json
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import ctranslate2
import typer
from timing import publish, seconds
from transformers import AutoTokenizer

from empbot.chat.candidates import SAMPLING
from empbot.chat.large import LARGE_MODEL
from empbot.conversation import alternating
from empbot.models.checkpoint import Checkpoint
from empbot.models.fast.session import thread_count
from empbot.models.hub import hub_folder, pretrained
from empbot.models.loading import load_encoder, load_generator

SAID = "My manager blamed me for the delay in front of everyone, and I just sat there."
REPLY = "Being singled out like that sounds humiliating. What do you wish you had said?"
TOKENS = 16
# So hot that the replies differ at once, and none shares a row with another.
HOT = replace(SAMPLING, min_tokens=TOKENS, max_tokens=TOKENS, temperature=5)
Work = Callable[[], object]


def race(onnxruntime: Work, rival: Work) -> dict[str, int]:
    def milliseconds(work: Work) -> int:
        work()
        return round(1000 * median(seconds(work) for _ in range(5)))

    return {"onnxruntime": milliseconds(onnxruntime), "ctranslate2": milliseconds(rival)}


def in_ctranslate2(engine: Callable[..., Any], checkpoint: Checkpoint) -> Any:
    """The adapter changes no shape, so the base model takes as long."""
    source = hub_folder(checkpoint.manifest.base_model)
    converter = ctranslate2.converters.TransformersConverter(str(source))
    with TemporaryDirectory() as scratch:
        folder = converter.convert(f"{scratch}/model", quantization="int8")
        return engine(folder, intra_threads=thread_count())


def replies(name: str, counts: Sequence[int]) -> Iterator[tuple[str, dict[str, int]]]:
    """Each engine has a decoder-only model's prompt cached, but for its last token."""
    checkpoint = Checkpoint.open(name, "generator")
    generator, manifest = load_generator(checkpoint, "cpu"), checkpoint.manifest
    prompt = generator.prompts.prompt_ids(alternating([SAID]))
    tokenizer = pretrained(AutoTokenizer, manifest.base_model, manifest.base_revision)
    pieces = tokenizer.convert_ids_to_tokens(prompt)
    if name == LARGE_MODEL:
        rival = partial(
            in_ctranslate2(ctranslate2.Generator, checkpoint).generate_batch, [pieces[-1:]],
            static_prompt=pieces[:-1], include_prompt_in_result=False,
            min_length=TOKENS, max_length=TOKENS,
        )  # fmt: skip
    else:
        rival = partial(
            in_ctranslate2(ctranslate2.Translator, checkpoint).translate_batch, [pieces],
            min_decoding_length=TOKENS, max_decoding_length=TOKENS,
        )  # fmt: skip
    for count in counts:
        yield (
            f"`{name}`: {count} {'reply' if count == 1 else 'replies'} of {TOKENS} tokens, ms",
            race(
                partial(generator.sample, prompt, count, HOT, 0),
                partial(rival, beam_size=1, num_hypotheses=count, sampling_topk=HOT.top_k),
            ),
        )


def critic_pairs(count: int) -> dict[str, int]:
    critic = Checkpoint.open("critic", "critic")
    encoder, rival = load_encoder(critic, "cpu"), in_ctranslate2(ctranslate2.Encoder, critic)
    windows = encoder.windows.of([SAID], REPLY) * count
    return race(
        partial(encoder.logits, windows),
        partial(rival.forward_batch, [window.input_ids for window in windows]),
    )


def main(output: Annotated[Path | None, typer.Option("--output", "-o")] = None) -> None:
    figures = dict([*replies("chat", (1, 8)), *replies(LARGE_MODEL, (1, 2))])
    publish(figures | {"8 pairs through the critic's encoder, ms": critic_pairs(8)}, output)


if __name__ == "__main__":
    typer.run(main)
