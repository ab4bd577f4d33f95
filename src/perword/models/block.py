"""One layer of a decoder, wired as its family wires it."""

import dataclasses
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from perword.models.families import Shape
from perword.models.linear import Linear


@dataclass(frozen=True)
class Norm:
    """LayerNorm or RMSNorm: `linear_part(x) / spread(x) + shift`."""

    gain: Tensor
    shift: Tensor
    epsilon: float
    centred: bool

    def __call__(self, inputs: Tensor) -> Tensor:
        if self.centred:
            return F.layer_norm(inputs, self.gain.shape, self.gain, self.shift, self.epsilon)
        return inputs * self.spread(inputs).reciprocal()[:, None] * self.gain

    def to(self, device: torch.device) -> "Norm":
        return dataclasses.replace(self, gain=self.gain.to(device), shift=self.shift.to(device))

    def linear_part(self, inputs: Tensor) -> Tensor:
        return self._centre(inputs) * self.gain

    def spread(self, inputs: Tensor) -> Tensor:
        length = torch.linalg.vector_norm(self._centre(inputs), dim=-1)
        return length.square().div_(len(self.gain)).add_(self.epsilon).sqrt_()

    def _centre(self, inputs: Tensor) -> Tensor:
        return inputs - inputs.mean(-1, keepdim=True) if self.centred else inputs


@dataclass(frozen=True)
class Block:
    """All of a layer but the attention itself, which depends on what each position may see."""

    shape: Shape
    attention_norm: Norm
    qkv: Linear
    """Gives queries, then keys, then values. Rotary features come in adjacent pairs."""
    output: Linear
    mlp_norm: Norm
    gate: Linear | None
    up: Linear
    down: Linear

    def project(self, inputs: Tensor, turns: Tensor | None) -> tuple[Tensor, ...]:
        """The normalised inputs, then queries, keys and values, each (rows, heads, head width)."""
        shape = self.shape
        normed = inputs if shape.wiring == "post_norm" else self.attention_norm(inputs)
        projected = self.qkv(normed).unflatten(1, (-1, shape.head_width))
        if turns is not None:
            turned = projected[:, : shape.heads + shape.key_heads, : 2 * turns.shape[-1]]
            torch.view_as_complex(turned.unflatten(-1, (-1, 2))).mul_(turns)
        return normed, *projected.split([shape.heads, shape.key_heads, shape.key_heads], dim=1)

    def finish(self, inputs: Tensor, normed: Tensor, mixed: Tensor) -> tuple[Tensor, Tensor]:
        """The first normalised sum that holds the attention's output, and the block's output."""
        attended = self.output.plus(mixed, inputs)
        if self.shape.wiring == "pre_norm":
            return attended, self._feed_forward(self.mlp_norm(attended), attended)
        if self.shape.wiring == "post_norm":
            fed = self.attention_norm(attended)
            return attended, self.mlp_norm(self._feed_forward(fed, fed))
        fed = normed if self.mlp_norm is self.attention_norm else self.mlp_norm(inputs)
        outputs = self._feed_forward(fed, attended)
        return outputs, outputs

    def _feed_forward(self, fed: Tensor, residual: Tensor) -> Tensor:
        activation = self.shape.activation
        if self.gate:
            return self.down.plus(self.up.times(fed, self.gate(fed, activation)), residual)
        return self.down.plus(self.up(fed, activation), residual)
