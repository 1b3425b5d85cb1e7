"""Writes an ONNX graph node by node, with 8-bit linear layers.

An exporter's graph, quantised afterwards, has one scale for a whole batch, so a row's result would
depend on its neighbours. Here each token has its own.
"""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnx.external_data_helper import set_external_data
from scipy.linalg import hadamard
from torch import Tensor, nn

from empbot.models.int8 import quantised, smoothing_for

Samples = Mapping[nn.Module, list[Tensor]]
"""For each linear layer, rows that it has been given."""

RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own fused operators."""
_OPSET, _IR_VERSION = 23, 11
_INPUT_MAX, _INPUT_ZERO = 127, np.uint8(128)
_PAGE = 4096
_ROTATED_TOGETHER = 128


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
    """The layer that an adapter wraps."""
    plain: nn.Linear = getattr(layer, "base_layer", layer)
    return plain


def _merged(layer: Any) -> Tensor:
    """In fp32, since a small adapter would be rounded away in bf16."""
    weight = _plain(layer).weight.float()
    is_whole = getattr(layer, "merged", True)
    return weight if is_whole else weight + layer.get_delta_weight(*layer.active_adapters)


class Graph:
    """Saved when its `with` block ends. Weights go to their file at once, to spare memory."""

    def __init__(self, path: Path, samples: Samples | None = None) -> None:
        self._path, self._samples, self._numbers = path, samples, count()
        self._graph = helper.make_graph([], "empbot", [], [])

    def __enter__(self) -> Self:
        # Weights in a file of their own are mapped, not parsed, and may pass 2 GB.
        self._weights = self._path.with_suffix(".weights").open("wb")
        return self

    def __exit__(self, *_: object) -> None:
        self._weights.close()
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(RUNTIME, 1)]
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=_IR_VERSION)
        onnx.save(model, self._path)

    def _name(self, given: Any) -> str:
        """A value's name, or that of a new constant. A list is of whole numbers."""
        if isinstance(given, str):
            return given
        if isinstance(given, Tensor):
            given = given.detach().contiguous().numpy()
        array = np.asarray(given, np.int64 if isinstance(given, list) else None)
        name = f"c{next(self._numbers)}"
        tensor = numpy_helper.from_array(array, name)
        if array.nbytes >= _PAGE:
            offset = self._weights.seek(-self._weights.tell() % _PAGE, os.SEEK_CUR)
            size = self._weights.write(tensor.raw_data)
            set_external_data(tensor, Path(self._weights.name).name, offset, size)
            tensor.ClearField("raw_data")
        self._graph.initializer.append(tensor)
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

    def norm(self, rows: str, layer: Any, gain: float = 1.0) -> str:
        weight = layer.weight.float() * gain
        return self.op("RMSNormalization", rows, weight, epsilon=layer.variance_epsilon)

    def _rotated(self, rows: str, weights: list[Tensor]) -> tuple[str, list[Tensor]]:
        """Spreads each huge channel over its neighbours (QuaRot, Ashkboos et al. 2024)."""
        width = weights[0].shape[1]
        size = math.gcd(width, _ROTATED_TOGETHER)
        rotation = torch.tensor(hadamard(size) / math.sqrt(size), dtype=torch.float32)
        blocks = self.op("MatMul", self.op("Reshape", rows, [-1, size]), rotation)
        turned = [(weight.reshape(-1, size) @ rotation).view_as(weight) for weight in weights]
        return self.op("Reshape", blocks, [1, -1, width]), turned

    def _evened(self, rows: str, layers: Sequence[Any]) -> tuple[str, list[Tensor]]:
        """An input and matrices with the same product, and no channel that dwarfs the rest."""
        weights = [*map(_merged, layers)]
        if self._samples is None:
            return self._rotated(rows, weights)
        smoothing = smoothing_for(torch.cat(weights), torch.cat(self._samples[_plain(layers[0])]))
        return self.op("Mul", rows, smoothing), [weight / smoothing for weight in weights]

    def products(self, rows: str, layers: Sequence[Any]) -> list[str]:
        """Linear layers that share an input, in 8 bits and without their biases."""
        evened, weights = self._evened(rows, layers)
        peaks = self.op("ReduceMax", self.op("Abs", evened), [-1])
        step = np.float32(1 / _INPUT_MAX)
        # A row of zeros divides to NaN, which becomes some whole number, and that times its peak 0.
        levels = self.op("QuantizeLinear", self.op("Div", evened, peaks), step, _INPUT_ZERO)
        results = []
        for weight in weights:
            matrix, scales = quantised(weight)
            product = self.op(
                "MatMulIntegerToFloat", levels, matrix.T, step, scales, _INPUT_ZERO, domain=RUNTIME
            )
            results.append(self.op("Mul", product, peaks))
        return results

    def product(self, rows: str, layer: Any) -> str:
        return self.products(rows, [layer])[0]
