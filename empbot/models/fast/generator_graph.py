"""A T5 `Generator` as two ONNX graphs: one reads a context, and one continues replies to it."""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto

from empbot.models.fast.graph import RUNTIME, Graph, Samples
from empbot.models.fast.heads_graph import add_heads
from empbot.models.generator import Generator

_NEVER = -1e9


def is_supported(config: Any) -> bool:
    return config.model_type == "t5" and config.dense_act_fn in ("relu", "gelu_pytorch_tanh")


def _position_bias(graph: Graph, stack: Any, causal: bool) -> str:
    """`offsets` holds each key's position less each query's."""
    attention = stack.block[0].layer[0].SelfAttention
    reach = attention.relative_attention_max_distance
    table = attention.compute_bias(reach + 1, 2 * reach + 1)[:, :, reach].clone()
    if causal:
        table[:, :, reach + 1 :] = _NEVER
    offsets = graph.input("offsets", 2, TensorProto.INT64)
    clipped = graph.op("Clip", offsets, np.int64(-reach), np.int64(reach))
    return graph.op("Gather", table, graph.op("Add", clipped, np.int64(reach)), axis=2)


def _attend(graph: Graph, attention: Any, outputs: int, *inputs: str) -> list[str]:
    return graph.several(
        "MultiHeadAttention", outputs, *inputs,
        num_heads=attention.n_heads, scale=1.0, domain=RUNTIME,
    )  # fmt: skip


def _self_attention(graph: Graph, states: str, layer: Any, bias: str, *past: str) -> list[str]:
    """The new states and, if it is given the past's keys and values, those up to the present."""
    attention = layer.SelfAttention
    parts = graph.products(
        graph.norm(states, layer.layer_norm), (attention.q, attention.k, attention.v)
    )
    attended, *present = _attend(graph, attention, 1 + len(past), *parts, "", "", bias, *past)
    return [graph.op("Add", states, graph.product(attended, attention.o)), *present]


def _cross_attention(graph: Graph, states: str, layer: Any, *context: str) -> str:
    attention = layer.EncDecAttention
    queries = graph.product(graph.norm(states, layer.layer_norm), attention.q)
    # As one sequence of queries, all the replies share one copy of the context.
    together = graph.op("Reshape", queries, [1, -1, attention.inner_dim])
    attended = _attend(graph, attention, 1, together, *context)[0]
    apart = graph.op("Reshape", attended, graph.op("Shape", queries))
    return graph.op("Add", states, graph.product(apart, attention.o))


def _feed_forward(graph: Graph, states: str, layer: Any, config: Any) -> str:
    dense = layer.DenseReluDense
    ups = (dense.wi_0, dense.wi_1) if config.is_gated_act else (dense.wi,)
    wide, *gates = graph.products(graph.norm(states, layer.layer_norm), ups)
    if config.dense_act_fn == "relu":
        wide = graph.op("Relu", wide)
    else:
        wide = graph.op("FastGelu", wide, domain=RUNTIME)
    for gate in gates:
        wide = graph.op("Mul", wide, gate)
    return graph.op("Add", states, graph.product(wide, dense.wo))


def _write_reader(graph: Graph, network: Generator) -> None:
    stack, config = network.t5.encoder, network.t5.config
    states = graph.lookup(stack.embed_tokens.weight, graph.input("ids", 2, TensorProto.INT64))
    bias = _position_bias(graph, stack, causal=False)
    for block in stack.block:
        states = _self_attention(graph, states, block.layer[0], bias)[0]
        states = _feed_forward(graph, states, block.layer[1], config)
    states = graph.norm(states, stack.final_layer_norm)
    add_heads(graph, states, network)
    attentions = [block.layer[1].EncDecAttention for block in network.t5.decoder.block]
    layers = [layer for attention in attentions for layer in (attention.k, attention.v)]
    for index, rows in enumerate(graph.products(states, layers)):
        by_head = graph.op("Reshape", rows, [1, -1, config.num_heads, config.d_kv])
        graph.output(f"context.{index}", graph.op("Transpose", by_head, perm=[0, 2, 1, 3]))


def _write_writer(graph: Graph, network: Generator) -> None:
    stack, config = network.t5.decoder, network.t5.config
    states = graph.lookup(stack.embed_tokens.weight, graph.input("ids", 2, TensorProto.INT64))
    bias = _position_bias(graph, stack, causal=True)
    present: list[str] = []
    for number, block in enumerate(stack.block):
        past, context = (
            [graph.input(f"{name}.{index}", 4) for index in (2 * number, 2 * number + 1)]
            for name in ("past", "context")
        )
        states, *remembered = _self_attention(graph, states, block.layer[0], bias, *past)
        present += remembered
        states = _cross_attention(graph, states, block.layer[1], *context)
        states = _feed_forward(graph, states, block.layer[2], config)
    gain = config.d_model**-0.5 if config.scale_decoder_outputs else 1.0
    states = graph.norm(states, stack.final_layer_norm, gain)
    graph.output("logits", graph.product(states, network.t5.lm_head))
    for index, value in enumerate(present):
        graph.output(f"present.{index}", value)


def write_generator(network: Generator, samples: Samples, folder: Path) -> None:
    with Graph(folder / "reader.onnx", samples) as graph:
        _write_reader(graph, network)
    with Graph(folder / "writer.onnx", samples) as graph:
        _write_writer(graph, network)
    start = network.t5.config.decoder_start_token_id
    np.savez(folder / "ids.npz", start=start, unspoken=network.unspoken)
