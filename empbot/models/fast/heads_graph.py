"""A generator's sentiment and emotion heads, as outputs of its graph."""

from typing import Any

import torch

from empbot.models.fast.graph import Graph
from empbot.models.generator import Generator


def add_heads(graph: Graph, states: str, network: Generator) -> None:
    """`states` are those that show how the user feels."""
    first: Any = network.projection[0]
    mean = graph.op("ReduceMean", states, [1], keepdims=0)
    unit = graph.op("LayerNormalization", mean, torch.ones(first.in_features))
    vector = graph.op("Gelu", graph.exact(unit, first))
    graph.output("polarity", graph.op("Softmax", graph.exact(vector, network.polarity)))
    if network.prompts.settings.emotions:
        graph.output("emotion", graph.exact(vector, network.emotion_head))
