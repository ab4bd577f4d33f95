"""One forward pass for every family in `families`, over a prefix tree, with no padding."""

import functools
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from perword.models import attention_measures, placement
from perword.models.attention import Tile, attend, split_into_tiles
from perword.models.body import Body
from perword.models.distribution import Vocabulary
from perword.models.families import Shape
from perword.models.layers import Parts
from perword.models.prefix_tree import PrefixTree
from perword.models.request import AttentionQuery
from perword.models.tokenizer import Subwords
from perword.models.weights import Weights


class Decoder(Body):
    """A causal Transformer. Only its blocks' matrices are ever held below float32.

    If it does not fit the first of `devices`, its later blocks go to the next, and so on.
    """

    def __init__(
        self,
        weights: Weights,
        shape: Shape,
        subwords: Subwords,
        devices: Sequence[torch.device],
        dtype: torch.dtype,
    ) -> None:
        self.positions = shape.positions
        self.devices = [devices[0]] * (shape.layers + 1)
        """That of each block, and then of the output layer."""
        if len(devices) > 1:
            sizes = Parts(weights, shape, devices[0], dtype).sizes()
            self.devices = placement.in_turn(weights.name, sizes, devices)
        parts = [Parts(weights, shape, device, dtype) for device in self.devices]
        size = len(parts[0].tensors("embedding")[0])
        self.vocabulary = Vocabulary.of(subwords, size, self.devices[-1])
        self.head = parts[-1].head(self.vocabulary)
        super().__init__(parts)
        self.width = shape.heads * shape.head_width

    def logits(self, states: Tensor) -> Iterator[Tensor]:
        """Base-2 logits, one block of the vocabulary at a time."""
        return (block(states) for block in self.head)

    def forward(
        self, tree: PrefixTree, asked: Collection[AttentionQuery] = ()
    ) -> tuple[Tensor, dict[AttentionQuery, Tensor]]:
        """The final states, and the attention measures, of the tree's wanted nodes."""
        shape, entering = self.shape, tree.to(self.device)
        stream, turns = self.enter(self.embedding.index_select(0, entering.ids), entering.depths)
        get_tiles = functools.cache(functools.partial(split_into_tiles, tree))
        needed = np.zeros(len(tree), dtype=bool)
        needed[tree.wanted] = True
        if any(query.weighting == "residual" for query in asked):
            needed[tree.parents[tree.wanted]] = True

        def get_needed_tiles(span: int | None, device: torch.device) -> list[Tile]:
            return [tile for tile in get_tiles(span, device) if needed[tile.rows].any()]

        measured: dict[AttentionQuery, Tensor] = {}
        for layer, block in enumerate(self.blocks):
            device, span, scale = self.devices[layer], shape.spans.get(layer), shape.attention_scale
            inputs, turns = stream.to(device), None if turns is None else turns.to(device)
            normed, queries, keys, values = block.project(inputs, turns)
            rows: slice | Tensor = slice(None)
            tiles = get_tiles(span, device)
            # Nothing reads the last layer's output for mere context.
            if block is self.blocks[-1] and len(get_needed_tiles(span, device)) < len(tiles):
                tiles = get_needed_tiles(span, device)
                rows = torch.cat([tile.nodes[tile.ancestor_count :] for tile in tiles])
            mixed = attend(queries, keys, values, tiles, scale)
            totals, stream = (
                _all_rows(part, rows, inputs)
                for part in block.finish(inputs[rows], normed[rows], mixed)
            )
            if here := [query for query in asked if query.layer == layer]:
                trace, tiles = (
                    self.trace(layer, values, inputs, totals),
                    get_needed_tiles(span, device),
                )
                by_node = attention_measures.measure(
                    queries * scale, keys, trace, tree, tiles, here
                )
                measured |= {query: by_node[query][tree.to(device).wanted] for query in here}
        states = stream.to(self.devices[-1]).index_select(0, tree.to(self.devices[-1]).wanted)
        return self.leave(states), measured


def _all_rows(part: Tensor, rows: slice | Tensor, like: Tensor) -> Tensor:
    """`part` in the given rows, and filler in the rest."""
    return part if isinstance(rows, slice) else like.index_copy(0, rows, part)
