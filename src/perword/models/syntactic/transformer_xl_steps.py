"""Transformer-XL one action at a time."""

from collections.abc import Collection
from typing import cast

import torch
from torch import Tensor, nn

from perword.models.attention_measures import LayerTrace
from perword.models.block import Norm
from perword.models.linear import Linear
from perword.models.request import AttentionQuery
from perword.models.syntactic.layout import NEAREST, farthest
from perword.models.syntactic.memory import AttentionStepper, Choice, Pool, Visible
from perword.models.syntactic.retrieval import attention_entropies
from perword.models.syntactic.softmax import TiedSoftmax
from perword.models.syntactic.sparse import Pattern
from perword.models.syntactic.transformer_xl import Layer, TransformerXL, sinusoids


class _Pattern(Pattern):
    """With each key's relative position, as a place among the scores of all positions."""

    def __init__(self, visible: Visible, heads: int, most: int) -> None:
        super().__init__(visible, heads)
        places = visible.distances.clip(NEAREST, most) - NEAREST
        self.places = int(places.max()) + 1
        self.by_place = self.queries * self.places + places.repeat(heads)


class _Layer:
    def __init__(self, layer: Layer, encodings: Tensor) -> None:
        width, self.heads, scale = encodings.shape[1], layer.heads, layer.scale
        queries, keys, values = layer.qkv.weight.split(width)
        self.queries = Linear(queries * scale, layer.content_bias.flatten() * scale)
        self.keys_and_values = Linear(torch.cat([keys, values]))
        # The queries come scaled, and with u added where positions want v.
        self.position_keys = layer.position_keys(encodings)
        self.position_bias = (layer.position_bias - layer.content_bias) @ self.position_keys * scale
        self.output, self.up, self.down = (
            Linear(dense.weight, dense.bias) for dense in (layer.output, layer.up, layer.down)
        )
        self.attention_norm, self.mlp_norm = _norm(layer.attention_norm), _norm(layer.mlp_norm)
        by_head = layer.output.weight.T.reshape(self.heads, -1, width)
        shares = layer.output.bias.expand(self.heads, 1, width) / self.heads
        self.projection = torch.cat([by_head, shares], dim=1)

    def attend(self, states: Tensor, memory: Tensor, pattern: _Pattern) -> tuple[Tensor, Tensor]:
        """The attention weights, and the states with the attention's output added."""
        queries = self.queries(states).view(len(states), self.heads, -1).transpose(0, 1)
        queries, near = queries.contiguous(), (..., slice(pattern.places))
        by_place = torch.baddbmm(self.position_bias[near], queries, self.position_keys[near])
        scores = by_place.flatten().index_select(0, pattern.by_place)
        weights, mixed = pattern.attend(queries, memory, scores)
        return weights, self.output.plus(mixed, states)

    def feed_forward(self, totals: Tensor) -> Tensor:
        states = self.attention_norm(totals)
        return self.mlp_norm(self.down.plus(self.up(states, "gelu"), states))


def _norm(norm: nn.LayerNorm) -> Norm:
    return Norm(norm.weight, norm.bias, norm.eps, centred=True)


class TransformerXLStepper(AttentionStepper):
    softmax: TiedSoftmax

    def __init__(self, network: TransformerXL) -> None:
        self.config, self.embedding = network.config, network.embedding.weight
        self.device = self.embedding.device
        encodings = sinusoids(farthest(self.config), self.config.width).to(self.device)
        self.layers = [_Layer(cast(Layer, layer), encodings) for layer in network.layers]
        self.softmax = TiedSoftmax(self.embedding, network.output_bias)

    def read(
        self,
        pool: Pool,
        actions: Tensor,
        stacks: Visible,
        asked: Collection[AttentionQuery],
        predicts: bool = True,
    ) -> tuple[Tensor, dict[AttentionQuery, Tensor]]:
        pattern = _Pattern(stacks, self.config.heads, farthest(self.config))
        states = self.embedding.index_select(0, actions)
        found: dict[AttentionQuery, Tensor] = {}
        for number, layer in enumerate(self.layers):
            planes = slice(2 * number, 2 * number + 2)
            new = layer.keys_and_values(states).view(len(states), 2, -1).transpose(0, 1)
            pool.newest(len(states))[planes] = new
            if not predicts and layer is self.layers[-1]:
                break
            weights, totals = layer.attend(states, pool.values[planes], pattern)
            if here := [query for query in asked if query.layer == number]:
                values = pool.values[planes][1].unflatten(1, (layer.heads, -1))
                trace = LayerTrace(values, states, totals, layer.attention_norm, layer.projection)
                found |= attention_entropies(trace, weights, stacks, here)
            states = layer.feed_forward(totals)
        return states, found

    def predict(self, states: Tensor, choice: Choice) -> Tensor:
        config = self.config
        openers = torch.arange(config.subwords, config.first_closer, device=self.device)
        closers = config.first_closer + choice.phrases
        actions = torch.column_stack([openers.expand(len(states), -1), closers, choice.subwords])
        return self.softmax(states, actions)
