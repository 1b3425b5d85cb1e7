"""A `HeadedEncoder` as an ONNX graph. It takes windows of equal length, so it needs no mask."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto

from empbot.models.encoder import HeadedEncoder
from empbot.models.fast.graph import RUNTIME, Graph, Samples
from empbot.models.windows import AGREEMENT_GAIN


def is_supported(config: Any) -> bool:
    return (
        config.model_type in ("bert", "roberta", "xlm-roberta")
        and config.hidden_act == "gelu"
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
    )


def _add_and_norm(graph: Graph, rows: str, skip: str, norm: Any, *bias: torch.Tensor) -> str:
    return graph.op(
        "SkipLayerNormalization", rows, skip, norm.weight, norm.bias, *bias,
        epsilon=norm.eps, domain=RUNTIME,
    )  # fmt: skip


def _embedded(graph: Graph, embeddings: Any) -> str:
    first = getattr(embeddings, "padding_idx", -1) + 1  # RoBERTa counts from after its padding id.
    places = embeddings.position_embeddings.weight[first:]
    places = places + embeddings.token_type_embeddings.weight[0]
    ids = graph.input("input_ids", 2, TensorProto.INT64)
    used = graph.op("Slice", places, [0], graph.op("Shape", ids, start=1))
    words = graph.lookup(embeddings.word_embeddings.weight, ids)
    return _add_and_norm(graph, words, used, embeddings.LayerNorm)


def _layer(graph: Graph, states: str, layer: Any) -> str:
    attention, mixing = layer.attention.self, layer.attention.output
    parts = (attention.query, attention.key, attention.value)
    attended = graph.op(
        "MultiHeadAttention", *graph.products(states, parts), torch.cat([p.bias for p in parts]),
        num_heads=attention.num_attention_heads, domain=RUNTIME,
    )  # fmt: skip
    mixed = graph.product(attended, mixing.dense)
    states = _add_and_norm(graph, mixed, states, mixing.LayerNorm, mixing.dense.bias)
    up, down = layer.intermediate.dense, layer.output.dense
    wide = graph.op("BiasGelu", graph.product(states, up), up.bias, domain=RUNTIME)
    return _add_and_norm(
        graph, graph.product(wide, down), states, layer.output.LayerNorm, down.bias
    )


def _pooled(graph: Graph, states: str) -> str:
    """`shares` holds each token's share of the context's mean, and of the reply's."""
    means = graph.op("MatMul", graph.input("shares", 3), states)
    tamed = graph.op("Tanh", graph.op("Mul", means, np.float32(AGREEMENT_GAIN)))
    return graph.op(
        "Flatten", graph.op("Concat", means, graph.op("ReduceProd", tamed, [1]), axis=1)
    )


def write_encoder(network: HeadedEncoder, samples: Samples, folder: Path) -> None:
    with Graph(folder / "encoder.onnx", samples) as graph:
        states = _embedded(graph, network.encoder.embeddings)
        for layer in network.encoder.encoder.layer:
            states = _layer(graph, states, layer)
        pooled = _pooled(graph, states)
        for name, head in network.settings.heads.items():
            source = states if head.kind == "tokens" else pooled
            graph.output(f"head.{name}", graph.exact(source, network.heads[name]))
