"""A pretrained decoder with brackets added, over whole sentences, as it is fine-tuned."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from perword.models.body import Body
from perword.models.layers import Parts
from perword.models.request import Integers
from perword.models.syntactic.config import Config
from perword.models.syntactic.layout import NO_TARGET, Layout
from perword.models.syntactic.packing import Packing, some_rows

BRACKETS, MOVES, MOVE_BIAS = "brackets.weight", "moves.weight", "moves.bias"
_FIXED = ("embedding", "head")


def fits(weights: Mapping[str, Tensor], config: Config) -> bool:
    """Whether saved weights have a row for each of the configuration's subwords and moves."""
    assert config.base
    labels = len(config.labels)
    rows = {f"{config.base.shape.names['embedding']}.weight": config.subwords}
    if labels:
        rows |= {BRACKETS: 2 * labels, MOVES: labels + 2, MOVE_BIAS: labels + 2}
    has_brackets = BRACKETS in weights
    return has_brackets == bool(labels) and all(len(weights[n]) == size for n, size in rows.items())


def enter(
    body: Body, weights: Mapping[str, Tensor], actions: Tensor, places: Tensor
) -> tuple[Tensor, Tensor | None]:
    """As `Body.enter`, for subwords and brackets."""
    subwords = len(body.embedding)
    embedded = body.embedding.index_select(0, actions.clamp(max=subwords - 1)).float()
    if BRACKETS in weights:
        brackets = F.embedding((actions - subwords).clamp_(min=0), weights[BRACKETS])
        embedded = torch.where((actions >= subwords)[:, None], brackets.float(), embedded)
    return body.enter(embedded, places.clamp(max=body.shape.positions - 1))


def for_each_head(vectors: Tensor, heads: int) -> Tensor:
    """Keys or values, (rows, key heads, head width), repeated for the heads that share them."""
    shared = heads // vectors.shape[1]
    return vectors if shared == 1 else vectors.repeat_interleave(shared, dim=1)


class FineTuned(nn.Module):
    """One softmax chooses the move, and the pretrained one then gives the subword of a shift.

    The subwords' vectors stay fixed, so words that the trees lack keep their meaning.
    """

    def __init__(self, config: Config, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        assert config.base
        self.config, self.shape = config, config.base.shape
        parts = Parts(weights, self.shape, torch.device("cpu"), torch.float32)
        roles = parts.names()
        self.fixed = {name: weights[name] for name, role in roles.items() if role in _FIXED}
        self.names = [name for name in roles if name not in self.fixed]
        self.learned = nn.ParameterList(weights[n].to(torch.float32, copy=True) for n in self.names)
        self.units: dict[str, Tensor] = {}
        if config.labels:
            self._add_brackets(parts.tensors("embedding")[0])
        self.output = parts.output_layer()(slice(None))

    def weights(self) -> dict[str, Tensor]:
        learned: dict[str, Tensor] = dict(zip(self.names, self.learned, strict=True))
        added = {
            name: learned[name].float() * unit.to(learned[name].device)
            for name, unit in self.units.items()
        }
        return self.fixed | learned | added

    def _add_brackets(self, embedding: Tensor) -> None:
        """Brackets are drawn to lie among the subwords, and all moves start equally likely.

        New weights have far to go at a rate that suits the old ones, so they are learned in larger
        units. Those of the moves even out the final states' features, a few of which are huge.
        """
        labels, (spread, mean) = len(self.config.labels), torch.std_mean(embedding.float(), dim=0)
        sample = np.linspace(0, len(embedding) - 1, 256).astype(np.int64).reshape(8, -1)
        states, targets = self._states(list(sample), self.weights())
        sizes = states.detach()[targets != NO_TARGET].square().mean(0).sqrt()
        for name, start, unit in (
            (BRACKETS, mean + spread * torch.randn(2 * labels, len(mean)), 100 * spread.mean()),
            (MOVES, torch.zeros(labels + 2, len(mean)), 3 / sizes.clamp(min=sizes.median())),
            (MOVE_BIAS, torch.zeros(labels + 2), torch.tensor(100.0)),
        ):
            self.names.append(name)
            self.learned.append(start / unit)
            self.units[name] = unit

    def forward(
        self, sequences: Sequence[Integers], noise: torch.Generator | None = None
    ) -> Tensor:
        """Minus the natural log probability of each action, in order. There is no dropout."""
        like = self.learned[0]
        self.output = (self.output[0].to(like), self.output[1].to(like))
        self.fixed, self.units = (
            {name: tensor.to(like.device) for name, tensor in tensors.items()}
            for tensors in (self.fixed, self.units)
        )
        weights = self.weights()
        states, targets = self._states(sequences, weights)
        return self._losses(states, targets, weights)[targets != NO_TARGET]

    def _states(
        self, sequences: Sequence[Integers], weights: dict[str, Tensor]
    ) -> tuple[Tensor, Tensor]:
        """The final state and the target of each position."""
        config, like = self.config, self.learned[0]
        layout = Layout(sequences, config, like.device)
        packing = Packing(layout.real, config.heads)
        inputs, targets, places = (
            column.take(packing.slots) for column in (layout.inputs, layout.targets, layout.depths)
        )
        parts = Parts(weights, self.shape, like.device, like.dtype, trainable=True)
        body = Body([parts] * config.layers)
        stream, turns = enter(body, weights, inputs, places)
        mask = stream.new_zeros(()).where(layout.visible(), -torch.inf)
        for block in body.blocks:
            normed, *projected = block.project(stream, turns)
            qkv = torch.cat([for_each_head(part, config.heads) for part in projected], dim=1)
            queries, keys, values = packing.by_sentence(qkv)
            mixed = F.scaled_dot_product_attention(
                queries, keys, values, mask[None], scale=self.shape.attention_scale
            )
            stream = block.finish(stream, normed, packing.by_row(mixed))[1]
        return body.leave(stream), targets

    def _losses(self, states: Tensor, targets: Tensor, weights: dict[str, Tensor]) -> Tensor:
        config, shifts = self.config, (targets != NO_TARGET) & (targets < self.config.subwords)
        rows, count = some_rows(shifts)
        logits = F.linear(states.index_select(0, rows).to(self.output[0].dtype), *self.output)
        of_words = F.cross_entropy(
            logits, targets[rows].clamp(0, config.subwords - 1), reduction="none"
        )
        losses = states.new_zeros(len(states)).index_copy(0, rows[:count], of_words[:count].float())
        if not config.labels:
            return losses
        close, shift = len(config.labels), len(config.labels) + 1
        moves = torch.where(shifts, shift, (targets - config.subwords).clamp(0, close))
        logits = F.linear(states, weights[MOVES], weights[MOVE_BIAS])
        return losses + F.cross_entropy(logits, moves, reduction="none")
