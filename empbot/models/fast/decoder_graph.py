"""A decoder-only `Generator` as one ONNX graph, which adds tokens to keys and values in place."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto

from empbot.models.fast.graph import RUNTIME, Graph
from empbot.models.fast.heads_graph import add_heads
from empbot.models.generator import Generator

_HEAD_MULTIPLE = 8  # The attention kernel asks for it.


def is_supported(config: Any) -> bool:
    return bool(
        config.model_type == "llama"
        and config.hidden_act == "silu"
        and not (config.attention_bias or config.mlp_bias or config.head_dim % _HEAD_MULTIPLE)
        and config.rope_parameters["rope_type"] in ("default", "linear", "llama3")
    )


def _angles(graph: Graph, rotary: Any, positions: str) -> list[str]:
    """The cosines and the sines by which each token's queries and keys turn."""
    column = graph.op("Unsqueeze", graph.op("Cast", positions, to=TensorProto.FLOAT), [-1])
    angles = graph.op("Mul", column, rotary.inv_freq.float())
    return [graph.op("Cos", angles), graph.op("Sin", angles)]


def _attention(
    graph: Graph, states: str, layer: Any, angles: list[str], *others: str
) -> tuple[str, list[str]]:
    attention = layer.self_attn
    heads, kept = attention.config.num_attention_heads, attention.config.num_key_value_heads
    queries, keys, values = graph.products(
        graph.norm(states, layer.input_layernorm),
        (attention.q_proj, attention.k_proj, attention.v_proj),
    )
    queries = graph.op("RotaryEmbedding", queries, *angles, num_heads=heads)
    keys = graph.op("RotaryEmbedding", keys, *angles, num_heads=kept)
    attended, *present = graph.several(
        "GroupQueryAttention", 3, queries, keys, values, *others,
        num_heads=heads, kv_num_heads=kept, domain=RUNTIME,
    )  # fmt: skip
    return graph.op("Add", states, graph.product(attended, attention.o_proj)), present


def _feed_forward(graph: Graph, states: str, layer: Any) -> str:
    mlp = layer.mlp
    normed = graph.norm(states, layer.post_attention_layernorm)
    gate, wide = graph.products(normed, (mlp.gate_proj, mlp.up_proj))
    gate = graph.op("QuickGelu", gate, alpha=1.0, domain=RUNTIME)  # With that alpha it is SiLU.
    return graph.op("Add", states, graph.product(graph.op("Mul", gate, wide), mlp.down_proj))


def write_decoder(network: Generator, folder: Path) -> None:
    """`bias` hides what a token must not see. `wanted` are the tokens to give logits for."""
    model, config = network.backbone.model, network.backbone.model.config
    with Graph(folder / "decoder.onnx") as graph:
        ids, positions = (graph.input(name, 2, TensorProto.INT64) for name in ("ids", "positions"))
        wanted, message = (graph.input(name, 1, TensorProto.INT64) for name in ("wanted", "start"))
        last, total = (graph.input(name, 1, TensorProto.INT32) for name in ("last", "total"))
        layout = [last, total, "", "", "", graph.input("bias", 4)]
        states = graph.lookup(model.model.embed_tokens.weight, ids)
        angles, present = _angles(graph, model.model.rotary_emb, positions), []
        for number, layer in enumerate(model.model.layers):
            past = [graph.input(f"past.{index}", 4) for index in (2 * number, 2 * number + 1)]
            states, remembered = _attention(graph, states, layer, angles, *past, *layout)
            states = _feed_forward(graph, states, layer)
            present += remembered
        states = graph.norm(states, model.model.norm)
        chosen = graph.op("Gather", states, wanted, axis=1)
        graph.output("logits", graph.product(chosen, model.lm_head))
        add_heads(graph, graph.op("Slice", states, message, [sys.maxsize], [1]), network)
        for index, value in enumerate(present):
            graph.output(f"present.{index}", value)
    shape = [len(present), config.num_key_value_heads, config.head_dim]
    np.savez(folder / "ids.npz", unspoken=network.unspoken, past_shape=shape)
