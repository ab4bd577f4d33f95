"""A decoder's parts, built from a checkpoint's weights in one layout for every family."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from perword.models.block import Block, Norm
from perword.models.distribution import BITS_PER_NAT, Vocabulary
from perword.models.families import Shape
from perword.models.linear import Linear
from perword.models.request import Integers


class Parts:
    """Builds each part when asked, on one device. If `trainable`, gradients reach the weights."""

    def __init__(
        self,
        weights: Mapping[str, Tensor],
        shape: Shape,
        device: torch.device,
        dtype: torch.dtype,
        trainable: bool = False,
    ) -> None:
        self.weights, self.shape, self.device, self.dtype = weights, shape, device, dtype
        self.trainable = trainable

    def _name(self, role: str, layer: int | None) -> str:
        names = self.shape.names
        return names[role] if layer is None else f"{names['block']}.{layer}.{names[role]}"

    def names(self) -> dict[str, str]:
        """The role of each tensor that is used, by its name."""
        outside = ("embedding", "positions", "final_norm", "project_in", "project_out", "head")
        return {
            name: role
            for role in self.shape.names
            for layer in ([None] if role in outside else range(self.shape.layers))
            for name in (f"{self._name(role, layer)}.{part}" for part in ("weight", "bias"))
            if name in self.weights
        }

    def tensors(self, role: str, layer: int | None = None) -> tuple[Tensor, Tensor]:
        """A part's weight, as stored but with outputs first, and its bias, in float32."""
        name = self._name(role, layer)
        weight = self.weights[f"{name}.weight"]
        if self.shape.transposed and layer is not None and weight.ndim == 2:
            weight = weight.T
        has_bias = f"{name}.bias" in self.weights
        bias = self.weights[f"{name}.bias"] if has_bias else weight.new_zeros(len(weight))
        return weight, bias.to(torch.float32, copy=True)

    def sizes(self) -> list[int]:
        """The bytes that each block takes up on its device, and then the output layer.

        The first block's include the embeddings.
        """
        prefix = f"{self.shape.names['block']}.0."
        names = [n for n in self.weights if n.startswith(prefix) and n.endswith(".weight")]
        block = sum(self.weights[name].numel() for name in names) * self.dtype.itemsize
        embedding = self.tensors("embedding")[0]
        head = embedding.numel() * torch.float32.itemsize
        return [block + embedding.nbytes, *[block] * (self.shape.layers - 1), head]

    def dense(self, weight: Tensor, bias: Tensor, dtype: torch.dtype | None = None) -> Linear:
        weight, dtype = weight.to(self.device), dtype or self.dtype
        if self.trainable:
            return Linear(weight.to(dtype), bias, pack=False)
        return Linear(weight.to(dtype), bias.to(self.device) if bias.any() else None)

    def linear(self, role: str, layer: int | None = None) -> Linear | None:
        return self.dense(*self.tensors(role, layer)) if role in self.shape.names else None

    def norm(self, role: str, layer: int | None = None) -> Norm:
        gain, shift = (
            t.to(self.device, torch.float32, copy=True) for t in self.tensors(role, layer)
        )
        return Norm(gain, shift, self.shape.epsilon, centred=not self.shape.rms_norm)

    def output_layer(
        self,
    ) -> Callable[[Integers | Tensor | slice], tuple[Tensor, Tensor]]:
        """Gives the weights and biases of any part of the vocabulary, in float32."""
        has_own = f"{self._name('head', None)}.weight" in self.weights
        weight, bias = self.tensors("head" if has_own or not self.shape.tied else "embedding")
        weight, bias = weight.to(self.device), bias.to(self.device)
        # Softmax ignores what all logits share. Near 1,000 in Pythia, it would cost three digits.
        shared = weight[:: 1 + len(weight) // 1000].float().mean(0)
        return lambda ids: (weight[ids] - shared, bias[ids])

    def head(self, vocabulary: Vocabulary) -> list[Linear]:
        """The output layer, to base 2: a layer for each block of the vocabulary."""
        return [
            self.dense(weight.mul_(BITS_PER_NAT), bias * BITS_PER_NAT, torch.float32)
            for weight, bias in map(self.output_layer(), vocabulary.blocks)
        ]

    def block(self, layer: int) -> Block:
        attention_norm = self.norm("attention_norm", layer)
        shared_norm = "mlp_norm" not in self.shape.names
        return Block(
            self.shape,
            attention_norm,
            self.dense(*self._qkv(layer)),
            self.dense(*self.tensors("output", layer)),
            attention_norm if shared_norm else self.norm("mlp_norm", layer),
            self.linear("gate", layer),
            self.dense(*self.tensors("up", layer)),
            self.dense(*self.tensors("down", layer)),
        )

    def _qkv(self, layer: int) -> tuple[Tensor, Tensor]:
        shape = self.shape
        if "qkv" in shape.names:
            weight, bias = self.tensors("qkv", layer)
            weight, bias = weight.to(self.device), bias.to(self.device)
        else:
            parts = [self.tensors(role, layer) for role in ("query", "key", "value")]
            weight, bias = (
                torch.cat([tensor.to(self.device) for tensor in tensors])
                for tensors in zip(*parts, strict=True)
            )
        order = torch.arange(len(weight), device=self.device).view(-1, shape.head_width)
        if shape.qkv_by_head:
            order = order.unflatten(0, (-1, 3)).transpose(0, 1).flatten(0, 1)
        if shape.rotary and not shape.rotary.interleaved:
            turned = order[: shape.heads + shape.key_heads, : shape.rotary.width]
            turned.copy_(turned.unflatten(1, (2, -1)).mT.flatten(1).clone())
        if shape.qkv_by_head or shape.rotary:
            weight, bias = weight[order.flatten()], bias[order.flatten()]
        # What all keys share cannot change the attention, but Pythia's key biases are so large
        # that they swamp its scores in float32. Only the rotated features need theirs.
        key_bias = bias.view(-1, shape.head_width)[shape.heads : shape.heads + shape.key_heads]
        key_bias[:, shape.rotary.width if shape.rotary else 0 :] = 0
        return weight, bias

    def projection_by_head(self, layer: int) -> Tensor:
        """(heads, head width + 1, width): each head's output matrix, then its share of the bias."""
        weight, bias = self.tensors("output", layer)
        heads = self.shape.heads
        matrices = weight.float().T.unflatten(0, (heads, -1))
        return torch.cat([matrices, (bias / heads).expand(heads, 1, -1)], dim=1).to(self.device)
