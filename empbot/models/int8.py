"""8-bit matrix products for frozen layers, to train LoRA on CPUs that have no bf16.

The stored weights stay as they are: only the arithmetic of a frozen layer changes, and only inside
`int8_matmuls`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

# Without VNNI, x86 adds pairs of u8 x s8 products in 16 bits; 7-bit weights cannot overflow that.
_WEIGHT_MAX = 63
_INPUT_MAX = 127
_INPUT_ZERO = 128
_TINY = 1e-20


def int8_available() -> bool:
    """Whether this CPU and this build of torch have the kernels."""
    vector_unit = torch.backends.cpu.get_cpu_capability()
    return vector_unit in ("AVX2", "AVX512") and hasattr(torch.ops.onednn, "qlinear_pointwise")


def smoothing_for(matrix: Tensor, sample: Tensor) -> Tensor:
    """What to multiply each input channel by, and divide the matrix's column by.

    Transformers have a few huge channels. Moving part of their size into the matrix keeps the
    other channels from rounding to zero (SmoothQuant, Xiao et al. 2023).
    """
    sample = sample / sample.abs().amax(1, keepdim=True).clamp_min(_TINY)
    spread = sample.square().mean(0).sqrt()
    spread = spread.clamp_min(spread.mean() + _TINY)
    return (matrix.square().mean(0).sqrt().clamp_min(_TINY) / spread).sqrt()


def quantised(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """The matrix in whole numbers, and each row's scale."""
    scales = matrix.abs().amax(1).clamp_min(_TINY) / _WEIGHT_MAX
    return (matrix / scales[:, None]).round().to(torch.int8).contiguous(), scales


class _Product:
    """Computes `rows @ matrix.T`, with a scale for each row of either."""

    def __init__(self, matrix: Tensor, sample: Tensor) -> None:
        self.smoothing = smoothing_for(matrix, sample)
        levels, self.scales = quantised(matrix / self.smoothing)
        self.packed = torch.ops.onednn.qlinear_prepack(levels, None)
        self.zeros = torch.zeros(len(matrix), dtype=torch.long)

    def __call__(self, rows: Tensor) -> Tensor:
        rows = rows * self.smoothing
        peak = torch.maximum(rows.amax(1, keepdim=True), rows.amin(1, keepdim=True).neg_())
        scale = peak.clamp_min_(_TINY).div_(_INPUT_MAX)
        levels = rows.mul_(scale.reciprocal()).add_(_INPUT_ZERO + 0.5).to(torch.uint8)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _INPUT_ZERO, self.packed, self.scales, self.zeros,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return product.mul_(scale)


class _Int8Layer:
    def __init__(self, layer: nn.Linear, exact_backward: bool) -> None:
        self.layer, self.exact_backward = layer, exact_backward
        self.products: dict[bool, _Product] = {}

    def multiply(self, values: Tensor, transposed: bool) -> Tensor:
        if transposed and self.exact_backward:
            return values @ self.layer.weight
        rows = values.reshape(-1, values.shape[-1])
        if transposed not in self.products:
            weight = self.layer.weight.detach()
            self.products[transposed] = _Product(weight.T if transposed else weight, rows)
        return self.products[transposed](rows).view(*values.shape[:-1], -1)

    def __call__(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = _Int8Linear.apply(inputs, self)  # type: ignore[no-untyped-call]
        return outputs


class _Int8Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, frozen: _Int8Layer) -> Tensor:
        ctx.frozen = frozen
        outputs = frozen.multiply(inputs, transposed=False)
        return outputs if frozen.layer.bias is None else outputs.add_(frozen.layer.bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.frozen.multiply(gradients[0], transposed=True), None


@contextmanager
def int8_matmuls(model: nn.Module) -> Iterator[None]:
    """Runs the frozen linear layers in 8 bits, forward and backward."""
    layers = {
        name: module
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and not module.weight.requires_grad
    }
    for name, layer in layers.items():
        # Most of a softmax's gradient is tiny values that 8 bits would round away.
        vars(layer)["forward"] = _Int8Layer(layer, exact_backward=name.endswith("lm_head"))
    try:
        yield
    finally:
        for layer in layers.values():
            del vars(layer)["forward"]
