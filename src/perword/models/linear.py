"""Matrix multiplication, where nearly all of scoring's time goes."""

import functools
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from perword.models.families import Activation
from perword.models.kernels import get_cpu_kernel
from perword.notes import note

_ACTIVATIONS: dict[Activation, tuple[Callable[[Tensor], Tensor], str, str]] = {
    # As a function, then by oneDNN's name and algorithm.
    "gelu": (F.gelu, "gelu", "none"),
    "gelu_tanh": (functools.partial(F.gelu, approximate="tanh"), "gelu", "tanh"),
    "relu": (F.relu, "relu", ""),
    "silu": (F.silu, "swish", ""),
}


class Linear:
    """A dense layer from float32 to float32, (rows, inputs) to (rows, outputs).

    With oneDNN, the weights are packed once, and the operation that follows is fused in.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None, pack: bool | None = None):
        self.bias = bias
        if pack is None:
            pack = weight.is_cpu and weight.dtype == torch.float32 and uses_onednn()
        self.packed = pack
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight, 512) if pack else weight

    def __call__(self, inputs: Tensor, activation: Activation | None = None) -> Tensor:
        function, name, algorithm = _ACTIVATIONS[activation] if activation else (None, "none", "")
        if self.packed:
            return torch.ops.mkldnn._linear_pointwise(
                inputs, self.weight, self.bias, name, [], algorithm
            )
        outputs = self._project(inputs)
        return function(outputs) if function else outputs

    def plus(self, inputs: Tensor, other: Tensor) -> Tensor:
        return self._fused(inputs, other, "add") if self.packed else self(inputs).add_(other)

    def times(self, inputs: Tensor, other: Tensor) -> Tensor:
        return self._fused(inputs, other, "mul") if self.packed else self(inputs).mul_(other)

    def _project(self, inputs: Tensor) -> Tensor:
        if self.weight.dtype == torch.float32:
            return F.linear(inputs, self.weight, self.bias)
        outputs = F.linear(inputs.to(self.weight.dtype), self.weight).float()
        return outputs if self.bias is None else outputs.add_(self.bias)

    def _fused(self, inputs: Tensor, other: Tensor, operation: str) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.binary(
            inputs, other, self.weight, self.bias, operation
        )


def onednn_product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right.T`, for matrices that are used only once."""
    return torch.ops.mkldnn._linear_pointwise.default(left, right, None, "none", [], "")


def _onednn_agrees() -> bool:
    """Its operators are private to PyTorch, so that any release or build may change them."""
    weight, inputs, other = torch.randn(3, 32, 32, generator=torch.Generator().manual_seed(0)) / 2

    def results(layer: Linear, product: Tensor) -> Tensor:
        activated = [layer(inputs, activation) for activation in (None, *_ACTIVATIONS)]
        fused = [layer.plus(inputs, other), layer.times(inputs, other)]
        return torch.stack([*activated, *fused, product])

    packed = results(Linear(weight, other[0], pack=True), onednn_product(inputs, other.T))
    plain = results(Linear(weight, other[0], pack=False), inputs @ other)
    return torch.allclose(packed, plain, atol=1e-4)


@functools.cache
def _is_onednn_available() -> bool:
    try:
        return _onednn_agrees()
    except (AttributeError, RuntimeError):  # This build of PyTorch has no oneDNN.
        return False


def uses_onednn() -> bool:
    if (is_chosen := get_cpu_kernel() == "onednn") and not _is_onednn_available():
        note("oneDNN is not usable in this build of PyTorch, so its default kernel was used.")
    return is_chosen and _is_onednn_available()
