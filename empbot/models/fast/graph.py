"""Writes an ONNX graph node by node, with 8-bit linear layers.

An exporter's graph, quantised afterwards, has one scale for a whole batch, so a row's result would
depend on its neighbours. Here each token has its own.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from empbot.models.int8 import quantised, smoothing_for

Samples = Mapping[nn.Module, list[Tensor]]
"""For each linear layer, rows that it has been given."""

RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own fused operators."""
_OPSET, _IR_VERSION = 23, 11
_INPUT_MAX, _INPUT_ZERO = 127, np.uint8(128)


@contextmanager
def sampled_inputs(model: nn.Module) -> Iterator[Samples]:
    samples: dict[nn.Module, list[Tensor]] = defaultdict(list)
    hooks = [
        module.register_forward_pre_hook(
            lambda layer, inputs: samples[layer].append(inputs[0].flatten(0, -2))
        )
        for module in model.modules()
        if isinstance(module, nn.Linear)
    ]
    yield samples
    for hook in hooks:
        hook.remove()


def _plain(layer: Any) -> nn.Linear:
    """An adapter has been merged into the layer that it wraps."""
    plain: nn.Linear = getattr(layer, "base_layer", layer)
    return plain


class Graph:
    def __init__(self, samples: Samples) -> None:
        self._samples, self._numbers = samples, count()
        self._graph = helper.make_graph([], "empbot", [], [])

    def _name(self, given: Any) -> str:
        """A value's name, or that of a new constant. A list is of whole numbers."""
        if isinstance(given, str):
            return given
        if isinstance(given, Tensor):
            given = given.detach().contiguous().numpy()
        array = np.asarray(given, np.int64 if isinstance(given, list) else None)
        name = f"c{next(self._numbers)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def input(self, name: str, rank: int, kind: int = TensorProto.FLOAT) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, [None] * rank))
        return name

    def output(self, name: str, value: str) -> None:
        # Renamed in place, since an Identity node would copy it.
        for node in self._graph.node:
            for names in (node.input, node.output):
                names[:] = [name if each == value else each for each in names]
        self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def several(self, kind: str, outputs: int, *inputs: Any, **attributes: Any) -> list[str]:
        names = [f"v{next(self._numbers)}" for _ in range(outputs)]
        self._graph.node.append(
            helper.make_node(kind, [*map(self._name, inputs)], names, **attributes)
        )
        return names

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(kind, 1, *inputs, **attributes)[0]

    def lookup(self, table: Tensor, ids: str) -> str:
        return self.op("Cast", self.op("Gather", table.half(), ids), to=TensorProto.FLOAT)

    def exact(self, rows: str, layer: Any) -> str:
        """A small linear layer in full precision, with its bias."""
        return self.op("Add", self.op("MatMul", rows, layer.weight.T), layer.bias)

    def products(self, rows: str, layers: Sequence[Any]) -> list[str]:
        """Linear layers that share an input, in 8 bits and without their biases."""
        weights = [_plain(layer).weight for layer in layers]
        smoothing = smoothing_for(torch.cat(weights), torch.cat(self._samples[_plain(layers[0])]))
        smoothed = self.op("Mul", rows, smoothing)
        peaks = self.op("ReduceMax", self.op("Abs", smoothed), [-1])
        step = np.float32(1 / _INPUT_MAX)
        # A row of zeros divides to NaN, which becomes some whole number, and that times its peak 0.
        levels = self.op("QuantizeLinear", self.op("Div", smoothed, peaks), step, _INPUT_ZERO)
        results = []
        for weight in weights:
            matrix, scales = quantised(weight / smoothing)
            product = self.op(
                "MatMulIntegerToFloat", levels, matrix.T, step, scales, _INPUT_ZERO, domain=RUNTIME
            )
            results.append(self.op("Mul", product, peaks))
        return results

    def product(self, rows: str, layer: Any) -> str:
        return self.products(rows, [layer])[0]

    def save(self, path: Path) -> None:
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(RUNTIME, 1)]
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=_IR_VERSION)
        # Weights in a file of their own are mapped, not parsed, and may pass 2 GB.
        onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")
