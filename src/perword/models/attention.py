"""Attention over a prefix tree, a tile of neighbouring nodes at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from perword.models.distribution import BITS_PER_NAT
from perword.models.linear import onednn_product, uses_onednn
from perword.models.prefix_tree import PrefixTree, TreeTensors

_LARGE_TILE = 50_000  # rows times keys, from which a call for each head pays


@dataclass(frozen=True)
class Tile:
    """Consecutive nodes, and all that any of them attends to."""

    tree: TreeTensors
    rows: slice
    ancestors: slice
    """The keys before `rows`, as a range of `tree.paths`."""
    consecutive: bool
    """Whether those keys are the nodes just before `rows`."""
    span: int | None
    causal_mask: Tensor | None
    """The mask, if it is a view of one that the tiles share."""

    @property
    def ancestor_count(self) -> int:
        return self.ancestors.stop - self.ancestors.start

    @cached_property
    def nodes(self) -> Tensor:
        """The keys, in ascending order."""
        own = torch.arange(self.rows.start, self.rows.stop, device=self.tree.paths.device)
        return torch.cat([self.tree.paths[self.ancestors], own])

    @cached_property
    def mask(self) -> Tensor:
        """(rows, keys): 0 where a key is visible, and minus infinity elsewhere."""
        if self.causal_mask is not None:
            return self.causal_mask
        own = self.nodes[self.ancestor_count :]
        return additive(visible(self.tree, own, self.nodes, self.span))

    def take(self, nodes: Tensor, dim: int) -> Tensor:
        """The tile's keys, from a tensor that has every node along `dim`."""
        if self.consecutive:
            first = self.rows.start - self.ancestor_count
            return nodes.narrow(dim, first, self.rows.stop - first)
        return nodes.index_select(dim, self.nodes)


def visible(tree: TreeTensors, queries: Tensor, keys: Tensor, span: int | None) -> Tensor:
    """(queries, keys): whether the key is on the query's path, and within `span` of it."""
    seen = (keys <= queries[:, None]) & (queries[:, None] < tree.ends[keys])
    if span is not None:
        seen &= tree.depths[queries, None] - span < tree.depths[keys]
    return seen


def additive(seen: Tensor) -> Tensor:
    return torch.where(seen, 0.0, -torch.inf)


def split_into_tiles(tree: PrefixTree, span: int | None, device: torch.device) -> list[Tile]:
    """Divide a tree into tiles.

    Depth first, a tile's nodes have no ancestors outside it but those of its first node.
    """
    longest = int(tree.depths.max()) + 1
    size = 512 if device.type != "cpu" else 32 if longest < 256 else 256
    # Every tile of an unbranched stretch takes its mask from the right-hand end of this one. The
    # attention kernels of CUDA need a 16-byte-aligned mask, which such a view is not.
    causal = None
    if device.type == "cpu" and span is None:
        causal = torch.full((size, longest + size), -torch.inf).triu_(longest + 1)
    tiles = []
    for start in range(0, len(tree), size):
        rows = slice(start, min(start + size, len(tree)))
        offset, depth = int(tree.path_offsets[start]), int(tree.depths[start])
        first_depth = 0 if span is None else max(0, int(tree.depths[rows].min()) - span)
        ancestors = slice(offset + first_depth, offset + depth)
        consecutive = bool(tree.paths[ancestors.start] == start - (depth - first_depth))
        mask, row_count = None, rows.stop - start
        if causal is not None and (np.diff(tree.depths[rows]) == 1).all():
            mask = causal[:row_count, longest - depth : longest + row_count]
        tiles.append(Tile(tree.to(device), rows, ancestors, consecutive, span, mask))
    return tiles


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, tiles: list[Tile], scale: float
) -> Tensor:
    """The attention outputs of the tiles' nodes, (rows, heads * width).

    Takes queries, (nodes, heads, width), and keys and values, (nodes, key heads, width). The
    scores are multiplied by `scale`.
    """
    sizes = [len(tile.mask) for tile in tiles]
    outputs = queries.new_empty(sum(sizes), *queries.shape[1:])
    by_head: list[Tensor] = []
    for tile, output in zip(tiles, outputs.split(sizes), strict=True):
        if queries.is_cpu and tile.mask.numel() >= _LARGE_TILE and uses_onednn():
            by_head = by_head or [part.transpose(0, 1).contiguous() for part in (keys, values)]
            seen_keys, seen_values = (tile.take(part, 1) for part in by_head)
            _attend_by_head(queries[tile.rows], seen_keys, seen_values, tile, scale, output)
        else:
            mixed = F.scaled_dot_product_attention(
                queries[None, tile.rows].transpose(1, 2),
                tile.take(keys, 0)[None].transpose(1, 2),
                tile.take(values, 0)[None].transpose(1, 2),
                attn_mask=tile.mask,
                scale=scale,
                enable_gqa=keys.shape[1] != queries.shape[1],
            )
            output.copy_(mixed[0].transpose(0, 1))
    return outputs.flatten(1)


def _attend_by_head(
    queries: Tensor, keys: Tensor, values: Tensor, tile: Tile, scale: float, output: Tensor
) -> None:
    """The same attention on oneDNN's products, which PyTorch's fused kernel does not use.

    The query heads that share a key head are stacked into one product.
    """
    rows, width = len(queries), queries.shape[-1]
    stacked = queries.transpose(0, 1).contiguous() * (scale * BITS_PER_NAT)
    stacked = stacked.view(len(keys), -1, width)
    # In an unbranched tile, every row sees all of the ancestors.
    masked = slice(0 if tile.causal_mask is None else tile.ancestor_count, None)
    mask = tile.mask[:, masked]
    heads = output.transpose(0, 1).unflatten(0, (len(keys), -1))
    for head_queries, head_keys, head_values, mixed in zip(
        stacked, keys, values, heads, strict=True
    ):
        scores = onednn_product(head_queries, head_keys)
        scores.view(-1, *tile.mask.shape)[..., masked].add_(mask)
        weights = scores.sub_(scores.amax(1, keepdim=True)).exp2_()
        summed = onednn_product(weights, head_values.T).view_as(mixed)
        torch.div(summed, weights.sum(1).view(-1, rows, 1), out=mixed)
