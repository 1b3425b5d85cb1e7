"""Times llama.cpp on a model of a given shape, in 8 bits. The weights' values cost it nothing."""

import json
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gguf
import numpy as np

from empbot.models.fast.session import thread_count

_BITS = gguf.GGMLQuantizationType.Q8_0


@cache
def _matrix(rows: int, columns: int) -> Any:
    row = np.random.default_rng(0).normal(0, 0.02, (1, columns)).astype(np.float32)
    return np.tile(gguf.quantize(row, _BITS), (rows, 1))


def _write(config: Any, path: Path) -> None:
    width, wide = config.hidden_size, config.intermediate_size
    keys = config.num_key_value_heads * config.head_dim
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config.vocab_size)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(wide)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    shapes = {
        "attn_q": (width, width), "attn_k": (keys, width), "attn_v": (keys, width),
        "attn_output": (width, width), "ffn_gate": (wide, width), "ffn_up": (wide, width),
        "ffn_down": (width, wide),
    }  # fmt: skip
    ones = np.ones(width, np.float32)
    writer.add_tensor("token_embd.weight", _matrix(config.vocab_size, width), raw_dtype=_BITS)
    writer.add_tensor("output_norm.weight", ones)
    for layer in range(config.num_hidden_layers):
        for name in ("attn_norm", "ffn_norm"):
            writer.add_tensor(f"blk.{layer}.{name}.weight", ones)
        for name, shape in shapes.items():
            writer.add_tensor(f"blk.{layer}.{name}.weight", _matrix(*shape), raw_dtype=_BITS)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def token_seconds(llama_bench: Path, config: Any, tokens: int) -> float:
    with TemporaryDirectory() as folder:
        _write(config, model := Path(folder) / "model.gguf")
        options = ["-m", model, "-p", 0, "-n", tokens, "-r", 2, "-t", thread_count(), "-o", "json"]
        (result,) = json.loads(subprocess.check_output([*map(str, [llama_bench, *options])]))
    return float(1 / result["avg_ts"])
