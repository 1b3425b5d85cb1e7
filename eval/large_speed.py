"""`chat-large` beside transformers, llama.cpp and the memory's own limit.

python eval/large_speed.py -o eval/results/large_speed.json

`--llama-bench` is the path of that program of llama.cpp, to time it too.
"""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Annotated

import llama_timing
import onnx
import torch
import typer
from timing import FAST, Figures, against, command, publish, seconds

from empbot import Chatbot
from empbot.chat.candidates import SAMPLING
from empbot.chat.large import LARGE_MODEL
from empbot.conversation import Exchange
from empbot.corpora import own_dialogues
from empbot.models.checkpoint import Checkpoint
from empbot.models.device import has_native_bf16
from empbot.models.engine import ReplyModel
from empbot.models.fast.cache import converted
from empbot.models.generator import Generator

VALIDATION = Path(__file__).parent.parent / "training/chat-large/data/conversations_valid.jsonl"
TOKENS, TURNS = 32, 10
TALK = f"""import empbot, json, pathlib, sys, time
bot, said, times = empbot.Chatbot.load("{LARGE_MODEL}", device="{FAST}"), [], []
for message in sys.argv[2:]:
    started = time.perf_counter()
    said += [message, bot.reply([*said, message], seed=0).text]
    times.append(time.perf_counter() - started)
pathlib.Path(sys.argv[1]).write_text(json.dumps([said, times]))
"""


def talk(messages: Sequence[str]) -> tuple[list[str], list[float], float]:
    """What was said, each turn's seconds, and the peak memory of a process that does only this."""
    with TemporaryDirectory() as folder:
        _, peak = command("-c", TALK, path := Path(folder) / "talk.json", *messages)
        said, times = json.loads(path.read_bytes())
    return said, times, peak


def perplexity(model: ReplyModel, turns: Sequence[Exchange]) -> float:
    prompts = model.prompts
    pairs = [(prompts.prompt_ids(turn.context), prompts.reply_ids(turn.reply)) for turn in turns]
    nats = sum(model.nll(prompt, [reply])[0][0] for prompt, reply in pairs)
    return math.exp(nats / sum(len(reply) for _, reply in pairs))


def token_seconds(model: ReplyModel, turn: Exchange) -> float:
    """The difference between a long reply and a short one leaves the prompt out."""
    prompt = model.prompts.prompt_ids(turn.context)
    _, short, long = (
        seconds(model.sample, prompt, 1, replace(SAMPLING, min_tokens=n, max_tokens=n), 0)
        for n in (1, 1, 1 + TOKENS)
    )
    return (long - short) / TOKENS


def floor_seconds(checkpoint: Checkpoint) -> float:
    """A token needs each 8-bit weight once. This is the time to add up as many bytes."""
    folder = converted(checkpoint)
    assert folder
    tensors = onnx.load(folder / "decoder.onnx", load_external_data=False).graph.initializer
    size = sum(math.prod(each.dims) for each in tensors if each.data_type == onnx.TensorProto.INT8)
    values = torch.ones(size // 4)
    return min(seconds(values.sum) for _ in range(5))


def converting_mb(checkpoint: Checkpoint) -> float:
    with TemporaryDirectory() as folder:
        return command("-m", "empbot.models.fast.convert", "generator", checkpoint.folder, folder)[
            1
        ]


def main(
    llama_bench: Path | None = None,
    output: Annotated[Path | None, typer.Option("--output", "-o")] = None,
) -> None:
    checkpoint = Checkpoint.open(LARGE_MODEL, "generator")
    conversations = own_dialogues.load(VALIDATION, print)
    longest = sorted(conversations, key=lambda each: -len(each.turns))
    messages = [turn.context[-1].text for turn in own_dialogues.answers(longest)][:TURNS]
    held_out = [own_dialogues.answers([each])[:2][-1] for each in conversations[::4]]
    bot = Chatbot.load(LARGE_MODEL, device=FAST)
    said, times, chatting_mb = talk(messages)
    token = token_seconds(bot._generator, held_out[0])
    # Where the CPU has no bf16, that is slower than fp32, which would be an unfair baseline.
    plain = Generator.load(LARGE_MODEL, "cpu")
    plain_bot, middle = Chatbot(plain, bot._critic, bot._safety), len(messages) // 2
    plain_turn = seconds(plain_bot.reply, said[: 2 * middle + 1], seed=0)
    config = plain.backbone.model.config
    figures: Figures = {
        "weights_sha256": checkpoint.manifest.weights_sha256,
        "cores": os.cpu_count(),
        "baseline": "bf16" if has_native_bf16(torch.device("cpu")) else "fp32",
        "turns": len(messages),
        "mean_turn_seconds": fmean(times),
        "middle_turn": against(times[middle], plain_turn),
        "token_seconds": {
            "fast_path": token,
            "llama_cpp": llama_bench and llama_timing.token_seconds(llama_bench, config, TOKENS),
            "floor": floor_seconds(checkpoint),
        },
        "perplexity": {
            "replies": len(held_out),
            "fast_path": perplexity(bot._generator, held_out),
            "baseline": perplexity(plain, held_out),
        },
        "peak_mb": {"chatting": chatting_mb, "converting": converting_mb(checkpoint)},
    }
    publish(figures, output)


if __name__ == "__main__":
    typer.run(main)
