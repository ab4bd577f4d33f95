"""A decoder between its vocabularies: from embedded subwords to the states that predict."""

import functools
import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from perword.models import heap
from perword.models.attention_measures import LayerTrace
from perword.models.block import Block, Norm
from perword.models.families import Rotary
from perword.models.layers import Parts


class Body:
    """`parts` builds each block, and then what follows them."""

    def __init__(self, parts: Sequence[Parts]) -> None:
        first, last = parts[0], parts[-1]
        self.shape, self.device = first.shape, first.device
        self.blocks: list[Block] = []
        for layer in range(self.shape.layers):
            self.blocks.append(parts[layer].block(layer))
            if not first.trainable:
                heap.release(slack=0)
        # On a CPU, embeddings stay mapped from the file, and only the rows in use are read.
        self.embedding = first.tensors("embedding")[0].to(self.device)
        self.position_table = (
            _compute_rotary_frequencies(self.shape.rotary)
            if self.shape.rotary
            else first.tensors("positions")[0]
        ).to(self.device)
        """The rotary frequencies, or else the embeddings of the positions."""
        self.final_norm = last.norm("final_norm") if "final_norm" in self.shape.names else None
        self.project_in, self.project_out = first.linear("project_in"), last.linear("project_out")
        self._projection_by_head = functools.cache(lambda i: parts[i].projection_by_head(i))

    def enter(self, embedded: Tensor, positions: Tensor) -> tuple[Tensor, Tensor | None]:
        """The first block's inputs, and the turns of a rotary model's queries and keys.

        The turns are complex numbers, one for each pair of features: (positions, 1, pairs).
        """
        stream = embedded.float()
        if self.project_in:
            stream = self.project_in(stream)
        if self.shape.rotary:
            angles = positions.float()[:, None, None] * self.position_table
            return stream, torch.complex(angles.cos(), angles.sin())
        # Unlike that of indexing, this gradient is deterministic on every device.
        rows = F.embedding(positions + self.shape.first_position, self.position_table)
        return stream + rows.float(), None

    def leave(self, stream: Tensor) -> Tensor:
        states = self.final_norm(stream) if self.final_norm else stream
        return self.project_out(states) if self.project_out else states

    def trace(self, layer: int, values: Tensor, inputs: Tensor, totals: Tensor) -> LayerTrace:
        norm = self._norm_after_attention(layer).to(inputs.device)
        return LayerTrace(values, inputs, totals, norm, self._projection_by_head(layer))

    def _norm_after_attention(self, layer: int) -> Norm:
        if self.shape.wiring == "pre_norm":
            return self.blocks[layer].mlp_norm
        if self.shape.wiring == "post_norm":
            return self.blocks[layer].attention_norm
        if layer + 1 < len(self.blocks):
            return self.blocks[layer + 1].attention_norm
        assert self.final_norm
        return self.final_norm


def _compute_rotary_frequencies(rotary: Rotary) -> Tensor:
    """Return the angle per position of each pair of features, shape (width / 2,)."""
    frequency = 1 / rotary.base ** (torch.arange(0, rotary.width, 2).float() / rotary.width)
    if scaling := rotary.llama3:
        # Slow rotations are slowed further, fast ones kept, and those between blended.
        turns = scaling["original_max_position_embeddings"] * frequency / (2 * math.pi)
        low, high = scaling["low_freq_factor"], scaling["high_freq_factor"]
        kept = ((turns - low) / (high - low)).clamp(0, 1)
        frequency = frequency * (kept + (1 - kept) / scaling["factor"])
    return frequency
